"""Creates the brain's files, and overwrites none."""

from dataclasses import dataclass

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git import worktree
from hippo.notes.format.note import SUFFIXES
from hippo.private_files import ignore_private_files
from hippo.store import Store

_IMPORT = (
    f"{config.BRAIN_DIR}/hippo.db is hippo-memory's, and is left alone; to bring its memories here, run"
    f" `hippo import {config.BRAIN_DIR}`, or `hippo import FILE` on its JSON export"
)


@dataclass(frozen=True)
class Initialised:
    """The result of `hippo init`."""

    created: tuple[str, ...]
    notes_dir: str
    warnings: tuple[str, ...]


def init(store: Store, notes_dir: str | None = None, entry_note: str | None = None) -> Initialised:
    """Create those of the brain's files and folders that are missing."""
    if store.path(config.BRAIN_DIR) == store.home:
        raise HippoError(
            f"this repository's {config.BRAIN_DIR}/ is $HIPPO_HOME, which holds your private files",
            "set HIPPO_HOME to a folder outside the repository",
        )
    store.require_readable_brain()
    with store.lock():
        store.reread_settings()
        chosen = _chosen(store, notes_dir, entry_note)
        if brain := store.borrowed:
            # Any of these files would stop `git switch`, or conflict with the team's in a merge.
            return Initialised((), store.settings.notes_dir, (f"{brain.reason}, so it is read from there",))
        wanted = {
            f"{config.BRAIN_DIR}/.gitignore": files.read_template("starter/gitignore"),
            config.ATTRIBUTES_FILE: files.read_template("starter/gitattributes"),
        }
        directory = chosen.get("notes_dir", store.settings.notes_dir)
        if "entry_note" in chosen:
            wanted[f"{directory}/{chosen['entry_note']}"] = files.read_template("starter/entry.md")
        if not store.is_set_up:
            wanted[config.TEAM_FILE] = _settings_text(chosen)
        # Every path is checked before anything is written.
        missing = [path for path in wanted if not store.path(path).exists()]
        remade = [f"{directory}/"] if store.is_set_up and not store.path(directory).exists() else []
        ignore_private_files(store)
        store.path(directory).mkdir(parents=True, exist_ok=True)
        for path in missing:
            files.write_text(store.path(path), wanted[path])
        store.reread_settings()
    warnings = ignored_warning(store)
    if (store.repo.root / config.BRAIN_DIR / "hippo.db").exists():
        warnings.append(_IMPORT)
    return Initialised((*remade, *missing), directory, tuple(warnings))


def ensure_set_up(store: Store) -> list[str]:
    """Set the brain up with the defaults, if this is the first write, and return what to tell the user."""
    store.require_readable_brain()
    if store.is_set_up:
        return []
    return [f"created {config.BRAIN_DIR}/ with the default settings", *init(store).warnings]


def ignored_warning(store: Store) -> list[str]:
    """Return a warning, in a list, if git ignores the whole brain."""
    if worktree.is_ignored(store.repo, config.TEAM_FILE):
        return [
            f"git ignores {config.BRAIN_DIR}/, so teammates will not get it; add `!{config.BRAIN_DIR}/` to .gitignore"
        ]
    return []


def _chosen(store: Store, notes_dir: str | None, entry_note: str | None) -> dict[str, str]:
    chosen = {}
    try:
        if notes_dir is not None:
            chosen["notes_dir"] = config.KEYS["notes_dir"].parse(store.repo_path(notes_dir))
        if entry_note is not None:
            directory = chosen.get("notes_dir", store.settings.notes_dir)
            name = files.relative_path(entry_note).removeprefix(f"{directory}/")
            chosen["entry_note"] = name if name.lower().endswith(SUFFIXES) else f"{name}.md"
    except Malformed as error:
        raise HippoError(str(error), "name a folder such as docs/notes, and a note inside it") from None
    for key, value in chosen.items():
        if store.is_set_up and getattr(store.settings, key) != value:
            raise HippoError(
                f"hippo is already set up with another {key}, and init overwrites nothing",
                f"run `hippo config set {key} {value}`",
            )
    return chosen


def _settings_text(chosen: dict[str, str]) -> str:
    import tomlkit

    return files.read_template("starter/hippo.toml") + tomlkit.dumps(chosen)
