"""Inspects the commit that is being made: its parents, and its message as git will keep it."""

import os
import re
import subprocess
from itertools import pairwise
from pathlib import Path

from hippo import files
from hippo.git import runner
from hippo.git.locate import Repo
from hippo.git.worktree import read_root_ref

# A hook manager puts a few shells and interpreters between git and us.
_MAX_ANCESTORS = 8


def merge_heads(repo: Repo) -> list[str]:
    """Return the commits that are being merged. MERGE_HEAD is a file however refs are stored."""
    file = repo.git_dir / "MERGE_HEAD"
    return file.read_text(encoding="ascii").split() if file.is_file() else []


def revert_head(repo: Repo) -> str | None:
    """Return the commit that is being reverted."""
    return read_root_ref(repo, "REVERT_HEAD")


def read_message(repo: Repo, file: Path) -> str:
    """Return the text of a message file, which is in UTF-8 or else in the user's i18n.commitEncoding."""
    data = file.read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        encoding = runner.ask(repo, "config", "i18n.commitEncoding") or "utf-8"
    try:
        return data.decode(encoding, "replace")
    except LookupError:
        return runner.decode_output(data)


def message_in(repo: Repo, file: Path) -> str:
    """Return the message that git will keep of the file that it gave to a commit-msg hook."""
    typed = re.split(r"(?m)^\S+ -{24} >8 -{24}\r?$", read_message(repo, file))[0]
    options = ["--strip-comments"] if _strips_comments(repo) else []
    return runner.run(repo, "stripspace", *options, stdin=typed)


def _strips_comments(repo: Repo) -> bool:
    """Tell whether git drops the lines that start with `#`. By default it does only after an editor."""
    mode = runner.ask(repo, "config", "commit.cleanup") or "default"
    for argument, following in pairwise([*_git_arguments(), ""]):
        if argument == "--cleanup":
            mode = following
        elif argument.startswith("--cleanup="):
            mode = argument.removeprefix("--cleanup=")
    if mode == "default":
        # This is how git tells a hook that no editor was opened.
        return os.environ.get("GIT_EDITOR") != ":"
    return mode == "strip"


def _process(pid: int) -> tuple[int, list[str]]:
    """Return a process's parent id and its arguments."""
    if Path("/proc/self").exists():
        parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
        return int(parent), os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
    shown = subprocess.run(
        [files.require_program("ps"), "-o", "ppid=,args=", "-p", str(pid)], capture_output=True, check=True
    )
    first, *arguments = os.fsdecode(shown.stdout).split()
    return int(first), arguments


def _git_arguments() -> list[str]:
    """Return the command line of the git that started this hook, or nothing where it cannot be read."""
    pid = os.getppid()
    for _ in range(_MAX_ANCESTORS):
        try:
            pid, arguments = _process(pid)
        except (OSError, ValueError, subprocess.SubprocessError):
            break
        if Path(arguments[0]).name in ("git", "git-commit"):
            return arguments
    return []


def is_amending() -> bool:
    """Tell whether the commit replaces HEAD, which git does not tell a commit-msg hook."""
    return not {"--am", "--ame", "--amen", "--amend"}.isdisjoint(_git_arguments())
