"""Decides whether a text that shares some words with a task is about that task.

Rare words are the evidence, and more so in a title, tag or path. The more texts there are, the more of them
share some by chance, so the more evidence it takes. The numbers were fitted on
the tuning sets in `benchmarks/prompts/`, in brains of 30 to 10,000 notes.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from hippo.index import tokens
from hippo.index.corpus import Corpus
from hippo.index.note_index import NoteIndex
from hippo.index.tokens import QueryTerm
from hippo.search import ranking
from hippo.search.ranking import Match

_COUNTED = 5
_IN_TITLE, _IN_TAGS, _TITLE_COVERED = 0.1, 0.65, 1.25
# Only a large brain can show that a word is truly rare. This is about one text in a hundred.
_RARE, _PER_RARITY = 4.6, 0.15
_BAR, _PER_TENFOLD = 1.56, 0.12
# A mined text is long, and nobody chose its words.
_MINED = 0.7
# Each section of a page is another chance to share words with a task. Tuned with benchmarks/documents.py.
_SECTION = 0.2
# A pasted page shares a few rare words with almost anything.
_LONG_TASK, _PER_LENGTH = 25, 0.8
# Among fewer texts, a word in two of them would look common.
_SMALLEST = 30
_NEAR_BEST = 0.6

# Words that any task may hold, whatever it is about.
_GENERIC = frozenset(
    """add ahead always better bug bugfix change check chore code continue create done error fail feat
    feature file fix get go good handle help hotfix implement improve instead issue let like look make must
    need never new next now ok okay one please problem refactor remove run see something support sure task
    test thank thing try update use want way wip work write wrong yes""".split()
)
_ENDING = re.compile(r"(?:e?s|ed|ing)$")


def is_specific(word: str) -> bool:
    """Return whether a word can say what a task is about, unlike stop words, generic words and small numbers."""
    if word in tokens.STOP_WORDS or (word.isdigit() and len(word) < 3):
        return False
    stem = _ENDING.sub("", word)
    forms = [word, stem, f"{stem}e"]
    if stem[-2:-1] == stem[-1:]:  # As in "running".
        forms.append(stem[:-1])
    return _GENERIC.isdisjoint(forms)


def _indexed_titles(corpus: Corpus, rows: Iterable[int]) -> dict[int, str]:
    sql = f"SELECT rowid, title FROM {corpus.text_table} WHERE rowid IN ({','.join(map(str, rows))})"
    return dict(corpus.db.execute(sql))


def _evidence(
    match: Match, size: int, title: str, titled: Sequence[QueryTerm], tagged: Sequence[QueryTerm]
) -> float:
    """Return how strongly a match's terms show that it is about the task, among `size` texts."""
    lift = math.log((max(size, _SMALLEST) + 1) / (size + 1))
    rarest = ranking.rarity_of(1, max(size, _SMALLEST))
    # Two forms of one word are equally rare.
    terms = {
        (term.word[:3], round(rarity / term.weight, 6)): term
        for term, rarity in reversed(match.terms.items())
    }.values()
    weights = []
    for term in terms:
        bonus = 1 + (_IN_TITLE if term in titled else 0) + (_IN_TAGS if term in tagged else 0)
        weights.append((match.terms[term] + lift * term.weight) / rarest * bonus)
    named = sum(term in titled for term in terms)
    covered = named / max(sum(map(is_specific, tokens.distinct_words(title))), named, 2) if named else 0
    rare = max(max(match.terms.values()) - _RARE, 0)
    return sum(sorted(weights)[-_COUNTED:]) + _TITLE_COVERED * covered + _PER_RARITY * rare


class RelevanceFilter:
    """Drops the matches that may share words with a task by chance. It is the last stage of `retrieve`.

    `chatty` says that the task is whatever someone typed. Otherwise, a written text that holds nearly all of
    the task's words always passes. The mined lessons in `lesson_indexes` need more evidence than other texts.
    """

    def __init__(self, *, chatty: bool, lesson_indexes: Sequence[NoteIndex] = ()) -> None:
        self._chatty, self._lesson_indexes = chatty, lesson_indexes

    def select_terms(self, terms: Iterable[QueryTerm]) -> list[QueryTerm]:
        """Return the terms that are specific enough to be evidence."""
        return [term for term in terms if is_specific(term.word)]

    def cut(
        self, corpora: Sequence[Corpus], matches: Sequence[Match], rarity: Mapping[QueryTerm, float]
    ) -> list[Match]:
        """Return the matches that are about the task, surest first. `rarity` covers all of the task's terms."""
        if not matches:
            return []
        lessons = {index.db: index.mined_rows() for index in self._lesson_indexes}
        mined_count = sum(map(len, lessons.values()))
        written_count = sum(corpus.size for corpus in corpora) - mined_count
        matched = {id(match.corpus): match.corpus for match in matches}.values()
        size, task_rarity = sum(corpus.size for corpus in matched), sum(rarity.values())
        threshold = _BAR + _PER_LENGTH * math.log(max(len(rarity) / _LONG_TASK, 1))
        passed = []
        for corpus in matched:
            own = [match for match in matches if match.corpus is corpus and match.terms]
            titled, tagged = (
                ranking.terms_in_columns(corpus, "title", own),
                ranking.terms_in_columns(corpus, "extra", own),
            )
            titles = _indexed_titles(corpus, titled)
            for match in own:
                row, mined = match.row, match.row in lessons.get(corpus.db, ())
                evidence = _evidence(
                    match, size, titles.get(row, ""), titled.get(row, ()), tagged.get(row, ())
                )
                if match.heading is not None:
                    by_heading = _evidence(match, size, match.heading, match.in_heading, tagged.get(row, ()))
                    evidence = max(evidence, by_heading) - _SECTION
                peers, penalty = (mined_count, _MINED) if mined else (written_count, 0)
                margin = evidence - threshold - _PER_TENFOLD * math.log10(max(peers, 1)) - penalty
                holds_task = sum(match.terms.values()) > 0.8 * task_rarity
                if margin > 0 or (holds_task and not self._chatty and not mined):
                    passed.append((margin + threshold, match))
        passed.sort(key=lambda pair: -pair[0])
        return [match for score, match in passed if score >= _NEAR_BEST * passed[0][0]]
