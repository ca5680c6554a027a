"""Parses and formats anchors, which tie a note to a file, to some of its lines, or to the files of a pattern."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hippo import files, globs
from hippo.errors import Malformed

Span = tuple[int, int]
"""First and last line, counted from 1."""


class Anchor(NamedTuple):
    """A path that a note cites, with an optional range of lines and the hash of those lines."""

    path: str
    lines: Span | None = None
    hash: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{format_span(self.lines)}" if self.lines else self.path

    @property
    def is_glob(self) -> bool:
        """Return whether the anchor is a pattern. It holds for files yet to come too, so it is never stale."""
        return self.lines is None and globs.is_glob(self.path)

    def covers(self, path: str) -> bool:
        """Return whether the anchor names this file, a folder above it, or a pattern that matches it."""
        return globs.matches(self.path, path) if self.is_glob else files.is_under(path, self.path)

    def stored(self) -> str | dict[str, str]:
        """Return the anchor as an entry of the frontmatter's `files` list."""
        if self.lines is None:
            return self.path
        entry = {"path": self.path, "lines": format_span(self.lines)}
        return {**entry, "hash": self.hash} if self.hash else entry


def load_anchors(rows: Iterable[Sequence[Any]]) -> tuple[Anchor, ...]:
    """Rebuild anchors from the lists that JSON has made of them."""
    return tuple(Anchor(path, tuple(span) if span else None, digest) for path, span, digest in rows)


def format_span(span: Span) -> str:
    """Format a range of lines as `FIRST-LAST`."""
    return f"{span[0]}-{span[1]}"


def parse_span(text: str) -> Span:
    """Parse a line or a range of lines, such as `40`, `40-52` or `L40-L52`."""
    match = re.fullmatch(r"\s*L?(\d{1,9})(?:\s*[-–]\s*L?(\d{1,9}))?\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise Malformed(f"{text!r} is not a range of lines such as 40-52")
    return int(match[1]), int(match[2] or match[1])


def split_place(text: str) -> tuple[str, Span | None]:
    """Split `PATH`, `PATH:A` or `PATH:A-B` into the path and its range of lines."""
    match = re.fullmatch(r"(.+)(?::|#(?=L))(L?\d[-–\dL]*)", text.strip())
    return (match[1], parse_span(match[2])) if match else (text.strip(), None)


def _checked_path(typed: str) -> str:
    path = files.relative_path(typed)
    globs.expand_braces(path)  # Raises for a pattern that would be slow to match.
    return path


def parse_anchor(value: object) -> Anchor:
    """Parse an entry of the frontmatter's `files` list, which is a string or a mapping."""
    if isinstance(value, str):
        path, span = split_place(value)
        return Anchor(_checked_path(path), span)
    if not isinstance(value, dict) or not value.get("path"):
        raise Malformed("an entry must be a path, or have a path key")
    path, lines, digest = value["path"], value.get("lines", ""), value.get("hash", "")
    if not all(isinstance(part, str) for part in (path, lines, digest)):
        raise Malformed('path, lines and hash must be text, such as lines: "40-52"')
    return Anchor(_checked_path(path), parse_span(lines) if lines else None, digest or None)


def hash_lines(lines: Sequence[str]) -> str:
    """Return the hash that an anchor stores for these lines."""
    return files.stored_hash("".join(f"{line}\n" for line in lines))


def anchor_to(path: str, lines: Sequence[str], span: Span) -> Anchor:
    """Return an anchor to a range of a file's lines, with their hash."""
    return Anchor(path, span, hash_lines(lines[span[0] - 1 : span[1]]))
