"""Lists what is open in the ledger: tasks, directives, delegations and reviews."""

from dataclasses import dataclass

from hippo.ledger.delegations import open_dispatches
from hippo.ledger.directives import list_directives
from hippo.ledger.format import work
from hippo.ledger.format.delegations import Dispatch, Review
from hippo.ledger.format.directives import Directive
from hippo.ledger.format.tasks import Task
from hippo.ledger.tasks import list_tasks
from hippo.ledger.writer import LedgerWriter

MAX_LISTED = 20


@dataclass(frozen=True, kw_only=True)
class WorkStatus:
    """The open work in the ledger. The lists of what is open are cut at 20, but the counts are complete."""

    open_tasks: int
    tasks: tuple[Task, ...]
    directives: tuple[Directive, ...]
    proposed_directives: tuple[Directive, ...]
    open_delegations: int
    delegations: tuple[Dispatch, ...]
    open_reviews: int
    reviews: tuple[Review, ...]


def work_status(ledger: LedgerWriter) -> tuple[WorkStatus, list[str]]:
    """Return the open work in the ledger, and any warnings about it."""
    tasks, directives = list_tasks(ledger), list_directives(ledger)
    status = WorkStatus(
        open_tasks=len(tasks.tasks),
        tasks=tasks.tasks[:MAX_LISTED],
        directives=directives.directives,
        proposed_directives=directives.proposed[-MAX_LISTED:],
        open_delegations=ledger.states.count_open(work.DISPATCH),
        delegations=tuple(open_dispatches(ledger, MAX_LISTED)),
        open_reviews=ledger.states.count_open(work.REVIEW),
        reviews=tuple(ledger.states.open(Review, MAX_LISTED)),
    )
    return status, [*tasks.warnings, *directives.warnings, *ledger.states.problems()]
