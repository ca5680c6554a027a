"""Finds the notes of an index that contradict each other.

Notes that are worded alike share the frame of a claim, which the index keeps. Those that disagree in other words are
found by the entry that a dream has left in one of them.
"""

from collections.abc import Collection, Iterable

from hippo.index.database import read_transaction
from hippo.index.note_claims import disputed_frames, rows_with_frames
from hippo.index.note_index import NoteIndex
from hippo.notes.format.claims.pairs import Pair, claims_of, find_pairs, recorded_pairs
from hippo.notes.format.note import Note


def _recorded_with(index: NoteIndex, notes: Collection[Note]) -> list[Note]:
    """Return the notes that record a conflict with any of these, and those with which these record one."""
    found = index.with_key("contradicts", [note.text_key for note in notes])
    named = [entry.there_text for note in notes for entry in note.contradicts]
    return [*found, *index.with_key("identity", named)] if named else found


def _once_each(pairs: Iterable[Pair]) -> list[Pair]:
    """Return the last of the pairs for each two notes, sorted by path."""
    found = {(pair.one.path, pair.other.path): pair for pair in pairs}
    return [found[paths] for paths in sorted(found)]


def all_pairs(index: NoteIndex) -> list[Pair]:
    """Return every pair of notes in the index that contradict each other."""
    with read_transaction(index.db):
        disputed = disputed_frames(index.db)
        found = find_pairs(index.at_rows(row for _, row in disputed), {frame for frame, _ in disputed})
        recording = index.find_by_prefix("contradicts", "")
        recorded = {note.path: note for note in (*recording, *_recorded_with(index, recording))}
    return _once_each([*recorded_pairs(recorded.values()), *found])


def pairs_with(index: NoteIndex, notes: Collection[Note]) -> list[Pair]:
    """Return the pairs that include one of these notes, which take the place of the index's own versions."""
    given = {note.path: note for note in notes}
    frames = {claim.frame_name for note in notes for claim in claims_of(note)}
    with read_transaction(index.db):
        alike = index.at_rows(rows_with_frames(index.db, frames, given))
        recorded = {note.path: note for note in _recorded_with(index, notes)} | given
    pairs = _once_each([*recorded_pairs(recorded.values()), *find_pairs([*alike, *given.values()], frames)])
    return [pair for pair in pairs if pair.one.path in given or pair.other.path in given]
