"""Reads a note's status in the words that teams use, from its frontmatter or from a decision record's text."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it.token import Token

from hippo.notes.format.note import Status

_WORDS = {
    Status.CURRENT: "current|accepted|approved|adopted|agreed|decided|implemented|active|amended|final|published"
    "|stable|done|complete|completed",
    Status.PLANNED: "planned|proposed|proposal|draft|pending|on hold|deferred|postponed|in review|under review",
    # adr-tools writes "Superceded".
    Status.SUPERSEDED: "superseded|superceded|replaced",
    Status.RETIRED: "retired|deprecated|obsolete|obsoleted|archived|reverted",
    Status.REJECTED: "rejected|declined|not accepted|withdrawn|abandoned",
}
_STATUS_OF = {word: status for status, words in _WORDS.items() for word in words.split("|")}
# What follows the word tells a status, "Rejected on 2024-05-01", from a sentence, "Rejected requests are logged".
_STATED = re.compile(
    rf"(?i)[\W\d]*(?:this (?:\w+ ){{0,2}}(?:is|was|has been) (?:now )?)?({'|'.join(_STATUS_OF)})(?:\s*$|\s*[^\w\s]|\s+(?:\d|(?:by|on|in|as of|since|because|due)\b))"
)
_SUCCESSOR = re.compile(
    r"(?i)(?:^|[^\w\s]|\b(?:and|but|now|later|is|was|been))\s*(?:super[sc]eded|replaced)\s+by\W*?"
    r"(?:\[\[([^\]|#]+)|\[[^\]]*\]\(<?([^)>#]+)|(\w[\w./ -]*\w|\w)|$)"
)
_LABELLED = re.compile(r"(?i)\W*status\s*(?:[:：|]\s*(.*?)[\s|]*)?")
_DATED_OR_LINKED = re.compile(r"\d|\]\(|\]\]")


class StatedStatus(NamedTuple):
    """A status, and the name or path of the successor if the text gives one."""

    status: Status
    successor: str | None = None


def _plain(text: str) -> str:
    """Return a line without its emphasis, its comments and whatever is struck through."""
    text = re.sub(r"~~[^~]*~~|<!--.*?-->", "", text[:1000].replace("\u00a0", " "))
    return re.sub(r"[*`]|\b_+|_+\b", "", text).strip()


def parse_status(text: str) -> StatedStatus | None:
    """Return the status that a value or a line states, or None if it states none that hippo knows."""
    text = _plain(text)
    # A template lists every status, between bars or slashes.
    choices = [choice for choice in re.split(r"\|| / ", text) if _STATED.match(choice)]
    if len(choices) > 1:
        return None
    stated = _STATED.match(text)
    if stated and (successor := _SUCCESSOR.search(text)):
        return StatedStatus(
            Status.SUPERSEDED, next((unquote(name) for name in successor.groups() if name), None)
        )
    return StatedStatus(_STATUS_OF[stated[1].lower()]) if stated else None


def find_misspelt(word: str) -> str | None:
    """Return the word for an ended status that an unknown word is probably a slip for."""
    ended = [known for known, status in _STATUS_OF.items() if not status.active]
    return next(iter(get_close_matches(word.lower(), ended, 1, cutoff=0.85)), None) if word else None


class _Place(NamedTuple):
    """A place in a page that gives a status: a `Status` section, a `Status:` line, or a table's column."""

    lines: list[str]
    depth: int
    """How many headings it is under, not counting its own."""
    is_first_section: bool
    """Whether it comes before any heading but the page's first, or is a section just below that one."""


def _cells(line: str) -> list[str]:
    return [_plain(cell) for cell in line.strip(" |").split("|")]


def _column_value(lines: list[str]) -> list[str]:
    """Return the value under `Status` in a table that has one row, as a list."""
    if len(lines) != 3 or not re.fullmatch(r"[|: -]+", lines[1]):
        return []
    return [
        value
        for name, value in zip(_cells(lines[0]), _cells(lines[2]), strict=False)
        if name.lower() == "status"
    ]


def _places(tokens: Sequence[Token]) -> Iterator[_Place]:
    levels: list[str] = []
    headings = 0
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            levels = [*(level for level in levels if level < token.tag), token.tag]
            headings += 1
        elif token.type == "inline" and "status" in token.content.lower():
            is_heading, lines = tokens[at - 1].type == "heading_open", token.content.split("\n")
            depth = len(levels) - is_heading
            is_first = depth <= 1 if is_heading else headings <= 1
            if values := _column_value(lines):
                yield _Place(values, depth, is_first)
                continue
            for line in lines:
                if labelled := _LABELLED.fullmatch(re.sub(r"^\d+\.? ", "", _plain(line))):
                    yield _Place([labelled[1]] if labelled[1] else _lines_after(tokens, at), depth, is_first)


def _lines_after(tokens: Sequence[Token], start: int) -> list[str]:
    """Return the lines up to the next heading. A list that only names or explains statuses is left out."""
    lines, items = tokens[start].content.split("\n")[1:], list[str]()
    for token in tokens[start + 1 :]:
        if token.type == "heading_open":
            break
        if token.type == "inline":
            lines += token.content.split("\n")
            if token.level > 1 and parse_status(token.content):
                items += token.content.split("\n")
    ticked = [line[3:] for line in lines if line.lower().startswith("[x]")]
    explained = {line for line in items if len(items) > 1 and not _DATED_OR_LINKED.search(line)}
    return ticked or [line for line in lines if line not in explained]


def find_status(tokens: Sequence[Token]) -> str:
    """Return the line of a page's text that gives the whole page's status, or "" if none does.

    A page with several side by side, such as a list of decisions, has no status of its own. Of the lines in one
    section, one that ends the decision counts, since tools and people keep the earlier ones beside it. A short
    line in words that hippo does not know is returned too.
    """
    places = list(_places(tokens))
    if not places or not places[0].is_first_section or any(p.depth <= places[0].depth for p in places[1:]):
        return ""
    lines = places[0].lines
    known = [(stated.status, line) for line in lines if (stated := parse_status(line))]
    if known:
        return max(
            known, key=lambda pair: (not pair[0].active, pair[0] is not Status.PLANNED, _is_linked(pair[1]))
        )[1]
    return _plain(lines[0]) if len(lines) == 1 and len(lines[0].split()) <= 3 else ""


def _is_linked(line: str) -> bool:
    return bool(_SUCCESSOR.search(_plain(line)))
