"""A session starts, or has just been compacted: it gets the required context."""

from hippo import times
from hippo.agent_hooks.visit import Visit
from hippo.context.parts import opening
from hippo.git.diffs import uncommitted_marks


def respond(visit: Visit) -> str:
    journal, repo = visit.journal, visit.store.repo
    if not journal.is_live:
        journal.open(repo)
    if visit.payload.cause == "compact":
        journal.add("compacted")
    elif journal.session:
        # What is uncommitted already is somebody else's change, and the stop hook must know it from the agent's.
        journal.add("baseline", head=repo.head, marks=uncommitted_marks(repo))
    return visit.give(opening(visit.indexes, times.now()))
