"""Whether a text that shares some words with a task is about that task.

Two things count: how much of the task is in the text, and how much of the text's title is in the task.
The first finds the note for a short task, and the second for a long one.
"""

import re
from collections.abc import Mapping, Sequence

from hippo.search import ranking, tokens
from hippo.search.ranking import Match
from hippo.search.tokens import Term

# Words that any task may hold, whatever it is about.
_GENERIC = frozenset(
    """add ahead always better bug bugfix change check chore code continue create done error fail feat
    feature file fix get go good handle help hotfix implement improve instead issue let like look make must
    need never new next now ok okay one please problem refactor remove run see something support sure task
    test thank thing try update use want way wip work write wrong yes""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?:e?s|ed|ing)$")


def is_telling(word: str) -> bool:
    stem = _ENDING.sub("", word)
    plain = word in tokens.STOP_WORDS or not _GENERIC.isdisjoint(
        (word, stem, f"{stem}e", stem[:-1] * (stem[-2:-1] == stem[-1:]))
    )
    return not plain and not (word.isdigit() and len(word) < 3)


def _is_rare(match: Match) -> bool:
    """In at most a tenth of the texts, or in just a few."""
    return match.corpus.size < 30 or max(match.terms.values()) >= 2.3


def is_about(
    match: Match, rarity: Mapping[Term, float], title: str, tags: Sequence[str], *, mined: bool
) -> bool:
    """A mined text is long and nobody chose its words, so more is asked of it than of a dictated one."""
    share = sum(match.terms.values()) / sum(rarity.values())
    found = set(ranking.matched_words(match))
    titled = set(filter(is_telling, tokens.words(title)))
    tagged = found.intersection(tokens.words(" ".join(tags)))
    named = len(found & titled | tagged)
    covered = len(found & titled) / max(len(titled), 1)
    if named >= 2 and (covered >= 0.4 or share >= 0.3 or tagged):
        return True
    if len(match.terms) >= 2 and share >= (0.65 if mined else 0.5) - 0.15 * named:
        return True
    if len(match.terms) >= 4 and share >= 0.3:
        return True
    if mined:
        return bool(named) and share >= 0.6 and _is_rare(match)
    return share >= 0.6 or (
        bool(named) and _is_rare(match) and (bool(tagged) or covered >= 0.5 or share >= 0.2)
    )
