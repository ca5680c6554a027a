"""Extends a recall for clients without hooks: where the work stands, the newest turns, and what did not fit."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from hippo.index.checkout import Checkout
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.safe_text import shorten
from hippo.search.budget import CHARACTERS_PER_TOKEN, budget_characters
from hippo.search.recall import Recalled, RecallRequest, fit_to_budget, record_usage, search
from hippo.sessions import digest
from hippo.sessions.digest import DigestItem
from hippo.sessions.format.journal import entry_text, filter_by_type, read_journals
from hippo.sessions.ingest import catch_up

# The extras are measured in this fraction of the budget: two shares for the turns, one for each other.
_SHARE = 4
_FRAME = 80


class Extras(NamedTuple):
    """Holds what a client asked to have added to a recall."""

    continuity: bool = False
    tail: int = 0
    tail_session: str | None = None
    overflow: bool = False


@dataclass(frozen=True)
class Continuity:
    """Holds the current task and the latest handoff."""

    task: str | None
    handoff: str | None
    session: str | None
    """The session that the handoff is from."""


@dataclass(frozen=True)
class Recollection(Recalled):
    """Holds a recall's hits and the extras that the client asked for."""

    continuity: Continuity | None
    fresh_tail: tuple[DigestItem, ...]
    overflow: tuple[str, ...]
    """The id and title of hits that the budget had no room for."""


def _continuity(view: View, session: str | None, room: int) -> Continuity:
    """Return the current task and handoff. A live session's task goes before that of the branch's last record."""
    store = view.store
    checkout = Checkout(view)
    live = read_journals(store.repo.common_dir, live=True) if store.access.private else []
    declared = [
        entry for j in live if session in (None, j.session) for entry in filter_by_type(j.stretch, "task")
    ]
    tasks = [entry_text(entry) for entry in sorted(declared, key=lambda entry: -entry["at"])]
    task = next(filter(None, [*tasks, *(record.task for record in checkout.records)]), None)
    last = next(iter(checkout.handoffs()), None)
    return Continuity(
        shorten(task, room // 3) if task else None,
        shorten(last.handoff, room * 2 // 3) if last else None,
        last.session if last else None,
    )


def _tail(view: View, count: int, named: str | None, session: str | None, room: int) -> list[DigestItem]:
    """Return the last turns of the named session, or else the caller's, or else this repository's latest."""
    index = view.turns
    visible = [each for each in index.sessions(view.store.repo_if_any) if not each.parent]
    chosen = [index.find(named)] if named else [each for each in visible if each.id == session] or visible
    latest = max(chosen, key=lambda each: each.ended, default=None)
    turns = [turn for turn in index.turns(latest) if turn.text][-count:] if latest else []
    cut = (
        digest.cut_to(digest.whole_turn(turn), max(room // len(turns), 4 * _FRAME))
        for turn in reversed(turns)
    )
    return digest.take_fitting(list(filter(None, cut)), room)[::-1]


def recall_with_extras(
    view: View, request: RecallRequest, filters: Filters, extras: Extras, now: datetime
) -> Recollection:
    """Run a recall and add the requested extras, all within the request's token budget."""
    room = budget_characters(request.budget)
    count = extras.tail or (5 if extras.tail_session else 0)
    warnings = catch_up(view, now) if count else []
    continuity = _continuity(view, request.session, room // _SHARE) if extras.continuity else None
    tail = _tail(view, count, extras.tail_session, request.session, 2 * room // _SHARE) if count else []
    found = search(view, request, filters)
    left = room - _FRAME - sum(map(digest.json_size, [continuity, *tail, *warnings]))
    result, overflow = fit_to_budget(found, max(left // CHARACTERS_PER_TOKEN, 1)), []
    if extras.overflow and result.omitted:
        result = fit_to_budget(found, max((left - left // _SHARE) // CHARACTERS_PER_TOKEN, 1))
        left -= digest.json_size(result)
        for hit in found.hits[len(result.hits) :]:
            line = f"{hit.id[:19] if hit.kind == 'commit' else hit.id}: {shorten(hit.title, 60)}"
            left -= digest.json_size(line)
            if left < 0:
                break
            overflow.append(line)
    record_usage(view, request, result)
    return Recollection(
        result.hits, result.omitted, (*warnings, *result.warnings), continuity, tuple(tail), tuple(overflow)
    )
