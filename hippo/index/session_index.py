"""Indexes session records: the team's, those that wait to be published, and the fuller copies that stay in this clone."""

import json
import sqlite3
from collections.abc import Sequence

from hippo import config
from hippo.index.database import Batches, Index
from hippo.index.record_index import RecordIndex, RecordRow
from hippo.redact import redact
from hippo.sessions.format.record import LOCAL_DIR, WAITING_DIR, Record, parse_record
from hippo.store import Store


def _keyed(text: str) -> RecordRow:
    record = parse_record(text)
    return RecordRow(record.branch or "", record)


def load_record(data: str) -> Record:
    """Rebuild a record from the JSON of its row."""
    return Record._make(tuple(value) if isinstance(value, list) else value for value in json.loads(data))


def has_real_handoff(record: Record) -> bool:
    """Return whether a record's handoff was written as one, or ends a session that changed something."""
    return bool(record.handoff and ("handoff" not in record.derived or record.has_changes))


class SessionIndex(Index):
    """Answers questions about the session records that the caller may see."""

    def __init__(self, db: sqlite3.Connection, store: Store) -> None:
        store.path(config.SESSIONS_DIR)
        self.db = db
        self.shared = RecordIndex(db, store.repo.root, config.SESSIONS_DIR, ".md", _keyed)
        self.waiting = RecordIndex(db, store.repo.common_dir, WAITING_DIR, ".md", _keyed)
        local = RecordIndex(db, store.repo.common_dir, LOCAL_DIR, ".md", _keyed)
        self._local = [self.waiting, local] if store.access.private else []

    def _update(self) -> Batches:
        for index in dict.fromkeys([self.shared, self.waiting, *self._local]):
            yield from index._update()

    def records(self, branches: Sequence[str] | None = None) -> list[Record]:
        """Return the records of these branches, or of all, newest first. A local copy replaces the team's."""
        found = [load_record(data) for index in (self.shared, *self._local) for data in index.data(branches)]
        return sorted({r.id: r for r in found}.values(), key=lambda r: (r.ended, r.id), reverse=True)

    def problems(self) -> list[str]:
        """Return a redacted message for each record that cannot be read."""
        return [
            redact(problem) for index in (self.shared, *self._local) for problem in index.broken().values()
        ]
