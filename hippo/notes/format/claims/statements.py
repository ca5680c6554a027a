"""Chooses the sentences of a note that rules can judge: plain statements in a short note that somebody wrote."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo.notes.format.note import Note, Status
from hippo.sentences import split_sentences

MAX_CHARACTERS = 600
"""A longer note is a page, whose sentences depend on what stands around them."""
_MAX_SENTENCES = 4

_NOT_PROSE = re.compile(r"(?ms)^(```|~~~).*?(?:^\1|\Z)|<!--.*?-->")
_STRUCTURE = re.compile(r"(?m)^\s*(?:[-*+]\s|\d+[.)]\s|#+\s|[|>])|^(?: {4}|\t)")
_LINK = re.compile(r"://|\]\(|\[\[|(?<!\w)#\d")
_NO_ASSERTION = re.compile(
    r"(?i)[?:]\W*$|^(?:it(?! is (?:not )?\w+ to )|its|they|these|those|then|(?:this|that) (?:is|will|can))\b"
    r"|\b(?:for example|for instance|was|were|had|used to|also|as well|too\W*$|not always)\b"
)
_LABEL = re.compile(r"(?s)((?:`[^`]*`|[^:.`]){1,120}):\s+(.*)")
_DENYING_LABEL = re.compile(r"(?i)\b(?:not|never|avoid|don['’]?ts?)\b")
_COUNTEREXAMPLE = re.compile(r"(?i)\b(?:examples?|bad|wrong|incorrect|anti-?patterns?|mistakes?|pitfalls?)\b")
_EXPLANATION = re.compile(
    r"(?i)(?:[;:]\s|\s[—–-]\s|—|\s(?:because|so that|e\.g\.)|,\s(?:since|as|so|which)\s).*"
)


class Statement(NamedTuple):
    """Holds one sentence without its explanation, and the words around it that say what it is about."""

    text: str
    label: str
    """What stands before a colon at the note's start, such as `Staging` or an imported rule's heading."""
    context: str
    """The note's heading and its earlier sentences."""


def _split_label(prose: str) -> tuple[str, str]:
    """Return the label at the start of the prose, or "", and the rest."""
    found = _LABEL.fullmatch(prose)
    if not found:
        return "", prose
    label, rest = found[1], found[2]
    if re.fullmatch(r"\d\S*(?: \w+)?\.?", rest):
        return "", f"{label} is {rest}"
    if _DENYING_LABEL.search(label):
        # "Never: push to main" is one sentence, and "Never push to main: it deploys" has an explanation.
        return "", f"{label} {rest}" if len(label.split()) <= 2 else prose
    # Unlike a heading, a clause such as "Retry 3 times" is itself the statement.
    if re.search(r"\s\d+ [a-z]|\s(?:is|are|must)\s|^(?:Always|Use)\s", label):
        return "", prose
    return label, rest


def read_statements(note: Note) -> Iterator[Statement]:
    """Yield a note's statements. A page, a list, a mined lesson and a note that is not current have none."""
    if note.mined or note.status is not Status.CURRENT or len(note.body) > MAX_CHARACTERS:
        return
    prose = _NOT_PROSE.sub("", note.text).strip()
    if _STRUCTURE.search(prose):
        return
    # A note with no heading and no title of its own takes its title from its first line.
    context = "" if note.text.startswith(note.title.removesuffix("…")[:20]) else note.title
    label, prose = _split_label(" ".join(prose.replace("**", "").split()))
    sentences = split_sentences(prose, abbreviations=(r"e\.g\.", r"i\.e\."))
    if len(sentences) > _MAX_SENTENCES or _COUNTEREXAMPLE.search(label):
        return
    for sentence in sentences:
        text = _EXPLANATION.sub("", sentence.removeprefix("Note that "))
        if not (sentence.endswith("?") or _LINK.search(text) or _NO_ASSERTION.search(text)):
            yield Statement(text, label, context)
        context += f" {sentence}"
