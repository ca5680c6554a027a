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
    rf"(?i)[\W\d]*({'|'.join(_STATUS_OF)})(?:\s*$|\s*[^\w\s]|\s+(?:\d|(?:by|on|in|as of|since|because|due)\b))"
)
_SUCCESSOR = re.compile(
    r"(?i)(?:^|[^\w\s]|\band|\bbut|\bnow|\blater)\s*(?:super[sc]eded|replaced)\s+by\W*?"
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
    """Return the status that an unknown word is probably a slip for."""
    return next(iter(get_close_matches(word.lower(), _STATUS_OF, 1, cutoff=0.8)), None)


def _status_sections(tokens: Sequence[Token]) -> Iterator[list[str]]:
    """Yield the lines of each place that gives a status: a `Status` section, or a `Status:` line.

    A place that belongs to one section of the page, and not to the page, comes with no lines.
    """
    levels: list[str] = []
    headings = 0
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            levels = [*(level for level in levels if level < token.tag), token.tag]
            headings += 1
        elif token.type == "inline" and "status" in token.content.lower():
            is_heading = tokens[at - 1].type == "heading_open"
            for line in token.content.split("\n"):
                labelled = _LABELLED.fullmatch(re.sub(r"^\d+\.? ", "", _plain(line)))
                if labelled and labelled[1]:
                    yield [labelled[1]] if headings - is_heading <= 1 else []
                elif labelled:
                    yield _lines_after(tokens, at) if len(levels) <= 2 else []


def _lines_after(tokens: Sequence[Token], start: int) -> list[str]:
    """Return the lines up to the next heading. A list that only names or explains statuses is left out."""
    lines, items = [], []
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


def find_status(tokens: Sequence[Token]) -> StatedStatus | None:
    """Return the status that a page's text gives to the whole page.

    A page that gives several, such as a list of decisions, has none of its own. Within one section the last
    counts, since tools and people add the newest below the others.
    """
    places = list(_status_sections(tokens))
    if len(places) != 1:
        return None
    return next(filter(None, map(parse_status, reversed(places[0]))), None)
