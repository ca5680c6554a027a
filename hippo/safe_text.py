"""Keeps stored text from acting as anything but text."""

import re

# Control characters, and the overrides that make a terminal show text in another order.
_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# What GitHub Actions, Azure Pipelines and TeamCity obey in a job's log, up to the mark's first character.
_CI_COMMAND = (
    r"(?im)#(?=#\w*\[)|^[^\S\n]*+:(?=:(?:error|warning|notice|debug|echo|(?:end)?group|stop-commands"
    r"|(?:add|set|save|remove)-\w+)\b)"
)


def escape_for_terminal(text: str) -> str:
    """Make text safe for a terminal or a CI log, by replacing control characters and breaking CI commands."""
    text = re.sub(_ACTIVE, "\ufffd", text)
    return re.sub(_CI_COMMAND, r"\g<0> ", text) if "::" in text or "#" in text else text


def escape_json_for_terminal(encoded: str) -> str:
    """Make encoded JSON safe for a terminal or a CI log, with escapes that leave its value the same."""
    escaped = re.sub(_ACTIVE, lambda match: f"\\u{ord(match[0]):04x}", encoded)
    return re.sub(r"#(?=#\w*\[)", r"\\u0023", escaped) if "##" in escaped else escaped


def one_line(text: str, limit: int = 200) -> str:
    """Return the text on one line, cut to at most `limit` characters."""
    return shorten(" ".join(text.split()), limit)


def shorten(text: str, limit: int) -> str:
    """Cut the text to at most `limit` characters, between words where there are any."""
    if len(text) <= limit:
        return text
    cut = text[: max(limit - 1, 0)]
    space = cut.rfind(" ")
    return (cut[:space] if space > limit // 2 else cut).rstrip() + "…"


def slugify(text: str) -> str:
    """Return up to 40 lower-case letters, digits and hyphens of a text, for use in a file name."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:40] or "x"


def pluralise(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 note" or "2,000 notes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def find_hidden_character(text: str) -> int | None:
    """Return the offset of the first character that is invisible or changes the text's direction, if any."""
    import unicodedata

    for match in re.finditer(r"[^\t\n -~]", text):
        at, character = match.start(), match[0]
        before, after = text[max(at - 1, 0) : at], text[at + 1 : at + 2]
        if character in "\u200c\u200d":
            # Joiners are part of ordinary spelling in several scripts, and of emoji.
            hidden = before.isascii() or after == character
        elif re.match("[\ufe00-\ufe0f\U000e0100-\U000e01ef]", character):
            # One selects a glyph. A run of them can spell a message.
            hidden = (before.isascii() and after != "\u20e3") or "VARIATION" in unicodedata.name(
                after or " ", ""
            )
        else:
            blank = character in "\u034f\u115f\u1160\u3164\uffa0"
            hidden = blank or unicodedata.category(character) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
        if hidden:
            return at
    return None


def describe_hidden_character(text: str) -> str | None:
    """Describe the first invisible or direction-changing character and its line, or return None."""
    if (at := find_hidden_character(text)) is None:
        return None
    line = text.count("\n", 0, at) + 1
    return f"line {line} holds the invisible or direction-changing character U+{ord(text[at]):04X}"
