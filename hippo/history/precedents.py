"""Finds what the team has already done about a task: changes that it reverted, and fixes of similar bugs."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from hippo.history.likely_files import LikelyFile
from hippo.history.task_search import CommitMatch, TaskSearch
from hippo.index import tokens
from hippo.index.commit_index import Commit
from hippo.search import ranking
from hippo.search.relevance_filter import is_specific

# Fitted with `benchmarks/history_hooks.py`. A revert is named where the sum is over 0.
_REVERT_WEIGHTS = {"bias": -1.1, "match": 4.7, "size": -1.35, "age": -0.8, "file": 1.45, "asks": 1.6}
_TITLE_OF_A_FAULT = 0.7
_BOOKKEEPING = r"^.*: |\b(?:revert|reapply|re-?land)\w*|#\d+"
_MAX_REVERTS = 2
_MAX_FIXES = 3
_FIXES_CONSIDERED = 12
_FIX_MATCH = 2.0
_ASKS = re.compile(
    r"(?im)(?:^|[.;:!?] +|\b(?:please|let's|let us|can (?:you|we)|could (?:you|we)|should|want to|like to|need to) +)"
    r"(?:just |always |only |also )?(?:add|allow|avoid|bring|bump|cache|call|cap|change|check|convert|default|defer"
    r"|delete|disable|do not|don't|drop|enable|expose|get|give|have|ignore|implement|import|include|increase|introduce"
    r"|keep|leave|let|limit|load|log|look|lower|make|move|pass|prefer|put|raise|reduce|reject|remove|rename|replace"
    r"|retry|return|reuse|rewrite|run|send|set|simplify|skip|split|stop|store|support|swap|switch|treat|try|turn"
    r"|upgrade|use|wrap)\b|\binstead of\b|\brather than\b|\bI(?:'d like| want)\b"
)


class Revert(NamedTuple):
    """Holds a revert of what the task asks for."""

    commit: Commit
    landed_again: Commit | None
    """A later commit that brought the change back."""


def _strength(search: TaskSearch, match: CommitMatch) -> float:
    """Return a match's score in units of a rare word, which compare across histories of any size."""
    return match.score / ranking.rarity_of(3, max(search.commit_corpus.size, 8))


def _bare_title(commit: Commit) -> str:
    """Return what a title has in common with those of its merge, its revert and its second landing."""
    return re.sub(rf"{_BOOKKEEPING}|\W", "", commit.title.lower())


def revert_signals(search: TaskSearch, match: CommitMatch) -> dict[str, float]:
    """Return the evidence that the task asks for what this commit reverted."""
    sources = {each.file.path: each.score for each in search.matching_sources}
    return {
        "bias": 1,
        "match": math.log(_strength(search, match)),
        # A large diff shares words with anything.
        "size": math.log(1 + max(search.commits.revert_size(match.commit), 15)),
        "age": math.log(1 + search.age_in_years(match.commit)),
        "file": max((sources.get(path, 0) for path in match.paths), default=0)
        / max(sources.values(), default=1),
        "asks": bool(_ASKS.search(search.text)),
    }


def _title_coverage(search: TaskSearch, commit: Commit) -> float:
    """Return the share of a revert's title, without its bookkeeping, that the task has too."""
    words = filter(is_specific, tokens.distinct_words(re.sub(_BOOKKEEPING, "", commit.title.lower())))
    stems = set(map(tokens.rough_stem, words))
    return len(stems & {tokens.rough_stem(term.word) for term in search.terms}) / max(len(stems), 1)


def find_reverts(search: TaskSearch) -> list[Revert]:
    """Return the reverts of changes that the task probably asks for, best first."""
    scored = []
    reports_fault = search.names_fault and not _ASKS.search(search.text)
    for match in search.similar_reverts:
        # A report of a fault in the same code shares its words too, and does not ask for the change.
        if reports_fault and _title_coverage(search, match.commit) < _TITLE_OF_A_FAULT:
            continue
        if sum(is_specific(term.word) for term in match.terms) >= 2:
            odds = sum(_REVERT_WEIGHTS[name] * value for name, value in revert_signals(search, match).items())
            scored.append((odds, match.commit))
    scored.sort(key=lambda pair: -pair[0])
    found: dict[str, Revert] = {}
    for odds, commit in scored:
        # A second one has to be nearly as likely as the first.
        if odds > max(0, scored[0][0] - 1):
            found.setdefault(_bare_title(commit), Revert(commit, _second_landing(search, commit)))
    return list(found.values())[:_MAX_REVERTS]


def _second_landing(search: TaskSearch, revert: Commit) -> Commit | None:
    """Return the commit that reverted this revert, or else a later one with the reverted title."""
    title = _bare_title(revert)
    later = (
        match.commit
        for match in search.similar_commits
        if match.commit.n > revert.n
        and _bare_title(match.commit) == title
        and match.commit.title.lower().count("revert") != 1
        and not search.commits.reverted_by(match.commit.sha)
    )
    return search.commits.reverted_by(revert.sha) or next(later, None)


def find_like_fixes(search: TaskSearch, sources: Sequence[LikelyFile]) -> list[Commit]:
    """Return the fixes that share rare words with the task and changed one of its likeliest files."""
    likely = {source.file.path for source in sources[:3] if source.chance > 0.1}
    specific = {term: rarity for term, rarity in search.commit_rarity.items() if is_specific(term.word)}
    matches = search.similar_commits[:_FIXES_CONSIDERED]
    found: dict[str, CommitMatch] = {}
    for match in matches:
        commit = match.commit
        covered = sum(specific.get(term, 0) for term in match.terms) / (sum(specific.values()) or 1)
        in_title = sum(term in specific for term in search.terms_in_titles.get(commit.n, ()))
        if (
            commit.kind == "fix"
            and in_title >= 2
            and (_strength(search, match) >= _FIX_MATCH * (2 - covered) or (covered > 0.8 and in_title >= 3))
            and match.score >= 0.7 * matches[0].score
            and any(search.commits.later_name(path, commit) in likely for path in match.paths[:20])
            and not search.commits.was_taken_back(commit)
        ):
            found.setdefault(_bare_title(commit), match)
    # A merge repeats the fix that it brought, under another title.
    plain = [set(match.paths) for match in found.values() if not match.commit.is_merge]
    kept = [
        m for m in found.values() if not (m.commit.is_merge and any(paths <= set(m.paths) for paths in plain))
    ]
    return [match.commit for match in kept[:_MAX_FIXES]]
