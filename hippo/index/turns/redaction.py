"""Redacts the index of transcripts again after the rules have changed.

The work is saved as it goes, so that a hook or a recall can do a little of it. Until every row is done,
`TurnIndex` redacts what it reads.
"""

import json
import math
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from hippo import redact
from hippo.index import database
from hippo.index.database import get_meta, set_meta
from hippo.index.turns.database import (
    FILE,
    PURGED,
    REDACTED,
    IndexBusy,
    lock,
    open_for_reading,
    open_for_writing,
    rows_are_redacted,
)

_BATCH_ROWS = 2000
_QUICK_SECONDS = 0.5
# Rewriting the file cannot be paused, so a larger one waits for an ingest.
_QUICK_BYTES = 20_000_000


def is_complete(db: sqlite3.Connection) -> bool:
    """Return whether the file is free of everything that the current rules redact."""
    return rows_are_redacted(db) and bool(get_meta(db, PURGED) == redact.VERSION)


def redacted_cursor(cursor: str | None) -> str | None:
    """Redact the session's branch and model in a transcript reader's saved position."""
    if cursor is None:
        return None
    saved = json.loads(cursor)
    id, parent, cwd, *labels = saved["session"]
    return json.dumps({**saved, "session": [id, parent, cwd, *map(_redacted, labels)]})


def _redacted(text: str | None) -> str | None:
    return text and redact.redact(text)


def advance(home: Path) -> None:
    """Do about half a second of the work, if there is any and the index can be written at once."""
    try:
        with closing(open_for_reading(home)) as db:
            if is_complete(db) or (rows_are_redacted(db) and not _is_small(home)):
                return
        with lock(home, 0), open_for_writing(home / FILE) as db:
            db.execute("PRAGMA busy_timeout = 100")
            if _redact_rows(db, home, time.monotonic() + _QUICK_SECONDS) and _is_small(home):
                _purge(db)
    except IndexBusy:
        return
    except (OSError, sqlite3.OperationalError) as error:
        if not database.is_unavailable(error):
            raise


def complete(home: Path) -> None:
    """Do all the work that is left. Raise IngestBusy if another process is writing the index."""
    with closing(open_for_reading(home)) as db:
        if is_complete(db):
            return
    with lock(home, 0), open_for_writing(home / FILE) as db:
        _redact_rows(db, home, math.inf)
        _purge(db)


def _is_small(home: Path) -> bool:
    return (home / FILE).stat().st_size <= _QUICK_BYTES


def _redact_rows(db: sqlite3.Connection, home: Path, deadline: float) -> bool:
    """Redact rows until the deadline, and return whether every row is done."""
    while not rows_are_redacted(db):
        if time.monotonic() > deadline:
            return False
        with database.write_transaction(db):
            _redact_batch(db, home, deadline)
    return True


def _redact_batch(db: sqlite3.Connection, home: Path, deadline: float) -> None:
    """Redact the next rows and save the position. With no rows left, redact the labels and mark it done."""
    from hippo.index.vector_removal import drop_turns

    progress = f"redacted by rules {redact.VERSION} up to"
    start = reached = get_meta(db, progress) or 0
    changed, embedded = [], []
    sql = "SELECT n, session, key, kind, tool, files, text FROM turns WHERE n > ? ORDER BY n LIMIT ?"
    rows = db.execute(sql, [start, _BATCH_ROWS])
    for reached, session, key, kind, tool, files, text in rows:
        clean = (
            _redacted(tool),
            "\n".join(map(redact.redact_conversation, files.split("\n"))),
            redact.redact_conversation(text),
        )
        if clean != (tool, files, text):
            changed.append((*clean, reached))
            if kind in ("prompt", "reply"):
                embedded.append((session, key))
        if time.monotonic() > deadline:
            break
    rows.close()
    if embedded:
        drop_turns(home, embedded)
    # The full-text index finds the words to delete in the row, so the row changes in between.
    numbers = [row[-1:] for row in changed]
    db.executemany("DELETE FROM turn_text WHERE rowid = ?", numbers)
    db.executemany("UPDATE turns SET tool = ?, files = ?, text = ? WHERE n = ?", changed)
    db.executemany(
        "INSERT INTO turn_text(rowid, title, body, extra) SELECT * FROM turn_words WHERE n = ?", numbers
    )
    if reached > start:
        set_meta(db, progress, reached)
    else:
        _redact_labels(db)
        db.execute("DELETE FROM meta WHERE key IN (?, ?)", [progress, PURGED])
        set_meta(db, REDACTED, redact.VERSION)


def _redact_labels(db: sqlite3.Connection) -> None:
    db.create_function("redacted", 1, _redacted)
    db.create_function("redacted_cursor", 1, redacted_cursor)
    db.execute("UPDATE sessions SET branch = redacted(branch), model = redacted(model)")
    db.execute("UPDATE sources SET problem = redacted(problem), cursor = redacted_cursor(cursor)")


def _purge(db: sqlite3.Connection) -> None:
    """Remove the old text from the full-text index's segments, the unused parts of pages and the log."""
    db.execute("INSERT INTO turn_text(turn_text) VALUES ('optimize')")
    db.execute("VACUUM")
    reader_in_the_way = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if not reader_in_the_way:
        set_meta(db, PURGED, redact.VERSION)
