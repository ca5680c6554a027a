"""Changes the `hooks` member of an agent's JSON settings, and no other byte of the file."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hippo.errors import Malformed

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"(?s){_STRING}|(//[^\r\n]*|/\*.*?\*/)")
_GAP = re.compile(r"[\s\ufeff:,]*")


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


class JsonSettings:
    def __init__(self, text: str, *, allows_comments: bool) -> None:
        self.text = text if text.strip("\ufeff \t\r\n") else "{}\n"
        # Comments become spaces, so that places in the one text are places in the other.
        blanked = _COMMENT.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], self.text)
        self._bare = blanked if allows_comments else self.text
        try:
            self.values: dict[str, Any] = json.loads(self._bare.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise Malformed(f"it is not valid JSON: {error}") from None
        if not isinstance(self.values, dict):
            raise Malformed("it is not a JSON object")

    def _members(self) -> Iterator[_Member]:
        def next_token(place: int) -> int:
            gap = _GAP.match(self._bare, place)
            return gap.end() if gap else place

        decode, end = json.JSONDecoder().raw_decode, self._bare.index("{") + 1
        while self._bare[start := next_token(end)] != "}":
            name, name_end = decode(self._bare, start)
            end = decode(self._bare, next_token(name_end))[1]
            yield _Member(name, start, next_token(name_end), end)

    def with_hooks(self, hooks: dict[str, Any]) -> str:
        """With none, the member goes."""
        members, text = list(self._members()), self.text
        own = [member for member in members if member.name == "hooks"]
        if len(own) > 1:
            raise Malformed("it has hooks twice")
        if own and text[own[0].start : own[0].end] != self._bare[own[0].start : own[0].end]:
            raise Malformed("its hooks have comments among them, which would be lost")
        newline = "\r\n" if "\r\n" in text else "\n"
        step = re.search(r'\n([ \t]+)"', self._bare)
        lead = newline + (step[1] if step else "  ")
        value = json.dumps(hooks, indent=lead.lstrip("\r\n"), ensure_ascii=False).replace("\n", lead)
        if not own:
            end = members[-1].end if members else self._bare.index("{") + 1
            added = f',{lead}"hooks": {value}' if members else f'{lead}"hooks": {value}{newline}'
            return text[:end] + added * bool(hooks) + text[end:]
        if hooks:
            return text[: own[0].value_start] + value + text[own[0].end :]
        before, after = text[: own[0].start], text[own[0].end :]
        if len(members) > 1 and own[0] is members[-1]:
            comma = self._bare.rindex(",", 0, own[0].start)
            return before[:comma] + before[comma + 1 :].rstrip(" \t").removesuffix(newline) + after
        if len(members) > 1:
            comma = self._bare.index(",", own[0].end)
            return before + text[own[0].end : comma] + text[comma + 1 :].lstrip()
        return before.rstrip() + after.lstrip() if before.rstrip().endswith("{") else before + after
