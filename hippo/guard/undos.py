"""Finds the fixes and reverts that a change undoes without saying so. Two rules report them."""

from collections.abc import Iterator, Sequence

from hippo import times
from hippo.git import log
from hippo.git.changes import diff_version
from hippo.git.diffs import FileDiff
from hippo.git.versions import Version
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.guard.fix_index import FixIndex
from hippo.guard.matches import Undo
from hippo.guard.rewritten_commits import paths_with_lost_ack
from hippo.guard.undo_detection import find_undos
from hippo.history import prose
from hippo.history.format.roles import main_role
from hippo.index.commit_index import Commit, CommitIndex
from hippo.safe_text import one_line

_REASON_CHARACTERS = 400


class Base:
    """Implements `Before` for a commit in the repository."""

    def __init__(self, version: Version) -> None:
        self._version, self.lines = version, version.lines

    def has(self, commit: Commit) -> bool:
        return log.is_ancestor(self._version.repo, commit.sha, str(self._version.name))


def _against(
    change: GuardedChange, base: str, diffs: Sequence[FileDiff], side: CommitIndex | None = None
) -> dict[str, Undo]:
    """Return the unacknowledged undos in diffs that were made on `base`, by the id of the undone commit.

    `side` is the history of `base`, where that is one side of a merge.
    """
    # A change to documentation alone need not wait for the index of fixes.
    if not main_role([diff.path for diff in diffs]):
        return {}
    fixes = FixIndex(change.work_tree_view, side).refreshed() if side else change.fixes
    before = Base(change.before if base == change.scope.base else Version(change.repo, base))
    found = find_undos(change.compared(diffs), fixes, side or change.commits, before, change.is_guarded)
    return {undo.commit.sha: undo for undo in found if not change.acknowledges([undo.commit, *undo.alike])}


def _of_merge(change: GuardedChange) -> Iterator[Undo]:
    """Yield the undos that a merge itself makes. What one side undid was checked when it was committed."""
    sides = {
        parent: _against(
            change,
            parent,
            diff_version(change.repo, parent, change.scope.version),
            change.work_tree_view.commits_at(parent),
        )
        for parent in change.scope.parents
    }
    for sha, undo in {sha: undo for found in sides.values() for sha, undo in found.items()}.items():
        if all(
            sha in found or not log.is_ancestor(change.repo, sha, parent) for parent, found in sides.items()
        ):
            yield undo


def unacknowledged_undos(change: GuardedChange) -> list[Undo]:
    """Return the change's unacknowledged undos, which are worked out once for both rules."""
    if change.undos is None:
        change.undos = _unacknowledged(change)
    return change.undos


def _unacknowledged(change: GuardedChange) -> list[Undo]:
    scope = change.scope
    if len(scope.parents) > 1:
        return list(_of_merge(change))
    if scope.base is None:
        return []
    found = _against(change, scope.base, change.diffs)
    # One commit of a range shows an undo more plainly than the whole does.
    if not all(undo.certain for undo in found.values()):
        for sha, diffs in change.steps.items():
            parent = change.commits.find_by_prefix(sha)[0].parents[0]
            for fix, undo in _against(change, parent, diffs).items():
                if undo.certain and fix in found:
                    found[fix] = found[fix]._replace(certain=True)
    doubtful = paths_with_lost_ack(change.repo, change.entries) if found else set()
    return [undo._replace(certain=False) if undo.path in doubtful else undo for undo in found.values()]


def describe(commit: Commit, what: str, advice: str) -> str:
    """Return the message of a finding about a commit. `what` is the start of the sentence that names it."""
    named = (
        f'{commit.sha[:12]} "{one_line(commit.title, 120)}" ({times.iso_from_epoch(commit.authored)[:10]})'
    )
    reason = prose.extract_reason(commit.title, commit.body or commit.changelog, _REASON_CHARACTERS)
    return join_message(
        f"{what} {named}.",
        f"It said: {reason}" if reason else "",
        f'{advice} If this is deliberate, add "Hippo-Ack: {commit.sha[:12]}" to the commit message.',
    )


def build_undo_finding(rule: str, undo: Undo, what: str, advice: str) -> Finding:
    """Build the finding for an undo, which is an error if the undo is certain."""
    severity = Severity.ERROR if undo.certain else Severity.WARNING
    return Finding(rule, severity, undo.path, undo.line, describe(undo.commit, what, advice), undo.commit.sha)
