"""A markdown file's frontmatter: finding it, and changing one key without touching another byte."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from hippo import files, yamltext
from hippo.errors import Malformed
from hippo.redact import Redacted, redact_credentials

_NEWLINE = r"(?:\r\n|\n|\r)"
_OPENING = re.compile(rf"\ufeff?\s*+-{{3,}}[ \t]*{_NEWLINE}")
_CLOSING = re.compile(rf"(?<=[\r\n])(?:-{{3,}}|\.\.\.)[ \t]*(?:{_NEWLINE}|\Z)")
_TOML = re.compile(
    rf"(?s)(\ufeff?\s*+\+\+\+[ \t]*{_NEWLINE})(.*?)(?<=[\r\n])(\+\+\+[ \t]*(?:{_NEWLINE}|\Z))(.*)|"
    rf"\ufeff?\s*+\+\+\+[ \t]*{_NEWLINE}[\w.-]+[ \t]*="
)
_KEY_LINE = re.compile(r"[ \t]*(?:[\"']?[\w.-]+[\"']?[ \t]*:|\{|<{7} )")


class MarkdownParts(NamedTuple):
    """A markdown file cut into the four parts that, joined, give the file again."""

    opening: str
    header: str
    closing: str
    body: str

    @property
    def is_toml(self) -> bool:
        """Return whether the frontmatter is TOML, as Hugo and Zola write it, and not YAML."""
        return "+++" in self.opening


def split(text: str) -> MarkdownParts:
    """Cut a file into its frontmatter and body. Prose between two rules at the top is part of the body."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    bare = MarkdownParts(bom, "", "", text[len(bom) :])
    if toml := _TOML.match(text):
        if not toml[1]:
            raise Malformed("its frontmatter has no closing +++ line")
        return MarkdownParts(*toml.groups()) if "=" in toml[2] or not toml[2].strip() else bare
    opening = _OPENING.match(text)
    if not opening:
        return bare
    closing = _CLOSING.search(text, opening.end())
    header = text[opening.end() : closing.start() if closing else None]
    lines = [line for line in header.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    if not closing:
        if lines and _KEY_LINE.match(lines[0]) and header.startswith(lines[0]):
            raise Malformed("its frontmatter has no closing --- line")
        return bare
    keys_follow = any(re.match(r"[a-z_]+:", line) for line in lines)
    if lines and not _KEY_LINE.match(lines[0]) and not keys_follow:
        return bare
    return MarkdownParts(opening[0], header, closing[0], text[closing.end() :])


def load(parts: MarkdownParts) -> dict[str, Any]:
    """Parse the frontmatter, with its keys in lower case and its values as they were typed."""
    # Editors put a no-break space where a space was typed, and YAML does not take it for one.
    header = parts.header.replace("\u00a0", " ")
    first_line = len(parts.opening.splitlines()) + 1
    data = _load_toml(header, first_line) if parts.is_toml else yamltext.load(header, first_line) or {}
    if not isinstance(data, dict):
        raise Malformed("its frontmatter is not a set of `key: value` lines")
    return {key_name(key): value for key, value in data.items()}


def _load_toml(header: str, first_line: int) -> Any:
    """Parse TOML into strings, lists and dictionaries, as YAML is parsed."""

    def as_text(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: as_text(item) for key, item in value.items()}
        if isinstance(value, list):
            return [as_text(item) for item in value]
        return json.dumps(value) if isinstance(value, bool) else str(value)

    try:
        # The blank lines make an error give the line's number in the file.
        return as_text(
            tomllib.loads("\n" * (first_line - 1) + files.normalise_newlines(header), parse_float=str)
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Malformed(f"invalid TOML: {error}") from None


def key_name(typed: str) -> str:
    """Return a key as hippo spells it: in lower case, with underscores for spaces and hyphens."""
    return typed.strip().lower().replace(" ", "_").replace("-", "_")


def compose(keys: Mapping[str, object], body: str) -> str:
    """Return the text of a new file with this frontmatter and body. Keys with no value are left out."""
    header = yamltext.dump({key: value for key, value in keys.items() if value})
    return f"---\n{header}\n---\n{body.strip(chr(10))}\n"


def with_keys(text: str, changes: Mapping[str, object]) -> str:
    """Return the text with these keys set, and no other byte changed. None removes a key."""
    before = load(split(text))
    try:
        for key, value in changes.items():
            text = _with_key(text, key, value)
        after = load(split(text))
    except (Malformed, yaml.YAMLError):
        after = {}
    wanted = {**before, **{key: yamltext.load(yamltext.dump_value(value)) for key, value in changes.items()}}
    if after != {key: value for key, value in wanted.items() if changes.get(key, True) is not None}:
        raise Malformed(f"its frontmatter is laid out so that {', '.join(changes)} cannot be set alone")
    return text


def _with_key(text: str, key: str, value: object) -> str:
    parts = split(text)
    newline = match[0] if (match := re.search(_NEWLINE, text)) else "\n"
    if parts.is_toml:
        return "".join(parts._replace(header=_with_toml_key(parts.header, key, value, newline)))
    if not parts.closing:
        if value is None:
            return text
        parts = MarkdownParts(f"{parts.opening}---{newline}", "", f"---{newline}", parts.body)
    header = parts.header
    root = yaml.compose(header.replace("\u00a0", " "), Loader=yaml.BaseLoader)
    pairs = root.value if root else []
    found = [(name, old) for name, old in pairs if key_name(name.value) == key]
    if not found and value is not None:
        indent = " " * (pairs[0][0].start_mark.column if pairs else 0)
        # git may take a deleted note and a similar new one for a rename. Beside the id, which differs between
        # them, a teammate's change of status is a conflict, and does not silently retire the wrong note.
        ids = [_end_of(old) for name, old in pairs if key == "status" and key_name(name.value) == "id"]
        line = re.compile(_NEWLINE).search(header, ids[0]) if ids else None
        at = line.end() if line else len(header)
        header = f"{header[:at]}{indent}{key}: {yamltext.dump_value(value)}{newline}{header[at:]}"
    for name, old in reversed(found):
        end = max(_end_of(old), header.index(":", name.end_mark.index) + 1)
        if value is None:
            rest = re.sub(rf"\A[^\r\n]*{_NEWLINE}", "", header[end:])
            header = header[: name.start_mark.index].rstrip(" ") + rest
        else:
            header = f"{header[: name.end_mark.index]}: {yamltext.dump_value(value)}{header[end:]}"
    return "".join(parts._replace(header=header))


def _with_toml_key(header: str, key: str, value: object, newline: str) -> str:
    """Return TOML with a key set. A new key goes first, where no table can take it for its own."""
    import tomlkit

    try:
        document = tomlkit.parse(header)
    except tomlkit.exceptions.TOMLKitError as error:
        raise Malformed(str(error)) from None
    typed = next((name for name in document if key_name(name) == key), None)
    # Tables in a list are written inline, so that the value stays on its key's line.
    item = tomlkit.array() if isinstance(value, list) else value
    if isinstance(item, tomlkit.items.Array) and isinstance(value, list):
        item.extend(value)
    if value is None:
        document.pop(typed or key, None)
    elif typed:
        document[typed] = item
    else:
        return f"{key} = {tomlkit.item(item).as_string()}{newline}{header}"
    return document.as_string()


def with_items(text: str, key: str, items: Sequence[Any]) -> str:
    """Return the text with a list set. If the list keeps its shape, only the values that differ are
    rewritten.
    """
    parts = split(text)
    if parts.is_toml:
        return with_keys(text, {key: list(items) or None})
    header = parts.header
    root = yaml.compose(header.replace("\u00a0", " "), Loader=yaml.BaseLoader)
    nodes = [old for name, old in (root.value if root else []) if key_name(name.value) == key]
    for node, value in reversed(list(_differing(nodes[-1], list(items))) if nodes else []):
        written = f'"{value}"' if getattr(node, "style", None) == '"' else yamltext.dump_value(value)
        header = header[: node.start_mark.index] + written + header[_end_of(node) :]
    changed = parts._replace(header=header)
    with suppress(Malformed):
        if items and load(changed) == {**load(parts), key: list(items)}:
            return "".join(changed)
    return with_keys(text, {key: list(items) or None})


def _differing(node: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the smallest nodes that have to be replaced, with their new values, in the order of the text."""
    if isinstance(node, yaml.SequenceNode) and isinstance(value, list) and len(value) == len(node.value):
        for pair in zip(node.value, value, strict=True):
            yield from _differing(*pair)
    elif isinstance(node, yaml.MappingNode) and isinstance(value, dict) and len(value) == len(node.value):
        for name, child in node.value:
            yield from _differing(child, value.get(name.value))
    elif node.value != value:
        yield node, value


def _end_of(node: Any) -> int:
    """Return the offset just after a value. YAML's own end mark for a block runs on over what follows."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(last, tuple) else last)
    return len(node.end_mark.buffer[: node.end_mark.index].rstrip())


def redact_note(text: str) -> Redacted:
    """Redact the credentials in a markdown file, so that its frontmatter stays valid and keeps its shape.

    To YAML, an unquoted `[redacted:...]` begins a list, so a value that gains a mark is put in quotes.
    """
    redacted = redact_credentials(text)
    if not redacted.kinds:
        return redacted
    try:
        parts = split(redacted.text)
    except Malformed:
        return redacted
    if parts.is_toml:
        return redacted
    # With parentheses in place of a mark's brackets, the header has the structure that it had before.
    masked = re.sub(r"\[(redacted:[a-z]+)\]", r"(\1)", parts.header)
    try:
        scalars = [
            token for token in yaml.scan(masked) if isinstance(token, yaml.ScalarToken) and token.plain
        ]
    except yaml.YAMLError:
        return redacted
    header = parts.header
    for scalar in reversed(scalars):
        assert scalar.start_mark and scalar.end_mark  # Only a token that is made by hand has no marks.
        start, end = scalar.start_mark.index, scalar.end_mark.index
        if masked[start:end] != header[start:end]:
            value = re.sub(r"\((redacted:[a-z]+)\)", r"[\1]", scalar.value)
            header = header[:start] + json.dumps(value, ensure_ascii=False) + header[end:]
    return redacted._replace(text="".join(parts._replace(header=header)))
