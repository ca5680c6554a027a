"""Lists what was tried and reverted, with the reason that each revert gives."""

import re
from collections import defaultdict
from typing import NamedTuple

from hippo.history import prose
from hippo.history.format import cues, details
from hippo.history.format.kinds import REVERT_TITLE, CommitKind
from hippo.index.commit_index import Commit, CommitIndex
from hippo.reports.dashboard.catalogue import Catalogue, Listed
from hippo.reports.dashboard.commits import ShownCommit, find_commit, show_commits
from hippo.reports.dashboard.forge import Forge
from hippo.reports.dashboard.hotspots import Hotspots

MAX_REVERTS = 300
_REASON_CHARACTERS = 400
# Fewer words are a reference, such as "Reopens #12".
_MIN_REASON_WORDS = 4


class Revert(NamedTuple):
    """A revert, with the commit that it took back and a later one that brought the change in again."""

    commit: ShownCommit
    tried: ShownCommit | None
    landed_again: ShownCommit | None
    title: str
    reason: str
    paths: list[str]
    """The files that it changed, by today's names."""
    lesson: Listed | None


class Reverts(NamedTuple):
    """The latest reverts, up to `MAX_REVERTS`, and the number of all."""

    latest: list[Revert]
    total: int

    @property
    def notable(self) -> list[Revert]:
        """Return them with those first that have not landed again, name what was tried and give a reason."""
        return sorted(
            self.latest, key=lambda each: (bool(each.landed_again), not each.tried, not each.reason)
        )


def _without_number(title: str) -> str:
    return re.sub(r" \([#!]\d+\)$", "", title)


def _describe_unknown(revert: Commit) -> str:
    """Name what a revert took back, where that commit is not known."""
    if quoted := re.fullmatch(r'Revert "(.+)"', _without_number(revert.title)):
        return quoted[1]
    # A title that does not say "revert" would be read as the thing that was tried.
    return revert.title if REVERT_TITLE.search(revert.title) else f"What “{revert.title}” took back"


def _related(
    revert: Commit, history: CommitIndex, by_title: dict[str, list[Commit]]
) -> tuple[Commit | None, Commit | None]:
    """Return the commit that a revert names by id or title, and the one that landed that change again."""
    ids = details.reverted_ids(f"{revert.title}\n{revert.body}".lower())
    named = [find_commit(history, sha) for sha in ids]
    for title in re.findall('"(.+)"', revert.title):
        named += reversed(by_title.get(_without_number(title), []))
    tried = next((commit for commit in named if commit and commit.n < revert.n), None)
    alike = by_title.get(_without_number(tried.title), []) if tried else []
    # A title that was in use before, such as "Update the docs", does not name one change.
    later = (c for c in alike[1:] if alike[0] == tried and c.committed > revert.committed)
    again = next((commit for commit in later if not history.reverted_by(commit.sha)), None)
    return tried, history.reverted_by(revert.sha) or again


def find_reverts(history: CommitIndex, hotspots: Hotspots, catalogue: Catalogue, forge: Forge) -> Reverts:
    """Return the history's reverts, latest first."""
    reverts = [commit for commit in hotspots.fixes if commit.kind == CommitKind.REVERT]
    latest = sorted(reverts, key=lambda commit: (commit.authored, commit.sha), reverse=True)[:MAX_REVERTS]
    by_title = defaultdict(list)
    for commit in hotspots.commits:
        by_title[_without_number(commit.title)].append(commit)
    stories = [(revert, *_related(revert, history, by_title)) for revert in latest]
    shown = show_commits(history, forge, (commit.sha for story in stories for commit in story if commit))
    mined = (entry for entry in catalogue.entries if entry.note.mined and entry.note.status.active)
    lessons = {
        sha: entry for entry in mined if entry.note.kind == CommitKind.REVERT for sha in entry.note.commits
    }
    found = []
    for revert, tried, again in stories:
        reason = prose.extract_reason(revert.title, revert.body, _REASON_CHARACTERS)
        found.append(
            Revert(
                shown[revert.sha],
                shown[tried.sha] if tried else None,
                shown[again.sha] if again else None,
                tried.title if tried else _describe_unknown(revert),
                reason if cues.word_count(reason) >= _MIN_REASON_WORDS else "",
                [history.later_name(path, revert) for path in history.paths(revert)],
                lessons.get(revert.sha),
            )
        )
    return Reverts(found, len(reverts))
