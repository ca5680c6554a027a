"""Makes the rows that index one note, and writes many notes' rows together."""

import json
import re
import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hippo.index import tokens
from hippo.notes.format.claims.pairs import claims_of
from hippo.notes.format.folder import NoteFolder
from hippo.notes.format.links import link_name
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import Citation

_TABLES = ("notes", "folded_notes", "note_facts", "note_claims", "note_keys")


class NoteRows(NamedTuple):
    """Holds a note's rows in each table, without its row number."""

    note: tuple[object, ...]
    folded: str | None
    """The note as JSON, or None if it is just as its file's row has it."""
    facts: tuple[object, ...]
    keys: list[tuple[str, str]]
    texts: tuple[str, ...]
    claims: list[tuple[str, str]]


def make_rows(note: Note, members: Sequence[Note], folder: NoteFolder, signature: str) -> NoteRows:
    """Return the rows of the note that a group of twins folds into. `signature` names that state of the group."""
    kind = (note.status.value, note.type, int(note.pinned), int(note.mined))
    row = (note.path, *kind, note.time, note.review_after, signature, int(note.has_credential))
    keys = [key for member in members for key in _member_keys(member, folder)] + _own_keys(note)
    claims = [(claim.frame_name, claim.value) for claim in claims_of(note)]
    folded = None if note in members else note.to_json()
    return NoteRows(row, folded, _facts(note), list(dict.fromkeys(keys)), _texts(note), claims)


def _facts(note: Note) -> tuple[object, ...]:
    is_error = note.type == "error" or "error" in note.tags
    cites = None
    if note.files or note.doubts:
        cites = json.dumps(
            Citation(note.files, note.doubts, note.unowned, note.project, note.pack, note.personal)
        )
    return (
        note.id,
        note.text_key,
        note.twin_key,
        len(note.twins),
        note.created,
        int(is_error),
        cites,
        note.mined_at,
    )


def _member_keys(note: Note, folder: NoteFolder) -> list[tuple[str, str]]:
    """Return the keys by which one file finds its group, so that a twin's id or path leads to the note."""
    name = folder.name_of(note.path)
    stem = name.rpartition("/")[2]
    keys = [("id", note.id), ("content", note.content_key)]
    keys += [("name", known_as) for known_as in (note.path, name, name.rpartition(".")[0], stem)]
    keys += [("target", link_name(each)) for each in {note.id, name, stem, note.title, *note.aliases}]
    keys += [("identity", identity) for identity in note.identities]
    if note.scope:
        keys.append(("scope", note.scope.casefold()))
    if note.mined:
        keys += [("commit", sha) for sha in note.commits]
    return keys


def _own_keys(note: Note) -> list[tuple[str, str]]:
    own = [("tag", tag.casefold()) for tag in note.tags] + [("file", path) for path in note.paths]
    own += [("glob", anchor.path) for anchor in note.files if anchor.is_glob]
    own += [("link", link) for link in note.links]
    own += [("contradicts", entry.there_text) for entry in note.contradicts]
    if note.imported_from:
        own.append(("source", note.imported_from))
    return own


def _texts(note: Note) -> tuple[str, ...]:
    """Return the title, the body and the other words of a note, as the full-text index takes them."""
    # A name that a person chose says something about the note. One that hippo made repeats the title.
    own_id = note.id.removeprefix(f"{note.pack}/")
    name = own_id if note.path.rpartition(".")[0].endswith(f"/{own_id}") else ""
    body = note.text.removeprefix(note.title) if note.text is note.body else note.text
    if note.mined:
        # Every lesson has the same labels, so they say nothing about any.
        body = re.sub(r"(?m)^\*\*[\w' ]+:\*\*|^- [A-Z][a-z ]+:", "", body)
    # hippo-memory tags every memory with the folders above its project.
    tags = (tag for tag in note.tags if not tag.startswith("path:"))
    texts = (note.title, body, " ".join([name, *note.aliases, *tags, note.scope or "", *note.paths]))
    return tuple(map(tokens.text_for_index, texts))


def insert(db: sqlite3.Connection, notes: Sequence[NoteRows]) -> None:
    """Add the rows of these notes. One table at a time is much quicker than one note at a time."""
    (last,) = db.execute("SELECT coalesce(max(n), 0) FROM notes").fetchone()
    new = list(enumerate(notes, last + 1))
    db.executemany(f"INSERT INTO notes VALUES (?{', ?' * 9})", ((n, *rows.note) for n, rows in new))
    db.executemany(
        "INSERT INTO folded_notes VALUES (?, ?)", ((n, rows.folded) for n, rows in new if rows.folded)
    )
    db.executemany(f"INSERT INTO note_facts VALUES (?{', ?' * 8})", ((n, *rows.facts) for n, rows in new))
    keys = ((kind, value, n) for n, rows in new for kind, value in rows.keys)
    db.executemany("INSERT INTO note_keys VALUES (?, ?, ?)", keys)
    claims = ((n, frame, value) for n, rows in new for frame, value in rows.claims)
    db.executemany("INSERT INTO note_claims VALUES (?, ?, ?)", claims)
    sql = "INSERT INTO note_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)"
    db.executemany(sql, ((n, *rows.texts) for n, rows in new))


def delete(db: sqlite3.Connection, numbers: Collection[int]) -> None:
    """Delete the rows of the notes with these row numbers."""
    for table in _TABLES:
        db.executemany(f"DELETE FROM {table} WHERE n = ?", [(n,) for n in numbers])
    db.executemany("DELETE FROM note_text WHERE rowid = ?", [(n,) for n in numbers])
