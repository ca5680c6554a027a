"""Finds the dream branch, the commit that it should be based on, and the commits that are its own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import filelock

from hippo import config
from hippo.errors import HippoError
from hippo.git import log, objects, refs, remotes, runner, series
from hippo.git.cat_file import sharing_process
from hippo.git.series import SeriesCommit
from hippo.store import Store

NAME = config.DREAM_BRANCH
REF = f"refs/heads/{NAME}"
BASE_TRAILER = "Hippo-Base"
"""Names the branch's base in each commit, so that a rewritten base is not taken for the branch's work."""
SCREENED_TRAILER = "Hippo-Screened: yes"
"""Marks a commit that holds nothing from a transcript without its owner's consent."""
_SYNCED = "refs/hippo/synced/"


@contextmanager
def lock_branch(store: Store) -> Iterator[None]:
    """Take the lock that must be held to move the dream branch, or fail at once if it is in use."""
    (folder := store.repo.common_dir / "hippo").mkdir(exist_ok=True)
    lock = filelock.FileLock(folder / "dream.lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise HippoError(
            "another dream is running in this repository, or another command is moving its branch",
            "try again when it ends",
        ) from None
    try:
        with sharing_process(store.repo):
            yield
    finally:
        lock.release()


class DreamBranch:
    """Describes the dream branch and its remote copy, from the refs as they were when this was created."""

    def __init__(self, store: Store) -> None:
        self.repo = repo = store.repo
        repo.require_head()
        self._refs = refs.read_refs(repo, "refs/heads", "refs/remotes", _SYNCED)
        heads = (name.removeprefix("refs/heads/") for name, ref in self._refs.items() if ref.is_head)
        self.current = next(heads, None)
        self.warnings: list[str] = []
        self.remote = self._remote()
        self.tracking_ref, self.synced_ref = f"refs/remotes/{self.remote}/{NAME}", f"{_SYNCED}{self.remote}"
        self.local = self._tip(REF)
        self.published = self._tip(self.tracking_ref)
        """The tip of the remote's dream branch, as last fetched."""
        self.synced = self._tip(self.synced_ref)
        """The tip of the remote's dream branch, as last merged into the local one."""
        self._steps: dict[str, list[SeriesCommit]] = {}

    def _tip(self, name: str) -> str | None:
        return self._refs[name].sha if name in self._refs else None

    def _remote(self) -> str | None:
        """Choose `origin`, else the current branch's remote, else the first remote."""
        names = remotes.list_remotes(self.repo)
        if "origin" in names:
            return "origin"
        if len(names) < 2:
            return next(iter(names), None)
        upstream = runner.ask(self.repo, "config", f"branch.{self.current}.remote")
        return upstream if upstream in names else names[0]

    def _tips(self, name: str) -> tuple[str | None, str | None]:
        """Return a branch's local tip and its remote-tracking tip."""
        return self._tip(f"refs/heads/{name}"), self._tip(f"refs/remotes/{self.remote}/{name}")

    @property
    def named_default(self) -> str:
        """Return the branch that the remote's HEAD names as this clone has it, or "" if the clone has no such ref."""
        prefix = f"refs/remotes/{self.remote}/"
        remote_head = self._refs.get(f"{prefix}HEAD")
        return remote_head.target.removeprefix(prefix) if remote_head else ""

    @cached_property
    def default(self) -> str:
        """Return the name of the branch that work is merged into."""
        for name in (self.named_default, "main", "master", "trunk"):
            if name != NAME and any(self._tips(name)):
                return name
        own = [
            ref.removeprefix("refs/heads/")
            for ref in self._refs
            if ref.startswith("refs/heads/") and ref != REF
        ]
        if len(own) == 1:
            return own[0]
        advice = "name it with `git remote set-head origin --auto`, or switch to it"
        if self.current not in own:
            raise HippoError("hippo cannot tell which is the default branch", advice)
        self.warnings.append(f"{self.current} is taken for the default branch; if that is another, {advice}")
        return self.current

    @property
    def defaults(self) -> tuple[str | None, str | None]:
        """Return the default branch's local tip, and its tip on the remote as last fetched."""
        return self._tips(self.default)

    def _bases(self, tip: str | None) -> list[str]:
        """Return the bases named in the trailers of the commits up to `tip`, the latest first."""
        messages = series.read_messages(self.repo, tip, filter(None, self.defaults[1:])) if tip else ""
        named = dict.fromkeys(re.findall(rf"(?m)^{BASE_TRAILER}: ([0-9a-f]{{40,64}})$", messages))
        return objects.existing_commits(self.repo, named)

    def contains(self, newer: str, older: str) -> bool:
        """Tell whether `older` is `newer` or one of its ancestors."""
        return newer == older or log.is_ancestor(self.repo, older, newer)

    @cached_property
    def base(self) -> str:
        """Return the newest commit of the default branch that is known in this clone."""
        ours, theirs = self.defaults
        # A teammate may have fetched more recently than we have.
        for base in self._bases(self.published)[:1]:
            if self.contains(str(self.published), base) and self.contains(base, theirs or ours or base):
                theirs = base
        if not (ours and theirs):
            return str(ours or theirs)
        if self.contains(ours, theirs):
            return ours
        # Where the two have diverged, the branch stays on the side that its changes were made for.
        stays = not self.contains(theirs, ours) and any(
            not self.contains(theirs, b) for b in self._bases(self.local)[:1]
        )
        return ours if stays else theirs

    def own_commits(self, tip: str | None) -> list[SeriesCommit]:
        """Return the dream branch's own commits up to `tip`, without those of its base."""
        if tip and tip not in self._steps:
            excluded = [self.base, *filter(None, self.defaults[1:]), *self._bases(tip)]
            self._steps[tip] = series.read_series(self.repo, tip, excluded)
        return self._steps[tip] if tip else []

    @property
    def incoming(self) -> str | None:
        """Return the remote's tip if it has moved since it was last merged into the local branch.

        An unmoved one is ignored, so that deleting the local branch does discard its changes.
        """
        return self.published if self.published != self.synced else None

    @property
    def landed(self) -> list[str]:
        """Return the commits whose records count as landed: the base, the default branch and HEAD."""
        head = self.repo.head if self.current != NAME else None
        return list(dict.fromkeys(filter(None, [self.base, *self.defaults, head])))

    @property
    def everywhere(self) -> list[str]:
        """Return the commits that together hold every record, landed or waiting."""
        return list(dict.fromkeys([*self.landed, *filter(None, [self.local, self.incoming])]))

    def require_movable(self) -> None:
        """Raise an error if the branch is checked out in any work tree."""
        if work_tree := refs.checked_out_at(self.repo, REF):
            raise HippoError(
                f"{NAME} is checked out in {work_tree}, and hippo never moves a branch under a work tree",
                "switch to another branch there, then run this again",
            )

    def move(self, tip: str | None, reason: str) -> None:
        """Move the branch to `tip`, and fail if someone else has moved it.

        `tip` must include the remote's branch, which is marked as synced.
        """
        if tip != self.local:
            self.require_movable()
        synced = self.published or self.synced
        refs.move_ref(self.repo, {REF: (self.local, tip), self.synced_ref: (self.synced, synced)}, reason)
        self.local, self.synced = tip, synced
