"""Builds the task board and the table of priors.

The clerk takes its wording from sessions, so only titles and notes that someone typed are shown.
"""

import re
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from hippo.index.view import View
from hippo.ledger.format import priors, work
from hippo.ledger.format.delegations import Dispatch
from hippo.ledger.format.events import sort_events
from hippo.ledger.format.priors import ExecutorStats
from hippo.ledger.format.tasks import Task
from hippo.ledger.tasks import list_tasks
from hippo.ledger.writer import LedgerWriter


class Board(NamedTuple):
    """The tasks in columns, and the priors with their advice."""

    active: list[Task]
    ready: list[Task]
    waiting: list[Task]
    closed: list[Task]
    """The closed tasks, most recently changed first."""
    cells: list[ExecutorStats]
    advice: list[str]
    warnings: tuple[str, ...]
    notices: list[str]
    """The warnings as the page shows them, such as for a dependency cycle or an id that was given twice."""
    flagged: set[str]
    """The ids of the tasks that those name."""

    @property
    def open(self) -> int:
        return len(self.active) + len(self.ready) + len(self.waiting)


def build_board(view: View, now: datetime) -> Board:
    """Return the task board, with the titles and notes that the clerk wrote left blank."""
    ledger = LedgerWriter(view, now)
    listed, events = list_tasks(ledger, everything=True), view.events.of_types(work.FAMILIES[work.TASK])
    changed = {event.subject: event.at for event in sort_events(events)}
    typed = {(e.subject, e.text(key)) for e in events if e.source != work.CLERK for key in ("title", "note")}
    tasks = [
        replace(
            task,
            title=task.title if (task.id, task.title) in typed else "",
            note=task.note if (task.id, task.note) in typed else None,
        )
        for task in listed.tasks
    ]
    cells = priors.compute_statistics(ledger.states.all_states(Dispatch))
    # The message about an unreadable event may quote it. The others quote only titles that someone typed.
    malformed = ledger.malformed()
    notices = [each for each in listed.warnings if each not in malformed]
    named = {word for notice in notices for word in re.split(r"[\s,;]+", re.sub('"[^"]*"', "", notice))}
    if malformed:
        notices.append("some of the ledger's files could not be read; `hippo task` names them")
    return Board(
        [task for task in tasks if task.status == "active"],
        [task for task in tasks if task.status == "open" and not task.waiting_on],
        [task for task in tasks if task.status == "open" and task.waiting_on],
        sorted((task for task in tasks if not task.open), key=lambda task: changed[task.id], reverse=True),
        cells,
        list(priors.advise(cells)),
        listed.warnings,
        notices,
        named & {task.id for task in tasks},
    )
