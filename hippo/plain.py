"""Keeps stored text from acting as anything but text."""

import re

# Control characters, and the overrides that make a terminal show text in another order.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with each character that could drive a terminal replaced by U+FFFD."""
    return _ACTIVE.sub("\ufffd", text)


def inert_json(encoded: str) -> str:
    """The same JSON value, with those characters written as escapes."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where there are any."""
    if len(text) <= limit:
        return text
    cut = text[: max(limit - 1, 0)]
    space = cut.rfind(" ")
    return (cut[:space] if space > limit // 2 else cut).rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
