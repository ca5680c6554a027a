"""Runs one operation for one caller, enforcing their permissions, their project and a deadline."""

import logging
import math
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import anyio

from hippo.brain import Brain
from hippo.crash_log import log_crash
from hippo.errors import HippoError
from hippo.ledger.format.predictions import base_rate
from hippo.progress import ignore_progress
from hippo.redact import WAIVER
from hippo.server.arguments import check_arguments
from hippo.server.expiring_lock import ExpiringLock
from hippo.server.operations import OPERATIONS, Operation, Values
from hippo.server.sync_thread import Replicas
from hippo.server.warm_workspace import WarmWorkspace
from hippo.store import Access

_DEFAULT_DEADLINE_MS = 120_000
# Python runs one thread at a time, so more would only starve the writer (benchmarks/server_load.py).
_READERS = 2
# Side by side, a write and a recall would each refresh the index after every change (benchmarks/server_load.py).
# So they take turns, but a write that waits for a slow commit holds up the recalls only this long.
_TURN_SECONDS = 0.5


class RequestRefused(HippoError):
    """Raised for a request that fails with a particular HTTP status."""

    def __init__(self, status: int, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.status = status


class Caller(NamedTuple):
    """Holds what the sender of a request may do, and in which projects."""

    access: Access
    folders: tuple[Path, ...]
    """The chosen project's folder, or all of the key's if a request to a shared server names none."""
    named: bool = True
    """False if a request to a shared server names no project."""


def number_from_env(name: str, default: float) -> float:
    """Return the non-negative number in an environment variable, or `default` if it is unset or blank."""
    try:
        if math.isfinite(value := float(os.environ.get(name, "").strip() or default)) and value >= 0:
            return value
    except ValueError:
        pass
    raise HippoError(f"{name} is {os.environ[name]!r}", "set it to a number; 0 turns it off")


def _without_waivers(given: Mapping[str, Any]) -> dict[str, Any]:
    """Take the waivers out of a client's text, since only a person may waive redaction.

    A space takes the place of each, so that the text around it cannot join into another.
    """
    return {
        name: sent.replace(WAIVER, " ") if isinstance(sent, str) else sent for name, sent in given.items()
    }


def _is_queued(operation: Operation) -> bool:
    """Tell whether a project runs this operation for one caller at a time."""
    return operation.writes or operation is OPERATIONS["recall"]


class Calls:
    """Runs operations on worker threads: one write and one recall at a time in each project, and a few other reads."""

    def __init__(self, home: Path, *, shared: bool = False, replicas: Replicas | None = None) -> None:
        self.home, self._shared, self._replicas = home, shared, replicas
        self._deadline = number_from_env("HIPPO_REQUEST_DEADLINE_MS", _DEFAULT_DEADLINE_MS) / 1000
        self._readers = anyio.CapacityLimiter(_READERS)
        self._queues: dict[tuple[Path, bool], anyio.CapacityLimiter] = {}
        self._turns: dict[Path, ExpiringLock] = {}
        self._workspaces: dict[Path, WarmWorkspace] = {}

    def offered(self, caller: Caller) -> dict[str, Operation]:
        """Return the operations that this caller may run, by name."""
        return {name: each for name, each in OPERATIONS.items() if not self._objection(name, each, caller)}

    def _owns_work_tree(self, caller: Caller) -> bool:
        """Return whether the served clone is one that the caller works in. Nobody works in a replica."""
        return caller.access.private and not (self._replicas and self._replicas.is_enabled)

    def _objection(self, name: str, operation: Operation, caller: Caller) -> RequestRefused | None:
        """Return the error that stops this caller from running the operation, or None."""
        if self._shared and not operation.when_shared:
            return RequestRefused(403, f"{name} is off on a shared server", "run it in a clone of your own")
        if operation.writes and not caller.access.writes:
            return RequestRefused(
                403, f"{name} writes, and this key is read-only", "ask for a key that may write"
            )
        if operation.needs_work_tree and not self._owns_work_tree(caller):
            return RequestRefused(
                403,
                f"{name} reads uncommitted work, and this server does not have yours",
                f"run `hippo {name}` in your own clone, or connect to `hippo mcp` there",
            )
        return None

    def _brain(self, folder: Path, access: Access) -> Brain:
        """Return the caller's brain, on the warm workspace that the project's callers share."""
        brain = Brain(folder, self.home, ignore_progress, access)
        brain._workspace = self._workspaces.setdefault(folder, WarmWorkspace(folder.absolute(), self.home))
        return brain

    def _run(self, operation: Operation, values: Values, caller: Caller) -> object:
        access = caller.access._replace(anywhere=caller.access.anywhere and not operation.needs_history)
        brains = [self._brain(folder, access) for folder in caller.folders]
        if not caller.named:
            return base_rate(
                values["class_tag"], [each for brain in brains for each in brain.predictions().predictions]
            )
        turns = self._turns.setdefault(caller.folders[0], ExpiringLock(_TURN_SECONDS))
        with turns.hold() if _is_queued(operation) else nullcontext():
            result: Any = operation.run(brains[0], values)
        if not self._replicas:
            return result
        if operation.writes:
            self._replicas.wake()
        # Whoever writes, or asks how things stand, must learn that the team is not getting it.
        should_warn = operation.writes or operation is OPERATIONS["status"]
        if should_warn and self._replicas.is_failing(caller.folders[0]) and hasattr(result, "warnings"):
            return replace(
                result,
                warnings=(*result.warnings, "this server is not in sync with its remote; its log says why"),
            )
        return result

    def _limiter(self, operation: Operation, folder: Path) -> anyio.CapacityLimiter:
        """Return the queue in which an operation waits for a thread.

        A project's writes wait in order, and not by polling its lock file. Its recalls have a queue too, so that
        they wait for no slow read, and do not take Python's lock from each other at every row.
        """
        if _is_queued(operation):
            return self._queues.setdefault((folder, operation.writes), anyio.CapacityLimiter(1))
        return self._readers

    async def call(self, name: str, given: Mapping[str, Any], caller: Caller) -> object:
        """Check and run an operation, and return its result. Any failure is raised as a HippoError."""
        if not (operation := OPERATIONS.get(name)):
            raise RequestRefused(
                404, f"there is no operation {name[:60]!r}", f"choose from {', '.join(self.offered(caller))}"
            )
        if refusal := self._objection(name, operation, caller):
            raise refusal
        if not caller.named and name != "predict_baserate":
            raise RequestRefused(
                400, "this server has several projects", "name one in the header X-Hippo-Project"
            )
        values = check_arguments(operation.arguments, _without_waivers(given) if operation.writes else given)
        if values.get("personal") and not caller.access.private:
            raise RequestRefused(403, "personal notes are not served to this key", "leave out personal")
        limiter = self._limiter(operation, caller.folders[0])
        try:
            with anyio.move_on_after(self._deadline or None):
                return await anyio.to_thread.run_sync(
                    self._run, operation, values, caller, abandon_on_cancel=True, limiter=limiter
                )
        except HippoError:
            raise
        except Exception as error:
            if log := log_crash(self.home, f"the server's {name}", error):
                logging.getLogger("hippo").error("%s failed; its traceback is in %s", name, log)
            else:
                logging.getLogger("hippo").exception("%s failed", name)
            raise RequestRefused(
                500, f"{name} failed inside hippo ({type(error).__name__})", "the server's log has the cause"
            ) from None
        raise RequestRefused(
            504,
            f"{name} passed its deadline of {self._deadline * 1000:g} ms, and may still finish",
            "try again, or raise HIPPO_REQUEST_DEADLINE_MS; 0 turns it off",
        )
