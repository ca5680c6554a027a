"""Takes the vectors of forgotten sessions and deleted notes out of their files."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from hippo.search import database
from hippo.search.filters import Filters
from hippo.search.indexes import Indexes
from hippo.search.meaning.items import items_of, notes_path, turns_path
from hippo.search.meaning.shelf import Shelf


def keys_of(sessions: Collection[str], keys: Iterable[str]) -> list[str]:
    """A turn's key starts with its session's id, in JSON."""
    decoder = json.JSONDecoder()
    return [key for key in keys if decoder.raw_decode(key)[0] in sessions]


def drop_sessions(indexes: Indexes, sessions: Collection[str]) -> None:
    if not (path := turns_path(indexes.store.home)).exists():
        return
    try:
        shelf = Shelf(indexes, path)
        shelf.drop(keys_of(sessions, shelf.keys()))
    except (sqlite3.Error, ValueError):
        database.discard(path)


def drop_departed_notes(indexes: Indexes) -> None:
    """With the vectors of their earlier versions."""
    indexes.reread()
    for index in indexes.notes:
        if (path := notes_path(indexes.store, index)).exists():
            try:
                items_of(indexes, [(index, index.corpus(Filters()))])[0].drop_departed()
            except sqlite3.Error:
                database.discard(path)
