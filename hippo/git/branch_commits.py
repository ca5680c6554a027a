"""Lists the commits of unmerged branches and the files that they add, in one walk however many there are."""

from collections.abc import Iterator, Sequence

from hippo.git import refs, runner
from hippo.git.default_refs import short_name
from hippo.git.locate import Repo
from hippo.git.remotes import PACK_REMOTES


def unmerged_commits(repo: Repo, merged: Sequence[str]) -> dict[str, str]:
    """Return the branch of each commit that neither HEAD nor any of `merged` reaches, parents first.

    A commit that several branches share is given to one of them. Merges are left out.
    """
    branches: dict[str, str] = {}
    for ref, sha in refs.list_refs(repo, "refs/heads", "refs/remotes").items():
        if not (ref.endswith("/HEAD") or ref.startswith(f"refs/remotes/{PACK_REMOTES}")):
            branches.setdefault(sha, short_name(ref))
    reached = list(filter(None, [repo.head, *merged]))
    if not branches.keys() - reached:
        return {}
    args = ["log", "--stdin", "--source", "--format=%H %S", "--no-merges", "--topo-order", "--reverse"]
    revisions = "".join(f"{each}\n" for each in (*branches, *(f"^{sha}" for sha in reached)))
    listed = runner.run(repo, *args, "--no-show-signature", "--no-color", stdin=revisions)
    return {sha: branches[tip] for sha, tip in map(str.split, listed.splitlines())}


def added_and_deleted(
    repo: Repo, commits: Sequence[str], folder: str
) -> Iterator[tuple[str, str, str | None]]:
    """Yield the commit, path and blob id of each file that they add to a folder. A deleted one has no blob."""
    args = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--diff-filter=AD", "--", folder]
    fields, commit = iter(runner.run(repo, *args, stdin="\n".join([*commits, ""])).split("\0")), ""
    for field in fields:
        if field.startswith(":"):
            *_, blob, status = field.split()
            yield commit, next(fields), blob if status == "A" else None
        else:
            commit = field
