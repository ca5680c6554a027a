"""Extracts the explanation from a commit's description, in its author's words and without the bookkeeping."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo.history.format import cues
from hippo.history.format.request_forms import without_form
from hippo.history.format.titles import parse_title
from hippo.safe_text import one_line, shorten
from hippo.sentences import split_sentences


class Statement(NamedTuple):
    """One sentence or quoted block of a commit's description."""

    text: str
    quoted: bool = False
    """Whether it is code or output, whose layout matters."""
    separator: str = " "
    """The markdown that stood before it: a space, a paragraph's break or a list's marker."""


OMISSION = Statement("[…]")
"""Stands for the rest of a description that was cut."""
_REFERENCE = r"(?:[\w./-]*[#!]\d+|gh-\d+|(?-i:[A-Z][A-Z0-9]+-\d+)|<?https?://\S+|[0-9a-f]{7,64}\b(?: \(\".*\"\))?|\d+\b)"
_BOOKKEEPING = re.compile(
    r"[*-]?\s*(?:(?:this|it|also|partially|partly|should|and) )*(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|references?"
    r"|see(?: also)?|bug|issues?|pr(?:-url)?|related(?: to)?|follow[- ]?up(?: to| for)?|reverts?|part of|cherry-picked from"
    r"|link|url|supersedes?|address(?:es)?|continuation of|split from|regression (?:from|since|in)|hippo-ack)?"
    rf"(?: (?:issues?|bug|commit|pr))?[:\s]*(?:{_REFERENCE}(?:[\s,.;()]|and|also|fixes|closes)*)+$"
    r"|\[(?:skip ci|ci skip)\]|[-=_*]{3,}|#+ .*|\[\d+\]:? +http\S+|(?:reported|found|spotted|pointed out)[- ]by .*"
    r"|thanks\b.*|.*generated with .*|changes made to [0-9a-f]{7,}\.|for more information, see .*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\s{0,3}(?:[*+=-]|\d+[.)])\s+|-(?=[a-z]{3})|\s*・")
_CHORE = re.compile(
    r"(?i)(?:I |we )?(?:also,? |and |while at it,? )?(?:add|updat|fix|adjust|improv|tweak|includ|remov)\w* (?:[\w-]+ ){0,3}"
    r"(?:tests?|test ?cases?|notes?|information|changelog|docs?|documentation|typos?|comments?|news|authors|coverage|white ?space|indentation|formatting)\b"
    r"|(?:sorry|oops|hopefully|I (?:hope|think|guess|wonder|have no idea|don't know|am not sure))\b"
    r"|apply suggestions?|address\w* (?:\w+ )?(?:review|comment|feedback)|\[pre-commit|fixup|wip\b|revert \"|merge |update \S+\.\w+$"
    r"|(?:verified|tested) (?:by|with|in|on|locally)\b|test that |(?:a |the )?(?:new|added|regression) tests? |rebased? "
)
_ABBREVIATIONS = (r"e\.g\.", r"i\.e\.", r"etc\.", r" vs\.", r"\.\.\.")
_LOG_OF_CHECKS = re.compile(
    r"(?i)\W*(?:passed|tested|test plan|testing|verified|verification|validation)\W*:"
)
# A line that is longer than this may have been wrapped.
_WRAPPED = 55
_ENDED = re.compile(r"""(?:[.,!?:;。！？：]["')]?|://\S+)$""")
_MAX_QUOTED_LINES = 8


def _blocks(body: str) -> Iterator[tuple[str, str]]:
    """Yield each block's form (`prose`, `bullet` or `quoted`) and its text, with wrapped lines joined."""
    body = without_form(body.replace("\r", ""))
    for position, part in enumerate(re.split(r"(?m)^[ \t]*```.*\n?", body)):
        if position % 2:
            yield "quoted", part
            continue
        for paragraph in re.split(r"\n[ \t]*\n", part):
            lines = [line for line in paragraph.split("\n") if line.strip()]
            if lines and all(line.startswith(("    ", "\t", ">", "$ ")) for line in lines):
                yield "quoted", paragraph
                continue
            if _LOG_OF_CHECKS.match(paragraph):
                continue
            form, pending, dropped = "prose", list[str](), ""
            for line in lines:
                # The last line of a wrapped sentence can be a bare number or address too.
                continues_sentence = (
                    pending
                    and not pending[-1].endswith((".", ")"))
                    and not re.match(r"\s*[A-Z][\w-]+:? ", line)
                )
                continues_dropped = len(dropped) > _WRAPPED and line[0].islower()
                is_bookkeeping = len(line) < 300 and _BOOKKEEPING.fullmatch(line.strip())
                dropped = line if continues_dropped or (is_bookkeeping and not continues_sentence) else ""
                if dropped:
                    continue
                if bullet := _BULLET.match(line):
                    yield form, " ".join(pending)
                    form, pending, line = "bullet", [], line[bullet.end() :]
                pending.append(line.strip())
            yield form, " ".join(pending)


def _main_description(body: str) -> str:
    """Return a description, or for a squashed branch that of its first commit that has one.

    The later commits describe how the branch changed under review, which is no part of the history.
    """
    first, *commits = re.split(r"(?:\A|\n\n)\* (?=.*(?:\n\n|\Z))", body)
    if first or len(commits) < 2:
        return body
    described = [
        each for each in commits if "\n" in each.strip() and not _CHORE.match(parse_title(each).subject)
    ]
    return described[0].partition("\n")[2] if described else f"* {commits[0]}"


def split_statements(title: str, body: str) -> list[Statement]:
    """Split a description into statements, dropping references, chores and repeats of the title."""
    found: list[Statement] = []
    seen = {_bare(title), _bare(parse_title(title).subject)}
    for form, text in _blocks(_main_description(body)):
        if form == "quoted":
            lines = textwrap.dedent(text.expandtabs(4)).strip("\n").splitlines()
            if 0 < len(lines) <= _MAX_QUOTED_LINES:
                found.append(Statement("\n".join(line[:160] for line in lines), quoted=True))
            continue
        # The titles of a squashed branch's commits are mostly too short to say anything.
        if (
            form == "bullet"
            and body.startswith("* ")
            and cues.word_count(text) < (4 if cues.PROBLEM.search(text) else 7)
        ):
            continue
        if text.startswith(("...", "…")) and not found:
            text = f"{title.rstrip('. ')} {text.lstrip('.… ')}"
        sentences = split_sentences(
            text, abbreviations=_ABBREVIATIONS, next_start="[A-Z`\"'(]", at_cjk_stops=True
        )
        separator = "\n- " if form == "bullet" else "\n\n"
        for sentence in filter(None, sentences):
            chore = sentence.endswith("?") or (_CHORE.match(sentence) and not cues.REASON.search(sentence))
            if chore or _bare(sentence) in seen or (len(sentence) < 300 and _BOOKKEEPING.fullmatch(sentence)):
                continue
            seen.add(_bare(sentence))
            found.append(Statement(sentence, separator=separator))
            separator = " "
    # Statements may be run together, so each needs an end of its own.
    ends = [":" if after.quoted else "." for after in found[1:]] + ["."]
    return [
        each if each.quoted or _ENDED.search(each.text) else each._replace(text=each.text + end)
        for each, end in zip(found, ends, strict=False)
    ]


def _bare(text: str) -> str:
    """Reduce a text to lower-case letters and digits, for spotting repeats."""
    return re.sub(r"\(#\d+\)|\W", "", text.lower())


def leading_statements(found: Sequence[Statement], room: int) -> list[Statement]:
    """Return the first statements that fit in `room` characters. The first always stays, perhaps shortened.

    None is skipped, since "this" in a later one would then point at something else.
    """
    kept = [each._replace(text=shorten(each.text, room)) for each in found[:1]]
    for statement in found[1:]:
        if sum(len(each.text) for each in kept) + len(statement.text) > room:
            break
        kept.append(statement)
    # A sentence that leads into a quotation goes with it.
    if len(kept) > 1 and kept[-1].text.endswith(":"):
        kept.pop()
    return [*kept, OMISSION] if len(kept) < len(found) else kept


def join_prose(found: Sequence[Statement]) -> str:
    """Join the statements that are not quoted code or output into one text."""
    return " ".join(statement.text for statement in found if not statement.quoted)


def extract_reason(title: str, body: str, room: int) -> str:
    """Return what a message says beyond its title, in its own sentences and at most `room` characters.

    The first sentence stays, with the most informative of the others that fit.
    """
    texts = [each.text for each in split_statements(title, body) if not each.quoted]
    texts[1:] = [text for text in texts[1:] if not text.endswith(":")]
    if sum(map(len, texts)) <= room:
        return one_line(" ".join(texts), room)

    def weight(position: int) -> float:
        signs = sum(cue.count(texts[position]) for cue in (cues.PROBLEM, cues.REASON, cues.RULE, cues.FIX))
        return min(signs, 3) - position / 8

    kept, left = [0], room - len(texts[0])
    for position in sorted(range(1, len(texts)), key=weight, reverse=True):
        if len(texts[position]) <= left:
            kept.append(position)
            left -= len(texts[position])
    return one_line(" ".join(texts[position] for position in sorted(kept)), room)


def find_issue_references(text: str) -> list[str]:
    """Return up to four issues and pull requests that a message names, with those that it closes first."""
    pattern = r"(?<![\w&/])(?:[\w.-]+/[\w.-]+)?#[1-9]\d{0,5}\b|https?://\S+/issues/\d+|\b(?:CVE-\d+|[A-Z][A-Z0-9]{1,9})-\d+\b"
    standards = re.compile(
        r"(?:UTF|SHA|ISO|RFC|PEP|UCS|MD|AES|CRC|TLS|HTTP|GPL|X|CP|LATIN|IEEE|BSD|P|UTC|GMT)-"
    )
    closed = [m[1] for m in re.finditer(rf"(?i:fix(?:e[sd])?|resolve[sd]?|bug|issue):? +({pattern})", text)]
    named = [name for name in dict.fromkeys(closed + re.findall(pattern, text)) if not standards.match(name)]
    return named[:4]


def find_blamed_commits(text: str) -> list[str]:
    """Return the ids, perhaps abbreviated, of the commits that a message gives as the cause of a fault."""
    cause = (
        r"^fixes:?|regress\w+ (?:from|since|in|by)|(?:introduced|broken?|caused) (?:in|by|with|since)|\bsince"
    )
    lead = r"(?:(?:[\w.-]+\s+){0,4}?commit\s+|\S+/commit/)?"
    return re.findall(rf"(?im)(?:{cause})\s+{lead}([0-9a-f]{{7,64}})\b", text)
