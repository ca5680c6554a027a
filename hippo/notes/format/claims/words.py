"""Splits an English sentence into words, and reads its quantities."""

import re
from typing import NamedTuple

_TOKEN = re.compile(r"`[^`]+`|[$€£]?\w+(?:(?:[-./'+@]|(?<=\d)[,:](?=\d))\w+)*[%+#]*|[,%<>=≤≥]")
_CONTRACTION = re.compile(r"(?i)\b(?:can'?t|cannot|won't|no longer)\b|n't\b")
_NUMBER = re.compile(r"([$€£]?)(\d{1,3}(?:,\d{3})+|\d{1,15}(?:\.\d{1,9})?)-?([a-z%]*)")
_ENDING = re.compile(r"(?<=\w{2})(?:ing|(?<!e)ed|(?<![su])s)$")
_SPELT = "zero one two three four five six seven eight nine ten eleven twelve".split()
_REPEATS = {"once": "1 times", "twice": "2 times"}
_UNITS = {
    name: (dimension, factor)
    for dimension, factor, names in (
        ("time", 0.001, "ms millisecond"),
        ("time", 1, "s sec second"),
        ("time", 60, "min minute"),
        ("time", 3600, "h hr hour"),
        ("time", 86400, "d day"),
        ("time", 604800, "week"),
        ("months", 1, "month"),
        ("months", 12, "year"),
        ("size", 1, "byte"),
        ("size", 2**10, "kb kib"),
        ("size", 2**20, "mb mib"),
        ("size", 2**30, "gb gib"),
        ("size", 2**40, "tb tib"),
        ("share", 1, "% percent"),
        ("repeats", 1, "x time"),
    )
    for name in names.split()
}


class Word(NamedTuple):
    """Holds one word, one name of several words, or one number with its unit."""

    text: str
    root: str
    """It is the same for every form of a word, and for equal quantities in different units."""
    is_name: bool = False
    dimension: str | None = None
    """What a number measures, or "" if it has no known unit. It is None for anything but a number."""


def stem(word: str) -> str:
    """Return a lower-case word without its ending, so that `retries` and `retried` give what `retry` does."""
    bare = _ENDING.sub("", word.removesuffix("'s"))
    if len(bare) > 3 and bare[-1] == bare[-2] and bare[-1].isalpha():
        bare = bare[:-1]
    if len(bare) > 2 and bare[-1] == "y":
        return f"{bare[:-1]}i"
    return bare.removesuffix("e") if len(bare) > 2 else bare


def _unit(word: str) -> tuple[str, float] | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def _quantity(token: str, following: str) -> Word | None:
    """Return the number that starts at `token`, if there is one. Its text includes `following` if that is a unit."""
    lower = token.strip("`").lower()
    if re.fullmatch(r"\d\d?:\d\d", lower):
        return Word(token, lower.zfill(5), dimension="clock")
    found = _NUMBER.fullmatch(str(_SPELT.index(lower)) if lower in _SPELT else lower)
    if not found:
        return None
    currency, digits, suffix = found.groups()
    unit = _unit(suffix or following.lower())
    if unit and not suffix:
        token = f"{token} {following}"
    dimension, factor = unit or (currency + suffix, 1)
    return Word(token, f"{float(digits.replace(',', '')) * factor:.12g}{dimension}", dimension=dimension)


def _is_name(token: str, *, first: bool) -> bool:
    """Return whether a token's spelling makes it a name, as with `make`, Redis and us-east-1."""
    if re.search(r"[`\d./_+#]", token):
        return True
    return any(letter.isupper() for letter in (token[1:] if first else token))


def split_words(sentence: str) -> list[Word]:
    """Return the words of a sentence, with its commas."""
    plain = _CONTRACTION.sub(" not", sentence.replace("’", "'"))
    plain = re.sub(r"\b(?:twice|once(?=\W*$| a | per ))", lambda found: _REPEATS[found[0]], plain)
    # Capitals for emphasis do not make a name.
    plain = re.sub(r"\b(?:ALWAYS|NEVER|NOT|MUST|DO|NO|ONLY)\b", lambda found: found[0].lower(), plain)
    waiting, words = _TOKEN.findall(plain)[::-1], list[Word]()
    while waiting:
        token = waiting.pop()
        if quantity := _quantity(token, waiting[-1] if waiting else ""):
            words.append(quantity)
            if quantity.text != token:
                waiting.pop()
        else:
            lower = token.strip("`").lower()
            words.append(Word(token, stem(lower), _is_name(token, first=not words)))
    return words
