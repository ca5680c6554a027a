"""Keeps a server's clones in step with their remotes, on a background thread."""

import logging
import random
import threading
from collections.abc import Sequence
from pathlib import Path

from hippo.crash_log import log_crash
from hippo.errors import HippoError
from hippo.index.view import run_with_view
from hippo.progress import ignore_progress
from hippo.server import replica
from hippo.store import Store

_POLL_SECONDS = 3
# Writes that come together make one commit.
_GATHER_SECONDS = 0.5


class Replicas(threading.Thread):
    """Syncs each clone every few seconds, and soon after a write."""

    def __init__(self, folders: Sequence[Path], home: Path, branch: str) -> None:
        super().__init__(daemon=True)
        self._folders, self._home, self._branch = folders, home, branch
        self._due, self._ending = threading.Event(), threading.Event()
        self._failures: dict[Path, str | None] = {}

    @property
    def is_enabled(self) -> bool:
        """Return whether the server was given a branch to sync with."""
        return bool(self._branch)

    def wake(self) -> None:
        """Start the next sync without waiting for the poll interval."""
        self._due.set()

    def is_failing(self, folder: Path) -> bool:
        """Return whether the clone's last sync failed."""
        return bool(self._failures.get(folder))

    def _exchange(self, folder: Path) -> None:
        """Sync one clone, and log when it starts or stops failing.

        Another replica may push between our fetch and our push, so a failure is retried once first.
        """
        failure = None
        for _ in range(2):
            try:
                run_with_view(
                    Store(folder, self._home),
                    ignore_progress,
                    lambda view: replica.sync_replica(view, self._branch),
                )
                failure = None
                break
            except HippoError as error:
                failure = f"{error.message}; {error.hint}"
            except Exception as error:
                log = log_crash(self._home, "the server's sync", error)
                failure = f"it failed inside hippo ({type(error).__name__})"
                if log:
                    failure += f"; the traceback is in {log}"
        if failure != self._failures.get(folder):
            logging.getLogger("hippo").warning(
                "%s: %s", folder.name, f"not in sync: {failure}" if failure else "in sync again"
            )
        self._failures[folder] = failure

    def run(self) -> None:
        """Sync every clone in a loop until `finish` is called."""
        while True:
            last = self._ending.is_set()
            self._due.clear()
            for folder in self._folders:
                self._exchange(folder)
            if last:
                return
            self._due.wait(_POLL_SECONDS)
            # The random part keeps two busy replicas from colliding in step.
            self._ending.wait(_GATHER_SECONDS * (1 + random.random()))

    def finish(self, seconds: float) -> None:
        """Stop the thread after one last sync, waiting up to `seconds` for it."""
        self._ending.set()
        self._due.set()
        self.join(seconds)
