"""Reads the changelog entry that a commit added, and the type of change that its place there declares."""

import re
from collections.abc import Iterator, Sequence

from hippo.git.diffs import FileDiff
from hippo.history.format import cues
from hippo.history.format.roles import Role, role_of
from hippo.history.format.titles import Declared, parse_title

CONTEXT = 80
"""The lines of context in which the heading above a new entry is looked for."""
_MAX_ENTRIES = 2
_ENTRY = re.compile(r"\s*[*-] +")
_HEADING = re.compile(r"#+ |\*\*.*\*\*:?\s*$|[*-] [A-Z][\w ]{2,20}:?\s*$|[A-Z][\w ]{2,20}:\s*$")
_UNDERLINE = re.compile(r"([-=~^])\1{3,}\s*$")
_CHANGESET_BUMP = re.compile(r"""['"]?[@\w./-]+['"]?: *(major|minor|patch)\s*$""")


def changelog_entry(diffs: Sequence[FileDiff]) -> str:
    """Return the changelog entry that the commit added.

    The result is empty if it added more than two, since those describe other commits.
    """
    entries: list[str] = []
    for diff in diffs:
        if role_of(diff.path) is Role.CHANGELOG:
            for hunk in diff.hunks:
                lines = [line for line in hunk.added if _is_prose(line)]
                if not hunk.removed and (diff.old_path is None or any(map(_ENTRY.match, lines))):
                    entries += re.split(r"(?m)^\s*[*-] +", "\n".join(lines))
    entries = [entry for entry in entries if entry.strip()]
    if not 0 < len(entries) <= _MAX_ENTRIES:
        return ""
    text = " ".join(" ".join(entries).split())
    text = re.sub(r"[{:](?:issue|pr|gh)[}:]`(\d+)`", r"#\1", text)
    text = re.sub(r"(?: See)?(?:[ ,]+#\d+)+\.?$|(?:-- by )?[{:]user[}:]`[^`]*`[,.]?", "", text)
    text = re.sub(r"[{:][\w:]+[}:]`[~!]?([^`<]*?)(?: ?<[^`]*>)?`", r"`\1`", text)
    return text.replace("``", "`").strip()


def _is_prose(line: str) -> bool:
    is_markup = line.startswith(("#", "=")) or _CHANGESET_BUMP.match(line) or _HEADING.match(line)
    return not is_markup and cues.word_count(line) > 1 and bool(re.search(r"[^\W\d]{3}", line))


def declared_in_changelog(diffs: Sequence[FileDiff], entry: str) -> Declared | None:
    """Return the type of change that a commit's `changelog_entry` declares, if its parts agree on one."""
    found = {kind for diff in diffs if role_of(diff.path) is Role.CHANGELOG for kind in _sections(diff)}
    return (found.pop() if len(found) == 1 else None) or parse_title(entry).declared


def _sections(diff: FileDiff) -> Iterator[Declared | None]:
    """Yield the type of the section that each new entry is in. A fragment's name or header gives its own."""
    if diff.old_path is None:
        bumps = {found[1] for line in diff.added if (found := _CHANGESET_BUMP.match(line))}
        suffixes = " ".join(diff.path.rpartition("/")[2].split(".")[1:])
        yield Declared.FEATURE if bumps - {"patch"} else _section_type(suffixes)
        return
    for region in diff.regions:
        heading = above = ""
        for line in (line for line in region.lines if line[0] != "-"):
            text = line[1:]
            if _HEADING.match(text):
                heading = text
            elif _UNDERLINE.match(text):
                heading = above
            elif line[0] == "+" and _ENTRY.match(text):
                yield _section_type(heading)
            above = text


def _section_type(heading: str) -> Declared | None:
    if re.search(r"(?i)\bsecurity\b", heading):
        return Declared.SECURITY
    is_fix = cues.FIX.search(heading) or bool(re.search(r"(?i)bugfixes|修正", heading))
    is_feature = cues.FEATURE.search(heading) or bool(re.search(r"(?i)deprecation|remov|breaking", heading))
    if is_fix == is_feature:
        return None
    return Declared.FIX if is_fix else Declared.FEATURE
