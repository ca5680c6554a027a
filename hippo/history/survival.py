"""Checks an old change against HEAD: where its lines are, how much of it is left, and which names are gone."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from hippo.git import objects
from hippo.git.diffs import FileDiff, Hunk
from hippo.history.evidence import code_names, substantive_hunks
from hippo.history.format.lines import distinctive_lines, ends_in_long_string, normalise_line
from hippo.index.commit_index import Commit, CommitIndex
from hippo.notes.format.anchors import Anchor, anchor_to

_MAX_ANCHORED_FILES = 5
_MAX_SPANS = 2
# Lines of one hunk that are now further apart than its length plus this are no longer one place.
_DRIFT = 10
_LONG_LINE = 20


class Survival(NamedTuple):
    """How much of a commit's change is still there at HEAD."""

    kept: float
    """The fraction of the added lines that are still there. If none was added, that of the lines around."""
    restored: float
    """The fraction of the removed lines that are back."""


class _File:
    """One version of a file."""

    def __init__(self, content: bytes | None) -> None:
        self.lines = objects.decode_lines(content or b"")

    @cached_property
    def numbers(self) -> dict[str, list[int]]:
        """Map each normalised line to the line numbers at which it occurs."""
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            found.setdefault(normalise_line(line), []).append(number)
        return found

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    def has_word(self, word: str) -> bool:
        return word in self.text and bool(re.search(rf"\b{word}\b", self.text))


class HeadFiles:
    """The files at HEAD, in which the lines of earlier commits are looked for."""

    def __init__(self, commits: CommitIndex) -> None:
        self._commits = commits
        self._files: dict[str, _File] = {}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return objects.tree_files(self._commits.repo, self._commits.repo.require_head())

    def name_now(self, path: str, commit: Commit) -> str | None:
        """Return the path at HEAD of one of a commit's files, or None if it is gone."""
        later = path if path in self._blobs else self._commits.later_name(path, commit)
        return later if later in self._blobs else None

    def load(self, changed: Iterable[tuple[Commit, str]]) -> None:
        """Read these files as each commit left them and as they are now, in place of those read before."""
        wanted: dict[str, str] = {}
        for commit, path in changed:
            if now := self.name_now(path, commit):
                wanted |= {now: self._blobs[now], f"{commit.sha}:{path}": f"{commit.sha}:{path}"}
        contents = objects.read_blobs(self._commits.repo, list(wanted.values()))
        self._files = dict(zip(wanted, map(_File, contents), strict=True))

    def _versions(self, commit: Commit, diff: FileDiff) -> tuple[_File, _File]:
        """Return a loaded file as the commit left it, and as it is now. Both are empty if it is gone."""
        if now := self.name_now(diff.path, commit):
            return self._files[f"{commit.sha}:{diff.path}"], self._files[now]
        return _File(None), _File(None)

    def survival(self, commit: Commit, diffs: Sequence[FileDiff]) -> Survival:
        """Measure how much of a commit's change is at HEAD. Its files must have been loaded."""
        added: list[bool] = []
        removed: list[bool] = []
        nearby: list[bool] = []
        for diff in diffs:
            then, now = self._versions(commit, diff)
            new, old = set(distinctive_lines(diff.added)), set(distinctive_lines(diff.removed))
            # A formatter may have wrapped or joined the lines since.
            joined = normalise_line(now.text).replace(",", "") if not new <= now.numbers.keys() else ""
            added += [
                line in now.numbers or (len(line) > _LONG_LINE and line.replace(",", "") in joined)
                for line in new - old
            ]
            removed += [line in now.numbers for line in old if line not in then.numbers]
            around = [line for hunk in substantive_hunks(diff) for line in _surroundings(then, hunk)]
            nearby += [line in now.numbers for line in distinctive_lines(around)]
        kept = added or nearby or [any(self.name_now(diff.path, commit) for diff in diffs)]
        return Survival(sum(kept) / len(kept), sum(removed) / max(len(removed), 1))

    def changes_only_docstrings(self, commit: Commit, diff: FileDiff) -> bool:
        """Tell whether every hunk of a loaded file lies within a Python docstring."""
        lines = self._versions(commit, diff)[0].lines
        return diff.path.endswith(".py") and all(
            ends_in_long_string(lines[: hunk.new_start])
            and ends_in_long_string(lines[: hunk.new_start + max(len(hunk.added) - 1, 0)])
            for hunk in substantive_hunks(diff)
        )

    def lost_names(self, commit: Commit, diffs: Sequence[FileDiff], text: str) -> set[str]:
        """Return the names in a text that the commit's files had after it, and have no longer."""
        versions = [self._versions(commit, diff) for diff in diffs]
        return {
            name
            for name in code_names(text)
            if not any(now.has_word(name) for _, now in versions)
            and any(then.has_word(name) for then, _ in versions)
        }

    def lines(self, path: str) -> list[str]:
        """Return the lines at HEAD of a file that has been loaded."""
        return self._files[path].lines

    def anchors(self, commit: Commit, diffs: Sequence[FileDiff]) -> list[Anchor]:
        """Return anchors to the lines at HEAD where the change is, or if it has none to its files."""
        to_lines, to_files = [], []
        for diff in diffs[:_MAX_ANCHORED_FILES]:
            if path := self.name_now(diff.path, commit):
                then, now = self._versions(commit, diff)
                hunks = sorted(substantive_hunks(diff), key=lambda hunk: -len(distinctive_lines(hunk.added)))
                found = (_span(now, hunk.added) or _span(now, _surroundings(then, hunk)) for hunk in hunks)
                spans = list(dict.fromkeys(filter(None, found)))[:_MAX_SPANS]
                to_lines += [anchor_to(path, now.lines, span) for span in sorted(spans)]
                to_files.append(Anchor(path))
        return to_lines or to_files


def _surroundings(file: _File, hunk: Hunk) -> list[str]:
    """Return a hunk's lines with those beside them, which place one that adds nothing distinctive."""
    first = hunk.new_start - 1 if hunk.added else hunk.new_start
    return file.lines[max(first - 2, 0) : first + len(hunk.added) + 2]


def _span(file: _File, added: list[str]) -> tuple[int, int] | None:
    """Return the first and last line at which these added lines now are, or None if too few are left.

    The search starts from a line that occurs once, so that similar code elsewhere is not mistaken for them.
    """
    wanted = distinctive_lines(added)
    occurrences = [file.numbers.get(line, []) for line in wanted]
    unique = sorted(numbers[0] for numbers in occurrences if len(numbers) == 1)
    if not unique:
        return None
    middle = unique[len(unique) // 2]
    nearest = (min(numbers, key=lambda n: abs(n - middle)) for numbers in occurrences if numbers)
    near = [number for number in nearest if abs(number - middle) <= len(added) + _DRIFT]
    return (min(near), max(near)) if 2 * len(near) >= len(wanted) else None
