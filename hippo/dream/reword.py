"""Has a model reword mined lessons through the write path, for `hippo learn --with-model`."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from hippo import files, times
from hippo.dream.branch import lock_branch
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.format.report import PassCoverage, Report
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.prompts import ModelJob
from hippo.dream.proposed import ProposalRefused
from hippo.dream.run_log import FAILED, OK, OMISSIONS, DreamResult
from hippo.dream.window import commit_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import PlannedChange
from hippo.errors import HippoError
from hippo.history.learn import DEFAULT_LIMIT, Learned, LearnOptions, learn
from hippo.index.commit_index import Commit
from hippo.index.view import View
from hippo.model import ModelError
from hippo.notes.format.folder import file_name
from hippo.notes.format.note import Note, new_id
from hippo.packs.format.passes import WORDING


@dataclass(frozen=True, kw_only=True)
class Reworded(Learned):
    """Holds the result of learning, with that of the run that reworded the lessons."""

    wording: DreamResult


def _admit(change: PlannedChange) -> None:
    if change.kind not in (ReceiptKind.REPLACE, ReceiptKind.APPEND):
        raise ProposalRefused("better wording must be a replace or an append")


def _unworded(pipeline: ProposalPipeline) -> Iterator[tuple[Note, Commit]]:
    """Yield each lesson that is still as it was mined, with its commit, the latest first."""
    workspace = pipeline.desk
    done = {
        mark
        for report in workspace.records.reports
        for each in report.passes
        if each.name == WORDING
        for mark in each.done
    }
    on_branch = workspace.notes.lessons()
    known = {name for lesson in on_branch for name in lesson.identities}
    new = [lesson for lesson in workspace.view.team.lessons() if known.isdisjoint(lesson.identities)]
    for lesson in sorted([*on_branch, *new], key=lambda lesson: lesson.time or "", reverse=True):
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


def learn_with_model(view: View, options: LearnOptions, now: datetime) -> Reworded:
    """Mine lessons from the history, then have the model reword them."""
    if WORDING in view.store.settings.passes_off:
        raise HippoError(
            f"passes_off has switched {WORDING} off", f"run `hippo config remove passes_off {WORDING}`"
        )
    learned = learn(view, options, now)
    wording = _reword(view, options.limit or DEFAULT_LIMIT, now, dry_run=options.dry_run)
    return Reworded(**{**vars(learned), "warnings": learned.warnings + wording.warnings}, wording=wording)


def _reword(view: View, limit: int, now: datetime, *, dry_run: bool) -> DreamResult:
    """Reword up to `limit` lessons on the dream branch, and write the run's report."""
    view.reread()
    with lock_branch(view.store):
        pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=dry_run))
        workspace, done, lessons = pipeline.desk, set(), list(_unworded(pipeline))[:limit]
        for number, (lesson, commit) in enumerate(lessons, 1):
            try:
                with workspace.transaction():
                    job = ModelJob([_place(lesson, workspace)], [pipeline.evidence.commit(commit, lesson)])
                    pipeline.apply(pipeline.core.wording, job, "lessons", _admit)
                done.add(commit_mark(commit))
            except ModelError as error:
                pipeline.log.add_error(WORDING, error)
            view.progress("Rewording lessons", number, len(lessons))
        status = FAILED if pipeline.log.error else OK
        pipeline.log.covered.append(
            PassCoverage(WORDING, status, times.iso(now, "milliseconds"), frozenset(done))
        )
        report = Report(
            new_id(), "learn", status, times.iso(now, "milliseconds"), workspace.by, workspace.base, None, ()
        )
        return pipeline.log.close(workspace, report)
