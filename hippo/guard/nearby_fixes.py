"""Stands in for the index of fixes during one check, and reads only the fixes that the change could undo.

Those are the fixes to the changed files, under any of their names, and to the files that the changed code came
from. A new file may also repeat any revert.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import pairwise

from hippo.git.diffs import CONTEXT, FileDiff, Region, commit_diffs
from hippo.git.objects import literal_pathspecs
from hippo.guard import edits
from hippo.guard.edits import Edit, share
from hippo.guard.fix_index import Fix, FixIndex
from hippo.guard.moved_code import former_files
from hippo.history.format.roles import is_test_case, main_role
from hippo.index import registry
from hippo.index.commit_outline import CommitOutline
from hippo.index.view import View

# An undo reverses more than this share of one side of an edit, by every threshold in `undo_detection.py`.
_LEAST_SHARE = 0.3
# More paths than this may not fit on a command line, and would leave little of the history out.
_MAX_PATHSPECS = 200
_WORD = re.compile(r"\w+")


def _word_pairs(region: Region) -> Iterator[tuple[str, str]]:
    """Yield each pair of neighbouring words on either side of a region.

    Regions with no pair in common are about different code, and this is far quicker to see than their edits.
    """
    for other_side in "+-":
        words = _WORD.findall(" ".join([line for line in region.lines if line[0] != other_side]))
        yield from pairwise(["", *words, ""])


class NearbyFixes(FixIndex):
    """Answers as the whole index would about one change, adding in memory the fixes that each question needs."""

    def __init__(self, view: View, commits: CommitOutline, base: str, diffs: Sequence[FileDiff]) -> None:
        super().__init__(view, commits)
        self._outline, self._base = commits, base
        self._diffs = [diff for diff in diffs if diff.regions and main_role([diff.path])]

    def _open(self, view: View) -> sqlite3.Connection:
        return view.scratch(registry.fix_schema())

    def _paths_of(self, diffs: Sequence[FileDiff]) -> set[str]:
        """Return every path at which the code in these diffs may have been fixed."""
        own = {path for diff in diffs for path in (diff.old_path, diff.new_path) if path}
        return self._outline.all_names(own | former_files(self._outline, self._base, diffs))

    def _include(self, shas: Sequence[str]) -> None:
        """Index the fixes and reverts among these commits."""
        self._add(self._outline.by_sha(shas))

    def _similar_edits(self, shas: Sequence[str], pathspecs: Sequence[str] = ()) -> list[tuple[str, Edit]]:
        """Return the edits of these commits that have words in common with the change, each with its commit's id."""
        pairs = {pair for diff in self._diffs for region in diff.regions for pair in _word_pairs(region)}
        found = [
            (sha, edits.edit_of(region.lines, diff.path))
            for sha, diffs in commit_diffs(self._outline.repo, shas, CONTEXT, pathspecs, attributes=False)
            for diff in diffs
            if main_role([diff.path])
            for region in diff.regions
            if not pairs.isdisjoint(_word_pairs(region))
        ]
        return [(sha, edit) for sha, edit in found if edit.size]

    @cached_property
    def _nearby_edits(self) -> list[tuple[str, Edit]]:
        """Return the edits that fixes and reverts made near the change, each with its commit's id.

        Few of them are about the changed lines, so their commits' other files are not read yet.
        """
        paths = self._paths_of([diff for diff in self._diffs if diff.new_path])
        shas = self._outline.possible_fixes(self._outline.changing(paths))
        found = self._similar_edits(
            shas, literal_pathspecs(sorted(paths)) if len(paths) <= _MAX_PATHSPECS else []
        )
        if not all(diff.old_path for diff in self._diffs):
            found += self._similar_edits(self._outline.possible_reverts())
        return found

    @cached_property
    def _changes_to_tests(self) -> list[str]:
        """Return the ids of the commits that could have written the tests that the change touches."""
        tests = [diff for diff in self._diffs if diff.old_path and is_test_case(diff.old_path)]
        return self._outline.possible_fixes(self._outline.changing(self._paths_of(tests)))

    def candidates(self, destroyed: set[int], made: set[int]) -> Iterator[Fix]:
        if destroyed or made:
            near = [
                sha
                for sha, edit in self._nearby_edits
                if share(edit.made, destroyed) > _LEAST_SHARE
                or (edit.destroyed and share(edit.destroyed, made) > _LEAST_SHARE)
            ]
            self._include(near)
        return super().candidates(destroyed, made)

    def edits_to(self, paths: Sequence[str], runs: Set[int]) -> Iterator[tuple[str, Edit]]:
        self._include([sha for sha, edit in self._nearby_edits if not runs.isdisjoint(edit.made)])
        return super().edits_to(paths, runs)

    def tests_like(self, runs: Set[int]) -> Iterator[tuple[Fix, str, frozenset[int]]]:
        self._include(self._changes_to_tests)
        return super().tests_like(runs)
