"""Validates every file of a pack, and builds the whole pack from them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from hippo import config
from hippo.errors import HippoError, Malformed
from hippo.model import has_marker
from hippo.notes.format.folder import explain_bad_name
from hippo.notes.format.note import Note
from hippo.notes.format.parse import parse_note
from hippo.packs.format import tables
from hippo.packs.format.cases import Case, parse_case
from hippo.packs.format.contents import (
    MANIFEST,
    NOTES,
    README,
    THEME,
    Contents,
    InvalidPack,
    PackFile,
    files_under,
    require_plain,
)
from hippo.packs.format.passes import CORE, Pass, parse_passes, require_placeholders
from hippo.packs.format.theme import parse_theme
from hippo.safe_text import one_line, pluralise

MAX_NAME = 40
_RESERVED = (CORE, "hippo")
_KEYS = {**dict.fromkeys(("name", "version", "description", "license"), str), "authors": tables.TEXTS}


@dataclass(frozen=True)
class PassSummary:
    """Describes a pass and what it reads, for the user."""

    name: str
    description: str
    reads: tuple[str, ...]
    note_types: tuple[str, ...]
    note_paths: tuple[str, ...]


@dataclass(frozen=True)
class PackSummary:
    """Describes a pack and counts its contents, for the user."""

    name: str
    version: str
    description: str
    authors: tuple[str, ...]
    license: str | None
    passes: tuple[PassSummary, ...]
    notes: int
    templates: tuple[str, ...]
    tests: int
    theme: bool
    files: int
    bytes: int
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Pack:
    """Holds a validated pack."""

    summary: PackSummary
    files: Mapping[str, PackFile]
    passes: Mapping[str, Pass]
    cases: tuple[Case, ...]
    left_out: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def texts(self) -> dict[str, str]:
        return {name: file.text for name, file in self.files.items()}


def require_name(name: str) -> None:
    """Raise unless the name is fit for a pack, whose folder, remote and refs all use it."""
    if len(name) > MAX_NAME or not re.fullmatch("[a-z0-9]+(?:[-_][a-z0-9]+)*", name):
        raise Malformed(f"the name {name!r} is not up to {MAX_NAME} lower-case letters, digits and hyphens")
    if name in _RESERVED or explain_bad_name(f"{name}/{MANIFEST}"):
        raise Malformed(f"the name {name} is reserved")


@contextmanager
def _reading(file: PackFile) -> Iterator[str]:
    """Yield a file's text, and name the file in any parsing error."""
    try:
        yield file.text
    except Malformed as error:
        raise InvalidPack(file.shown, error) from None


def _advice(contents: Contents, passes: Mapping[str, Pass]) -> Iterator[str]:
    """Yield warnings about the pack as a whole."""
    if README not in contents.files:
        yield f"the pack has no {README}"
    if left := contents.left_out:
        yield f"no part of a pack, and so left out: {one_line(', '.join(left), 200)} ({pluralise(len(left), 'file')})"
    for each in passes.values():
        if "notes" not in each.reads:
            yield f"the pass {each.name} does not read notes, so it has nothing to append to"


def parse_pack_note(pack: str, name: str, file: PackFile, ids: dict[str, tuple[str, str]]) -> Note:
    """Parse a pack's note as it will be read once installed. Raise if a different note has its id.

    `ids` maps each id seen so far to its file and text key, and gains this note's.
    """
    with _reading(file) as text:
        note = parse_note(text, f"{config.PACKS_DIR}/{pack}/{NOTES}{name}", name)
    first, text_key = ids.setdefault(note.id, (file.shown, note.text_key))
    if text_key != note.text_key:
        own_id = note.id.removeprefix(f"{pack}/")
        raise InvalidPack(file.shown, f"{own_id} is also the id of {first}", "give one of them another id")
    return note


def parse_pack(contents: Contents, where: str, notes_dir: str, taken: Mapping[str, str]) -> Pack:
    """Validate a pack's files and return the pack.

    `where` names it in messages, and `taken` says where each pass that already exists is defined.
    """
    pack_files = contents.files
    if MANIFEST not in pack_files:
        raise HippoError(
            f"{where} has no {MANIFEST}",
            "name the pack's own folder, as in URL//folder; or, for a repository's notes, commit its .hippo/",
        )
    for name, file in pack_files.items():
        require_plain(name, file)
    with _reading(pack_files[MANIFEST]) as text:
        manifest = tables.load(text, _KEYS, "name", "version", "description")
        require_name(manifest["name"])
    for _, file in files_under(pack_files, "prompts"):
        require_placeholders(file)
    for _, file in files_under(pack_files, "personas"):
        require_placeholders(file, ())
    passes = parse_passes(pack_files, notes_dir, manifest["name"], taken)
    for file in pack_files.values():
        if has_marker(file.text) and any(
            file.text in (each.prompt, each.reviewer) for each in passes.values()
        ):
            raise InvalidPack(file.shown, "it holds one of the markers that hippo puts around quoted text")
    warnings = list(_advice(contents, passes))
    ids: dict[str, tuple[str, str]] = {}
    for name, file in files_under(pack_files, "notes"):
        warnings += [
            f"{file.shown}: {flaw}" for flaw in parse_pack_note(manifest["name"], name, file, ids).flaws
        ]
    for name, file in files_under(pack_files, "templates"):
        with _reading(file) as text:
            warnings += [f"{file.shown}: {flaw}" for flaw in parse_note(text, name, name).flaws]
    templates, cases = {name: file.text for name, file in files_under(pack_files, "templates")}, []
    for name, file in files_under(pack_files, "tests"):
        with _reading(file) as text:
            cases.append(parse_case(name.rpartition(".")[0], text, passes, templates))
    if THEME in pack_files:
        with _reading(pack_files[THEME]) as text:
            parse_theme(text)
    summary = PackSummary(
        manifest["name"],
        one_line(manifest["version"], 40),
        one_line(manifest["description"], 300),
        tuple(one_line(each, 100) for each in manifest.get("authors", ())),
        one_line(manifest.get("license", ""), 100) or None,
        tuple(
            PassSummary(p.name, p.description, p.reads, p.note_types, p.note_paths) for p in passes.values()
        ),
        len(files_under(pack_files, "notes")),
        tuple(templates),
        len(cases),
        THEME in pack_files,
        len(pack_files),
        sum(len(file.text.encode()) for file in pack_files.values()),
        tuple(warnings),
    )
    return Pack(summary, pack_files, passes, tuple(cases), contents.left_out)
