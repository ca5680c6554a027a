"""Indexes events and session records. They are never edited, so each file is read once."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo import files
from hippo.errors import Malformed
from hippo.git import objects
from hippo.git.locate import Repo
from hippo.index.database import Batches, Index, get_meta, set_meta, write_transaction
from hippo.ledger.format import strength
from hippo.ledger.format.events import Event, parse_event
from hippo.ledger.format.strength import NoteStats

# Work is saved after this many records, so that a hook that runs out of time gets further the next time.
BATCH = 1500
_STANDINGS_DUE = "standings due"


class RecordRow(NamedTuple):
    """Holds what the index stores of one parsed record."""

    key: str
    """The value by which the record is looked up."""
    data: object
    subject: str | None = None
    """The subject whose state has to be folded again when the record comes or goes."""
    at: str | None = None


class Overlay(NamedTuple):
    """Holds the files that count although the work tree lacks them, or has another version."""

    repo: Repo
    blobs: Mapping[str, str | None]
    """The blob id of each by its path, or None for one that counts as deleted."""
    waiting: Mapping[str, Path]
    """The file of each that waits in the clone, by its path."""


def _spelt(stat: os.stat_result) -> str:
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"


def _stamp(stat: os.stat_result) -> str | None:
    """Return a file's stamp, or None if it changed so recently that it may change again unnoticed."""
    return _spelt(stat) if files.is_settled(stat.st_mtime_ns, stat.st_ctime_ns) else None


class RecordIndex(Index):
    """Indexes the files `YYYY/MM/*<suffix>` of one folder."""

    def __init__(
        self,
        db: sqlite3.Connection,
        root: Path,
        directory: str,
        suffix: str,
        parse: Callable[[str], RecordRow],
        overlay: Overlay | None = None,
    ) -> None:
        self._db, self._root, self._directory = db, root, directory
        self._suffix, self._parse, self._overlay = suffix, parse, overlay
        self._overlaid: dict[str, dict[str, str | None]] = {}
        # A waiting file never changes, so its location can stand for a blob id.
        self._waiting = {path: str(file) for path, file in overlay.waiting.items()} if overlay else {}
        for path, blob in {**self._waiting, **overlay.blobs}.items() if overlay else ():
            month, name = self._month_and_name(path)
            if month.count("/") == 1 and name.endswith(suffix):
                self._overlaid.setdefault(month, {})[name] = blob

    def _month_and_name(self, path: str) -> tuple[str, str]:
        month, _, name = path.removeprefix(f"{self._directory}/").rpartition("/")
        return month, name

    def _update(self) -> Batches:
        """Read the records that have come or gone. A month whose folder is unchanged is not opened."""
        # The words of a forgotten session must not outlast its record here.
        self._db.execute("PRAGMA secure_delete = ON")
        months = (month for month in (self._root / self._directory).glob("*/*") if month.is_dir())
        stamps = {f"{month.parent.name}/{month.name}": _stamp(month.stat()) for month in months}
        for month, blobs in self._overlaid.items():
            own = stamps.get(month, "absent")
            stamps[month] = own and f"{own} {zlib.crc32(ascii(blobs).encode())}"
        known = dict(self._db.execute("SELECT month, stamp FROM months WHERE shelf = ?", [self._directory]))
        for month in {*stamps, *known}:
            if stamps.get(month) and stamps[month] == known.get(month):
                continue
            location = [self._directory, month]
            stale, gone = self._differences(month)
            for start in range(0, len(stale), BATCH):
                yield
                with write_transaction(self._db):
                    self._db.execute("DELETE FROM months WHERE shelf = ? AND month = ?", location)
                    self._read(month, stale[start : start + BATCH])
            with write_transaction(self._db):
                self._read(month, gone)
                self._db.execute("DELETE FROM months WHERE shelf = ? AND month = ?", location)
                if month in stamps:
                    self._db.execute("INSERT INTO months VALUES (?, ?, ?)", [*location, stamps[month]])
        self._reread_broken()

    def _differences(self, month: str) -> tuple[list[str], list[str]]:
        """Return the names of the month's files that have to be read, and of those that are gone."""
        sql = "SELECT name, stamp FROM records WHERE shelf = ? AND month = ?"
        known, overlaid = dict(self._db.execute(sql, [self._directory, month])), self._overlaid.get(month, {})
        stale = [name for name, blob in overlaid.items() if blob and known.pop(name, None) != blob]
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(self._root / self._directory / month) as listed,
        ):
            for entry in listed:
                if not entry.name.endswith(self._suffix) or entry.name in overlaid:
                    continue
                old = known.pop(entry.name, None)
                with suppress(FileNotFoundError):
                    if old and old != _spelt(entry.stat(follow_symlinks=False)):
                        old = None
                if not old:
                    stale.append(entry.name)
        return stale, list(known)

    def _read(self, month: str, names: Sequence[str]) -> None:
        """Update the rows of these files.

        The caller holds the write lock, so that a slow process cannot record an older state over a newer.
        """
        where = "WHERE shelf = ? AND month = ? AND name = ?"
        overlaid = self._overlaid.get(month, {})
        contents = self._read_blobs([blob for name in names if (blob := overlaid.get(name))])
        for name in names:
            location = [self._directory, month, name]
            old = self._db.execute(f"SELECT digest, key, subject FROM records {where}", location).fetchone()
            path = "/".join(location)
            try:
                stamp = self._stamp_of(month, name)
            except (FileNotFoundError, NotADirectoryError):
                self._db.execute(f"DELETE FROM records {where}", location)
            else:
                values = self._values(path, contents.get(overlaid.get(name) or ""), old[0] if old else None)
                if not values:
                    self._db.execute(f"UPDATE records SET stamp = ? {where}", [stamp, *location])
                    continue
                sql = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                self._db.execute(sql, [*location, stamp, *values])
                self._changed(values[1], values[2])
            if old:
                self._changed(old[1], old[2])

    def _stamp_of(self, month: str, name: str) -> str | None:
        """Return a file's stamp, which for one of the overlay is its blob id. Raises OSError if it is gone."""
        overlaid = self._overlaid.get(month, {})
        if name not in overlaid:
            return _stamp(os.lstat(os.path.join(self._root, self._directory, month, name)))
        if overlaid[name] is None:
            raise FileNotFoundError(name)
        return overlaid[name]

    def _read_blobs(self, blobs: Sequence[str]) -> dict[str, bytes | None]:
        if not self._overlay:
            return {}
        waiting, contents = set(self._waiting.values()), dict[str, bytes | None]()
        for file in waiting.intersection(blobs):
            # One that has just been published is read from the work tree.
            with suppress(FileNotFoundError):
                contents[file] = Path(file).read_bytes()
        blobs = [blob for blob in blobs if blob not in waiting]
        objects.download_blobs(self._overlay.repo, blobs)
        return contents | dict(zip(blobs, objects.read_blobs(self._overlay.repo, blobs), strict=True))

    def _values(self, path: str, content: bytes | None, known: str | None) -> list[str | None]:
        """Return a file's column values, or an empty list if its digest is `known`, which loads no parser.

        The file is read from the work tree unless its content is given.
        """
        try:
            if content is None:
                text = files.read_text(files.resolve_inside(self._root, path))
            else:
                text = files.decode(content)
            if (digest := files.fingerprint("text", text)) == known:
                return []
            row = self._parse(text)
        except (Malformed, OSError) as error:
            from hippo.redact import redact_credentials

            return [None, None, None, None, f"{path} is skipped: {redact_credentials(str(error)).text}", None]
        return [digest, row.key, row.subject, row.at, None, json.dumps(row.data)]

    def _changed(self, key: str | None, subject: str | None) -> None:
        """React to a record that has come or gone. Subclasses override this."""

    def _reread_broken(self) -> None:
        """Reread the broken records that have changed. A fix in place does not change the folder's stamp."""
        sql = "SELECT month, name, stamp FROM records WHERE shelf = ? AND key IS NULL"
        for month, name, stamp in self._db.execute(sql, [self._directory]).fetchall():
            with suppress(FileNotFoundError):
                if stamp != _spelt((self._root / self._directory / month / name).lstat()):
                    with write_transaction(self._db):
                        self._read(month, [name])

    def data(self, keys: Sequence[str] | None = None) -> list[str]:
        """Return the JSON of the records with these keys, or of all readable ones."""
        condition = "IS NOT NULL" if keys is None else f"IN ({','.join('?' * len(keys))})"
        sql = f"SELECT data FROM records WHERE shelf = ? AND key {condition}"
        return [data for (data,) in self._db.execute(sql, [self._directory, *(keys or ())])]

    def known_among(self, paths: Sequence[str]) -> set[str]:
        """Return those of these paths that have a record, readable or not, or one that the overlay deletes."""
        sql = "SELECT 1 FROM records WHERE shelf = ? AND month = ? AND name = ?"

        def is_known(path: str) -> bool:
            month, name = self._month_and_name(path)
            is_overlaid = bool(self._overlay and path in self._overlay.blobs)
            return is_overlaid or self._db.execute(sql, [self._directory, month, name]).fetchone() is not None

        return set(filter(is_known, paths))

    def count(self) -> int:
        """Return the number of readable records."""
        sql = "SELECT count(key) FROM records WHERE shelf = ?"
        return int(self._db.execute(sql, [self._directory]).fetchone()[0])

    def broken(self) -> dict[str, str]:
        """Map the path of each file that cannot be read as a record to the reason."""
        sql = "SELECT shelf || '/' || month || '/' || name, problem FROM records WHERE shelf = ? AND key IS NULL ORDER BY 1"
        return dict(self._db.execute(sql, [self._directory]))


def _event_row(text: str) -> RecordRow:
    from hippo.ledger.format import work

    event = work.validate_event(parse_event(text))
    return RecordRow(event.type, event, event.subject if event.type in work.FAMILY_OF else None, event.at)


class EventIndex(RecordIndex):
    """Indexes the events of one ledger."""

    def __init__(
        self, db: sqlite3.Connection, root: Path, directory: str, overlay: Overlay | None = None
    ) -> None:
        super().__init__(db, root, directory, ".yaml", _event_row, overlay)
        self.db = db

    def _changed(self, key: str | None, subject: str | None) -> None:
        if subject:
            self._db.execute("INSERT OR IGNORE INTO unfolded VALUES (?)", [subject])
        if key in strength.TYPES:
            set_meta(self._db, _STANDINGS_DUE, True)

    def newest(self) -> Iterator[Event]:
        """Yield the events, newest first."""
        sql = "SELECT data FROM records WHERE shelf = ? AND at IS NOT NULL ORDER BY at DESC, name DESC"
        return (Event(*json.loads(data)) for (data,) in self._db.execute(sql, [self._directory]))

    def of_types(self, types: Sequence[str]) -> list[Event]:
        return [Event(*json.loads(data)) for data in self.data(types)]

    def _fold_standings(self) -> None:
        """Recompute the standings if their events have changed. A year of use is thousands of events."""
        if get_meta(self._db, _STANDINGS_DUE):
            with write_transaction(self._db):
                self._db.execute("DELETE FROM standings")
                rows = (
                    (name, *each) for name, each in strength.fold_stats(self.of_types(strength.TYPES)).items()
                )
                self._db.executemany("INSERT INTO standings VALUES (?, ?, ?, ?, ?)", rows)
                set_meta(self._db, _STANDINGS_DUE, False)

    def all_standings(self) -> dict[str, NoteStats]:
        """Return every standing, by a note's id or fingerprint. Like `standings`, it may write."""
        self._fold_standings()
        rows = self._db.execute("SELECT name, used, good, bad, losses FROM standings")
        return {name: NoteStats(*stats) for name, *stats in rows}

    def standings(self) -> Callable[[Sequence[str]], NoteStats]:
        """Return a function that sums the standings of a note's ids and its text's fingerprint.

        Call this before a read transaction begins, since it may write.
        """
        self._fold_standings()

        def lookup(names: Sequence[str]) -> NoteStats:
            sql = (
                f"SELECT used, good, bad, losses FROM standings WHERE name IN ({','.join('?' * len(names))})"
            )
            found = [NoteStats(*row) for row in self._db.execute(sql, names)]
            return strength.sum_stats(found) if found else NoteStats()

        return lookup
