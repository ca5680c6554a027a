"""Finds the events that the clerk has recorded. They wait in the clone, so that no hook dirties a work tree."""

from contextlib import suppress
from pathlib import Path

from hippo import config
from hippo.git.locate import Repo
from hippo.ledger.format.events import Event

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


def branch_file(file: Path) -> Path:
    """Return the file beside a waiting event that names the branch on which it was recorded."""
    return file.with_suffix(".branch")


def recorded_branch(file: Path) -> str | None:
    """Return the branch on which a waiting event was recorded, or None for a detached HEAD."""
    with suppress(FileNotFoundError):
        return branch_file(file).read_text("utf-8")
    return None


def stop_waiting(file: Path) -> None:
    """Delete a waiting event that the work tree now has."""
    file.unlink(missing_ok=True)
    branch_file(file).unlink(missing_ok=True)


def subjects_built_on(event: Event) -> list[str]:
    """Return an event's subject, and the tasks that it names."""
    return [event.subject, *filter(None, [event.data.get("task"), *(event.data.get("deps") or ())])]
