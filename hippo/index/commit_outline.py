"""Stands in for the commit index during one check, at about the cost of `git log --name-only`.

Redacting, classifying and tokenising messages is most of the work of indexing a history, and a check needs it
for few commits.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from hippo.git import log
from hippo.history.format import kinds
from hippo.history.format.roles import Role
from hippo.index import commit_refresh, registry
from hippo.index.commit_index import Commit, CommitIndex
from hippo.index.database import Batches, write_transaction
from hippo.index.view import View

_CHANGES = "FROM paths p CROSS JOIN changes c ON c.path = p.id CROSS JOIN commits r USING (n)"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
# The latest commit comes first, and its number has to exceed that of each earlier one.
_LATEST = 1 << 40


class CommitOutline(CommitIndex):
    """Holds every commit's id, parents and changed paths in memory, and answers questions about paths.

    Only the commits that `get` and `by_sha` return have a message and a kind. Nothing can be searched.
    """

    def __init__(self, view: View, head: str) -> None:
        db = view.scratch(
            f"{registry.commit_schema()}\n; CREATE TABLE messages(n INTEGER PRIMARY KEY, author, email, text)"
        )
        super().__init__(db, view.store.repo._replace(head=head), view.progress)
        self._described: dict[str, Commit] = {}

    @property
    def reached(self) -> str:
        return "1"

    def _update(self) -> Batches:
        yield
        path_ids: dict[str, int] = {}

        def path_id(path: str) -> int:
            return path_ids.setdefault(path, len(path_ids) + 1)

        with write_transaction(self.db):
            for age, entry in enumerate(log.read_history(self.repo, self.repo.require_head())):
                n = _LATEST - age
                self.db.execute(
                    "INSERT INTO commits VALUES (?, ?, ?, ?, ?, '', 0, 0, '', '', '', 0, '', '')",
                    [n, entry.sha, " ".join(entry.parents), entry.authored, entry.committed],
                )
                self.db.execute(
                    "INSERT INTO messages VALUES (?, ?, ?, ?)", [n, entry.author, entry.email, entry.message]
                )
                changes = [
                    (n, path_id(path), status, old_path and path_id(old_path))
                    for status, path, old_path in commit_refresh.counted_changes(entry, self.cut)
                ]
                self.db.executemany("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)", changes)
            self.db.executemany("INSERT INTO paths(path, id) VALUES (?, ?)", path_ids.items())

    def get(self, sha: str) -> Commit | None:
        return next(iter(self.by_sha([sha])), None)

    def by_sha(self, shas: Sequence[str]) -> list[Commit]:
        """Return those of these commits that are part of this history, parents first, read in full."""
        rows = {commit.sha: commit.n for commit in super().by_sha(shas)}
        unread = [sha for sha in rows if sha not in self._described]
        for commit, _ in commit_refresh.read_commits(self.repo, unread, self.cut):
            self._described[commit.sha] = commit._replace(n=rows[commit.sha])
        return [self._described[sha] for sha in rows]

    def changing(self, paths: Collection[str]) -> list[str]:
        """Return the ids of the commits that changed a file at one of these paths."""
        sql = f"SELECT DISTINCT r.sha {_CHANGES} WHERE p.path {_IN_LIST}"
        return [sha for (sha,) in self.db.execute(sql, [json.dumps(list(paths))])]

    def all_names(self, paths: Iterable[str]) -> set[str]:
        """Return these paths, and every path that was ever renamed to one of them, directly or not."""
        sql = f"SELECT old.path {_CHANGES} JOIN paths old ON old.id = c.old_path WHERE p.path {_IN_LIST}"
        names, new = set[str](), set(paths)
        while new:
            names |= new
            new = {path for (path,) in self.db.execute(sql, [json.dumps(list(new))])} - names
        return names

    def deleted_files(self) -> list[tuple[str, str]]:
        """Return the path of each file that a commit deleted, after the id of that commit's first parent."""
        sql = "SELECT r.parents, p.path FROM changes c CROSS JOIN commits r USING (n) JOIN paths p ON p.id = c.path"
        rows = self.db.execute(f"{sql} WHERE c.status = 'D'")
        return [(parents.split()[0], path) for parents, path in rows]

    @cached_property
    def _first_parent(self) -> dict[str, str]:
        return {
            sha: parents.partition(" ")[0]
            for sha, parents in self.db.execute("SELECT sha, parents FROM commits")
        }

    def first_parents(self, sha: str) -> list[str]:
        """Return the ids of a commit and of its ancestors by first parents, oldest first."""
        parent_of, line = self._first_parent, []
        while sha in parent_of:
            line.append(sha)
            sha = parent_of[sha]
        return line[::-1]

    def possible_fixes(self, shas: Sequence[str]) -> list[str]:
        """Return those of these commits that are fixes or reverts, or whose diffs could show that they are."""
        columns = "n, sha, parents, authored, committed, author, email, text"
        sql = f"SELECT {columns} FROM commits JOIN messages USING (n) WHERE sha {_IN_LIST} ORDER BY n"
        changes = "SELECT status, p.path, NULL FROM changes c JOIN paths p ON p.id = c.path WHERE n = ?"
        found = []
        for n, sha, parents, *details in self.db.execute(sql, [json.dumps(shas)]):
            changed = tuple(map(log.PathChange._make, self.db.execute(changes, [n])))
            entry = log.LogEntry._make([sha, tuple(parents.split()), *details, changed])
            commit, _ = commit_refresh.describe(entry, self.cut)
            evidence = kinds.evidence_in(commit, entry)
            kind, _, fix_if_small = kinds.classify_commit(commit, entry)
            needs_diff = Role.CHANGELOG in evidence or (Role.TEST in evidence and fix_if_small)
            if needs_diff or kind in (kinds.CommitKind.FIX, kinds.CommitKind.REVERT):
                found.append(sha)
        return found

    def possible_reverts(self) -> list[str]:
        """Return the ids of the commits whose messages could be those of reverts."""
        rows = self.db.execute("SELECT sha, parents, text FROM commits JOIN messages USING (n)")
        return [
            sha
            for sha, parents, text in rows
            if kinds.may_be_revert(*commit_refresh.message_of(text, merge=" " in parents))
        ]
