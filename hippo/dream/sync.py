"""Runs `hippo sync`, which exchanges the dream branch and snapshot refs with the remote, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass

from hippo.dream.branch import NAME, REF, DreamBranch, lock_branch
from hippo.dream.format.receipt import SNAPSHOTS
from hippo.dream.held import HeldChanges
from hippo.dream.held_migration import screen_branch
from hippo.dream.rebase import commit_identity, find_dropped_commits, reconcile
from hippo.dream.records import RecordReader, is_record
from hippo.errors import HippoError
from hippo.git import log, objects, refs, remotes, runner, series
from hippo.git.builder import CommitBuilder
from hippo.git.runner import GitError
from hippo.notes.format.folder import is_note
from hippo.store import Store

_ATTEMPTS = 4


@dataclass(frozen=True)
class Synced:
    """Describes what a sync fetched and pushed."""

    remote: str
    branch: str
    commit: str | None
    fetched: int
    """The number of commits that were new here."""
    pushed: bool
    snapshots_fetched: int
    snapshots_pushed: int
    warnings: tuple[str, ...]
    held: int = 0
    """The number of changes that draw on a transcript, and so were not pushed."""


class _Raced(Exception):
    """Signals that the remote's branch moved between the fetch and the push."""


def _require_right_default(branch: DreamBranch, remote: str) -> None:
    """Raise an error if the default branch was only guessed, and the remote has another."""
    if branch.named_default:
        return
    if (actual := remotes.read_remote_head(branch.repo, remote)) not in (None, NAME, branch.default):
        raise HippoError(
            f"{branch.default} was taken for the default branch, but that of {remote} is {actual}",
            f"run `git fetch {remote}` and `git remote set-head {remote} --auto`, then dream and sync again",
        )


class _Exchange:
    """Makes one attempt to sync. Creating it fetches the remote's dream branch."""

    def __init__(self, store: Store) -> None:
        self._store, self._repo = store, store.repo
        earlier = DreamBranch(store)
        if not earlier.remote:
            raise HippoError("this repository has no remote", "add one with `git remote add origin URL`")
        self._remote = earlier.remote
        _require_right_default(earlier, self._remote)
        self._default_ref = f"refs/heads/{earlier.default}"
        self._offered = remotes.list_remote_refs(
            self._repo, self._remote, REF, self._default_ref, f"{SNAPSHOTS}*"
        )
        if REF in self._offered and self._offered[REF] != earlier.published:
            remotes.fetch(self._repo, self._remote, [f"+{REF}:{earlier.tracking_ref}"])
        self._earlier_tips = {earlier.synced, earlier.published}
        self.branch = DreamBranch(store)
        self._stale = None if REF in self._offered else self.branch.published
        if REF not in self._offered:
            self.branch.published = None
        self.warnings = list(earlier.warnings)

    def _remote_default(self) -> str | None:
        """Return the remote's default tip: the current one if we have it, else the one last fetched."""
        tip = self._offered.get(self._default_ref)
        if not tip:
            return None
        return log.resolve(self._repo, tip) or self.branch.defaults[1]

    def _combine(self) -> tuple[int, bool]:
        """Combine the remote's commits with the local ones, and move the local branch.

        Return how many commits were new here, and whether there is a result that is safe to push.
        """
        branch, builder = self.branch, CommitBuilder(self._repo)
        discarded = find_dropped_commits(branch, self._earlier_tips)
        known = set(map(commit_identity, branch.own_commits(branch.local)))
        landed = RecordReader(self._repo, branch.landed).blobs.keys()
        theirs = self._offered.get(self._default_ref)
        lost = [key for key in known & discarded if all(map(is_record, key)) and not key <= landed]
        if lost and not branch.published and theirs and not branch.contains(branch.base, theirs):
            self.warnings.append(
                f"{NAME} is gone from {self._remote}, and {branch.default} has moved there, perhaps by merging it;"
                " run `git fetch`, then `hippo sync` again"
            )
            return 0, False
        replay = reconcile(branch, builder, self._store.settings.notes_dir, branch.published, discarded)
        self.warnings += replay.warnings
        waiting = replay.tip != branch.base
        branch.move(replay.tip if waiting or branch.local else None, "hippo sync")
        if not branch.published:
            gone = {branch.synced_ref: (branch.synced, None), branch.tracking_ref: (self._stale, None)}
            refs.move_ref(self._repo, gone, "hippo sync")
            branch.synced = None
        new = (
            key
            for key in map(commit_identity, branch.own_commits(branch.published))
            if key not in known and not key <= landed
        )
        return len(list(new)), waiting

    def _unpublished(self, tip: str) -> str | None:
        """Return why pushing `tip` would publish too much, or None. A push takes every ancestor."""
        branch = self.branch
        public = list(filter(None, [self._remote_default(), branch.published]))
        if not any(branch.contains(each, branch.base) for each in public):
            return f"it is based on commits of {branch.default} that {self._remote} lacks; push those, then sync again"
        if unmerged := self._unmerged_source(tip, public):
            return (
                f"one of its dreams read {unmerged}, which {branch.default} on {self._remote} lacks;"
                f" merge that, or discard the dreams with `git branch -D {NAME}`"
            )
        seen = set(map(commit_identity, branch.own_commits(branch.published)))
        for step in series.read_series(self._repo, tip, public):
            notes_dir = self._store.settings.notes_dir
            if commit_identity(step) not in seen and not all(
                is_record(p) or is_note(p, notes_dir) for p in step.changes
            ):
                return f"its commit {step.sha[:12]} changes more than notes; push it with git if you mean to"
        return None

    def _unmerged_source(self, tip: str, public: list[str]) -> str | None:
        """Return a local branch whose unmerged commits an unpublished dream has read, and so may quote.

        Commits that have been amended or rebased since are on no branch, and do not count.
        """
        new, known = (
            {each.head for each in RecordReader(self._repo, tips).reports} for tips in ([tip], public)
        )
        for head in objects.existing_commits(self._repo, sorted(new - known)):
            if any(self.branch.contains(each, head) for each in public):
                continue
            args = ["for-each-ref", f"--contains={head}", "--format=%(refname:lstrip=2)", "refs/heads"]
            if holders := set(runner.run(self._repo, *args).split()) - {NAME}:
                return min(holders)
        return None

    def _snapshots(self, public: list[str]) -> tuple[int, int]:
        """Fetch and push snapshot refs, and return both counts.

        A snapshot goes only to a side that has its receipt, so what was pruned does not come back.
        """
        held = refs.list_refs(self._repo, SNAPSHOTS)
        here, there = (
            {receipt.snapshot for receipt in RecordReader(self._repo, commits).trail.by_id.values()}
            for commits in (self.branch.everywhere, public)
        )
        wanted = sorted(here & self._offered.keys() - held.keys())
        own: Mapping[str, str] = refs.list_parentless_refs(self._repo, SNAPSHOTS)
        given = sorted(there & own.keys() - self._offered.keys())
        remotes.fetch(self._repo, self._remote, [f"{ref}:{ref}" for ref in wanted])
        try:
            remotes.push(self._repo, self._remote, [f"{own[ref]}:{ref}" for ref in given])
        except GitError as error:
            self.warnings.append(
                f"{self._remote} took no snapshots, so reverts there will use proposals: {error.reason}"
            )
            return len(wanted), 0
        return len(wanted), len(given)

    def run(self) -> Synced:
        """Combine the branches, exchange snapshots, and push the branch if that is safe."""
        branch = self.branch
        fetched, waiting = self._combine()
        tip = branch.local if waiting and branch.local != branch.published else None
        if tip and (reason := self._unpublished(tip)):
            self.warnings.append(f"{NAME} was not pushed: {reason}")
            tip = None
        snapshots = self._snapshots(list(filter(None, [tip, branch.published, self._remote_default()])))
        if tip:
            try:
                remotes.replace(self._repo, self._remote, REF, branch.published, tip)
            except GitError:
                if remotes.list_remote_refs(self._repo, self._remote, REF).get(REF) != branch.published:
                    raise _Raced from None
                raise
            # git has moved the tracking ref already, unless the clone follows a single branch.
            now = refs.list_refs(self._repo, branch.tracking_ref).get(branch.tracking_ref)
            refs.move_ref(
                self._repo,
                {branch.tracking_ref: (now, tip), branch.synced_ref: (branch.synced, tip)},
                "hippo sync",
            )
        held = len(HeldChanges(self._store).pending())
        return Synced(
            self._remote, NAME, branch.local, fetched, bool(tip), *snapshots, tuple(self.warnings), held
        )


def sync(store: Store) -> Synced:
    """Sync the dream branch and its snapshots with the remote, trying again if the remote moves meanwhile."""
    with lock_branch(store):
        warnings = screen_branch(store, DreamBranch(store))
        for _ in range(_ATTEMPTS):
            try:
                exchange = _Exchange(store)
                exchange.warnings[:0] = warnings
                return exchange.run()
            except _Raced:
                warnings = exchange.warnings
            except GitError as error:
                raise HippoError(
                    error.message, "check that `git fetch` and `git push` work here, then sync again"
                ) from None
    raise HippoError(f"{NAME} keeps moving on the remote", "run `hippo sync` again; nothing was overwritten")
