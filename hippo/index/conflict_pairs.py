"""Finds the notes of an index that contradict each other.

Notes that disagree are worded alike, so the full-text index finds the few that a given note has to be compared with.
Those that disagree in other words are found by the entry that a dream has left in one of them.
To list every pair, each note's claims are read once and kept in the index.
"""

from collections.abc import Collection, Iterable

from hippo.index import tokens
from hippo.index.database import read_transaction
from hippo.index.note_claims import NoteClaims
from hippo.index.note_index import NoteIndex
from hippo.notes.format.claims import MAX_ALIKE
from hippo.notes.format.claims.claim import read_claims
from hippo.notes.format.claims.pairs import Pair, find_pairs, recorded_pairs
from hippo.notes.format.claims.statements import MAX_CHARACTERS, read_statements
from hippo.notes.format.note import Note, Status

# It is enough to see that a frame is a template's, though other notes hold the same words.
_CANDIDATES = 3 * MAX_ALIKE
_CANDIDATE_ROWS = f"""
SELECT r.n FROM note_text CROSS JOIN notes r ON r.n = note_text.rowid
WHERE note_text MATCH ? AND r.status = ? AND NOT r.mined AND length(note_text.body) <= {2 * MAX_CHARACTERS}
ORDER BY length(note_text.title) + length(note_text.body), r.path LIMIT {_CANDIDATES}
"""


def _worded_alike(index: NoteIndex, notes: Iterable[Note]) -> list[Note]:
    """Return the short notes that hold all the words of a frame of any of these notes."""
    wanted = {
        frozenset(claim.search_words)
        for note in notes
        for statement in read_statements(note)
        for claim in read_claims(statement.text)
    }
    rows: set[int] = set()
    for words in wanted:
        expression = " AND ".join(term.fts for term in tokens.query_terms(" ".join(sorted(words))))
        if expression:
            rows.update(row for (row,) in index.db.execute(_CANDIDATE_ROWS, [expression, Status.CURRENT]))
    return [index.at(row) for row in rows]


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
    claims = NoteClaims(index).refreshed()
    with read_transaction(index.db):
        disputed = claims.disputed()
        found = find_pairs(index.at_rows(row for _, row in disputed), {frame for frame, _ in disputed})
        recording = index.find_by_prefix("contradicts", "")
        recorded = {note.path: note for note in (*recording, *_recorded_with(index, recording))}
    return _once_each([*recorded_pairs(recorded.values()), *found])


def pairs_with(index: NoteIndex, notes: Collection[Note]) -> list[Pair]:
    """Return the pairs that include one of these notes, which take the place of the index's own versions."""
    given = {note.path: note for note in notes}
    with read_transaction(index.db):
        compared = {note.path: note for note in _worded_alike(index, notes)} | given
        recorded = {note.path: note for note in _recorded_with(index, notes)} | given
    pairs = _once_each([*recorded_pairs(recorded.values()), *find_pairs(compared.values())])
    return [pair for pair in pairs if pair.one.path in given or pair.other.path in given]
