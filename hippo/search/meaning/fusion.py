"""Adds how close a row is in meaning to the score that its words gave it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hippo.search.meaning import texts
from hippo.search.ranking import Corpus, Match

# Tuned with benchmarks/retrieval.py. More of either helps short paraphrases, and costs recall on both of its sets.
_MEANING = 0.4
_COVERAGE_POWER = 0.5
ENOUGH = 0.3
"""The similarity at which a row is found by its meaning alone."""


class Near(NamedTuple):
    corpus: Corpus
    similarity: float
    """0 for an unrelated text, and 1 for the same one."""
    passage: int
    """The item's closest."""

    @property
    def score(self) -> float:
        return _MEANING * self.similarity * self.corpus.boost

    def onwards(self, text: str) -> str:
        return texts.from_passage(text, self.passage)


Place = tuple[int, int]


def place(corpus: Corpus, row: int) -> Place:
    return id(corpus.db), row


def fused(matches: Sequence[Match], near: Mapping[Place, Near], query_rarity: float) -> list[Match]:
    """Best first. `query_rarity` is the sum over the query's words, found or not.

    Words count for less when no row has much of the query: that is a paraphrase, and the best of them is chance.
    """
    scale = 0.0
    if matches:
        coverage = max(sum(match.terms.values()) for match in matches) / query_rarity if query_rarity else 1
        best = max(matches, key=lambda match: match.score)
        scale = (1 - _MEANING) * coverage**_COVERAGE_POWER * best.corpus.boost / best.score
    scored = {place(match.corpus, match.row): match._replace(score=match.score * scale) for match in matches}
    for where, close in near.items():
        if match := scored.get(where):
            scored[where] = match._replace(score=match.score + close.score)
        elif close.similarity >= ENOUGH:
            scored[where] = Match(close.corpus, where[1], close.score, {})
    return sorted(scored.values(), key=lambda match: -match.score)
