"""Runs `hippo learn --with-model`, in which a model writes lessons for terse fixes and rewords mined ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from hippo import files, times
from hippo.dream.branch import lock_branch
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.format.report import PassCoverage, Report
from hippo.dream.pipeline import JobOutcome, ProposalPipeline
from hippo.dream.prompts import ModelJob
from hippo.dream.proposed import ProposalRefused
from hippo.dream.run_log import FAILED, OK, OMISSIONS, DreamResult
from hippo.dream.terse_fixes import TerseFixes
from hippo.dream.window import commit_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import PlannedChange
from hippo.errors import HippoError
from hippo.history.candidates import gives_reason
from hippo.history.format.lessons import lesson_summary
from hippo.history.learn import DEFAULT_LIMIT, Learned, LearnOptions, learn
from hippo.index.commit_index import Commit
from hippo.index.view import View
from hippo.model import ModelError
from hippo.notes.format.folder import file_name
from hippo.notes.format.note import Note, new_id
from hippo.packs.format.passes import EXPLAIN, WORDING
from hippo.safe_text import pluralise


@dataclass(frozen=True, kw_only=True)
class Reworded(Learned):
    """Holds the result of learning, with that of the run in which the model wrote and reworded lessons."""

    wording: DreamResult


def _admit(change: PlannedChange) -> None:
    if change.kind not in (ReceiptKind.REPLACE, ReceiptKind.APPEND):
        raise ProposalRefused("better wording must be a replace or an append")


class _Task(NamedTuple):
    """Holds the work on one commit's lesson."""

    pass_name: str
    commit: Commit
    run: Callable[[], JobOutcome]


def _done(workspace: DreamWorkspace, pass_name: str) -> set[str]:
    """Return the marks of the commits that a pass has been through."""
    covered = (each for report in workspace.records.reports for each in report.passes)
    return {mark for each in covered if each.name == pass_name for mark in each.done}


def _clarity(lesson: Note) -> tuple[bool, int]:
    """Return a sort key that puts first the lessons that give no reason, and among those the shortest."""
    summary = lesson_summary(lesson)
    return gives_reason(summary), len(summary.split())


def _unworded(pipeline: ProposalPipeline) -> Iterator[tuple[Note, Commit]]:
    """Yield each lesson that is still as it was mined, with its commit, the worst worded first."""
    workspace, done = pipeline.desk, _done(pipeline.desk, WORDING)
    on_branch = workspace.notes.lessons()
    known = {name for lesson in on_branch for name in lesson.identities}
    new = [lesson for lesson in workspace.view.team.lessons() if known.isdisjoint(lesson.identities)]
    for lesson in sorted([*on_branch, *new], key=_clarity):
        if lesson.status.active and lesson.as_mined:
            if not (commit := workspace.commits.get(lesson.commits[0])):
                pipeline.log.add(
                    OMISSIONS, WORDING, f"{lesson.path}: its commit is not on {workspace.branch.default}"
                )
            elif commit_mark(commit) not in done and pipeline.core.wording.covers(
                workspace.name_of(lesson.path), lesson.type
            ):
                yield lesson, commit


def _place(lesson: Note, workspace: DreamWorkspace) -> str:
    """Return the path at which a lesson is reworded.

    A lesson that is not committed yet is reworded as a twin, since git will not pull over an untracked file.
    """
    if workspace.builder.entry(workspace.tip, lesson.path):
        return lesson.path
    path = f"{lesson.path.rpartition('/')[0]}/{file_name(lesson.title, new_id())}"
    workspace.borrowed[path] = files.read_text(workspace.view.team.folder.file(lesson.path))
    return path


def _reword(pipeline: ProposalPipeline, lesson: Note, commit: Commit) -> JobOutcome:
    job = ModelJob([_place(lesson, pipeline.desk)], [pipeline.evidence.commit(commit, lesson)])
    return pipeline.apply(pipeline.core.wording, job, "lessons", _admit)


def _plan(pipeline: ProposalPipeline, options: LearnOptions, now: datetime) -> list[_Task]:
    """Return the run's tasks. Terse fixes go first, and leave half of the limit to the lessons that need rewording."""
    limit, off = options.limit or DEFAULT_LIMIT, pipeline.desk.view.store.settings.passes_off
    written, reworded = [], []
    if EXPLAIN not in off:
        fixes = TerseFixes(pipeline, options, now)
        chosen = fixes.choose(_done(pipeline.desk, EXPLAIN), limit)
        written = [_Task(EXPLAIN, study.commit, partial(fixes.explain, study)) for study in chosen]
    if WORDING not in off:
        pairs = _unworded(pipeline)
        reworded = [
            _Task(WORDING, commit, partial(_reword, pipeline, note, commit)) for note, commit in pairs
        ]
    share = max(limit - limit // 2, limit - len(reworded))
    return [*written[:share], *reworded][:limit]


def learn_with_model(view: View, options: LearnOptions, now: datetime) -> Reworded:
    """Mine lessons from the history, then have the model write more and reword those."""
    if {EXPLAIN, WORDING} <= set(view.store.settings.passes_off):
        raise HippoError(
            f"passes_off has switched {EXPLAIN} and {WORDING} off",
            f"run `hippo config remove passes_off {WORDING}`",
        )
    learned = learn(view, options, now)
    view.reread()
    with lock_branch(view.store):
        pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=options.dry_run))
        wording = _run(pipeline, _plan(pipeline, options, now), now)
    return Reworded(**{**vars(learned), "warnings": learned.warnings + wording.warnings}, wording=wording)


def _run(pipeline: ProposalPipeline, tasks: list[_Task], now: datetime) -> DreamResult:
    """Do the tasks on the dream branch while the budget lasts, and write the run's report."""
    workspace, log, at = pipeline.desk, pipeline.log, times.iso(now, "milliseconds")
    done: dict[str, set[str]] = {EXPLAIN: set(), WORDING: set()}
    for number, task in enumerate(tasks):
        if log.entries.sent_bytes >= workspace.view.store.user.dream_budget_kb * 1000:
            left = pluralise(len(tasks) - number, "commit")
            log.add(OMISSIONS, task.pass_name, f"{left}: dream_budget_kb is spent")
            break
        workspace.view.progress("Writing lessons", number, len(tasks))
        try:
            with workspace.transaction():
                task.run()
            done[task.pass_name].add(commit_mark(task.commit))
        except ModelError as error:
            log.add_error(task.pass_name, error)
    workspace.view.progress("", 1, 1)
    status = FAILED if log.error else OK
    log.covered += [PassCoverage(name, status, at, frozenset(marks)) for name, marks in done.items()]
    report = Report(new_id(), "learn", status, at, workspace.by, workspace.base, None, ())
    return replace(log.close(workspace, report), left=len(tasks) - sum(map(len, done.values())))
