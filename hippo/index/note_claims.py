"""Queries the claims that an index keeps of its notes, which show at once that most notes are in no conflict."""

import json
import sqlite3
from collections.abc import Iterable, Sequence

from hippo.notes.format.claims import MAX_ALIKE

_IS_DISPUTED = f"count(*) <= {MAX_ALIKE} AND min(value) != max(value)"
_DISPUTED = f"""
SELECT frame, n FROM note_claims WHERE frame IN (SELECT frame FROM note_claims GROUP BY frame HAVING {_IS_DISPUTED})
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


def disputed_frames(db: sqlite3.Connection) -> list[tuple[str, int]]:
    """Pair each frame that notes fill differently with the row of every note that has it."""
    return db.execute(_DISPUTED).fetchall()


def disputable_paths(db: sqlite3.Connection, paths: Sequence[str]) -> list[str]:
    """Return the paths without those whose notes are surely in no conflict."""
    return [path for (path,) in db.execute(_DISPUTABLE, [json.dumps(paths)])]


def rows_with_frames(db: sqlite3.Connection, frames: Iterable[str], leaving_out: Iterable[str]) -> set[int]:
    """Return the rows of the notes that have any of these frames, apart from the notes at some paths.

    Of a template's notes, it gives only enough to show that they are one.
    """
    sql = (
        "SELECT n FROM note_claims JOIN notes USING (n)"
        f" WHERE frame = ? AND path NOT IN (SELECT value FROM json_each(?)) LIMIT {MAX_ALIKE}"
    )
    paths = json.dumps(list(leaving_out))
    return {row for frame in frames for (row,) in db.execute(sql, [frame, paths])}
