"""hippo's row in dsh's list of patches, as a marked block at its end."""

import json
import re
from pathlib import Path

import yaml

from hippo.errors import Malformed

_BLOCK = re.compile(r"(?ms)^# >>> hippo\b.*?^# <<< hippo\b\r?\n?")
_EMPTY = re.compile(r"(?m)^(\ufeff?)\[\s*\]")
_SET_ASIDE = "# [] until hippo's row goes"


def _require_list(text: str, problem: str) -> None:
    try:
        # Composed and not loaded, since dsh has tags of its own.
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Malformed(f"{problem}: {' '.join(str(error).split())}") from None
    if node is not None and not isinstance(node, yaml.SequenceNode) and node.value:
        raise Malformed("it is not a YAML list")


def has_row(text: str) -> bool:
    _require_list(text, "it is not valid YAML")
    return bool(_BLOCK.search(text))


def with_row(text: str, plugin: Path) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = re.search(r"(?m)^( *)- ", text)
    row = ["- insert:", "    - id: hippo", f"      name: {json.dumps(str(plugin), ensure_ascii=False)}"]
    lines = ["# >>> hippo", *((indent[1] if indent else "") + line for line in row), "# <<< hippo", ""]
    if has_row(text):
        return _BLOCK.sub(lambda _: newline.join(lines), text)
    if re.search(r"(?m)^[^#\n]*\bid: *['\"]?hippo['\"]?\s*(?:[,}#]|$)", text):
        raise Malformed("it already has a row with the id hippo, which hippo did not write")
    kept = _EMPTY.sub(rf"\1{_SET_ASIDE}", text)
    new = kept + newline * (kept[-1:] not in "\n\ufeff") + newline.join(lines)
    _require_list(new, "a row cannot be added at its end; write it with one `- ` item to a line")
    return new


def without_row(text: str) -> str:
    rest = _BLOCK.sub("", text) if has_row(text) else text
    return rest if re.search(r"(?m)^ *- ", rest) else rest.replace(_SET_ASIDE, "[]")
