"""Computes each note's strength from the ledgers and from use that is not published yet."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo import times
from hippo.index.note_index import NoteFacts, NoteIndex
from hippo.index.view import View
from hippo.ledger.format import strength
from hippo.ledger.format.use import Use
from hippo.notes.format.note import PERSONAL_PREFIX, Note
from hippo.search.standings import StatsLookup, use_log
from hippo.store import Store


@dataclass(frozen=True)
class Strength:
    """Holds a note's strength and the figures that it follows from."""

    value: float
    half_life_days: float | None
    """None for a pinned note."""
    last_used: str | None
    good: int
    bad: int
    lost_conflicts: int


def log_recall(store: Store, notes: Sequence[tuple[str, str]], now: datetime) -> None:
    """Log that these notes, given by id and path, were recalled. An empty recall is logged too."""
    occasion, access = os.urandom(6).hex(), store.access
    for personal in (False, True):
        names = [name for name, path in notes if path.startswith(PERSONAL_PREFIX) == personal]
        if access.writes and (names or not personal):
            use = Use(occasion, times.iso(now, "milliseconds"), access.caller, names, True)
            use_log(store, personal=personal).add(use)


class Strengths:
    """Computes the strengths of notes at one moment. Create it before a read of the notes begins."""

    def __init__(self, view: View, now: datetime) -> None:
        self._view, self._now, self._standings = view, now, StatsLookup(view)
        self._local = {
            personal: use_log(view.store, personal=personal).latest() for personal in (False, True)
        }

    def _dates(self, notes: Sequence[Note | NoteFacts]) -> list[str]:
        """Return when each note was written. With no date it is as old as its last commit, on every clone alike."""
        undated = [note.path for note in notes if not (note.created or note.path.startswith(PERSONAL_PREFIX))]
        changed = self._view.commits.last_changed(undated) if undated else {}
        spelt = {seconds: times.iso_from_epoch(seconds) for seconds in set(changed.values())}
        return [note.created or (spelt[changed[note.path]] if note.path in changed else "") for note in notes]

    def _compute(
        self,
        note: Note | NoteFacts,
        written: str,
        ids: Sequence[str],
        standing: strength.NoteStats,
        *,
        error: bool,
    ) -> Strength:
        recalled = map(self._local[note.path.startswith(PERSONAL_PREFIX)].get, ids)
        base = self._view.store.settings.half_life_days
        last = max(standing.used, written, *(f"{at[:19]}Z" for at in recalled if at)) or None
        days = None if note.pinned else strength.half_life(base, standing, error=error)
        value = round(strength.compute_strength(last, days, standing, self._now), 4)
        return Strength(value, days and round(days, 1), last, *standing[1:])

    def for_note(self, note: Note) -> Strength:
        """Return the note's strength, with the figures that it follows from."""
        ids, error = self._view.index_holding(note).ids(note), note.type == "error" or "error" in note.tags
        (written,) = self._dates([note])
        return self._compute(note, written, ids, self._standings.for_note(note), error=error)


class BulkStrengths(Strengths):
    """Also computes the strengths of a whole index, for which it reads every standing first."""

    def __init__(self, view: View, now: datetime) -> None:
        super().__init__(view, now)
        ledgers = {personal: view.ledger(personal=personal) for personal in (False, True)}
        self._all = {
            personal: ledger.all_standings() if ledger else {} for personal, ledger in ledgers.items()
        }
        self._mentioned = {personal: {*self._all[personal], *self._local[personal]} for personal in ledgers}
        self._by_age: dict[tuple[int, int, int], float] = {}

    def for_many(self, index: NoteIndex, notes: Sequence[NoteFacts]) -> Iterator[float]:
        """Yield the strength of each of these notes of one index, and load only those that have twins."""
        personal = index.folder.prefix.startswith(PERSONAL_PREFIX)
        standings = self._all[personal]
        mentioned, by_age = self._mentioned[personal], self._by_age
        for note, written in zip(notes, self._dates(notes), strict=True):
            names, error = (note.id, note.text_key, note.twin_key), bool(note.error)
            if note.twins:
                yield self.for_note(index.at(note.row)).value
            elif not written or not mentioned.isdisjoint(names):
                standing = strength.sum_stats([standings[name] for name in set(names) if name in standings])
                yield self._compute(note, written, [note.id], standing, error=error).value
            else:
                # Notes that nobody has used or rated are equally strong at one age.
                alike = (self._now - datetime.fromisoformat(written)).days, note.pinned, error
                if alike not in by_age:
                    by_age[alike] = self._compute(note, written, [], strength.NoteStats(), error=error).value
                yield by_age[alike]
