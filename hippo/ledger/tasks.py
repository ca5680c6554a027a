"""Implements `hippo task`, which lists, adds and changes tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hippo.errors import HippoError
from hippo.ledger import lines
from hippo.ledger.format import work
from hippo.ledger.format.events import Event
from hippo.ledger.format.tasks import Task, find_cycles
from hippo.ledger.writer import LedgerWriter, NothingChanged, unknown_name_error


@dataclass(frozen=True, kw_only=True)
class UnmergedTask(Task):
    """A task as it will stand once a branch is merged."""

    branch: str
    changed_by: str
    """Who last set its status on that branch or, if nobody did, last changed it there."""


@dataclass(frozen=True)
class Tasks:
    """The tasks that `hippo task` lists."""

    tasks: tuple[Task, ...]
    warnings: tuple[str, ...]
    unmerged: tuple[UnmergedTask, ...] = ()
    """The tasks that are new or different on a branch that is not merged."""


@dataclass(frozen=True, kw_only=True)
class ChangedTask(Task):
    """A task after a command has added or changed it."""

    unblocked: tuple[str, ...]
    """The tasks that can start because of this change."""
    warnings: tuple[str, ...]


def _waiting(ledger: LedgerWriter, tasks: Sequence[Task]) -> tuple[list[Task], list[str]]:
    """Return the tasks with `waiting_on` filled in, and warnings.

    A dependency that has not arrived from another clone is waited on too, and named in a warning.
    """
    held = {task.id: task for task in tasks}
    wanted = {dep for task in tasks if task.open for dep in task.deps} - held.keys()
    known = held | {task.id: task for task in ledger.states.states_of(Task, wanted)}
    filled = [
        replace(task, waiting_on=tuple(dep for dep in task.deps if dep not in known or known[dep].open))
        if task.deps and task.open
        else task
        for task in tasks
    ]
    return filled, [
        f"a task depends on {dep}, which is not in this ledger" for dep in sorted(wanted - known.keys())
    ]


def list_tasks(ledger: LedgerWriter, *, everything: bool = False) -> Tasks:
    """List the tasks under way, then those that can start, then those that wait; each oldest first."""
    tasks, warnings = _waiting(
        ledger, ledger.states.all_states(Task) if everything else ledger.states.open(Task)
    )
    tasks.sort(key=lambda task: (not task.open, bool(task.waiting_on), task.status != "active"))
    deps = {task.id: task.deps for task in tasks}
    for cycle in find_cycles({task.id: task.waiting_on for task in tasks}):
        rest = ",".join(dep for dep in deps[cycle[0]] if dep != cycle[1])
        remedy = f'`hippo task set {cycle[0]} --deps "{rest}"` breaks it'
        warnings.append(f"a merge has made a dependency cycle, {' -> '.join(cycle)}; {remedy}")
    return Tasks(tuple(tasks), (*warnings, *ledger.problems(work.TASK)))


def _unmerged_tasks(ledger: LedgerWriter) -> list[UnmergedTask]:
    from hippo.ledger.unmerged import unmerged_states

    return [UnmergedTask(**fields) for fields in unmerged_states(ledger, work.TASK)]


def list_tasks_of_all_branches(ledger: LedgerWriter, *, everything: bool = False) -> Tasks:
    """List the tasks, and what unmerged branches change. Without `everything`, each is open here or there."""
    unmerged = _unmerged_tasks(ledger)
    listed = list_tasks(ledger, everything=everything)
    ids = {task.id for task in listed.tasks}
    return replace(
        listed, unmerged=tuple(each for each in unmerged if everything or each.open or each.id in ids)
    )


def describe_unmerged(ledger: LedgerWriter, typed: str) -> list[str]:
    """Return a line for each unmerged branch that has changed a task. The clerk has nobody to tell."""
    if ledger.source == work.CLERK:
        return []
    return [
        f"{each.id} is {each.status} {lines.unmerged_place(each.branch, each.changed_by)}"
        for each in _unmerged_tasks(ledger)
        if each.id == typed.strip()
    ]


def full_id(typed: str) -> str:
    """Return a task's id with its type. Words alone, as in `Retry refunds`, become `task/retry-refunds`."""
    name = typed.strip()
    return name if "/" in name or not name else f"task/{'-'.join(name.lower().split())}"


def _full_ids(deps: Sequence[str]) -> list[str]:
    return [full_id(each) for each in (deps.split(",") if isinstance(deps, str) else deps) if each.strip()]


def find_task(ledger: LedgerWriter, typed: str) -> Task:
    """Return the task with this id, or raise an error that lists the open ones."""
    if found := ledger.states.states_of(Task, [full_id(typed)]):
        return _waiting(ledger, found)[0][0]
    if elsewhere := describe_unmerged(ledger, typed):
        raise HippoError(elsewhere[0], "it is not in this ledger yet; merge that branch, or switch to it")
    raise unknown_name_error(
        "task", typed, (task.id for task in ledger.states.open(Task)), "add it with `hippo task add`"
    )


def _require_sound_deps(ledger: LedgerWriter, event: Event) -> None:
    """Raise HippoError if a dependency in the event does not exist, or would make a cycle."""
    deps = event.data.get("deps", ())
    # Each task is reached once, with the chain of dependencies that leads to it.
    chains = {dep: [event.subject, dep] for dep in deps}
    reached = [find_task(ledger, dep) for dep in deps if dep != event.subject]
    while reached and event.subject not in chains:
        further = {dep: [*chains[task.id], dep] for task in reached for dep in task.deps if dep not in chains}
        chains |= further
        reached = ledger.states.states_of(Task, further)
    if event.subject in chains:
        raise HippoError(
            f"that would make a dependency cycle: {' -> '.join(chains[event.subject])}",
            "leave out one of those dependencies",
        )


def _changed(ledger: LedgerWriter, event: Event, before: Task | None) -> ChangedTask:
    """Return the task with the event applied, and the tasks that this unblocks."""
    (task,), _ = _waiting(ledger, ledger.states_after(event))
    unblocked, warnings = [], list(ledger.warnings)
    if before and before.open and not task.open:
        others, _ = _waiting(ledger, [each for each in ledger.states.open(Task) if task.id in each.deps])
        unblocked = [each.id for each in others if each.waiting_on == (task.id,)]
        if before.waiting_on and task.status == "done":
            warnings.append(f"it was still waiting on {', '.join(before.waiting_on)}")
    if task.claim and task.claim == event.text("status"):
        warnings.append(
            f"this is a lane, so {task.claim} is recorded as a claim, and the task stays {task.status}"
        )
    return ChangedTask(**vars(task), unblocked=tuple(unblocked), warnings=tuple(warnings))


def add_task(ledger: LedgerWriter, name: str, title: str, deps: Sequence[str]) -> ChangedTask:
    """Add a task. It replaces one of the same id only if the clerk inferred that one."""
    with ledger.lock_for_writing():
        event = ledger.draft(work.TASK, full_id(name), {"title": title, "deps": _full_ids(deps) or None})
        for taken in ledger.states.states_of(Task, [event.subject]):
            if ledger.source == work.CLERK:
                raise NothingChanged
            if taken.source != work.CLERK:
                raise HippoError(
                    f'the task {taken.id} exists already: "{taken.title}" ({taken.status})',
                    "choose another id, or change it with `hippo task set`",
                )
        if ledger.source == work.CLERK and event.text("title").casefold() in (
            each.title.casefold() for each in ledger.current(Task)
        ):
            raise NothingChanged
        _require_sound_deps(ledger, event)
        ledger.warnings += describe_unmerged(ledger, event.subject)
        return _changed(ledger, ledger.write(event), None)


def set_task(
    ledger: LedgerWriter,
    name: str,
    title: str | None,
    deps: Sequence[str] | None,
    status: str | None,
    note: str | None,
) -> ChangedTask:
    """Change a task's title, dependencies, status or note."""
    with ledger.lock_for_writing():
        before = find_task(ledger, name)
        # A blank is no value, and an empty list clears.
        event = ledger.draft(
            work.TASK_SET,
            before.id,
            {
                "title": title,
                "deps": None if deps is None else _full_ids(deps),
                "status": status,
                "note": note,
            },
        )
        if event.data.keys().isdisjoint(("title", "deps", "status", "note")):
            raise HippoError("there is nothing to set", "give a title, deps, a status or a note")
        _require_sound_deps(ledger, event)
        ledger.warnings += describe_unmerged(ledger, event.subject)
        return _changed(ledger, ledger.write(event), before)
