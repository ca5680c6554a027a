"""`hippo hooks install`, `uninstall` and `status`, for any targets."""

from collections.abc import Sequence
from dataclasses import dataclass

from hippo.errors import HippoError
from hippo.history.fix_index import FixIndex
from hippo.installers import ci_job, git_hook
from hippo.installers.state import Hook
from hippo.search.indexes import Indexes

TARGETS = ("git", *ci_job.PATHS)


@dataclass(frozen=True)
class Hooks:
    hooks: tuple[Hook, ...]


def _one(indexes: Indexes, action: str, target: str, source: str | None) -> Hook:
    store = indexes.store
    if target != "git":
        if action == "install":
            return ci_job.install(store, target, source)
        return (ci_job.uninstall if action == "uninstall" else ci_job.status)(store, target)
    if action == "install":
        # Built now, so that the first commit does not wait for it.
        FixIndex(indexes, indexes.commits)
        return git_hook.install(store.repo)
    return (git_hook.uninstall if action == "uninstall" else git_hook.status)(store.repo)


def manage(indexes: Indexes, action: str, targets: Sequence[str], source: str | None) -> Hooks:
    if action not in ("install", "uninstall", "status"):
        raise HippoError(f"{action!r} cannot be done to a hook", "choose from install, uninstall, status")
    if set(targets) - set(TARGETS) or not (targets or action == "status"):
        raise HippoError(
            f"cannot {action} {', '.join(targets) or 'nothing'}", f"choose from {', '.join(TARGETS)}"
        )
    if source and ci_job.PATHS.keys().isdisjoint(targets):
        raise HippoError("a source is for a CI job", "give it with --github or --gitlab")
    return Hooks(tuple(_one(indexes, action, target, source) for target in targets or TARGETS))
