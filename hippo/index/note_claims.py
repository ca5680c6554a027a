"""Keeps each note's claims in its index, which shows at once that most notes are in no conflict.

Only what lists every conflict fills the table, and a server, which outlasts the cost. A search does without until then.
"""

import json
from collections.abc import Sequence

from hippo import sentences
from hippo.index.database import (
    Batches,
    Index,
    get_meta,
    read_transaction,
    set_meta,
    source_digest,
    write_transaction,
)
from hippo.index.note_index import NoteIndex
from hippo.notes.format import claims
from hippo.notes.format.claims import MAX_ALIKE
from hippo.notes.format.note import Status

_BATCH = 500
_RULES, _COMPLETE_FOR = "claim rules", "claims complete for"
_UNREAD = f"""
SELECT n FROM notes r WHERE status = ? AND NOT mined AND n > ?
AND NOT EXISTS (SELECT 1 FROM note_claims c WHERE c.n = r.n) ORDER BY n LIMIT {_BATCH}
"""
_IS_DISPUTED = f"count(*) <= {MAX_ALIKE} AND min(value) != max(value)"
_DISPUTED = f"""
SELECT frame, n FROM note_claims WHERE frame IN (
    SELECT frame FROM note_claims WHERE frame IS NOT NULL GROUP BY frame HAVING {_IS_DISPUTED})
"""
_DISPUTABLE = f"""
SELECT name.value FROM note_keys name
WHERE name.kind = 'name' AND name.value IN (SELECT value FROM json_each(?)) AND (
    EXISTS (SELECT 1 FROM note_claims own WHERE own.n = name.n AND (
        SELECT {_IS_DISPUTED} FROM (SELECT value FROM note_claims WHERE frame = own.frame LIMIT {MAX_ALIKE + 1})))
    OR EXISTS (SELECT 1 FROM note_keys own WHERE own.n = name.n AND CASE own.kind
        WHEN 'contradicts' THEN 1
        WHEN 'identity' THEN EXISTS (SELECT 1 FROM note_keys WHERE kind = 'contradicts' AND value = own.value)
    END))
"""


class NoteClaims(Index):
    """Adds their claims to the notes of an index, which drops them when a note changes."""

    def __init__(self, notes: NoteIndex) -> None:
        self._notes, self._db = notes, notes.db
        self._rules = source_digest(claims) + source_digest(sentences)

    def _state(self) -> str:
        return f"{self._rules} {self._notes.generation}"

    def _is_complete(self) -> bool:
        return bool(get_meta(self._db, _COMPLETE_FOR) == self._state())

    def _update(self) -> Batches:
        db, after = self._db, 0
        while not self._is_complete():
            yield
            with write_transaction(db):
                if get_meta(db, _RULES) != self._rules:
                    db.execute("DELETE FROM note_claims")
                    set_meta(db, _RULES, self._rules)
                rows = [row for (row,) in db.execute(_UNREAD, [Status.CURRENT, after])]
                for row in rows:
                    self._read(row)
                # Only a pass from the first row shows that another process has added none in between.
                set_meta(db, _COMPLETE_FOR, self._state() if not after and len(rows) < _BATCH else None)
                after = rows[-1] if len(rows) == _BATCH else 0

    def _read(self, row: int) -> None:
        """Store a note's claims. A note that makes none gets an empty row."""
        from hippo.notes.format.claims.claim import read_claims
        from hippo.notes.format.claims.statements import read_statements

        made = (each for said in read_statements(self._notes.at(row)) for each in read_claims(said.text))
        rows: list[tuple[object, ...]] = [(row, claim.frame_name, claim.value) for claim in made]
        self._db.executemany("INSERT INTO note_claims VALUES (?, ?, ?)", rows or [(row, None, None)])

    def disputed(self) -> list[tuple[str, int]]:
        """Pair each frame that notes fill differently with the row of every note that has it."""
        return self._db.execute(_DISPUTED).fetchall()

    def disputable(self, paths: Sequence[str]) -> Sequence[str]:
        """Return the paths without those whose notes are surely in no conflict."""
        with read_transaction(self._db):
            if not self._is_complete():
                return paths
            return [path for (path,) in self._db.execute(_DISPUTABLE, [json.dumps(paths)])]
