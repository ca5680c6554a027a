"""Lists refs, and moves them by compare-and-swap."""

from collections.abc import Mapping
from typing import NamedTuple

from hippo.files import count_write
from hippo.git import runner
from hippo.git.locate import Repo


class Ref(NamedTuple):
    """What git knows of one ref. A field that does not apply is empty."""

    sha: str
    target: str
    """The ref that a symbolic ref points to."""
    upstream: str
    is_head: bool
    """Whether this is the current branch."""


def read_refs(repo: Repo, *patterns: str) -> dict[str, Ref]:
    """Return each ref that matches, by its full name."""
    fields = "%(refname):%(objectname):%(symref):%(upstream):%(HEAD)"
    listed = runner.run(repo, "for-each-ref", f"--format={fields}", *patterns)
    # A ref's name cannot hold a colon.
    rows = (line.split(":") for line in listed.split("\n") if line)
    return {name: Ref(sha, target, upstream, mark == "*") for name, sha, target, upstream, mark in rows}


def list_refs(repo: Repo, *patterns: str) -> dict[str, str]:
    """Return the object id of each ref that matches, by its full name."""
    lines = runner.ask(repo, "for-each-ref", "--format=%(refname) %(objectname)", *patterns) or ""
    return {name: sha for name, _, sha in (line.partition(" ") for line in lines.split("\n") if line)}


def list_parentless_refs(repo: Repo, pattern: str) -> dict[str, str]:
    """Return the matching refs whose commit has no parents, and which so publish nothing else when pushed."""
    lines = runner.run(
        repo, "for-each-ref", "--format=%(refname) %(objectname) %(objecttype) %(parent)", pattern
    )
    return {row[0]: row[1] for row in map(str.split, lines.splitlines()) if row[2:] == ["commit"]}


def move_ref(repo: Repo, moves: Mapping[str, tuple[str | None, str | None]], reason: str) -> None:
    """Move each ref from its old value to its new one, atomically. None means that the ref does not exist."""
    absent = "0" * len(repo.require_head())
    lines = [
        f"update {ref} {new or absent} {old or absent}\n" for ref, (old, new) in moves.items() if old != new
    ]
    if lines:
        runner.run(repo, "update-ref", "-m", reason, "--no-deref", "--stdin", stdin="".join(lines))
        count_write()


def checked_out_at(repo: Repo, ref: str) -> str | None:
    """Return the work tree that has this branch checked out, or the git folder of one that is rebasing it."""
    for folder in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for marker in folder.glob("rebase-*/head-name"):
            if runner.decode_output(marker.read_bytes()).strip() == ref:
                return str(folder)
    return runner.run(repo, "for-each-ref", "--format=%(worktreepath)", ref) or None
