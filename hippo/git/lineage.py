"""Tells which commits make up the work that is checked out, whatever rewrote them or renamed its branch."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hippo.git import runner
from hippo.git.locate import Repo

_MAX_COMMITS = 200


class Revision(NamedTuple):
    """One version of a change."""

    sha: str
    parents: tuple[str, ...]
    marks: tuple[str, ...]
    """Names that outlast a rewrite: jj's change id, or else digests of what a rebase or a rewording keeps."""


def _parse_revision(text: str) -> Revision:
    head, _, message = text.partition("\n\n")
    sha, *lines = head.split("\n")
    fields = [line.partition(" ")[::2] for line in lines]
    parents, named = tuple(value for key, value in fields if key == "parent"), dict(fields)
    if re.fullmatch("[k-z]{32}", change := named.get("change-id", "")):
        return Revision(sha, parents, (change,))
    kept = (f"{named.get('author')} {part}" for part in (message.partition("\n")[0], named.get("tree")))
    digests = (hashlib.sha256(each.encode("utf-8", "replace")).hexdigest()[:16] for each in kept)
    return Revision(sha, parents, tuple(digests))


def _list_revisions(repo: Repo, options: Sequence[str], names: Iterable[str]) -> list[Revision]:
    args = ["rev-list", "--header", "--ignore-missing", *options, "--stdin"]
    listed = runner.run(repo, *args, stdin="".join(f"{name}\n" for name in names))
    return [_parse_revision(text) for text in listed.split("\0") if text]


def read_revisions(repo: Repo, shas: Iterable[str]) -> list[Revision]:
    """Return those of the commits that this clone has. Anything but a full commit id is left out."""
    valid = [sha for sha in shas if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", sha)]
    return _list_revisions(repo, ["--no-walk"], valid) if valid else []


def read_line(repo: Repo, trunk: str | None) -> list[Revision]:
    """Return the latest commits that HEAD has and the ref `trunk` lacks, or HEAD alone if there are none."""
    if not repo.head:
        return []
    names = [repo.head, f"^{trunk}"] if trunk else [repo.head]
    return _list_revisions(repo, [f"--max-count={_MAX_COMMITS}"], names) or read_revisions(repo, [repo.head])


def added_files(repo: Repo, shas: Iterable[str], folder: str) -> set[str]:
    """Return the files that these commits add under a folder. Merges and first commits add none."""
    args = ["diff-tree", "--stdin", "-r", "-z", "--no-commit-id", "--name-only", "--no-renames"]
    listed = runner.run(repo, *args, "--diff-filter=A", "--", folder, stdin="".join(f"{s}\n" for s in shas))
    return set(filter(None, listed.split("\0")))


def branch_name(ref: str) -> str:
    """Return the name of a local or a remote's branch, without the remote."""
    return re.sub("^refs/(?:heads|remotes/[^/]+)/", "", ref)


def branches_at_head(repo: Repo) -> list[str]:
    """Return the names of the local and remote branches whose tip is HEAD."""
    args = ["for-each-ref", "--points-at=HEAD", "--format=%(refname)", "refs/heads", "refs/remotes"]
    return list(dict.fromkeys(map(branch_name, (runner.ask(repo, *args) or "").split())))


def former_names(repo: Repo, branch: str) -> dict[str, int]:
    """Return each name that a branch had in this clone, with the time at which it lost that name."""
    args = ["log", "-g", "--no-show-signature", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}"]
    pattern = r"(?m)@\{(\d+)\} Branch: renamed refs/heads/(\S+) to "
    renames = re.findall(pattern, runner.ask(repo, *args, "--") or "")
    return {name: int(time) for time, name in reversed(renames)}
