"""Checks that the numbers and names which a change brings into a note are in its evidence."""

import re
from collections.abc import Sequence

from hippo.dream.evidence import CODE, EvidencePassage
from hippo.dream.terms import names_in, tokens_in, words_in

_NUMBER = re.compile(r"\d+(?:[_,]\d{3})*(?:\.\d+)*")
_LIST_MARKER = re.compile(r"(?m)^\s*\d+[.)] ")
_DATE_OR_COMMIT = re.compile(r"\b\d{4}-\d\d(?:-\d\d)?\b|\b[0-9a-f]{7,64}\b")
_PROPER_NAME = re.compile(r"(?<=[a-z,;] )[A-Z]\w+")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve".split()
# A correction with this many words says something, and its evidence must have one of them.
_FEW_WORDS = 3


def _spelt_numbers(text: str) -> set[str]:
    words = tokens_in(text.lower())
    return {str(value) for value, word in enumerate(_NUMBER_WORDS, 2) if word in words}


def _numbers(text: str) -> set[str]:
    """Return a text's numbers without their separators, so that 60,000 is 60_000."""
    return {re.sub("[_,]", "", number) for number in _NUMBER.findall(text)}


def _numbers_shown(text: str) -> set[str]:
    """Return the numbers that a text bears out. Version 3.10.2 bears out 3.10, and 5.0 bears out 5."""
    parts = (number.split(".") for number in _numbers(text))
    return _spelt_numbers(text) | {".".join(each[:end]) for each in parts for end in range(1, len(each) + 1)}


def _without_removed_lines(passage: EvidencePassage) -> str:
    """Return a passage's text without what its diff removes, which says what is no longer so."""
    message, found, diff = passage.text.partition("\n@@ ")
    if not (found and passage.id.startswith("commit:")):
        return passage.text
    return "\n".join([message, *(line for line in diff.split("\n")[1:] if not line.startswith(("-", "@@ ")))])


def find_unsupported(new: str, before: str, cited: Sequence[EvidencePassage], *, corrects: bool) -> list[str]:
    """Return the facts in `new` that neither the note had `before` nor the evidence shows.

    A fact is a number or a name from code. Where the text `corrects` a claim, so is a proper name.
    """
    labels = " ".join(f"{each.id} {each.about}" for each in cited)
    new = _DATE_OR_COMMIT.sub(lambda found: "" if found[0] in labels else found[0], _LIST_MARKER.sub("", new))
    paths = (each.id for each in cited if each.id.startswith(CODE))
    everything = "\n".join([before, *paths, *(each.text for each in cited)])
    names = names_in(new) | (set(_PROPER_NAME.findall(new)) if corrects else set())
    known = tokens_in(everything.lower())
    missing = {name for name in names if name.lower() not in known}
    # The digits in a name, such as sha256, are no number of their own.
    prose = re.sub(r"\w+", lambda word: "" if word[0] in names else word[0], new)
    missing |= _numbers(prose) - _numbers_shown("\n".join([before, *map(_without_removed_lines, cited)]))
    words = words_in(new)
    is_unrelated = len(words) >= _FEW_WORDS and words.isdisjoint(words_in("\n".join(e.text for e in cited)))
    if corrects and is_unrelated and not missing and words - words_in(before):
        return ["any word of its new text"]
    return sorted(missing)
