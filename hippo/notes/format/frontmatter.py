"""Tells the frontmatter of a dictated text from a YAML file, and adds to it without losing any of it."""

import re
from collections.abc import Mapping
from typing import Any

from hippo import header, yamltext
from hippo.errors import Malformed
from hippo.notes.format.parse import KEYS, as_list, redact_keys

REPLACED = "# given: "
"""Starts the comment that keeps a line of the frontmatter which hippo had to rewrite."""
# `kind` is far more often a Kubernetes manifest's than a mined lesson's.
_NOTE_KEYS = KEYS - {"kind"}
_KEY = re.compile(r"(?m)^[\"']?([\w.-]+)[\"']?[ \t]*:")
_YAML_LINE = re.compile(r"[\"']?[\w./-]+[\"']?:(?:\s|$)|- |---|\.\.\.|\{\{|[\s#]|$")


def split_frontmatter(text: str) -> tuple[str, str]:
    """Return the frontmatter and the body of a text with LF line ends. A YAML file is all body.

    Raises Malformed for frontmatter that is plainly a note's and cannot be read.
    """
    try:
        parts = header.split(text)
    except Malformed:
        if _has_note_keys(text) and not _is_yaml(text):
            raise
        return "", text
    if not parts.closing or (_is_yaml(parts.body) and not _has_note_keys(parts.header)):
        return "", text
    if not parts.body.strip():
        raise Malformed("there is no text to remember after its frontmatter")
    try:
        header.load(parts)
    except Malformed:
        if _has_note_keys(parts.header):
            raise
        return "", text
    return _as_yaml(parts) if parts.is_toml else parts.header, parts.body


def _as_yaml(parts: header.MarkdownParts) -> str:
    """Return TOML frontmatter as YAML, with the lines as they were typed in comments."""
    comments = [f"{REPLACED}{line}\n" for line in parts.header.splitlines()]
    return "".join([yamltext.dump(header.load(parts)), "\n", *comments])


def _has_note_keys(text: str) -> bool:
    """Return whether the text has keys, and at least half of them are a note's."""
    keys = [header.key_name(key) for key in _KEY.findall(text)]
    return bool(keys) and 2 * sum(key in _NOTE_KEYS for key in keys) >= len(keys)


def _is_yaml(text: str) -> bool:
    """Return whether every line looks like YAML.

    A parser would refuse a template, which is a YAML file too.
    """
    return all(_YAML_LINE.match(line) for line in text.split("\n"))


def extend_frontmatter(typed: str, keys: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    """Return the frontmatter as typed, between `---` lines, with `keys` set and missing `defaults` added.

    Tags and files join those that it has, and a key with no value is left out. A line that has to be
    rewritten stays as a comment, so the caller must redact the result.
    """
    text = f"---\n{typed}---\n"
    loaded = header.load(header.split(text))
    given = redact_keys(loaded, typed)
    changes = {key: value for key, value in given.items() if value != loaded[key]}
    changes |= {key: value for key, value in keys.items() if value}
    for key in ("tags", "files"):
        if keys.get(key):
            changes[key] = [*as_list(given.get(key, [])), *keys[key]]
    changes |= {key: value for key, value in defaults.items() if value and key not in {*given, *changes}}
    if not typed:
        return header.compose(changes, "").removesuffix("\n")
    try:
        text = header.with_keys(text, changes)
    except Malformed:
        text = header.compose({**given, **changes}, "").removesuffix("\n")
    kept = set(text.split("\n"))
    comments = [f"{REPLACED}{line.strip()}\n" for line in typed.splitlines() if line not in kept]
    return text.removesuffix("---\n") + "".join(comments) + "---\n"
