"""Checks whether the lines that a note cites still exist, and where."""

import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from hippo.git.versions import Version
from hippo.notes.format.anchors import Anchor, Span, hash_lines, load_anchors
from hippo.notes.format.note import Note


class Citation(NamedTuple):
    """Holds the fields of a note that decide whether it is stale, which are quicker to load than the note."""

    files: tuple[Anchor, ...]
    doubts: tuple[str, ...]
    unowned: bool
    project: str | None
    pack: str | None
    personal: bool

    @staticmethod
    def from_json(data: str) -> "Citation":
        anchors, doubts, *others = json.loads(data)
        return Citation._make([load_anchors(anchors), tuple(doubts), *others])


def find_occurrences(anchor: Anchor, lines: Sequence[str]) -> list[Span]:
    """Return every range of lines that has the anchor's hash, nearest to its old position first."""
    import hashlib

    if not (anchor.lines and anchor.hash):
        return []
    start, size = anchor.lines[0] - 1, anchor.lines[1] - anchor.lines[0] + 1
    # A lone CR counts as a line end in a stored hash.
    encoded = [f"{line}\n".replace("\r\n", "\n").replace("\r", "\n").encode() for line in lines]
    text, ends = memoryview(b"".join(encoded)), [0, *accumulate(map(len, encoded))]
    wanted = anchor.hash.removeprefix("sha256:")
    found = [
        n
        for n in range(len(lines) - size + 1)
        if hashlib.sha256(text[ends[n] : ends[n + size]]).hexdigest() == wanted
    ]
    return [(n + 1, n + size) for n in sorted(found, key=lambda n: abs(n - start))]


def locate_anchor(anchor: Anchor, version: Version) -> Anchor | None:
    """Return the anchor as numbered in this version of its file, or None if its lines changed or are gone."""
    if anchor.lines is None:
        return anchor if anchor.is_glob or version.has(anchor.path) else None
    lines = version.lines(anchor.path) or []
    first, last = anchor.lines
    if last <= len(lines) and anchor.hash in (None, hash_lines(lines[first - 1 : last])):
        return anchor
    return next((anchor._replace(lines=span) for span in find_occurrences(anchor, lines)), None)


def cites_here(note: Note | Citation, version: Version) -> bool:
    """Return whether the note's anchors refer to this repository.

    A personal note's anchors refer to the project where it was written. So do a pack note's, if it names one.
    """
    if note.pack:
        return not note.project
    return not note.personal or note.project == version.repo.root.name


def is_stale(note: Note | Citation, locate: Callable[[Anchor], Anchor | None]) -> bool:
    """Return whether code that the note cites has changed or is gone.

    The miner cites several places of one change, so an unowned lesson holds while half of them are there.
    """
    lost = sum(locate(anchor) is None for anchor in note.files)
    return 2 * lost > len(note.files) if note.unowned else lost > 0


def map_span(span: Span, old: Sequence[str], new: Sequence[str]) -> Span | None:
    """Return the lines of `new` that stand where `span` stood in `old`, ignoring spacing and quote style."""
    from difflib import SequenceMatcher

    was, now = (["".join(line.split()).replace("'", '"') for line in side] for side in (old, new))
    line_numbers = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        first, last = max(start, span[0] - 1), min(end, span[1])
        if first < last and end - start == new_end - new_start:
            line_numbers += [first - start + new_start + 1, last - start + new_start]
        elif first < last and new_start < new_end:
            line_numbers += [new_start + 1, new_end]
    return (min(line_numbers), max(line_numbers)) if line_numbers else None
