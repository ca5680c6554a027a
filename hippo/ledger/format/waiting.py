"""Finds the events that the clerk has recorded. They wait in the clone, so that no hook dirties a work tree."""

from pathlib import Path

from hippo import config
from hippo.git.locate import Repo

WAITING_EVENTS_DIR = "hippo/waiting-events"


def waiting_folder(repo: Repo) -> Path:
    """Return the folder of a work tree's waiting events, which outlasts that work tree."""
    if repo.git_dir == repo.common_dir:
        return repo.common_dir / WAITING_EVENTS_DIR / "main"
    return repo.common_dir / WAITING_EVENTS_DIR / "worktrees" / repo.git_dir.name


def waiting_events(repo: Repo) -> dict[str, Path]:
    """Return the file of each event that waits for this work tree, by the path that it will have there.

    The main work tree also takes those of work trees that were removed.
    """
    folders = [waiting_folder(repo)]
    if repo.git_dir == repo.common_dir:
        linked = (repo.common_dir / WAITING_EVENTS_DIR).glob("worktrees/*")
        folders += [folder for folder in linked if not (repo.common_dir / "worktrees" / folder.name).is_dir()]
    return {
        f"{config.LEDGER_DIR}/{file.relative_to(folder).as_posix()}": file
        for folder in folders
        for file in sorted(folder.glob("*/*/*.yaml"))
    }
