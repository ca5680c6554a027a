"""The methods of `Brain` that write, list, rate, share, import and export notes."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hippo import files, times
from hippo.brain.base import Base, as_tuple
from hippo.errors import HippoError

if TYPE_CHECKING:
    from hippo.index.view import View
    from hippo.notes.anchor_updates import Verified
    from hippo.notes.changes import BrainChanges
    from hippo.notes.commit import Committed
    from hippo.notes.exchange.exporter import Export
    from hippo.notes.exchange.importer import Imported
    from hippo.notes.lifecycle import NoteChange
    from hippo.notes.ratings import Rated
    from hippo.notes.remember import Remembered
    from hippo.notes.resolve import Resolved
    from hippo.notes.share import Peers, Shared
    from hippo.search.browse import Listing
    from hippo.search.conflicts import Conflicts
    from hippo.undo.restore import Erased


class NoteMethods(Base):
    """Adds the note methods to `Brain`."""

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
        from dataclasses import replace

        from hippo.notes.remember import remember, with_related_notes

        def operation(view: View) -> Remembered:
            return remember(
                view,
                text,
                times.now(),
                title=title,
                tags=as_tuple(tags),
                places=as_tuple(files),
                error=error,
                pin=pin,
                scope=scope,
                personal=personal,
            )

        written = self._run(operation, anywhere=personal)
        if not written.created:
            return written
        try:
            return self._run(lambda view: with_related_notes(view, written), anywhere=personal)
        except HippoError as failure:
            # The note is stored, and a caller who saw an error would take it for lost.
            warning = f"the note was written, but not checked for conflicts: {failure.message}"
            return replace(written, warnings=(*written.warnings, warning))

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
        stale: bool = False,
    ) -> Listing:
        from hippo.index.filters import parse_filters
        from hippo.search.browse import list_notes

        def operation(view: View) -> Listing:
            filters = parse_filters(view.store, as_tuple(statuses), as_tuple(tags), scope, file, since)
            return list_notes(
                view, filters._replace(type=type, pinned=pinned), personal=personal, stale=stale
            )

        return self._run(operation, anywhere=personal and not stale)

    def edit(self, id: str, editor: Callable[[Path], None]) -> NoteChange:
        """`editor` is given the note's file, and returns when it has been saved."""
        from hippo.notes.lifecycle import edit

        return self._run(lambda view: edit(view, id, editor))

    def verify(self, id: str, *, files: Sequence[str] = ()) -> Verified:
        from hippo.notes.anchor_updates import verify

        return self._run(lambda view: verify(view, id, as_tuple(files), times.now()))

    def forget(self, id: str, *, delete: bool = False) -> NoteChange:
        from hippo.notes.lifecycle import forget

        return self._run(lambda view: forget(view, id, times.now(), delete=delete))

    def erase(self, id: str | None = None, *, vanished: bool = False) -> Erased:
        """`hippo forget --erase`. With `vanished` in place of an id, it erases the copies of all that has vanished."""
        from hippo.undo.restore import erase

        if vanished == (id is not None):
            raise HippoError("there must be one thing to erase", "give either an id or vanished=True")
        return self._run(lambda view: erase(view, id and id.strip(), times.now()))

    def diff(self, range: str | None = None) -> BrainChanges:
        """`range` is `A..B`. With none, the work tree is compared with HEAD."""
        from hippo.guard.scope import range_scope
        from hippo.notes.changes import describe_range, describe_work_tree

        def describe(view: View) -> BrainChanges:
            if range is None:
                return describe_work_tree(view)
            scope = range_scope(view.store.repo, range)
            return describe_range(view, scope.base, scope.version)

        return self._run(describe)

    def restore(self, id: str) -> NoteChange:
        """`hippo forget --undo`."""
        from hippo.notes.lifecycle import restore

        return self._run(lambda view: restore(view, id, times.now()))

    def supersede(self, old: str, new: str) -> NoteChange:
        from hippo.notes.lifecycle import supersede

        return self._run(lambda view: supersede(view, old, new))

    def commit(self, message: str | None = None, *, no_verify: bool = False) -> Committed:
        """Commit the pending brain files. One that holds a credential is left out, and named in `held_back`.

        With `no_verify`, the repository's pre-commit and commit-msg hooks do not run.
        """
        from hippo.git.cat_file import sharing_process
        from hippo.notes.commit import commit
        from hippo.undo.vanished import release_committed

        def commit_and_release(view: View) -> Committed:
            with sharing_process(view.store.repo):
                # What a commit writes on its way needs no second copy.
                with files.watch_changes():
                    result = commit(view, message, verify=not no_verify)
                if result.commit:
                    view.store.repo = view.store.repo._replace(head=result.commit)
                release_committed(view.store)
            return result

        return self._run(commit_and_release)

    def outcome(self, good: bool, ids: Sequence[str] = ()) -> Rated:
        """With no ids, it rates the notes of the last recall."""
        from hippo.notes.ratings import rate

        return self._run(lambda view: rate(view, good, as_tuple(ids), times.now()))

    def conflicts(self, *, all: bool = False) -> Conflicts:
        from hippo.search.conflicts import list_conflicts

        return self._run(lambda view: list_conflicts(view, resolved=all))

    def resolve(
        self,
        conflict: int,
        *,
        keep: str | None = None,
        forget: bool = False,
        reject_loser: bool = False,
        both: bool = False,
        reason: str | None = None,
    ) -> Resolved:
        from hippo.notes.resolve import resolve

        return self._run(
            lambda view: resolve(
                view,
                conflict,
                times.now(),
                keep=keep,
                forget=forget,
                reject=reject_loser,
                both=both,
                reason=reason,
            )
        )

    def share(self, id: str, *, force: bool = False, undo: bool = False) -> Shared:
        from hippo.notes.share import share, unshare

        if undo:
            return self._run(lambda view: unshare(view, id))
        return self._run(lambda view: share(view, id, times.now(), force=force))

    def peers(self) -> Peers:
        from hippo.notes.share import list_peers

        return self._run(list_peers, anywhere=True)

    def import_from(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        agents: bool = False,
        dry_run: bool = False,
        personal: bool = False,
    ) -> Imported:
        """With `personal`, every note goes to `$HIPPO_HOME`, and no repository is needed.

        With `agents` in place of a path, the agents' own memories of this project come as personal notes.
        """
        from hippo.notes.exchange.importer import import_from

        if agents == (path is not None):
            raise HippoError("an import needs one source", "give either a path or agents=True")
        source = None if path is None else Path(path)
        return self._run(
            lambda view: import_from(view, source, times.now(), dry_run=dry_run, personal=personal),
            anywhere=personal,
        )

    def export(self, *, personal: bool = False) -> Export:
        """With `personal`, your personal notes are in it too."""
        from hippo.notes.exchange.exporter import export

        return self._run(lambda view: export(view, times.now(), personal=personal), anywhere=personal)
