"""Writes an event."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from hippo import files
from hippo.ledger.events import Event, event_text, new_event
from hippo.search.indexes import OWN_LEDGER, Indexes


def record(
    indexes: Indexes,
    kind: str,
    subject: str,
    data: Mapping[str, object],
    now: datetime,
    after: Sequence[str] = (),
    *,
    personal: bool = False,
) -> Event:
    """`after` names the types of event that this one must follow in its subject's fold. Empty values are left out."""
    store, seen = indexes.store, indexes.events_of(after, personal=personal) if after else []
    kept = {key: value for key, value in data.items() if value not in (None, "")}
    event = new_event(
        kind, subject, kept, by=store.author or "unknown", now=now, seen=seen, source=store.access.source
    )
    files.write_text(
        store.own / OWN_LEDGER / event.name if personal else store.path(event.path), event_text(event)
    )
    return event
