"""Finds where two lines of work were brought together in a way that may have followed a rename."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hippo.git import runner
from hippo.git.cat_file import read_objects
from hippo.git.locate import Repo

# A rebase or squash leaves no link to its source, so this many recent commits on each side are compared.
_RECENT = 100
_LOG = ("log", "--no-show-signature", "--no-renames", "--no-follow", "-z", "--format=%x01%H %P")


class Join(NamedTuple):
    """A merge, rebase, squash, cherry-pick or applied stash that combined two commits."""

    ours: str
    theirs: str
    result: str | None = None
    """The resulting commit, or None if it has not been committed."""


class _CommitPaths(NamedTuple):
    """A commit with its parents and the paths that it changed."""

    sha: str
    parents: list[str]
    changes: dict[str, str]
    """git's status letters by path. A merge has one letter for each parent."""

    def paths(self, status: str) -> set[str]:
        return {path for path, letters in self.changes.items() if letters == status}


def _log(repo: Repo, folder: str, *args: str) -> list[_CommitPaths]:
    """Run `git log` on a folder, without rename detection, and parse its commits."""
    listed = runner.ask(repo, *_LOG, "--name-status", "--ignore-missing", *args, "--", folder) or ""
    commits = []
    for entry in listed.split("\x01")[1:]:
        heading, _, rest = entry.partition("\0")
        sha, *parents = heading.split()
        fields = rest.strip("\0\n").split("\0")
        commits.append(_CommitPaths(sha, parents, dict(zip(fields[1::2], fields[::2], strict=False))))
    return commits


def find_renames(repo: Repo, start: str, end: str, folder: str) -> dict[str, str]:
    """Map old to new paths for the files that git takes `end` to have renamed since it left `start`."""
    options = ("-r", "-z", "-M", "--name-status", "--diff-filter=R", "--merge-base")
    fields = (runner.ask(repo, "diff-tree", *options, start, end, "--", folder) or "").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def was_moved_unchanged(repo: Repo, start: str, end: str, old: str, new: str) -> bool:
    """Tell whether some commit in `start..end` renames the file and changes nothing in it."""
    options = ("--no-show-signature", "--format=%H", "-M100%", "--diff-filter=R")
    return bool(runner.ask(repo, "log", *options, f"{start}..{end}", "--", old, new))


def text_at(repo: Repo, commit: str, path: str) -> str | None:
    """Return a file's text in a commit, or None if it is not there."""
    return runner.ask(repo, "cat-file", "blob", f"{commit}:{path}")


def path_history(repo: Repo, path: str) -> list[str]:
    """Return the path, followed by the file's earlier paths in HEAD's history."""
    found, start = [path], repo.head
    while start:
        adding = ("log", "--no-show-signature", "--no-renames", "--no-follow", "--diff-filter=A", "-1")
        commit = runner.ask(repo, *adding, "--format=%H", start, "--", found[-1])
        moved = find_renames(repo, f"{commit}^", commit, ".") if commit else {}
        former = [old for old, new in moved.items() if new == found[-1]]
        found += former
        start = f"{commit}^" if former else None
    return found


def file_versions(repo: Repo, paths: Sequence[str], *revisions: str) -> Iterator[tuple[str, str]]:
    """Yield each of these commits that changed a file, with its text there, newest first.

    `paths` are the names that the file has had.
    """
    listed = runner.ask(repo, "rev-list", "--ignore-missing", *revisions, "--", *paths) or ""
    for commit in listed.split():
        texts = (text_at(repo, commit, path) for path in paths)
        if (text := next((text for text in texts if text is not None), None)) is not None:
            yield commit, text


def missing_from_work_tree(repo: Repo, head: str, folder: str) -> list[str]:
    """Return the files in the folder that are in `head` and not in the work tree."""
    options = ("-z", "--no-renames", "--name-only", "--diff-filter=D")
    return (runner.ask(repo, "diff-index", *options, head, "--", folder) or "").split("\0")[:-1]


def uncommitted_files(repo: Repo, head: str, folder: str) -> list[str]:
    """Return the staged or untracked files in the folder that are not in `head`."""
    options = ("-z", "--no-renames", "--name-only", "--diff-filter=A")
    staged = runner.ask(repo, "diff-index", *options, head, "--", folder) or ""
    untracked = runner.ask(repo, "ls-files", "-z", "--others", "--", folder) or ""
    return (staged + untracked).split("\0")[:-1]


def incoming_commits(repo: Repo) -> list[str]:
    """Return the commits that an uncommitted merge or squash is bringing into the work tree."""
    for name in ("MERGE_HEAD", "SQUASH_MSG"):
        with suppress(FileNotFoundError):
            text = runner.decode_output((repo.git_dir / name).read_bytes())
            found = re.findall(r"(?m)^(?:commit )?([0-9a-f]{40,64})\b", text)
            return found if name == "MERGE_HEAD" else found[:1]
    return []


def committed_joins(repo: Repo, head: str, since: str | None, folder: str) -> list[Join]:
    """Return the joins that `head` reaches and `since` does not, and that may concern the folder, oldest first."""
    # git stops where the folder began, and so would walk the whole history for one that never did.
    if not since and not any(read_objects(repo, [f"{head}:{folder}"])):
        return []
    commits = _log(repo, folder, "-c", "--remove-empty", head, *([f"^{since}"] if since else []))
    found = [
        Join(commit.parents[0], other, commit.sha)
        for commit in commits
        # The file is new to one parent, and yet is not as the other has it.
        if any({"A", "M"} <= set(letters) for letters in commit.changes.values())
        for other in commit.parents[1:]
    ]
    plain = [commit for commit in commits if len(commit.parents) == 1][:_RECENT]
    found += _replays(repo, head, plain, folder)
    age = {commit.sha: position for position, commit in enumerate(commits)}
    return sorted(set(found), key=lambda join: -age[str(join.result)])


def _replays(repo: Repo, head: str, commits: list[_CommitPaths], folder: str) -> Iterator[Join]:
    """Pair commits with those on other branches or in a reflog that they may rebase, squash or pick."""
    renaming = [commit for commit in commits if commit.paths("A") and commit.paths("D")]
    editing = [commit for commit in commits if commit.paths("M")]
    if not (renaming or editing):
        return
    elsewhere = ("--branches", "--remotes", "--reflog", f"^{head}")
    sources = _log(repo, folder, "--no-merges", f"--max-count={_RECENT}", *elsewhere)
    if not sources:
        return
    listed = runner.ask(repo, "ls-tree", "-r", "-z", "--name-only", head, "--", folder) or ""
    head_paths = set(listed.split("\0"))
    for source in sources:
        for commit in renaming:
            if source.paths("A") & commit.paths("A") or source.paths("D") & commit.paths("D"):
                yield Join(commit.parents[0], source.sha, commit.sha)
        if editing and (gone := source.paths("M") - head_paths):
            new_paths = {
                new for old, new in find_renames(repo, source.sha, head, folder).items() if old in gone
            }
            new_paths = {name for new_path in new_paths for name in path_history(repo, new_path)}
            for commit in editing:
                if new_paths & commit.paths("M"):
                    yield Join(commit.parents[0], source.sha, commit.sha)
