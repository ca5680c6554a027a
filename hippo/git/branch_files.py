"""Finds the files that unmerged branches have added, in one walk however many branches there are."""

from collections.abc import Sequence
from typing import NamedTuple

from hippo.git import objects, refs, runner
from hippo.git.default_refs import short_name
from hippo.git.locate import Repo
from hippo.git.remotes import PACK_REMOTES


class AddedFile(NamedTuple):
    """A file that a commit of a branch added."""

    branch: str
    tip: str
    path: str
    blob: str


def find_added_files(repo: Repo, folder: str, merged: Sequence[str]) -> list[AddedFile]:
    """Return the files in a folder that were added by commits which neither HEAD nor any of `merged` reaches.

    A commit that several branches share is given to one of them. A treeless clone gets nothing, since it would
    download every commit's folders.
    """
    branches: dict[str, str] = {}
    for ref, sha in refs.list_refs(repo, "refs/heads", "refs/remotes").items():
        if not (ref.endswith("/HEAD") or ref.startswith(f"refs/remotes/{PACK_REMOTES}")):
            branches.setdefault(sha, short_name(ref))
    reached = list(filter(None, [repo.head, *merged]))
    if not branches.keys() - reached or objects.downloads_trees(repo):
        return []
    args = ["log", "--stdin", "--source", "--format=%S", "--raw", "-z", "--no-abbrev", "--root", "--no-color"]
    args += ["--no-renames", "--no-follow", "--no-show-signature", "--full-history", "--diff-filter=A"]
    revisions = "".join(f"{each}\n" for each in (*branches, *(f"^{sha}" for sha in reached)))
    fields = iter(runner.run(repo, *args, "--", folder, stdin=revisions).split("\0"))
    found, tip = [], ""
    for field in map(str.strip, fields):
        if field.startswith(":"):
            found.append(AddedFile(branches[tip], tip, next(fields), field.split()[3]))
        else:
            tip = field
    return found
