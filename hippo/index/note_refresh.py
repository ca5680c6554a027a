"""Brings the index of a notes folder up to date with its files.

`files` has a row for each file as it was last read. `notes` has a row for each group of twins, folded.
"""

import json
import marshal
import sqlite3
import zlib
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from hippo import files
from hippo.errors import Malformed, describe_error
from hippo.index import note_listing, stray_edits
from hippo.index.database import Batches, data_version, get_meta, make_room, set_meta, write_transaction
from hippo.ledger.format.tombstones import REPRIEVED, SPARED
from hippo.notes.format.folder import NoteFolder, Stamp, TeamFolder
from hippo.notes.format.note import is_text_key
from hippo.progress import Progress

if TYPE_CHECKING:
    from hippo.index.note_groups import Single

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


class _Examined(NamedTuple):
    """Holds what was found in a file."""

    stamp: str | None
    digest: str
    row: _Row | None = None
    """None if the digest is the known one."""
    single: "Single | None" = None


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
                    _follow_moved_folder(db, folder)
                    waiting = _changes(db, folder, stamps, strays)
                    workers.close()
                    new = workers.enter_context(closing(_examine_new(folder, waiting)))
                    if len(waiting) > _BATCH:
                        make_room(db)
                batch: list[tuple[_Change, _Examined | None]] = []
                parsed = 0
                while waiting and parsed < _BATCH:
                    change = waiting.pop()
                    examined = next(new) if change.new else _examine_again(db, folder, change)
                    batch.append((change, examined))
                    parsed += not (examined and examined.row is None)
                _save(db, folder, batch, tombstoned)
                settled = not (waiting or db.execute("SELECT 1 FROM files WHERE stamp IS NULL").fetchone())
                found = listing() if settled else None
                set_meta(db, "listing", found)
            done += parsed
            progress("Reading notes", done, done + len(waiting))
    scanner.save(found)


def forget_work_tree(db: sqlite3.Connection) -> None:
    """Make a copy of a work tree's index fit for another history, in which conflict markers may mean otherwise."""
    with write_transaction(db):
        db.execute("UPDATE files SET stamp = NULL, digest = NULL WHERE broken OR instr(data, '<<<<<<<')")
        db.execute("DELETE FROM meta WHERE key NOT IN ('folded with', 'generation', 'prefix', 'claim rules')")


def _follow_moved_folder(db: sqlite3.Connection, folder: NoteFolder) -> None:
    """Have every file read again if the notes folder is another, since a note's name is its path inside that."""
    if get_meta(db, "prefix") != folder.prefix:
        db.execute("UPDATE files SET stamp = NULL")
        set_meta(db, "prefix", folder.prefix)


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
        content: bytes | Exception = folder.read_tracked(name) if change.blob else folder.read(name)
    except (Malformed, OSError) as error:
        content = error
    digest = _digest(content, f"{len(folder.prefix)}{change.strays or ''}")
    # The file may have changed since git looked at it.
    is_other = change.blob and not (isinstance(content, bytes) and _is_blob(content, change.blob))
    stamp = None if is_other else change.stamp
    if digest == known:
        return _Examined(stamp, digest)
    return _Examined(stamp, digest, *_parse(content, digest, folder, change))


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


def _examine_again(db: sqlite3.Connection, folder: NoteFolder, change: _Change) -> _Examined | None:
    """Examine a file that has a row, or return None if it is gone."""
    if change.name is None:
        return None
    (known,) = db.execute("SELECT digest FROM files WHERE path = ?", [change.path]).fetchone()
    return _examine(folder, change, known)


def _remove(db: sqlite3.Connection, path: str) -> list[str]:
    """Delete a file's row, and return the identities that it had."""
    (joined,) = db.execute("SELECT identities FROM files WHERE path = ?", [path]).fetchone()
    identities = joined.split("\n") if joined else []
    db.execute("DELETE FROM files WHERE path = ?", [path])
    sql = "DELETE FROM file_identities WHERE identity = ? AND path = ?"
    db.executemany(sql, [(each, path) for each in identities])
    return identities


def _save(
    db: sqlite3.Connection,
    folder: NoteFolder,
    batch: Sequence[tuple[_Change, _Examined | None]],
    tombstoned: Collection[str],
) -> None:
    """Write what was found in these files, and fold the groups that this or a tombstone has changed."""
    former, rows, singles = _newly_marked(db, tombstoned), [], {}
    for change, examined in batch:
        if examined and examined.row is None:
            db.execute("UPDATE files SET stamp = ? WHERE path = ?", [examined.stamp, change.path])
            continue
        if not change.new:
            former += _remove(db, change.path)
        if examined and examined.row:
            rows.append((change.path, examined.stamp, examined.digest, *examined.row))
            if examined.single:
                singles[change.path] = examined.single
    db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    identities = ((each, path) for path, single in singles.items() for each in single.identities)
    db.executemany("INSERT OR IGNORE INTO file_identities VALUES (?, ?)", identities)
    if singles or former:
        from hippo.index import note_groups

        note_groups.fold(db, folder, list(singles.values()), former, tombstoned)


def _digest(content: bytes | Exception, context: str) -> str:
    """Return a digest of a file's content and of whatever else decides its row."""
    import hashlib

    data = content if isinstance(content, bytes) else ascii(content).encode()
    return hashlib.sha256(f"{context!a}\n".encode() + data).hexdigest()[:20]


def _parse(
    content: bytes | Exception, digest: str, folder: NoteFolder, change: _Change
) -> "tuple[_Row, Single | None]":
    """Parse a file's content into its row. An error in place of the content gives a broken row."""
    from hippo.index.note_groups import as_single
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
        return (None, True, f"{path} is skipped: {describe_error(error)}", None), None
    flaws = list(note.flaws)
    if note.has_credential:
        flaws.append("it holds a credential; take that out")
    single, problem = as_single(note, digest, folder), f"{path}: {'; '.join(flaws)}" if flaws else None
    return ("\n".join(single.identities), False, problem, single.rows.data), single
