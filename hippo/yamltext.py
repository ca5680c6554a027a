"""Reads and writes YAML from an untrusted repository, so that every scalar stays the text that was typed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from hippo.errors import Malformed

_MAX_VALUES = 20_000
_MAX_DEPTH = 20
_SHORT = 1000
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # YAML versions disagree on what is a number, so anything that starts like one is quoted.
    quoted = text[:1].isdigit() or not text.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if quoted else None)


_Dumper.add_representer(str, _represent_text)


def dump(data: Mapping[str, object]) -> str:
    """Return YAML with the keys in order, lists of plain values on one line, and no final line end."""
    options = {"Dumper": _Dumper, "sort_keys": False, "width": 10_000}
    lines = []
    for key, value in data.items():
        style = None if isinstance(value, list | tuple) else False
        lines.append(YAMLHandler().export({key: value}, default_flow_style=style, **options))
    return "\n".join(lines)


def dump_value(value: object) -> str:
    """Return one value as YAML on one line."""
    listed = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, width=10**9)
    return listed.strip()[1:-1]


def load(text: str, first_line: int = 1, *, max_values: int = _MAX_VALUES) -> Any:
    """Parse YAML into strings, lists and dictionaries. `first_line` is its place in its file."""
    # A short text with no alias cannot be a bomb, so one pass over it is enough. The long way words any error.
    if len(text) < min(_SHORT, max_values // 3) and not ("*" in text and "&" in text):
        with suppress(yaml.YAMLError):
            root = _LOADER(text).get_single_node()
            return root and _value_of(root, _MAX_DEPTH)
    try:
        _refuse_bombs(text, max_values)
        return YAMLHandler().load(text, Loader=_LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = first_line + (mark.line if mark else 0)
        raise Malformed(f"invalid YAML on line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise Malformed(f"invalid YAML: {str(error).splitlines()[0]}") from None


def _value_of(node: Any, depth: int) -> Any:
    """Return a node's value. Raises YAMLError if it nests deeper than `depth`, or has a key that is not text."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if depth and isinstance(node, yaml.SequenceNode):
        return [_value_of(item, depth - 1) for item in node.value]
    if depth:
        return {_value_of(key, 0): _value_of(item, depth - 1) for key, item in node.value}
    raise yaml.YAMLError


def _refuse_bombs(text: str, max_values: int) -> None:
    """Raise Malformed if the YAML is too deep, or too large once its aliases are expanded."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=_LOADER):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if total > max_values:
            raise Malformed(f"its YAML expands, aliases included, to more than {max_values:,} values")
        if len(opened) > _MAX_DEPTH:
            raise Malformed(f"its YAML is nested more than {_MAX_DEPTH} levels deep")
