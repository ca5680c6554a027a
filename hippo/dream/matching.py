"""Scores how much a change to the code bears on what notes say. The weights are from benchmarks/dream_replay.py."""

import re
from collections import defaultdict
from collections.abc import Sequence

from hippo.dream.code_base import CodeBase
from hippo.dream.diff_parts import DiffPart
from hippo.dream.terms import names_in, paths_in, tokens_in, words_in
from hippo.history.format.roles import Role, role_of
from hippo.index.commit_index import Commit
from hippo.notes.format.note import Note

RELEVANT = 2.0
"""The score from which a change is worth a model's look at the note."""
_NAME_WEIGHT, _WORD_WEIGHT = 2.0, 0.8
# What a term counts for if every file has it. A project's notes and its code share their commonest words.
_COMMON_WEIGHT = 0.25
# A text with more words than this shares some by chance, and one with fewer, such as a title, means them.
_USUAL_WORDS, _FEWEST_WORDS, _LENGTH_POWER = 20, 5, 0.4
_OWN_FILE_WEIGHT = 1.5
_ROLE_WEIGHTS = {Role.TEST: 0.5, Role.DOCS: 0.7}
_CLAIM_CHARACTERS = 600
_MESSAGE_CHARACTERS = 1500


def _claims(note: Note) -> list[str]:
    """Return a short note whole, and a page as its paragraphs and items, or its length would match everything."""
    if len(note.body) <= _CLAIM_CHARACTERS:
        return [note.body]
    return re.split(r"\n\s*\n|\n(?=\s*(?:[-*|]|\d+\.) )", note.body)


class NoteMatcher:
    """Matches parts of diffs, and commits' messages, against some notes at once."""

    def __init__(self, notes: Sequence[Note], code: CodeBase) -> None:
        self._notes, self._code = notes, code
        # A claim is the number of its note, and its own number within that.
        self._by_name: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._by_word: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._paths = [paths_in(note.body) for note in notes]
        self._citing: dict[str, set[int]] = {}
        for at, note in enumerate(notes):
            for number, claim in enumerate(_claims(note)):
                for name in names_in(claim):
                    self._by_name[name].append((at, number))
                for word in words_in(claim):
                    self._by_word[word].append((at, number))

    def _scores(self, text: str) -> dict[int, float]:
        """Return how well a text matches the best claim of each note, by the note's number."""
        claims: dict[tuple[int, int], float] = defaultdict(float)
        words = words_in(text)
        for terms, index, weight in (
            (tokens_in(text), self._by_name, _NAME_WEIGHT),
            (words, self._by_word, _WORD_WEIGHT),
        ):
            for term in sorted(terms & index.keys()):
                worth = weight * (_COMMON_WEIGHT + (1 - _COMMON_WEIGHT) * self._code.rarity(term))
                for claim in index[term]:
                    claims[claim] += worth
        brevity = (_USUAL_WORDS / max(len(words), _FEWEST_WORDS)) ** _LENGTH_POWER
        best: dict[int, float] = {}
        for (at, _), score in claims.items():
            best[at] = max(best.get(at, 0.0), score * brevity)
        return best

    def _names_file(self, at: int, path: str) -> bool:
        return any(f"/{path}".endswith(f"/{each}") for each in self._paths[at])

    def _citing_notes(self, path: str) -> set[int]:
        """Return the numbers of the notes that are anchored to this file, or name it."""
        if path not in self._citing:
            notes = enumerate(self._notes)
            self._citing[path] = {at for at, note in notes if note.covers(path) or self._names_file(at, path)}
        return self._citing[path]

    def score_part(self, part: DiffPart) -> dict[int, float]:
        """Return the score of each note that shares a term with a part of a diff, or names a file that has gone."""
        diff = part.diff
        path = diff.old_path or diff.path
        own = self._citing_notes(path)
        if not part.region.lines:
            return {at: 2 * RELEVANT for at in own if path != diff.new_path and self._names_file(at, path)}
        weight = _ROLE_WEIGHTS.get(role_of(diff.path), 1.0)
        scores = self._scores(part.changed_text())
        return {
            at: score * (_OWN_FILE_WEIGHT * weight if at in own else weight) for at, score in scores.items()
        }

    def score_message(self, commit: Commit) -> dict[int, float]:
        """Return the score of each note that shares a term with a commit's title or body."""
        title = self._scores(commit.title)
        whole = self._scores(f"{commit.title}\n{commit.body}"[:_MESSAGE_CHARACTERS])
        return {at: max(score, title.get(at, 0.0)) for at, score in whole.items()}
