"""Implements `hippo learn`, which decides which commits are still to be mined and writes their lessons.

Each lesson names the HEAD that it was mined at, so every clone agrees on how far mining has got. That holds
only for a run that reached its end. The next run chooses as if an unfinished one had written nothing, and
then writes what is missing.
"""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from hippo import files, header, setup, times
from hippo.errors import HippoError
from hippo.history.candidates import CandidateJudge, LessonCandidate, Study
from hippo.history.graph import CommitGraph
from hippo.history.lesson_text import lesson_body, lesson_keys, lesson_title
from hippo.history.mined import MinedElsewhere, mined_by_dreams, note_learned
from hippo.history.overview import Overview
from hippo.history.provenance import Provenance, gather_provenance
from hippo.history.refresh import Refreshed, refresh_lessons
from hippo.history.selection import Selection
from hippo.history.unfinished import UnfinishedLessons
from hippo.index.commit_index import Commit
from hippo.index.view import View
from hippo.ledger.format import tombstones
from hippo.notes.exchange.documents import Documents, find_documents
from hippo.notes.format.folder import file_name
from hippo.notes.format.note import Note, Status, new_id
from hippo.sessions.ingest import Ingested, ingest

DEFAULT_LIMIT = 25
_WRITTEN_TOGETHER = 25


class LearnOptions(NamedTuple):
    """The options of `hippo learn`."""

    days: int | None = None
    all: bool = False
    limit: int | None = None
    dry_run: bool = False
    path: str | None = None
    """A folder or file to mine, as it was typed."""
    refresh: bool = False


@dataclass(frozen=True)
class Lesson:
    """A lesson that a run wrote, or in a dry run would write."""

    id: str | None
    path: str | None
    """Both are None in a dry run."""
    commit: str
    kind: str
    title: str
    text: str
    files: tuple[str, ...]
    introduced_by: str | None


@dataclass(frozen=True)
class Learned:
    """The result of `hippo learn`."""

    scanned: int = 0
    lessons: tuple[Lesson, ...] = ()
    retired: tuple[str, ...] = ()
    """Lessons whose commit has been reverted since they were written."""
    restored: tuple[str, ...] = ()
    known: int = 0
    """Lessons mined so far, these and forgotten ones included."""
    more: bool = False
    dry_run: bool = False
    warnings: tuple[str, ...] = ()
    rewritten: tuple[str, ...] = ()
    """Lessons that a refresh wrote again."""
    withdrawn: tuple[str, ...] = ()
    """Lessons that a refresh retired, since they would not be mined today."""


@dataclass(frozen=True)
class Started(Learned):
    """The result of `hippo start`: what was learned, created and ingested."""

    created: tuple[str, ...] = ()
    ingested: Ingested | None = None
    documents: tuple[Documents, ...] = ()
    overview: Overview = field(default_factory=Overview)


class LessonDraft(NamedTuple):
    """A lesson that is ready to be saved."""

    commit: Commit
    name: str
    """Its path inside the notes folder."""
    text: str


def start(view: View, now: datetime, *, transcripts: bool) -> Started:
    """Set the brain up and mine the history. With `transcripts`, also ingest the agents' sessions."""
    started = replace(_set_up_and_learn(view, now), documents=tuple(find_documents(view)))
    if not transcripts:
        return started
    ingested = ingest(view, now)
    return replace(started, ingested=ingested, warnings=started.warnings + ingested.warnings)


def _set_up_and_learn(view: View, now: datetime) -> Started:
    made = setup.init(view.store)
    if view.store.repo.head is None:
        empty = "this repository has no commits yet; run `hippo learn` when it has some"
        return Started(created=made.created, warnings=(*made.warnings, empty))
    learned = learn(view, LearnOptions(), now)
    return Started(**{**vars(learned), "warnings": made.warnings + learned.warnings}, created=made.created)


def learn(view: View, options: LearnOptions, now: datetime) -> Learned:
    """Write lessons for the best commits not yet mined, and retire or restore lessons after reverts."""
    if any(number is not None and number < 1 for number in (options.days, options.limit)):
        raise HippoError("days and limit must be 1 or more", "leave them out for the defaults")
    if options.days and options.all:
        raise HippoError("days and all contradict each other", "give one of them")
    store = view.store
    store.repo.require_head()
    folder = store.repo_path(options.path) if options.path else None
    if folder and not view.code.has(folder):
        raise HippoError(f"there is no folder or file {folder} here", "check the path")
    warnings = [] if options.dry_run else setup.ensure_set_up(store)
    warnings += view.warnings() + view.commits.warnings()
    graph, refreshed = CommitGraph(view.commits.all()), Refreshed()
    if options.refresh:
        old = [lesson for lesson in view.team.lessons() if _is_about(view, lesson, folder)]
        refreshed = refresh_lessons(view, old, graph, dry_run=options.dry_run)
    run = _Run(view, graph, options, folder, now, mined_by_dreams(store.repo))
    chosen, lessons = run.still_to_write(), list[Lesson]()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while batch := list(islice(chosen, _WRITTEN_TOGETHER)):
            origins = pool.map(lambda study: gather_provenance(store.repo, study, run.graph, run.cut), batch)
            traced = []
            for done, pair in enumerate(zip(batch, origins, strict=True), 1):
                view.progress(f"Tracing causes ({len(lessons):,} lessons written)", done, len(batch))
                traced.append(pair)
            lessons += run.write(traced)
    run.finish(lessons)
    retired, restored = run.follow_reverts()
    known = len(run.lessons) + run.deleted + len(lessons)
    return Learned(
        len(run.window),
        tuple(lessons),
        retired,
        restored,
        known,
        run.selection.more,
        options.dry_run,
        tuple(warnings),
        *refreshed,
    )


def draft_lessons(view: View, elsewhere: MinedElsewhere, now: datetime) -> list[LessonDraft]:
    """Return the lessons that a plain `hippo learn` would write for a view's history, and write none."""
    run = _Run(view, CommitGraph(view.commits.all()), LearnOptions(), None, now, elsewhere)
    return [
        run.draft(new_id(), study, gather_provenance(view.commits.repo, study, run.graph, run.cut))
        for study in run.still_to_write()
    ]


def _is_about(view: View, lesson: Note, folder: str | None) -> bool:
    """Tell whether a lesson cites a file that is now in the folder. With no folder, every lesson does."""
    paths = (path if view.code.has(path) else view.commits.later_name(path) for path in lesson.paths)
    return not folder or any(files.is_under(path, folder) for path in paths)


class _Run:
    """The state of one run of `hippo learn`."""

    def __init__(
        self,
        view: View,
        graph: CommitGraph,
        options: LearnOptions,
        folder: str | None,
        now: datetime,
        elsewhere: MinedElsewhere,
    ) -> None:
        self._view, self.graph, self._options, self._now = view, graph, options, now
        self.cut = view.commits.cut
        self._judge = CandidateJudge(view.commits, graph, folder)
        self._partial = bool(options.days or folder)
        """Whether the run weighs only a part of the history."""
        since = times.days_before(now, options.days).timestamp() if options.days else -math.inf
        self.window = [
            commit
            for commit in graph.commits
            if commit.committed >= since and (not folder or self._judge.concerns(commit))
        ]
        self.lessons = view.team.lessons()
        self._unfinished = UnfinishedLessons(view.store.repo)
        unfinished = self._unfinished.ids()
        self._finished = [lesson for lesson in self.lessons if lesson.id not in unfinished]
        identities = {name for lesson in self.lessons for name in lesson.identities}
        tombstoned = tombstones.tombstoned(view.events.of_types(tombstones.TYPES))
        self._deleted = [names for names in tombstoned.values() if identities.isdisjoint(names)]
        self._elsewhere = elsewhere
        # A lesson that is on another branch, or was rejected there, takes a place as a forgotten one does.
        here = {sha for lesson in self.lessons for sha in lesson.commits}
        absent = (graph.by_sha[sha].identities for sha in elsewhere.commits - here if sha in graph.by_sha)
        self._absent = [names for names in absent if view.tombstoned.isdisjoint(names)]
        self.deleted = len(self._deleted)
        self.selection = Selection(
            self._judge.study,
            self._taken(self._finished),
            [lesson.paths[0] for lesson in self._finished if lesson.paths and lesson.status.active],
        )

    def _taken(self, lessons: Sequence[Note]) -> set[str]:
        """Return the identities that need no new lesson: those of these lessons and of forgotten ones."""
        taken = set(self._view.tombstoned).union(*self._absent)
        for lesson in lessons:
            # A change that was reverted and then made again by another commit is that commit's lesson.
            reverted = lesson.reverted_by is not None
            taken.update(name for name in lesson.identities if not (reverted and name.startswith("patch:")))
            taken.update(f"commit:{sha}" for sha in lesson.commits)
        return taken

    def _candidates(self, commits: Sequence[Commit]) -> Iterator[LessonCandidate]:
        for done, commit in enumerate(commits, 1):
            self._view.progress("Reading messages", done, len(commits))
            if found := self._judge.score(commit):
                yield found

    def _best(self, commits: Sequence[Commit], limit: int | None) -> Iterator[Study]:
        """Yield the best of these commits, up to the limit. None means no limit."""
        if limit is None or limit > 0:
            yield from self.selection.best(self._candidates(commits), limit)
        else:
            self.selection.more = self.selection.more or bool(commits)

    def still_to_write(self) -> Iterator[Study]:
        """Yield the chosen commits, except those whose lessons an unfinished run has written."""
        written = self._taken(self.lessons)
        return (study for study in self._chosen() if written.isdisjoint(study.identities))

    def finish(self, written: Sequence[Lesson]) -> None:
        """Mark this run's lessons as finished, along with those of the earlier runs that it completed."""
        if self._options.dry_run:
            return
        # A run over a few days or one folder completes no other, since it has not weighed the other commits.
        earlier = [lesson.id for lesson in self.lessons if not (self._partial and lesson.mined_at)]
        with self._view.store.lock():
            self._unfinished.remove([*earlier, *(lesson.id for lesson in written if lesson.id)])
            if not self._partial:
                note_learned(self._view.store.repo)

    def _chosen(self) -> Iterator[Study]:
        """Yield the best of the new commits, then of the rest while the brain is under the limit."""
        limit = self._options.limit or (None if self._options.all else DEFAULT_LIMIT)
        if limit is None:
            yield from self._best(self.window, None)
            return
        inside = {name for commit in self.window for name in commit.identities}
        counted = [
            lesson.identities
            for lesson in self._finished
            if (self._partial or lesson.mined_at) and self._takes_a_place(lesson)
        ]
        existing = sum(
            not self._partial or not inside.isdisjoint(names)
            for names in chain(counted, self._deleted, self._absent)
        )
        if self._options.all:
            yield from self._best(self.window, limit - existing)
            return
        covered = self._covered() if not self._partial else set()
        fresh = list(self._best([c for c in self.window if covered and c.sha not in covered], limit))
        yield from fresh
        rest = [commit for commit in self.window if not covered or commit.sha in covered]
        yield from self._best(rest, limit - existing - len(fresh))

    def _takes_a_place(self, lesson: Note) -> bool:
        """Tell whether a lesson counts towards the limit. One that nobody is given any more makes room."""
        if lesson.status.active:
            return not self._view.has_lapsed(lesson)
        forgotten = not self._view.tombstoned.isdisjoint(lesson.identities)
        return forgotten or not lesson.unowned

    def _covered(self) -> set[str]:
        """Return the commits that an earlier run has already considered."""
        marks = {lesson.mined_at: lesson.created or "" for lesson in self._finished if lesson.mined_at}
        covered = self.graph.ancestors(
            {mark for mark in (*marks, *self._elsewhere.heads) if mark in self.graph.by_sha}
        )
        # Where a rebase or squash took that HEAD away, the date of the run has to stand in for it.
        latest = max(
            (created for mark, created in marks.items() if mark not in self.graph.by_sha), default=""
        )
        return covered | {
            c.sha for c in self.graph.commits if latest and times.iso_from_epoch(c.authored) <= latest
        }

    def write(self, traced: Sequence[tuple[Study, Provenance]]) -> list[Lesson]:
        """Write a batch of lessons under the store's lock, skipping any that exist by now."""
        view = self._view
        with nullcontext() if self._options.dry_run else view.store.lock():
            # Another run may have written some of these while this one was reading.
            view.reread()
            taken = self._taken(view.team.lessons())
            new = {
                new_id(): (study, origin) for study, origin in traced if taken.isdisjoint(study.identities)
            }
            if not self._options.dry_run:
                self._unfinished.add(new.keys())
            return [self._write(note_id, study, origin) for note_id, (study, origin) in new.items()]

    def _write(self, note_id: str, study: Study, origin: Provenance) -> Lesson:
        commit, title = study.commit, lesson_title(study)
        body, paths = lesson_body(study, origin), tuple(study.places)
        cause = origin.introduced_by.sha if origin.introduced_by else None
        if self._options.dry_run:
            return Lesson(None, None, commit.sha, study.kind, title, body, paths, cause)
        draft = self.draft(note_id, study, origin)
        path = self._view.team.folder.create(draft.name, draft.text)
        return Lesson(note_id, path, commit.sha, study.kind, title, body, paths, cause)

    def draft(self, note_id: str, study: Study, origin: Provenance) -> LessonDraft:
        """Return the name and the text of a commit's lesson."""
        body = lesson_body(study, origin)
        repeats_reverted = any(
            lesson.reverted_by and study.patch in lesson.fingerprints for lesson in self.lessons
        )
        keys = {
            "id": note_id,
            "type": "lesson",
            **lesson_keys(study, origin, body, with_patch=not repeats_reverted),
            "created": times.iso(self._now),
            "mined_at": None if self._partial else self._view.commits.repo.head,
        }
        name = f"lessons/{file_name(lesson_title(study), note_id)}"
        return LessonDraft(study.commit, name, header.compose(keys, body))

    def follow_reverts(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Retire the lessons whose commit is reverted, and restore those whose revert was itself undone.

        Returns the retired and the restored ids. Every clone makes the same edit, so that two teammates'
        edits merge.
        """
        retired, restored = [], []
        for lesson in self.lessons:
            commit = self.graph.find_by_identity(lesson.identities)
            revert = self.graph.reverted_by.get(commit.sha) if commit else None
            if revert and lesson.status.active:
                self._set_keys(lesson, {"status": Status.RETIRED.value, "reverted_by": revert.sha})
                retired.append(lesson.id)
            elif (
                commit
                and not revert
                and lesson.reverted_by
                and self._view.tombstoned.isdisjoint(lesson.identities)
            ):
                self._set_keys(lesson, {"status": None, "reverted_by": None})
                restored.append(lesson.id)
        return tuple(retired), tuple(restored)

    def _set_keys(self, lesson: Note, changes: dict[str, object]) -> None:
        if not self._options.dry_run:
            with self._view.store.lock():
                for path in (lesson.path, *lesson.twins):
                    self._view.team.folder.set_keys(path, changes)
