"""Reads transcripts into the index, each from where it was left."""

import math
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hippo.agents.reader import ODD_SHAPE, Reader
from hippo.agents.sources import Source
from hippo.errors import Malformed
from hippo.search.turns import database, forgotten
from hippo.search.turns.writer import Writer
from hippo.store import Store

# What a killed ingest has to read again.
_COMMIT_SECONDS = 2


def name_of(path: Path) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def in_order(sources: Sequence[Source]) -> list[Source]:
    """A turn belongs to the first session that it is found in, so a fork must come after its origin."""

    def age(source: Source) -> tuple[object, ...]:
        with suppress(OSError):
            return source.agent.name, *source.agent.age(source.path)
        return (source.agent.name,)

    return sorted(sources, key=age)


class Indexing:
    """Turns are committed together with the place that was reached in their file."""

    def __init__(self, db: sqlite3.Connection, store: Store, seconds: float) -> None:
        self.db = db
        self.writer = Writer(db, store.user.exclude_roots, forgotten.load(store.home))
        self.skipped = 0
        self._deadline = time.monotonic() + seconds
        self._begin()

    def _begin(self) -> None:
        self.db.execute("BEGIN IMMEDIATE")
        self._pause = min(time.monotonic() + _COMMIT_SECONDS, self._deadline)

    def commit(self) -> None:
        self.writer.flush()
        self.db.execute("COMMIT")

    def _save(self, source: Source, stamp: str | None, cursor: str | None, problem: str | None) -> None:
        row = [name_of(source.path), source.agent.name, stamp, cursor, problem]
        self.db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", row)

    def read(self, source: Source, only: str | None = None) -> bool:
        """False if the time ran out first. `only` names the session wanted from a file that holds many."""
        saved = self.db.execute(
            "SELECT cursor FROM sources WHERE path = ?", [name_of(source.path)]
        ).fetchone()
        reader: Reader | None = None
        problem = None
        stamp = None if only and source.agent.shares_files else source.stamp
        try:
            reader = source.agent.reader(source.path, saved and saved[0], only)
            for turns in reader.read():
                for turn in turns:
                    self.writer.add(source.agent.name, turn)
                if time.monotonic() > self._pause:
                    self._save(source, None, reader.saved(), None)
                    if time.monotonic() > self._deadline:
                        return False
                    self.commit()
                    self._begin()
        except FileNotFoundError:
            return True
        except OSError as error:
            problem, stamp = error.strerror or str(error), None
        except Malformed as error:
            problem = str(error)
        except ODD_SHAPE:
            problem = f"it is not laid out as {source.agent.title} writes it"
        self.skipped += reader.skipped if reader else 0
        self._save(source, stamp, reader.saved() if reader and not problem else None, problem)
        return True


@contextmanager
def indexing(store: Store, *, wait: float = 0, seconds: float = math.inf) -> Iterator[Indexing]:
    """Raises Busy if another process is still at it after `wait` seconds."""
    with database.lock(store.home, wait), database.for_writing(store.home / database.FILE) as db:
        run = Indexing(db, store, seconds)
        yield run
        run.commit()
