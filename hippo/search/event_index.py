"""The ledger's events, read once and kept in the worktree's index."""

import json
import os
import sqlite3
from collections.abc import Sequence

from hippo import config, files
from hippo.errors import Malformed
from hippo.ledger.events import Event, parse_event
from hippo.search.database import writing
from hippo.store import Store

SCHEMA = """
CREATE TABLE event_folders(folder TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE events(folder TEXT, name TEXT, stamp TEXT, type TEXT, problem TEXT, data TEXT, UNIQUE(folder, name));
CREATE INDEX events_by_type ON events(type)
"""


def _stamp(stat: os.stat_result) -> str | None:
    """None for what changed so lately that it may change again unnoticed."""
    times = (stat.st_mtime_ns, stat.st_ctime_ns)
    return f"{times} {stat.st_size}" if files.settled(*times) else None


class EventIndex:
    def __init__(self, db: sqlite3.Connection, store: Store) -> None:
        self._db = db
        self._store = store

    def refresh(self) -> None:
        """Events are never edited, so a month whose folder is unchanged is not opened."""
        root = self._store.path(config.LEDGER_DIR)
        months = {f"{month.parent.name}/{month.name}": month for month in root.glob("*/*") if month.is_dir()}
        stamps = {folder: _stamp(month.stat()) for folder, month in months.items()}
        known = dict(self._db.execute("SELECT folder, stamp FROM event_folders"))
        stale = [
            folder
            for folder in {*stamps, *known}
            if not stamps.get(folder) or stamps[folder] != known.get(folder)
        ]
        if not stale:
            return
        with writing(self._db):
            for folder in stale:
                sound = self._read_folder(folder)
                self._db.execute("DELETE FROM event_folders WHERE folder = ?", [folder])
                if folder in stamps:
                    # A broken event may be mended in place, so its folder is looked at again.
                    stamp = stamps[folder] if sound else None
                    self._db.execute("INSERT INTO event_folders VALUES (?, ?)", [folder, stamp])

    def _read_folder(self, folder: str) -> bool:
        directory = f"{config.LEDGER_DIR}/{folder}"
        known = dict(self._db.execute("SELECT name, stamp FROM events WHERE folder = ?", [folder]))
        for file in (self._store.repo.root / directory).glob("*.yaml"):
            stamp = _stamp(file.lstat())
            if known.pop(file.name, None) == stamp and stamp:
                continue
            try:
                event = parse_event(
                    files.read_text(files.inside(self._store.repo.root, f"{directory}/{file.name}"))
                )
                row: tuple[str | None, ...] = (event.type, None, json.dumps(event))
            except (Malformed, OSError) as error:
                row = (None, f"{directory}/{file.name} is skipped: {error}", None)
            self._db.execute(
                "INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?)", [folder, file.name, stamp, *row]
            )
        self._db.executemany(
            "DELETE FROM events WHERE folder = ? AND name = ?", [(folder, name) for name in known]
        )
        return not self._db.execute(
            "SELECT 1 FROM events WHERE type IS NULL AND folder = ?", [folder]
        ).fetchone()

    def of_types(self, types: Sequence[str]) -> list[Event]:
        sql = f"SELECT data FROM events WHERE type IN ({','.join('?' * len(types))})"
        return [Event(*json.loads(data)) for (data,) in self._db.execute(sql, types)]

    def count(self) -> int:
        return int(self._db.execute("SELECT count(type) FROM events").fetchone()[0])

    def broken(self) -> dict[str, str]:
        """Why each file that is not read as an event is not, by path."""
        rows = self._db.execute("SELECT folder, name, problem FROM events WHERE type IS NULL ORDER BY 1, 2")
        return {f"{config.LEDGER_DIR}/{folder}/{name}": problem for folder, name, problem in rows}
