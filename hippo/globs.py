"""Matches paths against the glob patterns that settings, anchors and agents' rules use."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from hippo.errors import Malformed

MAX_ALTERNATIVES = 256
_BRACES = r"\{([^{},]*,[^{}]*)\}"


def is_glob(text: str) -> bool:
    """Return whether a text is a pattern. Brackets alone make none, since `app/[id]/page.tsx` is a real path."""
    return "*" in text or "?" in text or ("{" in text and bool(re.search(_BRACES, text)))


def split_at_commas(text: str) -> list[str]:
    """Split a typed list at the commas that are outside braces."""
    items: list[str] = []
    depth = 0
    for piece in text.split(","):
        if depth > 0:
            items[-1] += f",{piece}"
        else:
            items.append(piece)
        depth = max(depth + piece.count("{") - piece.count("}"), 0)
    return items


@lru_cache(maxsize=4096)
def expand_braces(pattern: str) -> tuple[str, ...]:
    """Return the patterns that one with braces stands for. Raises Malformed if there are too many."""
    waiting, expanded = [pattern], list[str]()
    while waiting:
        each = waiting.pop()
        if braces := re.search(_BRACES, each):
            start, end = each[: braces.start()], each[braces.end() :]
            waiting += [start + choice.strip() + end for choice in reversed(braces[1].split(","))]
        else:
            expanded.append(each)
        if len(waiting) + len(expanded) > MAX_ALTERNATIVES:
            raise Malformed(f"the braces of a pattern stand for more than {MAX_ALTERNATIVES} others")
    return tuple(dict.fromkeys(expanded))


def matches(pattern: str, path: str) -> bool:
    """Return whether a pattern names a path, or a folder above it.

    As in `.gitignore`, a pattern with no slash before its end matches at any depth, and only `**` spans folders.
    """
    pattern = pattern.strip().replace("\\", "/").removeprefix("./").rstrip("/")
    start = [] if "/" in pattern else ["**"]
    names = path.split("/")
    return any(
        _matches_start([*start, *each.lstrip("/").split("/")], names) for each in expand_braces(pattern)
    )


def _matches_start(parts: list[str], names: list[str]) -> bool:
    """Return whether a pattern's parts match the first names of a path."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _matches_name(part, names[n])}
        if not reached:
            return False
    return True


def _matches_name(part: str, name: str) -> bool:
    return name == part or fnmatchcase(name, part)
