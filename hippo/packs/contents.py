"""Which files of a tree make a pack, and what is required of each whatever it is for."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from hippo import files
from hippo.errors import HippoError, Malformed
from hippo.notes.folder import caseless, unfit_name
from hippo.packs.trees import FILE, FOLDER, Item, Tree
from hippo.plain import hidden_at
from hippo.redact import find_credentials

MAX_FILE_BYTES = 64 * 1024
MAX_FILES = 2000
MAX_BYTES = 8_000_000
NOTES = "notes/"
MANIFEST, README, THEME, ORIGIN = "pack.toml", "README.md", "theme.toml", "origin.yaml"
_MAX_LISTED = 10 * MAX_FILES
_KNOWN = re.compile(
    r"pack\.toml|theme\.toml|(?i:readme\.md|licen[cs]e(?:\.md|\.txt)?)"
    r"|(?:passes|tests)/[^/]+\.(?i:toml)|(?:prompts|personas|notes|templates)/.+\.(?i:md|markdown)"
)


class PackFile(NamedTuple):
    shown: str
    """Its path, for messages."""
    text: str


class Contents(NamedTuple):
    files: dict[str, PackFile]
    """By path inside the pack."""
    left_out: tuple[str, ...] = ()


class Invalid(HippoError):
    def __init__(self, shown: str, problem: object) -> None:
        name = shown if hidden_at(shown) is None and "\n" not in shown else ascii(shown)
        super().__init__(f"{name or 'the pack'} is refused: {problem}", "correct the file, or remove it")


def has_folder(tree: Tree, folder: str) -> bool:
    parts = folder.split("/")
    for path in ("/".join(parts[: depth + 1]) for depth in range(len(parts))):
        if (kind := tree.kind(path)) is None:
            return False
        if kind != FOLDER:
            raise Invalid(tree.shown(path), f"it is {kind}")
    return True


def listing(tree: Tree, folder: str) -> Iterator[tuple[str, Item]]:
    """Each visible file, with its path inside the folder."""
    seen: dict[str, str] = {}
    for number, item in enumerate(tree.below(folder) if has_folder(tree, folder) else ()):
        name, shown = item.path[len(folder) + bool(folder) :], tree.shown(item.path)
        if number == _MAX_LISTED:
            raise Invalid(tree.shown(folder), f"it holds more than {MAX_FILES:,} files")
        parts = name.split("/")
        if "\\" in name or any(part.lower().rstrip(". ") in ("", ".git", "git~1") for part in parts):
            raise Invalid(shown, "its path escapes the pack")
        if any(part.startswith(".") for part in parts):
            continue
        if hidden_at(name) is not None:
            raise Invalid(shown, "its name holds an invisible or direction-changing character")
        if item.kind not in (FILE, FOLDER):
            raise Invalid(shown, f"it is {item.kind}")
        if caseless(name) in seen:
            raise Invalid(shown, f"its path differs from {seen[caseless(name)]} only by case")
        seen[caseless(name)] = shown
        if item.kind == FILE:
            yield name, item


def require_within_limits(sizes: Iterable[tuple[str, str, int]]) -> None:
    """Takes each file's path inside the pack, its path for messages and its size."""
    total = 0
    for number, (name, shown, size) in enumerate(sizes, 1):
        total += size
        if size > (files.MAX_BYTES if name.startswith(NOTES) else MAX_FILE_BYTES):
            raise Invalid(shown, f"it is larger than {'1 MB' if name.startswith(NOTES) else '64 KiB'}")
        if number > MAX_FILES or total > MAX_BYTES:
            limit = f"{MAX_FILES:,} files" if number > MAX_FILES else f"{MAX_BYTES // 10**6} MB"
            raise Invalid(shown, f"with it, the pack holds more than {limit}")


def texts(tree: Tree, chosen: Mapping[str, Item]) -> dict[str, PackFile]:
    require_within_limits((name, tree.shown(item.path), item.size) for name, item in chosen.items())
    found = {}
    for (name, item), content in zip(chosen.items(), tree.read(list(chosen.values())), strict=True):
        try:
            found[name] = PackFile(tree.shown(item.path), files.lf(files.decode(content or b"")))
        except Malformed as error:
            raise Invalid(tree.shown(item.path), error) from None
    return found


def read_contents(tree: Tree, folder: str, *, notes: bool = True) -> Contents:
    """None where there is no such folder."""
    listed = {name: item for name, item in listing(tree, folder) if notes or not name.startswith(NOTES)}
    chosen = {
        README if n.lower() == README.lower() else n: listed[n] for n in sorted(listed) if _KNOWN.fullmatch(n)
    }
    return Contents(
        texts(tree, chosen), tuple(n for n in sorted(listed) if not _KNOWN.fullmatch(n) and n != ORIGIN)
    )


def require_plain(name: str, file: PackFile) -> None:
    """What a reviewer sees of it must be all that an agent will."""
    if problem := unfit_name(name):
        raise Invalid(file.shown, problem)
    if (at := hidden_at(file.text)) is not None:
        line, code = file.text.count("\n", 0, at) + 1, ord(file.text[at])
        raise Invalid(
            file.shown, f"line {line} holds the invisible or direction-changing character U+{code:04X}"
        )
    for line, kind in islice(find_credentials(file.text), 1):
        raise Invalid(file.shown, f"line {line} holds a credential ({kind})")


def under(pack: Mapping[str, PackFile], folder: str) -> Sequence[tuple[str, PackFile]]:
    """With the path inside that folder."""
    return [(name[len(folder) + 1 :], file) for name, file in pack.items() if name.startswith(f"{folder}/")]
