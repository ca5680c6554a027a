"""Finds the commits that moved an anchor's code, among all those that touched its file."""

from hippo.git import runner
from hippo.git.versions import Version
from hippo.index.commit_index import Commit, CommitIndex
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.staleness import locate_anchor

_COMMITS_SEARCHED = 50


class MoveFinder:
    """Compares where anchored code stands before and after each commit."""

    def __init__(self, commits: CommitIndex) -> None:
        self._commits = commits
        self._versions: dict[str, Version] = {}
        self._later: dict[str, set[str]] = {}

    def _place(self, sha: str, anchor: Anchor, paths: list[str]) -> Anchor | None:
        """Return where the anchor's code is in a commit, under the first of these paths that has it."""
        version = self._versions.setdefault(sha, Version(self._commits.repo, sha))
        return next(filter(None, (locate_anchor(anchor._replace(path=p), version) for p in paths)), None)

    def _since(self, sha: str) -> set[str]:
        """Return the commits of this history that are not this one or its ancestors."""
        if sha not in self._later:
            repo = self._commits.repo
            self._later[sha] = set(runner.run(repo, "rev-list", f"{sha}..{repo.head}").split())
        return self._later[sha]

    def movers(self, old: Anchor, new: Anchor) -> list[Commit]:
        """Return the commits that took the code from `old` to `new`, latest first."""
        paths = list(dict.fromkeys([*self._commits.earlier_names(new.path), old.path]))
        touching = {
            c for path in {old.path, new.path} for c in self._commits.touching(path, _COMMITS_SEARCHED)
        }
        found, later = [], {commit.sha for commit in touching}
        for commit in sorted(touching, reverse=True):
            if len(commit.parents) != 1 or commit.sha not in later:
                continue
            before, after = (self._place(sha, old, paths) for sha in (commit.parents[0], commit.sha))
            if after == old:
                # Its ancestors are too early, but a branch beside it may still have moved the code.
                later &= self._since(commit.sha)
            elif after and before != after:
                found.append(commit)
        return found
