"""The commit that is being made: its parents, and its message as git will keep it."""

import os
import re
import subprocess
from pathlib import Path

from hippo.git import runner
from hippo.git.locate import Repo

# A hook manager puts a few shells and interpreters between git and us.
_MAX_ANCESTORS = 8


def named_in(repo: Repo, marker: str) -> list[str]:
    """The commits in MERGE_HEAD or REVERT_HEAD."""
    if (repo.git_dir / marker).is_file():
        return (repo.git_dir / marker).read_text(encoding="ascii").split()
    # A reftable repository keeps REVERT_HEAD with its other refs.
    kept = (repo.git_dir / "reftable").exists() and runner.ask(repo, "rev-parse", "-q", "--verify", marker)
    return [kept] if kept else []


def message_in(repo: Repo, file: Path) -> str:
    """Without comments, or the diff that `git commit --verbose` shows."""
    typed = re.split(r"(?m)^\S+ -{24} >8 -{24}\r?$", runner.text(file.read_bytes()))[0]
    return runner.run(repo, "stripspace", "--strip-comments", stdin=typed)


def _process(pid: int) -> tuple[int, list[str]]:
    """Its parent and its arguments."""
    if Path("/proc/self").exists():
        parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
        return int(parent), os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
    shown = subprocess.run(["ps", "-o", "ppid=,args=", "-p", str(pid)], capture_output=True, check=True)
    first, *arguments = os.fsdecode(shown.stdout).split()
    return int(first), arguments


def is_amending() -> bool:
    """git does not tell a commit-msg hook, so this reads the command line of the git that started it."""
    pid = os.getppid()
    for _ in range(_MAX_ANCESTORS):
        try:
            pid, arguments = _process(pid)
        except (OSError, ValueError, subprocess.SubprocessError):
            break
        if Path(arguments[0]).name in ("git", "git-commit"):
            return not {"--am", "--ame", "--amen", "--amend"}.isdisjoint(arguments)
    return False
