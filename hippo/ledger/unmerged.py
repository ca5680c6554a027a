"""Finds the changes to tasks and directives that wait on branches which are not merged.

It reads every branch, so only a command that shows or changes a task or lists the directives uses it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hippo.git.runner import GitError
from hippo.index.branch_events import read_branch_events
from hippo.index.ledger_index import fold_subject
from hippo.ledger.format import work
from hippo.ledger.format.events import Event, sort_events
from hippo.ledger.writer import LedgerWriter


def _unmerged_events(ledger: LedgerWriter, family: str) -> dict[str, dict[str, list[Event]]]:
    """Return a family's events that do not count here, by subject and then by branch.

    A squash merge keeps an event's file name, which is how a merged branch is told from an unmerged one.
    """
    store = ledger.store
    merged = [tip.sha for tip in store.default_branch.tips]
    found: dict[str, dict[str, list[Event]]] = defaultdict(lambda: defaultdict(list))
    on_branches = read_branch_events(ledger.view.events.db, store.repo, merged)
    known = ledger.view.events.known_among([path for _, path in on_branches])
    for (branch, path), event in on_branches.items():
        if path not in known and work.FAMILY_OF[event.type] == family:
            found[event.subject][branch].append(event)
    return found


def unmerged_states(ledger: LedgerWriter, family: str) -> Iterator[dict[str, Any]]:
    """Yield the fields of each state that a branch would change, with the branch and who changed it."""
    try:
        subjects = _unmerged_events(ledger, family)
    except GitError as error:
        ledger.warnings.append(f"unmerged branches could not be read: {error.message}")
        return
    for subject, branches in sorted(subjects.items()):
        known = ledger.states.events(subject)
        present = fold_subject(family, known)[0]
        # A branch may be built on another, which is then the one that added the task.
        added = [event for events in branches.values() for event in events if event.type == work.TASK]
        for branch, events in sorted(branches.items()):
            is_added = any(event.type == work.TASK for event in (*known, *events))
            states = fold_subject(family, sort_events([*known, *events, *([] if is_added else added)]))[0]
            last = sort_events([event for event in events if event.text("status")] or events)[-1]
            for state in states:
                # Two people may have started the same task.
                if state not in present or (last.text("status") == "active" and state.status == "active"):
                    yield {**vars(state), "branch": branch, "changed_by": last.by}
