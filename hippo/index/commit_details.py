"""Adds each commit's changelog entry and test names to the commit index, since many subjects say little.

It also makes each revert searchable by the change that it took back. All these take a diff to find, so they are read apart from the messages, and only for the callers that search.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from hippo.git import objects
from hippo.git.runner import GitError
from hippo.index import tokens
from hippo.index.commit_index import CommitIndex
from hippo.index.database import Batches, Index, write_transaction
from hippo.progress import Progress
from hippo.safe_text import shorten

if TYPE_CHECKING:
    from hippo.git.diffs import FileDiff

_BOOKKEEPING = re.compile(r"(?i)this reverts commit.*|\brevert\w*|#\d+")
_BATCH = 500
_MAX_CHARACTERS = 600


class CommitDetails(Index):
    """Fills in the details of the commits that are waiting for them, latest first."""

    def __init__(self, commits: CommitIndex, progress: Progress) -> None:
        self._db, self._repo, self._progress = commits.db, commits.repo, progress

    def _update(self) -> Batches:
        sql = "SELECT sha, is_revert FROM undetailed CROSS JOIN commits USING (n) ORDER BY n DESC"
        waiting = self._db.execute(sql).fetchall()
        if waiting and objects.downloads_on_demand(self._repo):
            yield
            # Downloading every old test is not worth it, so the commits are left to their messages.
            self._save({sha: [] for sha, _ in waiting})
            return
        for start in range(0, len(waiting), _BATCH):
            yield
            self._save(self._read_diffs(waiting[start : start + _BATCH]))
            self._progress("Reading changelogs and tests", min(start + _BATCH, len(waiting)), len(waiting))

    def _read_diffs(self, waiting: Sequence[tuple[str, bool]]) -> "dict[str, list[FileDiff]]":
        """Return the whole diff of each revert, and the diffs of the other commits' tests and changelogs."""
        from hippo.git.diffs import commit_diffs
        from hippo.history.format.details import PATH_WORDS

        found: dict[str, list[FileDiff]] = {sha: [] for sha, _ in waiting}
        for reverts, words in ((True, ()), (False, PATH_WORDS)):
            pathspecs = [f":(icase)*{word}*" for word in words]
            shas = [sha for sha, is_revert in waiting if is_revert == reverts]
            # A commit of another worktree may have been pruned, and a copy of a partial clone may lack a file.
            with suppress(GitError):
                found.update(commit_diffs(self._repo, shas, pathspecs=pathspecs, attributes=False))
        return found

    def _save(self, diffs: "Mapping[str, list[FileDiff]]") -> None:
        with write_transaction(self._db):
            for sha, commit_diffs in diffs.items():
                # Another process may have been first, or have dropped the commit.
                sql = "SELECT n, is_revert FROM commits JOIN undetailed USING (n) WHERE sha = ?"
                for row, is_revert in self._db.execute(sql, [sha]).fetchall():
                    self._db.execute("DELETE FROM undetailed WHERE n = ?", [row])
                    if is_revert:
                        self._add_revert(row, commit_diffs)
                    self._add_details(row, commit_diffs)

    def _add_details(self, row: int, diffs: "Sequence[FileDiff]") -> None:
        from hippo.history.format import changelogs, details
        from hippo.redact import redact

        entry, names = changelogs.changelog_entry(diffs), "\n".join(details.added_test_names(diffs))
        if entry or names:
            entry, names = shorten(redact(entry), _MAX_CHARACTERS), redact(names)
            self._db.execute("UPDATE commits SET changelog = ?, tests = ? WHERE n = ?", [entry, names, row])
            words = tokens.text_for_index(f"{entry}\n{names}")
            self._db.execute("UPDATE commit_text SET body = body || ' ' || ? WHERE rowid = ?", [words, row])

    def _add_revert(self, row: int, diffs: "Sequence[FileDiff]") -> None:
        """Index a revert by its own message, those of the commits that it names, and the words of its diff."""
        from hippo.history.format import details
        from hippo.redact import redact

        title, body = self._db.execute("SELECT title, body FROM commits WHERE n = ?", [row]).fetchone()
        for target, old_title, old_body in self._reverted_commits(row, title, body):
            self._db.execute("INSERT OR IGNORE INTO taken_back VALUES (?, ?)", [target, row])
            body += f"\n{old_body}"
            if old_title[:25] not in title:
                title += f" {old_title}"
        words = sorted(set(tokens.code_words(redact(details.reverted_words(diffs)))))
        texts = [tokens.text_for_index(_BOOKKEEPING.sub("", text)[:3000]) for text in (title, body)]
        sql = "INSERT INTO revert_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)"
        self._db.execute(sql, [row, *texts, " ".join(words)])
        self._db.execute("INSERT INTO revert_sizes VALUES (?, ?)", [row, len(words)])

    def _reverted_commits(self, row: int, title: str, body: str) -> list[tuple[int, str, str]]:
        """Return the row, title and body of the earlier commits that a revert names by id, number or title."""
        from hippo.history.format import details

        def earlier(condition: str, values: Sequence[str]) -> list[tuple[int, str, str]]:
            sql = f"SELECT n, title, body FROM commits WHERE {condition} AND n < ?2 ORDER BY n DESC LIMIT 1"
            return [found for value in values[:2] for found in self._db.execute(sql, [value, row])]

        message = f"{title}\n{body}"
        return (
            earlier("sha >= ?1 AND sha < ?1 || 'g'", details.reverted_ids(message.lower()))
            or earlier("title LIKE '%(#' || ?1 || ')'", details.reverted_requests(message))
            or earlier("title = ?1", re.findall('"(.+)"', title))
        )
