"""Finds the uncommitted files that belong to the brain."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from hippo import config
from hippo.errors import Malformed
from hippo.git import worktree
from hippo.git.worktree import FileStatus
from hippo.notes.format.folder import is_note, team_folder
from hippo.notes.format.twins import has_random_name
from hippo.store import Store

_PATTERNS = {
    "event": rf"{re.escape(config.LEDGER_DIR)}/\d{{4}}/\d\d/[^/.][^/]*\.yaml",
    "session": rf"{re.escape(config.SESSIONS_DIR)}/\d{{4}}/\d\d/[^/.][^/]*\.md",
    "receipt": rf"{re.escape(config.RECEIPTS_DIR)}/[^/.][^/]*\.yaml",
    "proposal": rf"{re.escape(config.PROPOSALS_DIR)}/[^/.][^/]*\.md",
    "report": rf"{re.escape(config.REPORTS_DIR)}/[^/.][^/]*\.md",
    "brief": rf"{re.escape(config.BRIEFS_DIR)}/[^/.][^/]*\.md",
    "pack file": rf"{re.escape(config.PACKS_DIR)}(?:/[^/.][^/]*)+/(?:[^/.][^/]*\.(?i:md|markdown|toml)|origin\.yaml|(?i:licen[cs]e(?:\.txt)?))",
}
COUNTED = ("note", *_PATTERNS)


def kind_of(path: str, notes_dir: str) -> str | None:
    """Return `settings` or one of COUNTED_KINDS, or None for a file that hippo never commits."""
    if path in (config.TEAM_FILE, config.ATTRIBUTES_FILE, f"{config.BRAIN_DIR}/.gitignore"):
        return "settings"
    if is_note(path, notes_dir):
        return "note"
    return next((kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, path)), None)


def pending_files(store: Store) -> list[FileStatus]:
    """Return the brain files with uncommitted changes, sorted by path."""
    notes_dir = store.settings.notes_dir
    entries = worktree.read_status(store.repo, config.BRAIN_DIR, notes_dir, with_ignored=True)
    excludes = store.settings.excludes_note
    own = [entry for entry in entries if kind_of(entry.path, notes_dir) and not excludes(entry.path)]
    by_chance = _ignored_by_chance(store, [entry.path for entry in own if entry.staged == "!"])
    return sorted(
        [
            *(entry for entry in own if entry.staged != "!"),
            *(FileStatus(path, "?", "?") for path in by_chance),
        ]
    )


def _is_named_by_hippo(store: Store, path: str) -> bool:
    """Tell whether a file is a note that has its own random id in its name. A word can look like such an id."""
    if not is_note(path, store.settings.notes_dir):
        return False
    folder = team_folder(store)
    try:
        note_id = folder.keys(path).get("id")
    except (Malformed, OSError):
        return False
    return has_random_name(folder.name_of(path), note_id)


def _ignored_by_chance(store: Store, paths: Sequence[str]) -> list[str]:
    """Return those of these ignored files that hippo named after a title, and that a rule for code happens to match.

    Such a rule, as `*secret*` is, also ignores the name with another suffix and in another folder.
    """
    probes = {f"{PurePosixPath(path).stem}.x": path for path in paths if _is_named_by_hippo(store, path)}
    if not probes or hiding_rule(store):
        return []
    return [probes[probe] for probe in worktree.ignoring_rules(store.repo, list(probes))]


def ignored_pack_files(store: Store) -> list[str]:
    """Return the pack files that git ignores.

    Rules written for code, such as `tests/` or `*.toml`, match a pack's files too.
    """
    if not (store.repo.root / config.PACKS_DIR).is_dir():
        return []
    ignored = worktree.filter_ignored(store.repo, [config.PACKS_DIR])
    return sorted(path for path in ignored if kind_of(path, store.settings.notes_dir))


def hiding_rule(store: Store) -> tuple[str, str] | None:
    """Return a brain folder whose new files git ignores, and the rule that does it, or None.

    The rules are tried on made-up names, which git does not track.
    """
    probes = {
        config.BRAIN_DIR: "hippo.toml",
        store.settings.notes_dir: "a.md",
        config.LEDGER_DIR: "2000/01/a.yaml",
    }
    folders = {f"{folder}/{name}": folder for folder, name in probes.items()}
    rules = worktree.ignoring_rules(store.repo, list(folders))
    return next(((folder, rules[path]) for path, folder in folders.items() if path in rules), None)
