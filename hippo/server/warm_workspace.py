"""Keeps a repository's settings, connections and indexes between requests, until one of its files changes.

Only what every key may see is kept. Each request has its own store and view, which read personal notes,
shared notes, sessions and the code afresh, under that request's `Access`.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hippo.errors import HippoError
from hippo.index import recovery
from hippo.index.connections import Connections
from hippo.index.view import View
from hippo.index.workspace import Workspace
from hippo.server.watched_paths import add_repository
from hippo.store import Access, Store

if TYPE_CHECKING:
    from hippo.server.watcher import Watcher

Result = TypeVar("Result")

_RETRY_SECONDS = 60
_WATCH_ROUNDS = 3


@dataclass
class _Kept:
    """Holds what one request leaves for the next. It serves one request at a time."""

    is_current: Callable[[], bool]
    """Tells whether nothing has changed since before any of it was read."""
    connections: Connections = field(default_factory=lambda: Connections(lasting=True))
    indexes: dict[object, Any] = field(default_factory=dict)
    store: Store | None = None


class WarmWorkspace(Workspace):
    """Runs requests on what earlier ones opened. Where changes cannot be watched, it keeps nothing."""

    start: Path

    def __init__(self, start: Path, home: Path) -> None:
        super().__init__(start, home)
        self._lock = threading.RLock()
        self._watcher: Watcher | None = None
        self._is_watching = False
        self._retry_at = 0.0
        self._generation = 0
        self._idle: list[_Kept] = []

    def run(self, operation: Callable[[View], Result], access: Access | None = None) -> Result:
        """Run one request on a new view of what `access` may see, which starts with what was kept."""
        if not (kept := self._take()):
            return super().run(operation, access)
        store = self.store(access)
        if kept.store:
            store.take_repository_from(kept.store)

        def open_view(connections: Connections) -> View:
            is_first_try = connections is kept.connections
            return View(store, self.progress, connections, kept if is_first_try else None)

        try:
            result = recovery.run(open_view, operation, kept.connections)
        except BaseException:
            kept.connections.close()
            raise
        kept.store = store
        with self._lock:
            self._idle.append(kept)
        return result

    def _take(self) -> _Kept | None:
        """Return what was kept if it is still right, or else an empty start; None if nothing can be kept."""
        with self._lock:
            if not self._is_current(self._generation):
                self._generation += 1
                while self._idle:
                    self._idle.pop().connections.close()
                self._is_watching = self._watch()
            while self._idle:
                kept = self._idle.pop()
                if kept.is_current() and kept.connections.are_untouched():
                    return kept
                kept.connections.close()
            return _Kept(partial(self._is_current, self._generation)) if self._is_watching else None

    def _is_current(self, generation: int) -> bool:
        """Tell whether nothing has changed since the watching with this number began."""
        with self._lock:
            if self._watcher and self._watcher.has_changed():
                self._is_watching = False
            return self._is_watching and generation == self._generation

    def _watch(self) -> bool:
        """Watch the repository as it is now, and return whether every change from here on will be reported."""
        if sys.platform != "linux" or time.monotonic() < self._retry_at:
            return False
        from hippo.server.watcher import Watcher

        try:
            watcher = self._watcher = self._watcher or Watcher()
            # Settings say what to watch, so the list is sure only if they were watched before it was made.
            for _ in range(_WATCH_ROUNDS):
                watcher.has_changed()
                if watcher.watch(lambda watches: add_repository(watches, self.start, self.store())):
                    return True
        except HippoError:
            # There is no repository, or its settings are broken. The request itself says so if it matters.
            pass
        except OSError as error:
            if not self._retry_at:
                logging.getLogger("hippo").warning(
                    "%s cannot be watched, so every request checks its files: %s", self.start, error
                )
            if self._watcher:
                self._watcher.close()
            self._watcher, self._retry_at = None, time.monotonic() + _RETRY_SECONDS
        return False
