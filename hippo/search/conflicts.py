"""Lists the conflicts between notes, each with a number that is the same in every clone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hippo.index.conflict_pairs import all_pairs
from hippo.index.filters import Filters
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.ledger.format.events import Event
from hippo.notes.format.claims.pairs import Pair
from hippo.notes.format.note import Note
from hippo.safe_text import one_line
from hippo.search.disputes import conflict_number, open_pairs, standing_resolutions, subject_of


@dataclass(frozen=True)
class Conflict:
    """Describes two notes that contradict each other."""

    id: int
    notes: tuple[str, str]
    reason: str
    texts: tuple[str, str]
    paths: tuple[str, str]
    resolution: str | None
    """`weaken` or `both`; None while it is open."""
    kept: str | None


@dataclass(frozen=True)
class Conflicts:
    """Holds the result of `hippo conflicts`."""

    conflicts: tuple[Conflict, ...]
    warnings: tuple[str, ...]


def _describe(pair: Pair, resolution: Event | None = None) -> Conflict:
    one, other = pair.one, pair.other
    return Conflict(
        conflict_number(pair),
        (one.id, other.id),
        pair.reason,
        (one_line(one.body, 300), one_line(other.body, 300)),
        (one.path, other.path),
        resolution.text("action") if resolution else None,
        (resolution.text("kept") or None) if resolution else None,
    )


def _decided_pairs(index: NoteIndex, resolutions: Iterable[Event]) -> Iterator[Pair]:
    """Yield the pairs in which a resolution still weakens one note.

    The rules may not see such a conflict, and it has to be listed so that it can be resolved anew.
    """
    for event in resolutions:
        notes = index.with_key("id", [event.text("kept"), event.text("lost")], Filters())
        if len(notes) == 2:
            pair = Pair(notes[0], notes[1], "a recorded resolution")
            if subject_of(pair) == event.subject:
                yield pair


def find_conflicts(view: View) -> list[Conflict]:
    """Return every conflict, open or resolved."""
    found = []
    for index in filter(None, [view.team, view.personal]):
        settled = standing_resolutions(view, personal=index is not view.team)
        pairs = {
            (pair.one.path, pair.other.path): pair
            for pair in (*_decided_pairs(index, settled.values()), *all_pairs(index))
        }
        found += [_describe(pair, settled.get(subject_of(pair))) for pair in pairs.values()]
    return sorted(found, key=lambda conflict: conflict.id)


def open_conflicts(view: View) -> list[Conflict]:
    """Return every unresolved conflict."""
    return [conflict for conflict in find_conflicts(view) if conflict.resolution is None]


def conflicts_of(view: View, note: Note) -> list[Conflict]:
    """Return the unresolved conflicts that include this note."""
    return sorted(map(_describe, open_pairs(view, [note])), key=lambda conflict: conflict.id)


def list_conflicts(view: View, *, resolved: bool) -> Conflicts:
    """List the open conflicts and, with `resolved`, the resolved ones too."""
    found = find_conflicts(view) if resolved else open_conflicts(view)
    return Conflicts(tuple(found), tuple(view.warnings()))
