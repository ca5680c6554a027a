"""The indexes that one operation uses, each opened and brought up to date on first use."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hippo import config
from hippo.errors import HippoError, cause
from hippo.git.versions import WORK_TREE, Version
from hippo.ledger import tombstones
from hippo.ledger.events import Event
from hippo.notes import staleness
from hippo.notes.folder import (
    Folder,
    personal_folder,
    project_folder,
    shared_folder,
    shared_start,
    team_folder,
)
from hippo.notes.note import Note
from hippo.notes.packed import PackedFolder
from hippo.progress import Progress
from hippo.search import commit_index, database, note_refresh, record_index
from hippo.search.commit_index import CommitIndex
from hippo.search.note_index import NoteIndex, PartOfIndex
from hippo.search.record_index import EventIndex
from hippo.store import Store

if TYPE_CHECKING:
    from hippo.search.conflict_index import Pair
    from hippo.search.session_index import SessionIndex
    from hippo.search.turns.index import TurnIndex
    from hippo.search.work_index import WorkIndex

Result = TypeVar("Result")

OWN_LEDGER = "ledger"
_MAX_WARNINGS = 8


class Indexes:
    def __init__(
        self, store: Store, progress: Progress, *, in_memory: bool = False, sharing: "Indexes | None" = None
    ) -> None:
        """What is opened here is closed with `sharing`, if that is given."""
        self.store = store
        self.progress = progress
        self._in_memory = in_memory
        self._open: dict[Path | int, sqlite3.Connection] = sharing._open if sharing else {}
        self.touched: set[Path] = sharing.touched if sharing else set()
        self.uses_turns = False
        self.repairs: list[str] = []
        """What had to be done to the index of transcripts before this operation could run."""

    def connect(self, path: Path, schema: str) -> sqlite3.Connection:
        if path not in self._open:
            self.touched.add(path)
            try:
                self._open[path] = database.connect(path, schema, in_memory=self._in_memory)
            except OSError:
                self._open[path] = database.connect(path, schema, in_memory=True)
        return self._open[path]

    def of_worktree(self, root: Path) -> "Indexes":
        store = Store(root, self.store.home, self.store.access)
        return Indexes(store, self.progress, in_memory=self._in_memory, sharing=self)

    def scratch(self, schema: str) -> sqlite3.Connection:
        """An empty index that lasts for this operation."""
        return self._open.setdefault(len(self._open), database.connect(None, schema, in_memory=True))

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _records(self) -> sqlite3.Connection:
        path = self.store.repo.git_dir / "hippo" / "records.sqlite"
        return self.connect(path, f"{note_refresh.SCHEMA};{record_index.SCHEMA}")

    @cached_property
    def events(self) -> EventIndex:
        self.store.path(config.LEDGER_DIR)
        return EventIndex(self._records(), self.store.repo.root, config.LEDGER_DIR)

    @cached_property
    def work(self) -> "WorkIndex":
        from hippo.search.work_index import WorkIndex

        return WorkIndex(self.events.db)

    @cached_property
    def own_events(self) -> EventIndex | None:
        """Those about personal and shared notes, which no committed record may name."""
        own = self.store.own
        if not (own / OWN_LEDGER).is_dir():
            return None
        return EventIndex(self.connect(own / "ledger.sqlite", record_index.SCHEMA), own, OWN_LEDGER)

    def ledger(self, *, personal: bool) -> EventIndex | None:
        return self.own_events if personal else self.events

    def events_of(self, types: Sequence[str], *, personal: bool) -> list[Event]:
        return ledger.of_types(types) if (ledger := self.ledger(personal=personal)) else []

    @cached_property
    def sessions(self) -> "SessionIndex":
        from hippo.search.session_index import SessionIndex

        return SessionIndex(self._records(), self.store)

    @cached_property
    def turns(self) -> "TurnIndex":
        """It is not disposable, so it is never among `touched`."""
        from hippo.search.turns.database import for_reading
        from hippo.search.turns.index import TurnIndex

        self.uses_turns = private = self.store.access.private
        db = self._open.setdefault(len(self._open), for_reading(self.store.home if private else None))
        return TurnIndex(db, self.store.user.exclude_roots, withheld=not private)

    @cached_property
    def buried(self) -> frozenset[str]:
        """Every identity that a standing tombstone names."""
        return tombstones.marks(self.events.of_types(tombstones.TYPES))

    @cached_property
    def team(self) -> NoteIndex:
        folder = team_folder(self.store)
        note_refresh.refresh(self._records(), folder, self.buried, self.progress)
        return NoteIndex(self._records(), folder)

    @cached_property
    def personal(self) -> NoteIndex | None:
        """Indexed in the user's home, so that no word of it enters a repository's folder."""
        return self._at_home(personal_folder(self.store), "personal") if self.store.access.private else None

    @cached_property
    def own_buried(self) -> frozenset[str]:
        return tombstones.marks(self.events_of(tombstones.TYPES, personal=True))

    def _at_home(self, folder: Folder, name: str) -> NoteIndex | None:
        if not (folder.root / folder.directory).is_dir():
            return None
        db = self.connect(self.store.own / f"{name}.sqlite", note_refresh.SCHEMA)
        note_refresh.refresh(db, folder, self.own_buried, self.progress)
        return NoteIndex(db, folder)

    def shared_by(self, but: str) -> NoteIndex | None:
        """The projects that the caller may see, less the notes whose name starts with `but`."""
        folder, projects = shared_folder(self.store), self.store.access.projects
        if projects == frozenset() or not (whole := self._at_home(folder, "shared")):
            return None
        starts = [""] if projects is None else [f"{project_folder(project)}/" for project in projects]
        return PartOfIndex(
            whole, [folder.prefix + start for start in starts], folder.prefix + but, self.buried
        )

    @cached_property
    def shared(self) -> NoteIndex | None:
        """What other projects have shared. This one's own copies would only repeat its notes, or outlive them."""
        return self.shared_by(shared_start(self.store))

    @cached_property
    def packed(self) -> NoteIndex | None:
        """What the installed packs know."""
        repo = self.store.repo
        if not next((repo.root / config.PACKS_DIR).glob("*/notes"), None):
            return None
        db = self.connect(repo.git_dir / "hippo" / "packs.sqlite", note_refresh.SCHEMA)
        folder = PackedFolder(repo.root)
        note_refresh.refresh(db, folder, self.buried, self.progress)
        return NoteIndex(db, folder)

    @property
    def committed(self) -> list[NoteIndex]:
        """The notes that every teammate has."""
        return [self.team, *filter(None, [self.packed])]

    @property
    def notes(self) -> list[NoteIndex]:
        return [*self.committed, *filter(None, [self.personal, self.shared])]

    def conflicting(self, paths: Collection[str] | None) -> "list[tuple[NoteIndex, list[Pair]]]":
        """The pairs among the team's notes and among the personal ones; with `paths`, those that one of these is in."""
        from hippo.search.conflict_index import SCHEMA, ConflictIndex

        found = []
        for notes, folder in (
            (self.team, self.store.repo.git_dir / "hippo"),
            (self.personal, self.store.own),
        ):
            if notes and (paths is None or any(path.startswith(notes.folder.prefix) for path in paths)):
                pairs = ConflictIndex(
                    self.connect(folder / "claims.sqlite", SCHEMA), notes, self.progress
                ).pairs(paths)
                found += [(notes, pairs)] if pairs else []
        return found

    @cached_property
    def code(self) -> Version:
        """What anchors are held against."""
        return Version(self.store.repo, WORK_TREE)

    def is_stale(self, note: Note) -> bool:
        return staleness.is_stale(note, self.code)

    def holding(self, note: Note) -> NoteIndex:
        if note.personal:
            return (self.shared if note.shared else self.personal) or self.team
        return (self.packed if note.pack else None) or self.team

    def _history(self) -> sqlite3.Connection:
        return self.connect(self.store.repo.common_dir / "hippo" / "commits.sqlite", commit_index.SCHEMA)

    @cached_property
    def commits(self) -> CommitIndex:
        return CommitIndex(self._history(), self.store.repo, self.progress)

    def commits_at(self, sha: str) -> CommitIndex:
        """The history that another commit reaches. It is good until the next call."""
        if sha == self.store.repo.head:
            return self.commits
        return CommitIndex(self._history(), self.store.repo._replace(head=sha), self.progress, "other")

    def reread(self) -> None:
        """After a write, or after taking the lock: the next use looks at the files again."""
        for name in (
            "events",
            "work",
            "own_events",
            "buried",
            "own_buried",
            "team",
            "personal",
            "shared",
            "packed",
            "sessions",
            "turns",
        ):
            vars(self).pop(name, None)

    def problems(self) -> list[str]:
        found = [problem for index in self.notes for problem in index.problems()]
        return [*self.store.warnings(), *found, *self.events.broken().values()]

    def warnings(self) -> list[str]:
        """The problems, cut to what can go beside an answer."""
        problems = self.problems()
        if len(problems) > _MAX_WARNINGS:
            problems[_MAX_WARNINGS:] = [
                f"and {len(problems) - _MAX_WARNINGS} more; `hippo status` lists them"
            ]
        return problems


def with_indexes(store: Store, progress: Progress, operation: Callable[[Indexes], Result]) -> Result:
    """Runs the operation, and runs it again if an index fails it.

    A damaged index is rebuilt. One that cannot be written, as in an agent's sandbox, is kept in memory.
    Operations that write records are safe to repeat: each finds what it wrote and does not write it again.
    """
    failure: Exception | None = None
    repairs: list[str] = []
    for in_memory in (False, False, True):
        if failure and not in_memory and not database.is_damage(failure):
            continue
        indexes = Indexes(store, progress, in_memory=in_memory)
        indexes.repairs = repairs
        try:
            return operation(indexes)
        # SQLite quotes a damaged schema in its message, which then does not decode.
        except (sqlite3.Error, UnicodeDecodeError) as error:
            failure = error
        except UnicodeEncodeError:
            raise HippoError("the input is not valid UTF-8 text", "convert it to UTF-8") from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise HippoError(
                f"{place}{cause(error)}", "check the path, its permissions and the free space"
            ) from None
        finally:
            indexes.close()
        if database.is_damage(failure) and indexes.uses_turns:
            from hippo.search.turns.salvage import repair

            repairs += repair(store.home)
        if database.is_damage(failure):
            for path in indexes.touched:
                database.discard(path)
    raise HippoError(
        f"the index cannot be built: {failure}",
        "check the free space, that $HIPPO_HOME can be written, and that Python's SQLite has FTS5",
    )
