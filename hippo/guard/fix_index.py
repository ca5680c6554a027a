"""Indexes the edits of every fix and revert in the history by the code that they made or destroyed.

It is keyed by commit id and holds only hashes, so it outlives rebases and needs no redaction.
"""

import json
import marshal
import sqlite3
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from typing import Any, NamedTuple

from hippo.git.diffs import CONTEXT, FileDiff, commit_diffs
from hippo.git.locate import Repo
from hippo.guard import edits
from hippo.guard.edits import Edit
from hippo.history import format as history_format
from hippo.history.format.kinds import CommitKind
from hippo.history.format.roles import Role, is_test_case, main_role, role_of
from hippo.history.format.symbols import defined_name
from hippo.index import registry
from hippo.index.commit_index import Commit, CommitIndex
from hippo.index.database import (
    Batches,
    Index,
    UnreadableRow,
    empty_on_new_basis,
    get_meta,
    save_in_batches,
    set_meta,
    source_digest,
    write_transaction,
)
from hippo.index.view import View

# Stored hashes can be compared only with those that the same code makes on the same Python.
_SOURCES = (edits, history_format, sys.modules[__name__])
_HASHING = f"{' '.join(map(source_digest, _SOURCES))} {sys.version_info[:2]} {sys.hash_info.width}"
# Each side of an edit is indexed by its few smallest hashes: an undo that has most of them has one of these.
_KEYS = 3
# A test is held as a sample of its token runs. It needs more keys, since half of it may have changed.
_TEST_RUNS, _TEST_KEYS, _MIN_TEST_RUNS = 48, 6, 8
_MAX_LINES = 3000
# Each batch is saved, so that a hook that runs out of time still gets further the next time.
_BATCH = 1000
# With this many fixes, worker processes are faster even counting their start-up (benchmarks/check_speed.py).
_MANY = 2000


class Fix(NamedTuple):
    """A fix or revert as the index holds it."""

    sha: str
    kind: CommitKind
    edits: list[tuple[str, Edit]]
    """Each edit, with the path that its file had in that commit."""


class _Row(NamedTuple):
    """What is stored of one commit, in types that `marshal` can write. Each item starts with its file's path."""

    edits: list[tuple[Any, ...]]
    new_files: list[tuple[Any, ...]]
    """They are kept apart, since the undoing of a fix can leave its new files behind, unused."""
    tests: list[tuple[str, frozenset[int]]]

    def search_keys(self) -> set[int]:
        """Return the numbers by which the row is found."""
        keys = {key for _, made, *_ in self.edits for key in sorted(made)[:_KEYS]}
        keys |= {~key for _, _, destroyed, *_ in self.edits for key in sorted(destroyed)[:_KEYS]}
        keys |= {_path_key(path) for path, *_ in self.edits + self.new_files}
        return keys | {_test_key(key) for _, runs in self.tests for key in sorted(runs)[:_TEST_KEYS]}


_Stored = tuple[str, CommitKind, bytes, set[int]]
"""A commit's id, its kind, its marshalled `_Row` and that row's keys."""


def _path_key(path: str) -> int:
    return zlib.crc32(ascii(path).encode())


def _test_key(run: int) -> int:
    """Return the key for a token run of a test, which differs from the key for the same run in a fix."""
    return run ^ 1


def _unpack(stored: tuple[Any, ...]) -> tuple[str, Edit]:
    path, made, destroyed, added, removed = stored
    return path, Edit(made, destroyed, Counter(added), Counter(removed))


def has_fix_index(view: View) -> bool:
    """Tell whether the index of fixes was ever refreshed in this clone."""
    return get_meta(view.connect(registry.FIXES), "basis") is not None


class FixIndex(Index):
    """The SQLite index of fixes and reverts, which follows the commit index."""

    def __init__(self, view: View, commits: CommitIndex) -> None:
        self._db, self._commits, self._progress = self._open(view), commits, view.progress

    def _open(self, view: View) -> sqlite3.Connection:
        return view.connect(registry.FIXES)

    def _update(self) -> Batches:
        commits = self._commits
        # An override changes a commit's diff and keeps its id.
        yield from empty_on_new_basis(self._db, f"{_HASHING} {commits.overrides}", ("fixes", "fix_keys"))
        new, mark = commits.added_after(get_meta(self._db, "mark"))
        if not new:
            return
        yield
        from hippo.parallel import parallel_map

        fixes = self._unindexed(new)
        read = parallel_map(partial(_read_fixes, commits.repo), fixes, size=_BATCH, least=_MANY)
        yield from save_in_batches(
            read, _BATCH, self._save, lambda done: self._progress("Indexing fixes", done, len(fixes))
        )
        set_meta(self._db, "mark", mark)

    def _unindexed(self, commits: Sequence[Commit]) -> list[tuple[str, CommitKind]]:
        """Return the id and kind of the fixes and reverts among these commits that are not indexed yet."""
        sql = "SELECT 1 FROM fixes WHERE sha = ?"
        return [
            (commit.sha, CommitKind(commit.kind))
            for commit in commits
            if commit.kind in (CommitKind.FIX, CommitKind.REVERT)
            and not self._db.execute(sql, [commit.sha]).fetchone()
        ]

    def _add(self, commits: Sequence[Commit]) -> None:
        """Index the fixes and reverts among a few commits."""
        self._save(_read_fixes(self._commits.repo, self._unindexed(commits)))

    def _save(self, batch: Sequence[_Stored]) -> None:
        with write_transaction(self._db):
            for sha, kind, blob, keys in batch:
                inserted = self._db.execute(
                    "INSERT OR IGNORE INTO fixes VALUES (NULL, ?, ?, ?)", [sha, kind, blob]
                )
                if inserted.rowcount:
                    self._db.executemany(
                        "INSERT INTO fix_keys VALUES (?, ?)", [(key, inserted.lastrowid) for key in keys]
                    )

    def _load(self, blob: bytes) -> _Row:
        try:
            return _Row(*marshal.loads(blob))
        except (ValueError, EOFError, TypeError) as error:
            raise UnreadableRow(self._db, "a fix's row is damaged") from error

    def _rows(self, keys: Iterable[int]) -> Iterator[tuple[str, CommitKind, _Row]]:
        """Yield the id, kind and row of each commit that has one of these keys."""
        sql = "SELECT sha, kind, edits FROM fixes WHERE id IN (SELECT k.id FROM json_each(?) j CROSS JOIN fix_keys k ON k.key = j.value)"
        for sha, kind, blob in self._db.execute(sql, [json.dumps(list(keys))]).fetchall():
            yield sha, CommitKind(kind), self._load(blob)

    def candidates(self, destroyed: set[int], made: set[int]) -> Iterator[Fix]:
        """Yield the fixes that a change may be undoing, given the token runs that it destroys and makes."""
        for sha, kind, row in self._rows([*destroyed, *(~key for key in made)]):
            if any(
                3 * (len(new & destroyed) + len(old & made)) >= len(new) + len(old)
                for _, new, old, *_ in row.edits
            ):
                yield Fix(sha, kind, list(map(_unpack, row.edits)))

    def edits_to(self, paths: Sequence[str], runs: Set[int]) -> Iterator[tuple[str, Edit]]:
        """Yield each edit by which a fix made any of these token runs in these files, with the fix's id."""
        for sha, kind, row in self._rows(map(_path_key, paths)):
            for stored in row.edits + row.new_files:
                if kind is CommitKind.FIX and stored[0] in paths and not runs.isdisjoint(stored[1]):
                    yield sha, _unpack(stored)[1]

    def tests_like(self, runs: Set[int]) -> Iterator[tuple[Fix, str, frozenset[int]]]:
        """Yield the fix, path and token runs of each test that may be the code with these runs."""
        for sha, kind, row in self._rows(map(_test_key, runs)):
            fix = Fix(sha, kind, list(map(_unpack, row.edits + row.new_files)))
            for path, test in row.tests:
                yield fix, path, test


def _read_fixes(repo: Repo, fixes: Sequence[tuple[str, CommitKind]]) -> list[_Stored]:
    """Return what is stored of each of these fixes and reverts."""
    kinds = dict(fixes)
    read = commit_diffs(repo, list(kinds), CONTEXT, attributes=False)
    rows = ((sha, _substance(diffs, kinds[sha])) for sha, diffs in read)
    return [(sha, kinds[sha], marshal.dumps(tuple(row)), row.search_keys()) for sha, row in rows]


def _added_tests(diff: FileDiff) -> Iterator[frozenset[int]]:
    """Yield a sample of the token runs of each test that a diff adds, or adds to."""
    pieces: list[list[str]] = []
    for hunk in diff.hunks:
        pieces.append([])
        for line in hunk.added:
            if defined_name(line):
                pieces.append([])
            pieces[-1].append(line)
    old = edits.count_token_runs(diff.removed, diff.path).keys()
    for piece in pieces:
        runs = edits.count_token_runs(piece, diff.path).keys()
        # A test that was only adapted to the fix did not come with it.
        if len(runs) >= _MIN_TEST_RUNS and edits.share(runs, old) < 0.25:
            yield frozenset(sorted(runs)[:_TEST_RUNS])


def _substance(diffs: list[FileDiff], kind: CommitKind) -> _Row:
    """Return what is worth guarding in a fix. Its edits to tests count as the fix only if it has no others."""
    row = _Row([], [], [])
    runnable = [diff for diff in diffs if main_role([diff.path])]
    if sum(len(region.lines) for diff in runnable for region in diff.regions) > _MAX_LINES:
        return row
    all_edits = [(diff, edit) for diff in runnable for _, edit in edits.find_edits(diff)]
    role = main_role([diff.path for diff, _ in all_edits])
    for diff, edit in all_edits:
        if role_of(diff.path) is role:
            stored = (diff.path, edit.made, edit.destroyed, dict(edit.added), dict(edit.removed))
            (row.edits if diff.old_path or kind is CommitKind.REVERT else row.new_files).append(stored)
    if kind is CommitKind.FIX and role is Role.CODE:
        tests = (diff for diff in runnable if is_test_case(diff.path))
        row.tests.extend((diff.path, runs) for diff in tests for runs in _added_tests(diff))
    return row
