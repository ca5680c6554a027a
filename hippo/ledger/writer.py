"""Gives one caller access to the work ledger, and is the one way that work events are written."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from datetime import datetime
from typing import Any

from hippo import times
from hippo.errors import HippoError
from hippo.index.ledger_index import WorkIndex, fold_subject
from hippo.index.view import View
from hippo.ledger.event_writer import draft_event, move_to_work_tree, write_event, write_waiting_event
from hippo.ledger.format import work
from hippo.ledger.format.events import Event, sort_events
from hippo.ledger.format.waiting import subjects_built_on
from hippo.ledger.format.work import State
from hippo.sessions.format import lanes

_MAX_CHOICES = 12


class NothingChanged(HippoError):
    """Raised when what the clerk inferred is recorded already, or is outranked."""

    def __init__(self) -> None:
        super().__init__("that is recorded already", "nothing was written")


def unknown_name_error(noun: str, typed: str, known: Iterable[str], otherwise: str) -> HippoError:
    """Return the error for a name that does not exist, with the likeliest choices first."""
    from difflib import get_close_matches

    names = list(known)
    choices = list(dict.fromkeys([*get_close_matches(typed, names[-2000:]), *reversed(names)]))
    more = ", ..." if len(choices) > _MAX_CHOICES else ""
    return HippoError(
        f"there is no {noun} {typed!r}",
        f"choose from {', '.join(choices[:_MAX_CHOICES])}{more}" if choices else otherwise,
    )


class LedgerWriter:
    """Reads and writes the work ledger in one caller's name.

    In a lane, `view` may be of the work tree that holds the dispatcher's ledger. `own` is always the caller's
    view.
    """

    def __init__(
        self, view: View, now: datetime, *, source: str | None = None, turn: str | None = None
    ) -> None:
        """Open the ledger. `turn` is the transcript turn from which the clerk infers what it writes."""
        self.own, self.now, self._turn = view, now, turn
        self.lane = lanes.current_lane(view.store)
        root = lanes.ledger_root(view.store)
        self.view = view.of_worktree(root) if root else view
        self.store = self.view.store
        self.source = source or (work.EXECUTOR if self.lane else view.store.access.source)
        self.warnings: list[str] = []

    @property
    def states(self) -> WorkIndex:
        """Return the index of tasks, directives, dispatches and reviews."""
        return self.view.work

    def problems(self, family: str | None) -> tuple[str, ...]:
        """Return the writer's warnings, one event family's problems (or all), and unreadable files."""
        return (*self.warnings, *self.states.problems(family), *self.malformed())

    def malformed(self) -> list[str]:
        """Return messages about the first 20 event files that cannot be read."""
        return list(self.view.events.broken().values())[:20]

    def current(self, kind: type[State]) -> list[State]:
        """Return all that is open or began in the last day, which the clerk could be reporting again."""
        return [
            *self.states.open(kind),
            *self.states.all_states(kind, times.iso(times.days_before(self.now, 1))),
        ]

    @contextmanager
    def lock_for_writing(self) -> Iterator[None]:
        """Hold the store's lock from reading the state to writing the event.

        A lane goes on without the lock if its sandbox keeps it out of the git folder.
        """
        self.store.require_readable_brain()
        # Most of the reading is done before the lock is taken.
        self.states.problems()
        with ExitStack() as stack:
            with suppress(OSError) if self.lane else nullcontext():
                stack.enter_context(self.store.lock())
            self.view.reread()
            yield

    def draft(self, kind: str, subject: str, data: Mapping[str, object]) -> Event:
        """Return a validated event that is later than all known events of its subject, without writing it."""
        name = subject.strip() if isinstance(subject, str) else subject
        seen = self.states.events(name) if isinstance(name, str) else []
        cited = {"turn": self._turn, "lane": None if self.lane is None else self.lane[:80]}
        event = draft_event(
            self.store, kind, name, {**data, **cited}, self.now, seen=seen, source=self.source
        )
        try:
            return work.validate_event(event)
        except work.Unknown as error:
            raise HippoError(f"the {kind} is refused: {error}", error.hint) from None

    def _built_on(self, event: Event) -> list[Event]:
        """Return the earlier events of an event's subject, and those of the tasks that it names."""
        return [each for name in subjects_built_on(event) for each in self.states.events(name)]

    def write(self, event: Event) -> Event:
        """Write an event, in the caller's own work tree if the ledger's cannot be written.

        A clerk's event waits in the clone instead, and raises NothingChanged if it changes nothing.
        """
        from hippo.setup import ensure_set_up

        if event.source == work.CLERK:
            family, seen = work.FAMILY_OF[event.type], self.states.events(event.subject)
            if fold_subject(family, seen)[0] == fold_subject(family, [*seen, event])[0]:
                raise NothingChanged
            write_waiting_event(self.store, event)
            return event
        self.warnings += ensure_set_up(self.store)
        try:
            # Whoever commits this event with git must also get the clerk's that it builds on.
            move_to_work_tree(self.store, self._built_on(event))
            write_event(self.store, event)
        except OSError:
            if self.view is self.own:
                raise
            write_event(self.own.store, event)
            self.warnings.append(
                f"{self.store.repo.root} cannot be written from here, so {event.path} is in this work tree; commit it with your work"
            )
        if event.source == work.EXECUTOR and event.type in (work.OUTCOME, work.REVIEW_STATUS):
            self.warnings.append(
                "this is a lane, so that is recorded as a claim, for whoever dispatched it to judge"
            )
        return event

    def states_after(self, event: Event) -> list[Any]:
        """Return the states of an event's subject with that event applied, before the index has read it."""
        return list(
            fold_subject(
                work.FAMILY_OF[event.type], sort_events([*self.states.events(event.subject), event])
            )[0]
        )
