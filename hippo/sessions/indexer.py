"""Reads transcripts into the index, resuming each where the last read stopped."""

import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hippo import agents
from hippo.agents import reader
from hippo.agents.sources import Transcript
from hippo.index.turns import database, forgotten
from hippo.index.turns.index import read_sessions
from hippo.index.turns.projects import written_at
from hippo.index.turns.redaction import redacted_cursor
from hippo.index.turns.writer import TurnWriter
from hippo.progress import Progress, ignore_progress
from hippo.redact import redact
from hippo.sessions import turn_batches
from hippo.sessions.hashed_folders import HashedFolders
from hippo.store import Store

# Commit this often, which limits what a killed ingest has to read again.
_COMMIT_SECONDS = 2
_MEGABYTE = 1_000_000
_MUCH = 10 * _MEGABYTE
_LABEL = "Indexing transcripts (MB)"


def storable_path(path: Path) -> str:
    """Return a path as text that SQLite can store, escaping any bytes that are not UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def sort_forks_last(sources: Sequence[Transcript]) -> list[Transcript]:
    """Sort forks after their origins, since a turn belongs to the first session that it is found in."""

    def age(source: Transcript) -> tuple[object, ...]:
        with suppress(OSError):
            return source.agent.name, *source.agent.fork_order(source.path)
        return (source.agent.name,)

    return sorted(sources, key=age)


class Indexer:
    """Writes transcripts to the index, committing turns together with the position reached in their file."""

    def __init__(self, db: sqlite3.Connection, store: Store, seconds: float) -> None:
        self.db = db
        self.writer = TurnWriter(db, store.user.exclude_roots, forgotten.load(store.home))
        self.skipped = 0
        self._home, self._folders = store.home, HashedFolders(db, store)
        self._deadline = time.monotonic() + seconds
        self._begin()

    def _begin(self) -> None:
        self.db.execute("BEGIN IMMEDIATE")
        self._next_commit = time.monotonic() + _COMMIT_SECONDS

    def commit(self) -> None:
        """Flush the writer and commit the open transaction."""
        self.writer.flush()
        if self.writer.revised:
            from hippo.index.vector_removal import drop_turns

            drop_turns(self._home, self.writer.revised)
            self.writer.revised.clear()
        self.db.execute("COMMIT")

    def _job(self, source: Transcript, only: str | None) -> turn_batches.ReadJob:
        saved = self.db.execute(
            "SELECT cursor FROM sources WHERE path = ?", [storable_path(source.path)]
        ).fetchone()
        cwd = self._folders.find(source.agent.folder_hash(source.path))
        return turn_batches.ReadJob(source.agent.name, source.path, saved[0] if saved else None, only, cwd)

    def place_hashed_sessions(self) -> None:
        """Give their folders to the sessions whose hashes are now known, and have their transcripts read again."""
        unplaced = {(each.agent, each.id): each for each in read_sessions(self.db) if not each.cwd}
        if not unplaced:
            return
        sql = "SELECT path, agent, json_extract(cursor, '$.session[0]') FROM sources"
        for path, agent, name in self.db.execute(sql).fetchall():
            session = unplaced.get((agent, name))
            if session and (cwd := self._folders.find(agents.get_agent(agent).folder_hash(Path(path)))):
                self.writer.place(session, cwd)
                self.db.execute("DELETE FROM sources WHERE path = ?", [path])

    def current_stamps(self) -> dict[str, str | None]:
        """Return each transcript's stamp when it was last read, unless other readers than today's read it."""
        sql = "SELECT path, stamp FROM sources WHERE cursor IS NULL OR json_extract(cursor, '$.version') = ?"
        return dict(self.db.execute(sql, [reader.VERSION]))

    def read(
        self, sources: Sequence[Transcript], only: str | None = None, progress: Progress = ignore_progress
    ) -> bool:
        """Index the transcripts, and return False if the time ran out first.

        `only` names the session wanted from a file that holds many.
        """
        done, total = 0, sum(source.size for source in sources)
        read = (
            turn_batches.read_batches_in_subprocess
            if total > _MUCH and not only
            else turn_batches.read_batches
        )
        with closing(read([self._job(source, only) for source in sources])) as batches:
            for source in sources:
                for batch in batches:
                    progress(_LABEL, done // _MEGABYTE, total // _MEGABYTE + 1)
                    self._write(source, batch, whole=not (only and source.agent.shares_files))
                    if batch.last:
                        break
                    if time.monotonic() > self._deadline:
                        return False
                done += source.size
        progress(_LABEL, 1, 1)
        return True

    def _write(self, source: Transcript, batch: turn_batches.TurnBatch, *, whole: bool) -> None:
        written = written_at(source)
        for turn in batch.turns:
            self.writer.add(source.agent.name, turn, written)
        self.writer.write_words()
        self.skipped += batch.skipped
        stamp = source.stamp if whole and batch.last and not batch.retry else None
        cursor, problem = redacted_cursor(batch.cursor), batch.problem and redact(batch.problem)
        row = [storable_path(source.path), source.agent.name, stamp, cursor, problem]
        self.db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", row)
        if time.monotonic() > self._next_commit:
            self.commit()
            self._begin()


@contextmanager
def open_indexer(store: Store, *, wait: float = 0, seconds: float = math.inf) -> Iterator[Indexer]:
    """Lock the index and yield an indexer that stops reading after `seconds`.

    Raises Busy if another process still holds the lock after `wait` seconds.
    """
    with database.lock(store.home, wait), database.open_for_writing(store.home / database.FILE) as db:
        run = Indexer(db, store, seconds)
        yield run
        run.commit()
