"""BM25 over several indexes at once.

Each index's own scores cannot be compared: a word is rare or common only relative to its neighbours, and
among three notes every word is common. So each index proposes candidates, and they are scored again
with word rarity pooled over all of them.
"""

import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from hippo.search.tokens import Term

# Title, body, and tags or paths. Checked with benchmarks/retrieval.py.
_WEIGHTS = "2.0, 1.0, 1.0"
# As in BM25+, a term counts this much just for being there, so that a long text with more of the
# terms is not beaten by a short one with fewer. Tuned with the same benchmark.
_PRESENCE = 0.5
_MAX_TERMS = 32
_MAX_COUNTED = 400
CANDIDATES = 100
# Scoring every row that holds a common word is most of a search's time, and such a word seldom lifts a
# row that has no rarer one. It fetches candidates only when the rarer words find too few.
_COMMON = 1200
# In a very large index every word is that common. Then about so many rows are scored: those with the
# query's rarest words. Timed with benchmarks/scale.py.
_SCORED = 50_000


class Corpus(NamedTuple):
    db: sqlite3.Connection
    text_table: str
    row_table: str
    """Has the same row numbers, in `n`. Conditions and `tie_break` call it `r`."""
    tie_break: str
    size: int
    conditions: tuple[str, ...] = ()
    parameters: tuple[object, ...] = ()
    boost: float = 1.0
    part_size: int = 0
    part_frequency: Callable[[Term], int] | None = None
    """Where an index holds other projects' rows too, a word is rare or common within this project's."""


class Match(NamedTuple):
    corpus: Corpus
    row: int
    score: float
    terms: dict[Term, float]
    """Each term found, with its rarity."""


class Ranking(NamedTuple):
    matches: list[Match]
    """Best first."""
    rarity: dict[Term, float]
    """Of every term of the query, found or not."""


def _frequency(corpus: Corpus, term: Term) -> int:
    sql = f"SELECT count(*) FROM {corpus.text_table}(?)"
    return int(corpus.db.execute(sql, [term.fts]).fetchone()[0])


def rarity_of(frequency: int, size: int) -> float:
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def _fts5_rarity(frequency: int, size: int) -> float:
    """What FTS5's bm25() multiplies by, which is divided out to leave the term-frequency part."""
    rarity = math.log((size - frequency + 0.5) / (frequency + 0.5))
    return rarity if rarity > 0 else 1e-6


def _any_of(terms: Iterable[Term]) -> str:
    return " OR ".join(term.fts for term in terms)


def _candidates(corpus: Corpus, expression: str, depth: int, needed: Sequence[Term] = ()) -> list[int]:
    """With `needed`, only rows that also hold one of those terms."""
    text = corpus.text_table
    held = [f"+{text}.rowid IN (SELECT rowid FROM {text}(?))"] * bool(needed)
    where = " AND ".join([f"{text} MATCH ?", *held, *corpus.conditions])
    sql = (
        f"SELECT r.n FROM {text} CROSS JOIN {corpus.row_table} r ON r.n = {text}.rowid WHERE {where}"
        f" ORDER BY bm25({text}, {_WEIGHTS}), {corpus.tie_break} LIMIT {depth}"
    )
    values = [expression, *[_any_of(needed)] * bool(needed), *corpus.parameters]
    return [row for (row,) in corpus.db.execute(sql, values)]


def _proposed(corpus: Corpus, counts: dict[Term, int], depth: int) -> list[int]:
    """The rows worth scoring, found in the cheapest way that gives enough."""
    rare = [term for term in counts if counts[term] <= _COMMON]
    if 0 < len(rare) < len(counts) and len(rows := _candidates(corpus, _any_of(rare), 3 * depth)) >= depth:
        return rows
    ordered = sorted(counts, key=counts.__getitem__)
    affordable = sum(total <= _SCORED for total in accumulate(map(counts.__getitem__, ordered)))
    needed = ordered[: max(affordable, len(rare) + 1)]
    if (
        len(needed) < len(counts)
        and len(rows := _candidates(corpus, _any_of(counts), depth, needed)) == depth
    ):
        return rows
    return _candidates(corpus, _any_of(counts), depth)


def rank(
    corpora: Sequence[Corpus], terms: Sequence[Term], depth: int = CANDIDATES, expression: str | None = None
) -> Ranking:
    """Rows that hold any of the most telling terms, or else that satisfy an FTS5 `expression`."""
    counts = {term: [_frequency(corpus, term) for corpus in corpora] for term in terms[:_MAX_COUNTED]}
    size = sum(corpus.part_size or corpus.size for corpus in corpora)
    rarity = {}
    for term, counted in counts.items():
        pooled = sum(
            c.part_frequency(term) if n and c.part_frequency else n
            for c, n in zip(corpora, counted, strict=True)
        )
        rarity[term] = term.weight * rarity_of(pooled, size)
    telling = sorted((term for term in counts if any(counts[term])), key=lambda term: -rarity[term])
    matches = []
    for position, corpus in enumerate(corpora):
        present = [term for term in telling[:_MAX_TERMS] if counts[term][position]]
        if not present and expression is None:
            continue
        if expression is None:
            rows = _proposed(corpus, {term: counts[term][position] for term in present}, depth)
        else:
            rows = _candidates(corpus, expression or _any_of(present), depth)
        scores = dict.fromkeys(rows, 1e-9)
        found: dict[int, dict[Term, float]] = {row: {} for row in rows}
        text = corpus.text_table
        # The + keeps SQLite from running the match once a row, each time counting the term anew.
        sql = f"SELECT rowid, bm25({text}, {_WEIGHTS}) FROM {text}(?) WHERE +rowid IN ({','.join(map(str, rows))})"
        for term in present:
            scale = rarity[term] / _fts5_rarity(counts[term][position], corpus.size)
            for row, score in corpus.db.execute(sql, [term.fts]):
                scores[row] += _PRESENCE * rarity[term] - score * scale
                found[row][term] = rarity[term]
        matches += [Match(corpus, row, round(scores[row] * corpus.boost, 9), found[row]) for row in rows]
    return Ranking(sorted(matches, key=lambda match: -match.score), rarity)


def matched_words(match: Match) -> list[str]:
    """The row's own words that the terms matched: `retries` where the query had `retry`."""
    if not match.terms:
        return []
    text = match.corpus.text_table
    marked = " || ' ' || ".join(f"highlight({text}, {column}, char(1), char(2))" for column in range(3))
    sql = f"SELECT {marked} FROM {text}(?) WHERE rowid = ?"
    row = match.corpus.db.execute(sql, [_any_of(match.terms), match.row]).fetchone()
    pieces = row[0].split("\x01")[1:] if row else []
    return list(dict.fromkeys(piece.partition("\x02")[0][:80] for piece in pieces))[:_MAX_TERMS]


def terms_in(column: str, matches: Sequence[Match]) -> dict[int, list[Term]]:
    """By row, the terms that are in one column. The matches are of one corpus."""
    found: dict[int, list[Term]] = {}
    for term in dict.fromkeys(term for match in matches for term in match.terms):
        corpus, rows = matches[0].corpus, ",".join(str(m.row) for m in matches if term in m.terms)
        sql = f"SELECT rowid FROM {corpus.text_table}(?) WHERE +rowid IN ({rows})"
        for (row,) in corpus.db.execute(sql, [f"{column}: {term.fts}"]):
            found.setdefault(row, []).append(term)
    return found


def titles(corpus: Corpus, rows: Iterable[int]) -> dict[int, str]:
    """As they are indexed."""
    sql = f"SELECT rowid, title FROM {corpus.text_table} WHERE rowid IN ({','.join(map(str, rows))})"
    return dict(corpus.db.execute(sql))
