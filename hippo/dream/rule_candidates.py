"""Finds the moments in this repository's sessions from which a rule might be drafted, without a model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo import files, times
from hippo.agents.turns import TurnKind
from hippo.index.turns.index import IndexedTurn, with_results
from hippo.index.view import View
from hippo.safe_text import one_line
from hippo.sessions import signs
from hippo.sessions.format import failures

_DAYS = 30
# Twice in one session is a test that fails, a try, and the test again.
_REPEATED = 3
_BEFORE, _AFTER = 3, 6


@dataclass(frozen=True)
class RuleCandidate:
    """Describes a user's correction or a repeated failure, from which a rule might be drafted."""

    id: str
    kind: str
    """`correction` or `repeated-failure`."""
    text: str
    count: int
    time: str
    turns: tuple[str, ...]
    """The moment itself first, then what led to it and what followed."""


def _around(turn: IndexedTurn, turns: Sequence[IndexedTurn]) -> list[str]:
    """Return a turn's id, followed by those of the turns just before and after it."""
    near = (each for each in turns if -_BEFORE <= each.n - turn.n <= _AFTER and each.text)
    return list(dict.fromkeys([turn.id, *(each.id for each in near)]))


def _corrections(turns: Sequence[IndexedTurn]) -> Iterator[RuleCandidate]:
    for turn in turns:
        if turn.kind is TurnKind.PROMPT and turn.ordinal > 1 and signs.is_correction(turn.text):
            name, time = files.fingerprint("correction", turn.id), times.iso_from_epoch(turn.time)
            yield RuleCandidate(name, "correction", one_line(turn.text), 1, time, tuple(_around(turn, turns)))


def find_rule_candidates(view: View, now: datetime) -> list[RuleCandidate]:
    """Return the corrections and repeated failures of the last 30 days, newest first."""
    index, since = view.turns, times.days_before(now, _DAYS).timestamp()
    found: list[RuleCandidate] = []
    failing: dict[str, list[tuple[IndexedTurn, list[str]]]] = defaultdict(list)
    for session in (each for each in index.sessions(view.store.repo) if each.ended >= since):
        turns = index.turns(session, since)
        # What a subagent is told comes from another agent.
        if not session.parent:
            found += _corrections(turns)
        for call, result in with_results(turns):
            if result and result.failed and not failures.only_reads(call.text):
                failing[failures.failure_signature(result.text)].append((result, _around(result, turns)))
    for signature, group in failing.items():
        if signature and (len(group) >= _REPEATED or len({turn.session for turn, _ in group}) > 1):
            # What followed the last time is what fixed it, if anything did.
            last, near = max(group, key=lambda pair: pair[0].time)
            text = "".join(failures.error_lines(last.text)[:1])
            turn_ids = dict.fromkeys([*near, group[0][0].id])
            name, time = files.fingerprint("failure", signature), times.iso_from_epoch(last.time)
            found.append(RuleCandidate(name, "repeated-failure", text, len(group), time, tuple(turn_ids)))
    return sorted(found, key=lambda candidate: candidate.time, reverse=True)
