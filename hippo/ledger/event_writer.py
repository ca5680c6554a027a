"""Writes events to the team's ledger or the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from hippo import files
from hippo.git import worktree
from hippo.index.view import OWN_LEDGER, View
from hippo.ledger.format.events import Event, format_event, new_event
from hippo.ledger.format.waiting import branch_file, stop_waiting, waiting_events, waiting_folder
from hippo.store import Store


def draft_event(
    store: Store,
    kind: str,
    subject: str,
    data: Mapping[str, object],
    now: datetime,
    *,
    seen: Iterable[Event],
    source: str,
) -> Event:
    """Make an event in the store's author's name, later than those `seen`. Values of None are left out."""
    kept = {key: value for key, value in data.items() if value is not None}
    return new_event(kind, subject, kept, by=store.author or "unknown", now=now, seen=seen, source=source)


def write_event(store: Store, event: Event, *, personal: bool = False) -> None:
    """Write an event's file to the team's ledger, or with `personal` to the user's own."""
    path = store.tenant_folder / OWN_LEDGER / event.name if personal else store.path(event.path)
    files.write_text(path, format_event(event))


def write_waiting_event(store: Store, event: Event) -> None:
    """Write an event's file in the clone, where it counts at once and waits for `hippo commit`."""
    file = waiting_folder(store.repo) / event.name
    if branch := worktree.current_branch(store.repo):
        files.write_text(branch_file(file), branch)
    files.write_text(file, format_event(event))


def move_to_work_tree(store: Store, events: Iterable[Event]) -> None:
    """Move those of the events that are waiting to the work tree."""
    waiting = waiting_events(store.repo)
    for event in events:
        if file := waiting.get(event.path):
            write_event(store, event)
            # A lane's sandbox may keep it out of the git folder. The next commit removes the file.
            with suppress(OSError):
                stop_waiting(file)


def record_event(
    view: View,
    kind: str,
    subject: str,
    data: Mapping[str, object],
    now: datetime,
    after: Sequence[str] = (),
    *,
    personal: bool = False,
) -> Event:
    """Draft an event without its empty values, and write it.

    `after` names the types of event that this one must follow in its subject's fold.
    """
    store = view.store
    seen = view.events_of(after, personal=personal) if after else []
    filled = {key: value for key, value in data.items() if value != ""}
    event = draft_event(store, kind, subject, filled, now, seen=seen, source=store.access.source)
    write_event(store, event, personal=personal)
    return event
