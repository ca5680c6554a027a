"""Reads a statement as claims: each is the statement with one point left open, and what it says on that point.

"Retry uploads 3 times" gives the frame "retry uploads _ times" with the value 3, and the frame
"retry uploads 3 times" with the value yes. Two claims disagree when they have one frame and different values.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hippo.notes.format.claims.words import Word, split_words, stem


def _roots(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_FILLERS = _roots(
    ", a an the our we you i is are be been do does must should shall will can may always please currently now still"
)
_COPULAS = _roots("is are be =")
_PREPOSITIONS = _roots("about after as at before by every for from in into of on per to via with within")
_WEAK_LINKS = _roots("of for in at")
_SETTINGS = _roots(", in on for from since support")
# These are matched as they are written, because "note" has the root of "not".
_NEGATIONS = frozenset(["not", "never", "no", "avoid", "avoids"])
_CONDITIONS = _roots("if when whenever unless until while where that")
_LIMITS = _roots("than exceed over above")
_SEQUENCE = _roots("before after")
_PIVOTS = _SEQUENCE | _roots("then over ahead")
_CHOOSING = _roots("use prefer")
_MEANS = _roots("via with")
_PLACING = _roots("store keep kept live host put save write written go goes send sent deploy track manage")
_PLACES = _roots("in on to as by")
_OPTIONAL = _roots("can may support work fail compatible")
# Each of these is read as the first word of its row, perhaps denied.
_OPPOSITES = {
    stem(word): (stem(meaning), denied)
    for meaning, same, opposite in (
        ("enable", "true", "disable false"),
        ("allow", "permit", "forbid forbidden prohibit disallow ban"),
        ("require", "mandatory", "optional"),
        ("include", "", "exclude"),
        ("accept", "", "reject"),
        ("public", "", "private"),
        ("synchronous", "", "asynchronous"),
    )
    for denied, words in ((False, f"{meaning} {same}"), (True, opposite))
    for word in words.split()
}
_NEGATING_PREFIX = re.compile(r"(?<![^-])(?:un|non-?|in|im)(?=safe$|\w{3,}(?:ble|ive)$)|^un(?=\w{3,}ed$)")
_TAKES_PREFIX = ("safe", "ble", "ive", "ed")
_ADJECTIVE_ENDINGS = ("safe", "ble", "ive", "ic", "ate", "al", "ory", "ous", "den")
_SWITCHING = _roots("enable disable")
_SWITCH = re.compile(r"(?i)\b(?:is|are|be) (?:turned |switched )?(on|off)\b(?= by | for | in |\W*$)")
_REJECTED = re.compile(
    r"(?i)(?:,(?: and)? (?:not|never)|,? instead of|,? rather than) (\S+?)(?:,|\.?$|(?= ))"
)
_BLANK = Word("", "_")


class Claim(NamedTuple):
    """Holds what a statement says on one point."""

    kind: str
    """`value`, `polarity`, `choice` or `order`."""
    frame: tuple[str, ...]
    """The roots of the rest of the statement."""
    value: str
    shown: str
    """The value as it was written."""
    has_subject: bool
    """False if the frame is nothing but amounts and words that affirm or deny."""
    sure: bool = True
    """False for a chosen word that may be no name at all. It can disagree only with a claim that is sure."""

    @property
    def frame_name(self) -> str:
        """Return the kind and the frame as one text."""
        return "\n".join((self.kind, *self.frame))


def _content(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.is_name or word.root not in _FILLERS]


@lru_cache(maxsize=256)
def subject_roots(text: str) -> frozenset[str]:
    """Return the roots of the words in a text that can say what it is about."""
    return frozenset(word.root for word in _content(split_words(text))) - _PREPOSITIONS


def _names_subject(word: Word) -> bool:
    """Return whether a word can say what a claim is about, unlike an amount or a word that has an opposite."""
    if not word.text or word.dimension is not None:
        return False
    return word.root not in _OPPOSITES and not word.text.endswith(_TAKES_PREFIX)


def _claim(kind: str, frame: Sequence[Word], value: str, shown: str, *, any_order: bool = False) -> Claim:
    """Return a claim. With `any_order`, its frame matches the same words however they are arranged."""
    words = [word for word in _content(frame) if word.root not in _WEAK_LINKS]
    roots = [word.root for word in words]
    return Claim(
        kind, tuple(sorted(roots) if any_order else roots), value, shown, any(map(_names_subject, words))
    )


def _qualifies_next(words: Sequence[Word], at: int) -> bool:
    """Return whether a word is an adjective before its noun. "Private methods" is a subject, and denies nothing."""
    is_adjective = words[at].text.lower().endswith(_ADJECTIVE_ENDINGS) and words[at].root not in _SWITCHING
    is_participle = words[at].text.endswith("ed")
    has_noun = at + 1 < len(words) and words[at + 1].root not in _FILLERS | _PREPOSITIONS | _CONDITIONS
    return (is_adjective or is_participle) and has_noun


def _take_polarity(words: Sequence[Word]) -> tuple[list[Word], set[int], bool]:
    """Return the words without their negations, the positions of those in conditions, and whether they deny.

    A negation inside a condition stays, since "if it is set" and "if it is not set" are two subjects.
    """
    kept, conditional, denied, in_condition = list[Word](), set[int](), False, False
    for at, word in enumerate(words):
        in_condition = word.root in _CONDITIONS or (in_condition and word.root != ",")
        if in_condition:
            conditional.add(len(kept))
            kept.append(word)
        elif word.text.lower() in _NEGATIONS:
            denied = not denied
        elif _qualifies_next(words, at):
            kept.append(word)
        elif word.root in _OPPOSITES:
            root, is_opposite = _OPPOSITES[word.root]
            kept.append(Word(word.text, root))
            denied ^= is_opposite
        elif word.text.endswith(_TAKES_PREFIX) and _NEGATING_PREFIX.search(word.text):
            kept.append(Word(word.text, stem(_NEGATING_PREFIX.sub("", word.text))))
            denied = not denied
        else:
            kept.append(word)
    return kept, conditional, denied


def _polarity(words: Sequence[Word], shown: str, *, denied: bool) -> Claim:
    """Return the claim that a statement holds, or does not. "Avoid X" denies "use X" and "prefer X"."""
    frame = [word for word in words if word.root not in _CHOOSING]
    return _claim("polarity", frame, "no" if denied else "yes", shown)


def _is_amount(words: Sequence[Word], at: int, *, conditional: bool) -> bool:
    """Return whether a number says how much, unlike those that say which, as in "Node 18" and "step 2"."""
    if words[at].dimension:
        return at > 0
    if conditional or at == 0:
        return False
    before, is_last = words[at - 1], at == len(words) - 1
    if before.is_name:
        # "Pinned to Python 3.11" gives a value, and "broken in Python 3.11" says where something holds.
        return is_last and at > 2 and _SETTINGS.isdisjoint(word.root for word in words[at - 3 : at])
    if before.root in _SETTINGS and re.fullmatch(r"(?:19|20)\d\d|\d+\.\d+", words[at].root):
        return False
    after_link = before.root in _COPULAS | _PREPOSITIONS | _LIMITS | _CHOOSING
    if is_last:
        return after_link or before.root == "port"
    counts_something = any(word.text.endswith("s") for word in words[at + 1 : at + 3])
    # In "step 2 builds", the word before the number starts the sentence's subject.
    return after_link or (counts_something and len(_content(words[:at])) > 1)


def _values(words: Sequence[Word], conditional: set[int], *, denied: bool) -> Iterator[Claim]:
    """Yield a claim for each amount. Denying one amount says nothing of another, unless it is a limit."""
    if denied and _LIMITS.isdisjoint(word.root for word in words):
        return
    for at, word in enumerate(words):
        if word.dimension is not None and _is_amount(words, at, conditional=at in conditional):
            blank = Word("", f"_{word.dimension}{' denied' if denied else ''}")
            yield _claim(
                "value", [*words[:at], blank, *words[at + 1 :]], word.root, word.text, any_order=True
            )


def _is_chosen(words: Sequence[Word], at: int, end: int, *, rejects: bool) -> bool:
    """Return whether `words[at:end]` stand where a sentence names the one thing that it chooses.

    Several things can be used at once, so "use X" chooses only with a purpose or a rejected alternative.
    "The API is slow" describes the API, and chooses nothing.
    """
    before, is_last = words[at - 1].root, end == len(words)
    if not (is_last or words[end].root in _PREPOSITIONS) or words[at].dimension is not None:
        return False
    earlier = {word.root for word in words[:at]}
    if before in _CHOOSING:
        return rejects or not is_last or not _PREPOSITIONS.isdisjoint(earlier)
    if before in _COPULAS:
        is_definite = words[0].text.lower() in ("the", "our") or words[0].text.endswith("'s")
        return is_last and ("default" in earlier or (is_definite and words[at].is_name))
    return before in _MEANS or (before in _PLACES and not _PLACING.isdisjoint(earlier))


def _choices(words: Sequence[Word], conditional: set[int], rejected: str | None) -> Iterator[Claim]:
    """Yield a claim for each thing that is chosen, and one that denies the alternative, if that is named."""
    if not _OPTIONAL.isdisjoint(word.root for word in words if not word.text.endswith("ed")):
        return
    for at in range(1, len(words)):
        named, end = words[at].is_name, at + 1
        while named and end < len(words) and (words[end].is_name or words[end].dimension == ""):
            end += 1
        if at in conditional or not _is_chosen(words, at, end, rejects=bool(rejected)):
            continue
        before, chosen, after = words[:at], words[at:end], words[end:]
        if len(_content([*before, *after])) > 1:
            value, shown = " ".join(word.root for word in chosen), " ".join(word.text for word in chosen)
            sure = named or before[-1].root in _CHOOSING | _COPULAS
            yield _claim("choice", [*before, _BLANK, *after], value, shown)._replace(sure=sure)
        if rejected:
            yield _polarity([*before, *split_words(rejected), *after], f"not {rejected}", denied=True)


def _orders(words: Sequence[Word], shown: str) -> Iterator[Claim]:
    """Yield claims on what comes first. "A before B" disagrees with "A after B" and with "B before A"."""
    content = [word for word in _content(words) if word.root not in _WEAK_LINKS]
    for at, word in enumerate(content[1:-1], 1):
        if word.root in _SEQUENCE:
            yield _claim("order", [*content[:at], _BLANK, *content[at + 1 :]], word.root, shown)
        if word.root in _PIVOTS:
            yield _claim("order", content, content[at + 1].root, shown, any_order=True)


@lru_cache(maxsize=256)
def read_claims(statement: str) -> tuple[Claim, ...]:
    """Return the claims of one statement."""
    text = _SWITCH.sub(lambda found: "is enabled" if found[1].lower() == "on" else "is disabled", statement)
    alternative = _REJECTED.search(text)
    if alternative:
        text = f"{text[: alternative.start()]} {text[alternative.end() :]}"
    words, conditional, denied = _take_polarity(split_words(text))
    shown = statement.rstrip(".!")
    claims = list(_values(words, conditional, denied=denied))
    claims.append(_polarity(words, shown, denied=denied))
    if not denied:
        claims += _choices(words, conditional, alternative[1] if alternative else None)
        claims += _orders(words, shown)
    return tuple(claim for claim in claims if claim.has_subject)
