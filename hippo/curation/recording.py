"""Writes an event."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from hippo import files
from hippo.git import worktree
from hippo.ledger.events import event_text, new_event
from hippo.search.indexes import Indexes


def record(
    indexes: Indexes, kind: str, subject: str, data: Mapping[str, object], now: datetime, after: Sequence[str]
) -> None:
    """`after` names the types of event that this one must follow in its subject's fold."""
    by = worktree.user_name(indexes.store.repo) or "unknown"
    event = new_event(kind, subject, data, by=by, now=now, seen=indexes.events.of_types(after))
    files.write_text(indexes.store.path(event.path), event_text(event))
