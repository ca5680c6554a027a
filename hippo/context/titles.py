"""Lists the titles of the team's written notes, so that an agent can match a paraphrase that keywords miss."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice, tee

from hippo.context.budget import Part
from hippo.index.database import read_transaction
from hippo.index.note_index import WrittenNote
from hippo.index.view import View
from hippo.ledger.format import strength
from hippo.ledger.format.strength import NoteStats
from hippo.notes.format.note import Note, Status
from hippo.safe_text import one_line
from hippo.search.disputes import Dispute, find_disputes
from hippo.search.standings import use_log

_NAME = "the titles of the team's notes"
_HEADING = "## Titles of the team's notes\n`hippo show ID` reads one, by the id in brackets."
_MAX_TITLE = 120
_SHORTEST_LINE = len("- a [b]\n")


def _strength(note: WrittenNote, stats: NoteStats, half_life_days: int, now: datetime) -> float:
    """Return a note's strength, as recall computes it.

    Dating a note by its last commit would need the whole history indexed, so one that has no date and was
    never used counts as half faded.
    """
    last_used = max(stats.used, note.time or "")
    if not (last_used or note.pinned):
        return stats.ceiling * strength.FADING
    days = None if note.pinned else strength.half_life(half_life_days, stats, error=note.error)
    return strength.compute_strength(last_used, days, stats, now)


def _stats_by_row(view: View, standings: Mapping[str, NoteStats]) -> dict[int, NoteStats]:
    """Return the stats of the notes that have any, from the ledger and from this clone's own recalls."""
    recalled = use_log(view.store, personal=False).latest()
    local = {name: NoteStats(f"{at[:19]}Z") for name, at in recalled.items()}
    found: dict[int, list[NoteStats]] = {}
    for by_name in (standings, local):
        for name, row in view.team.rows_named(by_name):
            found.setdefault(row, []).append(by_name[name])
    return {row: strength.sum_stats(parts) for row, parts in found.items()}


def _line(view: View, note: Note, disputes: Sequence[Dispute] = ()) -> str:
    labels = [one_line(note.id, 300)]
    if note.status == Status.PLANNED:
        labels.append("planned")
    if view.is_stale(note):
        labels.append("stale")
    labels += [f"contradicted by {one_line(dispute.other.id, 300)}" for dispute in disputes]
    return f"- {one_line(note.title, _MAX_TITLE)} [{'; '.join(labels)}]"


def _more(count: int) -> list[str]:
    return [f"{count:,} more do not fit here; `hippo recall QUERY` searches them all."] if count else []


def _size(lines: list[str]) -> int:
    """Return the printed size of the lines in bytes, with a line end for each."""
    return sum(Part(_NAME, line).size + 1 for line in lines)


def _disputes_among(view: View, notes: Sequence[Note]) -> dict[str, list[Dispute]]:
    """Return the disputes of those notes that contradict another of them. Searching for each would be slow."""
    from hippo.notes.format.claims.pairs import find_pairs, recorded_pairs

    pairs = [*find_pairs(notes), *recorded_pairs(notes)]
    return find_disputes(view, [note.path for pair in pairs for note in (pair.one, pair.other)])


def _fitting(lines: Iterable[str], total: int, room: int) -> list[str]:
    """Return the first lines that fit in the room, beside the heading and the count of the rest."""
    kept, used = list[str](), _size([_HEADING])
    for line in lines:
        used += _size([line])
        if used + _size(_more(total - len(kept) - 1)) > room:
            break
        kept.append(line)
    return kept


def title_parts(view: View, given: Collection[Note], room: int, now: datetime) -> list[Part]:
    """Return a part of at most `room` bytes that lists the strongest notes and counts the rest.

    Mined lessons, notes with a credential and those in `given` are left out. With no title, there is no part.
    """
    standings, left_out = view.events.all_standings(), {note.path for note in given}
    with read_transaction(view.team.db):
        stats, half_life_days = _stats_by_row(view, standings), view.store.settings.half_life_days
        total = view.team.count_written(left_out)
        notes = view.team.written(left_out, stats, max(room // _SHORTEST_LINE, 0))
        notes.sort(key=lambda note: -_strength(note, stats.get(note.row, NoteStats()), half_life_days, now))
        tried, loaded = tee(view.team.at(note.row) for note in notes)
        count = len(_fitting((_line(view, note) for note in tried), total, room))
        listed = list(islice(loaded, count))
    disputes = _disputes_among(view, listed)
    lines = _fitting((_line(view, note, disputes.get(note.path, ())) for note in listed), total, room)
    return [Part(_NAME, "\n".join([_HEADING, *lines, *_more(total - len(lines))]))] if lines else []
