"""Shows and edits the two settings files, keeping their comments and layout."""

import json
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hippo import config, files
from hippo.config import KEYS
from hippo.errors import HippoError, Malformed
from hippo.packs.format.theme_choice import load_theme
from hippo.redact import redact_credentials
from hippo.store import Store


@dataclass(frozen=True)
class Setting:
    """One setting's value, and where that comes from."""

    key: str
    value: Any
    source: str
    """`team`, `user` or `default`."""


@dataclass(frozen=True)
class Configuration:
    """The result of `hippo config show`."""

    settings: tuple[Setting, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class SettingChange:
    """The result of changing one setting."""

    key: str
    old: Any
    new: Any
    """None where the file does not set the key."""
    path: str
    changed: bool
    warnings: tuple[str, ...] = ()


def _file(store: Store, *, team: bool) -> tuple[Path, str]:
    if team:
        return store.path(config.TEAM_FILE), config.TEAM_FILE
    # Resolved, because a user's own file is often a link into their dotfiles.
    return (store.home / config.USER_FILE).resolve(), f"$HIPPO_HOME/{config.USER_FILE}"


def _table(store: Store, *, team: bool) -> dict[str, Any]:
    return store.team_table() if team else config.read_table(*_file(store, team=team))


def _unknown(key: str) -> HippoError:
    from difflib import get_close_matches

    if key == "format":
        return HippoError("format is hippo's own record of the file format", "leave it as it is")
    close = get_close_matches(key, KEYS, 1)
    return HippoError(
        f"there is no setting called {key!r}",
        f"did you mean {close[0]}?" if close else "`hippo config show` lists the settings",
    )


def _redacted(value: Any) -> Any:
    """Return a setting's value with its credentials redacted."""
    if isinstance(value, str):
        return redact_credentials(value, waivers=False).text
    if isinstance(value, dict):
        return {name: _redacted(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_redacted_item(value[:at], item) for at, item in enumerate(value))
    return value


def _redacted_item(before: Sequence[Any], item: Any) -> Any:
    """Redact an item of a list. In a command, the arguments before it can show that it is a password."""
    if not isinstance(item, str):
        return _redacted(item)
    start = "".join(f"{each} " for each in before)
    lead, whole = _redacted(start), _redacted(start + item)
    return _redacted(whole.removeprefix(lead) if whole.startswith(lead) else item)


def _for_display(change: SettingChange) -> SettingChange:
    return replace(change, old=_redacted(change.old), new=_redacted(change.new))


def show_settings(store: Store, key: str | None = None) -> Configuration:
    """Return every setting, or one, with its value and source. Credentials are redacted."""
    if key is not None and key not in KEYS:
        raise _unknown(key)
    settings, warnings = [], []
    for team in [KEYS[key].team] if key else [True, False]:
        table, name = _table(store, team=team), _file(store, team=team)[1]
        values, unknown = config.check_values(table, name, team=team)
        source = "team" if team else "user"
        settings += [
            Setting(k, _redacted(value), source if k in table else "default") for k, value in values.items()
        ]
        warnings += unknown
    return Configuration(
        tuple(setting for setting in settings if key in (None, setting.key)), tuple(warnings)
    )


def _typed(key: str, value: Any) -> Any:
    """Parse text from a command line as this key's value: as JSON, unless the key holds text."""
    default = KEYS[key].default
    if not isinstance(value, str) or default is None or isinstance(default, str):
        return list(value) if isinstance(value, tuple) else value
    try:
        if isinstance(default, dict) and "=" in value:
            return tomllib.loads(f"value = {value}")["value"]
        return json.loads(value.lower() if isinstance(default, bool) else value)
    except (ValueError, RecursionError):
        return value


def _next_value(key: str, action: str, old: Any, value: Any) -> Any:
    if action == "set":
        return _typed(key, value)
    if not KEYS[key].is_list:
        raise HippoError(f"{key} is not a list", f"use `hippo config set {key} VALUE`")
    if not isinstance(old, list | None):
        return old
    listed = old or []
    if action == "add":
        # A command may well repeat an argument; the other lists are sets.
        return listed if value in listed and not key.endswith("_command") else [*listed, value]
    if value not in listed:
        raise HippoError(
            f"{key} does not hold {_redacted(value)!r}", f"`hippo config show {key}` lists what it holds"
        )
    return [item for item in listed if item != value]


def change_setting(
    store: Store, action: str, key: str, value: Any, confirm: Callable[[SettingChange], bool] | None
) -> SettingChange:
    """Set, unset, add to or remove from a setting, once `confirm` agrees.

    A file with an invalid value can still be fixed this way.
    """
    if action not in ("set", "unset", "add", "remove"):
        raise HippoError(f"{action!r} is not a change to a setting", "choose from set, unset, add, remove")
    if key == "format" or (key not in KEYS and action != "unset"):
        raise _unknown(key)
    team = KEYS[key].team if key in KEYS else True
    if action == "unset":
        # A misspelt or misplaced key is removed from whichever file has it.
        holders = [side for side in (team, not team) if _holds(store, key, team=side)]
        if not holders and key not in KEYS:
            raise _unknown(key)
        team = holders[0] if holders else team
    path, name = _file(store, team=team)
    if team and not store.is_set_up:
        raise HippoError("hippo is not set up in this repository", "run `hippo init` first")
    if team and (brain := store.borrowed):
        raise HippoError(f"the team's settings cannot be changed here: {brain.reason}", brain.remedy)

    def plan() -> SettingChange:
        old = config.read_table(path, name).get(key)
        new = None if action == "unset" else _valid(store, key, _next_value(key, action, old, value))
        moved = key == "notes_dir" and new != old
        warnings = ("the notes stay where they are; move them with `git mv`",) if moved else ()
        return SettingChange(key, old, new, name, new != old or type(new) is not type(old), warnings)

    planned = plan()
    if planned.changed and confirm and not confirm(_for_display(planned)):
        raise HippoError("nothing was changed", "answer yes, or pass --yes, to write the setting")
    with store.lock(personal=not team):
        planned = plan()
        if planned.changed:
            _write(path, key, planned.new, action, value)
    return _for_display(planned)


def _holds(store: Store, key: str, *, team: bool) -> bool:
    try:
        _file(store, team=team)
    except HippoError:
        return False
    return key in _table(store, team=team)


def _valid(store: Store, key: str, value: Any) -> Any:
    try:
        parsed = KEYS[key].parse(value)
    except Malformed as error:
        raise HippoError(
            f"that is not a value for {key}: {_redacted(str(error))}", "nothing was changed; give another"
        ) from None
    if key in ("notes_dir", "log_path"):
        store.path(parsed)
    if key == "theme":
        load_theme(store, parsed)
    return value


def _write(path: Path, key: str, new: Any, action: str, item: Any) -> None:
    import tomlkit

    text = files.read_text(path) if path.exists() else ""
    document: Any = tomlkit.parse(files.normalise_newlines(text))
    if new is None:
        del document[key]
    elif action == "add" and key in document:
        document[key].append(item)
    elif action == "remove":
        while item in document[key]:
            document[key].remove(item)
    else:
        document[key] = new
    written = tomlkit.dumps(document)
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    files.write_text(path, bom + (written.replace("\n", "\r\n") if "\r\n" in text else written))
