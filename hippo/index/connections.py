"""Holds the SQLite connections that one request has opened, or that a server keeps between requests."""

import sqlite3
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from hippo.git.locate import Repo
from hippo.index import database
from hippo.index.registry import RECORDS, IndexFile
from hippo.store import Store


class Storage(Enum):
    """Says where the disposable indexes are kept during a request."""

    FILES = auto()
    COPIES = auto()
    """In memory, as private copies of the files."""
    TEMPORARY = auto()
    """As private copies too, but SQLite moves a large one to a temporary file."""
    EMPTY = auto()
    """In memory, with no file read."""


def _copy_from_another_work_tree(repo: Repo, path: Path) -> None:
    """Start a new work tree's index as a copy of the largest one in the clone, which has read most of its notes."""
    if repo.git_dir == repo.common_dir:
        return
    name = path.relative_to(repo.git_dir)
    with suppress(OSError, ValueError, *database.ERRORS):
        others = [*repo.common_dir.glob(str(name)), *repo.common_dir.glob(f"worktrees/*/{name}")]
        database.copy_file(max(others, key=lambda other: other.stat().st_size), path)


def _state(path: Path, db: sqlite3.Connection) -> tuple[int | None, int]:
    """Return a value that changes when the file is deleted or replaced, or another connection writes to it."""
    try:
        inode = path.stat().st_ino
    except OSError:
        inode = None
    return inode, database.data_version(db)


class Connections:
    """Opens each file of the registry at most once, and closes them all together."""

    def __init__(self, storage: Storage = Storage.FILES, *, lasting: bool = False) -> None:
        """Start with none open. With `lasting`, those to disposable files stay open after a request."""
        self._storage, self.lasting = storage, lasting
        self._states: dict[Path, tuple[int | None, int]] = {}
        self._rows_written: dict[Path, int] = {}
        self._disposable: dict[Path, sqlite3.Connection] = {}
        self._others: list[sqlite3.Connection] = []
        self._schemas: dict[Path, str] = {}

    def open(self, file: IndexFile, store: Store) -> sqlite3.Connection:
        """Return the connection to a disposable file. One that cannot be written is copied into memory."""
        if file.schema is None:
            raise ValueError(f"{file.name} is not disposable")
        path = file.path(store)
        if path not in self._disposable:
            if file is RECORDS and self._storage is Storage.FILES and not path.exists():
                _copy_from_another_work_tree(store.repo, path)
            self._disposable[path] = self._connect(path, file.schema())
            if self.lasting:
                self._states[path] = _state(path, self._disposable[path])
        return self._disposable[path]

    def _connect(self, path: Path, schema: str) -> sqlite3.Connection:
        if self._storage is not Storage.FILES:
            source = None if self._storage is Storage.EMPTY else path
            return database.connect(source, schema, in_memory=True, spills=self._storage is Storage.TEMPORARY)
        self._schemas[path] = schema
        try:
            return database.connect(path, schema, in_memory=False)
        except (OSError, *database.ERRORS) as error:
            from hippo.index import damage

            if database.is_unavailable(error):
                return database.connect(path, schema, in_memory=True)
            if not damage.is_damaged(path):
                raise
        database.discard(path)
        return database.connect(path, schema, in_memory=False)

    def adopt(self, db: sqlite3.Connection) -> sqlite3.Connection:
        """Take over a connection that was opened elsewhere, to close it with the others, and return it."""
        self._others.append(db)
        return db

    def end_request(self) -> None:
        """Close the connections that do not last."""
        while self._others:
            self._others.pop().close()
        for path, db in self._disposable.items():
            if db.total_changes != self._rows_written.get(path, 0):
                self._rows_written[path] = db.total_changes
                database.empty_log(db)
        if not self.lasting:
            self.close()

    def are_untouched(self) -> bool:
        """Return whether lasting connections are still open, and nobody else has changed their files."""
        try:
            states = {path: _state(path, db) for path, db in self._disposable.items()}
        except database.ERRORS:
            return False
        return self.lasting and states == self._states

    def close(self) -> None:
        """Close every connection."""
        self.lasting = False
        while self._others:
            self._others.pop().close()
        while self._disposable:
            self._disposable.popitem()[1].close()

    def discard_damaged(self, error: Exception) -> bool:
        """Close everything after an error, delete the damaged files, and return whether there were any."""
        from hippo.index import damage

        culprit = error.db if isinstance(error, database.UnreadableRow) else None
        blamed = [path for path, db in self._disposable.items() if db is culprit]
        self.close()
        damaged = [
            path
            for path, schema in self._schemas.items()
            if path in blamed or damage.is_damaged(path, schema)
        ]
        for path in damaged:
            database.discard(path)
        return bool(damaged)
