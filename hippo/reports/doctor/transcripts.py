"""Checks the index of transcripts."""

import shlex

from hippo import times
from hippo.index.turns import redaction
from hippo.redact import redact
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.schedule import overdue_verdict
from hippo.reports.doctor.verdict import Verdict, list_first_few, ok, problem, unset, warn
from hippo.safe_text import pluralise
from hippo.sessions.indexer import storable_path

INGEST = "`hippo ingest` indexes the agents' transcripts on this machine"
_INTERVALS = 3


def check_index(ctx: DoctorContext) -> Verdict:
    """Check that the index is readable, fully redacted and recently updated."""
    transcripts = ctx.transcripts
    if fault := transcripts.fault:
        return problem(fault.message, fault.hint)
    if not redaction.is_complete(transcripts.turns.db):
        return warn("its file may hold text that hippo would redact", "run `hippo ingest`")
    if not transcripts.turns.scanned:
        return unset(INGEST)
    last, interval = transcripts.last_ingest, ctx.store.user.ingest_interval_minutes
    when = f"the last ingest was at {times.iso_from_epoch(last)}"
    if ctx.now.timestamp() - last > _INTERVALS * interval * 60:
        return overdue_verdict(
            ctx,
            "ingest",
            f"stale: {when}, over {_INTERVALS} intervals of {pluralise(interval, 'minute')} ago",
        )
    return ok(f"{pluralise(len(transcripts.turns.every_session), 'session')}; {when}")


def check_parse_failures(ctx: DoctorContext) -> Verdict:
    """Check that no transcript failed to parse."""
    transcripts = ctx.transcripts
    if failed := [seen for seen in transcripts.files if seen.problem]:
        listed = [f"{storable_path(seen.source.path)}: {redact(str(seen.problem))}" for seen in failed]
        exclude = f"hippo config add exclude_roots {shlex.quote(storable_path(failed[0].source.path)) if len(failed) == 1 else 'FILE'}"
        return warn(
            list_first_few(listed, "; "),
            f"fix the file and run `hippo ingest`, or skip it with `{exclude}`",
        )
    return ok("none") if transcripts.turns.scanned or transcripts.turns.every_session else unset(INGEST)


def check_unindexed_files(ctx: DoctorContext) -> Verdict:
    """Check that every transcript is indexed to its end.

    An active session is always a little ahead of the index, so a known file has one interval's grace.
    """
    transcripts = ctx.transcripts
    total = pluralise(len(transcripts.files), "transcript")
    if not transcripts.turns.scanned:
        return unset(f"{total} found; `hippo ingest` indexes them" if transcripts.files else INGEST)
    settled = ctx.now.timestamp() - ctx.store.user.ingest_interval_minutes * 60
    behind = [seen for seen in transcripts.files if not (seen.current or seen.problem)]
    if lacking := [
        storable_path(s.source.path) for s in behind if not s.known or s.source.modified < settled
    ]:
        return warn(
            f"the index lacks all or the end of {pluralise(len(lacking), 'transcript')}: {list_first_few(lacking)}",
            "run `hippo ingest`",
        )
    in_progress = f"; {len(behind):,} still being written" if behind else ""
    return ok(f"none of {total}{in_progress}")
