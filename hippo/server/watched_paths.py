"""Lists the paths that decide what a server keeps: HEAD, the team's settings, notes, events, packs and history."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from hippo import config
from hippo.git import runner
from hippo.git.locate import Repo
from hippo.ledger.format.waiting import WAITING_EVENTS_DIR
from hippo.store import Store

if TYPE_CHECKING:
    from hippo.server.watcher import Watches

_GIT_STATE = ("refs", "reftable", "info", "logs/refs", "rebase-merge", "rebase-apply")


def _is_git_state(name: str) -> bool:
    """Return False for the files that an idle `git status` or `git fetch` writes."""
    return not name.endswith(".lock") and name != "FETCH_HEAD"


def _is_content(name: str) -> bool:
    """Return False for hidden files, such as an editor's, except those that git reads."""
    return not name.startswith(".") or name.startswith(".git")


def _git_settings_files(repo: Repo) -> set[Path]:
    """Return the files outside the work tree that git takes settings and ignore rules from, or would if they existed."""
    folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    named = [f"{folder}/git/config", f"{folder}/git/ignore", "~/.gitconfig", "/etc/gitconfig"]
    named += filter(None, map(os.environ.get, ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_GRAFT_FILE")))
    fields = runner.run(repo, "config", "--list", "--show-origin", "-z").split("\0")
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        file = origin.removeprefix("file:")
        if origin.startswith("file:"):
            named.append(file)
        if key == "core.excludesfile":
            named.append(value)
        elif key.startswith(("include.", "includeif.")):
            named.append(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    return {repo.root / os.path.expanduser(name) for name in named if name != os.devnull}


def add_repository(watches: "Watches", start: Path, store: Store) -> None:
    """Watch what a store that was opened at `start` reads of its repository, apart from the code."""
    repo = store.repo
    watches.add_file(start)
    for folder in (store.cwd, *store.cwd.parents):
        if folder.is_relative_to(repo.root):
            watches.add_file(folder / ".git")
    for folder in {repo.git_dir, repo.common_dir}:
        watches.add_folder(folder, _is_git_state)
        for name in _GIT_STATE:
            watches.add_tree(folder / name, _is_git_state)
    watches.add_folder(repo.common_dir / "worktrees", _is_git_state)
    watches.add_tree(repo.common_dir / WAITING_EVENTS_DIR, _is_content)
    for file in _git_settings_files(repo):
        watches.add_file(file)

    watches.add_file(repo.root / config.TEAM_FILE)
    for name in (store.settings.notes_dir, config.LEDGER_DIR, config.PACKS_DIR):
        watches.add_tree(repo.root / name, _is_content)
        for folder in Path(name).parents:
            watches.add_file(repo.root / folder / ".gitignore")
