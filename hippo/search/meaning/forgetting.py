"""Takes the vectors of sessions out of their file."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from hippo.search import database
from hippo.search.indexes import Indexes
from hippo.search.meaning.items import turns_path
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
