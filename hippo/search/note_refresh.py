"""Brings the index of a notes folder up to date with its files.

`files` has a row for each file as it was last read. `notes` has a row for each group of twins, folded.
"""

import marshal
import os
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping

from hippo import files
from hippo.errors import Malformed
from hippo.ledger.tombstones import REPRIEVED
from hippo.notes.folder import Folder, Stamp
from hippo.notes.note import Note, text_key
from hippo.progress import Progress
from hippo.search import tokens
from hippo.search.database import get_meta, set_meta, text_table, writing

# Work is saved after so many notes, so that a hook that runs out of time gets further the next time.
_BATCH = 1500

SCHEMA = f"""
CREATE TABLE files(
    path TEXT PRIMARY KEY, stamp TEXT, digest TEXT, identities TEXT, broken INT, problem TEXT, data TEXT);
CREATE INDEX files_with_problems ON files(path) WHERE problem IS NOT NULL;
CREATE TABLE notes(
    n INTEGER PRIMARY KEY, path TEXT, status TEXT, type TEXT, pinned INT, mined INT,
    time TEXT, review_after TEXT, signature TEXT);
CREATE TABLE note_data(n INTEGER PRIMARY KEY, data TEXT);
CREATE TABLE note_keys(kind TEXT, value TEXT, n INT, PRIMARY KEY(kind, value, n)) WITHOUT ROWID;
CREATE INDEX note_keys_by_note ON note_keys(n);
{text_table("note_text")}
"""


def refresh(db: sqlite3.Connection, folder: Folder, buried: Collection[str], progress: Progress) -> None:
    def listing(stamps: dict[str, Stamp]) -> bytes:
        # Version 2 has no back-references, so equal values give equal bytes.
        return marshal.dumps((folder.prefix, sorted(buried), stamps), 2)

    if get_meta(db, "listing") == listing(folder.scan()):
        return
    finished, done = False, 0
    while not finished:
        with writing(db):
            # Listed again under the lock, so that a slow process cannot record an older state over a newer.
            stamps = folder.scan()
            unsettled = {name for name, stamp in stamps.items() if not files.settled(*stamp[:2])}
            waiting = _read_changed(db, folder, stamps, unsettled)
            tombstones = " ".join(sorted(buried))
            finished = not waiting and (
                get_meta(db, "folded with") == tombstones or _fold(db, folder, buried)
            )
            set_meta(db, "folded with", tombstones if finished else None)
            set_meta(db, "listing", listing(stamps) if finished and not unsettled else None)
        done += _BATCH
        progress("Reading notes", done, done + waiting + (not finished))


def unread(db: sqlite3.Connection, folder: Folder) -> list[str]:
    """The paths that a refresh would read."""
    known = dict(db.execute("SELECT path, stamp FROM files"))
    stamps = ((folder.prefix + name, str(stamp)) for name, stamp in folder.scan().items())
    return [path for path, stamp in stamps if known.get(path) != stamp]


def _read_changed(
    db: sqlite3.Connection,
    folder: Folder,
    stamps: Mapping[str, Stamp],
    unsettled: set[str],
) -> int:
    """Returns how many files are left for the next batch."""
    known = {
        path: (stamp, digest) for path, stamp, digest in db.execute("SELECT path, stamp, digest FROM files")
    }
    stale = []
    for name, stamp in stamps.items():
        path = folder.prefix + name.encode("utf-8", "backslashreplace").decode()
        old_stamp, old_digest = known.pop(path, (None, None))
        if old_stamp != str(stamp):
            stale.append((name, path, None if name in unsettled else str(stamp), old_digest))
    db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in known])
    parsed = done = 0
    for name, path, new_stamp, old_digest in stale:
        if parsed == _BATCH:
            break
        done += 1
        try:
            if path != folder.prefix + name:
                raise Malformed("its name is not UTF-8")
            content: bytes | Exception = folder.read(name)
        except (Malformed, OSError) as error:
            content = error
        digest = _digest(content)
        if digest == old_digest:
            db.execute("UPDATE files SET stamp = ? WHERE path = ?", [new_stamp, path])
        else:
            row = [path, new_stamp, digest, *_parse(content, path, name)]
            db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            parsed += 1
    if known or parsed:
        set_meta(db, "folded with", None)
    return len(stale) - done


def _digest(content: bytes | Exception) -> str:
    import hashlib

    return hashlib.sha256(content if isinstance(content, bytes) else ascii(content).encode()).hexdigest()[:20]


def _parse(
    content: bytes | Exception, path: str, name: str
) -> tuple[str | None, bool, str | None, str | None]:
    from hippo.notes.parse import parse_note

    try:
        if isinstance(content, Exception):
            raise content
        note = parse_note(files.decode(content), path, name)
    except (Malformed, OSError) as error:
        return None, True, f"{path} is skipped: {getattr(error, 'strerror', error)}", None
    flaws = [*note.flaws, *["it holds a credential; take that out"] * note.has_credential]
    return "\n".join(note.identities), False, f"{path}: {'; '.join(flaws)}" if flaws else None, note.to_json()


def _fold(db: sqlite3.Connection, folder: Folder, buried: Collection[str]) -> bool:
    """Rewrites the rows of the groups whose members, or whose tombstone, changed. Returns whether that was all."""
    from hippo.notes import twins

    rows = db.execute("SELECT path, digest, identities FROM files WHERE NOT broken").fetchall()
    digests = {path: digest for path, digest, _ in rows}
    identities = {path: listed.split("\n") for path, _, listed in rows}
    known = dict(db.execute("SELECT signature, n FROM notes"))
    reprieves: dict[str, list[str]] = {}
    for mark in (mark.removeprefix(REPRIEVED) for mark in buried if mark.startswith(REPRIEVED)):
        reprieves.setdefault(mark.partition(" ")[0], []).append(mark.partition(" ")[2])
    changed = []
    for group in twins.groups(identities):
        forgotten = any(key in buried for path in group for key in identities[path])
        winners = sorted({name for path in group for name in reprieves.get(identities[path][0], ())})
        signature = f"{forgotten} {winners} " + " ".join(f"{path} {digests[path]}" for path in group)
        if known.pop(signature, None) is None:
            changed.append((group, forgotten, winners, signature))
    for table, column in (("notes", "n"), ("note_data", "n"), ("note_keys", "n"), ("note_text", "rowid")):
        db.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(n,) for n in known.values()])
    for group, forgotten, winners, signature in changed[:_BATCH]:
        members = [
            Note.from_json(db.execute("SELECT data FROM files WHERE path = ?", [path]).fetchone()[0])
            for path in group
        ]
        _insert(
            db,
            twins.fold(members, forgotten=forgotten, reprieved_from=winners),
            _keys(members, folder),
            signature,
        )
    if known or changed:
        set_meta(db, "generation", os.urandom(8).hex())
    return len(changed) <= _BATCH


def _keys(members: Iterable[Note], folder: Folder) -> Iterator[tuple[str, str]]:
    """What finds the group: a twin's id or path still leads to the note."""
    from hippo.notes.links import link_name

    for note in members:
        name = folder.name_of(note.path)
        stem = name.rpartition("/")[2]
        yield "id", note.id
        yield from (("name", known_as) for known_as in (note.path, name, name.rpartition(".")[0], stem))
        yield from (("target", link_name(known_as)) for known_as in (note.id, name, stem, note.title))
        yield from (("identity", identity) for identity in note.identities)
        yield from [("scope", note.scope.casefold())] if note.scope else []
        yield "untitled", text_key(note.text)
        yield from (("commit", sha) for sha in note.commits if note.mined)


def _insert(db: sqlite3.Connection, note: Note, keys: Iterable[tuple[str, str]], signature: str) -> None:
    row = [note.path, note.status, note.type, note.pinned, note.mined]
    sql = "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
    n = db.execute(sql, [*row, note.time, note.review_after, signature]).lastrowid
    db.execute("INSERT INTO note_data VALUES (?, ?)", [n, note.to_json()])
    own = [("tag", tag.casefold()) for tag in note.tags] + [("file", path) for path in note.paths]
    own += [("link", link) for link in note.links]
    db.executemany("INSERT OR IGNORE INTO note_keys VALUES (?, ?, ?)", [(*key, n) for key in (*keys, *own)])
    # A name that a person chose says something about the note. One that hippo made repeats the title.
    own_id = note.id.removeprefix(f"{note.pack}/")
    name = own_id if note.path.rpartition(".")[0].endswith(f"/{own_id}") else ""
    body = note.text.removeprefix(note.title) if note.text is note.body else note.text
    # Every lesson has the same labels, so they say nothing about any.
    body = re.sub(r"(?m)^\*\*[\w' ]+:\*\*|^- [A-Z][a-z ]+:", "", body) if note.mined else body
    # hippo-memory tags every memory with the folders above its project.
    tags = (tag for tag in note.tags if not tag.startswith("path:"))
    texts = (note.title, body, " ".join([name, *tags, note.scope or "", *note.paths]))
    db.execute(
        "INSERT INTO note_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)",
        [n, *map(tokens.indexed, texts)],
    )
