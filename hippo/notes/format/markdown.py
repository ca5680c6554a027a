"""Reads a note's title, sections, links and stated status from its markdown."""

import re
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hippo.errors import Malformed
from hippo.notes.format.note import LONG_CHARACTERS, SUFFIXES
from hippo.notes.format.statuses import find_status
from hippo.safe_text import one_line

_BLOCKS = MarkdownIt("commonmark").disable("inline")
# An escaped bracket stays a token of its own, and so makes no wiki link.
_INLINE = MarkdownIt("commonmark", {"html": False}).disable("text_join")
_SHORTCODE = re.compile(r"\s*\{\{<\s*(/?)\s*([\w./-]+)")
# A link to a web page is none of hippo's business, and reading it is slow (benchmarks/new_clone.py).
_MAY_LINK = re.compile(r"\[\[|\]\((?!https?://)")
# Without any of these, a text has no second-level heading, status or conflict.
_SIGNS = ("##", "status", "<<<<<<< ", "\0", "\r")
_OPENING_HEADING = re.compile(r"# +([^\s#](?:.*[^\s#])?) *(?:\n|\Z)")
_MAY_BE_HEADING = re.compile(r"#(?!\S)|=[ \t]*(?:\n|\Z)")
WIKI_LINK = re.compile(r"(?<![!A-Za-z0-9_])\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")


class Outline(NamedTuple):
    """The structure of a note's body."""

    title: str
    lead_end: int
    links: tuple[str, ...]
    """Each is `[[name]]` for a wiki link, and otherwise a relative path."""
    headed: bool
    """The title is a heading, and not just the first line."""
    section_starts: tuple[int, ...]
    """Where each heading of a long note starts, apart from those inside a list or a quotation."""
    status: str
    """The line that gives the whole note's status, as a decision record has one."""


def parse_outline(body: str) -> Outline:
    """Return the outline of a note's body. Raises Malformed if its prose holds conflict markers."""
    return _plain_outline(body) or _full_outline(body)


def _plain_outline(body: str) -> Outline | None:
    """Return the outline of a short text in which only the first line matters, as in most notes, or else None."""
    if len(body) > LONG_CHARACTERS or any(map(body.lower().__contains__, _SIGNS)) or _MAY_LINK.search(body):
        return None
    if heading := _OPENING_HEADING.match(body):
        return Outline(one_line(heading[1], 120), len(body), (), True, (), "")
    if body[:1].isalpha() and not _MAY_BE_HEADING.search(body):
        return Outline(one_line(body.partition("\n")[0], 120), len(body), (), False, (), "")
    return None


def _full_outline(body: str) -> Outline:
    tokens = _BLOCKS.parse(re.sub("(?m)^(#+)\u00a0", r"\1 ", body))
    lines = body.split("\n")
    _refuse_conflict(lines, tokens)
    headings = [(token, tokens[i + 1]) for i, token in enumerate(tokens) if token.type == "heading_open"]
    title = next((text.content for token, text in headings if token.tag == "h1" and text.content), None)
    section = next((token.map[0] for token, _ in headings if token.markup == "##" and token.map), len(lines))
    headed = title is not None
    if title is None:
        texts = (token.content for token in tokens if token.type in ("inline", "fence", "code_block"))
        title = next((text.strip().partition("\n")[0] for text in texts if text.strip()), "")
    raw = _shortcode_lines(lines) if "{{<" in body else set()
    prose = (token for token in tokens if token.type == "inline" and not (token.map and token.map[0] in raw))
    links = [link for token in prose for link in _links(token.content)]
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    starts = (offsets[token.map[0]] for token, _ in headings if token.map and not token.level)
    return Outline(
        title=one_line(title, 120),
        lead_end=max(offsets[section] - 1, 0),
        links=tuple(dict.fromkeys(links)),
        headed=headed,
        section_starts=tuple(starts) if len(body) > LONG_CHARACTERS else (),
        status=find_status(tokens),
    )


def _shortcode_lines(lines: list[str]) -> set[int]:
    """Return the numbers of the lines from a Hugo `{{< name >}}` to its closing tag, which are not markdown."""
    opened: dict[str, int] = {}
    inside: set[int] = set()
    for number, line in enumerate(lines):
        if tag := _SHORTCODE.match(line):
            if not tag[1]:
                opened[tag[2]] = number
            elif tag[2] in opened:
                inside.update(range(opened.pop(tag[2]), number + 1))
    return inside


def _refuse_conflict(lines: list[str], tokens: list[Token]) -> None:
    """Raise Malformed for conflict markers in prose.

    In a code block they may be an example, which `merge_faults` decides.
    """
    fences = [range(*token.map) for token in tokens if token.type == "fence" and token.map]
    opening = (n for n, line in enumerate(lines) if line.startswith("<<<<<<< "))
    first = next((n for n in opening if not any(n in fence for fence in fences)), None)
    if first is not None and any(line.startswith(">>>>>>> ") for line in lines[first:]):
        raise Malformed("it holds the markers of an unresolved merge conflict")


def _links(inline: str) -> list[str]:
    if not _MAY_LINK.search(inline):
        return []
    found = []
    for token in _INLINE.parseInline(inline.replace("\\|", "|"))[0].children or []:
        if token.type == "text":
            found += [f"[[{name.strip()}]]" for name in WIKI_LINK.findall(token.content)]
        elif token.type == "link_open" and "//" not in (target := str(token.attrs["href"])):
            parts = urlsplit(target)
            if not parts.scheme and parts.path.lower().endswith(SUFFIXES):
                found.append(unquote(parts.path))
    return found
