"""Finds the section of a long note that matches a query."""

import re
import sqlite3
from contextlib import closing
from typing import NamedTuple

from hippo.index import tokens
from hippo.index.corpus import Corpus
from hippo.index.database import text_table
from hippo.notes.format.note import Note
from hippo.search import ranking
from hippo.search.ranking import Match
from hippo.search.retrieve import retrieve

_DECISION = re.compile(r"(?i)(?:the )?decision(?: outcome)?")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_HEADING = re.compile(r" {0,3}(#+)\s+(.*?)[ #]*(?:\n|\Z)|(.*?)\n {0,3}([=-])[=-]* *(?:\n|\Z)", re.DOTALL)


class Section(NamedTuple):
    """A part of a note, from one heading to the next."""

    start: int
    headings: tuple[str, ...]
    """Its own heading, after those that it is under. The note's title is not among them."""
    text: str


def split_sections(note: Note) -> list[Section]:
    """Return the sections of a long note that have any text, in order."""
    starts = sorted({0, *note.section_starts})
    sections, above = [], dict[int, str]()
    for start, end in zip(starts, [*starts[1:], len(note.body)], strict=True):
        text = note.body[start:end]
        if start in note.section_starts and (heading := _HEADING.match(text)):
            level = len(heading[1]) if heading[1] else 1 + (heading[4] == "-")
            above = {outer: title for outer, title in above.items() if outer < level}
            above[level] = " ".join(_LINK.sub(r"\1", heading[2] or heading[3] or "").split())
            text = text[heading.end() :]
        if text.strip():
            headings = tuple(title for title in above.values() if title and title != note.title)
            sections.append(Section(start, headings, text.strip()))
    return sections


def find_decision(sections: list[Section]) -> Section | None:
    """Return the section in which a decision record says what was decided, if the note has one."""
    return next((each for each in sections if any(map(_DECISION.fullmatch, each.headings[:1]))), None)


def find_best_section(note: Note, match: Match) -> tuple[Section, Match] | None:
    """Return the section that matches best, and the match with that section's terms alone; None for a short note.

    The sections are indexed in memory, so that a word matches here exactly as it did in the whole note.
    """
    sections = split_sections(note) if note.section_starts and match.terms else []
    about = [note.title, note.id, *note.aliases, *note.tags]
    texts = [
        (*(each.headings[-1:] or [""]), each.text, " ".join([*about, *each.headings[:-1]]))
        for each in sections
    ]
    if not texts:
        return None
    originals = {term._replace(weight=rarity): term for term, rarity in match.terms.items()}
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(f"{text_table('parts')}; CREATE VIEW numbers AS SELECT rowid AS n FROM parts")
        rows = ((n, *map(tokens.text_for_index, columns)) for n, columns in enumerate(texts))
        db.executemany("INSERT INTO parts(rowid, title, body, extra) VALUES (?, ?, ?, ?)", rows)
        corpus = Corpus(db, "parts", "numbers", "r.n", len(texts))
        found = retrieve([corpus], "", weighted=list(originals), limit=1).matches
        if not found:
            return None
        best = found[0]
        in_heading = ranking.terms_in_columns(corpus, "title", found).get(best.row, [])
    return sections[best.row], match._replace(
        terms={originals[term]: term.weight for term in best.terms},
        heading=texts[best.row][0],
        in_heading=[originals[term] for term in in_heading],
    )
