"""Recognises a session's failed commands in its journal, which holds only their checksums."""

import re
import zlib

from hippo.sessions.format.journal import Journal, filter_by_type


def digest(text: str) -> int:
    """Return a checksum, which lets the journal recognise a text without holding it."""
    return zlib.crc32(text.encode("utf-8", "replace"))


def command_key(command: str) -> int:
    """Return the same key for runs of a command that differ only in how much of the output they show."""
    return digest(re.sub(r"(?: 2>&1)?(?: \| (?:head|tail)\b[^|;&]*)?$", "", " ".join(command.split())))


def unsolved_failures(journal: Journal, lane: str) -> list[dict[str, int]]:
    """Return the failures whose command has not passed since, unless a note or a suggestion covers them."""
    open_failures, covered = list[dict[str, int]](), set[int]()
    for entry in filter_by_type(journal.entries, "failed", "passed"):
        if entry["lane"] != lane:
            continue
        if entry["type"] == "passed":
            open_failures = [each for each in open_failures if each["command"] != entry["command"]]
        else:
            open_failures.append(entry)
        if entry["known"]:
            covered.add(entry["error"])
    return [each for each in open_failures if each["error"] not in covered]
