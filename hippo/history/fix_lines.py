"""Indexes the lines that fixes wrote, so that a hook can name the fix without waiting for `git blame`.

It holds only checksums: of each line with its path, and of the lines above and below it.
"""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from hippo.git import objects
from hippo.git.runner import GitError
from hippo.history.format.lines import normalise_line
from hippo.index.commit_index import Commit, CommitIndex
from hippo.index.database import Batches, Index, empty_on_new_basis, get_meta, set_meta, write_transaction
from hippo.progress import Progress

if TYPE_CHECKING:
    from hippo.git.diffs import FileDiff

_BATCH = 1000
# A larger fix is a rewrite, and its reason says little about any one line.
_MAX_LINES = 1500
# From this length, a line that a file has only once is recognised wherever it stands (docs/benchmarks.md).
_DISTINCTIVE = 25
_SHORTEST_WITH_ONE_NEIGHBOUR = 8


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _key(path: str, line: str) -> int:
    """Return a key that keeps one file's rows together."""
    return _checksum(path) << 31 ^ _checksum(line)


def _neighbours(lines: Sequence[str], position: int) -> tuple[int, int]:
    above = lines[position - 1] if position else ""
    below = lines[position + 1] if position + 1 < len(lines) else ""
    return _checksum(above), _checksum(below)


class FixLines(Index):
    """The index of the lines that fixes wrote, which follows the commit index."""

    def __init__(self, db: sqlite3.Connection, commits: CommitIndex, progress: Progress) -> None:
        self._db, self._commits, self._progress = db, commits, progress

    def _update(self) -> Batches:
        # An override changes a commit's diff and keeps its id.
        yield from empty_on_new_basis(self._db, self._commits.overrides, ("fixes", "lines"))
        mark = get_meta(self._db, "mark")
        new, _ = self._commits.added_after(mark, limit=1)
        if not new or objects.downloads_on_demand(self._commits.repo):
            return
        total, done = self._commits.count(), 0
        while True:
            new, mark = self._commits.added_after(mark, limit=_BATCH)
            if not new:
                break
            yield
            self._add(new, mark)
            done += len(new)
            if done >= _BATCH:
                self._progress("Indexing fixed lines", min(done, total), total)

    def _add(self, commits: Sequence[Commit], mark: str) -> None:
        """Index the fixes among these commits that are not indexed yet, and record how far that reaches."""
        from hippo.git.diffs import commit_diffs

        shas = [
            commit.sha
            for commit in commits
            if len(commit.parents) == 1
            and commit.kind == "fix"
            and not self._db.execute("SELECT 1 FROM fixes WHERE sha = ?", [commit.sha]).fetchone()
        ]
        written = {}
        # A commit of another worktree may have been pruned, and a copy of a partial clone may lack a file.
        with suppress(GitError):
            for sha, diffs in commit_diffs(self._commits.repo, shas, context=1, attributes=False):
                written[sha] = list(_written_lines(diffs))
        with write_transaction(self._db):
            for sha, lines in written.items():
                row = self._db.execute("INSERT OR IGNORE INTO fixes VALUES (NULL, ?)", [sha])
                if row.rowcount and len(lines) <= _MAX_LINES:
                    rows = [(key, row.lastrowid, above, below) for key, above, below in lines]
                    self._db.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)", rows)
            set_meta(self._db, "mark", mark)

    def writers(self, path: str, lines: Sequence[str], positions: Iterable[int]) -> Counter[Commit]:
        """Count how many of a file's lines, at these positions from 0, each fix wrote."""
        squeezed = list(map(normalise_line, lines))
        occurrences = Counter(squeezed)
        names = self._commits.earlier_names(path)
        sql = "SELECT sha, above, below FROM lines CROSS JOIN fixes USING (id) WHERE key = ?"
        found: Counter[Commit] = Counter()
        for position in positions:
            line, (above, below) = squeezed[position], _neighbours(squeezed, position)
            needed = 2
            if occurrences[line] == 1 and len(line) >= _SHORTEST_WITH_ONE_NEIGHBOUR:
                needed = 0 if len(line) >= _DISTINCTIVE else 1
            rows = (row for name in names for row in self._db.execute(sql, [_key(name, line)]))
            shas = [
                sha
                for sha, was_above, was_below in rows
                if (was_above == above) + (was_below == below) >= needed
            ]
            if shas and (fixes := self._commits.by_sha(shas)):
                found[fixes[-1]] += 1
        return found


def _written_lines(diffs: "Sequence[FileDiff]") -> Iterator[tuple[int, int, int]]:
    """Yield the key and neighbours of each line of code or tests that was written, and not just indented."""
    from hippo.history.format.roles import Role, role_of

    for diff in diffs:
        if role_of(diff.path) in (Role.CODE, Role.BUILD, Role.TEST):
            for region in diff.regions:
                removed = Counter(normalise_line(line[1:]) for line in region.lines if line[0] == "-")
                after = [line for line in region.lines if line[0] != "-"]
                squeezed = [normalise_line(line[1:]) for line in after]
                for position, line in enumerate(squeezed):
                    if after[position][0] == "+" and len(line) > 3:
                        removed[line] -= 1
                        if removed[line] < 0:
                            yield _key(diff.path, line), *_neighbours(squeezed, position)
