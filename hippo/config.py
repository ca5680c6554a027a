"""Settings: the team's in `.hippo/hippo.toml`, and the user's in `$HIPPO_HOME/config.toml`.

Anything that names a program is a user setting, because a repository is untrusted input.
"""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hippo import files, globs
from hippo.errors import HippoError, Malformed

FORMAT = 1
BRAIN_DIR = ".hippo"
TEAM_FILE = f"{BRAIN_DIR}/hippo.toml"
ATTRIBUTES_FILE = f"{BRAIN_DIR}/.gitattributes"
USER_FILE = "config.toml"
DEFAULT_NOTES_DIR = f"{BRAIN_DIR}/notes"
LEDGER_DIR = f"{BRAIN_DIR}/ledger"
SESSIONS_DIR = f"{BRAIN_DIR}/sessions"
RECEIPTS_DIR = f"{BRAIN_DIR}/receipts"
PROPOSALS_DIR = f"{BRAIN_DIR}/proposals"
REPORTS_DIR = f"{BRAIN_DIR}/reports"
BRIEFS_DIR = f"{BRAIN_DIR}/briefs"
PACKS_DIR = f"{BRAIN_DIR}/packs"
DREAM_BRANCH = "hippo-dream"
RULES = (
    "undoes-fix",
    "repeats-revert",
    "drops-test",
    "secret",
    "lint",
    "stale-anchor",
    "contradiction",
    "missing-companion",
    "run-tests",
    "relevant-note",
)
LEVELS = ("error", "warning", "notice", "off")
_RECORD_DIRS = ("ledger", "sessions", "briefs", "proposals", "receipts", "reports", "packs")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise Malformed("it must be text in quotes")
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise Malformed("it must be true or false")
    return value


def _positive(value: Any) -> int:
    if type(value) is not int or not 0 < value <= 1_000_000:
        raise Malformed("it must be a whole number from 1 to 1000000")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Malformed('it must be a list of texts, such as ["a", "b"]')
    return tuple(value)


def _patterns(value: Any) -> tuple[str, ...]:
    for pattern in _texts(value):
        globs.expand_braces(pattern)  # Raises for a pattern that would be slow to match.
    return tuple(value)


def _path(value: Any) -> str:
    return files.relative_path(_text(value))


def _paths(value: Any) -> tuple[str, ...]:
    return tuple(map(_path, _texts(value)))


def _optional_path(value: Any) -> str | None:
    return _path(value) if value != "" else None


def _notes_dir(value: Any) -> str:
    path = _path(value)
    taken = (files.is_under(path.lower(), f"{BRAIN_DIR}/{name}") for name in _RECORD_DIRS)
    if path.lower() == BRAIN_DIR or any(taken):
        raise Malformed(f"{path} holds hippo's other records")
    return path


def _markdown_path(value: Any) -> str:
    path = _path(value)
    if not path.endswith(".md"):
        raise Malformed("it must name a .md file")
    return path


def _clock_time(value: Any) -> str:
    if not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", _text(value)):
        raise Malformed('it must be a time of day, such as "03:30"')
    return str(value)


def check_model_name(value: Any) -> str:
    """Return a value that names a program and perhaps its model, or raise Malformed."""
    if not re.fullmatch(r"claude|codex|gemini|(?:claude|codex|gemini|ollama)/\w\S*", _text(value)):
        raise Malformed(
            'it must be "claude", "codex" or "gemini", or a program with a model, as "claude/haiku" or "ollama/qwen3"'
        )
    return str(value)


def _clerk(value: Any) -> bool | str:
    if isinstance(value, bool):
        return value
    try:
        return "model_command" if value == "model_command" else check_model_name(value)
    except Malformed:
        raise Malformed(
            'it must be true, false, "model_command", or a value of `model`, as "codex" or "claude/haiku"'
        ) from None


def _levels(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Malformed('it must give a level by rule, such as {"lint": "warning"}')
    for rule, level in value.items():
        if rule not in RULES:
            raise Malformed(f"{rule!r} is not one of {', '.join(RULES)}")
        if level not in LEVELS:
            raise Malformed(f"the level of {rule} must be one of {', '.join(LEVELS)}")
    return value


class NewerFormat(HippoError):
    """The settings are in a newer format than this release reads, so an edit must not try to fix them."""


class SettingSpec(NamedTuple):
    """The definition of one setting: whether it is the team's, its default, and how its value is checked."""

    team: bool
    default: Any
    parse: Callable[[Any], Any]

    @property
    def is_list(self) -> bool:
        return isinstance(self.default, tuple)


KEYS = {
    "notes_dir": SettingSpec(True, DEFAULT_NOTES_DIR, _notes_dir),
    "notes_exclude": SettingSpec(True, (), _patterns),
    "entry_note": SettingSpec(True, None, _optional_path),
    "required_notes": SettingSpec(True, (), _paths),
    "budget_bytes": SettingSpec(True, 9000, _positive),
    "log_path": SettingSpec(True, f"{BRAIN_DIR}/session-log.md", _markdown_path),
    "sample_tasks": SettingSpec(True, (), _texts),
    "half_life_days": SettingSpec(True, 365, _positive),
    "share_sessions": SettingSpec(True, True, _flag),
    "passes_off": SettingSpec(True, (), _texts),
    "check_levels": SettingSpec(True, {}, _levels),
    "check_exclude": SettingSpec(True, (), _patterns),
    "model": SettingSpec(False, None, check_model_name),
    "model_command": SettingSpec(False, (), _texts),
    "reviewer_command": SettingSpec(False, (), _texts),
    "embed_command": SettingSpec(False, (), _texts),
    "transcript_roots": SettingSpec(False, (), _texts),
    "exclude_roots": SettingSpec(False, (), _texts),
    "share_transcript_words": SettingSpec(False, False, _flag),
    "ingest_interval_minutes": SettingSpec(False, 10, _positive),
    "dream_budget_kb": SettingSpec(False, 500, _positive),
    "dream_at": SettingSpec(False, "03:30", _clock_time),
    "theme": SettingSpec(False, None, _text),
    "registry": SettingSpec(False, None, _text),
    "clerk": SettingSpec(False, False, _clerk),
}


class Settings(NamedTuple):
    """The team settings that commands act on."""

    notes_dir: str
    notes_exclude: tuple[str, ...]
    entry_note: str | None
    required_notes: tuple[str, ...]
    budget_bytes: int
    log_path: str
    share_sessions: bool
    passes_off: tuple[str, ...]
    half_life_days: int
    check_levels: Mapping[str, str]
    check_exclude: tuple[str, ...]
    warnings: tuple[str, ...]

    def excludes_note(self, path: str) -> bool:
        """Return whether `notes_exclude` names a path in the notes folder.

        A pattern is read from that folder, unless it starts with the folder's own path.
        """
        if not self.notes_exclude or not files.is_under(path, self.notes_dir):
            return False
        folder = f"{self.notes_dir}/"
        for pattern in self.notes_exclude:
            from_root = pattern.strip().replace("\\", "/").removeprefix("./").lstrip("/").startswith(folder)
            if globs.matches(pattern, path if from_root else path.removeprefix(folder)):
                return True
        return False


def read_table(path: Path, name: str) -> dict[str, Any]:
    """Read a settings file as `parse_table` does. `name` is how messages refer to it."""
    return parse_table(lambda: files.read_text(path), name)


def parse_table(read: Callable[[], str], name: str) -> dict[str, Any]:
    """Return a settings file's keys, or none if there is no file. Only its format version is checked."""
    import tomllib

    try:
        table = tomllib.loads(files.normalise_newlines(read()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, RecursionError) as error:
        raise HippoError(f"{name} does not load: {error}", f"correct {name} in an editor") from None
    found = table.get("format", FORMAT)
    if type(found) is not int or found < 1:
        raise HippoError(
            f"{name} has format = {found!r}", f"set format = {FORMAT}, without quotes, in {name}"
        )
    if found > FORMAT:
        raise NewerFormat(
            f"{name} has format {found}, and this hippo reads up to format {FORMAT}",
            "upgrade hippo; nothing was changed",
        )
    return table


def check_values(table: Mapping[str, Any], name: str, *, team: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the checked value of every key that belongs in a file, and a warning for each that does not."""
    values = {key: spec.default for key, spec in KEYS.items() if spec.team == team}
    warnings = []
    for key, value in table.items():
        if key in values:
            try:
                values[key] = KEYS[key].parse(value)
            except Malformed as error:
                raise HippoError(
                    f"{key} in {name} is invalid: {error}",
                    f"correct it with `hippo config set {key} VALUE` or `hippo config unset {key}`",
                ) from None
        elif key in KEYS:
            warnings.append(f"{name}: {key} is ignored; it belongs in {USER_FILE if team else TEAM_FILE}")
        elif key != "format":
            warnings.append(f"{name}: unknown key {key}")
    return values, warnings


def team_settings(table: Mapping[str, Any]) -> Settings:
    """Return the team's settings from their file's keys, with the defaults filled in."""
    values, warnings = check_values(table, TEAM_FILE, team=True)
    acted_on = {key: values[key] for key in Settings._fields if key in values}
    return Settings(**acted_on, warnings=tuple(warnings))


class UserSettings(NamedTuple):
    """The user's settings that commands act on."""

    transcript_roots: tuple[Path, ...]
    exclude_roots: tuple[Path, ...]
    share_transcript_words: bool
    model: str | None
    model_command: tuple[str, ...] | None
    """None if it is not set. An empty one means that the user wants no model."""
    reviewer_command: tuple[str, ...]
    embed_command: tuple[str, ...]
    ingest_interval_minutes: int
    dream_budget_kb: int
    dream_at: str
    registry: str | None
    clerk: bool | str
    words_refused: bool
    """`share_transcript_words` is set to false, which is more than not having been asked."""
    warnings: tuple[str, ...]


def home_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """Return the user's hippo folder: the one given, else `$HIPPO_HOME`, else `~/.hippo`."""
    return Path(given or os.environ.get("HIPPO_HOME") or "~/.hippo").expanduser()


def user_settings(home: Path) -> UserSettings:
    """Read the user's settings.

    A relative folder is taken from the user's home, so that it means the same wherever hippo runs.
    """
    name = f"$HIPPO_HOME/{USER_FILE}"
    values, warnings = check_values(table := read_table(home / USER_FILE, name), name, team=False)

    def folders(key: str) -> tuple[Path, ...]:
        typed = (os.path.expandvars(each.strip()) for each in values[key] if each.strip())
        return tuple(Path(os.path.normpath(Path.home() / os.path.expanduser(each))) for each in typed)

    return UserSettings(
        folders("transcript_roots"),
        folders("exclude_roots"),
        values["share_transcript_words"],
        values["model"],
        values["model_command"] if "model_command" in table else None,
        values["reviewer_command"],
        values["embed_command"],
        values["ingest_interval_minutes"],
        values["dream_budget_kb"],
        values["dream_at"],
        values["registry"],
        values["clerk"],
        "share_transcript_words" in table and not values["share_transcript_words"],
        tuple(warnings),
    )
