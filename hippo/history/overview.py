"""Sums up a history for a newcomer: which code is fixed most, and what was tried and reverted."""

from collections import Counter
from dataclasses import dataclass

from hippo import times
from hippo.history.format.kinds import CommitKind
from hippo.history.format.roles import Role, role_of
from hippo.history.format.titles import parse_title
from hippo.history.graph import CommitGraph
from hippo.index.commit_index import Commit
from hippo.index.view import View

_SHOWN = 3
_LATEST_FIXES = 1000
# A fix of more files than this is a sweep, and says nothing of any one.
_MAX_FILES = 10
_TASK_WORDS = 4


@dataclass(frozen=True)
class FixedFile:
    """Holds a file, and the number of the history's latest fixes that changed it."""

    path: str
    fixes: int


@dataclass(frozen=True)
class RevertedChange:
    """Holds a change to the code that was reverted, and has not come back under the same title."""

    title: str
    commit: str
    reverted_by: str
    reverted_at: str


@dataclass(frozen=True)
class Overview:
    """Holds what `hippo start` shows of a history."""

    fixes: int = 0
    """The number of fixes that were counted: all of them, or the latest thousand."""
    most_fixed: tuple[FixedFile, ...] = ()
    reverted: tuple[RevertedChange, ...] = ()
    task: str | None = None
    """A task from this history for which `hippo context --task` has something to say."""


def _code_paths(view: View, commit: Commit) -> list[str]:
    paths = view.commits.paths(commit)
    return [path for path in paths if role_of(path) is Role.CODE] if len(paths) <= _MAX_FILES else []


def _most_fixed(view: View, fixes: list[Commit]) -> tuple[FixedFile, ...]:
    counts = Counter(view.commits.later_name(path, fix) for fix in fixes for path in _code_paths(view, fix))
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return tuple(FixedFile(path, count) for path, count in ranked if count > 1 and view.code.has(path))[
        :_SHOWN
    ]


def _reverted(view: View, graph: CommitGraph) -> list[RevertedChange]:
    """Return the changes to code that stayed reverted, the latest first."""
    last_with_title = {
        parse_title(commit.title).subject: commit
        for commit in graph.commits
        if commit.sha not in graph.reverts
    }
    found = []
    for sha, revert in sorted(graph.reverted_by.items(), key=lambda pair: -pair[1].committed):
        commit = graph.by_sha[sha]
        came_back = last_with_title.get(parse_title(commit.title).subject, commit).n > revert.n
        if not (commit.is_merge or came_back or commit.kind == CommitKind.REVERT) and _code_paths(
            view, commit
        ):
            found.append(
                RevertedChange(commit.title, sha, revert.sha, times.iso_from_epoch(revert.committed))
            )
    return list({each.reverted_by: each for each in found}.values())


def summarise_history(view: View) -> tuple[Overview, list[str]]:
    """Return the overview without its task, and a few tasks to try for it, the most telling first."""
    graph = CommitGraph(view.commits.all())
    fixes = [c for c in graph.commits if c.kind == CommitKind.FIX and not c.is_merge][-_LATEST_FIXES:]
    reverted = _reverted(view, graph)[:_SHOWN]
    titles = [*(each.title for each in reverted), *(fix.title for fix in fixes[::-1][: 2 * _SHOWN])]
    tasks = [task for title in titles if len((task := parse_title(title).subject).split()) >= _TASK_WORDS]
    return Overview(len(fixes), _most_fixed(view, fixes), tuple(reverted)), tasks
