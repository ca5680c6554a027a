"""The library. Each method mirrors a command, and its result has the keys of that command's JSON.

Parts are imported when first used, because imports are most of a command's time.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hippo import times
from hippo.progress import Progress, silent

if TYPE_CHECKING:
    from hippo.context.packing import Context
    from hippo.curation.anchoring import Verified
    from hippo.curation.commit import Committed
    from hippo.curation.lifecycle import NoteChange
    from hippo.curation.remember import Remembered
    from hippo.curation.settings import Configuration, SettingChange
    from hippo.curation.setup import Initialised
    from hippo.health.check.run import Checked
    from hippo.health.replay.report import HistoryReport
    from hippo.health.status import BrainStatus
    from hippo.history.learn import Learned, Started
    from hippo.history.where import Places
    from hippo.history.why import Story
    from hippo.installers.manage import Hooks
    from hippo.search.browse import Listing, ShownCommit, ShownNote
    from hippo.search.indexes import Indexes
    from hippo.search.recall import Recalled

Result = TypeVar("Result")


def _many(values: str | Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


class Brain:
    """One repository's memory.

    It keeps nothing open between calls, so each call sees the files and HEAD as they are then, and
    threads may share one. Every failure is a `HippoError`.
    """

    def __init__(self, _start: Path | None, _home: Path, _progress: Progress) -> None:
        self._start, self._home, self._progress = _start, _home, _progress

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> Brain:
        """`path` is any folder of a work tree; `home` stands in for `$HIPPO_HOME`.

        Long work calls `progress` with a label, the units done and the units in all.
        """
        start = None if path is None else Path(path).absolute()
        return cls(start, Path(home or os.environ.get("HIPPO_HOME") or "~/.hippo").expanduser(), progress)

    def _run(self, operation: Callable[[Indexes], Result]) -> Result:
        from hippo.search.indexes import with_indexes
        from hippo.store import Store

        return with_indexes(Store(self._start, self._home), self._progress, operation)

    def is_set_up(self) -> bool:
        return self._run(lambda indexes: indexes.store.set_up)

    def init(self, *, notes_dir: str | None = None, entry_note: str | None = None) -> Initialised:
        from hippo.curation.setup import init

        return self._run(lambda indexes: init(indexes.store, notes_dir, entry_note))

    def start(self) -> Started:
        from hippo.history.learn import start

        return self._run(lambda indexes: start(indexes, times.now()))

    def status(self) -> BrainStatus:
        from hippo.health.status import status

        return self._run(lambda indexes: status(indexes, times.now()))

    def config(self, key: str | None = None) -> Configuration:
        from hippo.curation.settings import show

        return self._run(lambda indexes: show(indexes.store, key))

    def configure(
        self,
        action: str,
        key: str,
        value: Any = None,
        *,
        confirm: Callable[[SettingChange], bool] | None = None,
    ) -> SettingChange:
        """`action` is set, unset, add or remove. `confirm` is shown the change before it is written."""
        from hippo.curation.settings import change

        return self._run(lambda indexes: change(indexes.store, action, key, value, confirm))

    def remember(
        self,
        text: str,
        *,
        title: str | None = None,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        error: bool = False,
        pin: bool = False,
        scope: str | None = None,
        personal: bool = False,
    ) -> Remembered:
        from hippo.curation.remember import Dictation, remember

        said = Dictation(text, title, _many(tags), _many(files), error, pin, scope, personal)
        return self._run(lambda indexes: remember(indexes, said, times.now()))

    def notes(
        self,
        *,
        statuses: Sequence[str] = ("current", "planned"),
        tags: Sequence[str] = (),
        scope: str | None = None,
        type: str | None = None,
        file: str | None = None,
        since: str | None = None,
        pinned: bool = False,
        personal: bool = False,
    ) -> Listing:
        from hippo.search.browse import list_notes
        from hippo.search.filters import typed_filters

        def operation(indexes: Indexes) -> Listing:
            filters = typed_filters(indexes.store, _many(statuses), _many(tags), scope, file, since)
            return list_notes(indexes, filters._replace(type=type, pinned=pinned), personal=personal)

        return self._run(operation)

    def show(self, id: str) -> ShownNote | ShownCommit:
        from hippo.search.browse import show

        return self._run(lambda indexes: show(indexes, id))

    def edit(self, id: str, editor: Callable[[Path], None]) -> NoteChange:
        """`editor` is given the note's file, and returns when it has been saved."""
        from hippo.curation.lifecycle import edit

        return self._run(lambda indexes: edit(indexes, id, editor))

    def forget(self, id: str, *, delete: bool = False) -> NoteChange:
        from hippo.curation.lifecycle import forget

        return self._run(lambda indexes: forget(indexes, id, times.now(), delete=delete))

    def restore(self, id: str) -> NoteChange:
        """`hippo forget --undo`."""
        from hippo.curation.lifecycle import restore

        return self._run(lambda indexes: restore(indexes, id, times.now()))

    def supersede(self, old: str, new: str) -> NoteChange:
        from hippo.curation.lifecycle import supersede

        return self._run(lambda indexes: supersede(indexes, old, new))

    def commit(self, message: str | None = None) -> Committed:
        from hippo.curation.commit import commit

        return self._run(lambda indexes: commit(indexes, message))

    def learn(
        self, *, days: int | None = None, all: bool = False, limit: int | None = None, dry_run: bool = False
    ) -> Learned:
        from hippo.history.learn import Request, learn

        return self._run(lambda indexes: learn(indexes, Request(days, all, limit, dry_run), times.now()))

    def recall(
        self,
        query: str,
        *,
        sources: Sequence[str] = ("notes", "history"),
        statuses: Sequence[str] = ("current", "planned"),
        tags: Sequence[str] = (),
        scope: str | None = None,
        file: str | None = None,
        since: str | None = None,
        limit: int = 10,
        budget: int = 4000,
        raw: bool = False,
        at: str | None = None,
        branches: bool = False,
    ) -> Recalled:
        from hippo.search.filters import typed_filters
        from hippo.search.recall import recall

        def operation(indexes: Indexes) -> Recalled:
            filters = typed_filters(indexes.store, _many(statuses), _many(tags), scope, file, since)
            return recall(
                indexes,
                query,
                _many(sources),
                filters,
                limit=limit,
                budget=budget,
                raw=raw,
                at=at,
                branches=branches,
            )

        return self._run(operation)

    def context(self, *, task: str | None = None, budget: int | None = None) -> Context:
        from hippo.context.block import context

        return self._run(lambda indexes: context(indexes, task, budget, times.now()))

    def brief(self, task: str, *, budget: int | None = None) -> Context:
        from hippo.context.block import brief

        return self._run(lambda indexes: brief(indexes, task, budget, times.now()))

    def why(self, place: str, *, limit: int = 20) -> Story:
        """`place` is `PATH` or `PATH:A-B`."""
        from hippo.history.why import why

        return self._run(lambda indexes: why(indexes, place, limit))

    def where(self, query: str, *, limit: int = 5) -> Places:
        from hippo.history.where import where

        return self._run(lambda indexes: where(indexes.commits, query, limit))

    def check(
        self,
        *,
        staged: bool = False,
        range: str | None = None,
        strict: bool = False,
        fix: bool = False,
        only: Sequence[str] = (),
    ) -> Checked:
        from hippo.health.check.run import Request, check

        return self._run(
            lambda indexes: check(indexes, Request(staged, range, strict, fix, _many(only)), times.now())
        )

    def check_commit(self, message_file: str | os.PathLike[str]) -> Checked:
        """`hippo hooks run`: what is staged, with the message that git gives to a commit-msg hook."""
        from hippo.health.check.run import Request, check

        request = Request(staged=True, message_file=Path(message_file))
        return self._run(lambda indexes: check(indexes, request, times.now()))

    def verify(self, id: str, *, files: Sequence[str] = ()) -> Verified:
        from hippo.curation.anchoring import verify

        return self._run(lambda indexes: verify(indexes, id, _many(files), times.now()))

    def hooks(self, action: str, targets: Sequence[str] = (), *, source: str | None = None) -> Hooks:
        """`action` is install, uninstall or status. The targets are git, github and gitlab."""
        from hippo.installers.manage import manage

        return self._run(lambda indexes: manage(indexes, action, _many(targets), source))

    def eval_history(self, *, fixes: int = 100, commits: int = 500) -> HistoryReport:
        from hippo.health.replay.report import replay_history

        return self._run(lambda indexes: replay_history(indexes, fixes, commits))
