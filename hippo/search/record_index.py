"""Records that are never edited, read once and kept in the worktree's index: events and session records."""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from hippo import files
from hippo.errors import Malformed
from hippo.ledger import strength
from hippo.ledger.events import Event, parse_event
from hippo.ledger.strength import Standing
from hippo.search.database import get_meta, set_meta, writing

SCHEMA = """
CREATE TABLE months(shelf TEXT, month TEXT, stamp TEXT, PRIMARY KEY(shelf, month));
CREATE TABLE records(
    shelf TEXT, month TEXT, name TEXT, stamp TEXT, key TEXT, problem TEXT, data TEXT, UNIQUE(shelf, month, name));
CREATE INDEX records_by_key ON records(shelf, key);
CREATE TABLE standings(name TEXT PRIMARY KEY, used TEXT, good INT, bad INT, losses INT) WITHOUT ROWID
"""


def _stamp(stat: os.stat_result) -> str | None:
    """None for what changed so lately that it may change again unnoticed."""
    times = (stat.st_mtime_ns, stat.st_ctime_ns)
    return f"{times} {stat.st_size}" if files.settled(*times) else None


class Shelf:
    """The files `YYYY/MM/<pattern>` of one folder. `parse` gives what a record is looked up by, and its data."""

    def __init__(
        self,
        db: sqlite3.Connection,
        root: Path,
        directory: str,
        pattern: str,
        parse: Callable[[str], tuple[str, object]],
    ) -> None:
        self._db, self._root, self._directory, self._pattern, self._parse = (
            db,
            root,
            directory,
            pattern,
            parse,
        )
        self._refresh()

    def _refresh(self) -> None:
        """A month whose folder is unchanged is not opened."""
        # The words of a forgotten session must not outlast its record here.
        self._db.execute("PRAGMA secure_delete = ON")
        months = (month for month in (self._root / self._directory).glob("*/*") if month.is_dir())
        stamps = {f"{month.parent.name}/{month.name}": _stamp(month.stat()) for month in months}
        known = dict(self._db.execute("SELECT month, stamp FROM months WHERE shelf = ?", [self._directory]))
        for month in {*stamps, *known}:
            if stamps.get(month) and stamps[month] == known.get(month):
                continue
            with writing(self._db):
                place = [self._directory, month]
                self._read_month(month)
                self._db.execute("DELETE FROM months WHERE shelf = ? AND month = ?", place)
                if month in stamps:
                    # A broken record may be mended in place, so its folder is looked at again.
                    sql = "SELECT 1 FROM records WHERE shelf = ? AND month = ? AND key IS NULL"
                    stamp = None if self._db.execute(sql, place).fetchone() else stamps[month]
                    self._db.execute("INSERT INTO months VALUES (?, ?, ?)", [*place, stamp])

    def _read_month(self, month: str) -> None:
        place, directory = [self._directory, month], f"{self._directory}/{month}"
        known = dict(self._db.execute("SELECT name, stamp FROM records WHERE shelf = ? AND month = ?", place))
        changes = self._db.total_changes
        for file in (self._root / directory).glob(self._pattern):
            stamp = _stamp(file.lstat())
            if known.pop(file.name, None) == stamp and stamp:
                continue
            try:
                key, data = self._parse(files.read_text(files.inside(self._root, f"{directory}/{file.name}")))
                row: tuple[str | None, ...] = (key, None, json.dumps(data))
            except (Malformed, OSError) as error:
                row = (None, f"{directory}/{file.name} is skipped: {error}", None)
            self._db.execute(
                "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
                [*place, file.name, stamp, *row],
            )
        sql = "DELETE FROM records WHERE shelf = ? AND month = ? AND name = ?"
        self._db.executemany(sql, [(*place, name) for name in known])
        if self._db.total_changes != changes:
            set_meta(self._db, f"generation of {self._directory}", os.urandom(8).hex())

    def data(self, keys: Sequence[str] | None = None) -> list[str]:
        """As JSON."""
        condition = "IS NOT NULL" if keys is None else f"IN ({','.join('?' * len(keys))})"
        sql = f"SELECT data FROM records WHERE shelf = ? AND key {condition}"
        return [data for (data,) in self._db.execute(sql, [self._directory, *(keys or ())])]

    def count(self) -> int:
        return int(
            self._db.execute("SELECT count(key) FROM records WHERE shelf = ?", [self._directory]).fetchone()[
                0
            ]
        )

    def broken(self) -> dict[str, str]:
        """Why each file that is not read as a record is not, by path."""
        sql = "SELECT shelf || '/' || month || '/' || name, problem FROM records WHERE shelf = ? AND key IS NULL ORDER BY 1"
        return dict(self._db.execute(sql, [self._directory]))


class EventIndex(Shelf):
    def __init__(self, db: sqlite3.Connection, root: Path, directory: str) -> None:
        super().__init__(db, root, directory, "*.yaml", lambda text: ((e := parse_event(text)).type, e))

    def of_types(self, types: Sequence[str]) -> list[Event]:
        return [Event(*json.loads(data)) for data in self.data(types)]

    def _fold_standings(self) -> None:
        """A year of use is thousands of events, so their fold is kept until one changes."""
        generation = f"generation of {self._directory}"
        if get_meta(self._db, "standings") != get_meta(self._db, generation):
            with writing(self._db):
                self._db.execute("DELETE FROM standings")
                rows = (
                    (name, *each) for name, each in strength.standings(self.of_types(strength.TYPES)).items()
                )
                self._db.executemany("INSERT INTO standings VALUES (?, ?, ?, ?, ?)", rows)
                set_meta(self._db, "standings", get_meta(self._db, generation))

    def standings(self) -> Callable[[Sequence[str]], Standing]:
        """Gives the sum for a note's ids and its text's fingerprint. Take it before a read begins, since it may write."""
        self._fold_standings()

        def of(names: Sequence[str]) -> Standing:
            sql = (
                f"SELECT used, good, bad, losses FROM standings WHERE name IN ({','.join('?' * len(names))})"
            )
            return strength.total([Standing(*row) for row in self._db.execute(sql, names)])

        return of
