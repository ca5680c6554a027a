"""Builds each note's card: its state, where it came from, and what it is linked to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from hippo import times
from hippo.dream.format.receipt import Receipt
from hippo.index.view import View
from hippo.ledger.format.events import VERIFIED, Event, sort_events
from hippo.ledger.format.strength import FADING
from hippo.notes.format import staleness
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.note import Note
from hippo.reports.dashboard.catalogue import Catalogue, Listed
from hippo.reports.dashboard.commits import ShownCommit, file_histories, show_commits
from hippo.reports.dashboard.forge import Forge
from hippo.reports.dashboard.markdown import Prose
from hippo.reports.dashboard.scrub import Scrub
from hippo.search.conflicts import Conflict
from hippo.search.strengths import Strength, Strengths

_MAX_COMMITS = 5


class Link(NamedTuple):
    """A relation from one note on the page to another."""

    kind: str
    """`links to`, `superseded by` or `contradicts`."""
    source: Listed
    target: Listed


class CitedFile(NamedTuple):
    """A file that a note cites, and whether the cited code has changed."""

    anchor: Anchor
    """The anchor with the file's present name, and its lines as they are numbered now."""
    changed: bool


@dataclass(frozen=True, slots=True)
class NoteCard:
    """Everything that the page shows about one note."""

    listed: Listed
    html: str
    strength: Strength
    flags: tuple[str, ...]
    """Its status unless that is current, and any of stale, overdue, fading, disputed and pinned."""
    places: tuple[CitedFile, ...]
    commits: tuple[ShownCommit, ...]
    """The commits that it cites. A lesson was mined from the first."""
    added: ShownCommit | None
    edited: ShownCommit | None
    """The commits that added its file and last edited it. A lesson that is as it was mined has neither."""
    verified: Event | None
    dreamed: Sequence[Receipt]
    outgoing: Sequence[Link]
    incoming: Sequence[Link]
    dangling: tuple[str, ...]

    @property
    def author(self) -> str:
        """Return who wrote the note or, for a lesson, its commit."""
        note = self.listed.note
        if note.mined:
            return self.commits[0].author
        return note.author or (self.added.author if self.added and not note.pack else "")

    @property
    def time(self) -> str:
        """Return when the note was written or, for a lesson, its commit was. It is empty if nothing says."""
        return self.listed.note.time or (self.added.time if self.added else "")


def links_of(catalogue: Catalogue, disputes: Sequence[Conflict]) -> list[Link]:
    """Return each link, supersession and contradiction between two notes on the page, once."""

    def found() -> Iterator[tuple[str, Listed | None, Listed | None]]:
        for entry in catalogue.entries:
            yield from (("links to", entry, catalogue.target(link, entry.note)) for link in entry.note.links)
            yield "superseded by", entry, catalogue.by_id.get(entry.note.superseded_by or "")
        for one, other in (conflict.paths for conflict in disputes):
            yield "contradicts", catalogue.at.get(one), catalogue.at.get(other)

    links = {(kind, a.key, b.key): Link(kind, a, b) for kind, a, b in found() if a and b and a is not b}
    return list(links.values())


class Cards:
    """Builds notes' cards from data that is indexed once for all of them."""

    def __init__(
        self,
        view: View,
        catalogue: Catalogue,
        links: Iterable[Link],
        receipts: Iterable[Receipt],
        forge: Forge,
        scrub: Scrub,
        now: datetime,
    ) -> None:
        self._view, self._catalogue, self._scrub = view, catalogue, scrub
        self._today, self._strengths = times.iso(now), Strengths(view, now)
        self._verified = {event.subject: event for event in sort_events(view.events.of_types([VERIFIED]))}
        self._outgoing: dict[str, list[Link]] = defaultdict(list)
        self._incoming: dict[str, list[Link]] = defaultdict(list)
        self._dreamed: dict[str, list[Receipt]] = defaultdict(list)
        for link in links:
            self._outgoing[link.source.key].append(link)
            self._incoming[link.target.key].append(link)
        for receipt in receipts:
            self._dreamed[receipt.note].append(receipt)
        self._locate = cache(view.locate)
        notes = [entry.note for entry in catalogue.entries]
        self._files = file_histories(view.commits, [note.path for note in notes if not note.as_mined])
        cited = [sha for note in notes for sha in note.commits[:_MAX_COMMITS]]
        wrote = {commit.sha for history in self._files.values() for commit in history if commit}
        self._commits = show_commits(view.commits, forge, [*cited, *wrote])

    def _places(self, note: Note) -> Iterator[CitedFile]:
        for anchor in note.files:
            if found := anchor if note.pack else self._locate(anchor):
                yield CitedFile(found, False)
            elif self._view.code.has(anchor.path):
                yield CitedFile(anchor, True)
            else:
                yield CitedFile(anchor._replace(path=self._view.commits.later_name(anchor.path)), True)

    def _html(self, note: Note) -> str:
        def resolve(link: str) -> str | None:
            target = self._catalogue.target(link, note)
            return target.address if target else None

        text = note.text
        return "" if text == note.title and not note.links else Prose(self._scrub, resolve).html(text)

    def card_for(self, entry: Listed) -> NoteCard:
        """Return the card of one note."""
        note = entry.note
        outgoing, incoming = self._outgoing.get(entry.key, ()), self._incoming.get(entry.key, ())
        added, edited = self._files.get(note.path, (None, None))
        strength, places = self._strengths.for_note(note), tuple(self._places(note))
        flags = {
            "planned": note.status == "planned",
            "disputed": any(link.kind == "contradicts" for link in (*outgoing, *incoming)),
            "stale": not note.pack and (bool(note.doubts) or staleness.is_stale(note, self._locate)),
            "overdue": bool(note.review_after and note.review_after < self._today),
            "fading": strength.value < FADING,
            "pinned": note.pinned,
        }
        wiki_links = (link for link in note.links if link.startswith("[["))
        return NoteCard(
            entry,
            self._html(note),
            strength,
            tuple(name for name, on in flags.items() if on) if note.status.active else (note.status.value,),
            places,
            tuple(self._commits[sha] for sha in note.commits[:_MAX_COMMITS]),
            self._commits[added.sha] if added else None,
            self._commits[edited.sha] if edited else None,
            self._verified.get(note.id),
            self._dreamed.get(note.path, ()),
            outgoing,
            incoming,
            tuple(link for link in wiki_links if not self._catalogue.target(link, note)),
        )
