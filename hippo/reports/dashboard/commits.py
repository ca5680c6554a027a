"""Finds the commits that the page names, with their authors, and the commits that wrote each note's file."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from hippo import times
from hippo.git import runner
from hippo.index.commit_index import Commit, CommitIndex
from hippo.reports.dashboard.forge import Forge


class ShownCommit(NamedTuple):
    """A commit as the page shows it. One that is not in this history has only its id."""

    sha: str
    title: str = ""
    author: str = ""
    time: str = ""
    linked: bool = False
    """Whether the forge has it."""


class FileHistory(NamedTuple):
    """The commit that added a file, under any name, and the latest one that edited it since."""

    added: Commit
    edited: Commit | None


def find_commit(history: CommitIndex, sha: str) -> Commit | None:
    """Return the commit that an id or its start names, or None if it does not name exactly one."""
    found = history.find_by_prefix(sha.lower()) if len(sha) >= 7 else []
    return found[0] if len(found) == 1 else None


def show_commits(history: CommitIndex, forge: Forge, shas: Iterable[str]) -> dict[str, ShownCommit]:
    """Map each of these ids, which may be abbreviated, to its commit. One git command reads all the authors."""
    found = {sha: find_commit(history, sha) for sha in set(shas)}
    authors = {}
    if known := "".join(f"{commit.sha}\n" for commit in found.values() if commit):
        options = ["--no-walk=unsorted", "--stdin", "--no-show-signature", "--no-notes", "--format=%H %aN"]
        for line in runner.run(history.repo, "log", *options, stdin=known).split("\n"):
            sha, _, author = line.partition(" ")
            authors[sha] = author

    def shown(commit: Commit) -> ShownCommit:
        time = times.iso_from_epoch(commit.authored)
        return ShownCommit(commit.sha, commit.title, authors[commit.sha], time, forge.has_commit(commit.sha))

    return {sha: shown(commit) if commit else ShownCommit(sha) for sha, commit in found.items()}


def file_histories(history: CommitIndex, paths: Collection[str]) -> dict[str, FileHistory]:
    """Return the history of each of these files that some commit here has added."""
    changes = history.changes_to(paths)
    known = set(paths)
    while earlier := {old for _, _, _, old in changes if old} - known:
        known |= earlier
        changes += history.changes_to(earlier)
    commits = history.by_row({row for row, *_ in changes})
    found: dict[str, FileHistory] = {}
    for row, status, path, old in sorted(changes, key=lambda change: change[0]):
        commit = commits[row]
        # A merge repeats the changes that it brings in.
        if commit.is_merge and path in found:
            continue
        if status == "A":
            found[path] = FileHistory(commit, None)
        elif status == "M" and path in found:
            found[path] = FileHistory(found[path].added, commit)
        elif old in found:
            found[path] = found[old]
    return found
