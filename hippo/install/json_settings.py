"""Changes one member of an agent's JSON settings, and no other byte of the file."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from hippo.errors import Malformed
from hippo.install.settings_file import BLANKS, newline_of

_STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_COMMENT = re.compile(rf"(?s){_STRING}|(//[^\r\n]*|/\*.*?\*/)")
_TRAILING_COMMA = re.compile(rf"(?s){_STRING}|[{{\[]\s*,|(,)(?=\s*[}}\]])")
_GAP = re.compile(r"[\s\ufeff:,]*")
_COMMA = re.compile(r"\s*,")
_REST_OF_LINE = re.compile(r"[ \t,]*(?=\r?\n)")

Key = str | int
"""The name of an object's member, or the position of an array's item."""


class _Member(NamedTuple):
    """One member of a JSON object or item of an array, with its offsets in the text."""

    name: Key
    start: int
    value_start: int
    end: int


class _Place(NamedTuple):
    """One object or array on the way to a nested key: its opening brace, its members, and the one asked for."""

    brace: int
    members: list[_Member]
    target: _Member | None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Replace each match of the pattern's group with spaces, so that offsets in the text stay the same."""
    return pattern.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], text)


class JsonSettings:
    """A parsed JSON settings file. Its editing methods return the new text and leave the object unchanged."""

    def __init__(self, text: str, *, allows_comments: bool, allows_trailing_commas: bool = False) -> None:
        self._dialect = {"allows_comments": allows_comments, "allows_trailing_commas": allows_trailing_commas}
        self.is_new = not text.strip(BLANKS)
        self.text = "{}\n" if self.is_new else text
        self._newline = newline_of(text)
        # Both copies keep the offsets of the text: one has no comments, the other no trailing commas either.
        self._code = _blanked(_COMMENT, self.text) if allows_comments else self.text
        self._strict = _blanked(_TRAILING_COMMA, self._code) if allows_trailing_commas else self._code
        try:
            self.values: dict[str, Any] = json.loads(self._strict.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise Malformed(f"it is not valid JSON: {error}") from None
        if not isinstance(self.values, dict):
            raise Malformed("it is not a JSON object")

    def _next_token(self, offset: int) -> int:
        """Return the first offset from here on that is not white space, a colon or a comma."""
        gap = _GAP.match(self._strict, offset)
        return gap.end() if gap else offset

    def _members(self, brace: int) -> Iterator[_Member]:
        """Yield the members of the object or array that opens at this offset."""
        decode, end, positions = json.JSONDecoder().raw_decode, brace + 1, count()
        while self._strict[start := self._next_token(end)] not in "}]":
            is_array = self._strict[brace] == "["
            name, name_end = (next(positions), start) if is_array else decode(self._strict, start)
            end = decode(self._strict, self._next_token(name_end))[1]
            yield _Member(name, start, self._next_token(name_end), end)

    def _trail(self, keys: Sequence[Key]) -> list[_Place]:
        """Return the objects from the outermost inwards, as far as the keys lead."""
        levels, brace = [], self._strict.index("{")
        for depth, key in enumerate(keys):
            opening, kind = ("[", "a list") if isinstance(key, int) else ("{", "an object")
            if self._strict[brace] != opening:
                raise Malformed(f"its {'.'.join(map(str, keys[:depth]))} is not {kind}")
            members = list(self._members(brace))
            target = [member for member in members if member.name == key]
            if len(target) > 1:
                raise Malformed(f"it has {key} twice")
            levels.append(_Place(brace, members, target[0] if target else None))
            if not target:
                break
            brace = target[0].value_start
        return levels

    def _has_comments(self, start: int, end: int) -> bool:
        return self.text[start:end] != self._code[start:end]

    def _line_before(self, offset: int) -> str:
        return self._code[self._code.rfind("\n", 0, offset) + 1 : offset]

    def _indent(self, offset: int) -> str:
        line = self.text[offset - len(self._line_before(offset)) : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _step(self) -> str:
        """Return one level of the file's indentation."""
        found = re.search(r'\n([ \t]+)"', self._strict)
        return found[1] if found else "  "

    def _written(self, value: object, indent: str) -> str:
        lines = json.dumps(value, indent=self._step(), ensure_ascii=False)
        return lines.replace("\n", self._newline + indent)

    def _member_text(self, key: Key, value: object, indent: str) -> str:
        name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        return name + self._written(value, indent)

    def _added(self, level: _Place, key: Key, value: object) -> str:
        """Return the text with a new last member in the object."""
        text, last = self.text, level.members[-1] if level.members else None
        indent = self._indent(level.brace) + self._step()
        if last and not self._line_before(last.start).strip():
            indent = self._indent(last.start)
        member = self._newline + indent + self._member_text(key, value, indent)
        if not last:
            closing = self._newline + self._indent(level.brace)
            return text[: level.brace + 1] + member + closing + text[level.brace + 1 :]
        trailing = _COMMA.match(self._code, last.end)
        end = trailing.end() if trailing else last.end
        # A comment at the end of the last member's line stays with that member.
        rest = _REST_OF_LINE.match(self._code, end)
        after = rest.end() if rest else end
        if trailing:
            return f"{text[:after]}{member},{text[after:]}"
        return f"{text[:end]},{text[end:after]}{member}{text[after:]}"

    def _removed(self, level: _Place, target: _Member) -> str:
        """Return the text without this member and its comma."""
        before, after = self.text[: target.start], self.text[target.end :]
        if comma := _COMMA.match(self._code, target.end):
            after = self.text[target.end : comma.end() - 1] + self.text[comma.end() :]
        if len(level.members) == 1 and not self._has_comments(level.brace, self._next_token(target.end)):
            return before.rstrip() + after.lstrip()
        written = len(before.rstrip())
        # Joining this line to one that ends in a comment would make the rest of it a comment too.
        if not self._has_comments(written - 1, written) or _REST_OF_LINE.match(after):
            before = before.rstrip(" \t").removesuffix("\n").removesuffix("\r")
        if comma or len(level.members) == 1:
            return before + after
        previous = self._code.rindex(",", 0, target.start)
        return before[:previous] + before[previous + 1 :] + after

    def with_value(self, keys: Sequence[Key], value: object) -> str:
        """Return the text with the value set at these nested keys, adding any objects that are missing."""
        levels = self._trail(keys)
        level, key = levels[-1], keys[len(levels) - 1]
        if target := level.target:
            written = self._written(value, self._indent(target.start))
            return self.text[: target.value_start] + written + self.text[target.end :]
        for inner in reversed(keys[len(levels) :]):
            value = [value] if isinstance(inner, int) else {inner: value}
        if level.members or self.is_new:
            return self._added(level, key, value)
        # Straight after the brace, which is how `without` knows that the empty object was the user's.
        member = self._member_text(key, value, self._indent(level.brace))
        return self.text[: level.brace + 1] + member + self.text[level.brace + 1 :]

    def without(self, keys: Sequence[Key]) -> str:
        """Return the text without the member at these nested keys.

        The objects that were made to hold the member go with it. If the outermost is one of them, the result
        is "".
        """
        for level in reversed(self._trail(keys)):
            if not (target := level.target):
                return self.text
            if len(level.members) == 1 and target.start == level.brace + 1:
                comma = _COMMA.match(self._code, target.end)
                return self.text[: target.start] + self.text[comma.end() if comma else target.end :]
            rest = self._removed(level, target)
            if not rest.startswith(("{}", "[]"), level.brace):
                break
        return "" if rest.lstrip(BLANKS) in ("{}\n", "{}\r\n") else rest

    def with_items(self, keys: Sequence[Key], items: Sequence[object]) -> str:
        """Return the text with these items in the array at `keys`, changing only the ones that differ.

        Items may be dropped or replaced anywhere, but are added only at the end.
        """
        old: Any = self.values
        for key in keys:
            old = old.get(key, {})
        remaining, settings = list(old), self
        for position, item in enumerate(items):
            while len(remaining) > len(items) - position and remaining[0] != item:
                settings = settings.edited(settings.without([*keys, position]))
                del remaining[0]
            if not remaining or remaining.pop(0) != item:
                settings._refuse_comments([*keys, position])
                settings = settings.edited(settings.with_value([*keys, position], item))
        text = settings.text
        for position in reversed(range(len(items), len(items) + len(remaining))):
            text = settings.edited(text).without([*keys, position])
        return text

    def _refuse_comments(self, keys: Sequence[Key]) -> None:
        trail = self._trail(keys)
        if (target := trail[-1].target) and self._has_comments(target.start, target.end):
            raise Malformed(f"its {keys[0]} have comments among them, which would be lost")

    def edited(self, text: str) -> "JsonSettings":
        """Return another text, parsed by the same rules."""
        return JsonSettings(text, **self._dialect)
