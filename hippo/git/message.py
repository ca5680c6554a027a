"""A commit message as its title and description, whatever tool composed it."""

import re
from typing import NamedTuple

_MERGE = re.compile(
    r"Merged? (?:pull request|(?:remote[- ]tracking |remote )?branch|tag|commit|in |'|\w+ into)"
)
_AZURE = re.compile(r"Merged PR \d+: ")
_CREDIT = re.compile(
    r"^[ \t]*(?:[\w-]+[- ]by|cc|change-id|reviewed-on|git-svn-id|differential revision|conflicts):.*\n?"
    r"|^#[ \t]*(?:Conflicts:|\t).*\n?|^\(cherry picked from commit .*\n?|^-{5,}[ \t]*$\n?",
    re.IGNORECASE | re.MULTILINE,
)


class Message(NamedTuple):
    title: str
    """Empty for a merge that says only what was merged."""
    body: str


def parse_message(text: str, *, merge: bool) -> Message:
    """Drops the lines that give credit, and for a merge the line that the forge wrote."""
    title, _, body = text.strip().partition("\n")
    if merge and _MERGE.match(title):
        body = re.sub(r"(?im)^[ \t]*conflicts:\n(?:\s*\S+$)*|^\* .*:\n(?:  .*\n?)+", "", body)
        title, _, body = _CREDIT.sub("", body).strip().partition("\n")
    return Message(_AZURE.sub("", title).strip(), _CREDIT.sub("", body).strip("\n").rstrip())
