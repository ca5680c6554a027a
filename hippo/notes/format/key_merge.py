"""Merges two versions of a note's frontmatter by key.

git merges by line, so two keys that were added in one place conflict, as do two items added to one list.
"""

from collections.abc import Sequence
from typing import Any

from hippo import header

_BOOLEANS = {"true": True, "false": False}


def _keys(text: str) -> dict[str, Any]:
    return header.load(header.split(text))


def _merged_value(earlier: Sequence[Any], ours: Any, theirs: Any) -> Any:
    """Return the value of a key that they have changed. Ours stands if we changed it too, unless it is a list."""
    if ours in earlier:
        return theirs
    if not (isinstance(ours, list) and isinstance(theirs, list)):
        return ours
    known = [*ours, *(item for value in earlier if isinstance(value, list) for item in value)]
    return [*ours, *(item for item in theirs if item not in known)]


def with_their_keys(merged: str, bases: Sequence[str], ours: str, theirs: str) -> str:
    """Return a merge that took our side of each conflict, with those of their keys that need not have lost.

    `bases` holds the note's text at each common ancestor. Raises Malformed if any frontmatter does not parse.
    """
    earlier, our_keys, their_keys, kept = list(map(_keys, bases)), _keys(ours), _keys(theirs), _keys(merged)
    changes: dict[str, object] = {}
    for key in dict.fromkeys([*their_keys, *our_keys]):
        values = [keys.get(key) for keys in earlier]
        if their_keys.get(key) in values:
            continue
        if (wanted := _merged_value(values, our_keys.get(key), their_keys.get(key))) != kept.get(key):
            changes[key] = _BOOLEANS.get(wanted, wanted) if isinstance(wanted, str) else wanted
    return header.with_keys(merged, changes) if changes else merged
