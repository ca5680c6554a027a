"""Indexes the words of the handoffs in published and waiting session records. Only a search or `show` refreshes it."""

import json
import sqlite3
from collections.abc import Sequence

from hippo import config, times
from hippo.index import tokens
from hippo.index.corpus import Corpus
from hippo.index.database import Batches, Index, UnreadableRow, write_transaction
from hippo.index.filters import Filters, path_condition
from hippo.index.record_index import BATCH
from hippo.index.session_index import has_real_handoff, load_record
from hippo.sessions.format.record import WAITING_DIR, Record

# A handoff is about work that was under way, so it goes after a commit or a faded note that matches as well.
_BOOST = 0.6
_SHELVES = f"s.shelf IN ('{config.SESSIONS_DIR}', '{WAITING_DIR}')"
_SAME_RECORD = "s.month = r.month AND s.name = r.name AND s.digest = r.digest"
_GONE = (
    f"SELECT n FROM handoffs r WHERE NOT EXISTS (SELECT 1 FROM records s WHERE {_SHELVES} AND {_SAME_RECORD})"
)
_IS_PUBLISHED = f"EXISTS (SELECT 1 FROM records s WHERE s.shelf = '{config.SESSIONS_DIR}' AND {_SAME_RECORD})"
_NEW = (
    f"SELECT DISTINCT month, name, digest, data FROM records s WHERE {_SHELVES} AND key IS NOT NULL AND NOT EXISTS"
    f" (SELECT 1 FROM handoffs r WHERE r.month = s.month AND r.name = s.name AND r.digest = s.digest) LIMIT {BATCH}"
)


class HandoffIndex(Index):
    """Finds the handoffs that the team has or may have. The fuller records that stay in a clone are never read.

    It follows the table of records, which has to be refreshed first.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def _update(self) -> Batches:
        while any(self.db.execute(f"SELECT EXISTS ({sql})").fetchone()[0] for sql in (_GONE, _NEW)):
            yield
            with write_transaction(self.db):
                gone = self.db.execute(_GONE).fetchall()
                self.db.executemany("DELETE FROM handoffs WHERE n = ?", gone)
                self.db.executemany("DELETE FROM handoff_text WHERE rowid = ?", gone)
                for month, name, digest, data in self.db.execute(_NEW).fetchall():
                    self._insert(month, name, digest, data)

    def _insert(self, month: str, name: str, digest: str, data: str) -> None:
        """Add a row for a record, so that it is read once, and its words if it has a real handoff."""
        record = load_record(data)
        is_searched = has_real_handoff(record)
        derived_from = record.session if "handoff" in record.derived else ""
        facts = [record.id, record.agent, record.ended, derived_from]
        row = [month, name, digest, *facts, data if is_searched else None]
        n = self.db.execute("INSERT INTO handoffs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        if is_searched:
            texts = (record.task or "", record.handoff, " ".join([record.branch or "", *record.files]))
            self.db.execute(
                "INSERT INTO handoff_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)",
                [n, *map(tokens.text_for_index, texts)],
            )

    def at(self, row: int) -> Record:
        """Return the record with this row number."""
        found = self.db.execute(
            "SELECT data FROM handoffs WHERE n = ? AND data IS NOT NULL", [row]
        ).fetchone()
        if not found:
            raise UnreadableRow(self.db, "indexed text has no handoff")
        return load_record(found[0])

    def find_by_prefix(self, prefix: str, *, with_waiting: bool) -> list[Record]:
        """Return the records with a handoff whose id starts with `prefix`, newest first."""
        sql = (
            "SELECT data FROM handoffs r WHERE instr(id, ?) = 1 AND data IS NOT NULL"
            f" AND {1 if with_waiting else _IS_PUBLISHED} ORDER BY ended DESC"
        )
        return [load_record(data) for (data,) in self.db.execute(sql, [prefix])]

    def corpus(
        self, filters: Filters, agent: str | None, transcripts: Sequence[str], *, with_waiting: bool
    ) -> Corpus:
        """Return the searchable handoffs that pass the filters on time and file, and are `agent`'s if given.

        `transcripts` names the sessions whose turns are searched too. A handoff derived from one only repeats it.
        """
        conditions = ["r.derived_from NOT IN (SELECT value FROM json_each(?))"]
        values = [json.dumps(transcripts)]
        if not with_waiting:
            conditions.append(_IS_PUBLISHED)
        if filters.since:
            conditions.append("r.ended >= ?")
            values.append(times.iso(filters.since, "milliseconds"))
        if filters.file:
            condition, paths = path_condition("value", filters.file)
            files = f"json_each(r.data, '$[{Record._fields.index('files')}]')"
            conditions.append(f"EXISTS (SELECT 1 FROM {files} WHERE {condition})")
            values += paths
        if agent:
            conditions.append("r.agent = ?")
            values.append(agent)
        size = self.db.execute("SELECT count(*) FROM handoff_text_docsize").fetchone()[0]
        return Corpus(
            self.db,
            "handoff_text",
            "handoffs",
            "r.ended DESC",
            size,
            tuple(conditions),
            tuple(values),
            _BOOST,
        )
