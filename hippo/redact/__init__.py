"""Finds credentials and personal data, and replaces each with `[redacted:<kind>]`.

Redacting twice gives the same text as redacting once, so redacted text passes a credential scan.
The word lists and thresholds of this package were tuned with `benchmarks/redaction.py`.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hippo.redact.private import remove_private
from hippo.redact.scanner import Scanner, SecretSpan, compile_lazily

VERSION = 3
"""This number rises when the rules change, so that text which is already indexed is redacted again."""

WAIVER = "hippo:allow"
"""A person puts this on a line to say that it holds no credential."""

_MARK = r"\[redacted:[a-z]{2,9}\]"
# Where findings begin at one place, the first of these names the kind.
_KINDS = "pem aws github hippo jwt provider auth url cookie kv password email phone aadhaar".split()
_PERSONAL_KINDS = frozenset({"email", "phone", "aadhaar"})


class Redacted(NamedTuple):
    """A redacted text, and the kinds of credential that were taken out of it."""

    text: str
    kinds: tuple[str, ...]


def redact(text: str) -> str:
    """Remove credentials and personal data from mined text or a transcript, where no waiver counts."""
    return _replace_all(text, personal_data=True, waivers=False).text


def redact_conversation(text: str) -> str:
    """Redact words from an agent's session like `redact`, and remove what is between `<private>` tags."""
    return redact(remove_private(text))


def redact_ends(text: str, limit: int) -> str:
    """Redact like `redact`, and keep only the start and end of a text over the limit, with a mark between.

    Part of a secret would not be recognised, so each end is redacted in whole lines before it is cut.
    """
    if len(text) <= limit:
        return redact(text)
    first, last = limit * 5 // 8, limit * 3 // 8
    head_end = text.find("\n", first)
    # A secret's name can stand up to three lines above it.
    tail_start = len(text[:-last].rsplit("\n", 4)[0]) if text.count("\n", 0, -last) >= 4 else 0
    if head_end < 0 or head_end >= tail_start or "PRIVATE KEY" in text:
        head = tail = redact(text)
        if len(head) <= limit:
            return head
    else:
        head, tail = redact(text[:head_end]), redact(text[tail_start:])
    return f"{head[:first]}\n[… {len(text) - limit:,} characters cut …]\n{tail[-last:]}"


def redact_lines(lines: Sequence[str]) -> list[str]:
    """Redact the lines of a file as one text, and keep their number: each line of a private key gets a mark."""
    text = "\n".join(lines)
    pieces, position = [], 0
    for finding in _find(text, personal_data=True, waivers=False):
        marks = [f"[redacted:{finding.kind}]"] * (text.count("\n", finding.start, finding.end) + 1)
        pieces += [text[position : finding.start], "\n".join(marks)]
        position = finding.end
    return ("".join(pieces) + text[position:]).split("\n") if lines else []


def redact_credentials(text: str, *, waivers: bool = True) -> Redacted:
    """Remove credentials from what a person wrote. Their addresses, numbers and waived lines stay."""
    return _replace_all(text, personal_data=False, waivers=waivers)


def find_credentials(text: str, *, waivers: bool = True) -> list[tuple[int, str]]:
    """Return the line number and kind of the first credential on each line that holds one."""
    found: dict[int, str] = {}
    line, position = 1, 0
    for finding in _find(text, personal_data=False, waivers=waivers):
        line += text.count("\n", position, finding.start)
        position = finding.start
        found.setdefault(line, finding.kind)
    return list(found.items())


@cache
def _scanner(with_tokens: bool) -> Scanner:
    """Load the rules on first use. Most commands import this package, and redact nothing."""
    from hippo.redact import assignments, commands, personal, tokens, web

    rules = (*web.RULES, *assignments.RULES, *commands.RULES, *personal.RULES)
    token_rules = (*tokens.TOKEN_RULES, *web.TOKEN_RULES, *assignments.TOKEN_RULES)
    return Scanner(rules + token_rules if with_tokens else rules)


def _find(text: str, personal_data: bool, waivers: bool) -> list[SecretSpan]:
    """Return what to redact, in order and with no overlaps."""
    from hippo.redact import personal, tokens

    runs = tokens.token_like_runs(text)
    findings = _scanner(bool(runs)).scan(text)
    for start, end in runs:
        findings += tokens.find_tokens(text, start, end)
    if personal_data:
        findings += personal.find_numbers(text)
    else:
        findings = [finding for finding in findings if finding.kind not in _PERSONAL_KINDS]
    findings = [finding for finding in findings if not _touches_mark(finding, text)]
    if waivers and WAIVER in text:
        findings = [finding for finding in findings if WAIVER not in _line_at(text, finding.start)]
    return list(_merge_overlaps(findings)) if findings else []


def _line_at(text: str, position: int) -> str:
    end = text.find("\n", position)
    return text[text.rfind("\n", 0, position) + 1 : end if end >= 0 else None]


def _touches_mark(finding: SecretSpan, text: str) -> bool:
    """Return whether a finding begins in a mark of an earlier redaction, or cuts one."""
    marks = compile_lazily(_MARK).finditer(text, max(0, finding.start - 20), finding.end + 20)
    return any(m.start() <= finding.start < m.end() or m.start() < finding.end < m.end() for m in marks)


def _merge_overlaps(findings: list[SecretSpan]) -> Iterator[SecretSpan]:
    current, *others = sorted(findings, key=lambda finding: (finding.start, _KINDS.index(finding.kind)))
    for finding in others:
        if finding.start < current.end:
            current = current._replace(end=max(current.end, finding.end))
        else:
            yield current
            current = finding
    yield current


def _replace_all(text: str, personal_data: bool, waivers: bool) -> Redacted:
    kinds: list[str] = []
    while findings := _find(text, personal_data, waivers):
        pieces, position = [], 0
        for finding in findings:
            pieces += [text[position : finding.start], f"[redacted:{finding.kind}]"]
            position = finding.end
        text = "".join(pieces) + text[position:]
        kinds += [finding.kind for finding in findings]
        # Only a credential's mark is so much shorter that it can bring another within reach of its cue.
        if _PERSONAL_KINDS.issuperset(kinds):
            break
    return Redacted(text, tuple(dict.fromkeys(kinds)))
