"""Says what the default branch has that HEAD lacks. The answer is kept until one of them moves."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hippo import config
from hippo.git import objects, runner
from hippo.git.default_refs import find_default_refs, refs_stamp, short_name
from hippo.git.locate import Repo

_SAVED = "hippo/default-branch.json"


class Tip(NamedTuple):
    """A copy of the default branch, local or remote, with commits that HEAD lacks."""

    name: str
    sha: str
    base: str | None
    """The commit to compare it with: where HEAD left it or, if history does not show that, HEAD itself."""
    related: bool
    """Whether history shows that. If not, as in a shallow clone, a file that it lacks may never have been there."""


class BorrowedBrain(NamedTuple):
    """The default branch's brain, which stands in on a branch from before hippo."""

    tip: Tip
    settings: str
    """The text of its settings file."""

    @property
    def reason(self) -> str:
        """Return the words with which a message explains where the brain is."""
        return f"this branch is from before hippo, and the brain is on {self.tip.name}"

    @property
    def remedy(self) -> str:
        return f"do this on the default branch, or merge {self.tip.name} into this one"


class DefaultBranch(NamedTuple):
    """How the default branch stands to HEAD."""

    tips: tuple[Tip, ...]
    """Several only where the local and the remote branch have diverged."""
    brain: BorrowedBrain | None


def read_default_branch(repo: Repo, *, save: bool = True) -> DefaultBranch:
    """Compare the default branch with HEAD. No git process is started if neither has moved since it was saved."""
    file, watched = repo.git_dir / _SAVED, []
    saved_stamp, saved = None, None
    with suppress(OSError, ValueError, TypeError):
        saved_stamp, refs, tips, brain = json.loads(file.read_bytes())
        borrowed = BorrowedBrain(Tip(*brain[0]), brain[1]) if brain else None
        watched, saved = list(map(str, refs)), DefaultBranch(tuple(Tip(*tip) for tip in tips), borrowed)
    # Taken before git is asked, so that a ref which moves meanwhile is noticed the next time.
    stamp = refs_stamp(repo, watched)
    if saved and stamp and saved_stamp == [stamp, repo.head]:
        return saved
    copies = find_default_refs(repo)
    tips = _tips_ahead(repo, {ref: sha for ref, sha in copies.items() if sha})
    found = DefaultBranch(tips, _borrowed_brain(repo, tips))
    if not save:
        return found
    # A repository that does not use hippo has no such folder, and gets none. A torn file only fails to parse.
    with suppress(OSError):
        file.write_text(json.dumps([[stamp, repo.head], list(copies), *found]), encoding="utf-8")
    return found


def _merge_base(repo: Repo, one: str, other: str) -> str | None:
    return runner.ask(repo, "merge-base", one, other)


def _tips_ahead(repo: Repo, copies: dict[str, str]) -> tuple[Tip, ...]:
    """Return the copies that neither HEAD nor another copy contains, or none if no copy has a brain."""
    names = {sha: short_name(ref) for ref, sha in reversed(copies.items())}
    shas = list(dict.fromkeys(copies.values()))
    # The hooks run in every repository, so one that does not use hippo is left as early as possible.
    if shas in ([], [repo.head]) or not any(
        objects.object_ids(repo, [f"{sha}:{config.BRAIN_DIR}" for sha in shas])
    ):
        return ()
    if len(shas) > 1:
        newest = (runner.ask(repo, "merge-base", "--independent", *shas) or "").split()
        shas = [sha for sha in shas if sha in newest]
    bases = {sha: repo.head and _merge_base(repo, repo.head, sha) for sha in shas if sha != repo.head}
    return tuple(
        Tip(names[sha], sha, base or repo.head, bool(base)) for sha, base in bases.items() if base != sha
    )


def _borrowed_brain(repo: Repo, tips: Sequence[Tip]) -> BorrowedBrain | None:
    """Return the default branch's brain, unless HEAD has its own, or hippo was removed on either side."""

    def settings_blob(commit: str | None) -> str | None:
        return objects.tree_files(repo, commit, config.TEAM_FILE).get(config.TEAM_FILE) if commit else None

    if not tips or settings_blob(repo.head):
        return None
    blobs = {tip: blob for tip in tips if (blob := settings_blob(tip.sha))}
    if not blobs or any(settings_blob(tip.base) for tip in tips):
        return None
    tip, blob = next(iter(blobs.items()))
    if any(settings_blob(_merge_base(repo, tip.sha, other.sha)) for other in tips if other not in blobs):
        return None
    return BorrowedBrain(tip, runner.run(repo, "cat-file", "blob", blob))
