"""Finds which of today's files the history's fixes and reverts changed."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from hippo.git import objects
from hippo.history.format.kinds import CommitKind
from hippo.history.format.roles import main_role, role_of
from hippo.index.commit_index import Commit
from hippo.index.view import View

MAX_FILES = 1000


class Hotspot(NamedTuple):
    """A file, the fixes that changed it, and the number of all commits that did."""

    path: str
    fixes: list[Commit]
    """Latest first."""
    commits: int


class Hotspots(NamedTuple):
    """The most fixed files, and the commits that they were counted from."""

    files: list[Hotspot]
    """The most fixed first, up to `MAX_FILES`."""
    omitted: int
    fixes: list[Commit]
    commits: list[Commit]
    """Every commit but hippo's own and merges, which repeat the changes that they bring in."""

    def listed_fixes(self) -> dict[Commit, int]:
        """Number the fixes of the listed files from 0, so that the page can hold each of them once."""
        listed = dict.fromkeys(commit for file in self.files for commit in file.fixes)
        return {commit: number for number, commit in enumerate(listed)}


def find_hotspots(view: View) -> Hotspots:
    """Return the files that were fixed most often, following renames.

    A fix is a commit that the guard protects. It counts for its code files, and for its tests only if it has
    no code.
    """
    repo, history = view.store.repo, view.commits
    commits = [commit for commit in history.all() if not (commit.is_merge or commit.own)]
    present = objects.tree_files(repo, repo.head) if repo.head else {}
    changed = history.paths_by_row(commit.n for commit in commits)
    was_renamed = cache(lambda path: history.later_name(path) != path or path not in present)
    touched: Counter[str] = Counter()
    fixed: dict[str, list[Commit]] = defaultdict(list)
    fixes = []
    for commit in commits:
        paths = changed[commit.n]
        names = {path: history.later_name(path, commit) if was_renamed(path) else path for path in paths}
        touched.update(set(names.values()))
        if commit.kind in (CommitKind.FIX, CommitKind.REVERT):
            fixes.append(commit)
            role = main_role(paths)
            for name in {name for path, name in names.items() if role_of(path) is role and name in present}:
                fixed[name].append(commit)
    files = [
        Hotspot(path, sorted(found, key=lambda c: (c.authored, c.sha), reverse=True), touched[path])
        for path, found in sorted(fixed.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    ]
    return Hotspots(files[:MAX_FILES], max(len(files) - MAX_FILES, 0), fixes, commits)
