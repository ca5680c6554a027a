"""Builds a note's new text for each kind of proposal, keeping the line endings that it was saved with."""

import re

from hippo import files, header, times
from hippo.dream.proposed import ProposalRefused, ProposalRepeated
from hippo.notes.format import patches
from hippo.notes.format.note import new_id

_NEW_KEYS = ("type", "tags", "scope", "files")
_SHORT_NOTE = 1000


def create_note_text(new: str) -> str:
    """Return a new note's text, with an id and a creation time added to its frontmatter."""
    parts = header.split(new)
    keys = header.load(parts)
    if extra := keys.keys() - set(_NEW_KEYS):
        raise ProposalRefused(
            f"a new note may set only {', '.join(_NEW_KEYS)}, and this sets {len(extra)} more"
        )
    if not parts.body.strip():
        raise ProposalRefused("its new text is empty")
    return header.compose({"id": new_id(), **keys, "created": times.iso(times.now())}, parts.body)


def replace_in_note(before: str, old: str, new: str) -> str:
    """Replace `old` with `new` in a note. `old` must occur once, and be at most half of a long note."""
    if not old.strip():
        raise ProposalRefused("it names no old text")
    if (times_found := len(re.findall(f"(?={re.escape(old)})", files.normalise_newlines(before)))) != 1:
        raise ProposalRefused(f"its old text occurs {times_found} times in the note, and not once")
    if len(old) > max(_SHORT_NOTE, len(files.normalise_newlines(before)) // 2):
        raise ProposalRefused("its old text is more than half of a long note")
    pattern = r"(?:\r\n|\n|\r)".join(map(re.escape, old.split("\n")))
    return re.sub(pattern, lambda _: new.replace("\n", patches.newline_of(before)), before, count=1)


def append_to_note(before: str, new: str) -> str:
    """Add text to the end of a note, as a new paragraph or as the next item of its last list."""
    if not (added := new.strip("\n").rstrip()):
        raise ProposalRefused("its new text is empty")
    if " ".join(added.split()) in " ".join(before.split()):
        raise ProposalRepeated("the note says that already")
    newline, text = patches.newline_of(before), files.normalise_newlines(before)
    listed = all(re.match(r"[-*] ", line) for line in (added, text.rstrip().rpartition("\n")[2]))
    ends = len(text) - len(text.rstrip("\n"))
    gap = "\n" * max((1 if listed else 2) - ends, 0)
    ending = "\n" if ends else ""
    return before + f"{gap}{added}{ending}".replace("\n", newline)
