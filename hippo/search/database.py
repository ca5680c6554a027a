"""Opening an index. Every index here can be rebuilt from files and git, so none is ever migrated."""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from hippo.search.tokens import TOKENISER, VERSION

# Long enough to wait for another process's first index of a large history.
_WAIT_SECONDS = 300
_META = "CREATE TABLE meta(key TEXT PRIMARY KEY, value)"


def text_table(name: str) -> str:
    return f'CREATE VIRTUAL TABLE {name} USING fts5(title, body, extra, tokenize="{TOKENISER}")'


def connect(path: Path | None, schema: str, *, in_memory: bool) -> sqlite3.Connection:
    """With `in_memory`, a private copy of whatever can be read at `path`, which stays untouched."""
    version = zlib.crc32(f"{VERSION}{schema}".encode()) >> 1
    if path is None:
        db = sqlite3.connect(":memory:", isolation_level=None)
    elif in_memory:
        db = _copy(path, version)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        if _version(db) != version:
            _create(db, schema, version)
        db.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        db.close()
        raise
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _copy(path: Path, version: int) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as saved,
    ):
        saved.backup(copy)
        if _version(copy) == version and copy.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return copy
    copy.close()
    return sqlite3.connect(":memory:", isolation_level=None)


def copy_of(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    db.backup(copy)
    return copy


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
    with writing(db):
        if _version(db) == version:
            return
        if _version(db):
            raise sqlite3.DatabaseError("another release of hippo wrote this index")
        for statement in [_META, *schema.split(";")]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def reading(db: sqlite3.Connection) -> Iterator[None]:
    """Row numbers mean the same throughout, whatever another process writes meanwhile."""
    db.execute("SAVEPOINT reading")
    try:
        yield
    finally:
        db.execute("RELEASE reading")


def make_room(db: sqlite3.Connection) -> None:
    """Before many scattered writes, each of which would otherwise push a page out (benchmarks/scale.py)."""
    db.execute("PRAGMA cache_size = -32000")


def others_writes(db: sqlite3.Connection) -> int:
    """It differs from one call to the next if another connection has written in between."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def is_damage(error: Exception) -> bool:
    """False where the file may be sound, but this process cannot have it."""
    unavailable = ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_FULL")
    return not getattr(error, "sqlite_errorname", "").startswith(unavailable)


def discard(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()
