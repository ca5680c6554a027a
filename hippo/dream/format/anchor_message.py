"""Defines the message of a commit that only updates anchors, which is the only record of that update."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from json import JSONDecoder, dumps

from hippo.safe_text import one_line, pluralise

ANCHORS_TRAILER = "Hippo-Anchors"
"""Gives the commit an id that no rebase changes."""


@dataclass(frozen=True)
class AnchorUpdate:
    """Describes the update of one note's anchors."""

    note: str
    checked: bool
    """A model found the note still true. Otherwise its code has only moved."""
    reason: str


def format_updates(updates: Iterable[AnchorUpdate]) -> tuple[str, list[str]]:
    """Return the subject and the body's lines for a commit of these updates."""
    lines = [
        f"{'checked' if each.checked else 'moved'} {dumps(each.note, ensure_ascii=False)} {one_line(each.reason, 400)}"
        for each in updates
    ]
    return f"hippo: update the anchors of {pluralise(len(lines), 'note')}", sorted(lines)


def parse_updates(message: str) -> dict[str, AnchorUpdate]:
    """Return the updates that a commit's message lists, by note."""
    updates = {}
    for verb, rest in re.findall(r'(?m)^(checked|moved) (".*)$', message):
        with suppress(ValueError):
            note, end = JSONDecoder().raw_decode(rest)
            updates[note] = AnchorUpdate(note, verb == "checked", rest[end:].strip())
    return updates


def anchor_commit_id(message: str) -> str | None:
    """Return the id in an anchor commit's message, or None for any other commit."""
    found = re.search(rf"(?m)^{ANCHORS_TRAILER}: (\w+)$", message)
    return found[1] if found else None
