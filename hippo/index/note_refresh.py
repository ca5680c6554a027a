"""Brings the index of a notes folder up to date with its files.

`files` has a row for each file as it was last read. `notes` has a row for each group of twins, folded.
"""

import json
import marshal
import sqlite3
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from typing import Any

from hippo import files
from hippo.index import note_files, note_listing, stray_edits
from hippo.index.database import Batches, data_version, get_meta, make_room, set_meta, write_transaction
from hippo.index.note_files import Change, Examined
from hippo.ledger.format.tombstones import REPRIEVED, SPARED
from hippo.notes.format.folder import NoteFolder, Stamp, TeamFolder
from hippo.notes.format.note import is_text_key
from hippo.progress import Progress

# Work is saved after this many notes, so that a hook that runs out of time gets further the next time.
_BATCH = 1500
# A batch of long pages takes seconds, so progress is reported after this many files too.
_REPORTED = 100

Meanwhile = Callable[[], AbstractContextManager[object]]
"""Gives a context that is entered around the reading of many notes, to do other work during it."""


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
    db: sqlite3.Connection,
    folder: NoteFolder,
    tombstoned: Collection[str],
    progress: Progress,
    meanwhile: Meanwhile,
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
    waiting: list[Change] | None = None
    done = 0
    with ExitStack() as other_work, ExitStack() as workers:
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
                    new_files = [change for change in reversed(waiting) if change.new]
                    new = workers.enter_context(closing(note_files.examine_new(folder, new_files)))
                    if len(waiting) > _BATCH:
                        if not done:
                            other_work.enter_context(meanwhile())
                        make_room(db, len(stamps))
                        workers.callback(db.execute, "PRAGMA shrink_memory")
                batch: list[tuple[Change, Examined | None]] = []
                parsed = 0
                while waiting and parsed < _BATCH:
                    change = waiting.pop()
                    examined = next(new) if change.new else _examine_again(db, folder, change)
                    batch.append((change, examined))
                    parsed += not (examined and examined.row is None)
                    if waiting and len(batch) % _REPORTED == 0:
                        progress("Reading notes", done + parsed, done + parsed + len(waiting))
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
        db.execute("DELETE FROM meta WHERE key NOT IN ('folded with', 'prefix')")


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
) -> list[Change]:
    """Return the changes as a stack. Popping gives the deleted files, and then the others in path order."""
    known, stale = dict(db.execute("SELECT path, stamp FROM files")), []
    for name, stamp in stamps.items():
        path = folder.prefix + (name if name.isascii() else name.encode("utf-8", "backslashreplace").decode())
        new = path not in known
        own = [edit for edit in strays if edit[0] == path] if strays else []
        state = f"{stamp}{own or ''}"
        if known.pop(path, None) == state:
            continue
        if isinstance(stamp, str):
            stale.append(Change(path, name, state, new, own, stamp))
        else:
            stale.append(Change(path, name, state if files.is_settled(*stamp[:2]) else None, new, own))
    return [*sorted(stale, key=lambda change: change.path, reverse=True), *map(Change, known)]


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


def _examine_again(db: sqlite3.Connection, folder: NoteFolder, change: Change) -> Examined | None:
    """Examine a file that has a row, or return None if it is gone."""
    if change.name is None:
        return None
    (known,) = db.execute("SELECT digest FROM files WHERE path = ?", [change.path]).fetchone()
    return note_files.examine(folder, change, known)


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
    batch: Sequence[tuple[Change, Examined | None]],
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
