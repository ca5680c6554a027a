"""Merges the frontmatter keys that tie a note to the code, which change while its words stay the same."""

import json
from typing import Any

from hippo import files, header
from hippo.errors import Malformed
from hippo.notes.format import patches
from hippo.notes.format.anchors import parse_anchor
from hippo.notes.format.parse import as_list
from hippo.notes.format.patches import Overlap

ANCHOR_KEYS = ("files", "doubtful")


def _parts(text: str) -> tuple[dict[str, Any], str]:
    parts = header.split(text)
    return header.load(parts), files.normalise_newlines(parts.body)


def _entries(keys: dict[str, Any]) -> list[Any]:
    return list(as_list(keys.get("files", [])))


def content_hash(text: str) -> str | None:
    """Return a hash of all that a note holds but for its anchor keys, or None if it does not parse."""
    try:
        keys, body = _parts(text)
    except Malformed:
        return None
    kept = {key: value for key, value in keys.items() if key not in ANCHOR_KEYS}
    return files.stored_hash(json.dumps([kept, body.strip()], sort_keys=True))


def _is_same_anchor(one: Any, other: Any) -> bool:
    """Tell whether one entry of `files` may be the other, moved or renewed."""
    try:
        a, b = parse_anchor(one), parse_anchor(other)
    except Malformed:
        return bool(one == other)
    return a.path == b.path or (a.hash is not None and a.hash == b.hash)


def _merged_entries(old: list[Any], new: list[Any], current: list[Any]) -> list[Any]:
    """Apply a change to the `files` list. It wins over a move or a renewal, and other entries stay."""
    if len(old) == len(new) == len(current):
        triples = zip(old, new, current, strict=True)
        return [to if was != to and _is_same_anchor(was, now) else now for was, to, now in triples]
    removed = [entry for entry in old if entry not in new]
    kept = [now for now in current if now in new or not any(_is_same_anchor(was, now) for was in removed)]
    return kept + [entry for entry in new if entry not in old and entry not in kept]


def _carry_keys(old: dict[str, Any], new: dict[str, Any], current: str) -> str:
    """Make a change to the frontmatter a key at a time. Only keys other than the anchor keys can overlap."""
    now = _parts(current)[0]
    for key in dict.fromkeys([*old, *new]):
        if new.get(key) in (old.get(key), now.get(key)):
            continue
        if key == "files":
            entries = _merged_entries(_entries(old), _entries(new), _entries(now))
            current = header.with_items(current, key, entries)
        elif key in ANCHOR_KEYS or now.get(key) == old.get(key):
            current = header.with_keys(current, {key: new.get(key)})
        else:
            raise Overlap
    return current


def carry_note_change(old: str, new: str, current: str, *, force: bool = False) -> str:
    """Apply the change from `old` to `new` to a note, where later changes to its anchors are never in the way."""
    try:
        (old_keys, old_body), (new_keys, new_body), (keys, _) = map(_parts, (old, new, current))
        if any(old_keys.get(key) != keys.get(key) for key in ANCHOR_KEYS):
            parts = header.split(_carry_keys(old_keys, new_keys, current))
            return "".join(parts._replace(body=patches.carry_change(old_body, new_body, parts.body)))
    except (Overlap, Malformed):
        pass
    return patches.carry_change(old, new, current, force=force)


def carry_anchor_update(old: str, new: str, current: str, *, checked: bool) -> str:
    """Apply an update of the anchor keys to a note, or return the note as it is if the update no longer fits.

    A move fits while the anchors are as they were. A check vouches for the words that the note had, and fits
    while those stand and the anchors have at most moved.
    """
    try:
        (old_keys, old_body), (new_keys, _), (keys, body) = map(_parts, (old, new, current))
        fits = _entries(keys) == _entries(old_keys)
        if checked:
            fits = body == old_body and (fits or _hashes(keys) == _hashes(old_keys))
        # Anything else that the commit changed is left out, as `review` would not have shown it.
        wanted = old_keys | {key: new_keys.get(key) for key in ANCHOR_KEYS}
        return _carry_keys(old_keys, wanted, current) if fits else current
    except Malformed:
        return current


def _hashes(keys: dict[str, Any]) -> list[str | None]:
    return [parse_anchor(entry).hash for entry in _entries(keys)]
