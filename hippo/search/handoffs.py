"""Names and finds the handoffs that recall cites, and limits how many of them one recall gives."""

from collections.abc import Iterable, Iterator

from hippo.errors import HippoError
from hippo.index.view import View
from hippo.safe_text import one_line
from hippo.search.ranking import Match
from hippo.sessions.format.record import Record

ID_PREFIX = "handoff:"
_HITS_PER_HANDOFF = 5


def handoff_title(record: Record) -> str:
    """Return a line that says whose handoff it is, on which branch and for which task."""
    title = f"Handoff from {record.by or record.agent}"
    if record.branch:
        title += f" on {record.branch}"
    if "handoff" in record.derived:
        title += ", derived from the last reply"
    return one_line(f"{title}: {record.task}" if record.task else title)


def find_handoff(view: View, typed: str) -> Record:
    """Return the record whose id, or a unique start of it, follows `handoff:`, or raise an error."""
    prefix = typed.strip().removeprefix(ID_PREFIX)
    records = view.handoffs.find_by_prefix(prefix, with_waiting=view.store.access.private) if prefix else []
    if exact := [record for record in records if record.id == prefix]:
        return exact[0]
    if len(records) > 1:
        raise HippoError(f"{typed!r} is ambiguous: it fits {len(records)} handoffs", "give more of the id")
    if not records:
        raise HippoError(f"no handoff has the id {typed!r}", "`hippo recall QUERY` gives their ids")
    return records[0]


def drop_surplus_handoffs(matches: Iterable[Match], limit: int) -> Iterator[Match]:
    """Yield the matches with only the best few handoffs: one for every five of `limit` hits, or one."""
    room = max(limit // _HITS_PER_HANDOFF, 1)
    for match in matches:
        if match.corpus.row_table != "handoffs":
            yield match
        elif room:
            room -= 1
            yield match
