"""Parses the passes of a pack, and loads the core pack."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from hippo import config, files
from hippo.errors import Malformed
from hippo.packs.format import tables
from hippo.packs.format.contents import InvalidPack, PackFile, files_under, read_contents
from hippo.packs.format.tables import TEXTS
from hippo.packs.format.trees import FolderTree, Tree
from hippo.safe_text import one_line

CORE = "core"
TIDY, VERIFY, LESSONS, WORDING = "tidy", "verify", "lessons", "wording"
CONSOLIDATE, CONFLICTS, EXPLAIN = "consolidate", "conflicts", "explain"
READS = ("notes", "human_confirmed", "commits", "sessions", "turns")
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_FIRST = (TIDY, VERIFY, CONSOLIDATE)
_BUDGETS = range(2_000, 1_000_001)
_FILTERS = {"name": str, "description": str, "note_types": TEXTS, "note_paths": TEXTS}
_KEYS = {
    **_FILTERS,
    "prompt": str,
    "reviewer": str,
    "reads": TEXTS,
    "looks_for": TEXTS,
    "per_note": bool,
    "input_budget_bytes": int,
}


@dataclass(frozen=True)
class Pass:
    """Defines what a model is asked about the notes, what it is shown, and who reviews its answer."""

    name: str
    prompt: str = ""
    reviewer: str = ""
    """The text of the reviewer's persona."""
    reviewer_name: str = ""
    reads: tuple[str, ...] = ()
    per_note: bool = False
    input_budget_bytes: int = 60_000
    note_types: tuple[str, ...] = ()
    note_paths: tuple[str, ...] = ()
    description: str = ""
    pack: str | None = None
    """The name of the pack that defines it, or None for the core."""
    looks_for: tuple[str, ...] = ()
    """The words and phrases by which it knows a session that is worth a call. With none, every session is."""

    @cached_property
    def cues(self) -> re.Pattern[str]:
        """Return a pattern for `looks_for`. Each entry matches in any case, from the start of a word."""
        phrases = (r"\s+".join(map(re.escape, each.split())) for each in self.looks_for)
        return re.compile(f"(?<![a-z0-9])(?:{'|'.join(phrases)})".replace("'", "['’]"), re.IGNORECASE)

    def covers(self, name: str, note_type: str) -> bool:
        """Return whether the pass applies to a note. `name` is the note's path inside the notes folder."""
        paths = (
            fnmatchcase(name, each) or files.is_under(name, each.rstrip("/")) for each in self.note_paths
        )
        return (not self.note_paths or any(paths)) and (not self.note_types or note_type in self.note_types)


@dataclass(frozen=True)
class Core:
    """Holds the passes and personas of hippo's built-in pack."""

    passes: tuple[Pass, ...]
    """The passes that `hippo dream` runs, in order."""
    lessons: Pass
    wording: Pass
    explain: Pass
    proposer: str
    """The persona that every proposer has."""
    reviewer: str
    """The persona that judges every change from outside the core."""

    @property
    def names(self) -> set[str]:
        return {each.name for each in (*self.passes, self.lessons, self.wording, self.explain)}


def _named(pack: Mapping[str, PackFile], folder: str, typed: str | None, key: str) -> tuple[str, PackFile]:
    """Return the stem and file of the prompt or persona that a pass names in `key`."""
    if not typed:
        raise Malformed(f"it has no {key}")
    path = files.relative_path(typed)
    for name in (path, f"{folder}/{path}", f"{folder}/{path}.md"):
        if name in pack:
            return Path(name).stem, pack[name]
    raise Malformed(f"its {key} is {typed}, which is not a file of the pack")


def require_placeholders(file: PackFile, known: tuple[str, ...] = (*READS, "notes_dir")) -> None:
    """Raise if the file holds a `{{placeholder}}` that is not in `known`."""
    for typed in re.findall(r"\{\{([^{}\n]*)\}\}", file.text):
        if typed.strip() not in known:
            choices = f"; there are {', '.join(known)}" if known else ", and a persona has none"
            raise InvalidPack(file.shown, f"{{{{{typed.strip()}}}}} is not a placeholder{choices}")


def _pass(
    stem: str, file: PackFile, pack: Mapping[str, PackFile], notes_dir: str, pack_name: str | None
) -> Pass:
    table = tables.load(file.text, _KEYS)
    name = table.get("name", stem).lower()
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", name):
        raise Malformed("a pass's name must be up to 40 letters, digits and hyphens")
    types = tuple(each.lower() for each in table.get("note_types", ()))
    paths = tuple(
        each.replace("\\", "/").removeprefix(f"{notes_dir}/") for each in table.get("note_paths", ())
    )
    if name == TIDY and not pack_name:
        if extra := table.keys() - _FILTERS.keys():
            raise Malformed(f"{TIDY} asks no model, so it has no {min(extra)}")
        return Pass(name, note_types=types, note_paths=paths)
    reads, per_note = tuple(table.get("reads", ())), table.get("per_note", False)
    if not reads or set(reads) - set(READS):
        raise Malformed(f"reads must list one or more of {', '.join(READS)}")
    looks_for = tuple(table.get("looks_for", ()))
    if not all(map(str.strip, looks_for)):
        raise Malformed("looks_for has a blank entry")
    if looks_for and {"sessions", "turns"}.isdisjoint(reads):
        raise Malformed("a pass with looks_for must read sessions or turns")
    if per_note and "notes" not in reads:
        raise Malformed("a pass with per_note must read notes")
    if (budget := table.get("input_budget_bytes", Pass.input_budget_bytes)) not in _BUDGETS:
        raise Malformed(f"input_budget_bytes must be from {_BUDGETS[0]} to {_BUDGETS[-1]}")
    _, prompt = _named(pack, "prompts", table.get("prompt"), "prompt")
    require_placeholders(prompt)
    reviewer, persona = "", PackFile("", "")
    if "reviewer" in table or not pack_name:
        reviewer, persona = _named(pack, "personas", table.get("reviewer"), "reviewer")
    description = one_line(table.get("description", ""), 300)
    return Pass(
        name,
        prompt.text,
        persona.text,
        reviewer,
        reads,
        per_note,
        budget,
        types,
        paths,
        description,
        pack_name,
        looks_for,
    )


def parse_passes(
    pack: Mapping[str, PackFile], notes_dir: str, pack_name: str | None, taken: Mapping[str, str]
) -> dict[str, Pass]:
    """Parse a pack's passes, and return them by name.

    `pack_name` is None for the core. `taken` says where each pass that already exists is defined.
    """
    passes, defined = dict[str, Pass](), dict(taken)
    for name, file in files_under(pack, "passes"):
        try:
            found = _pass(name.rpartition(".")[0], file, pack, notes_dir, pack_name)
        except Malformed as error:
            raise InvalidPack(file.shown, error) from None
        if found.name in defined:
            raise InvalidPack(
                file.shown,
                f"it is a duplicate of the pass {found.name} in {defined[found.name]}",
                "give one of the two passes another name, or do without one of the packs",
            )
        passes[found.name], defined[found.name] = found, file.shown
    return passes


def load_core(root: Path | Tree | None, notes_dir: str) -> Core:
    """Load hippo's built-in pack, with each of the team's overrides replacing the file at the same path."""
    pack = read_contents(FolderTree(files.templates_folder().resolve()), f"packs/{CORE}").files
    tree = FolderTree(root) if isinstance(root, Path) else root
    if tree:
        pack |= read_contents(tree, f"{config.PACKS_DIR}/{CORE}", notes=False).files
    passes = parse_passes(pack, notes_dir, None, {})
    for name in (LESSONS, WORDING, EXPLAIN):
        if name not in passes:
            raise InvalidPack(pack[f"passes/{name}.toml"].shown, f"its name must be {name}")
    lessons, wording, explain = map(passes.pop, (LESSONS, WORDING, EXPLAIN))
    order = [name for name in (*_FIRST, *sorted(passes.keys() - set(_FIRST))) if name in passes]
    personas = (pack[f"personas/{name}.md"].text for name in ("proposer", "reviewer"))
    return Core(tuple(passes[name] for name in order), lessons, wording, explain, *personas)
