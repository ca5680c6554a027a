"""Builds the hits of a recall: what is shown of each note, commit, handoff or turn."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, cast

from hippo import times
from hippo.index.commit_index import Commit
from hippo.index.view import View
from hippo.ledger.format.strength import strength_weight
from hippo.notes.format.note import Note, Status
from hippo.redact import redact_credentials
from hippo.safe_text import one_line
from hippo.search import ranking
from hippo.search.handoffs import ID_PREFIX, handoff_title
from hippo.search.passages import best_passage
from hippo.search.ranking import Match
from hippo.search.sections import find_best_section
from hippo.search.strengths import Strength, Strengths
from hippo.serialise import OMIT_IF_EMPTY

if TYPE_CHECKING:
    from hippo.search.explanation import Why
    from hippo.search.semantic.fusion import Closeness
    from hippo.search.semantic.query import MeaningSearch
    from hippo.search.turns import TurnSearch

_MAX_FILES = 12
_STALE_WEIGHT = 0.6


@dataclass(frozen=True)
class OtherSide:
    """Describes the other note of a conflict, to be shown beside a hit."""

    conflict: int
    id: str
    text: str


@dataclass(frozen=True)
class Hit:
    """Holds what a recall shows of one note, commit, handoff or turn."""

    id: str
    kind: str
    title: str
    text: str
    score: float
    time: str | None
    files: tuple[str, ...]
    matched: tuple[str, ...]
    path: str | None = None
    status: str | None = None
    commit: str | None = None
    project: str | None = None
    reverted_by: str | None = None
    stale: bool = False
    """The code that it cites has changed or is gone."""
    branch: str | None = None
    """The unmerged branch that it is on."""
    session: str | None = None
    agent: str | None = None
    role: str | None = None
    pack: str | None = field(default=None, metadata=OMIT_IF_EMPTY)
    doubtful: tuple[str, ...] = field(default=(), metadata=OMIT_IF_EMPTY)
    """The names that it cites, which a dream found to have left the code."""
    conflicts: tuple[OtherSide, ...] = field(default=(), metadata=OMIT_IF_EMPTY)
    why: Why | None = field(default=None, metadata=OMIT_IF_EMPTY)


class Weighed(NamedTuple):
    """Holds a match with the factor that its note's strength and staleness give it."""

    match: Match
    found: Note | Commit | None
    """None for a turn or a handoff."""
    strength: Strength | None
    stale: bool
    factor: float

    @property
    def score(self) -> float:
        return self.match.score * self.factor


def _excerpt(text: str, words: Sequence[str], near: Closeness | None) -> str:
    """Return the passage that holds the matched words or, with none, the one closest in meaning."""
    return best_passage(near.text_from_passage(text) if near and not words else text, words)


def _note_excerpt(note: Note, match: Match, words: Sequence[str], near: Closeness | None) -> str:
    """Return a note's excerpt. That of a long page is from its matching section, after the section's headings."""
    best = find_best_section(note, match)
    if best is None:
        return _excerpt(note.text or note.title, words, near)
    section, _ = best
    passage = best_passage(section.text, words)
    return f"{' > '.join(section.headings)}: {passage}" if section.headings else passage


def _turn_hit(search: TurnSearch, match: Match, words: tuple[str, ...], near: Closeness | None) -> Hit:
    session, turn = search.at(match.row)
    return Hit(
        id=turn.id,
        kind="turn",
        title=f"{session.agent}: {turn.label}",
        text=_excerpt(turn.text, words, near),
        score=match.score,
        time=times.iso_from_epoch(turn.time),
        files=turn.files[:_MAX_FILES],
        matched=words,
        project=session.project_name,
        session=session.id,
        agent=session.agent,
        role=turn.kind.role,
    )


def _handoff_hit(view: View, match: Match, words: tuple[str, ...]) -> Hit:
    record = view.handoffs.at(match.row)
    return Hit(
        id=ID_PREFIX + record.id,
        kind="handoff",
        title=handoff_title(record),
        text=best_passage(record.handoff, words),
        score=match.score,
        time=times.iso(times.parse_time(record.ended)),
        files=record.files[:_MAX_FILES],
        matched=words,
        session=record.session,
        agent=record.agent,
    )


def _note_or_commit_hit(
    view: View, found: Note | Commit, match: Match, words: tuple[str, ...], near: Closeness | None
) -> Hit:
    if isinstance(found, Commit):
        return Hit(
            id=f"commit:{found.sha}",
            kind="commit",
            title=one_line(found.title),
            text=_excerpt(f"{found.title}\n\n{found.description}".strip(), words, near),
            score=match.score,
            time=times.iso_from_epoch(found.authored),
            files=tuple(view.commits.paths(found)[:_MAX_FILES]),
            matched=words,
            commit=found.sha,
        )
    return Hit(
        id=found.id,
        kind="note",
        # Not every client shows a hit's status.
        title=f"Rejected: {found.title}" if found.status is Status.REJECTED else found.title,
        text=_note_excerpt(found, match, words, near),
        score=match.score,
        time=found.time,
        files=found.paths[:_MAX_FILES],
        matched=words,
        path=found.path,
        status=found.status,
        commit=found.commits[0] if found.mined else None,
        project=found.project,
        pack=found.pack,
        doubtful=() if found.pack else found.doubts,
    )


class HitBuilder:
    """Turns matches into hits. `branches` names the unmerged branch whose notes each database holds."""

    def __init__(
        self,
        view: View,
        turns: TurnSearch | None,
        strengths: Strengths | None,
        branches: Mapping[sqlite3.Connection, str],
        meaning: MeaningSearch | None,
        *,
        with_commits: bool,
        explains: bool,
    ) -> None:
        self.view, self.turns, self.strengths, self.branches = view, turns, strengths, branches
        self.meaning, self.with_commits, self.explains = meaning, with_commits, explains

    def weigh(self, match: Match, found: Note | Commit | None, floor: float) -> Weighed | None:
        """Weigh a match by its note's strength and staleness, or return None if it is too weak to score over `floor`."""
        note = found if isinstance(found, Note) and not self.branches.get(match.corpus.db) else None
        strength = self.strengths.for_note(note) if self.strengths and note else None
        factor = strength_weight(strength.value) if strength else 1.0
        if floor >= match.score * factor:
            return None
        stale = bool(note and self.view.is_stale(note))
        return Weighed(match, found, strength, stale, factor * _STALE_WEIGHT if stale else factor)

    def build(self, best: Sequence[Weighed]) -> list[Hit]:
        """Return the hits for these matches, with scores relative to the first."""
        words = ranking.matched_words_of_each([each.match for each in best])
        return [self._hit(each, tuple(own), best[0].score) for each, own in zip(best, words, strict=True)]

    def _hit(self, weighed: Weighed, words: tuple[str, ...], best_score: float) -> Hit:
        match, found, strength, stale, factor = weighed
        near = self.meaning.closeness(match) if self.meaning else None
        if found is not None:
            hit = _note_or_commit_hit(self.view, found, match, words, near)
        elif match.corpus.row_table == "handoffs":
            hit = _handoff_hit(self.view, match, words)
        else:
            hit = _turn_hit(cast("TurnSearch", self.turns), match, words, near)
        if self.with_commits and hit.commit and (revert := self.view.commits.reverted_by(hit.commit)):
            hit = replace(hit, reverted_by=revert.sha)
        if self.explains:
            from hippo.search.explanation import Meaning, Why

            terms = {term.word: round(rarity, 2) for term, rarity in match.terms.items()}
            meaning = Meaning(round(near.similarity, 4), round(near.score, 4)) if near else None
            hit = replace(hit, why=Why(round(match.score, 4), terms, round(factor, 4), strength, meaning))
        branch = self.branches.get(match.corpus.db)
        return replace(
            hit,
            branch=branch and redact_credentials(branch, waivers=False).text,
            stale=stale,
            score=round(weighed.score / best_score, 4),
        )
