"""Gives one request the indexes that its caller may see, each refreshed on first use."""

import re
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from hippo import config
from hippo.git.locate import Repo
from hippo.index import database, recovery, registry
from hippo.index.connections import Connections
from hippo.index.incoming import borrowed_files, incoming_events
from hippo.index.note_index import NoteIndex, PartOfIndex
from hippo.index.record_index import EventIndex, Overlay
from hippo.index.registry import IndexFile
from hippo.ledger.format import tombstones
from hippo.ledger.format.events import Event
from hippo.ledger.format.waiting import waiting_events
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.folder import (
    NoteFolder,
    is_note,
    personal_folder,
    project_folder,
    shared_folder,
    shared_prefix,
    team_folder,
)
from hippo.notes.format.note import PACK_NOTE, Note
from hippo.progress import Progress
from hippo.store import Store

if TYPE_CHECKING:
    from hippo.git.versions import Version
    from hippo.index.code_index import CodeIndex
    from hippo.index.commit_index import CommitIndex
    from hippo.index.handoff_index import HandoffIndex
    from hippo.index.ledger_index import WorkIndex
    from hippo.index.session_index import SessionIndex
    from hippo.index.turns.index import TurnIndex
    from hippo.notes.format.staleness import Citation

Result = TypeVar("Result")
AnyView = TypeVar("AnyView", bound="View")

OWN_LEDGER = "ledger"
_MAX_WARNINGS = 8
_QUICK_SECONDS = 0.1


def cached_until_reread(method: Callable[[AnyView], Result]) -> Callable[[AnyView], Result]:
    """Make a method of a view keep its result until the view's `reread` is called."""

    @wraps(method)
    def cached(view: AnyView) -> Result:
        if method not in view._cache:
            view._cache[method] = method(view)
        return cast("Result", view._cache[method])

    return cached


def kept_until_change(method: Callable[[AnyView], Result]) -> Callable[[AnyView], Result]:
    """Like `cached_until_reread`, but a server also hands the result to later requests, whoever sends them.

    So it must not depend on the caller's `Access`, nor on a file that `server/watched_paths.py` leaves out.
    """

    @wraps(method)
    def reused(view: AnyView) -> Result:
        if not (kept := view._kept):
            return method(view)
        # Asked at the first use, and not as the request began, so that a write sees what came before its lock.
        if method not in kept.indexes or not kept.is_current():
            kept.indexes[method] = method(view)
        return cast("Result", kept.indexes[method])

    return cached_until_reread(reused)


class Kept(Protocol):
    """Holds the indexes that a server's earlier requests have refreshed."""

    indexes: dict[object, Any]

    def is_current(self) -> bool:
        """Tell whether no file that they were made from has changed."""


class View:
    """Opens the indexes for one request. It holds nothing that the `Access` of its store may not see."""

    def __init__(
        self,
        store: Store,
        progress: Progress,
        connections: Connections,
        kept: Kept | None = None,
    ) -> None:
        """Open nothing yet. `kept` gains the indexes that this request refreshes."""
        self.store, self.progress, self.connections = store, progress, connections
        self._cache: dict[object, Any] = {}
        self._kept = kept
        self.uses_turns = False
        """Whether the index of transcripts has to be examined if the request fails."""
        self.will_search_history = False
        """Whether the history may as well be indexed while many notes are read."""
        self.repairs: list[str] = []
        """What had to be done to the index of transcripts before this request could run."""

    def connect(self, file: IndexFile) -> sqlite3.Connection:
        """Return the connection to a disposable file of the registry, without refreshing it."""
        return self.connections.open(file, self.store)

    def scratch(self, schema: str) -> sqlite3.Connection:
        """Return an empty index in memory that lasts for this request."""
        return self.connections.adopt(database.connect(None, schema, in_memory=True))

    def of_worktree(self, root: Path) -> "View":
        """Return the same caller's view of another work tree. It is closed with this one."""
        return View(Store(root, self.store.home, self.store.access), self.progress, self.connections)

    def reread(self) -> None:
        """Make the next use of an index look at the files again. Call it after a write or taking the lock."""
        self._cache.clear()

    def close(self) -> None:
        self.connections.end_request()

    @property
    @kept_until_change
    def events(self) -> EventIndex:
        """Return the index of the team's ledger, with the default branch's events and those that wait here."""
        self.store.path(config.LEDGER_DIR)
        db, repo = self.connect(registry.RECORDS), self.store.repo
        overlay = Overlay(repo, incoming_events(db, self.store), waiting_events(repo))
        return EventIndex(db, repo.root, config.LEDGER_DIR, overlay).refreshed()

    @property
    @cached_until_reread
    def work(self) -> "WorkIndex":
        """Return the index of tasks, directives, dispatches and reviews."""
        from hippo.index.ledger_index import WorkIndex

        return WorkIndex(self.events.db).refreshed()

    @property
    @cached_until_reread
    def own_events(self) -> EventIndex | None:
        """Return the index of events about personal and shared notes, which no committed record may name."""
        own = self.store.tenant_folder
        if not (own / OWN_LEDGER).is_dir():
            return None
        return EventIndex(self.connect(registry.PERSONAL_LEDGER), own, OWN_LEDGER).refreshed()

    def ledger(self, *, personal: bool) -> EventIndex | None:
        return self.own_events if personal else self.events

    def events_of(self, types: Sequence[str], *, personal: bool) -> list[Event]:
        """Return the events of these types from the personal ledger or from the team's."""
        ledger = self.ledger(personal=personal)
        return ledger.of_types(types) if ledger else []

    @property
    @cached_until_reread
    def sessions(self) -> "SessionIndex":
        """Return the index of session records."""
        from hippo.index.session_index import SessionIndex

        return SessionIndex(self.connect(registry.RECORDS), self.store).refreshed()

    @property
    @cached_until_reread
    def handoffs(self) -> "HandoffIndex":
        """Return the index of the handoffs in the team's session records."""
        from hippo.index.handoff_index import HandoffIndex

        return HandoffIndex(self.sessions.db).refreshed()

    @property
    @cached_until_reread
    def turns(self) -> "TurnIndex":
        """Return the index of transcripts. It is not disposable, so damage to it is salvaged."""
        from hippo.index.turns.database import open_for_reading
        from hippo.index.turns.index import TurnIndex

        self.uses_turns = private = self.store.access.private
        db = self.connections.adopt(open_for_reading(self.store.home if private else None))
        return TurnIndex(db, self.store.user.exclude_roots, withheld=not private)

    @property
    @kept_until_change
    def tombstoned(self) -> frozenset[str]:
        """Return every identity that a tombstone in force names."""
        return tombstones.tombstone_marks(self.events.of_types(tombstones.TYPES))

    @property
    @kept_until_change
    def team(self) -> NoteIndex:
        """Return the index of the team's notes."""
        settings = self.store.settings
        folder = self._with_borrowed(
            team_folder(self.store),
            lambda path: is_note(path, settings.notes_dir) and not settings.excludes_note(path),
        )
        return self._notes_in(folder, registry.RECORDS, self.tombstoned)

    def _borrowed_files(self, directory: str) -> dict[str, str | None]:
        return borrowed_files(self.connect(registry.RECORDS), self.store, directory)

    def _with_borrowed(self, own: NoteFolder, holds: Callable[[str], object]) -> NoteFolder:
        """Return the folder or, on a branch from before hippo, one with the default branch's notes over it."""
        if not (brain := self.store.borrowed):
            return own
        from hippo.notes.format.borrowed import BorrowedFolder

        blobs = {path: blob for path, blob in self._borrowed_files(own.directory).items() if holds(path)}
        return BorrowedFolder(own, self.store.repo, brain, blobs)

    @property
    @cached_until_reread
    def personal(self) -> NoteIndex | None:
        """Return the personal notes, if any. Their index is in the user's home, never in a repository."""
        if not self.store.access.private:
            return None
        folder = personal_folder(self.store)
        if not _exists(folder):
            return None
        return self._notes_in(folder, registry.PERSONAL, self.own_tombstoned)

    @property
    @cached_until_reread
    def own_tombstoned(self) -> frozenset[str]:
        """Return every identity that a tombstone in the personal ledger names."""
        return tombstones.tombstone_marks(self.events_of(tombstones.TYPES, personal=True))

    def _notes_in(self, folder: NoteFolder, file: IndexFile, tombstoned: Collection[str]) -> NoteIndex:
        return NoteIndex(self.connect(file), folder, tombstoned, self.progress, self._meanwhile).refreshed()

    def _meanwhile(self) -> AbstractContextManager[None]:
        if not self.will_search_history:
            return nullcontext()
        from hippo.index.history_process import indexing_history

        return indexing_history(self.unrefreshed_commits(self.store.repo), self.progress)

    def shared_by(self, but: str) -> NoteIndex | None:
        """Return the shared notes of the projects that the caller may see, except names that start with `but`."""
        projects = self.store.access.projects
        if projects == frozenset() or not _exists(shared_folder(self.store)):
            return None
        from hippo.index.shared_notes import CurrentCopies

        folder = CurrentCopies(self)
        whole = self._notes_in(folder, registry.SHARED, self.own_tombstoned)
        starts = [""] if projects is None else [f"{project_folder(project)}/" for project in projects]
        return PartOfIndex(
            whole, [folder.prefix + start for start in starts], folder.prefix + but, self.tombstoned
        )

    @property
    @cached_until_reread
    def shared(self) -> NoteIndex | None:
        """Return the notes that other projects have shared.

        This project's own copies are left out, since they would only repeat its notes, or outlive them.
        """
        return self.shared_by(shared_prefix(self.store))

    @property
    @kept_until_change
    def packed(self) -> NoteIndex | None:
        """Return the index of the installed packs' notes, if there are any."""
        repo = self.store.repo
        if not (
            any((repo.root / config.PACKS_DIR).glob("*/notes")) or self._borrowed_files(config.PACKS_DIR)
        ):
            return None
        from hippo.notes.format.packed import PackedFolder

        folder = self._with_borrowed(
            PackedFolder(repo.root),
            lambda path: re.fullmatch(PACK_NOTE, path) and is_note(path, config.PACKS_DIR),
        )
        return self._notes_in(folder, registry.PACKS, self.tombstoned)

    @property
    def committed(self) -> list[NoteIndex]:
        """Return the indexes of the notes that every teammate has."""
        return [self.team, *filter(None, [self.packed])]

    @property
    def notes(self) -> list[NoteIndex]:
        """Return every index of notes that the caller may see."""
        return [*self.committed, *filter(None, [self.personal, self.shared])]

    @cached_property
    def code(self) -> "Version":
        """Return the version of the code that anchors are checked against."""
        from hippo.git.versions import WORK_TREE, Version

        return Version(self.store.repo, WORK_TREE)

    def locate(self, anchor: Anchor) -> Anchor | None:
        """Return where an anchor's code is now, through renames, or None if it has changed or is gone."""
        from hippo.notes.format.staleness import locate_anchor

        if found := locate_anchor(anchor, self.code):
            return found
        if self.code.has(anchor.path) or not (commits := self._commits_if_quick):
            return None
        return locate_anchor(anchor._replace(path=commits.later_name(anchor.path)), self.code)

    def is_stale(self, note: "Note | Citation") -> bool:
        """Return whether code that a note cites here has changed or is gone. Pack notes are never stale."""
        if note.pack or not (note.files or note.doubts):
            return False
        if note.doubts:
            return True
        from hippo.notes.format import staleness

        return staleness.cites_here(note, self.code) and staleness.is_stale(note, self.locate)

    def has_lapsed(self, note: Note) -> bool:
        """Return whether a note is an unowned lesson whose code is gone. Such a lesson is given to no one."""
        return note.unowned and self.is_stale(note)

    def index_holding(self, note: Note) -> NoteIndex:
        """Return the index that holds this note."""
        if note.personal:
            return (self.shared if note.shared else self.personal) or self.team
        return (self.packed if note.pack else None) or self.team

    def unrefreshed_commits(self, repo: Repo, set_name: str = "") -> "CommitIndex":
        """Return the index of the history that `repo.head` reaches, without bringing it up to date."""
        from hippo.index.commit_index import CommitIndex

        return CommitIndex(self.connect(registry.COMMITS), repo, self.progress, set_name)

    @cached_property
    def commits(self) -> "CommitIndex":
        """Return the index of the history that HEAD reaches."""
        return self._history_of_head()

    @kept_until_change
    def _history_of_head(self) -> "CommitIndex":
        return self.unrefreshed_commits(self.store.repo).refreshed()

    @cached_property
    def _commits_if_quick(self) -> "CommitIndex | None":
        """Return `commits`, unless a long history is still to be indexed, which no hook can wait for."""
        if "commits" in vars(self):
            return self.commits
        commits = self.unrefreshed_commits(self.store.repo)
        return commits if commits.refresh(time.monotonic() + _QUICK_SECONDS) else None

    @cached_property
    def detailed_commits(self) -> "CommitIndex":
        """Return `commits`, after reading the changelog entries and test names that searches also match."""
        from hippo.index.commit_details import CommitDetails

        CommitDetails(self.commits, self.progress).refresh()
        return self.commits

    @cached_property
    def files(self) -> "CodeIndex":
        """Return the index of the files that HEAD holds."""
        from hippo.index.code_index import CodeIndex

        return CodeIndex(self.connect(registry.CODE), self.store.repo, self.progress).refreshed()

    def commits_at(self, sha: str) -> "CommitIndex":
        """Return the index of the history that another commit reaches. It is valid until the next call."""
        if sha == self.store.repo.head:
            return self.commits
        return self.unrefreshed_commits(self.store.repo._replace(head=sha), "other").refreshed()

    def problems(self) -> list[str]:
        """Return every problem with the settings, the notes and the events."""
        found = [problem for index in self.notes for problem in index.problems()]
        return [*self.store.warnings(), *found, *self.events.broken().values()]

    def warnings(self) -> list[str]:
        """Return the problems, cut to the few that fit beside an answer."""
        problems = self.problems()
        if len(problems) > _MAX_WARNINGS:
            problems[_MAX_WARNINGS:] = [
                f"and {len(problems) - _MAX_WARNINGS} more; `hippo status` lists them"
            ]
        return problems


def _exists(folder: NoteFolder) -> bool:
    return (folder.root / folder.directory).is_dir()


def run_with_view(store: Store, progress: Progress, operation: Callable[[View], Result]) -> Result:
    """Run the operation on a new view of the store, inside the error boundary."""
    return recovery.run(partial(View, store, progress), operation)
