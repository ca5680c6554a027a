"""Finds the lines of a file that an agent's edit replaces or removes."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from hippo.agents.replacements import Replacement
from hippo.git import objects
from hippo.git.locate import Repo

_MAX_BYTES = 1_000_000
_MAX_PLACES = 50
# Aligning more lines than this can take seconds, so then only those that are wholly gone count.
_MAX_ALIGNED = 1500


class Removal(NamedTuple):
    """Holds a file's lines before an edit, and the positions of those that the edit changes."""

    path: str
    lines: list[str]
    positions: set[int]


def _text_before(repo: Repo, path: str, *, has_run: bool) -> list[str]:
    """Return the file's lines before the edit. Some agents call the hook after it, and then HEAD's stand in."""
    if has_run:
        content = next(objects.read_blobs(repo, [f"{repo.head}:{path}"])) or b""
    else:
        file = repo.root / path
        content = file.read_bytes() if file.is_file() and file.stat().st_size <= _MAX_BYTES else b""
    return objects.decode_lines(content) if len(content) <= _MAX_BYTES else []


def _changed_positions(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Return the positions of the old lines that do not survive. A line that is only indented survives."""
    old, new = (["".join(line.split()) for line in side] for side in (old, new))
    if len(old) > _MAX_ALIGNED:
        kept = set(new)
        return [n for n, line in enumerate(old) if line not in kept]
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [n for tag, start, end, _, _ in opcodes if tag != "equal" for n in range(start, end)]


def _removed_positions(lines: Sequence[str], replacement: Replacement) -> Iterator[int]:
    """Yield the positions of the lines that a replacement changes. Those that only locate it are left out."""
    new = replacement.new.replace("\r\n", "\n")
    if replacement.old is None:
        yield from _changed_positions(lines, new.split("\n"))
        return
    text, old = "\n".join([*lines, ""]), replacement.old.replace("\r\n", "\n")
    start = text.find(old) if old.strip() else -1
    for _ in range(_MAX_PLACES if replacement.everywhere else 1):
        if start < 0:
            break
        end = start + len(old)
        # The text may begin and end in the middle of a line.
        before, after = text[text.rfind("\n", 0, start) + 1 : start], text[end:].partition("\n")[0]
        changed = _changed_positions((before + old + after).split("\n"), (before + new + after).split("\n"))
        first = text.count("\n", 0, start)
        yield from (first + offset for offset in changed if first + offset < len(lines))
        start = text.find(old, end)


def find_removals(repo: Repo, replacements: Sequence[Replacement], *, has_run: bool) -> list[Removal]:
    """Return what the replacements take out of each file. A file that only gains lines is left out."""
    removals = []
    for path in dict.fromkeys(each.path for each in replacements):
        lines = _text_before(repo, path, has_run=has_run)
        positions = {n for each in replacements if each.path == path for n in _removed_positions(lines, each)}
        if positions:
            removals.append(Removal(path, lines, positions))
    return removals
