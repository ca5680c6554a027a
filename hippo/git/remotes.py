"""Exchanges named refs with a remote, and nothing that the user's settings would add to them."""

import re
from collections.abc import Iterator, Sequence

from hippo.git import runner
from hippo.git.locate import Repo

PATIENT_SECONDS = 300
PACK_REMOTES = "hippo-pack/"
# Windows limits a command line to 32,000 characters.
_AT_ONCE = 200


def list_remotes(repo: Repo) -> list[str]:
    """Return the names of the user's remotes, leaving out those of packs."""
    return [name for name in runner.run(repo, "remote").split() if not name.startswith(PACK_REMOTES)]


def list_remote_refs(repo: Repo, remote: str, *patterns: str) -> dict[str, str]:
    """Return the object id of each of the remote's refs that match, by its full name."""
    lines = runner.run_over_network(repo, "ls-remote", "--", remote, *patterns, seconds=PATIENT_SECONDS)
    return {name: sha for sha, name in map(str.split, lines.splitlines())}


def read_remote_head(repo: Repo, remote: str) -> str | None:
    """Ask the remote for the name of its default branch. None means that it has none."""
    lines = runner.run_over_network(
        repo, "ls-remote", "--symref", "--", remote, "HEAD", seconds=PATIENT_SECONDS
    )
    found = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", lines)
    return found[1] if found else None


def _batches(refspecs: Sequence[str]) -> Iterator[Sequence[str]]:
    return (refspecs[start : start + _AT_ONCE] for start in range(0, len(refspecs), _AT_ONCE))


def fetch(repo: Repo, remote: str, refspecs: Sequence[str], seconds: float = PATIENT_SECONDS) -> None:
    """Fetch exactly these refspecs, with no tags, pruning or submodules."""
    args = ["fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head"]
    for batch in _batches(refspecs):
        runner.run_over_network(
            repo, *args, "--no-auto-gc", "--refmap=", "--", remote, *batch, seconds=seconds
        )


def push(repo: Repo, remote: str, refspecs: Sequence[str], *options: str) -> None:
    """Push exactly these refspecs, with no tags or submodules."""
    args = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", *options]
    for batch in _batches(refspecs):
        runner.run_over_network(repo, *args, "--", remote, *batch, seconds=PATIENT_SECONDS)


def replace(repo: Repo, remote: str, ref: str, seen: str | None, new: str) -> None:
    """Force-push `new` to a ref, failing unless the remote still has it at `seen`."""
    push(repo, remote, [f"{new}:{ref}"], f"--force-with-lease={ref}:{seen or ''}")
