"""Keeps one indexed note for each group of twins among the files that have been read."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hippo.index import note_rows
from hippo.index.note_rows import NoteRows
from hippo.ledger.format.tombstones import REPRIEVED, SPARED
from hippo.notes.format import twins
from hippo.notes.format.folder import NoteFolder
from hippo.notes.format.note import Note, is_text_key


class Single(NamedTuple):
    """Holds a file's identities, and the rows that it has unless it proves to have a twin or a tombstone."""

    identities: Sequence[str]
    rows: NoteRows


def as_single(note: Note, digest: str, folder: NoteFolder) -> Single:
    """Return a file's note as a group of its own, which nearly every one is."""
    rows = note_rows.make_rows(
        twins.fold([note], forgotten=False), [note], folder, _signature(False, [], [(note.path, digest)])
    )
    return Single((note.content_key, *note.identities), rows)


def _signature(forgotten: bool, winners: list[str], digests: Iterable[tuple[str, str]]) -> str:
    return f"{forgotten} {winners} {' '.join(map(' '.join, digests))}"


def _shared(db: sqlite3.Connection, singles: Sequence[Single]) -> set[str]:
    """Return those twin keys and content keys of these files that another file has too."""
    keys = [key for single in singles for key in single.identities if not is_text_key(key)]
    sql = "SELECT value FROM json_each(?) WHERE (SELECT count(*) FROM file_identities WHERE identity = value) > 1"
    return {key for (key,) in db.execute(sql, [json.dumps(keys)])}


def _joined(
    db: sqlite3.Connection, key: str, reached: set[str]
) -> tuple[list[str], dict[str, tuple[str, Note]]]:
    """Return the keys that a chain of possible twins joins to this one, and each file's digest and note by
    path.
    """
    sql = "SELECT path, digest, data FROM file_identities JOIN files USING (path) WHERE identity = ?"
    keys, members = [key], dict[str, tuple[str, Note]]()
    reached.add(key)
    for each in keys:
        for path, digest, data in db.execute(sql, [each]):
            if path not in members:
                note = Note.from_json(data)
                members[path] = digest, note
                own = (note.content_key, *note.twin_keys)
                keys += [other for other in own if other not in reached]
                reached.update(own)
    return keys, dict(sorted(members.items()))


def _is_buried(note: Note, tombstoned: Collection[str]) -> bool:
    names = note.twin_keys if SPARED + note.twin_key in tombstoned else note.identities
    return any(name in tombstoned for name in names)


def fold(
    db: sqlite3.Connection,
    folder: NoteFolder,
    singles: Sequence[Single],
    former: Sequence[str],
    tombstoned: Collection[str],
) -> None:
    """Rewrite the groups that the files just read belong to, and those that had any of the `former` identities."""
    reprieves: dict[str, list[str]] = {}
    for mark in (mark.removeprefix(REPRIEVED) for mark in tombstoned if mark.startswith(REPRIEVED)):
        reprieves.setdefault(mark.partition(" ")[0], []).append(mark.partition(" ")[2])
    touched, new = list(former), []
    involved = _shared(db, singles).union(former, tombstoned, reprieves)
    for single in singles:
        if involved.isdisjoint(single.identities):
            new.append(single.rows)
        else:
            touched += single.identities
    sql = (
        "SELECT signature, n FROM note_keys JOIN notes USING (n)"
        " WHERE kind IN ('identity', 'content') AND value = ?"
    )
    reached, outdated = set[str](), set[int]()
    for key in (each for each in touched if each not in reached and not is_text_key(each)):
        keys, members = _joined(db, key, reached)
        known = dict(row for each in keys for row in db.execute(sql, [each]))
        for notes in twins.group_twins([note for _, note in members.values()]):
            forgotten = any(_is_buried(note, tombstoned) for note in notes)
            winners = sorted({name for note in notes for name in reprieves.get(note.text_key, ())})
            signature = _signature(forgotten, winners, [(note.path, members[note.path][0]) for note in notes])
            if known.pop(signature, None) is None:
                folded = twins.fold(notes, forgotten=forgotten, reprieved_from=winners)
                new.append(note_rows.make_rows(folded, notes, folder, signature))
        outdated.update(known.values())
    note_rows.delete(db, outdated)
    note_rows.insert(db, new)
