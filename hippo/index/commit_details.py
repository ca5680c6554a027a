"""Adds each commit's changelog entry and test names to the commit index, since many subjects say little.

It also makes each revert searchable by the change that it took back. All these take a diff to find, so they are
read apart from the messages, and only for the callers that search.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from hippo.git import objects
from hippo.git.locate import Repo
from hippo.git.runner import GitError
from hippo.index import tokens
from hippo.index.commit_index import CommitIndex
from hippo.index.database import Batches, Index, save_in_batches, write_transaction
from hippo.progress import Progress
from hippo.safe_text import shorten

_BOOKKEEPING = r"(?i)this reverts commit.*|\brevert\w*|#\d+"
_BATCH = 500
# With this many commits, worker processes are faster even counting their start-up (benchmarks/first_index.py).
_MANY = 2000
_MAX_CHARACTERS = 600

_Details = tuple[str, str, str, list[str]]
"""A commit's id, its changelog entry, the names of its tests and, for a revert, the words of its diff."""


def _read_details(repo: Repo, waiting: Sequence[tuple[str, bool]]) -> list[_Details]:
    """Return the redacted details of each commit, which is given with whether it is a revert."""
    from hippo.git.diffs import commit_diffs
    from hippo.history.format import changelogs, details
    from hippo.redact import redact

    found: dict[str, _Details] = {sha: (sha, "", "", []) for sha, _ in waiting}
    for reverts, path_words in ((True, ()), (False, details.PATH_WORDS)):
        pathspecs = [f":(icase)*{word}*" for word in path_words]
        shas = [sha for sha, is_revert in waiting if is_revert == reverts]
        # A commit of another worktree may have been pruned, and a copy of a partial clone may lack a file.
        with suppress(GitError):
            for sha, diffs in commit_diffs(repo, shas, pathspecs=pathspecs, attributes=False):
                entry, names = changelogs.changelog_entry(diffs), "\n".join(details.added_test_names(diffs))
                words = tokens.code_words(redact(details.reverted_words(diffs))) if reverts else []
                found[sha] = sha, shorten(redact(entry), _MAX_CHARACTERS), redact(names), sorted(set(words))
    return list(found.values())


class CommitDetails(Index):
    """Fills in the details of the commits that are waiting for them, latest first."""

    def __init__(self, commits: CommitIndex, progress: Progress) -> None:
        self._db, self._repo, self._progress = commits.db, commits.repo, progress

    def _update(self) -> Batches:
        sql = "SELECT sha, is_revert FROM undetailed CROSS JOIN commits USING (n) ORDER BY n DESC"
        if not (waiting := self._db.execute(sql).fetchall()):
            return
        yield
        if objects.downloads_on_demand(self._repo):
            # Downloading every old test is not worth it, so the commits are left to their messages.
            self._save((sha, "", "", []) for sha, _ in waiting)
            return
        from hippo.parallel import parallel_map

        read = parallel_map(partial(_read_details, self._repo), waiting, size=_BATCH, least=_MANY)
        yield from save_in_batches(
            read,
            _BATCH,
            self._save,
            lambda done: self._progress("Reading changelogs and tests", done, len(waiting)),
        )

    def _save(self, batch: Iterable[_Details]) -> None:
        with write_transaction(self._db):
            for sha, entry, names, words in batch:
                # Another process may have been first, or have dropped the commit.
                sql = "SELECT n, is_revert FROM commits JOIN undetailed USING (n) WHERE sha = ?"
                for row, is_revert in self._db.execute(sql, [sha]).fetchall():
                    self._db.execute("DELETE FROM undetailed WHERE n = ?", [row])
                    if is_revert:
                        self._add_revert(row, words)
                    if entry or names:
                        self._add_details(row, entry, names)

    def _add_details(self, row: int, entry: str, names: str) -> None:
        self._db.execute("UPDATE commits SET changelog = ?, tests = ? WHERE n = ?", [entry, names, row])
        words = tokens.text_for_index(f"{entry}\n{names}")
        self._db.execute("UPDATE commit_text SET body = body || ' ' || ? WHERE rowid = ?", [words, row])

    def _add_revert(self, row: int, words: Sequence[str]) -> None:
        """Index a revert by its own message, those of the commits that it names, and the words of its diff."""
        title, body = self._db.execute("SELECT title, body FROM commits WHERE n = ?", [row]).fetchone()
        for target, old_title, old_body in self._reverted_commits(row, title, body):
            self._db.execute("INSERT OR IGNORE INTO taken_back VALUES (?, ?)", [target, row])
            body += f"\n{old_body}"
            if old_title[:25] not in title:
                title += f" {old_title}"
        texts = [tokens.text_for_index(re.sub(_BOOKKEEPING, "", text)[:3000]) for text in (title, body)]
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
