"""A tombstone says that the team does not want something back, in any clone."""

from collections.abc import Iterable

from hippo.ledger.events import Event, fold

TOMBSTONE = "tombstone"
LIFTED = "tombstone-lifted"
TYPES = (TOMBSTONE, LIFTED)


def _bury(before: frozenset[str] | None, event: Event) -> frozenset[str]:
    listed = event.data.get("fingerprints")
    fingerprints = [item for item in listed if isinstance(item, str)] if isinstance(listed, list) else []
    return frozenset([event.subject, *fingerprints, *(before or ())])


def buried(events: Iterable[Event]) -> dict[str, frozenset[str]]:
    """For each subject whose tombstone stands, all the identities that it goes by."""
    return fold(events, {TOMBSTONE: _bury, LIFTED: lambda before, event: None})
