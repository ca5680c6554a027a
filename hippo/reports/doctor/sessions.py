"""Checks that sessions leave something behind, and that each has a record."""

import shlex
from collections import defaultdict
from collections.abc import Sequence

from hippo import config, times
from hippo.index.session_index import SessionIndex
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.verdict import Verdict, join_verdicts, list_first_few, ok, problem, unset, warn
from hippo.safe_text import pluralise
from hippo.sessions.derived_records import is_at_work
from hippo.sessions.format.journal import Journal, filter_by_type, read_journals
from hippo.sessions.format.record import Record
from hippo.sessions.unrecorded_turns import recorded_extent

_DAYS = 7


def _by_session(index: SessionIndex) -> dict[tuple[str, str], list[Record]]:
    found = defaultdict(list)
    for record in index.records():
        found[record.agent, record.session].append(record)
    return found


def _says_something(record: Record) -> bool:
    held = (record.handoff, record.commits, record.files, record.notes, record.turns)
    return record.outcome != "unspecified" or any(held)


def _left_trace(ctx: DoctorContext, journal: Journal, records: Sequence[Record]) -> bool | None:
    """Return whether a session left a record with content or an indexed transcript.

    Return None if that cannot be told: it is still active, was closed unused, or has its record on another
    branch.
    """
    if any(map(_says_something, records)):
        return True
    if is_at_work(journal, ctx.now) or not (records or journal.is_live):
        return None
    indexed = [] if ctx.transcripts.fault else ctx.transcripts.turns.every_session
    return any((session.agent, session.id) == (journal.agent, journal.session) for session in indexed)


def check_handoffs(ctx: DoctorContext) -> Verdict:
    """Check that at least half of this clone's recent sessions left a trace.

    Teammates' sessions are not judged: their records lack what stayed on their machines, and only they could
    fix that.
    """
    since = times.days_before(ctx.now, _DAYS).timestamp()
    recent = [
        journal
        for journal in read_journals(ctx.store.repo.common_dir, live=False, since=since)
        if any(start["at"] >= since for start in filter_by_type(journal.entries, "start"))
    ]
    if not recent:
        return unset(f"no hook or `hippo session start` has declared a session here in {_DAYS} days")
    records = _by_session(ctx.session_records)
    traces = {
        journal: _left_trace(ctx, journal, records[journal.agent, journal.session]) for journal in recent
    }
    silent = sorted((j for j, left in traces.items() if left is False), key=lambda j: -j.last_active)
    judged = len(silent) + sum(left is True for left in traces.values())
    summary = f"{len(silent):,} of {pluralise(judged, 'session')} that ended in {_DAYS} days left no trace"
    if 2 * len(silent) > judged:
        which = shlex.join(["--tool", silent[0].agent, "--session", silent[0].session])
        fix = (
            "end each with a handoff, its notes or a reason,"
            f" as in `hippo session start {which} && hippo session end {which} --no-change REASON`"
        )
        return problem(f"{summary}: {list_first_few([f'{j.agent} {j.session}' for j in silent])}", fix)
    return ok(summary if judged else f"{pluralise(len(recent), 'session')} declared in {_DAYS} days")


def check_records(ctx: DoctorContext) -> Verdict:
    """Check that the session records parse, and that each indexed session that has ended has one."""
    store, index = ctx.store, ctx.session_records
    common, known, faults = store.repo.common_dir, _by_session(index), []
    if broken := [
        each if each.startswith(config.BRAIN_DIR) else f"{common}/{each}" for each in index.problems()
    ]:
        faults.append(problem(list_first_few(broken, "; "), "fix the file in an editor, or delete it"))
    # Ingest writes no record before set-up, and does not rewrite one that is on another branch or was deleted.
    sessions = (
        ctx.transcripts.turns.sessions(store.repo)
        if store.is_set_up and not (broken and ctx.transcripts.fault)
        else []
    )
    lacking = [
        session.id
        for session in sessions
        if not session.parent
        and not is_at_work(journal := Journal(common, session.agent, session.id), ctx.now, session.ended)
        and recorded_extent(journal, known[session.agent, session.id]).source is None
    ]
    if lacking:
        fault = (
            f"there is no record of {pluralise(len(lacking), 'indexed session')}: {list_first_few(lacking)}"
        )
        faults.append(warn(fault, "run `hippo ingest` in this repository"))
    total = sum(map(len, known.values()))
    return join_verdicts(
        faults, ok(pluralise(total, "record")) if total else unset("hooks and `hippo ingest` write them")
    )
