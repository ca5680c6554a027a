"""Finds the section of a long note that matches a query."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

from hippo.index import tokens
from hippo.index.corpus import Corpus
from hippo.index.database import text_table
from hippo.index.tokens import QueryTerm
from hippo.notes.format.note import Note
from hippo.search.retrieve import retrieve

_DECISION = re.compile(r"(?i)(?:the )?decision(?: outcome)?")
_HEADING = re.compile(r" {0,3}(#+)\s+(.*?)[ #]*(?:\n|\Z)|(.*?)\n {0,3}([=-])[=-]* *(?:\n|\Z)", re.DOTALL)


class Section(NamedTuple):
    """A part of a note, from one heading to the next."""

    start: int
    headings: tuple[str, ...]
    """Its own heading, after those that it is under. The note's title is not among them."""
    text: str


class SectionMatch(NamedTuple):
    """The section that matches a query best."""

    section: Section
    share: float
    """How much of what the whole note matched is in this section or in the note's title, from 0 to 1."""


def split_sections(note: Note) -> list[Section]:
    """Return the sections of a long note that have any text, in order."""
    starts = sorted({0, *note.section_starts})
    sections, above = [], dict[int, str]()
    for start, end in zip(starts, [*starts[1:], len(note.body)], strict=True):
        text = note.body[start:end]
        if start in note.section_starts and (heading := _HEADING.match(text)):
            level = len(heading[1]) if heading[1] else 1 + (heading[4] == "-")
            above = {outer: title for outer, title in above.items() if outer < level}
            above[level] = " ".join((heading[2] or heading[3] or "").split())
            text = text[heading.end() :]
        if text.strip():
            headings = tuple(title for title in above.values() if title and title != note.title)
            sections.append(Section(start, headings, text.strip()))
    return sections


def find_decision(sections: list[Section]) -> Section | None:
    """Return the section in which a decision record says what was decided, if the note has one."""
    return next((each for each in sections if any(map(_DECISION.fullmatch, each.headings[:1]))), None)


def find_best_section(note: Note, rarity: Mapping[QueryTerm, float]) -> SectionMatch | None:
    """Return the section with the best score for these terms, or None if the note is not long.

    The sections are indexed in memory, so that a word matches here exactly as it did in the whole note.
    """
    sections = split_sections(note) if note.section_starts and rarity else []
    if not sections:
        return None
    about = tokens.text_for_index(" ".join([note.title, note.id, *note.aliases, *note.tags]))
    rows = [
        (n, tokens.text_for_index(" ".join(each.headings)), tokens.text_for_index(each.text), about)
        for n, each in enumerate(sections)
    ]
    terms = [term._replace(weight=weight) for term, weight in rarity.items()]
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(f"{text_table('parts')}; CREATE VIEW numbers AS SELECT rowid AS n FROM parts")
        db.executemany("INSERT INTO parts(rowid, title, body, extra) VALUES (?, ?, ?, ?)", rows)
        matches = retrieve([Corpus(db, "parts", "numbers", "r.n", len(rows))], "", weighted=terms).matches
    if not matches:
        return None
    share = sum(term.weight for term in matches[0].terms) / sum(rarity.values())
    return SectionMatch(sections[matches[0].row], share)
