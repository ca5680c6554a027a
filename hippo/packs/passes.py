"""A pass: what a model is asked about the notes, what it is shown, and who reviews its answer."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from hippo import config, files
from hippo.errors import Malformed
from hippo.packs.folder import PackFile, read_pack, refusal

TIDY, LESSONS, WORDING = "tidy", "lessons", "wording"
READS = ("notes", "human_confirmed", "commits", "sessions", "turns")
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_FIRST = (TIDY, "verify", "consolidate")
_BUDGETS = range(2_000, 1_000_001)
_FILTERS = {"name": str, "description": str, "note_types": list, "note_paths": list}
_KEYS = {
    **_FILTERS,
    "prompt": str,
    "reviewer": str,
    "reads": list,
    "per_note": bool,
    "input_budget_bytes": int,
}
_TYPES = {str: "text in quotes", list: "a list of texts", bool: "true or false", int: "a whole number"}


@dataclass(frozen=True)
class Pass:
    name: str
    prompt: str = ""
    reviewer: str = ""
    """The persona's text."""
    reviewer_name: str = ""
    reads: tuple[str, ...] = ()
    per_note: bool = False
    input_budget_bytes: int = 60_000
    note_types: tuple[str, ...] = ()
    note_paths: tuple[str, ...] = ()

    def covers(self, name: str, note_type: str) -> bool:
        """`name` is the note's path inside the notes folder."""
        paths = (
            fnmatchcase(name, each) or files.is_under(name, each.rstrip("/")) for each in self.note_paths
        )
        return (not self.note_paths or any(paths)) and note_type in (self.note_types or (note_type,))


@dataclass(frozen=True)
class Core:
    passes: tuple[Pass, ...]
    """Those that `hippo dream` runs, in order."""
    lessons: Pass
    wording: Pass
    proposer: str
    """The persona that every proposer has."""


def _named(pack: Mapping[str, PackFile], folder: str, typed: str | None, key: str) -> tuple[str, PackFile]:
    if not typed:
        raise Malformed(f"it has no {key}")
    path = files.relative_path(typed)
    for name in (path, f"{folder}/{path}", f"{folder}/{path}.md"):
        if name in pack:
            return Path(name).stem, pack[name]
    raise Malformed(f"its {key} is {typed}, which is not a file of the pack")


def _table(file: PackFile) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it does not load: {error}") from None
    for key, value in table.items():
        if key not in _KEYS:
            raise Malformed(f"{key} is not one of {', '.join(_KEYS)}")
        if _KEYS[key] is list and isinstance(value, str):
            table[key] = value = [item.strip() for item in value.split(",") if item.strip()]
        if type(value) is not _KEYS[key] or (
            isinstance(value, list) and not all(isinstance(v, str) for v in value)
        ):
            raise Malformed(f"{key} must be {_TYPES[_KEYS[key]]}")
    return table


def _pass(stem: str, file: PackFile, pack: Mapping[str, PackFile], notes_dir: str) -> Pass:
    table = _table(file)
    name = table.get("name", stem).lower()
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", name):
        raise Malformed("a pass's name must be up to 40 letters, digits and hyphens")
    types = tuple(each.lower() for each in table.get("note_types", ()))
    paths = tuple(
        each.replace("\\", "/").removeprefix(f"{notes_dir}/") for each in table.get("note_paths", ())
    )
    if name == TIDY:
        if extra := table.keys() - _FILTERS.keys():
            raise Malformed(f"{TIDY} asks no model, so it has no {min(extra)}")
        return Pass(name, note_types=types, note_paths=paths)
    reads, per_note = tuple(table.get("reads", ())), table.get("per_note", False)
    if not reads or set(reads) - set(READS):
        raise Malformed(f"reads must list one or more of {', '.join(READS)}")
    if per_note and "notes" not in reads:
        raise Malformed("a pass with per_note must read notes")
    if (budget := table.get("input_budget_bytes", Pass.input_budget_bytes)) not in _BUDGETS:
        raise Malformed(f"input_budget_bytes must be from {_BUDGETS[0]} to {_BUDGETS[-1]}")
    _, prompt = _named(pack, "prompts", table.get("prompt"), "prompt")
    if unknown := set(PLACEHOLDER.findall(prompt.text)) - {*READS, "notes_dir"}:
        raise refusal(prompt.shown, f"{{{{{min(unknown)}}}}} is not a placeholder")
    reviewer, persona = _named(pack, "personas", table.get("reviewer"), "reviewer")
    return Pass(name, prompt.text, persona.text, reviewer, reads, per_note, budget, types, paths)


def load_core(root: Path, notes_dir: str) -> Core:
    """hippo's own pack, in which a team's file takes the place of the one with the same path."""
    pack = read_pack(files.templates().resolve(), "packs/core") | read_pack(root, f"{config.PACKS_DIR}/core")
    passes: dict[str, Pass] = {}
    defined: dict[str, str] = {}
    for path, file in pack.items():
        if match := re.fullmatch(r"(?i)passes/([^/]+)\.toml", path):
            try:
                found = _pass(match[1], file, pack, notes_dir)
            except Malformed as error:
                raise refusal(file.shown, error) from None
            if defined.setdefault(found.name, file.shown) != file.shown:
                raise refusal(
                    file.shown, f"it is a duplicate of the pass {found.name} in {defined[found.name]}"
                )
            passes[found.name] = found
    for name in (LESSONS, WORDING):
        if name not in passes:
            raise refusal(pack[f"passes/{name}.toml"].shown, f"its name must be {name}")
    lessons, wording = passes.pop(LESSONS), passes.pop(WORDING)
    order = [name for name in (*_FIRST, *sorted(passes.keys() - set(_FIRST))) if name in passes]
    return Core(tuple(passes[name] for name in order), lessons, wording, pack["personas/proposer.md"].text)
