"""Holds the change that is being checked, and the brain that goes with it."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from hippo import config, files, globs
from hippo.git import log
from hippo.git.changes import diff_version, list_files, with_attribute
from hippo.git.diffs import CONTEXT, FileDiff, commit_diffs
from hippo.git.versions import STAGED, WORK_TREE, Version
from hippo.guard.acknowledgements import Acknowledgements, acknowledging_lines
from hippo.guard.fix_index import FixIndex, has_fix_index
from hippo.guard.matches import Undo
from hippo.guard.rewritten_commits import squashed_messages
from hippo.guard.scope import Scope
from hippo.history.format.roles import Role, role_of
from hippo.index.code_index import CodeIndex
from hippo.index.commit_index import Commit, CommitIndex
from hippo.index.view import View
from hippo.notes.anchor_search import AnchorTracer

if TYPE_CHECKING:
    from hippo.index.commit_outline import CommitOutline

MAX_COMMITS = 200
"""How many of a range's latest commits are checked one by one, in addition to the range as a whole."""
_GENERATED = re.compile(
    rb"(?m)^\W{1,8}(?:@generated\b|Code generated .* DO NOT EDIT|(?i:(?:auto-?)?generated (?:by|file)\b.*do not edit))"
)


class GuardedChange:
    """The change that the rules examine. Each part is read once, when a rule first asks for it."""

    def __init__(self, view: View, scope: Scope, now: datetime, target: str | None = None) -> None:
        """Describe the change in `scope`. `target` is the commit that a range is to be merged into."""
        self.target = target
        self.scope, self.now, self.repo = scope, now, view.store.repo
        self.settings = view.store.settings
        self.before, self.after = Version(self.repo, scope.base), Version(self.repo, scope.version)
        self.whole_brain = scope.whole_brain
        self.undos: list[Undo] | None = None
        self.work_tree_view = self.view = view
        if scope.version not in (WORK_TREE, STAGED, self.repo.head):
            from hippo.index.committed import ViewAt

            self.view = ViewAt(view, scope.version)

    @cached_property
    def _is_cold(self) -> bool:
        """Tell whether this is a range in a clone with no index of fixes, as in CI.

        Such a clone is seldom used twice, so only what this change needs of the history is read, and none is saved.
        """
        return self.target is not None and not has_fix_index(self.work_tree_view)

    @cached_property
    def _outline(self) -> "CommitOutline":
        from hippo.index.commit_outline import CommitOutline

        return CommitOutline(self.view, self.scope.version).refreshed()

    @property
    def commits(self) -> CommitIndex:
        """Return the index of the history that leads up to the change."""
        return self._outline if self._is_cold else self.view.commits

    @cached_property
    def fixes(self) -> FixIndex:
        """Return the index of the fixes and reverts that the change may undo."""
        if not self._is_cold:
            return FixIndex(self.work_tree_view, self.commits).refreshed()
        from hippo.guard.nearby_fixes import NearbyFixes

        return NearbyFixes(self.view, self._outline, str(self.scope.base), self.compared(self.diffs))

    @cached_property
    def files(self) -> CodeIndex:
        """Return the index in which to look for tests."""
        if not self._is_cold:
            return self.view.files
        from hippo.index.code_outline import CodeOutline

        return CodeOutline(self.view).refreshed()

    def compared(self, diffs: Sequence[FileDiff]) -> list[FileDiff]:
        """Return the diffs that are compared with fixes. Excluded files are among them, since code may move there."""
        return [diff for diff in diffs if diff.path not in self.skipped or self.is_excluded(diff.path)]

    @cached_property
    def diffs(self) -> list[FileDiff]:
        return diff_version(self.repo, self.scope.base, self.scope.version)

    @cached_property
    def paths(self) -> set[str]:
        """Return the old and new paths of every changed file."""
        return {path for diff in self.diffs for path in (diff.old_path, diff.new_path) if path}

    @cached_property
    def entries(self) -> list[log.LogEntry]:
        """Return the commits of a range, parents first."""
        return list(log.read_log(self.repo, self.scope.commits))

    @cached_property
    def _acknowledgements(self) -> Acknowledgements:
        texts = [self.scope.message, *acknowledging_lines(self.diffs)]
        if self.scope.base:
            texts += squashed_messages(self.repo, self.scope.base, self.entries)
        return Acknowledgements(self.repo, "\n\n".join(texts))

    def acknowledges(self, commits: Sequence[Commit]) -> bool:
        """Tell whether the change says that it means to undo any of these commits, which all made one change."""
        return self._acknowledgements.covers(commits)

    @cached_property
    def steps(self) -> dict[str, list[FileDiff]]:
        """Return the diff of each commit in a range of several, by commit id. Merges are left out."""
        shas = self.scope.commits[-MAX_COMMITS:] if len(self.scope.commits) > 1 else ()
        plain = [entry.sha for entry in log.read_log(self.repo, shas) if len(entry.parents) == 1]
        return dict(commit_diffs(self.repo, plain, CONTEXT))

    @cached_property
    def tracer(self) -> AnchorTracer:
        """Return the object that follows notes' anchors through this change."""
        return AnchorTracer(self.commits, self.before, self.after, self.diffs)

    def in_brain(self, path: str) -> bool:
        """Tell whether a path is in `.hippo/`, or is in the notes folder and not excluded from it."""
        in_notes = files.is_under(path, self.settings.notes_dir) and not self.settings.excludes_note(path)
        return in_notes or files.is_under(path, config.BRAIN_DIR)

    @cached_property
    def brain_files(self) -> dict[str, bytes]:
        """Return the contents of the brain files that the change writes, or with `whole_brain` of all."""
        paths = [diff.new_path for diff in self.diffs if diff.new_path and self.in_brain(diff.new_path)]
        if self.whole_brain:
            folders = (config.BRAIN_DIR, self.settings.notes_dir)
            paths = list(
                filter(self.in_brain, list_files(self.repo, "--cached", "--others", folders=folders))
            )
        self.after.prefetch(paths)
        return {path: content for path in paths if (content := self.after.read(path)) is not None}

    def is_excluded(self, path: str) -> bool:
        """Tell whether the team's settings exclude this path from checks."""
        return any(globs.matches(pattern, path) for pattern in self.settings.check_exclude)

    @cached_property
    def skipped(self) -> dict[str, str]:
        """Return the changed files that are not checked, each with the reason."""
        code = [diff for diff in self.diffs if not self.in_brain(diff.path)]
        marked = with_attribute(
            self.repo, [diff.path for diff in code], "linguist-generated", "linguist-vendored"
        )
        self.after.prefetch(diff.path for diff in code if not diff.unread)
        reasons = {}
        for diff in code:
            if self.is_excluded(diff.path):
                reasons[diff.path] = "excluded"
            elif diff.unread:
                reasons[diff.path] = "binary or huge"
            elif (
                diff.path in marked
                or role_of(diff.path) is Role.GENERATED
                or _GENERATED.search((self.after.read(diff.path) or b"")[:500])
            ):
                reasons[diff.path] = "generated"
        return reasons

    def is_guarded(self, path: str) -> bool:
        """Tell whether the rules about code apply to this path."""
        return not (path in self.skipped or self.in_brain(path) or self.is_excluded(path))
