"""Opens disposable indexes, and defines how any index is brought up to date."""

import math
import os
import sqlite3
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar

from hippo.index import tokens

ERRORS = (sqlite3.Error, UnicodeDecodeError)
"""What using an index can raise. SQLite quotes a damaged schema in its message, which then may not decode."""
# Long enough to wait for another process's first index of a large history.
_WAIT_SECONDS = 300
_META = "CREATE TABLE meta(key TEXT PRIMARY KEY, value)"


class UnreadableRow(sqlite3.DatabaseError):
    """Signals that a row which hippo wrote cannot be decoded, so the index behind `db` is damaged."""

    def __init__(self, db: sqlite3.Connection, message: str) -> None:
        super().__init__(message)
        self.db = db


Row = TypeVar("Row")
Batches = Generator[None, None, None]


class Index(ABC):
    """Holds rows that are derived from files or from git, and have to be refreshed before they are read."""

    @abstractmethod
    def _update(self) -> Batches:
        """Do the work that is due. Yield before each batch, with everything before it saved."""

    def refresh(self, deadline: float = math.inf) -> bool:
        """Bring the index up to date, and return whether it finished.

        No batch is begun after `deadline`, a value of `time.monotonic()`. The next call goes on from there.
        """
        with closing(self._update()) as batches:
            for _ in batches:
                if time.monotonic() > deadline:
                    return False
        return True

    def refreshed(self) -> Self:
        """Bring the index wholly up to date, and return it."""
        self.refresh()
        return self


def save_in_batches(
    rows: Generator[Row, None, None],
    size: int,
    save: Callable[[list[Row]], None],
    report: Callable[[int], None],
) -> Batches:
    """Save the rows so many at a time, and report how many are done. Yield wherever another batch may follow."""
    done = 0
    with closing(rows):
        while batch := list(islice(rows, size)):
            save(batch)
            done += len(batch)
            report(done)
            if len(batch) == size:
                yield


def empty_on_new_basis(db: sqlite3.Connection, basis: str, tables: Iterable[str]) -> Batches:
    """Empty these tables and `meta`, unless their rows were made on this basis. A new index has the basis ""."""
    if (get_meta(db, "basis") or "") == basis:
        return
    yield
    with write_transaction(db):
        # Another process may have been first, and have begun to fill them.
        if (get_meta(db, "basis") or "") != basis:
            for table in (*tables, "meta"):
                db.execute(f"DELETE FROM {table}")
            set_meta(db, "basis", basis)


def text_table(name: str) -> str:
    """Return the statement that creates a full-text table with this name."""
    return f'CREATE VIRTUAL TABLE {name} USING fts5(title, body, extra, tokenize="{tokens.TOKENISER}")'


@cache
def source_digest(module: ModuleType) -> str:
    """Return a checksum of the source of a module or, for a package, of the modules and data directly in it."""
    paths = [str(module.__file__)]
    if hasattr(module, "__path__"):
        entries = os.scandir(module.__path__[0])
        paths = sorted(entry.path for entry in entries if entry.name.endswith((".py", ".toml")))
    checksum = 0
    for path in paths:
        with open(path, "rb", buffering=0) as source:
            checksum = zlib.crc32(source.read(), checksum)
    return f"{checksum:08x}"


def connect(path: Path | None, schema: str, *, in_memory: bool, spills: bool = False) -> sqlite3.Connection:
    """Open a disposable index, and empty it first if it was written with another schema or tokeniser.

    With `in_memory`, it is a private copy of whatever can be read at `path`, which stays untouched.
    One that `spills` keeps in a temporary file what does not fit in SQLite's cache.
    """
    version = zlib.crc32(f"{tokens.VERSION}{schema}".encode()) >> 1
    if path is None:
        db = _open(":memory:")
    elif in_memory:
        db = _copy(path, version, "" if spills else ":memory:")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        db = _open(path)
    try:
        if _version(db) != version:
            _create(db, schema, version)
        db.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        db.close()
        raise
    return db


def _open(path: Path | str) -> sqlite3.Connection:
    # A server hands its connections from one request's thread to the next one's.
    return sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _copy(path: Path, version: int, place: str) -> sqlite3.Connection:
    """Copy a file to a private database, or return an empty one if it is unreadable, outdated or damaged."""
    copy = _open(place)
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as saved,
    ):
        saved.backup(copy)
        if _version(copy) == version and copy.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return copy
    copy.close()
    return _open(":memory:")


def copy_of(db: sqlite3.Connection) -> sqlite3.Connection:
    """Return a copy of an open database in memory."""
    copy = _open(":memory:")
    db.backup(copy)
    return copy


def refill(db: sqlite3.Connection, source: sqlite3.Connection) -> None:
    """Replace a database's rows with those of one that has the same tables, and perhaps others."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    version, own = _version(db), set(db.execute(sql))
    source.backup(db)
    db.execute("PRAGMA secure_delete = ON")
    with write_transaction(db):
        for (name,) in [table for table in db.execute(sql) if table not in own]:
            db.execute(f"DROP TABLE IF EXISTS {quote_identifier(name)}")
        db.execute(f"PRAGMA user_version = {version}")


def copy_file(source: Path, path: Path) -> None:
    """Copy a database that may be in use to a path, unless another process gets there first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        with closing(sqlite3.connect(source)) as db, closing(sqlite3.connect(partial)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            db.backup(copy)
        os.link(partial, path)
    finally:
        discard(partial)


def _create(db: sqlite3.Connection, schema: str, version: int) -> None:
    # Changing the journal mode does not wait for a lock, as other statements do.
    for _ in range(200):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(0.01)
    with write_transaction(db):
        if _version(db) == version:
            return
        outdated = _drop_everything(db)
        for statement in [_META, *schema.split(";")]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")
    if outdated:
        # The freed pages hold text that the current rules may redact.
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _drop_everything(db: sqlite3.Connection) -> bool:
    """Drop every table and view, and return whether there was any. Other processes may have the file open."""
    # A virtual table has no root page. It goes first, and takes its own tables with it.
    sql = """SELECT type, name FROM sqlite_master
        WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY rootpage"""
    found = db.execute(sql).fetchall()
    for kind, name in found:
        db.execute(f"DROP {kind} IF EXISTS {quote_identifier(name)}")
    return bool(found)


def quote_identifier(name: str) -> str:
    """Return the name of a table or column as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def write_transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Hold the write lock for the block, then commit, or roll back after an error."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def read_transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Read one snapshot for the block, so that row numbers keep their meaning while others write."""
    db.execute("SAVEPOINT reading")
    try:
        yield
    finally:
        # After an error such as a full disk, SQLite has ended the transaction itself.
        if db.in_transaction:
            db.execute("RELEASE reading")


def make_room(db: sqlite3.Connection, notes: int) -> None:
    """Enlarge the page cache for an index of so many notes, where scattered writes would each evict a page
    (benchmarks/scale.py).
    """
    kilobytes = min(notes * 3 // 2, 32_000)
    db.execute(f"PRAGMA cache_size = -{max(kilobytes, 2000)}")


def data_version(db: sqlite3.Connection) -> int:
    """Return a number that differs between two calls if another connection has written in between."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    """Return a value from the `meta` table, or None if the key is absent."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    """Store a value in the `meta` table."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def is_unavailable(error: Exception) -> bool:
    """Return whether the error is about locks, permissions, space or the disk, and not the file's content."""
    causes = ("BUSY", "LOCKED", "PROTOCOL", "READONLY", "CANTOPEN", "PERM", "FULL", "IOERR", "NOLFS")
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    return isinstance(error, OSError) or name.startswith(causes)


def empty_log(db: sqlite3.Connection) -> None:
    """Move what was written from the log into the file, unless that means waiting for a reader.

    SQLite does so when the last connection closes, but a server's stays open, and deleted text must not linger.
    """
    with suppress(*ERRORS):
        db.execute("PRAGMA busy_timeout = 0")
        try:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            db.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")


def discard(path: Path) -> None:
    """Delete a database file with its log and shared-memory files, ignoring failures."""
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()
