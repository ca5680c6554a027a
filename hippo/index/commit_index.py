"""Queries the index of the history that one commit reaches.

Worktrees share the indexed commits. Each has its own reachable set, the commits that its HEAD reaches, which
the SQL calls a `view`.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hippo.git import log
from hippo.git.locate import Repo
from hippo.index.corpus import Corpus, PostingsCache
from hippo.index.database import Batches, Index, UnreadableRow, get_meta
from hippo.index.filters import Filters, path_condition
from hippo.progress import Progress

OWN_TRAILER = "Committed-by: hippo"
"""Marks hippo's own commits, wherever the notes are kept, so that it never learns from them."""
_NO_SWEEP = "NOT EXISTS (SELECT 1 FROM changes WHERE n = r.n LIMIT 1 OFFSET ?)"


class Commit(NamedTuple):
    """Holds one indexed commit."""

    n: int
    """The row number, which exceeds every ancestor's. It differs between clones, so it never breaks a tie."""
    sha: str
    parents: tuple[str, ...]
    authored: int
    committed: int
    fingerprint: str
    """A hash of the author date and the message, both of which a rebase keeps."""
    bot: bool
    own: bool
    title: str
    body: str
    kind: str = ""
    """Its `CommitKind`, or empty if it has none. Every feature takes the answer from here."""
    security: bool = False
    """Whether it is the fix of a vulnerability."""
    changelog: str = ""
    """The changelog entry that it added. Like `tests`, it is empty until `CommitDetails` has read it."""
    tests: str = ""
    """The names of the tests that it added, one on a line."""

    @property
    def description(self) -> str:
        """Return the body, followed by the changelog entry and the tests' names."""
        parts = [self.body]
        if self.changelog:
            parts.append(f"Changelog: {self.changelog}")
        if self.tests:
            parts.append(f"Tests: {', '.join(self.tests.splitlines())}")
        return "\n\n".join(filter(None, parts))

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def identities(self) -> tuple[str, str]:
        return f"commit:{self.sha}", self.fingerprint


def _commit(row: Sequence[Any]) -> Commit:
    return Commit._make([row[0], row[1], tuple(row[2].split()), *row[3:]])


class CommitIndex(Index):
    """Answers questions about the commits that `repo.head` reaches."""

    def __init__(self, db: sqlite3.Connection, repo: Repo, progress: Progress, set_name: str = "") -> None:
        """Open the index. Give a `set_name` to use a second reachable set when `repo.head` is not HEAD."""
        self.db = db
        self.repo = repo
        self.cut = repo.shallow_commits()
        self.overrides = log.local_overrides(repo)
        self._name = f"{os.path.relpath(repo.git_dir, repo.common_dir)}#{set_name}"
        self._progress = progress
        self._set_id = 0
        self._postings = PostingsCache()

    @property
    def reached(self) -> str:
        """Return the SQL condition that the commit numbered `r.n` is part of this history."""
        return f"EXISTS (SELECT 1 FROM reach WHERE view = {self._set_id} AND n = r.n)"

    def _update(self) -> Batches:
        if not (head := self.repo.head):
            return
        cut = " ".join(sorted(self.cut))
        sql = "SELECT view FROM views WHERE name = ? AND head = ?"
        row = self.db.execute(sql, [self._name, head]).fetchone()
        if row and get_meta(self.db, "cut") == cut and get_meta(self.db, "overrides") == self.overrides:
            self._set_id = int(row[0])
            return
        yield
        from hippo.index.commit_refresh import refresh

        self._set_id = yield from refresh(
            self.db, self.repo, self._name, head, cut, self.overrides, self._progress
        )

    def is_begun(self) -> bool:
        """Tell whether any history was ever indexed here."""
        return self.db.execute("SELECT 1 FROM commits LIMIT 1").fetchone() is not None

    def _where(self, condition: str, values: Sequence[object] = ()) -> Iterator[Commit]:
        sql = f"SELECT * FROM commits r WHERE {condition} AND {self.reached} ORDER BY n"
        return map(_commit, self.db.execute(sql, values))

    def all(self) -> list[Commit]:
        """Return every commit, parents before their children."""
        return list(self._where("1"))

    def committed_since(self, seconds: float) -> list[Commit]:
        return list(self._where("committed >= ?", [int(seconds)]))

    def at(self, row: int) -> Commit:
        """Return the commit with this row number."""
        for commit in self._where("n = ?", [row]):
            return commit
        raise UnreadableRow(self.db, "indexed text has no commit")

    def find_by_prefix(self, prefix: str) -> list[Commit]:
        """Return the commits whose id starts with `prefix`."""
        return list(self._where("sha >= ? AND sha < ?", [prefix, f"{prefix}g"]))

    def get(self, sha: str) -> Commit | None:
        return next(self._where("sha = ?", [sha]), None)

    def reverted_by(self, sha: str) -> Commit | None:
        """Return the `git revert` of this commit, unless that was reverted in turn."""
        reverts = list(self._where("n IN (SELECT n FROM reverts WHERE target = ?)", [sha]))
        return next((revert for revert in reversed(reverts) if not self.reverted_by(revert.sha)), None)

    def added_after(self, mark: str | None, limit: int = -1) -> tuple[list[Commit], str]:
        """Return the commits indexed since `mark`, from any reachable set, and the mark to give next time."""
        generation = get_meta(self.db, "generation")
        marked, _, number = (mark or "").partition(" ")
        last = int(number) if marked == generation else 0
        rows = self.db.execute("SELECT * FROM commits WHERE n > ? ORDER BY n LIMIT ?", [last, limit])
        commits = list(map(_commit, rows))
        return commits, f"{generation} {commits[-1].n if commits else last}"

    def touching(self, path: str, limit: int = -1, before: Commit | None = None) -> list[Commit]:
        """Return the commits that changed this file, under any name, or this folder, latest first."""
        condition, values = path_condition("p.path", path)
        sql = (
            "SELECT r.*, old.path, p.path FROM paths p CROSS JOIN changes c ON c.path = p.id CROSS JOIN commits r USING (n)"
            f" LEFT JOIN paths old ON old.id = c.old_path WHERE {condition} AND c.n <= ? AND {self.reached}"
        )
        found: dict[int, Commit] = {}
        waiting = [(path, before.n if before else 1 << 62)]
        while waiting and not 0 <= limit <= len(found):
            name, upto = waiting.pop()
            values = path_condition("p.path", name)[1]
            for *row, old, new in self.db.execute(f"{sql} ORDER BY c.n DESC LIMIT ?", [*values, upto, limit]):
                if old and new == name and row[0] not in found:
                    waiting.append((old, row[0] - 1))
                found[row[0]] = _commit(row)
        return [found[n] for n in sorted(found, reverse=True)][: limit if limit >= 0 else None]

    def last_changed(self, paths: Iterable[str]) -> dict[str, int]:
        """Map each of these files that the history has to the commit time of its latest change."""
        # With one max(), SQLite takes the other columns from the row that has it.
        sql = (
            "SELECT p.path, r.committed, max(r.n) FROM paths p CROSS JOIN changes c ON c.path = p.id"
            " CROSS JOIN commits r USING (n)"
            f" WHERE p.path IN (SELECT value FROM json_each(?)) AND {self.reached} GROUP BY p.path"
        )
        return {path: time for path, time, _ in self.db.execute(sql, [json.dumps(list(paths))])}

    def earlier_names(self, path: str) -> list[str]:
        """Return the file's name, followed by those that it had before, latest first."""
        sql = (
            "SELECT r.n, old.path FROM changes r JOIN paths old ON old.id = r.old_path"
            f" WHERE r.path = (SELECT id FROM paths WHERE path = ?) AND r.n < ? AND {self.reached}"
            " ORDER BY r.n DESC LIMIT 1"
        )
        names, before = [path], 1 << 62
        while row := self.db.execute(sql, [names[-1], before]).fetchone():
            before = row[0]
            names.append(row[1])
        return names

    def changed_with(self, path: str, limit: int, max_files: int) -> dict[str, list[str]]:
        """Map each of the latest commits that changed this file to all its paths, latest first.

        Merges are left out, and so are those of the `limit` commits that changed over `max_files` files.
        """
        sql = (
            "SELECT r.sha, p.path FROM (SELECT r.n, r.sha FROM changes own CROSS JOIN commits r USING (n)"
            f" WHERE own.path = (SELECT id FROM paths WHERE path = ?) AND r.parents NOT LIKE '% %' AND {self.reached}"
            " ORDER BY own.n DESC LIMIT ?) r CROSS JOIN changes c USING (n) CROSS JOIN paths p ON p.id = c.path"
            f" WHERE {_NO_SWEEP} ORDER BY r.n DESC"
        )
        found: dict[str, list[str]] = {}
        for sha, other in self.db.execute(sql, [path, limit, max_files]):
            found.setdefault(sha, []).append(other)
        return found

    def first_edits(self, folder: str) -> dict[str, Commit]:
        """Map each file in the folder that has been modified to the first commit that modified it."""
        condition, values = path_condition("p.path", folder)
        sql = (
            "SELECT p.path, r.* FROM paths p CROSS JOIN changes c ON c.path = p.id CROSS JOIN commits r USING (n)"
            f" WHERE {condition} AND c.status = 'M' AND {self.reached} ORDER BY r.n DESC"
        )
        return {path: _commit(row) for path, *row in self.db.execute(sql, values)}

    def changes_to(self, paths: Iterable[str]) -> list[tuple[int, str, str, str | None]]:
        """Return the commit's row, the status, the path and any former path of each change to these files."""
        sql = (
            "SELECT r.n, r.status, p.path, old.path FROM paths p CROSS JOIN changes r ON r.path = p.id"
            " LEFT JOIN paths old ON old.id = r.old_path"
            f" WHERE p.path IN (SELECT value FROM json_each(?)) AND {self.reached}"
        )
        return self.db.execute(sql, [json.dumps(list(paths))]).fetchall()

    def recent_changes(self, commits: int, max_files: int) -> list[tuple[int, str]]:
        """Return the row and path of each change in about the latest `commits` commits, latest first.

        A commit that changed over `max_files` files is left out.
        """
        sql = (
            f"SELECT r.n, p.path FROM (SELECT n FROM reach WHERE view = {self._set_id} ORDER BY n DESC LIMIT ?) r"
            f" CROSS JOIN changes c USING (n) CROSS JOIN paths p ON p.id = c.path WHERE {_NO_SWEEP} ORDER BY r.n DESC"
        )
        return self.db.execute(sql, [commits, max_files]).fetchall()

    def drop_other_views(self, copy: sqlite3.Connection) -> None:
        """Delete every other reachable set from a copy of the index.

        Moving this set back to an earlier commit then leaves no later commit in the copy.
        """
        for table in ("views", "reach"):
            copy.execute(f"DELETE FROM {table} WHERE view != ?", [self._set_id])

    def count(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM reach WHERE view = ?", [self._set_id]).fetchone()[0])

    def paths(self, commit: Commit) -> list[str]:
        """Return the paths that the commit changed, sorted."""
        sql = "SELECT p.path FROM changes c JOIN paths p ON p.id = c.path WHERE n = ? ORDER BY 1"
        return [path for (path,) in self.db.execute(sql, [commit.n])]

    def paths_by_row(self, rows: Iterable[int]) -> dict[int, list[str]]:
        """Map each of these commits' row numbers to the paths that it changed."""
        sql = "SELECT n, p.path FROM changes c JOIN paths p ON p.id = c.path WHERE n IN (SELECT value FROM json_each(?)) ORDER BY 2"
        found: dict[int, list[str]] = {row: [] for row in rows}
        for row, path in self.db.execute(sql, [json.dumps(list(found))]):
            found[row].append(path)
        return found

    def by_row(self, rows: Iterable[int]) -> dict[int, Commit]:
        """Return the commits with these row numbers."""
        return {commit.n: commit for commit in self._where(f"n IN ({','.join(map(str, rows))})")}

    def by_sha(self, shas: Sequence[str]) -> list[Commit]:
        """Return those of these commits that are part of this history, parents first."""
        return list(self._where("sha IN (SELECT value FROM json_each(?))", [json.dumps(shas)]))

    def modified_paths(self, commit: Commit) -> list[str]:
        """Return the paths that the commit changed and that its parent had too."""
        sql = "SELECT p.path FROM changes c JOIN paths p ON p.id = c.path WHERE n = ? AND c.status = 'M' ORDER BY 1"
        return [path for (path,) in self.db.execute(sql, [commit.n])]

    def old_paths(self, commit: Commit) -> list[str]:
        """Return the former paths of the files that the commit renamed."""
        sql = "SELECT p.path FROM changes c JOIN paths p ON p.id = c.old_path WHERE n = ? ORDER BY 1"
        return [path for (path,) in self.db.execute(sql, [commit.n])]

    def later_name(self, path: str, commit: Commit | None = None) -> str:
        """Return the latest name of the file that had this path, in `commit` if one is given."""
        sql = (
            "SELECT r.n, new.path FROM changes r JOIN paths new ON new.id = r.path"
            f" WHERE r.old_path = (SELECT id FROM paths WHERE path = ?) AND r.n > ? AND {self.reached}"
            " ORDER BY r.n LIMIT 1"
        )
        after = commit.n if commit else 0
        while row := self.db.execute(sql, [path, after]).fetchone():
            after, path = row
        return path

    def corpus(self, filters: Filters) -> Corpus:
        """Return the searchable commits that pass the filters on file and time."""
        conditions = [self.reached]
        values: list[object] = []
        if filters.file:
            condition, paths = path_condition("p.path", filters.file)
            conditions.append(
                f"r.n IN (SELECT n FROM changes c JOIN paths p ON p.id = c.path WHERE {condition})"
            )
            values += paths
        if filters.since:
            conditions.append("r.authored >= ?")
            values.append(filters.since.timestamp())
        size = self.db.execute("SELECT count(*) FROM commit_text_docsize").fetchone()[0]
        return Corpus(
            self.db,
            "commit_text",
            "commits",
            "r.authored DESC, r.sha",
            size,
            tuple(conditions),
            tuple(values),
            postings=self._postings.valid_for(self.db),
        )

    def revert_corpus(self) -> Corpus:
        """Return the reverts. Each is found by the words of its message, the reverted one's and its diff."""
        size = self.db.execute("SELECT count(*) FROM revert_sizes").fetchone()[0]
        return Corpus(self.db, "revert_text", "commits", "r.authored DESC, r.sha", size, (self.reached,))

    def was_taken_back(self, commit: Commit) -> bool:
        """Tell whether any revert names this commit, by id or in looser words, even to undo only a part."""
        sql = f"SELECT 1 FROM taken_back r WHERE target = ? AND {self.reached}"
        return bool(self.reverted_by(commit.sha) or self.db.execute(sql, [commit.n]).fetchone())

    def revert_size(self, commit: Commit) -> int:
        """Return the number of distinct words in a revert's diff."""
        row = self.db.execute("SELECT words FROM revert_sizes WHERE n = ?", [commit.n]).fetchone()
        return int(row[0]) if row else 0

    def warnings(self) -> list[str]:
        """Return a warning if the clone is shallow."""
        if not self.cut:
            return []
        return ["this clone is shallow, so its history is cut; run `git fetch --unshallow` to get the rest"]
