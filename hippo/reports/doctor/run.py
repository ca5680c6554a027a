"""Runs every check, so that none can hide another."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from hippo import files, times
from hippo.crash_log import log_crash, log_path
from hippo.errors import HippoError, describe_error
from hippo.git.cat_file import sharing_process
from hippo.git.locate import NoRepository
from hippo.git.runner import reusing_answers
from hippo.index.connections import Connections, Storage
from hippo.index.view import View
from hippo.install.survey import Survey
from hippo.progress import Progress
from hippo.reports.doctor import (
    contents,
    dream,
    programs,
    repository,
    schedule,
    sessions,
    settings,
    transcripts,
)
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.verdict import CheckBlocked, CheckStatus, Verdict, problem, unset, warn
from hippo.store import Store

_RECENT_CRASH_DAYS = 7


class Check(NamedTuple):
    """One check, under the name of its row."""

    name: str
    run: Callable[[DoctorContext], Verdict]
    anywhere: bool = False
    """Whether it also runs outside a repository."""


CHECKS = (
    Check("notes_dir", settings.check_folders, anywhere=True),
    Check("linter", contents.check_lint),
    Check("index", transcripts.check_index, anywhere=True),
    Check("parse failures", transcripts.check_parse_failures, anywhere=True),
    Check("unindexed files", transcripts.check_unindexed_files, anywhere=True),
    Check("sample tasks", settings.check_sample_tasks),
    Check("last report", dream.check_last_report),
    Check("last success", dream.check_last_success),
    Check("receipts", dream.check_receipts),
    Check("snapshots", dream.check_snapshots),
    Check("proposals", dream.check_proposals),
    Check("launchd", schedule.check_schedule),
    Check("sessions", sessions.check_handoffs),
    Check("session records", sessions.check_records),
    Check("model", programs.check_model, anywhere=True),
    Check("git", repository.check_git),
    Check("hooks", programs.check_hooks, anywhere=True),
    Check("packs", contents.check_packs),
)


@dataclass(frozen=True)
class CheckRow:
    """The outcome of one check."""

    check: str
    status: CheckStatus
    detail: str


@dataclass(frozen=True)
class Diagnosis:
    """The result of `hippo doctor`."""

    passed: bool
    """Whether no row is a problem."""
    checks: tuple[CheckRow, ...]


def _refusal(store: Store) -> HippoError | None:
    """Return why the repository cannot be opened, or None if it can."""
    try:
        _ = store.repo
    except HippoError as error:
        return error
    return None


def _without_repository(check: Check, refusal: HippoError) -> Verdict:
    """Return the verdict of a check that needs a repository when there is none, or raise `CheckBlocked`."""
    if isinstance(refusal, NoRepository) and files.find_program("git"):
        return unset(
            f"{refusal.message}; {refusal.hint}" if check.name == "git" else "there is no repository here"
        )
    if check.name == "git":
        return problem(refusal.message, refusal.hint)
    raise CheckBlocked(f"{refusal.message}; {refusal.hint}")


def _verdict(check: Check, ctx: DoctorContext) -> Verdict:
    """Run one check, and turn any error into a verdict."""
    try:
        if ctx.refusal and not check.anywhere:
            return _without_repository(check, ctx.refusal)
        return check.run(ctx)
    except CheckBlocked as reason:
        return Verdict(CheckStatus.WARN, f"not checked, because {reason}")
    except HippoError as error:
        return problem(f"not checked, because {error.message}", error.hint)
    except OSError as error:
        fault = f"not checked, because {error.filename or 'a file'} cannot be read: {describe_error(error)}"
        return problem(fault, "check the path and its permissions")
    # Doctor is run on states that nobody foresaw, and the other rows may explain this one.
    except Exception as error:
        log_crash(ctx.store.home, f"doctor's {check.name} check", error)
        fault = f"not checked, because of {type(error).__name__}: {error}"
        return problem(fault, "fix what the other rows report; if this stays, it is a fault in hippo")


def _recent_crash(store: Store, now: datetime) -> Verdict | None:
    """Return a warning if the crash log was written to recently."""
    log = log_path(store.home)
    try:
        written = log.stat().st_mtime
    except OSError:
        return None
    if written < times.days_before(now, _RECENT_CRASH_DAYS).timestamp():
        return None
    return warn(
        f"hippo met an unexpected error at {times.iso_from_epoch(written)}",
        f"its traceback is in {log}; report it, and delete the file to clear this",
    )


def run_checks(
    store: Store, installed: Survey, progress: Progress, now: datetime, *, ping: bool
) -> Diagnosis:
    """Run every check, or only the settings check if the settings do not load.

    The disposable indexes are copied, so that even they stay as they are.
    """
    refusal = _refusal(store)
    verdicts = {"config": settings.check_settings(store, in_repository=not refusal)}
    if verdicts["config"].status is not CheckStatus.PROBLEM:
        ctx = DoctorContext(
            View(store, progress, Connections(Storage.TEMPORARY)), installed, now, refusal, ping=ping
        )
        sharing = nullcontext() if refusal else sharing_process(store.repo)
        with ctx.transcripts, closing(ctx.view), reusing_answers(), sharing:
            verdicts |= {check.name: _verdict(check, ctx) for check in CHECKS}
    if crash := _recent_crash(store, now):
        verdicts["errors"] = crash
    rows = tuple(
        CheckRow(name, status, " ".join(detail.splitlines())) for name, (status, detail) in verdicts.items()
    )
    return Diagnosis(all(row.status is not CheckStatus.PROBLEM for row in rows), rows)
