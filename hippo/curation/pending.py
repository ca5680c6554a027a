"""Which uncommitted files belong to the brain."""

import re

from hippo import config
from hippo.git import worktree
from hippo.git.worktree import Pending
from hippo.notes.folder import is_note
from hippo.store import Store

_EVENT = rf"{re.escape(config.LEDGER_DIR)}/\d{{4}}/\d\d/[^/.][^/]*\.yaml"
_SESSION = rf"{re.escape(config.SESSIONS_DIR)}/\d{{4}}/\d\d/[^/.][^/]*\.md"


def kind_of(path: str, notes_dir: str) -> str | None:
    """`note`, `event`, `session` or `settings`; None for a file that hippo does not know, and so never commits."""
    if path in (config.TEAM_FILE, f"{config.BRAIN_DIR}/.gitignore"):
        return "settings"
    if re.fullmatch(_EVENT, path):
        return "event"
    if re.fullmatch(_SESSION, path):
        return "session"
    return "note" if is_note(path, notes_dir) else None


def pending_files(store: Store) -> list[Pending]:
    notes_dir = store.settings.notes_dir
    entries = worktree.pending(store.repo, config.BRAIN_DIR, notes_dir)
    return sorted(entry for entry in entries if kind_of(entry.path, notes_dir))
