"""Defines an entry of a note's key `contradicts`, in which a dream records a conflict that no rule can see."""

from typing import Any, NamedTuple

from hippo.errors import Malformed
from hippo.safe_text import one_line

MAX_SENTENCE = 300


class RecordedConflict(NamedTuple):
    """Holds two sentences that cannot both be true. It counts only while both notes have the texts that it names."""

    note: str
    """The other note's id, for people. The note is found by its text, so it may be renamed."""
    here: str
    there: str
    here_text: str
    there_text: str
    """The fingerprints of this note's body and of the other's."""


def parse_recorded_conflict(value: Any) -> RecordedConflict:
    """Parse one entry, raising Malformed if it lacks a field."""
    fields = RecordedConflict._fields
    if not isinstance(value, dict) or not all(isinstance(value.get(name), str) for name in fields):
        raise Malformed(f"it must have {', '.join(fields)}")
    return RecordedConflict(*(one_line(value[name], MAX_SENTENCE) for name in fields))
