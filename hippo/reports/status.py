"""Builds the result of `hippo status`: counts, problems and uncommitted brain files."""

import heapq
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from hippo import times
from hippo.dream.clerk.state import ClerkStatus, clerk_status, clerk_warnings
from hippo.dream.format import run_history
from hippo.history.mined import count_unmined, list_unweighed
from hippo.index.database import read_transaction
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.ledger.format.strength import FADING
from hippo.ledger.open_work import WorkStatus, work_status
from hippo.ledger.writer import LedgerWriter
from hippo.notes.format.note import Status
from hippo.notes.pending import pending_files
from hippo.notes.waiting import events_to_publish, waiting_records
from hippo.search.conflicts import open_conflicts
from hippo.search.strengths import BulkStrengths
from hippo.setup import ignored_warning
from hippo.store import Store
from hippo.undo.vanished import Vanished, find_vanished

_MAX_FADING = 20
_BATCH = 2000


@dataclass(frozen=True)
class Fading:
    """A note and its current strength."""

    id: str
    title: str
    strength: float


@dataclass(frozen=True)
class LastDream:
    """When dreaming last ran, and how that run ended."""

    at: str
    status: str


@dataclass(frozen=True)
class BrainStatus(WorkStatus):
    """The result of `hippo status`."""

    set_up: bool
    notes_dir: str
    notes: int
    """Active team notes, lessons included."""
    lessons: int
    pinned: int
    retired: int
    superseded: int
    personal: int
    events: int
    sessions: int
    """Session records, local ones included."""
    commits: int
    overdue: tuple[str, ...]
    dangling_links: tuple[str, ...]
    uncommitted: tuple[str, ...]
    warnings: tuple[str, ...]
    shared: int
    """Other projects' notes."""
    mean_strength: float | None
    strong: int
    weak: int
    fading: tuple[Fading, ...]
    """The weakest of the notes that `weak` counts."""
    stale: int
    """Notes whose code has changed or is gone. They count as neither strong nor weak."""
    lapsed: int
    """Those of the stale notes that are unowned lessons, and are no longer served."""
    open_conflicts: int
    last_dream: LastDream | None
    clerk: ClerkStatus | None
    vanished: tuple[Vanished, ...]
    waiting_records: int
    """Session records that `hippo commit` would publish on this branch."""
    waiting_events: int
    """The clerk's events that `hippo commit` would publish."""
    unmined: int
    """Fixes and reverts that neither `hippo learn` nor a dream has weighed, among the latest 1,000 commits."""


@dataclass
class _Weighed:
    """The active notes' strengths, weakest first, with what else is counted on the way. Packs are left out."""

    strengths: list[float] = field(default_factory=list)
    fading: list[Fading] = field(default_factory=list)
    stale: int = 0
    lapsed: int = 0
    shared: int = 0


def _weigh_index(view: View, index: NoteIndex, strengths: BulkStrengths, found: _Weighed) -> None:
    facts, checked = index.facts(), set[str]()
    lapses: dict[str, bool] = {}
    weakest: list[tuple[float, str, str, int]] = []
    while notes := list(islice(facts, _BATCH)):
        # One check answers for all the notes that cite the same code.
        new = {note.cites for note in notes if note.cites} - checked
        checked |= new
        citations = ((cites, index.citation(cites)) for cites in new)
        lapses |= {cites: citation.unowned for cites, citation in citations if view.is_stale(citation)}
        sound = [note for note in notes if note.cites not in lapses]
        found.stale += len(notes) - len(sound)
        found.lapsed += sum(lapses[note.cites] for note in notes if note.cites in lapses)
        if index is view.shared:
            found.shared += len(notes)
        values = list(strengths.for_many(index, sound))
        found.strengths += values
        ranked = ((value, note.id, note.path, note.row) for value, note in zip(values, sound, strict=True))
        weakest = heapq.nsmallest(_MAX_FADING, [*weakest, *(each for each in ranked if each[0] < FADING)])
    found.fading += [Fading(name, index.at(row).title, value) for value, name, _, row in weakest]


def _weigh_notes(view: View, now: datetime) -> _Weighed:
    strengths, found = BulkStrengths(view, now), _Weighed()
    for index in filter(None, [view.team, view.personal, view.shared]):
        with read_transaction(index.db):
            _weigh_index(view, index, strengths, found)
    found.strengths.sort()
    found.fading.sort(key=lambda each: (each.strength, each.id))
    return found


def _examine_checkout(store: Store) -> tuple[tuple[str, ...], tuple[Vanished, ...], list[str]]:
    """Return the uncommitted files, what has vanished, and any warning that git ignores the brain."""
    pending = [] if store.at_home else pending_files(store)
    return (
        tuple(dict.fromkeys(entry.path for entry in pending)),
        find_vanished(store) if store.access.private else (),
        ignored_warning(store) if store.is_set_up else [],
    )


def build_status(view: View, now: datetime) -> BrainStatus:
    """Return the brain's counts, problems and uncommitted files."""
    store, team = view.store, view.team
    marks = team.mining_runs()
    # What only git can answer is asked while the notes are weighed.
    with ThreadPoolExecutor(1) as pool:
        checkout = pool.submit(_examine_checkout, store)
        unweighed = pool.submit(list_unweighed, store.repo, marks)
        runs = pool.submit(run_history.read_runs, store.repo)
        # Staleness follows renames, which the index of commits knows.
        commits = view.commits
        weighed = _weigh_notes(view, now)
        conflicts = open_conflicts(view)
    uncommitted, vanished, ignored = checkout.result()
    counts = team.counts()
    active = [(mined, pinned, number) for name, mined, pinned, number in counts if Status(name).active]
    personal = view.personal.counts() if view.personal else []
    values, weak = weighed.strengths, sum(value < FADING for value in weighed.strengths)
    ledger, notices = work_status(LedgerWriter(view, now))
    clerk = clerk_status(store)
    problems = (
        *view.problems(),
        *view.sessions.problems(),
        *ignored,
        *commits.warnings(),
        *notices,
        *clerk_warnings(clerk),
    )
    return BrainStatus(
        **vars(ledger),
        clerk=clerk,
        waiting_records=len(waiting_records(view)) if store.access.private and not store.at_home else 0,
        waiting_events=0 if store.at_home else len(events_to_publish(store.repo)),
        unmined=count_unmined(view, unweighed.result(), marks),
        vanished=vanished,
        shared=weighed.shared,
        mean_strength=round(sum(values) / len(values), 2) if values else None,
        strong=len(values) - weak,
        weak=weak,
        fading=tuple(weighed.fading[:_MAX_FADING]),
        stale=weighed.stale,
        lapsed=weighed.lapsed,
        open_conflicts=len(conflicts),
        last_dream=next(
            (LastDream(times.iso(run.at), run.status) for run in reversed(runs.result())),
            None,
        ),
        set_up=store.is_set_up,
        notes_dir=store.settings.notes_dir,
        notes=sum(number for *_, number in active),
        lessons=sum(number for mined, _, number in active if mined),
        pinned=sum(number for _, pinned, number in active if pinned),
        retired=sum(number for name, *_, number in counts if name in (Status.RETIRED, Status.REJECTED)),
        superseded=sum(number for name, *_, number in counts if name == Status.SUPERSEDED),
        personal=sum(number for name, *_, number in personal if Status(name).active),
        events=view.events.count(),
        sessions=len(view.sessions.records()),
        commits=commits.count(),
        overdue=tuple(note.id for note in team.overdue(times.iso(now))),
        dangling_links=tuple(f"{path}: {link}" for path, link in team.dangling_links()),
        uncommitted=uncommitted,
        warnings=tuple(dict.fromkeys(problems)),
    )
