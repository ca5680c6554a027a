"""Summarises the ledger as a whole: recent events, a task's history, and the priors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from hippo import times
from hippo.errors import HippoError, NoSuchChoice
from hippo.ledger import lines
from hippo.ledger.delegations import open_dispatches
from hippo.ledger.format import predictions, priors, strength, tombstones, work
from hippo.ledger.format.delegations import Dispatch, Review
from hippo.ledger.format.directives import Directive
from hippo.ledger.format.events import VERIFIED, Event
from hippo.ledger.format.priors import ExecutorStats
from hippo.ledger.format.tasks import Task
from hippo.ledger.open_work import MAX_LISTED, work_status
from hippo.ledger.tasks import describe_unmerged, find_task
from hippo.ledger.writer import LedgerWriter, unknown_name_error

_TYPES = tuple(
    dict.fromkeys((*work.FAMILY_OF, *strength.TYPES, *tombstones.TYPES, *predictions.TYPES, VERIFIED))
)
_SOURCES = ("cli", "mcp", "http", work.WRAPPER, work.EXECUTOR, work.CLERK)


@dataclass(frozen=True)
class Logged:
    """An event, as `hippo log` shows it."""

    id: str
    type: str
    at: str
    by: str
    source: str
    subject: str
    data: Mapping[str, Any]


@dataclass(frozen=True)
class EventLog:
    """The result of `hippo log`."""

    events: tuple[Logged, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ShownTask(Task):
    """A task with the tasks that it blocks, its dispatches and its events."""

    blocks: tuple[str, ...]
    dispatches: tuple[Dispatch, ...]
    events: tuple[Logged, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Priors:
    """The acceptance statistics of each executor on each kind of task."""

    cells: tuple[ExecutorStats, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Distilled:
    """A markdown page on recent delegations, with the statistics behind it."""

    text: str
    days: int
    cells: tuple[ExecutorStats, ...]
    warnings: tuple[str, ...]


def _of_task(ledger: LedgerWriter, task: str) -> list[Dispatch]:
    waiting = {each.event: each for each in open_dispatches(ledger)}
    return [waiting.get(each.event, each) for each in ledger.states.all_states(Dispatch) if each.task == task]


def recent_events(
    ledger: LedgerWriter,
    *,
    types: Sequence[str] = (),
    ref: str | None = None,
    source: str | None = None,
    by: str | None = None,
    since: str | None = None,
    limit: int = 20,
) -> EventLog:
    """Return the matching events, newest first. Without `types`, only events about work are returned."""
    for noun, given, choices in (
        ("type", types, _TYPES),
        ("source", [source or "cli"], _SOURCES),
    ):
        if odd := set(given) - set(choices):
            raise NoSuchChoice(f"no event has the {noun} {min(odd)!r}", f"choose from {', '.join(choices)}")
    if limit < 1:
        raise HippoError(f"a limit of {limit} leaves room for nothing", "give a limit of 1 or more")
    earliest = times.iso(times.parse_since(since, ledger.now), "milliseconds") if since else ""
    if ref:
        ref = ref.strip().removeprefix("task:")
    if ref and not types and not ledger.states.events(ref):
        kinds: tuple[type[Any], ...] = (Directive, Review, Dispatch, Task)
        known = (each.id for kind in kinds for each in ledger.states.open(kind))
        raise unknown_name_error("record about", ref, known, "`hippo log` shows the recent ones")
    subjects = {ref, *(each.id for each in _of_task(ledger, ref))} if ref else None

    def fits(event: Event) -> bool:
        named = (not subjects or event.subject in subjects) and (by or "").casefold() in event.by.casefold()
        return named and event.type in (types or work.FAMILY_OF) and source in (None, event.source)

    warnings = ledger.problems(None)
    events = filter(fits, takewhile(lambda event: event.at >= earliest, ledger.view.events.newest()))
    return EventLog(tuple(Logged(*event) for event in islice(events, limit)), warnings)


def show_task(ledger: LedgerWriter, name: str) -> ShownTask:
    """Return the details of one task."""
    task = find_task(ledger, name)
    return ShownTask(
        **vars(task),
        blocks=tuple(each.id for each in ledger.states.open(Task) if task.open and task.id in each.deps),
        dispatches=tuple(_of_task(ledger, task.id)),
        events=tuple(
            Logged(*event)
            for event in ledger.states.events(task.id)
            if event.type in work.FAMILIES[work.TASK]
        ),
        warnings=(
            *(each for each in ledger.states.problems(work.TASK) if task.id in each),
            *describe_unmerged(ledger, task.id),
            *ledger.malformed(),
        ),
    )


def compute_priors(ledger: LedgerWriter) -> Priors:
    """Compute the acceptance statistics of every dispatch in the ledger."""
    return Priors(
        tuple(priors.compute_statistics(ledger.states.all_states(Dispatch))), ledger.problems(work.DISPATCH)
    )


def _section(heading: str, entries: Sequence[str], total: int, otherwise: str) -> Iterator[str]:
    """Yield the lines of a markdown section, with `otherwise` if it has no entries."""
    yield f"\n## {heading}"
    yield from [f"- {entry}" for entry in entries] or [otherwise]
    if total > len(entries):
        yield f"- and {total - len(entries):,} more"


def distill(ledger: LedgerWriter, days: int) -> Distilled:
    """Write a page of routing advice, open delegations and open reviews.

    `days` limits the advice. What is still open is listed however old it is.
    """
    if days < 1:
        raise HippoError(f"{days} days hold nothing", "give 1 or more")
    table = priors.compute_statistics(
        ledger.states.all_states(Dispatch, times.iso(times.days_before(ledger.now, days)))
    )
    advice, (status, _) = list(priors.advise(table)), work_status(ledger)
    page = [
        f"# What the last {days} days of delegating taught",
        "A rate is of work accepted at its first verdict, with a 95% interval.",
        *_section("Routing", advice[:MAX_LISTED], len(advice), "Nothing was dispatched."),
        *_section(
            "Delegations with no verdict",
            list(map(lines.format_dispatch, status.delegations)),
            status.open_delegations,
            "None.",
        ),
        *_section(
            "Reviews not fully addressed",
            list(map(lines.format_review, status.reviews)),
            status.open_reviews,
            "None.",
        ),
    ]
    return Distilled("\n".join(page) + "\n", days, tuple(table), ledger.problems(None))
