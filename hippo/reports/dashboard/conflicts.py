"""Sets the two sentences of each conflict side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hippo.notes.format.claims.pairs import find_pairs, recorded_pairs
from hippo.reports.dashboard.cards import NoteCard
from hippo.reports.dashboard.markdown import Prose
from hippo.reports.dashboard.scrub import Scrub
from hippo.search.conflicts import Conflict

MAX_CONFLICTS = 200


class Side(NamedTuple):
    """One note of a conflict, and the sentence of it that the other note denies."""

    card: NoteCard
    html: str
    """It is empty where the note's title is that sentence."""


def conflict_sides(
    conflicts: Sequence[Conflict], card_at: Mapping[str, NoteCard], scrub: Scrub
) -> Iterator[tuple[int, list[Side]]]:
    """Yield the number and the two sides of each of the first conflicts."""
    prose = Prose(scrub, lambda link: None)
    for conflict in conflicts[:MAX_CONFLICTS]:
        cards = [card_at[path] for path in conflict.paths]
        notes = [card.listed.note for card in cards]
        pairs = [*find_pairs(notes), *recorded_pairs(notes)]
        sides = []
        for card, note, sentence in zip(cards, notes, pairs[0].sentences if pairs else ("", ""), strict=True):
            is_title = sentence.rstrip(".") == note.title.rstrip(".")
            sides.append(Side(card, "" if is_title else prose.html(sentence)))
        yield conflict.id, sides
