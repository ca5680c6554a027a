"""Keeps the hooks from waiting for the indexes of the history.

A hook refreshes them for a second or two, which is enough after a pull or a checkout. In a new clone it leaves
the rest to a background process, and answers from what is ready.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hippo.detached import start_detached
from hippo.errors import HippoError
from hippo.git import objects
from hippo.index import registry
from hippo.index.code_index import CodeIndex
from hippo.index.commit_details import CommitDetails
from hippo.index.commit_index import CommitIndex
from hippo.index.database import Index
from hippo.index.view import View, run_with_view
from hippo.progress import ignore_progress
from hippo.store import Store

if TYPE_CHECKING:
    from hippo.guard.fix_index import FixIndex
    from hippo.history.fix_lines import FixLines

FOR_TASKS = ("commits", "code", "details")
FOR_EDITS = ("commits", "code", "details", "lines")
FOR_CHECKS = ("commits", "code", "fixes")
_ALL = ("commits", "code", "details", "lines", "fixes")
_LOCK = "warm-up.lock"


class HistoryIndexes:
    """Opens the indexes of the history without refreshing them. Each is named by its attribute."""

    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def commits(self) -> CommitIndex:
        return self._view.unrefreshed_commits(self._view.store.repo)

    @cached_property
    def code(self) -> CodeIndex:
        return CodeIndex(self._view.connect(registry.CODE), self._view.store.repo, self._view.progress)

    @cached_property
    def details(self) -> CommitDetails:
        return CommitDetails(self.commits, self._view.progress)

    @cached_property
    def lines(self) -> "FixLines":
        from hippo.history.fix_lines import FixLines

        return FixLines(self._view.connect(registry.LINES), self.commits, self._view.progress)

    @cached_property
    def fixes(self) -> "FixIndex":
        from hippo.guard.fix_index import FixIndex

        return FixIndex(self._view, self.commits)

    def _named(self, names: Sequence[str]) -> Iterator[Index]:
        return (getattr(self, name) for name in names)

    def refresh(self, names: Sequence[str] = _ALL) -> None:
        """Bring these indexes wholly up to date, in order."""
        for index in self._named(names):
            index.refresh()

    def without_downloads(self, names: Sequence[str] = _ALL) -> list[str]:
        """Return those of these indexes that can be refreshed unasked.

        In a partial clone, an index that would download the history is left for a command to begin.
        """
        repo = self._view.store.repo
        if objects.downloads_trees(repo) and not self.commits.is_begun():
            return []
        if "fixes" in names and objects.downloads_on_demand(repo):
            from hippo.guard.fix_index import has_fix_index

            if not has_fix_index(self._view):
                return [name for name in names if name != "fixes"]
        return list(names)

    def are_fresh(self, *names: str) -> bool:
        """Tell whether these indexes are up to date, without doing any of the work."""
        return all(index.refresh(deadline=0) for index in self._named(names))

    def refresh_within(self, names: Sequence[str], seconds: float) -> bool:
        """Refresh these indexes for at most so long, and return whether they are up to date.

        If they are not, a background process goes on with the work.
        """
        if self.are_fresh(*names):
            return True
        store = self._view.store
        allowed = self.without_downloads(names) if _can_warm_up(store) else []
        if allowed and not _finishes_within(lambda: _refresh_apart(store, allowed), seconds):
            with suppress(OSError):
                start_detached("hippo.context", store.home, store.repo.root)
        return self.are_fresh(*names)


def _can_warm_up(store: Store) -> bool:
    """Tell whether the indexes can be written, and no background process is at them already."""
    with warm_up_lock(store) as is_free:
        return is_free


def _refresh_apart(store: Store, names: Sequence[str]) -> None:
    """Refresh indexes on connections of this thread's own. What fails here is left as not ready."""
    with suppress(HippoError):
        run_with_view(store, ignore_progress, lambda view: HistoryIndexes(view).refresh(names))


def _finishes_within(work: Callable[[], None], seconds: float) -> bool:
    """Run the work in a thread, since git or another writer may hold it up, and wait for it only so long."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()


@contextmanager
def warm_up_lock(store: Store) -> Iterator[bool]:
    """Try to take the lock that the background process holds, and yield whether that worked."""
    import filelock

    lock = filelock.FileLock(Path(store.repo.git_dir, "hippo", _LOCK), blocking=False)
    # filelock.Timeout is an OSError, as is the failure to write in a read-only clone.
    with suppress(OSError):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()
