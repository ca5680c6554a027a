"""Cuts diffs into parts that are small enough to be matched and quoted one by one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo.git.diffs import FileDiff, Region
from hippo.git.versions import Version
from hippo.history.format.roles import Role, role_of
from hippo.history.format.symbols import enclosing_names

_MAX_LINES = 24
_MAX_LINE_CHARACTERS = 400
_PROSE = (Role.CHANGELOG, Role.DOCS)
_ITEM_OR_GAP = re.compile(r".\s*(?:$|[-*] )")


def _signature(line: str, path: str) -> str:
    """Return what is left of a line when its layout is ignored and, in prose, its markup."""
    return "".join(re.findall(r"\w+" if role_of(path) in _PROSE else r"\S+", line))


class DiffPart(NamedTuple):
    """Holds a few changed lines of one file, with those around them."""

    diff: FileDiff
    region: Region
    inside: Sequence[str]
    """The names of the definitions that contain its first change, outermost first."""
    moved: frozenset[str]
    """The signatures of the lines that the whole change both removes and adds."""

    def lines(self, signs: str) -> list[str]:
        """Return the lines that start with one of these signs, without it."""
        return [line[1:_MAX_LINE_CHARACTERS] for line in self.region.lines if line[0] in signs]

    def changed_text(self) -> str:
        """Return the lines that are changed and not merely moved, and the name of the definition around them."""
        # What a changelog loses is old news.
        signs = "+" if role_of(self.diff.path) is Role.CHANGELOG else "+-"
        lines = [line for line in self.lines(signs) if _signature(line, self.diff.path) not in self.moved]
        return "\n".join([*lines, *self.inside[-1:]]) if lines else ""

    def signatures(self) -> set[str]:
        """Return what it changes, in a form that `changes_of` gives for the commit that made it."""
        if not self.region.lines:
            return {self.diff.title}
        return {
            line[0] + _signature(line[1:], self.diff.path) for line in self.region.lines if line[0] != " "
        }

    def touches(self, first: int, last: int) -> bool:
        """Tell whether it changes these lines of the old file."""
        alone = FileDiff(self.diff.old_path, self.diff.new_path)
        alone.regions = [self.region]
        return alone.touches(first, last) is not None


def _moved(diffs: Sequence[FileDiff]) -> frozenset[str]:
    removed = {_signature(line, diff.path) for diff in diffs for line in diff.removed}
    return frozenset(removed & {_signature(line, diff.path) for diff in diffs for line in diff.added})


def changes_of(diffs: Sequence[FileDiff]) -> set[str]:
    """Return what a commit's diffs do: their titles, and the lines that they change and do not merely move."""
    moved = _moved(diffs)
    lines = ((line, diff.path) for diff in diffs for region in diff.regions for line in region.lines)
    signed = {line[0] + _signature(line[1:], path) for line, path in lines}
    return {each for each in signed if each[1:] and each[1:] not in moved} | {diff.title for diff in diffs}


def _cut(region: Region, *, is_prose: bool) -> Iterator[Region]:
    """Yield code in even lengths, and prose as its paragraphs and items. A length with no change is left out."""
    size = len(region.lines) // (len(region.lines) // (_MAX_LINES + 1) + 1) + 1
    pieces: list[list[str]] = [[]]
    for line in region.lines:
        if len(pieces[-1]) >= size or (is_prose and _ITEM_OR_GAP.match(line)):
            pieces.append([])
        pieces[-1].append(line)
    old, new = region.old_start, region.new_start
    for lines in pieces:
        if any(line[0] != " " for line in lines):
            yield Region(old, new, lines)
        old += sum(line[0] != "+" for line in lines)
        new += sum(line[0] != "-" for line in lines)


def split_diffs(diffs: Sequence[FileDiff], after: Version) -> Iterator[DiffPart]:
    """Yield the parts of diffs that lead to the version `after`.

    A file that was deleted or renamed, or has no changed lines, starts with a part that has no lines.
    """
    diffs = [diff for diff in diffs if role_of(diff.path) is not Role.GENERATED]
    moved = _moved(diffs)
    sources = {diff.path for diff in diffs if diff.regions and role_of(diff.path) is Role.CODE}
    after.prefetch(sorted(sources))
    for diff in diffs:
        if not diff.regions or diff.old_path not in (None, diff.new_path):
            yield DiffPart(diff, Region(1, 1, []), (), moved)
        lines = (after.lines(diff.path) if diff.path in sources else None) or []
        for whole in diff.regions:
            for region in _cut(whole, is_prose=role_of(diff.path) in _PROSE):
                yield DiffPart(diff, region, enclosing_names(lines, next(region.hunks()).new_start), moved)
