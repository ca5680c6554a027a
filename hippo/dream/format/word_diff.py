"""Compares two versions of a note word by word, for a person to read."""

import re
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from hippo import files, header, yamltext
from hippo.dream.format.anchor_keys import ANCHOR_KEYS
from hippo.errors import Malformed
from hippo.notes.format.recorded_conflicts import parse_recorded_conflict

_CONTEXT_WORDS = 12
# A word with the space after it. In a script with no spaces, each character is one.
_WORD = re.compile(r"(?:[\u3000-\u9fff]|[^\s\u3000-\u9fff]+)\s*")
_LESSON_KEYS = ("kind", "commits", "introduced_by", "committed", "mined_at", "fingerprints")
_ROUTINE_KEYS = ("id", "created", "author", "type", "tags", *_LESSON_KEYS, *ANCHOR_KEYS)


class Piece(NamedTuple):
    """Holds a run of words in a diff."""

    sign: str
    """`-` if the words are removed, `+` if they are added, and empty if they stay."""
    text: str


def _parts(text: str | None) -> tuple[dict[str, Any], str]:
    text = files.normalise_newlines(text or "")
    try:
        parts = header.split(text)
        return header.load(parts), parts.body.strip()
    except Malformed:
        return {}, text.strip()


def _context(words: list[str], *, first: bool, last: bool) -> str:
    """Return the unchanged words that are near a change, with an ellipsis for the others."""
    head, tail = 0 if first else _CONTEXT_WORDS, 0 if last else _CONTEXT_WORDS
    if len(words) <= head + tail + 3:
        return "".join(words)
    return "".join(words[:head]) + ("…" if last else "… ") + "".join(words[len(words) - tail :])


def _compare(old: str, new: str) -> list[Piece]:
    a, b = _WORD.findall(f"{old} "), _WORD.findall(f"{new} ")
    matcher = SequenceMatcher(None, [w.rstrip() for w in a], [w.rstrip() for w in b], len(a) + len(b) > 4000)
    pieces, i, j = [], 0, 0
    for at, to, size in matcher.get_matching_blocks():
        first, last = at == to == 0, (at + size, to + size) == (len(a), len(b))
        # A word or two that a rewritten sentence shares with the old one by chance would only chop it up.
        if size <= 2 and i < at and j < to and not last:
            continue
        for sign, words in (("-", a[i:at]), ("+", b[j:to])):
            if text := "".join(words):
                pieces.append(Piece(sign, text.rstrip()))
        gap = "".join(b[j:to] or a[i:at])
        pieces.append(
            Piece("", gap[len(gap.rstrip()) :] + _context(b[to : to + size], first=first, last=last))
        )
        i, j = at + size, to + size
    return [piece for piece in pieces if piece.text]


def _compare_conflicts(old: list[Any], new: list[Any]) -> list[Piece]:
    """Return the two sentences of each recorded conflict that goes or comes. Raise Malformed for a bad entry."""
    pieces = []
    for sign, entries, others in (("-", old, new), ("+", new, old)):
        for conflict in (parse_recorded_conflict(entry) for entry in entries if entry not in others):
            pieces += [
                Piece(sign, f"Contradicts {conflict.note}"),
                Piece("", f"\n  This note: {conflict.here}\n  That note: {conflict.there}\n"),
            ]
    return pieces


def _compare_key(key: str, old_keys: dict[str, Any], new_keys: dict[str, Any]) -> list[Piece]:
    """Return the change to one key of the frontmatter."""
    old, new = old_keys.get(key, []), new_keys.get(key, [])
    if key == "contradicts" and isinstance(old, list) and isinstance(new, list):
        with suppress(Malformed):
            return _compare_conflicts(old, new)
    values = [
        Piece(sign, yamltext.dump_value(keys[key]))
        for sign, keys in (("-", old_keys), ("+", new_keys))
        if key in keys
    ]
    return [Piece("", f"{key}: "), *values, Piece("", "\n")]


def diff_words(before: str | None, after: str | None) -> list[Piece]:
    """Return the changes to a note's keys and then to its words. Anchors show only if nothing else changed."""
    (old_keys, old_body), (new_keys, new_body) = _parts(before), _parts(after)
    words = _compare(old_body, new_body) if old_body.split() != new_body.split() else []
    changed = [key for key in dict.fromkeys([*old_keys, *new_keys]) if old_keys.get(key) != new_keys.get(key)]
    hidden = _ROUTINE_KEYS if before is None or after is None else ANCHOR_KEYS if words else ("files",)
    pieces = []
    for key in [key for key in changed if key not in hidden] or ([] if words else changed):
        pieces += _compare_key(key, old_keys, new_keys)
    # Someone who is to agree that a note is retired or doubtful has to know what it says.
    return pieces + (words or [Piece("", _context(_WORD.findall(new_body), first=False, last=True))])
