"""Finds the existing notes that are nearest to a new one, so that a reader can see whether it replaces one."""

from dataclasses import dataclass
from itertools import islice

from hippo.index.database import read_transaction
from hippo.index.filters import Filters
from hippo.index.note_index import NoteIndex
from hippo.index.tokens import distinct_words
from hippo.index.view import View
from hippo.notes.format.claims.statements import MAX_CHARACTERS
from hippo.notes.format.note import Note
from hippo.safe_text import one_line
from hippo.search.passages import best_passage
from hippo.search.ranking import Match, matched_words
from hippo.search.relevance_filter import is_specific
from hippo.search.retrieve import retrieve

_SHOWN = 3
_CONSIDERED = 20
# Both were tuned with benchmarks/conflicts.py.
_SHARE_OF_SCORE = 0.6
_SHARE_OF_WORDS = 0.25


@dataclass(frozen=True)
class NearNote:
    """Describes an existing note that is about the same thing as a new one."""

    id: str
    path: str
    text: str


def _is_near(match: Match, other: Note, own: Match) -> bool:
    """Return whether a match is near the new note, whose match with its own words is `own`.

    A page holds many words by chance, so only its score counts. Among a few notes no shared word is rare, so
    for a short note it is enough that a good share of the shorter one's words are in both.
    """
    shared, total = (sum(is_specific(term.word) for term in each.terms) for each in (match, own))
    if shared < min(2, total) or not shared:
        return False
    if match.score >= _SHARE_OF_SCORE * own.score:
        return True
    if len(other.body) > MAX_CHARACTERS:
        return False
    return shared >= _SHARE_OF_WORDS * min(total, sum(map(is_specific, distinct_words(other.body))))


def near_matches(index: NoteIndex, note: Note, text: str) -> list[tuple[Match, Note]]:
    """Return the active notes that are near a text of this note, nearest first, each with its match."""
    with read_transaction(index.db):
        matches = retrieve([index.corpus(Filters())], text, limit=_CONSIDERED).matches
        found = [(match, index.at(match.row)) for match in matches]
    own = next((match for match, other in found if other.path == note.path), None)
    return [
        (match, other) for match, other in found if own and match is not own and _is_near(match, other, own)
    ]


def find_nearest(view: View, note: Note) -> list[NearNote]:
    """Return up to three active notes that this one could supersede, nearest first."""
    near = near_matches(view.index_holding(note), note, note.body)
    current = (pair for pair in near if not view.has_lapsed(pair[1]))
    return [
        NearNote(other.id, other.path, one_line(best_passage(other.body, matched_words(match), 200), 200))
        for match, other in islice(current, _SHOWN)
    ]
