"""Splits a commit message into its title and description, whatever tool composed it."""

import re
from typing import NamedTuple

from hippo.safe_text import shorten
from hippo.sentences import split_sentences

_MERGE = re.compile(
    r"Merged? (?:pull request|(?:remote[- ]tracking |remote )?branch|tag|commit|in |'|\w+ into)"
)
_ADVISORY_MERGE = re.compile(r"Merge (?:pull request from (GHSA[\w-]+)|commit from fork)")
_AZURE = re.compile(r"Merged PR \d+: ")
_LOG_HEADER = re.compile(r"^commit [0-9a-f]{40,64}.*\n(?:\w+: .*\n)+", re.MULTILINE)
_CREDIT = re.compile(
    r"^[ \t]*(?:[\w-]+[- ]by|cc|change-id|reviewed-on|git-svn-id|differential revision|conflicts):.*\n?"
    r"|^#[ \t]*(?:Conflicts:|\t).*\n?|^\(cherry picked from commit .*\n?|^-{5,}[ \t]*$\n?",
    re.IGNORECASE | re.MULTILINE,
)


class Message(NamedTuple):
    """A commit message's title and description."""

    title: str
    """Empty for a merge that says only what was merged."""
    body: str


def _unsquash(log: str) -> str:
    """Rewrite the log that `git merge --squash` makes as a forge would: the first title, and then a list."""
    commits = _LOG_HEADER.split(log)[:0:-1]
    messages = [re.sub(r"(?m)^    ", "", each).strip() for each in commits]
    if len(messages) < 2:
        return messages[0] if messages else log
    return "\n\n* ".join([messages[0].partition("\n")[0], *messages])


def parse_message(text: str, *, merge: bool) -> Message:
    """Parse a commit message, dropping credit trailers and, for a merge, the line that the forge wrote."""
    text = text.replace("\r\n", "\n").strip()
    if text.startswith("Squashed commit of the following:"):
        text = _unsquash(text)
    title, _, body = text.partition("\n")
    number = ""
    if advisory := _ADVISORY_MERGE.match(title):
        # The forge hides the title of a private fix. Where it lists the commits, the first says what it does.
        number = f" ({advisory[1]})" if advisory[1] else ""
        listed = re.match(r"\s*\* (.+)", body)
        title = listed[1] if listed else "Fix a vulnerability"
    elif merge and _MERGE.match(title):
        number = "".join(f" ({found})" for found in re.findall(r"pull request (#\d+)", title))
        body = re.sub(r"(?im)^[ \t]*conflicts:\n(?:\s*\S+$)*|^\* .*:\n(?:  .*\n?)+", "", body)
        title, _, body = _CREDIT.sub("", body).strip().partition("\n")
    title, body = _AZURE.sub("", title).strip().removeprefix("- "), _CREDIT.sub("", body)
    # With no subject line, the first line is only the start of a wrapped paragraph.
    if len(title) > 55 and re.match(r" *[a-z]", body):
        body = f"{title}\n{body}"
        title = shorten(split_sentences(" ".join(body.partition("\n\n")[0].split()))[0], 120)
    return Message(title + number if title else "", body.strip("\n").rstrip())
