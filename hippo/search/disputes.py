"""Says which notes are in an open conflict, and with which. Hooks use it, so it imports little."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hippo import files
from hippo.index.note_claims import disputable_paths
from hippo.index.view import View
from hippo.ledger.format import resolutions
from hippo.ledger.format.events import Event
from hippo.notes.format.note import Note

if TYPE_CHECKING:
    from hippo.notes.format.claims.pairs import Pair

_MAX_SIDES = 3


class Dispute(NamedTuple):
    """Holds the number of an open conflict, and the note on its other side."""

    number: int
    other: Note


def conflict_number(pair: Pair) -> int:
    """Derive an eight-digit number from the two notes' ids, so that it is the same in every clone."""
    ids = "\n".join(sorted([pair.one.id, pair.other.id]))
    return 10**7 + int(files.stored_hash(ids)[7:23], 16) % (9 * 10**7)


def subject_of(pair: Pair) -> str:
    """Return the subject under which the ledger records a resolution of this pair."""
    return resolutions.subject_of(pair.one.text_key, pair.other.text_key)


def standing_resolutions(view: View, *, personal: bool) -> dict[str, Event]:
    """Return, by subject, the resolutions that left both notes current.

    A loser that was retired, and that someone has made current again, is in dispute again.
    """
    latest = resolutions.latest_resolutions(view.events_of([resolutions.RESOLUTION], personal=personal))
    return {
        subject: event
        for subject, event in latest.items()
        if event.text("action") in (resolutions.WEAKEN, resolutions.BOTH)
    }


def open_pairs(view: View, notes: Iterable[Note]) -> Iterator[Pair]:
    """Yield the unsettled pairs that include one of these notes.

    Team notes are compared with each other, and personal ones with each other.
    """
    from hippo.index.conflict_pairs import pairs_with

    own = [note for note in notes if not (note.pack or note.shared)]
    for personal in (False, True):
        group = [note for note in own if note.personal == personal]
        if group and (pairs := pairs_with(view.index_holding(group[0]), group)):
            settled = standing_resolutions(view, personal=personal)
            yield from (pair for pair in pairs if subject_of(pair) not in settled)


def find_disputes(view: View, paths: Sequence[str]) -> dict[str, list[Dispute]]:
    """Map each of these paths whose note is in an open conflict to its first few disputes."""
    indexes = filter(None, [view.team, view.personal]) if paths else ()
    notes = [note for index in indexes for note in index.with_key("name", disputable_paths(index.db, paths))]
    found: dict[str, list[Dispute]] = {}
    for pair in open_pairs(view, notes) if notes else ():
        for own, other in ((pair.one, pair.other), (pair.other, pair.one)):
            found.setdefault(own.path, []).append(Dispute(conflict_number(pair), other))
    return {path: disputes[:_MAX_SIDES] for path, disputes in found.items()}
