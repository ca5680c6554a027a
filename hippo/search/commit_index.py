"""Questions to the index of the history that one commit reaches."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hippo.git.locate import Repo
from hippo.progress import Progress
from hippo.search.database import get_meta, text_table
from hippo.search.filters import Filters, under
from hippo.search.ranking import Corpus

OWN_TRAILER = "Committed-by: hippo"
"""Marks hippo's own commits, wherever the notes are kept, so that it never learns from them."""

SCHEMA = f"""
CREATE TABLE commits(
    n INTEGER PRIMARY KEY, sha TEXT UNIQUE, parents TEXT, authored INT, committed INT, fingerprint TEXT,
    bot INT, own INT, title TEXT, body TEXT);
CREATE TABLE paths(id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE changes(n INT, path INT, status TEXT, old_path INT, PRIMARY KEY(n, path)) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes(path);
CREATE INDEX renames ON changes(old_path) WHERE old_path IS NOT NULL;
CREATE TABLE views(view INTEGER PRIMARY KEY, name TEXT UNIQUE, head TEXT);
CREATE TABLE reach(view INT, n INT, PRIMARY KEY(view, n)) WITHOUT ROWID;
{text_table("commit_text")}
"""


class Commit(NamedTuple):
    n: int
    """Larger than that of every ancestor. It differs between clones, so it never breaks a tie."""
    sha: str
    parents: tuple[str, ...]
    authored: int
    committed: int
    fingerprint: str
    """Of the author date and message, which a rebase keeps."""
    bot: bool
    own: bool
    title: str
    body: str

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def identities(self) -> tuple[str, str]:
        return f"commit:{self.sha}", self.fingerprint


def _commit(row: Sequence[Any]) -> Commit:
    return Commit._make([row[0], row[1], tuple(row[2].split()), *row[3:]])


class CommitIndex:
    def __init__(self, db: sqlite3.Connection, repo: Repo, progress: Progress) -> None:
        self.db = db
        self.repo = repo
        self.cut = repo.shallow_commits()
        self._view = self._view_of(repo.head, progress) if repo.head else 0
        self.reached = f"EXISTS (SELECT 1 FROM reach WHERE view = {self._view} AND n = r.n)"
        """The condition that the commit numbered `r.n` is part of this history."""

    def _view_of(self, head: str, progress: Progress) -> int:
        name, cut = os.path.relpath(self.repo.git_dir, self.repo.common_dir), " ".join(sorted(self.cut))
        row = self.db.execute("SELECT view FROM views WHERE name = ? AND head = ?", [name, head]).fetchone()
        if row and get_meta(self.db, "cut") == cut:
            return int(row[0])
        from hippo.search.commit_refresh import refresh

        return refresh(self.db, self.repo, name, head, cut, progress)

    def _where(self, condition: str, values: Sequence[object] = ()) -> Iterator[Commit]:
        sql = f"SELECT * FROM commits r WHERE {condition} AND {self.reached} ORDER BY n"
        return map(_commit, self.db.execute(sql, values))

    def all(self) -> list[Commit]:
        """Parents before their children."""
        return list(self._where("1"))

    def at(self, row: int) -> Commit:
        for commit in self._where("n = ?", [row]):
            return commit
        raise sqlite3.DatabaseError("indexed text has no commit")

    def starting(self, prefix: str) -> list[Commit]:
        return list(self._where("sha >= ? AND sha < ?", [prefix, f"{prefix}g"]))

    def count(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM reach WHERE view = ?", [self._view]).fetchone()[0])

    def paths(self, commit: Commit) -> list[str]:
        sql = "SELECT p.path FROM changes c JOIN paths p ON p.id = c.path WHERE n = ? ORDER BY 1"
        return [path for (path,) in self.db.execute(sql, [commit.n])]

    def later_name(self, path: str, commit: Commit) -> str:
        """What the file that had this path in `commit` was last renamed to."""
        sql = (
            "SELECT r.n, new.path FROM changes r JOIN paths new ON new.id = r.path"
            f" WHERE r.old_path = (SELECT id FROM paths WHERE path = ?) AND r.n > ? AND {self.reached}"
            " ORDER BY r.n LIMIT 1"
        )
        after = commit.n
        while row := self.db.execute(sql, [path, after]).fetchone():
            after, path = row
        return path

    def corpus(self, filters: Filters) -> Corpus:
        conditions = [self.reached]
        values: list[object] = []
        if filters.file:
            condition, paths = under("p.path", filters.file)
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
        )

    def warnings(self) -> list[str]:
        if not self.cut:
            return []
        return ["this clone is shallow, so its history is cut; run `git fetch --unshallow` to get the rest"]
