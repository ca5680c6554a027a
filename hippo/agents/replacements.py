"""Reads what an agent's edit replaces, from the arguments of any agent's editing tool."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from hippo.agents.tools import ToolCall, parse_arguments

_KEYS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
)
_WHOLE_FILE_KEYS = ("content", "contents", "file_text")
_SECTION = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+?)\s*$")


class Replacement(NamedTuple):
    """Holds one text that an edit takes out of a file, and the text that takes its place."""

    path: str
    old: str | None
    """None where the whole file is replaced."""
    new: str
    everywhere: bool = False


def parse_replacements(call: ToolCall, arguments: object) -> list[Replacement]:
    """Return the replacements that a call makes, with paths as the agent gave them."""
    given = parse_arguments(arguments)
    if not call.files:
        return []
    for key in _WHOLE_FILE_KEYS:
        if isinstance(given.get(key), str):
            return [Replacement(call.files[0], None, given[key])]
    edits = given.get("edits") or given.get("replacements")
    pairs = [
        each
        for edit in (edits if isinstance(edits, list) else [given])
        for each in _pair(call.files[0], edit)
    ]
    return pairs or list(_from_patch(call.text))


def _pair(path: str, edit: Any) -> Iterator[Replacement]:
    for old, new in _KEYS if isinstance(edit, Mapping) else ():
        if isinstance(edit.get(old), str) and isinstance(edit.get(new), str):
            everywhere = any(edit.get(key) for key in ("replace_all", "replaceAll", "allow_multiple"))
            yield Replacement(str(edit.get("filePath") or path), edit[old], edit[new], everywhere)


def _from_patch(text: str) -> Iterator[Replacement]:
    """Yield a replacement for each hunk, and each deleted file, of a patch in the format of `apply_patch`."""
    pieces = _SECTION.split(text.replace("\r\n", "\n"))[1:]
    for action, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if action == "Delete":
            yield Replacement(path, None, "")
        elif action == "Update":
            for hunk in re.split(r"(?m)^@@.*\n", body.partition("\n*** End Patch")[0]):
                lines = [line for line in hunk.strip("\n").split("\n") if not line.startswith("***")]
                old, new = ("\n".join(line[1:] for line in lines if line[:1] != sign) for sign in "+-")
                yield Replacement(path, old, new)
