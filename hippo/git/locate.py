"""Finds the repository and HEAD with one plain `git rev-parse`."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo import files
from hippo.errors import HippoError

# git sets these for its hooks. They would point a command for any other repository at the wrong one.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
HOOK_INDEX_PREFIX = "hippo-commit-index-"
"""The start of the name of the index file that the hooks of hippo's own commits are given."""


class NoRepository(HippoError):
    """There is no usable repository here. Commands that need none catch this and carry on."""


class Repo(NamedTuple):
    """The paths of a repository, and its HEAD at the time when it was located."""

    root: Path
    git_dir: Path
    common_dir: Path
    index_file: Path
    """The index in use, which is a temporary one inside a hook of `git commit -a` or `git commit PATH`."""
    head: str | None
    """None before the first commit."""
    locating_variables: tuple[tuple[str, str], ...] = ()
    """GIT_DIR and related variables, set only where git would not find this repository from `root`."""
    has_replacements: bool = False
    """Whether `git replace` has been used here."""

    @property
    def in_own_hook(self) -> bool:
        """Tell whether this process was started by a hook of a commit that hippo is still making."""
        return self.index_file.name.startswith(HOOK_INDEX_PREFIX) and self.index_file.exists()

    def shallow_commits(self) -> frozenset[str]:
        """Return the commits at which a shallow clone's history is cut."""
        path = self.common_dir / "shallow"
        return frozenset(path.read_text(encoding="ascii").split()) if path.exists() else frozenset()

    def is_partial(self) -> bool:
        """Tell whether this is a partial clone, or a copy of one, and so may lack old files."""
        return any((self.common_dir / "objects" / "pack").glob("*.promisor"))

    def work_trees(self) -> list[Path]:
        """Return the clone's work trees, the main one first, including deleted ones that git has yet to prune."""
        roots = [self.common_dir.parent] if self.common_dir.name == ".git" else []
        roots.append(self.root)
        for link in sorted(self.common_dir.glob("worktrees/*/gitdir")):
            with suppress(OSError):
                # The path is relative where `worktree.useRelativePaths` is set.
                dot_git = link.parent / os.fsdecode(link.read_bytes()).rstrip("\r\n")
                roots.append(Path(os.path.realpath(dot_git.parent)))
        return list(dict.fromkeys(roots))

    def require_head(self) -> str:
        """Return HEAD's commit id, or raise an error if there are no commits."""
        if self.head is None:
            raise HippoError("this repository has no commits yet", "make a commit, then run this again")
        return self.head


_located_ahead: list[Repo] = []


def git_program() -> str:
    """Return the full path of the user's git."""
    if program := files.find_program("git"):
        return program
    raise NoRepository("git is not installed, or not on PATH", "install git 2.34 or later")


def unlocated_environment() -> dict[str, str]:
    """Return our environment without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING}


def locate_ahead() -> Repo:
    """Find the repository here as a command starts, and keep it as the answer to the next `locate(None)`."""
    _located_ahead[:] = [locate(None)]
    return _located_ahead[0]


def locate(start: Path | None) -> Repo:
    """Find the repository that holds `start`, or with None the one that git would use here."""
    if start is None and _located_ahead:
        return _located_ahead.pop()
    if start is not None and not start.is_dir():
        raise HippoError(f"{start} is not a folder", "name a folder inside a git repository")
    named = start is None and "GIT_WORK_TREE" in os.environ and "GIT_DIR" in os.environ
    env = {**(os.environ if named else unlocated_environment()), "LC_ALL": "C"}
    paths = ["--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"]
    # Between the two `--not`, each replacement is printed after a caret, which tells it from HEAD.
    replacements = ["--not", f"--glob={os.environ.get('GIT_REPLACE_REF_BASE', 'refs/replace/')}*", "--not"]
    command = [git_program(), "rev-parse", *paths, *replacements, "--quiet", "--verify", "HEAD"]
    done = subprocess.run(
        command, cwd=start, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    lines = os.fsdecode(done.stdout).removesuffix("\n").split("\n")
    if len(lines) < 3:
        raise _refusal(os.fsdecode(done.stderr).strip())
    if lines[0].startswith("--"):
        raise HippoError("this git is too old for hippo", "install git 2.34 or later")
    root, git_dir, common_dir = (Path(os.path.realpath(line)) for line in lines[:3])
    index_file = Path(os.path.realpath(os.environ.get("GIT_INDEX_FILE") or git_dir / "index"))
    if index_file.parent != git_dir:
        index_file = git_dir / "index"
    variables = {}
    if named or not (root / ".git").exists():
        variables = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}
        if "GIT_COMMON_DIR" in env:
            variables["GIT_COMMON_DIR"] = str(common_dir)
    head = next((line for line in lines[3:] if not line.startswith("^")), None)
    has_replacements = any(line.startswith("^") for line in lines[3:])
    return Repo(root, git_dir, common_dir, index_file, head, tuple(variables.items()), has_replacements)


def _refusal(reason: str) -> HippoError:
    """Turn git's reason for not opening a repository into an error with a hint."""
    if "not a git repository" in reason:
        return NoRepository("this is not a git repository", "change to a clone, or run `git init` here")
    if "work tree" in reason:
        return NoRepository(
            "there is no work tree here", "run hippo in a checkout, not in a bare repository or in .git"
        )
    first = reason.partition("\n")[0].removeprefix("fatal: ")
    return HippoError(f"git cannot open this repository: {first}", "run `git status` for git's own advice")
