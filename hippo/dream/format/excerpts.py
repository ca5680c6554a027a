"""Picks the few lines of a change's evidence that bear on the words that it changes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo.dream.format.proposal import Citation
from hippo.dream.format.word_diff import Piece
from hippo.safe_text import one_line, shorten

_LINES, _CITATIONS, _WIDTH = 4, 4, 160
_NEARBY_WEIGHT = 0.2
_COMMON = frozenset(
    "the and for not are was with that this from has have its but now use when which any all can self".split()
)


class Excerpt(NamedTuple):
    """Holds what is shown of one piece of evidence."""

    source: str
    title: str
    """A commit's subject, or else empty."""
    lines: list[str]
    """A line that starts with `@@` names the file of those that follow."""


class _Line(NamedTuple):
    citation: int
    path: str
    text: str


def _terms(text: str) -> set[str]:
    """Return a text's names and numbers, each also in its parts, so that `timeout` meets `READ_TIMEOUT`."""
    whole = re.findall(r"\d+(?:\.\d+)+|\w+", text)
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    words = {word.casefold() for word in (*whole, *parts) if len(word) > 2 or word[0].isdigit()}
    return {word.removesuffix("s") for word in words - _COMMON}


def _split(number: int, cited: Citation) -> tuple[str, list[_Line]]:
    """Return a commit's subject, and the other lines of any evidence, each with the file that it is from."""
    texts, title, path, lines = (cited.text or "").splitlines(), "", "", []
    if cited.id.startswith("commit:"):
        title, *texts = [text for text in texts if not re.match(r"Committed \d{4}-", text)] or [""]
    for text in texts:
        if text.startswith("@@ "):
            path = text
        elif text.strip("+- \t"):
            lines.append(_Line(number, path, text))
    return title, lines


def _best(lines: Sequence[_Line], pieces: Sequence[Piece]) -> set[_Line]:
    """Return the lines that best explain the changed words. A word that few lines have counts for most."""
    old, new, kept = (_terms(" ".join(p.text for p in pieces if p.sign == sign)) for sign in ("-", "+", ""))
    terms = {line: _terms(line.text) for line in lines}
    counts = Counter(term for found in terms.values() for term in found)
    changed = (old ^ new) - kept
    weights = dict.fromkeys(old | new | kept, _NEARBY_WEIGHT) | dict.fromkeys(changed, 1.0)

    def score(line: _Line) -> float:
        total = sum(weights.get(term, 0) / counts[term] ** 0.5 for term in terms[line])
        return float(total * (1.5 if line.path and line.text.startswith(("+", "-")) else 1))

    ranked = sorted((line for line in terms if terms[line] & (changed or kept)), key=score, reverse=True)
    # Today's code repeats what the commit added.
    distinct: dict[str, _Line] = {}
    for line in ranked:
        if score(line) >= score(ranked[0]) / 3:
            distinct.setdefault(line.text.lstrip("+ \t"), line)
    return set(list(distinct.values())[:_LINES])


def _shown(lines: Sequence[_Line]) -> Iterator[str]:
    path = ""
    for line in dict.fromkeys(lines):
        if line.path != path:
            yield shorten(path := line.path, _WIDTH)
        sign = line.text[0] if line.path and line.text[0] in "+-" else ""
        yield f"{sign or ' '} {one_line(line.text.removeprefix(sign), _WIDTH)}"


def pick_excerpts(evidence: Sequence[Citation], pieces: Sequence[Piece]) -> list[Excerpt]:
    """Return the evidence for a diff, cut to a few lines in all. What has such lines comes first."""
    parts = [_split(number, cited) for number, cited in enumerate(evidence)]
    best = _best([line for _, lines in parts for line in lines], pieces)
    excerpts = [
        Excerpt(
            re.sub(r"^commit:(\w{12})\w*$", r"commit \1", cited.id),
            one_line(title, _WIDTH),
            list(_shown([line for line in lines if line in best])),
        )
        for cited, (title, lines) in zip(evidence, parts, strict=True)
    ]
    return sorted(excerpts, key=lambda excerpt: not excerpt.lines)[:_CITATIONS]
