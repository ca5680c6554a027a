"""Brings the index of files up to date with HEAD."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Generator, Sequence

from hippo import config
from hippo.git import objects
from hippo.git.locate import Repo
from hippo.history.format.roles import Role, is_test_case, role_of, stem_of
from hippo.history.format.symbols import find_definitions
from hippo.index import tokens
from hippo.index.database import write_transaction
from hippo.progress import Progress
from hippo.redact import redact

_INDEXED_ROLES = (Role.CODE, Role.BUILD, Role.TEST, Role.DOCS)
_BATCH = 300
# A larger file is data, whatever its name, and only its path is indexed.
_MAX_BYTES = 600_000


def refresh(
    db: sqlite3.Connection, repo: Repo, name: str, head: str, progress: Progress
) -> Generator[None, None, int]:
    """Make the tree of this name hold the files of `head`, yielding before each batch, and return its id."""
    wanted = indexed_files(repo, head)
    absent = objects.absent_blobs(repo, head)
    known = _rows(db)
    new = [pair for pair in wanted if pair not in known]
    for start in range(0, len(new), _BATCH):
        if start:
            yield
        with write_transaction(db):
            _add(db, repo, new[start : start + _BATCH], absent)
        if len(new) > _BATCH:
            progress("Indexing files", min(start + _BATCH, len(new)), len(new))
    with write_transaction(db):
        # Another worktree may have dropped some of them meanwhile, as part of no tree.
        known = _rows(db)
        if lost := [pair for pair in wanted if pair not in known]:
            _add(db, repo, lost, absent)
            known = _rows(db)
        db.execute("INSERT OR IGNORE INTO trees(name) VALUES (?)", [name])
        db.execute("UPDATE trees SET head = ? WHERE name = ?", [head, name])
        (tree_id,) = db.execute("SELECT tree FROM trees WHERE name = ?", [name]).fetchone()
        before = {row for (row,) in db.execute("SELECT n FROM present WHERE tree = ?", [tree_id])}
        after = {known[pair] for pair in wanted}
        db.executemany("DELETE FROM present WHERE tree = ? AND n = ?", [(tree_id, n) for n in before - after])
        db.executemany("INSERT INTO present VALUES (?, ?)", [(tree_id, n) for n in after - before])
        _drop_unused(db, repo)
    return int(tree_id)


def indexed_files(repo: Repo, head: str) -> list[tuple[str, str]]:
    """Return the path and blob id of each file of a commit that belongs in the index."""
    listed = objects.tree_files_outside(repo, head, config.BRAIN_DIR)
    return [pair for pair in listed.items() if role_of(pair[0]) in _INDEXED_ROLES]


def add_file(db: sqlite3.Connection, path: str, blob: str) -> sqlite3.Cursor:
    """Insert a file's row, without its text, unless it is there."""
    values = [path, path.rpartition("/")[2], blob, role_of(path).value, is_test_case(path), stem_of(path)]
    return db.execute("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)


def read_texts(repo: Repo, blobs: Sequence[str]) -> dict[str, bytes]:
    """Return the content of each of these blobs that is small enough to index, and is not binary."""
    sizes = objects.blob_sizes(repo, blobs) if blobs else []
    small = [blob for blob, size in zip(blobs, sizes, strict=True) if size <= _MAX_BYTES]
    contents = zip(small, objects.read_blobs(repo, small), strict=True)
    return {blob: content for blob, content in contents if content and b"\0" not in content}


def add_text(db: sqlite3.Connection, row: int, path: str, content: bytes) -> None:
    """Index the definitions and words of the file in this row."""
    lines = objects.decode_lines(content)
    definitions = find_definitions(lines) if role_of(path) is not Role.BUILD else []
    # A test's name can be any text.
    definitions = [(line, name if name.isidentifier() else redact(name)) for line, name in definitions]
    db.execute("INSERT INTO definitions VALUES (?, ?)", [row, json.dumps(definitions)])
    texts = [tokens.text_for_index(path), _bag(lines), _bag([name for _, name in definitions])]
    table = "test_text" if is_test_case(path) else "source_text"
    db.execute(f"INSERT INTO {table}(rowid, title, body, extra) VALUES (?, ?, ?, ?)", [row, *texts])


def _rows(db: sqlite3.Connection) -> dict[tuple[str, str], int]:
    return {(path, blob): n for path, blob, n in db.execute("SELECT path, blob, n FROM files")}


def _add(db: sqlite3.Connection, repo: Repo, pairs: Sequence[tuple[str, str]], absent: set[str]) -> None:
    """Index these paths with their blobs. Documents and fixtures are found by their paths alone."""
    blobs = [blob for path, blob in pairs if _has_searched_text(path) and blob not in absent]
    contents = read_texts(repo, blobs)
    for path, blob in pairs:
        row = add_file(db, path, blob)
        if row.rowcount and row.lastrowid and (role_of(path) is not Role.TEST or is_test_case(path)):
            add_text(db, row.lastrowid, path, contents.get(blob, b""))


def _has_searched_text(path: str) -> bool:
    return role_of(path) in (Role.CODE, Role.BUILD) or is_test_case(path)


def _bag(lines: Sequence[str]) -> str:
    """Return the words of these lines, each repeated by the square root of its count, which keeps rows small."""
    counts = Counter(tokens.code_words("\n".join(lines)))
    return "".join(f"{word} " * math.ceil(math.sqrt(count)) for word, count in sorted(counts.items()))


def _drop_unused(db: sqlite3.Connection, repo: Repo) -> None:
    """Delete the trees of worktrees that are gone, and the files that are in no tree."""
    for tree_id, name in db.execute("SELECT tree, name FROM trees").fetchall():
        if not (repo.common_dir / name).exists():
            db.execute("DELETE FROM present WHERE tree = ?", [tree_id])
            db.execute("DELETE FROM trees WHERE tree = ?", [tree_id])
    unused = db.execute("SELECT n FROM files EXCEPT SELECT n FROM present").fetchall()
    for table in ("files", "definitions", "source_text", "test_text"):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", unused)
