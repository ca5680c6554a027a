"""Lists the notes that are on the page, gives each an address, and resolves links and ids to them."""

import posixpath
from collections import Counter
from typing import NamedTuple
from urllib.parse import quote

from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format.links import link_name
from hippo.notes.format.note import Note, Status
from hippo.reports.dashboard.scrub import Scrub


class Listed(NamedTuple):
    """A note on the page."""

    note: Note
    key: str
    """The id of its HTML element. It is made from the note's id, so links to it survive a rebuild of the
    page.
    """

    @property
    def address(self) -> str:
        return f"#{self.key}"


class Catalogue:
    """The team's notes and the packs', whatever their status."""

    def __init__(self, view: View, scrub: Scrub) -> None:
        self.entries: list[Listed] = []
        self.at: dict[str, Listed] = {}
        """The entries by path, including the paths of each note's twins."""
        self.by_id: dict[str, Listed] = {}
        by_name: dict[str, Listed] = {}
        by_title: dict[str, Listed] = {}
        taken: Counter[str] = Counter()
        for index in view.committed:
            for note in sorted(index.select(Filters(tuple(Status))), key=lambda n: not n.status.active):
                key = f"note/{quote(scrub(note.id), errors='replace')}"
                taken[key] += 1
                entry = Listed(note, f"{key}:{taken[key]}" if taken[key] > 1 else key)
                self.entries.append(entry)
                for name in index.ids(note):
                    self.by_id.setdefault(name, entry)
                for path in (note.path, *note.twins):
                    self.at[path] = entry
                    for name in (index.folder.name_of(path), posixpath.basename(path)):
                        by_name.setdefault(link_name(name), entry)
                for title in (note.title, *note.aliases):
                    by_title.setdefault(link_name(title), entry)
        self._named = by_title | by_name | {link_name(name): entry for name, entry in self.by_id.items()}

    def target(self, link: str, source: Note) -> Listed | None:
        """Return the note on the page that a wiki link or a path in `source` points to, if any."""
        if link.startswith("[["):
            return self._named.get(link_name(link[2:-2]))
        path = link[1:] if link.startswith("/") else f"{posixpath.dirname(source.path)}/{link}"
        return self.at.get(posixpath.normpath(path))
