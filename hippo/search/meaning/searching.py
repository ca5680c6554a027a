"""The part that meaning plays in one recall."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from hippo.errors import HippoError
from hippo.plain import count
from hippo.search.indexes import Indexes
from hippo.search.meaning import calibration, filling, switch, texts
from hippo.search.meaning.embedder import chosen
from hippo.search.meaning.fusion import Near, Place, fused, place
from hippo.search.meaning.items import Holder, Items, items_of, source_of
from hippo.search.meaning.vectors import Vector, cosine
from hippo.search.ranking import Corpus, Match

# Signs choose this many items of each index, and only their vectors are read.
_SHORTLIST = 500


class Question(NamedTuple):
    query: str
    query_rarity: float
    depth: int
    insists: bool
    """A failure is an error, and not a warning."""
    other_projects: bool
    """Their sessions are searched too. Only `hippo embed` gives those to an embedder."""
    checked_out: bool
    """`hippo embed` sees all that is searched."""


class Fusion(NamedTuple):
    matches: list[Match]
    near: dict[Place, Near]
    warnings: list[str]

    def of(self, match: Match) -> Near | None:
        return self.near.get(place(match.corpus, match.row))


def _near(
    items: Items, query: Vector, matches: Sequence[Match], unrelated: float, depth: int
) -> dict[Place, Near]:
    """The closest rows, and those that words have found."""
    worded = {match.row for match in matches if match.corpus is items.corpus}
    shortlist = heapq.nsmallest(max(_SHORTLIST, depth), items.shelf.distances(query, items.rows))
    keys = {key for _, key in shortlist} | {key for key, row in items.rows.items() if row in worded}
    best: dict[int, tuple[float, int]] = {}
    for key, passage, vector in items.shelf.vectors(keys):
        found = cosine(query, vector), -passage
        best[items.rows[key]] = max(found, best.get(items.rows[key], found))
    return {
        place(items.corpus, row): Near(items.corpus, max(close - unrelated, 0) / (1 - unrelated), -passage)
        for rank, (row, (close, passage)) in enumerate(sorted(best.items(), key=lambda each: -each[1][0]))
        if rank < depth or row in worded
    }


def _waiting_warning(number: int, question: Question) -> str:
    remedy = "run `hippo embed --all-projects`" if question.other_projects else "run `hippo embed`"
    remedy = remedy if question.checked_out else "each such recall embeds a few more"
    return f"only words can find {count(number, 'item')} not yet embedded; {remedy}"


def _fusion(
    indexes: Indexes, question: Question, holders: Sequence[tuple[Holder, Corpus]], matches: list[Match]
) -> Fusion:
    store = indexes.store
    if not (on := switch.read(store)):
        chosen(store)  # What is missing there has to be mended first.
        raise HippoError("search by meaning is not switched on here", "run `hippo embed`")
    covered = [pair for pair in holders if source_of(pair[0]) in on.sources]
    if holders and not covered and question.insists:
        wanted = sorted({*on.sources, *(source_of(holder) for holder, _ in holders)})
        raise HippoError("nothing that is searched is embedded", f"run `hippo embed --in {','.join(wanted)}`")
    if not (covered and (query := texts.of_query(question.query))):
        return Fusion(matches, {}, [])
    embedder = switch.embedder_of(store, on)
    stamp, vector = calibration.stamped(embedder, query[0])
    everything = items_of(indexes, covered)
    if not all(items.shelf.suits(stamp) for items in everything):
        raise switch.Outdated
    waiting = [(items, key) for items in everything for key in items.waiting()]
    ours = (pair for pair in waiting if not (question.other_projects and pair[0].source == "sessions"))
    left = len(waiting)
    if batch := next(filling.batches(ours), None):
        filling.fill(batch, embedder, stamp, store.home)
        left -= batch.size
    near: dict[Place, Near] = {}
    for items in everything:
        near |= _near(items, vector, matches, on.unrelated, question.depth)
    warnings = [_waiting_warning(left, question)] if left else []
    return Fusion(fused(matches, near, question.query_rarity), near, warnings)


def with_meaning(
    indexes: Indexes, question: Question, holders: Sequence[tuple[Holder, Corpus]], matches: list[Match]
) -> Fusion:
    """`matches` are what words have found in the holders' corpora."""
    try:
        return _fusion(indexes, question, holders, matches)
    except HippoError as error:
        if question.insists:
            raise
        # What the user's own command printed is not for the holder of a key.
        reason = (
            f"{error.message}; {error.hint}" if indexes.store.access.private else "meaning is unavailable"
        )
        return Fusion(matches, {}, [f"searched by words alone: {reason}"])
