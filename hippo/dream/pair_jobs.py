"""Plans the jobs that put each new or changed note beside its nearest ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hippo import files
from hippo.dream.evidence import Evidence
from hippo.dream.prompts import ModelJob
from hippo.dream.terms import words_in
from hippo.dream.window import Window, commit_mark, make_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import Malformed
from hippo.git.versions import Version
from hippo.index.commit_index import Commit
from hippo.index.conflict_pairs import pairs_with
from hippo.notes.format.claims.pairs import can_conflict
from hippo.notes.format.note import Note
from hippo.packs.format.passes import Pass
from hippo.safe_text import shorten
from hippo.search.nearest import near_matches

_NEAREST = 3
# A longer note is shown by its paragraphs that share most words with the other note.
_WHOLE_CHARACTERS = 1000
_PARAGRAPHS, _PARAGRAPH_CHARACTERS = 2, 500
# About what a note's frontmatter and the markers around it take.
_OVERHEAD = 400


class _Comparison(NamedTuple):
    """Holds one changed note and its nearest, each with the paragraphs to show if it is long."""

    paragraphs: dict[Note, list[str]]
    marks: list[str]


def _paragraphs(text: str) -> list[str]:
    """Split a text into its paragraphs, its lists and tables into their items, and a long paragraph into sentences."""
    pieces: list[str] = []
    for block in re.split(r"\n\s*\n|\n(?=\s*(?:[-*|]|\d+\.) )", text):
        pieces += re.split(r"(?<=[.!?。])\s+", block) if len(block) > _PARAGRAPH_CHARACTERS else [block]
    return [each.strip() for each in pieces if each.strip()]


def _flat(text: str) -> str:
    return " ".join(text.split())


def _nearest_paragraphs(paragraphs: Sequence[str], text: str) -> list[str]:
    wanted = words_in(text)
    return sorted(paragraphs, key=lambda each: -len(wanted & words_in(each)))[:_PARAGRAPHS]


def _is_long(note: Note) -> bool:
    return len(note.body) > _WHOLE_CHARACTERS


def _excerpt(note: Note, paragraphs: Sequence[str]) -> str:
    """Return a long note's title and these paragraphs, in their order."""
    chosen = (each for each in dict.fromkeys(_paragraphs(note.text)) if each in paragraphs)
    return "\n[...]\n".join([f"# {note.title}", *(shorten(each, _PARAGRAPH_CHARACTERS) for each in chosen)])


def _merged(comparisons: Sequence[_Comparison]) -> dict[Note, list[str]]:
    merged: dict[Note, list[str]] = defaultdict(list)
    for comparison in comparisons:
        for note, paragraphs in comparison.paragraphs.items():
            merged[note] += paragraphs
    return merged


def _size(comparisons: Sequence[_Comparison]) -> int:
    texts = (_excerpt(n, each) if _is_long(n) else n.body for n, each in _merged(comparisons).items())
    return sum(len(text.encode("utf-8", "replace")) + _OVERHEAD for text in texts)


class PairPlanner:
    """Finds the written notes whose words a window changed, and shares calls among them."""

    def __init__(
        self, workspace: DreamWorkspace, evidence: Evidence, pass_: Pass, notes: Sequence[Note]
    ) -> None:
        self._workspace, self._evidence, self._pass = workspace, evidence, pass_
        self._notes = {note.path: note for note in notes if not (note.mined or note.has_credential)}

    def plan(self, window: Window) -> list[ModelJob]:
        """Return as few jobs as the pass's budget allows. A note with no near one is in none."""
        batches: list[list[_Comparison]] = []
        for comparison in self._comparisons(window):
            if not batches or _size([*batches[-1], comparison]) > self._pass.input_budget_bytes:
                batches.append([])
            batches[-1].append(comparison)
        return list(map(self._job, batches))

    def _job(self, batch: Sequence[_Comparison]) -> ModelJob:
        shown = _merged(batch)
        return ModelJob(
            [note.path for note in shown if not _is_long(note)],
            [
                self._evidence.note(note._replace(body=_excerpt(note, paragraphs)))
                for note, paragraphs in shown.items()
                if _is_long(note)
            ],
            marks=[mark for comparison in batch for mark in comparison.marks],
        )

    def _earlier(self, path: str, commit: Commit) -> Note | None:
        """Return a note as it was before a commit, under any name that it has had."""
        before = Version(self._workspace.repo, next(iter(commit.parents), None))
        for name in self._workspace.commits.earlier_names(path):
            with suppress(Malformed):
                if content := before.read(name):
                    return self._workspace.parse(path, files.decode(content))
        return None

    def _to_compare(self, note: Note, earlier: Note | None) -> list[str]:
        """Return a note's new paragraphs, and those of a recorded conflict that the edit has ended."""
        if not earlier:
            return _paragraphs(note.text)
        if earlier.text_key == note.text_key:
            return []
        others = self._workspace.notes.with_key("contradicts", [earlier.text_key])
        disputed = [entry.here for entry in note.contradicts]
        disputed += [
            e.there for other in others for e in other.contradicts if e.there_text == earlier.text_key
        ]
        old = set(map(_flat, _paragraphs(earlier.text)))
        return [
            each
            for each in _paragraphs(note.text)
            if _flat(each) not in old or any(said.removesuffix("…") in _flat(each) for said in disputed)
        ]

    def _comparisons(self, window: Window) -> Iterator[_Comparison]:
        """Yield each changed note with those near it, apart from pairs that are compared or in conflict already."""
        changed: dict[str, list[Commit]] = defaultdict(list)
        for commit in window.commits:
            for path in self._notes.keys() & self._workspace.commits.paths(commit):
                changed[path].append(commit)
        index, compared = self._workspace.notes, set[frozenset[str]]()
        for path, commits in sorted(changed.items()):
            note = self._notes[path]
            if (mark := make_mark(note.id, note.text_key)) in window.done:
                continue
            if not (new := self._to_compare(note, self._earlier(path, commits[0]))):
                continue
            text = "\n".join(new) if _is_long(note) else note.body
            compared |= {frozenset([pair.one.path, pair.other.path]) for pair in pairs_with(index, [note])}
            near = [
                other
                for _, other in near_matches(index, note, text)
                if other.path in self._notes and can_conflict(note, other)
            ]
            near = [other for other in near[:_NEAREST] if frozenset([path, other.path]) not in compared]
            if near:
                compared |= {frozenset([path, other.path]) for other in near}
                own = [each for other in near for each in _nearest_paragraphs(new, other.body)]
                theirs = {other: _nearest_paragraphs(_paragraphs(other.text), text) for other in near}
                yield _Comparison({note: own, **theirs}, [mark, *map(commit_mark, commits)])
