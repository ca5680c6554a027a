"""The sentences of a markdown note that could state a rule or a fact, each with the headings over it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s+)?")
_MARKUP = re.compile(
    r"\*\*|(?<!\w)[*_](?=[A-Za-z]+[*_ ])|(?<=[a-z.])[*_](?![\w*/.`])|~~[^~]*~~|\]\([^()]*\)|<!--[^<>]*>"
)
_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+")
_PAST_HEADING = re.compile(
    r"(?i)\b(?:history|changelog|post-?mortem|timeline|previously|alternatives|rejected|superseded|old)\b"
)
_RULE = re.compile(r"(?i)\b(?:must|never|always|should|required)\b|^do(?: not|n't)")
_LESSON_LABEL = re.compile(r"^\*\*([^*]+):\*\*")
# Who and which ticket, as at the foot of a commit message: these differ in every note.
_CREDIT = re.compile(
    r"(?i)[\s*-]*(?:(?:[\w-]+-(?:by|to|in)|bug|refs?|see|see also|source|author|date|link|url|issue|ticket|commit|cve):"
    r"|(?:closes|fixes|resolves|refs?|see|follow-?up to)\b:? *(?:#|https?:|[0-9a-f]{7}))"
)
_LONGEST = 300


class Sentence(NamedTuple):
    text: str
    headings: tuple[str, ...]


def _blocks(markdown: str) -> Iterator[str]:
    """Headings, list items, table rows and paragraphs, each on one line, without code blocks."""
    fence = ""
    lines: list[str] = []
    for line in [*markdown.splitlines(), ""]:
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
            continue
        if _CREDIT.match(line):
            line = ""
        alone = line.startswith(("#", "|"))
        if lines and (mark or alone or not line.strip() or _ITEM.match(line)):
            yield " ".join(lines)
            lines = []
        if mark:
            fence = mark[1]
        elif alone:
            yield line
        elif line.strip() and (lines or _ITEM.match(line) or not line.startswith(("    ", "\t"))):
            lines.append(line.strip().lstrip("> "))


def _is_history(block: str) -> bool:
    """In a lesson: the commit's title, its list of facts, and its account of the fault."""
    label = _LESSON_LABEL.match(block)
    return block.startswith(("#", "- ")) or bool(label and ("wrong" in label[1] or "changelog" in label[1]))


def sentences(markdown: str, *, mined: bool = False) -> Iterator[Sentence]:
    """Of a mined lesson, only those worded as rules."""
    headings: dict[int, str] = {}
    for block in _blocks(markdown):
        if mined and _is_history(block):
            continue
        block = _MARKUP.sub("", _LESSON_LABEL.sub("", block) if mined else block).replace("\u2019", "'")
        item, heading = _ITEM.match(block), _HEADING.match(block)
        if heading:
            headings = {depth: text for depth, text in headings.items() if depth < len(heading[1])}
            block = heading[2][:_LONGEST]
        elif item:
            block = block[item.end() :]
        elif block.startswith("|"):
            cells = block.strip("| ").split("|")
            block = ": ".join(cell.strip() for cell in cells) if len(cells) == 2 else ""
        else:
            headings.pop(7, None)
        over = tuple(headings.values())
        # A heading of a few words is a label, and a longer one may be the note's whole claim.
        if not any(_PAST_HEADING.search(text) and text.count(" ") < 3 for text in over) and not (
            heading and block.count(" ") < 3 and not _RULE.search(block) and not block.startswith("Use ")
        ):
            for text in _END.split(block):
                if (
                    len(text) <= _LONGEST
                    and not text.endswith(("?", ":"))
                    and (not mined or _RULE.search(text))
                ):
                    yield Sentence(text, over)
        if heading:
            headings[len(heading[1])] = block
        elif not item and block.endswith(":") and block.count(" ") < 6:
            # It leads into a list, as the lowest of headings would.
            headings[7] = block
