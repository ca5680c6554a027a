"""Reads a set from a file or a folder, and checks its tables against each other. A set is untrusted input."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from hippo import files
from hippo.config import DEFAULT_NOTES_DIR
from hippo.errors import HippoError, Malformed
from hippo.notes.format.note import SUFFIXES, Note
from hippo.notes.format.parse import parse_note
from hippo.packs.format import tables
from hippo.packs.format.tables import BY_NAME, TABLES
from hippo.packs.format.trees import FILE, FOLDER, FolderTree, TreeItem
from hippo.reports.evaluation import cases

Case = TypeVar("Case")

BUILT_IN = "built-in"
_MAX_FILES, _MAX_BYTES = 5_000, 20_000_000
_MAX_TABLES = {"commit": 500, "session": 200, "query": 2_000, "task": 2_000, "tidy": 500, "dream": 50}
_KEYS = {"description": str, "synthetic": bool, "files": BY_NAME, **dict.fromkeys(_MAX_TABLES, TABLES)}


class InvalidEvalSet(HippoError):
    """A set is refused because of one of its files."""

    def __init__(self, file: str, problem: object, hint: str = "") -> None:
        super().__init__(
            f"{file} is refused: {problem}",
            hint or "correct that; docs/benchmarks.md has the format of a set",
        )


class EvalSet(NamedTuple):
    """An evaluation set: its cases, and optionally a brain to run them on."""

    name: str
    description: str
    synthetic: bool
    contents: Mapping[str, str]
    """The first commit: code and notes, by path."""
    notes: Mapping[str, Note]
    """By id."""
    commits: Sequence[cases.EvalCommit]
    sessions: Sequence[cases.EvalSession]
    queries: Sequence[cases.EvalQuery]
    tasks: Sequence[cases.EvalTask]
    tidied: Sequence[cases.Tidied]
    planted: Sequence[cases.Planted]
    warnings: Sequence[str]

    @property
    def has_brain(self) -> bool:
        """Return whether the set has its own brain. Without one, its queries and tasks are for the user's."""
        return bool(self.notes or self.commits or self.sessions)


@contextmanager
def _blaming(file: str, table: str = "") -> Iterator[None]:
    """Turn `Malformed` into an `InvalidEvalSet` that names the file and the table."""
    try:
        yield
    except Malformed as error:
        raise InvalidEvalSet(file, f"{table}: {error}" if table else error) from None


def _listed(tree: FolderTree, top: TreeItem) -> list[TreeItem]:
    """Return the set's files. Refuse a set that is too big, or holds more than plain files and folders."""
    items = list(islice(tree.walk(""), _MAX_FILES + 1)) if top.kind == FOLDER else [top]
    for item in items:
        if item.kind not in (FILE, FOLDER):
            raise InvalidEvalSet(
                tree.display_path(item.path), f"it is {item.kind}", "a set holds only plain files and folders"
            )
    if len(items) > _MAX_FILES or sum(item.size for item in items if item.kind == FILE) > _MAX_BYTES:
        raise InvalidEvalSet(
            tree.display_path(""), f"it holds over {_MAX_FILES:,} files or {_MAX_BYTES // 1_000_000} MB"
        )
    return sorted(item for item in items if item.kind == FILE)


def _read(path: Path, name: str) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """Return the TOML texts by their names in messages, the notes by their names in notes/, and warnings."""
    tree, tomls, notes, warnings = FolderTree(path, name), {}, dict[str, str](), []
    if (top := tree.item("")) is None:
        raise HippoError(
            f"there is no set at {name}", "name a .toml file or a folder, or see `hippo eval --help`"
        )
    for item in _listed(tree, top):
        shown, lower = tree.display_path(item.path), item.path.lower()
        with _blaming(shown):
            if item is top or ("/" not in lower and lower.endswith(".toml")):
                tomls[shown] = files.normalise_newlines(files.read_text(path / item.path))
            elif lower.startswith("notes/") and lower.endswith(SUFFIXES):
                text = files.normalise_newlines(files.read_text(path / item.path))
                notes |= cases.code_files({item.path[len("notes/") :]: text})
            elif lower != "readme.md":
                warnings.append(f"{shown} is left out: a set is its .toml files and the markdown in notes/")
    return tomls, notes, warnings


def _notes(texts: Mapping[str, str], folder: str, warnings: list[str]) -> dict[str, Note]:
    """Return the notes by id, and add their flaws to `warnings`."""
    notes: dict[str, Note] = {}
    for name, text in texts.items():
        shown = f"{folder}/notes/{name}"
        with _blaming(shown):
            note = parse_note(text, f"{DEFAULT_NOTES_DIR}/{name}", name)
            if notes.setdefault(note.id, note) is not note:
                raise Malformed(f"another note has the id {note.id}")
        warnings += [f"{shown}: {flaw}" for flaw in note.flaws]
    return notes


def _require_distinct(what: str, named: Iterable[tuple[str, str | None]]) -> None:
    """Refuse two tables with the same name, given each table's file and name.

    Case is ignored, since some of the names become file names.
    """
    seen: set[str] = set()
    for file, name in named:
        if name and name.lower() in seen:
            raise InvalidEvalSet(file, f"two tables have the {what} {name}")
        if name:
            seen.add(name.lower())


def _require_writable(steps: Iterable[tuple[str, Mapping[str, str | None]]]) -> None:
    """Refuse steps that remove a missing file, or that use one name for both a file and a folder.

    Each step is a set's file and the paths that it writes or, with None, removes.
    """
    present, folders = set[str](), set[str]()
    for file, contents in steps:
        for path, text in contents.items():
            above = {path[:at] for at, character in enumerate(path) if character == "/"}
            if text is None and path not in present:
                raise InvalidEvalSet(file, f"a commit removes {path}, which is not there")
            if path in folders or above & present:
                raise InvalidEvalSet(file, f"{path} makes one name both a file and a folder")
            folders |= above
            if text is None:
                present.remove(path)
            else:
                present.add(path)


def _require_sound(found: EvalSet, code: Mapping[str, Mapping[str, str]]) -> None:
    """Refuse a set whose tables do not fit together, or that has no case."""
    _require_distinct("commit id", ((each.file, each.id) for each in found.commits))
    _require_distinct("session id", ((each.file, each.id) for each in found.sessions))
    _require_distinct("dream id", ((each.file, each.id) for each in found.planted))
    _require_distinct("dream file", ((each.file, each.path) for each in found.planted))
    _require_writable([*code.items(), *((each.file, each.contents) for each in found.commits)])
    _require_writable((each.file, {each.path: ""}) for each in found.planted)
    for each in found.tidied:
        if each.note not in found.notes:
            raise InvalidEvalSet(
                each.file, f"[[tidy]] names {each.note}, which is not the id of a note in the set"
            )
    if not (found.queries or found.tasks or found.tidied or found.planted):
        raise InvalidEvalSet(found.name, "it has no [[query]], [[task]], [[tidy]] or [[dream]]")
    if not found.has_brain and (file := next((file for file in code if code[file]), None)):
        raise InvalidEvalSet(
            file, "it has [files], and the set has no note, commit or session to go with them"
        )


def load(path: Path, name: str) -> EvalSet:
    """Read and check the set at `path`. `name` is what messages call it."""
    tomls, note_texts, warnings = _read(path, name)
    loaded, code = {}, {}
    for file, text in tomls.items():
        with _blaming(file):
            loaded[file] = tables.load(text, _KEYS)
            if "\\u0000" in json.dumps(loaded[file], default=str).replace("\\\\", ""):
                raise Malformed("it spells a NUL with an escape")
            code[file] = cases.code_files(loaded[file].get("files", {}))

    def every(key: str, parse: Callable[[str, cases.Table], Case]) -> list[Case]:
        parsed: list[Case] = []
        for file, values in loaded.items():
            for number, table in enumerate(values.get(key, ()), 1):
                with _blaming(file, f"[[{key}]] number {number}"):
                    if len(parsed) == _MAX_TABLES[key]:
                        raise Malformed(f"a set may have only {_MAX_TABLES[key]:,}")
                    parsed.append(parse(file, table))
        return parsed

    contents = {path: text for each in code.values() for path, text in each.items()}
    found = EvalSet(
        name,
        cases.collapse_spaces(" ".join(values.get("description", "") for values in loaded.values())),
        any(values.get("synthetic") for values in loaded.values()),
        contents | {f"{DEFAULT_NOTES_DIR}/{note}": text for note, text in note_texts.items()},
        _notes(note_texts, name, warnings),
        every("commit", cases.parse_commit),
        every("session", cases.parse_session),
        every("query", cases.parse_query),
        every("task", cases.parse_task),
        every("tidy", cases.parse_tidy_case),
        every("dream", cases.parse_dream_case),
        warnings,
    )
    _require_sound(found, code)
    return found


def load_built_in() -> EvalSet:
    """Return the set that comes with hippo."""
    return load(files.templates_folder() / "eval", BUILT_IN)
