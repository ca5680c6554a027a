"""Brings the index of a notes folder up to date with its files.

`files` has a row for each file as it was last read. `notes` has a row for each group of twins, folded.
"""

import json
import marshal
import os
import re
import sqlite3
import zlib
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

from hippo import files
from hippo.errors import Malformed, describe_error
from hippo.index import note_listing, stray_edits, tokens
from hippo.index.database import Batches, data_version, get_meta, make_room, set_meta, write_transaction
from hippo.ledger.format.tombstones import REPRIEVED, SPARED
from hippo.notes.format.folder import NoteFolder, Stamp, TeamFolder
from hippo.notes.format.note import Note, is_text_key
from hippo.progress import Progress

# Work is saved after this many notes, so that a hook that runs out of time gets further the next time.
_BATCH = 1500
# With this many new notes, worker processes are faster even counting their start-up (benchmarks/scale.py).
_MANY = 2000


class _Change(NamedTuple):
    """Describes a file whose row in the index may be out of date."""

    path: str
    name: str | None = None
    """None for a file that is gone."""
    stamp: str | None = None
    """None for a file that changed so recently that it may change again unnoticed."""
    new: bool = False
    strays: Sequence[stray_edits.Saved] = ()
    """The edits that git merged into this file, though they were meant for another."""
    blob: str | None = None
    """The blob that git says the file holds."""


_Row = tuple[str | None, bool, str | None, str | None]
"""A file's identities, whether it is broken, its problem, and its note as JSON."""
_Examined = tuple[str | None, str, _Row | None]
"""A file's stamp, its digest and, unless that is the known one, its row."""


def _checksum(value: Any) -> str:
    # Version 2 has no back-references, so equal values give equal bytes.
    data = marshal.dumps(value, 2)
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}{len(data)}"


class _Scanner:
    """Scans a folder. For a large one of the team's, it keeps a witness, which spares the next command that."""

    def __init__(self, db: sqlite3.Connection, folder: NoteFolder, context: object) -> None:
        """Set up the scanner. `context` is whatever else decides the index's rows."""
        self._db, self._folder = db, folder
        self._team = folder if isinstance(folder, TeamFolder) else None
        self._context = _checksum([folder.prefix, self._team and self._team.settings.notes_exclude, context])
        self._witness: note_listing.Witness | None = None

    def is_unchanged(self) -> bool:
        """Tell whether the saved witness shows the index to be up to date."""
        if not (self._team and self._team.repo and (saved := get_meta(self._db, "witness"))):
            return False
        listing, context, witness = json.loads(saved)
        if (listing, context) != (get_meta(self._db, "listing"), self._context):
            return False
        return note_listing.still_holds(self._team.repo, self._team, note_listing.Witness(*witness))

    def scan(self) -> dict[str, Stamp]:
        """Return the stamp of every note by name."""
        self._witness = None
        if not (self._team and self._team.repo):
            return self._folder.scan()
        is_large = self._db.execute(
            "SELECT 1 FROM files LIMIT 1 OFFSET ?", [note_listing.LARGE - 1]
        ).fetchone()
        if not is_large and len(stamps := self._team.scan()) < note_listing.LARGE:
            return stamps
        stamps, self._witness = note_listing.list_notes(self._team.repo, self._team)
        return stamps

    def save(self, listing: str | None) -> None:
        """Keep the last scan's witness, if the index has all of that scan."""
        if self._witness and listing:
            with write_transaction(self._db):
                set_meta(self._db, "witness", json.dumps([listing, self._context, self._witness]))


def update(
    db: sqlite3.Connection, folder: NoteFolder, tombstoned: Collection[str], progress: Progress
) -> Batches:
    """Read the files that have changed, and yield before each batch of them."""

    def listing() -> str:
        return _checksum([folder.prefix, sorted(tombstoned), stamps, strays])

    strays = stray_edits.refresh(db, folder)
    scanner = _Scanner(db, folder, [sorted(tombstoned), strays])
    if scanner.is_unchanged():
        return
    seen_version, stamps = data_version(db), scanner.scan()
    found: str | None = listing()
    if get_meta(db, "listing") == found:
        scanner.save(found)
        return
    waiting: list[_Change] | None = None
    done = 0
    with ExitStack() as workers:
        while waiting is None or waiting:
            yield
            with write_transaction(db):
                # Scan again if another process has written, so that an older state never replaces a newer.
                latest = data_version(db)
                if latest != seen_version:
                    seen_version, stamps, waiting = latest, scanner.scan(), None
                if waiting is None:
                    waiting = _changes(db, folder, stamps, strays)
                    workers.close()
                    new = workers.enter_context(closing(_examine_new(folder, waiting)))
                    if len(waiting) > _BATCH:
                        make_room(db)
                touched, parsed = _newly_marked(db, tombstoned), 0
                while waiting and parsed < _BATCH:
                    identities = _read(db, folder, waiting.pop(), new)
                    if identities is not None:
                        touched += [key for key in identities if not is_text_key(key)]
                        parsed += 1
                _fold(db, folder, touched, tombstoned)
                settled = not (waiting or db.execute("SELECT 1 FROM files WHERE stamp IS NULL").fetchone())
                found = listing() if settled else None
                set_meta(db, "listing", found)
            done += parsed
            progress("Reading notes", done, done + len(waiting))
    scanner.save(found)


def find_unread_paths(db: sqlite3.Connection, folder: NoteFolder) -> list[str]:
    """Return the paths that a refresh would read."""
    changes = _changes(db, folder, folder.scan(), stray_edits.refresh(db, folder))
    return [change.path for change in changes if change.name]


def _changes(
    db: sqlite3.Connection,
    folder: NoteFolder,
    stamps: Mapping[str, Stamp],
    strays: Sequence[stray_edits.Saved],
) -> list[_Change]:
    """Return the changes as a stack. Popping gives the deleted files, and then the others in path order."""
    known, stale = dict(db.execute("SELECT path, stamp FROM files")), []
    for name, stamp in stamps.items():
        path = folder.prefix + (name if name.isascii() else name.encode("utf-8", "backslashreplace").decode())
        new = path not in known
        own = [edit for edit in strays if edit[0] == path]
        state = f"{stamp}{own or ''}"
        if known.pop(path, None) == state:
            continue
        if isinstance(stamp, str):
            stale.append(_Change(path, name, state, new, own, stamp))
        else:
            stale.append(_Change(path, name, state if files.is_settled(*stamp[:2]) else None, new, own))
    return [*sorted(stale, key=lambda change: change.path, reverse=True), *map(_Change, known)]


def _newly_marked(db: sqlite3.Connection, tombstoned: Collection[str]) -> list[str]:
    """Return the twin keys of the notes whose tombstone or reprieve has come or gone since the last fold."""
    changed = set(json.loads(get_meta(db, "folded with") or "[]")).symmetric_difference(tombstoned)
    if changed:
        set_meta(db, "folded with", json.dumps(sorted(tombstoned)))
    texts = [mark.removeprefix(REPRIEVED).partition(" ")[0] for mark in changed if mark.startswith(REPRIEVED)]
    sql = "SELECT identities FROM file_identities JOIN files USING (path) WHERE identity = ?"
    identities = [*(mark.removeprefix(SPARED) for mark in changed), *texts]
    marked = (row[0] for identity in identities for row in db.execute(sql, [identity]))
    return sorted({key for keys in marked for key in keys.split("\n") if not is_text_key(key)})


def _examine(folder: NoteFolder, change: _Change, known: str | None = None) -> _Examined:
    """Read a file, and parse it unless its digest is the `known` one."""
    path, name = change.path, str(change.name)
    try:
        if path != folder.prefix + name:
            raise Malformed("its name is not UTF-8")
        content: bytes | Exception = folder.read(name)
    except (Malformed, OSError) as error:
        content = error
    digest = _digest(content) + (_digest(json.dumps(change.strays).encode()) if change.strays else "")
    # The file may have changed since git looked at it.
    is_other = change.blob and not (isinstance(content, bytes) and _is_blob(content, change.blob))
    return (
        None if is_other else change.stamp,
        digest,
        None if digest == known else _parse(content, folder, change),
    )


def _is_blob(content: bytes, blob: str) -> bool:
    """Tell whether a file holds this blob, as it is or with the line ends that git may give it."""
    import hashlib

    algorithm = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    forms = dict.fromkeys([content, content.replace(b"\r\n", b"\n")])
    return any(algorithm(b"blob %d\0%s" % (len(form), form)).hexdigest() == blob for form in forms)


def _examine_new(folder: NoteFolder, waiting: Sequence[_Change]) -> Generator[_Examined, None, None]:
    """Examine the new files in the order in which they are popped, in parallel if there are many.

    A file that changes after it is read here differs from its stamp, so the next refresh reads it again.
    """
    new, examine = [change for change in reversed(waiting) if change.new], partial(_examine, folder)
    # A folder of another class reads from git, with what this process has fetched.
    if len(new) < _MANY or type(folder) not in (NoteFolder, TeamFolder):
        return (examine(change) for change in new)
    from hippo.parallel import parallel_map

    return parallel_map(examine, new)


def _read(
    db: sqlite3.Connection, folder: NoteFolder, change: _Change, new: Iterator[_Examined]
) -> list[str] | None:
    """Update a file's row. Return the identities that it had and has, or None if its content is unchanged."""
    path = change.path
    old = db.execute("SELECT digest, identities FROM files WHERE path = ?", [path]).fetchone()
    before, after = old[1].split("\n") if old and old[1] else [], []
    if change.name is None:
        db.execute("DELETE FROM files WHERE path = ?", [path])
    else:
        stamp, digest, row = next(new) if change.new else _examine(folder, change, old[0] if old else None)
        if row is None:
            db.execute("UPDATE files SET stamp = ? WHERE path = ?", [stamp, path])
            return None
        db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", [path, stamp, digest, *row])
        after = row[0].split("\n") if row[0] else []
    db.executemany(
        "DELETE FROM file_identities WHERE identity = ? AND path = ?", [(each, path) for each in before]
    )
    db.executemany("INSERT OR IGNORE INTO file_identities VALUES (?, ?)", [(each, path) for each in after])
    return before + after


def _digest(content: bytes | Exception) -> str:
    import hashlib

    return hashlib.sha256(content if isinstance(content, bytes) else ascii(content).encode()).hexdigest()[:20]


def _parse(content: bytes | Exception, folder: NoteFolder, change: _Change) -> _Row:
    """Parse a file's content into its row. An error in place of the content gives a broken row."""
    from hippo.notes.format.merge_faults import StrayEdit, require_sound
    from hippo.notes.format.parse import parse_note

    path = change.path
    try:
        if isinstance(content, Exception):
            raise content
        text = files.decode(content)
        note = parse_note(text, path, str(change.name))
        if folder.repo:
            require_sound(folder.repo, path, text, [StrayEdit(*edit) for edit in change.strays])
    except (Malformed, OSError) as error:
        return None, True, f"{path} is skipped: {describe_error(error)}", None
    flaws = list(note.flaws)
    if note.has_credential:
        flaws.append("it holds a credential; take that out")
    keys = "\n".join((note.content_key, *note.identities))
    return keys, False, f"{path}: {'; '.join(flaws)}" if flaws else None, note.to_json()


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


def _fold(
    db: sqlite3.Connection, folder: NoteFolder, touched: Iterable[str], tombstoned: Collection[str]
) -> None:
    """Rewrite the rows of the groups that have, or had, any of these twin keys or content keys."""
    reprieves: dict[str, list[str]] = {}
    for mark in (mark.removeprefix(REPRIEVED) for mark in tombstoned if mark.startswith(REPRIEVED)):
        reprieves.setdefault(mark.partition(" ")[0], []).append(mark.partition(" ")[2])
    sql = (
        "SELECT signature, n FROM note_keys JOIN notes USING (n)"
        " WHERE kind IN ('identity', 'content') AND value = ?"
    )
    reached, outdated, new = set[str](), set[int](), []
    for key in (each for each in touched if each not in reached):
        from hippo.notes.format import twins

        keys, members = _joined(db, key, reached)
        known = dict(row for each in keys for row in db.execute(sql, [each]))
        for notes in twins.group_twins([note for _, note in members.values()]):
            forgotten = any(_is_buried(note, tombstoned) for note in notes)
            winners = sorted({name for note in notes for name in reprieves.get(note.text_key, ())})
            versions = " ".join(f"{note.path} {members[note.path][0]}" for note in notes)
            signature = f"{forgotten} {winners} {versions}"
            if known.pop(signature, None) is None:
                folded = twins.fold(notes, forgotten=forgotten, reprieved_from=winners)
                new.append((folded, _keys(notes, folder), signature))
        outdated.update(known.values())
    for table, column in (("notes", "n"), ("note_data", "n"), ("note_keys", "n"), ("note_text", "rowid")):
        db.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(n,) for n in outdated])
    for row in new:
        _insert(db, *row)
    if outdated or new:
        set_meta(db, "generation", os.urandom(8).hex())


def _keys(members: Iterable[Note], folder: NoteFolder) -> Iterator[tuple[str, str]]:
    """Yield each key that finds a group, with its kind, so that a twin's id or path leads to the note."""
    from hippo.notes.format.links import link_name

    for note in members:
        name = folder.name_of(note.path)
        stem = name.rpartition("/")[2]
        yield "id", note.id
        yield from (("name", known_as) for known_as in (note.path, name, name.rpartition(".")[0], stem))
        targets = (note.id, name, stem, note.title, *note.aliases)
        yield from (("target", link_name(known_as)) for known_as in targets)
        yield from (("identity", identity) for identity in note.identities)
        if note.scope:
            yield "scope", note.scope.casefold()
        yield "content", note.content_key
        if note.mined:
            yield from (("commit", sha) for sha in note.commits)


def _insert(db: sqlite3.Connection, note: Note, keys: Iterable[tuple[str, str]], signature: str) -> None:
    row = [note.path, note.status, note.type, note.pinned, note.mined]
    sql = "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    n = db.execute(sql, [*row, note.time, note.review_after, signature, note.has_credential]).lastrowid
    db.execute("INSERT INTO note_data VALUES (?, ?)", [n, note.to_json()])
    own = [("tag", tag.casefold()) for tag in note.tags] + [("file", path) for path in note.paths]
    own += [("glob", anchor.path) for anchor in note.files if anchor.is_glob]
    own += [("link", link) for link in note.links]
    own += [("contradicts", entry.there_text) for entry in note.contradicts]
    if note.imported_from:
        own.append(("source", note.imported_from))
    db.executemany("INSERT OR IGNORE INTO note_keys VALUES (?, ?, ?)", [(*key, n) for key in (*keys, *own)])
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
    db.execute(
        "INSERT INTO note_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)",
        [n, *map(tokens.text_for_index, texts)],
    )
