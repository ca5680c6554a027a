"""Cuts an instruction file's markdown into rules, each with the headings that it stands under."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

from hippo.notes.exchange.instruction_files import NAMES

_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\] )?")
_ONLY_TAGS = re.compile(r"(?:[ \t]*</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>)+[ \t]*")
_BOLD = re.compile(r"(\*\*|__)[^*_\n.!]{1,40}\1:?")
_LEAD_IN = re.compile(r"[^\n.!]{1,80}:\**")
_NO_WORDS = re.compile(
    r"(?s)<!--.*?-->|</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>|!\[[^\]]*\]\([^)]*\)|\[[^\]]*\]\(#[^)]*\)"
)


class Rule(NamedTuple):
    """One rule of an instruction file."""

    line: int
    heading: str
    label: str
    """The line above it that serves as a heading and is not marked as one, such as `**Never**`."""
    text: str


class _Block(NamedTuple):
    kind: str
    start: int
    end: int
    heading: str


def _without_tag_lines(text: str) -> str:
    """Blank the lines outside code that hold only tags. Markdown would take `<rules>` and all below it for HTML."""
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark", {"html": False}).parse(text)
    code = {n for token in tokens if token.type == "fence" and token.map for n in range(*token.map)}
    return "\n".join(
        "" if n not in code and _ONLY_TAGS.fullmatch(line) else line for n, line in enumerate(lines)
    )


def _blocks(text: str) -> Iterator[_Block]:
    """Yield the top-level markdown blocks, each with the headings above it.

    A bulleted list gives one block for each item. A numbered one is steps, which belong together.
    """
    tokens, above, heading = MarkdownIt().parse(text), dict[str, str](), ""
    titled = sum(token.tag == "h1" and token.type == "heading_open" for token in tokens) == 1
    for at, token in enumerate(tokens):
        bullet = token.type == "list_item_open" and token.level == 1 and token.markup in "-*+"
        if token.type == "heading_open" and token.level == 0:
            above = {tag: title for tag, title in above.items() if tag < token.tag} | {
                token.tag: tokens[at + 1].content
            }
            # The file's title says nothing more of a rule that is under another heading.
            named = [
                title.strip(" *:")
                for tag, title in above.items()
                if tag != "h1" or not titled or len(above) == 1
            ]
            heading = ", ".join(title for title in named if title and title.lower() not in NAMES)
        elif token.map and (bullet or (token.level == 0 and token.type not in ("bullet_list_open", "hr"))):
            yield _Block("item" if bullet else token.type, token.map[0], token.map[1], heading)


def _belongs(block: _Block, group: Sequence[_Block], lines: Sequence[str]) -> bool:
    """Return whether a block continues the rule in `group`.

    Code stays with what comes before it, and a list with the sentence that introduces it.
    """
    first = group[0]
    if block.heading != first.heading:
        return False
    if block.kind in ("fence", "code_block"):
        return True
    introduces = first.kind != "item" and "".join(lines[first.start : first.end]).rstrip(" *").endswith(":")
    unbroken = all(each.kind == "item" for each in group[1:])
    return introduces and unbroken and block.kind in ("item", "ordered_list_open")


def _text_of(group: Sequence[_Block], lines: Sequence[str]) -> str:
    text = "\n".join(lines[group[0].start : group[-1].end])
    if group[0].kind == "item" and (marker := _ITEM.match(text)):
        text = re.sub(rf"(?m)^ {{1,{len(marker[0])}}}", "", text[marker.end() :])
    elif group[0].kind == "html_block":
        text = re.sub(r"(?s)<!--.*?-->", "", text)
    return text.strip()


def split_rules(text: str) -> Iterator[Rule]:
    """Yield the rules of a text. A bare tag, image or heading is none, nor is a line of a table of contents."""
    text = _without_tag_lines(text)
    lines, groups = text.split("\n"), list[list[_Block]]()
    for block in _blocks(text):
        if groups and _belongs(block, groups[-1], lines):
            groups[-1].append(block)
        else:
            groups.append([block])
    label = lead_in = ""
    for at, group in enumerate(groups):
        first, rule = group[0], _text_of(group, lines)
        following = groups[at + 1][0] if at + 1 < len(groups) else None
        leads_on = following is not None and following.heading == first.heading
        is_paragraph = first.kind == "paragraph_open"
        if is_paragraph and _BOLD.fullmatch(rule) and (leads_on or len(rule.split()) < 3):
            label, lead_in = rule.strip(" *_:"), ""
        elif is_paragraph and _LEAD_IN.fullmatch(rule):
            lead_in = rule.strip(" *:")
        elif first.kind == "fence" or re.search(r"[^\W\d_]", _NO_WORDS.sub("", rule)):
            yield Rule(first.start + 1, first.heading, ", ".join(filter(None, [label, lead_in])), rule)
            lead_in = ""
        # A bold line heads what follows it, as far as the next heading or the end of a list.
        if not leads_on or (following and first.kind == "item" and following.kind != "item"):
            label = lead_in = ""
