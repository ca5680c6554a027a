"""Reads the text of a mined lesson."""

import re

from hippo.notes.format.note import Note

LEARN = "learn"
"""The name of the dream pass that mines lessons, in its receipts and reports."""


def lesson_summary(note: Note) -> str:
    """Return a lesson's prose on one line, without its quoted code, its diff and its list of facts."""
    text = re.sub(r"(?ms)^(`{3,}).*?^\1$", "", note.text)
    prose = re.split(r"(?m)^(?:\*\*The [\w ,]+:\*\*$|- (?:Code|Commit):)", text)[0]
    return " ".join(prose.replace("**", "").split())
