"""Removes the snapshots that no receipt names, for `hippo dream --prune`."""

from dataclasses import dataclass

from hippo import config
from hippo.dream.branch import lock_branch
from hippo.dream.format.receipt import SNAPSHOTS
from hippo.git import objects, refs
from hippo.store import Store


@dataclass(frozen=True)
class Pruned:
    """Lists the snapshot refs that were removed, or that would be in a dry run."""

    snapshots: tuple[str, ...]
    dry_run: bool


def find_orphan_snapshots(store: Store) -> dict[str, str]:
    """Return the commit of each snapshot ref that no receipt names.

    A receipt counts on any branch, here or as last fetched, and in the work tree.
    """
    repo = store.repo
    tips = {*refs.list_refs(repo, "refs/heads", "refs/remotes").values(), repo.require_head()}
    trees = set(objects.object_ids(repo, [f"{tip}:{config.RECEIPTS_DIR}" for tip in tips]))
    names = {name for tree in filter(None, trees) for name in objects.tree_files(repo, tree)}
    names |= {path.name for path in store.path(config.RECEIPTS_DIR).glob("*.yaml")}
    snapshots = refs.list_refs(repo, SNAPSHOTS)
    return {ref: sha for ref, sha in snapshots.items() if f"{ref.removeprefix(SNAPSHOTS)}.yaml" not in names}


def prune(store: Store, *, dry_run: bool) -> Pruned:
    """Delete the snapshot refs that no receipt names."""
    with lock_branch(store):
        found = find_orphan_snapshots(store)
        if not dry_run:
            refs.move_ref(store.repo, {ref: (sha, None) for ref, sha in found.items()}, "hippo dream --prune")
    return Pruned(tuple(found), dry_run)
