"""Lists notes, and shows one note, commit or handoff in full."""

import re
from dataclasses import dataclass

from hippo import times
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.search.handoffs import ID_PREFIX, find_handoff, handoff_title
from hippo.search.lookup import find_commit, find_note
from hippo.sessions.format.usage import note_use


@dataclass(frozen=True)
class NoteSummary:
    """Holds what a listing shows of one note."""

    id: str
    path: str
    title: str
    type: str
    status: str
    tags: tuple[str, ...]
    scope: str | None
    pinned: bool
    personal: bool
    time: str | None
    files: tuple[str, ...]
    commits: tuple[str, ...]
    shared: bool
    pack: str | None


@dataclass(frozen=True)
class Listing:
    """Holds the result of `hippo notes`."""

    notes: tuple[NoteSummary, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class ShownNote(NoteSummary):
    """Holds what `hippo show` gives for a note."""

    kind: str
    text: str
    anchors: tuple[str, ...]
    author: str | None
    review_after: str | None
    superseded_by: str | None
    twins: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class ShownCommit:
    """Holds what `hippo show` gives for a commit."""

    id: str
    kind: str
    title: str
    text: str
    time: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class ShownHandoff:
    """Holds what `hippo show` gives for a handoff."""

    id: str
    kind: str
    title: str
    text: str
    time: str
    files: tuple[str, ...]
    session: str
    agent: str


def _summary(note: Note) -> NoteSummary:
    return NoteSummary(
        note.id,
        note.path,
        note.title,
        note.type,
        note.status,
        note.tags,
        note.scope,
        note.pinned,
        note.personal,
        note.time,
        note.paths,
        note.commits,
        note.shared,
        note.pack,
    )


def list_notes(view: View, filters: Filters, *, personal: bool, stale: bool) -> Listing:
    """List the notes that pass the filters, newest first. `personal` and `stale` each keep only such notes."""
    if stale:
        # Staleness follows renames, which the index of commits knows.
        view.commits.refresh()
    passing = (note for index in view.notes for note in index.iterate(filters))
    notes = (
        note for note in passing if (note.personal or not personal) and (not stale or view.is_stale(note))
    )
    listed = sorted(map(_summary, notes), key=lambda note: note.time or "", reverse=True)
    return Listing(tuple(listed), tuple(view.warnings()))


def _show_handoff(view: View, typed: str) -> ShownHandoff:
    record = find_handoff(view, typed)
    return ShownHandoff(
        id=ID_PREFIX + record.id,
        kind="handoff",
        title=handoff_title(record),
        text=record.handoff,
        time=times.iso(times.parse_time(record.ended)),
        files=record.files,
        session=record.session,
        agent=record.agent,
    )


def show(view: View, typed: str) -> ShownNote | ShownCommit | ShownHandoff:
    """Return a note, commit or handoff in full, given any id that recall cites for one."""
    if typed.startswith(ID_PREFIX):
        return _show_handoff(view, typed)
    sha_like = re.fullmatch("[0-9a-f]{7,64}", typed) and not any(
        i.find_by_prefix("id", typed) for i in view.notes
    )
    if typed.startswith("commit:") or sha_like:
        commit = view.detailed_commits.at(find_commit(view, typed).n)
        time, paths = times.iso_from_epoch(commit.authored), tuple(view.commits.paths(commit))
        text = f"{commit.title}\n\n{commit.description}".strip()
        return ShownCommit(f"commit:{commit.sha}", "commit", commit.title, text, time, paths)
    note = find_note(view, typed)
    note_use(view.store, "shown", [] if note.personal else [note.id])
    return ShownNote(
        **vars(_summary(note)),
        kind="note",
        text=note.body,
        anchors=tuple(map(str, note.files)),
        author=note.author,
        review_after=note.review_after,
        superseded_by=note.superseded_by,
        twins=note.twins,
        warnings=tuple(problem for problem in view.problems() if problem.startswith(note.path)),
    )
