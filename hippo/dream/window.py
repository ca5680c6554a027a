"""Works out from the reports what a pass has still to cover.

Dates alone would miss work that arrives late, such as a branch merged a week after its commits or a
teammate's session. So a report also names the commit that it read up to, and the sessions that it was given.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from hippo import files, times
from hippo.agents.turns import TurnKind
from hippo.dream.evidence import Evidence
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.format.report import PendingJob
from hippo.dream.rebase import EDITED
from hippo.dream.run_log import OK
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import Malformed
from hippo.git import log, objects, runner
from hippo.index.commit_index import Commit
from hippo.index.turns.index import IndexedTurn
from hippo.packs.format.passes import TIDY
from hippo.sessions.format.record import Record
from hippo.sessions.record_writer import format_epoch, with_words
from hippo.sessions.unrecorded_turns import summarise_unrecorded

_DAY = timedelta(days=1)
# Work that is older than this when it arrives comes from a rewritten history or an import, and is skipped.
_LATEST_ARRIVAL = 30 * _DAY
# How far back the first dream looks for names that have left the code.
_FIRST_TIDY_COMMITS = 1000
_RELAY_COMMAND = re.compile(r"\bhippo dream\b.* --(?:next|reply)\b")


class Episode(NamedTuple):
    """Holds the part of one session that is new, including its subagents' turns."""

    records: list[Record]
    """The new records, oldest first. With none yet, one is made from the transcript and never written."""
    turns: list[IndexedTurn]
    marks: set[str]


class Window(NamedTuple):
    """Holds all that a pass has still to cover."""

    since: str
    commits: list[Commit]
    """Parents come first. A merge is not among them, and the commits that it brought in are."""
    episodes: list[Episode]
    pending_jobs: dict[str, PendingJob]
    """The jobs left from earlier runs, by mark."""
    done: frozenset[str]
    """The marks of all that the pass has covered."""


def make_mark(*names: str) -> str:
    """Return a mark: a short one-word hash of the names, by which a report lists something as covered."""
    return files.stored_hash(" ".join(names))[7:19]


def commit_mark(commit: Commit) -> str:
    """Return the mark by which a report lists a commit as covered."""
    return commit.sha[:12]


def _commits(workspace: DreamWorkspace, heads: set[str], floor: datetime, since: datetime) -> list[Commit]:
    """Return the commits after `floor` that `heads` lack or, if no head is known, all after `since`.

    A merge's diff would repeat its branch's, so it gives way to the commits that it brought in, however old they are.
    """
    index = workspace.commits
    if known := objects.existing_commits(workspace.repo, heads):
        new = set(log.rev_list(workspace.repo, workspace.base, *(f"^{head}" for head in known)))
        commits = [commit for commit in index.committed_since(floor.timestamp()) if commit.sha in new]
    else:
        commits = index.committed_since(since.timestamp())
    shas = {commit.sha for commit in commits}
    for merge in (commit for commit in commits if commit.is_merge):
        shas.update(
            log.rev_list(workspace.repo, merge.sha, *(f"^{sha}" for sha in (merge.parents[0], *known)))
        )
    return [commit for commit in index.by_sha(sorted(shas)) if not commit.is_merge]


def commits_not_tidied(workspace: DreamWorkspace) -> list[Commit]:
    """Return the latest commits, merges apart, that the pass tidy has not read yet. Parents come first."""
    reports = workspace.records.reports
    heads = {report.head for report in reports if any(each.name == TIDY for each in report.passes)}
    known = objects.existing_commits(workspace.repo, heads)
    options = ["--no-merges", f"--max-count={_FIRST_TIDY_COMMITS}"]
    listed = runner.run(
        workspace.repo, "rev-list", *options, workspace.base, *(f"^{head}" for head in known), "--"
    )
    return workspace.commits.by_sha(listed.split())


def _without_dreaming(turns: Sequence[IndexedTurn]) -> list[IndexedTurn]:
    """Leave out each exchange in which the agent answered a dream's jobs, so that no dream feeds on another."""
    exchanges: list[list[IndexedTurn]] = [[]]
    for turn in turns:
        if turn.kind is TurnKind.PROMPT:
            exchanges.append([])
        exchanges[-1].append(turn)
    return [
        turn
        for exchange in exchanges
        if not any(each.kind is TurnKind.CALL and _RELAY_COMMAND.search(each.text) for each in exchange)
        for turn in exchange
    ]


def _episodes(
    workspace: DreamWorkspace, evidence: Evidence, done: set[str], floor: datetime
) -> list[Episode]:
    """Return each session's records and turns since `floor` that the marks in `done` do not cover."""
    reached: dict[str, int] = defaultdict(int)
    for name, _, ordinal in (mark.partition(":") for mark in done):
        if re.fullmatch("[0-9]{1,9}", ordinal):
            reached[name] = max(reached[name], int(ordinal))
    found: dict[str, Episode] = defaultdict(lambda: Episode([], [], set()))
    for record in reversed(workspace.view.sessions.records()):
        mark = make_mark(record.id, record.ended)
        # A record that only retells turns adds nothing once those are covered.
        retold = (
            0 < record.turns <= reached[make_mark(record.session)] and not record.without_derived().handoff
        )
        if times.parse_time(record.ended) >= floor and mark not in done and not retold:
            found[record.session].records.append(record)
            found[record.session].marks.add(mark)
    index = workspace.view.turns
    for session in evidence.sessions.values():
        name = make_mark(session.id)
        if session.ended < floor.timestamp() or session.turns <= reached[name]:
            continue
        new = index.turns(session, floor.timestamp(), after=reached[name])
        if not (turns := _without_dreaming(new)) and new:
            # Its record would only retell that dream.
            found.pop(session.id, None)
            continue
        episode = found[session.parent if session.parent in evidence.sessions else session.id]
        episode.turns.extend(turns)
        episode.marks.add(f"{name}:{session.turns}")
        if not session.parent and session.turns > max((r.turns for r in episode.records), default=0):
            unrecorded = summarise_unrecorded(index, session, turns)
            span = (format_epoch(unrecorded.started), format_epoch(unrecorded.ended))
            record = Record(
                "", session.id, session.agent, *span, branch=session.branch, files=unrecorded.files
            )
            episode.records.append(with_words(record, unrecorded))
    return [episode for episode in found.values() if episode.records]


def _errands(workspace: DreamWorkspace, pass_name: str, floor: str) -> Iterator[tuple[str, PendingJob]]:
    """Yield, with marks, the jobs that earlier runs left and one for each change withdrawn after an edit."""
    for report in (report for report in workspace.records.reports if report.at >= floor):
        left = (pending for each in report.passes if each.name == pass_name for pending in each.left)
        yield from ((make_mark(report.id, *pending), pending) for pending in left)
    for receipt in workspace.trail.in_order():
        withdrawals = workspace.trail.about(receipt, ReceiptKind.WITHDRAW)
        if (
            receipt.pass_name == pass_name
            and receipt.kind != ReceiptKind.REVERT
            and any(w.notes == EDITED and w.at >= floor for w in withdrawals)
        ):
            yield make_mark(receipt.id), PendingJob(receipt.note, " ".join(receipt.evidence))


def _first_window(workspace: DreamWorkspace, pass_name: str, now: datetime) -> datetime:
    """Return the start of the window for a pass that has no report.

    This clone remembers its first try, since that run's reports may have been discarded.
    """
    path, start = workspace.repo.common_dir / "hippo" / "first-windows" / pass_name, now - _DAY
    with suppress(FileNotFoundError, Malformed):
        return min(max(times.parse_time(files.read_text(path)), now - _LATEST_ARRIVAL), start)
    if not workspace.dry_run:
        files.write_text(path, times.iso(start))
    return start


def read_window(workspace: DreamWorkspace, evidence: Evidence, pass_name: str, now: datetime) -> Window:
    """Return the commits, sessions and pending jobs that no report has covered for this pass."""
    earlier = [
        (report, each)
        for report in workspace.records.reports
        for each in report.passes
        if each.name == pass_name
    ]
    succeeded = [report for report, each in earlier if each.status == OK]
    starts = [times.parse_time(each.since) for _, each in earlier]
    first = min([now - _DAY, *starts]) if starts else _first_window(workspace, pass_name, now)
    # A report from a fast clock must not hide what happens until its time comes.
    since = max((at for report in succeeded if (at := times.parse_time(report.at)) <= now), default=first)
    done = {mark for _, each in earlier for mark in each.done}
    floor = since - _LATEST_ARRIVAL
    commits = _commits(workspace, {report.head for report in succeeded}, floor, since)
    pending_jobs = {
        mark: pending
        for mark, pending in _errands(workspace, pass_name, times.iso(floor))
        if mark not in done
    }
    return Window(
        times.iso(since, "milliseconds"),
        [commit for commit in commits if commit_mark(commit) not in done],
        _episodes(workspace, evidence, done, max(first, floor)),
        pending_jobs,
        frozenset(done),
    )
