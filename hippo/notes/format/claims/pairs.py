"""Pairs the notes whose claims disagree, where both were written separately and are about one subject."""

from collections.abc import Container, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from hippo.notes.format.claims import MAX_ALIKE
from hippo.notes.format.claims.claim import Claim, read_claims, subject_roots
from hippo.notes.format.claims.statements import Statement, read_statements
from hippo.notes.format.note import Note, Status
from hippo.safe_text import one_line

_SIDE_LENGTH = 60


class Pair(NamedTuple):
    """Holds two notes that contradict each other, in the order of their paths, and the reason."""

    one: Note
    other: Note
    reason: str
    sentences: tuple[str, str] = ("", "")
    """What each note says, where that is known."""


class _Side(NamedTuple):
    """Holds a claim with the statement and the note that it comes from."""

    note: Note
    statement: Statement
    claim: Claim

    @property
    def topic(self) -> frozenset[str]:
        """Return what the words around the statement add to its subject."""
        around = subject_roots(f"{self.statement.label} {self.statement.context}")
        # Most statements have nothing around them, and then their own words need not be read.
        if not around:
            return around
        return around - subject_roots(self.statement.text)


def claims_of(note: Note) -> list[Claim]:
    """Return the claims of all of a note's statements."""
    return [claim for statement in read_statements(note) for claim in read_claims(statement.text)]


def _apply_together(one: Note, other: Note) -> bool:
    """Return whether two notes were written separately, and can both apply to one piece of work."""
    if one.scope and other.scope and one.scope.casefold() != other.scope.casefold():
        return False
    if not (one.imported_from and other.imported_from):
        return True
    # A rule that a later import brings from the same file may be an edit of one that is already here.
    if one.imported_from == other.imported_from and one.created == other.created:
        return False
    # An imported rule's paths say where it applies.
    return not (one.paths and other.paths and set(one.paths).isdisjoint(other.paths))


def can_conflict(one: Note, other: Note) -> bool:
    """Return whether two notes are both current, differ in their text and can apply to one piece of work."""
    are_current = one.status is Status.CURRENT and other.status is Status.CURRENT
    return are_current and one.text_key != other.text_key and _apply_together(one, other)


def recorded_pairs(notes: Iterable[Note]) -> Iterator[Pair]:
    """Yield the pairs of these notes whose conflict a dream has recorded, and whose texts are still the same."""
    by_text: dict[str, list[Note]] = {}
    for note in notes:
        by_text.setdefault(note.text_key, []).append(note)
    for note in (note for alike in by_text.values() for note in alike):
        for entry in (entry for entry in note.contradicts if entry.here_text == note.text_key):
            for other in (other for other in by_text.get(entry.there_text, ()) if can_conflict(note, other)):
                sides = {note.path: (note, entry.here), other.path: (other, entry.there)}
                (first, said), (second, denied) = (sides[path] for path in sorted(sides))
                yield Pair(first, second, f'meaning: "{said}" against "{denied}"', (said, denied))


def _share_subject(one: _Side, other: _Side) -> bool:
    """Return whether the words around two statements leave them about one thing.

    Parallel pages repeat a sentence under different headings. A heading on one side only is no obstacle,
    but a label that somebody typed, such as `Staging:`, makes an exception to the general rule.
    """
    mine, theirs = one.topic, other.topic
    if mine == theirs:
        return True
    if not (mine < theirs or theirs < mine):
        return False
    narrower = other if mine < theirs else one
    has_own_label = not subject_roots(narrower.statement.label).isdisjoint(mine ^ theirs)
    return not has_own_label or narrower.note.imported_from is not None


def _disagreements(sides: list[_Side]) -> Iterator[Pair]:
    """Yield the pairs among claims that have one frame."""
    for one, other in combinations(sorted(sides, key=lambda side: side.note.path), 2):
        if (
            one.claim.value != other.claim.value
            and (one.claim.sure or other.claim.sure)
            and one.note.path != other.note.path
            and _share_subject(one, other)
            and _apply_together(one.note, other.note)
        ):
            first, second = (one_line(side.claim.shown, _SIDE_LENGTH) for side in (one, other))
            reason = f'{one.claim.kind}: "{first}" against "{second}"'
            yield Pair(one.note, other.note, reason, (one.statement.text, other.statement.text))


def find_pairs(notes: Iterable[Note], frames: Container[str] | None = None) -> list[Pair]:
    """Return each pair of these notes that contradict each other, once, sorted by path.

    With `frames`, only the claims that have one of those as their `frame_name` are compared.
    """
    by_frame: dict[tuple[str, tuple[str, ...]], list[_Side]] = {}
    for note in notes:
        for statement in read_statements(note):
            for claim in read_claims(statement.text):
                if frames is None or claim.frame_name in frames:
                    by_frame.setdefault((claim.kind, claim.frame), []).append(_Side(note, statement, claim))
    found: dict[tuple[str, str], Pair] = {}
    for _, sides in sorted(item for item in by_frame.items() if 1 < len(item[1]) <= MAX_ALIKE):
        for pair in _disagreements(sides):
            found.setdefault((pair.one.path, pair.other.path), pair)
    return [found[paths] for paths in sorted(found)]
