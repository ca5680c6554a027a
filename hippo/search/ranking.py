"""Finds candidate rows and scores them by BM25, over several indexes at once.

Each index's own scores cannot be compared: a word is rare or common only relative to its neighbours, and
among three notes every word is common. So each index proposes candidates, and they are scored again
with word rarity pooled over all of them.
"""

import json
import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from hippo.index.corpus import Corpus, Postings
from hippo.index.tokens import QueryTerm

# The weights of the title, the body, and the tags or paths. Checked with benchmarks/retrieval.py.
_WEIGHTS = "2.0, 1.0, 1.0"
# As in BM25+, a term counts this much just for being there, so that a long text with more of the
# terms is not beaten by a short one with fewer. Tuned with the same benchmark.
_PRESENCE = 0.5
_MAX_TERMS = 32
_MAX_COUNTED = 400
# Scoring every row that holds a common word is most of a search's time, and such a word seldom lifts a
# row that has no rarer one. It fetches candidates only when the rarer words find too few.
_COMMON = 1200
# In a very large index every word is that common. Then about this many rows are scored: those with the
# query's rarest words. Timed with benchmarks/scale.py.
_SCORED = 50_000
# Where the rare terms are in no more rows than this, reading each one's scores once and adding them up here is
# quicker than having SQLite score the rows twice. Timed with benchmarks/served_recall.py.
_ADDED_UP = 6000
# Looking up one row's matches takes as long as passing over those of about this many rows.
_ROWS_A_LOOKUP = 1500


class Match(NamedTuple):
    """A match is one row of a corpus, with its score for a query."""

    corpus: Corpus
    row: int
    score: float
    terms: dict[QueryTerm, float]
    """This maps each query term that the row holds to its rarity."""
    heading: str | None = None
    """Where the terms are those of one section of a long page, that section's own heading."""
    in_heading: Sequence[QueryTerm] = ()


class TermCounts(NamedTuple):
    """Holds how common a query's terms are."""

    rarity: dict[QueryTerm, float]
    by_corpus: list[dict[QueryTerm, int]]
    """How many rows hold each term. It covers only a long query's rarest terms, and none that the corpus lacks."""
    absent: frozenset[QueryTerm]


def _cached_postings(corpus: Corpus, term: QueryTerm) -> Postings | None:
    return corpus.postings.by_term.get(term.fts) if corpus.postings else None


def _postings(corpus: Corpus, term: QueryTerm) -> Postings:
    """Return every row that holds a term, whatever the corpus's conditions, with the term's score there."""
    if cached := _cached_postings(corpus, term):
        return cached
    text = corpus.text_table
    found = corpus.db.execute(f"SELECT rowid, bm25({text}, {_WEIGHTS}) FROM {text}(?)", [term.fts]).fetchall()
    postings = array("i", [row for row, _ in found]), array("d", [score for _, score in found])
    if corpus.postings:
        corpus.postings.add(term.fts, postings)
    return postings


def _frequency(corpus: Corpus, term: QueryTerm) -> int:
    if cached := _cached_postings(corpus, term):
        return len(cached[0])
    sql = f"SELECT count(*) FROM {corpus.text_table}(?)"
    return int(corpus.db.execute(sql, [term.fts]).fetchone()[0])


def rarity_of(frequency: int, size: int) -> float:
    """Return BM25's inverse document frequency for a term that is in `frequency` of `size` rows."""
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def _fts5_rarity(frequency: int, size: int) -> float:
    """Return the rarity that FTS5's bm25() multiplies by, so that it can be divided out."""
    rarity = math.log((size - frequency + 0.5) / (frequency + 0.5))
    return rarity if rarity > 0 else 1e-6


def _any_of(terms: Iterable[QueryTerm]) -> str:
    return " OR ".join(term.fts for term in terms)


def count_terms(corpora: Sequence[Corpus], terms: Sequence[QueryTerm]) -> TermCounts:
    """Count the rows that hold each term, and work out its rarity over all the corpora."""
    counts = {term: [_frequency(corpus, term) for corpus in corpora] for term in terms[:_MAX_COUNTED]}
    size = sum(corpus.part_size or corpus.size for corpus in corpora)
    rarity = {}
    for term, counted in counts.items():
        pooled = sum(
            corpus.part_frequency(term) if number and corpus.part_frequency else number
            for corpus, number in zip(corpora, counted, strict=True)
        )
        rarity[term] = term.weight * rarity_of(pooled, size)
    found = sorted((term for term in counts if any(counts[term])), key=lambda term: -rarity[term])
    by_corpus = [
        {term: counts[term][position] for term in found[:_MAX_TERMS] if counts[term][position]}
        for position in range(len(corpora))
    ]
    return TermCounts(rarity, by_corpus, frozenset(counts).difference(found))


def _select_rows(
    corpus: Corpus, expression: str, limit: int, required: Sequence[QueryTerm] = ()
) -> list[int]:
    """Return the best rows for an FTS5 expression. If terms are `required`, a row must hold one of them."""
    text = corpus.text_table
    conditions, values = [f"{text} MATCH ?"], [expression]
    if required:
        conditions.append(f"+{text}.rowid IN (SELECT rowid FROM {text}(?))")
        values.append(_any_of(required))
    where = " AND ".join([*conditions, *corpus.conditions])
    sql = (
        f"SELECT r.n FROM {text} CROSS JOIN {corpus.row_table} r ON r.n = {text}.rowid WHERE {where}"
        f" ORDER BY bm25({text}, {_WEIGHTS}), {corpus.tie_break} LIMIT {limit}"
    )
    return [row for (row,) in corpus.db.execute(sql, [*values, *corpus.parameters])]


def _select_by_rare_terms(corpus: Corpus, counts: Mapping[QueryTerm, int], limit: int) -> list[int]:
    """Return what `_select_rows` does for any of these terms."""
    if not corpus.postings or sum(counts.values()) > _ADDED_UP:
        return _select_rows(corpus, _any_of(counts), limit)
    # As in FTS5, the best score is the lowest.
    scores: dict[int, float] = {}
    for term in counts:
        for row, score in zip(*_postings(corpus, term), strict=True):
            scores[row] = scores.get(row, 0.0) + score
    sql = (
        f"SELECT r.n FROM json_each(?) listed CROSS JOIN {corpus.row_table} r ON r.n = listed.value"
        f" WHERE {' AND '.join(corpus.conditions) or 1} ORDER BY {corpus.tie_break}"
    )
    ordered, wanted = sorted(scores.values()), limit
    while True:
        worst = ordered[wanted - 1] if wanted < len(ordered) else math.inf
        best = json.dumps([row for row, score in scores.items() if score <= worst])
        rows = [row for (row,) in corpus.db.execute(sql, [best, *corpus.parameters])]
        if len(rows) >= limit or wanted >= len(ordered):
            return sorted(rows, key=scores.__getitem__)[:limit]
        # The conditions have left out some of the best.
        wanted *= 3


def find_candidates(
    corpus: Corpus, counts: Mapping[QueryTerm, int], depth: int, expression: str | None
) -> list[int]:
    """Return the rows that are worth scoring, using the cheapest query that gives `depth` of them.

    They satisfy the FTS5 `expression` if there is one, and otherwise hold any of the counted terms.
    """
    if expression is not None:
        return _select_rows(corpus, expression, depth)
    if not counts:
        return []
    rare = {term: count for term, count in counts.items() if count <= _COMMON}
    if len(rare) == len(counts):
        return _select_by_rare_terms(corpus, rare, depth)
    if rare:
        rows = _select_by_rare_terms(corpus, rare, 3 * depth)
        if len(rows) >= depth:
            return rows
    rarest_first = sorted(counts, key=lambda term: counts[term])
    affordable = sum(total <= _SCORED for total in accumulate(counts[term] for term in rarest_first))
    required = rarest_first[: max(affordable, len(rare) + 1)]
    if len(required) < len(counts):
        rows = _select_rows(corpus, _any_of(counts), depth, required)
        if len(rows) == depth:
            return rows
    return _select_rows(corpus, _any_of(counts), depth)


def score_rows(
    corpus: Corpus, rows: Sequence[int], counts: Mapping[QueryTerm, int], rarity: Mapping[QueryTerm, float]
) -> list[Match]:
    """Score each row by BM25, with the pooled `rarity` of a term in place of the corpus's own."""
    scores = dict.fromkeys(rows, 1e-9)
    found: dict[int, dict[QueryTerm, float]] = {row: {} for row in rows}
    text = corpus.text_table
    # The + keeps SQLite from running the match once a row, each time counting the term anew.
    sql = f"SELECT rowid, bm25({text}, {_WEIGHTS}) FROM {text}(?) WHERE +rowid IN (SELECT value FROM json_each(?))"
    for term, frequency in counts.items():
        scale = rarity[term] / _fts5_rarity(frequency, corpus.size)
        cached, own = _cached_postings(corpus, term), rarity[term]
        held = zip(*cached, strict=True) if cached else corpus.db.execute(sql, [term.fts, json.dumps(rows)])
        for row, score in held:
            if row in scores:
                scores[row] += _PRESENCE * own - score * scale
                found[row][term] = own
    return [Match(corpus, row, round(scores[row] * corpus.boost, 9), found[row]) for row in rows]


def sort_by_score(matches: Iterable[Match]) -> list[Match]:
    """Sort matches by falling score. Equal scores keep their order."""
    return sorted(matches, key=lambda match: -match.score)


def terms_in_columns(corpus: Corpus, columns: str, matches: Sequence[Match]) -> dict[int, list[QueryTerm]]:
    """Return, for each matched row, the query's terms that are in any of the space-separated columns."""
    found: dict[int, list[QueryTerm]] = {}
    for term in dict.fromkeys(term for match in matches for term in match.terms):
        rows = ",".join(str(match.row) for match in matches if term in match.terms)
        sql = f"SELECT rowid FROM {corpus.text_table}(?) WHERE +rowid IN ({rows})"
        for (row,) in corpus.db.execute(sql, [f"{{{columns}}}: {term.fts}"]):
            found.setdefault(row, []).append(term)
    return found


def matched_words(match: Match) -> list[str]:
    """Return the row's own words that matched, such as `retries` where the query had `retry`."""
    return matched_words_of_each([match])[0]


def matched_words_of_each(matches: Sequence[Match]) -> list[list[str]]:
    """Return the `matched_words` of each of one query's matches."""
    by_corpus: dict[int, list[Match]] = {}
    for match in matches:
        if match.terms:
            by_corpus.setdefault(id(match.corpus), []).append(match)
    found = {key: _highlighted_words(own) for key, own in by_corpus.items()}
    return [found[id(match.corpus)].get(match.row, []) if match.terms else [] for match in matches]


def _highlighted_words(matches: Sequence[Match]) -> dict[int, list[str]]:
    """Return the words that matched in each of these rows of one corpus."""
    corpus = matches[0].corpus
    text = corpus.text_table
    marked = " || ' ' || ".join(f"highlight({text}, {column}, char(1), char(2))" for column in range(3))
    sql = f"SELECT rowid, {marked} FROM {text}(?) WHERE"
    if len(matches) > 1 and corpus.size < _ROWS_A_LOOKUP * len(matches):
        terms = dict.fromkeys(term for match in matches for term in match.terms)
        values = [_any_of(terms), json.dumps([match.row for match in matches])]
        rows = corpus.db.execute(f"{sql} +rowid IN (SELECT value FROM json_each(?))", values).fetchall()
    else:
        lookups = (corpus.db.execute(f"{sql} rowid = ?", [_any_of(each.terms), each.row]) for each in matches)
        rows = [row for lookup in lookups for row in lookup]
    found = {}
    for row, highlighted in rows:
        words = (piece.partition("\x02")[0][:80] for piece in highlighted.split("\x01")[1:])
        found[row] = list(dict.fromkeys(words))[:_MAX_TERMS]
    return found
