"""Reads commits and the files that they changed, in ways that the user's git settings do not affect."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo.errors import HippoError
from hippo.git import runner
from hippo.git.locate import Repo

_FORMAT = "%x00".join(["%H", "%P", "%at", "%ct", "%an", "%ae", "%B"])


class PathChange(NamedTuple):
    """One path that a commit added, deleted, modified or renamed."""

    status: str
    """A, D, M, R or T, as git prints it."""
    path: str
    old_path: str | None = None


class LogEntry(NamedTuple):
    """A commit with its message and changed paths. Its times are in seconds since the epoch."""

    sha: str
    parents: tuple[str, ...]
    authored: int
    committed: int
    author: str
    email: str
    message: str
    changes: tuple[PathChange, ...]


class BlobChange(NamedTuple):
    """One file that a commit changed, with its blob ids. One is None where there was no such file."""

    commit: str
    time: int
    authored: int
    path: str
    before: str | None
    after: str | None


def read_blob_changes(repo: Repo, revisions: Sequence[str], paths: Sequence[str]) -> Iterator[BlobChange]:
    """Yield the changes to files under these paths, newest first. Merges are left out, and renames not found."""
    args = [
        "log",
        "--topo-order",
        "--raw",
        "-z",
        "--root",
        "--no-abbrev",
        "--no-renames",
        "--no-merges",
        "--no-follow",
    ]
    args += ["--no-show-signature", "--no-notes", "--no-color", "--no-relative", "--format=%H %ct %at"]
    fields = iter(runner.run(repo, *args, *revisions, "--", *paths).split("\0"))
    commit = time = authored = ""
    for field in (each.strip() for each in fields):
        if field.startswith(":"):
            before, after = (blob if blob.strip("0") else None for blob in field.split()[2:4])
            yield BlobChange(commit, int(time), int(authored), next(fields), before, after)
        elif field:
            commit, time, authored = field.split()


def rev_list(repo: Repo, *revisions: str) -> list[str]:
    """List the commits that these revisions select, parents before their children."""
    listed = "".join(f"{revision}\n" for revision in revisions)
    return runner.run(repo, "rev-list", "--topo-order", "--reverse", "--stdin", stdin=listed).split()


def local_overrides(repo: Repo) -> str:
    """Return a text that changes whenever this clone's own files change how its history reads. Usually empty.

    Those are grafts, replacements, and `info/attributes`, which no option keeps git from reading.
    """
    info = repo.common_dir / "info"
    paths = (repo.root / (os.environ.get("GIT_GRAFT_FILE") or info / "grafts"), info / "attributes")
    found = [runner.decode_output(path.read_bytes()) for path in paths if path.is_file()]
    if repo.has_replacements and "GIT_NO_REPLACE_OBJECTS" not in os.environ:
        replaced = runner.run(repo, "replace", "--list", "--format=medium")
        if replaced and runner.ask(repo, "config", "--type=bool", "core.useReplaceRefs") != "false":
            found.append(replaced)
    return "\n".join(found)


def resolve(repo: Repo, revision: str) -> str | None:
    """Return the id of the commit that a revision names, or None."""
    return runner.ask(repo, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def read_log(repo: Repo, shas: Sequence[str]) -> Iterator[LogEntry]:
    """Yield an entry for each of these commits. A merge's changes are those against its first parent."""
    if shas:
        yield from _read_entries(repo, ["diff-tree", "--stdin", "--always"], "\n".join([*shas, ""]).encode())


def read_history(repo: Repo, head: str) -> Iterator[LogEntry]:
    """Yield what `read_log` would for every commit that `head` reaches, children before their parents."""
    options = ["--no-show-signature", "--no-notes", "--no-color", "--no-relative", "--ignore-submodules=none"]
    return _read_entries(repo, ["log", "--topo-order", *options, head], b"")


def _read_entries(repo: Repo, command: Sequence[str], stdin: bytes) -> Iterator[LogEntry]:
    args = [*command, "-r", "-z", "--root", "--name-status", "-l1000", "--diff-merges=first-parent"]
    # Comparing contents would make a partial clone download them, one commit at a time.
    args += ["-M100%" if repo.is_partial() else "-M", f"--format={_FORMAT}", "--"]
    with runner.stream(repo, *args, stdin=stdin) as output:
        fields = map(runner.decode_output, runner.split(output, b"\0"))
        field = next(fields, "")
        while field:
            sha = field
            parents, authored, committed, author, email, message = (next(fields, "") for _ in range(6))
            changes = []
            # A status is a capital letter, and the next commit's id never starts with one.
            field = next(fields, "").lstrip("\n")
            while field[:1].isupper():
                old_path = next(fields, "") if field[0] == "R" else None
                changes.append(PathChange(field[0], next(fields, ""), old_path))
                field = next(fields, "").lstrip("\n")
            times = (int(authored or 0), int(committed or 0))
            yield LogEntry(sha, tuple(parents.split()), *times, author, email, message, tuple(changes))


def require_commit(repo: Repo, revision: str) -> str:
    """Return the id of the commit that a revision names, or raise an error with a hint."""
    if sha := resolve(repo, revision):
        return sha
    hint = (
        "this clone is shallow; run `git fetch --unshallow`"
        if repo.shallow_commits()
        else "check it with `git log`"
    )
    raise HippoError(f"there is no commit called {revision!r}", hint)


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    """Tell whether `older` is in the history of `newer`. A commit counts as its own ancestor."""
    return runner.ask(repo, "merge-base", "--is-ancestor", older, newer) is not None


def merge_base(repo: Repo, one: str, other: str) -> str | None:
    """Return the best common ancestor of two commits, or None if they have none."""
    return runner.ask(repo, "merge-base", one, other)


def line_history(repo: Repo, commit: str, path: str, span: tuple[int, int]) -> list[str]:
    """Return the commits that changed these lines, newest first, following renames."""
    args = ["log", "--no-patch", "--no-show-signature", "--no-notes", "--no-color", "-M", "--format=%H"]
    return runner.run(repo, *args, f"-L{span[0]},{span[1]}:{path}", commit, "--").split()


def diverging_commits(repo: Repo, old: str, new: str) -> tuple[list[str], list[str]] | None:
    """Return the commits that only `old` reaches and those that only `new` does, parents first.

    The result is None if `old` no longer exists.
    """
    listed = runner.ask(repo, "rev-list", "--topo-order", "--reverse", "--left-right", f"{old}...{new}", "--")
    if listed is None:
        return None
    marked = listed.split()
    return [sha[1:] for sha in marked if sha[0] == "<"], [sha[1:] for sha in marked if sha[0] == ">"]


def read_parents(repo: Repo, commit: str) -> list[str]:
    """Return the ids of a commit's parents."""
    return runner.run(repo, "rev-parse", f"{commit}^@").split()


def unmerged_branches(repo: Repo) -> dict[str, str]:
    """Return the tip of each branch that HEAD does not contain, by name. Local ones come first."""
    args = ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname) %(refname:lstrip=2) %(symref)"]
    listed = map(str.split, runner.run(repo, *args, "refs/heads", "refs/remotes").splitlines())
    return {fields[1]: fields[0] for fields in listed if len(fields) == 2}
