"""The methods of `Brain` that keep tasks, directives, delegations, reviews and predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from hippo import times
from hippo.brain.base import Base, Result, as_tuple

if TYPE_CHECKING:
    from hippo.context.ledger import LedgerSummary
    from hippo.ledger.delegations import LoggedDispatch, LoggedReview
    from hippo.ledger.directives import ChangedDirective, Directives
    from hippo.ledger.format.predictions import BaseRate
    from hippo.ledger.predict import Predicted, Predictions
    from hippo.ledger.summaries import Distilled, EventLog, Priors, ShownTask
    from hippo.ledger.tasks import ChangedTask, Tasks
    from hippo.ledger.writer import LedgerWriter


class LedgerMethods(Base):
    """Adds the ledger methods to `Brain`."""

    def _in_book(self, operation: Callable[[LedgerWriter], Result]) -> Result:
        """Run the operation with a `LedgerWriter` for the current time."""
        from hippo.ledger.writer import LedgerWriter

        return self._run(lambda view: operation(LedgerWriter(view, times.now())))

    def tasks(self, *, all: bool = False) -> Tasks:
        from hippo.ledger.tasks import list_tasks_of_all_branches

        return self._in_book(lambda ledger: list_tasks_of_all_branches(ledger, everything=all))

    def show_task(self, id: str) -> ShownTask:
        from hippo.ledger.summaries import show_task

        return self._in_book(lambda ledger: show_task(ledger, id))

    def add_task(self, id: str, *, title: str | None = None, deps: Sequence[str] = ()) -> ChangedTask:
        """Add a task. An id with no type gets the type `task`, and the title is by default the id as it was given."""
        from hippo.ledger.tasks import add_task

        return self._in_book(lambda ledger: add_task(ledger, id, id if title is None else title, deps))

    def set_task(
        self,
        id: str,
        *,
        title: str | None = None,
        deps: Sequence[str] | None = None,
        status: str | None = None,
        note: str | None = None,
    ) -> ChangedTask:
        """`status` is open, active, done or dropped. `deps` takes the place of the task's own."""
        from hippo.ledger.tasks import set_task

        return self._in_book(lambda ledger: set_task(ledger, id, title, deps, status, note))

    def directives(self) -> Directives:
        from hippo.ledger.directives import list_directives_of_all_branches

        return self._in_book(list_directives_of_all_branches)

    def add_directive(
        self,
        text: str,
        *,
        lifetime: str,
        audience: str | None = None,
        id: str | None = None,
        session: str | None = None,
    ) -> ChangedDirective:
        from hippo.ledger.directives import add_directive

        return self._in_book(lambda ledger: add_directive(ledger, text, lifetime, audience, id, session))

    def accept_directive(self, id: str) -> ChangedDirective:
        from hippo.ledger.directives import accept_directive

        return self._in_book(lambda ledger: accept_directive(ledger, id))

    def reject_directive(self, id: str) -> ChangedDirective:
        from hippo.ledger.directives import reject_directive

        return self._in_book(lambda ledger: reject_directive(ledger, id))

    def withdraw_directive(self, id: str) -> ChangedDirective:
        from hippo.ledger.directives import withdraw_directive

        return self._in_book(lambda ledger: withdraw_directive(ledger, id))

    def log(
        self,
        *,
        types: Sequence[str] = (),
        ref: str | None = None,
        source: str | None = None,
        by: str | None = None,
        since: str | None = None,
        limit: int = 20,
    ) -> EventLog:
        from hippo.ledger.summaries import recent_events

        return self._in_book(
            lambda ledger: recent_events(
                ledger, types=as_tuple(types), ref=ref, source=source, by=by, since=since, limit=limit
            )
        )

    def log_dispatch(
        self, id: str, *, kind: str, exec: str, scope: str, task: str | None = None
    ) -> LoggedDispatch:
        from hippo.ledger.delegations import log_dispatch

        return self._in_book(lambda ledger: log_dispatch(ledger, id, kind, exec, scope, task))

    def log_outcome(
        self, ref: str | None = None, *, result: str, attr: str | None = None, note: str | None = None
    ) -> LoggedDispatch:
        from hippo.ledger.delegations import log_outcome

        return self._in_book(lambda ledger: log_outcome(ledger, ref, result, attr, note))

    def log_review(self, id: str, *, base: str, source: str, findings: int) -> LoggedReview:
        from hippo.ledger.delegations import log_review

        return self._in_book(lambda ledger: log_review(ledger, id, base, source, findings))

    def log_review_status(self, ref: str, *, addressed: str, at: str | None = None) -> LoggedReview:
        from hippo.ledger.delegations import log_review_status

        return self._in_book(lambda ledger: log_review_status(ledger, ref, addressed, at))

    def dispatch(
        self,
        arguments: Sequence[str],
        *,
        kind: str,
        scope: str,
        task: str | None = None,
        briefs: Sequence[str] = (),
        depth: int | None = None,
        executor: str = "codex",
        started: Callable[[LoggedDispatch], None] | None = None,
    ) -> LoggedDispatch:
        """Returns when the executor has ended. It uses this process's standard streams, and gets its signals."""
        from hippo.ledger.dispatch import dispatch

        return dispatch(
            self._run,
            as_tuple(arguments),
            kind=kind,
            scope=scope,
            task=task,
            briefs=as_tuple(briefs),
            depth=depth,
            executor=executor,
            started=started,
        )

    def prior(self) -> Priors:
        from hippo.ledger.summaries import compute_priors

        return self._in_book(compute_priors)

    def distill(self, *, days: int = 30) -> Distilled:
        from hippo.ledger.summaries import distill

        return self._in_book(lambda ledger: distill(ledger, days))

    def capsule(self) -> LedgerSummary:
        from hippo.context.ledger import summarise_ledger

        return self._in_book(summarise_ledger)

    def predictions(self) -> Predictions:
        from hippo.ledger.predict import Predictions, list_predictions

        return self._run(lambda view: Predictions(tuple(list_predictions(view))))

    def predict(self, text: str, *, class_tag: str, estimate: float, unit: str | None = None) -> Predicted:
        from hippo.ledger.predict import add_prediction

        return self._run(lambda view: add_prediction(view, text, class_tag, estimate, unit, times.now()))

    def close_prediction(self, id: str, *, actual: float) -> Predicted:
        from hippo.ledger.predict import close_prediction

        return self._run(lambda view: close_prediction(view, id, actual, times.now()))

    def base_rate(self, class_tag: str) -> BaseRate:
        from hippo.ledger.format.predictions import base_rate

        return base_rate(class_tag, self.predictions().predictions)
