"""Runs `hippo dream`: takes its jobs one at a time while the budget lasts, and then commits a report."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from hippo import times
from hippo.dream import lessons
from hippo.dream.anchor_commits import commit_anchor_updates
from hippo.dream.branch import lock_branch
from hippo.dream.doubts import mark_doubtful
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.format.report import OPEN_RUN, PassCoverage, PendingJob, Report
from hippo.dream.mining import mine
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.planning import DreamOptions, start_run
from hippo.dream.prompts import ModelJob
from hippo.dream.run_log import OK, OMISSIONS, DreamResult
from hippo.dream.run_state import RunState
from hippo.dream.workspace import DreamWorkspace
from hippo.index.view import View
from hippo.model import ModelError
from hippo.model_programs.choice import why_no_model
from hippo.packs.format.passes import LESSONS
from hippo.safe_text import pluralise

_PARTIAL = "partial"
# A model that fails so often in a row is down, and the other jobs wait for the next run.
_MAX_FAILURES = 3
# A report has to stay readable as YAML. With more jobs left, the next run plans the same window again.
_MAX_LEFT, _MAX_IDS = 500, 12


def _pending(job: ModelJob) -> PendingJob:
    names = [*(f"commit:{sha}" for sha in job.commits or ()), *(each.id for each in job.passages)]
    return PendingJob(job.notes[0], " ".join(names[:_MAX_IDS]))


class DreamRun:
    """Works through the jobs of a planned run."""

    def __init__(self, pipeline: ProposalPipeline, state: RunState) -> None:
        self.state, self._pipeline, self._workspace = state, pipeline, pipeline.desk
        self._passes = {each.name: each for each in pipeline.core.passes}
        pipeline.log.entries = state.log
        # The passes may have been changed while the run waited for a reply.
        known = {*self._passes, LESSONS}
        state.unfinished += [each for each in state.queue if each.pass_name not in known]
        state.queue = [each for each in state.queue if each.pass_name in known]
        self._remember()

    def _remember(self) -> None:
        """Add the workspace's receipts and warnings to the state."""
        state, workspace = self.state, self._workspace
        state.receipts = list(dict.fromkeys([*state.receipts, *(each.id for each in workspace.written)]))
        state.warnings = list(dict.fromkeys([*state.warnings, *workspace.warnings]))

    @property
    def has_work(self) -> bool:
        """Tell whether a job is waiting, and there is budget left to start it."""
        return bool(self.state.queue) and self.state.log.sent_bytes < self.state.budget_kb * 1000

    def _with_new_notes(self, name: str, job: ModelJob) -> ModelJob:
        """Add to a job the notes that its pass has made in this run, so that it does not make them again."""
        receipts = filter(None, map(self._workspace.records.trail.by_id.get, self.state.receipts))
        made = [*receipts, *self._workspace.written]
        new = [each.note for each in made if each.kind == ReceiptKind.CREATE and each.pass_name == name]
        return job._replace(notes=list(dict.fromkeys([*job.notes, *filter(self._workspace.text, new)])))

    def take_job(self) -> None:
        """Do the first job of the queue. If the model fails, raise ModelError, and nothing of the job is kept."""
        state, workspace = self.state, self._workspace
        name, job = queued = state.queue[0]
        if name == LESSONS:
            state.drafts += len(lessons.draft_rules(self._pipeline, job, times.parse_time(state.at)))
        else:
            pass_ = self._passes[name]
            with workspace.transaction():
                outcome = self._pipeline.apply(
                    pass_, job if pass_.per_note else self._with_new_notes(name, job)
                )
            if outcome.outdated or (outcome.refused and pass_.per_note):
                state.unfinished.append(queued)
            for path, renewed in outcome.still_true.items():
                state.doubts.pop(path, None)
                if renewed != (checked := workspace.text(path) or ""):
                    state.still_true[path] = [checked, renewed]
        state.queue.pop(0)
        self._remember()

    def take_all(self) -> None:
        """Do every job that the budget allows. One that fails is left for the next run, and the others go on."""
        state, failures, total = self.state, 0, len(self.state.queue)
        while self.has_work and failures < _MAX_FAILURES:
            name = state.queue[0].pass_name
            self._workspace.view.progress(f"Dreaming: {name}", total - len(state.queue), total)
            try:
                self.take_job()
                failures = 0
            except ModelError as error:
                self._pipeline.log.add_error(name, error)
                state.unfinished.append(state.queue.pop(0))
                failures += 1
        self._workspace.view.progress("", 1, 1)

    def _coverage(self) -> Iterator[PassCoverage]:
        """Yield what each pass has covered. A note that is still to be checked is listed with its evidence."""
        state, log = self.state, self._pipeline.log
        for plan in state.plans:
            left = [job for name, job in (*state.queue, *state.unfinished) if name == plan.name]
            if left:
                log.add(OMISSIONS, plan.name, f"the next run takes up {pluralise(len(left), 'job')}")
            pass_ = self._passes.get(plan.name)
            if not left or (pass_ and pass_.per_note and len(left) <= _MAX_LEFT):
                # After a success, the report's head stands for all the commits.
                yield PassCoverage(
                    plan.name, OK, plan.since, frozenset(plan.marks), tuple(map(_pending, left))
                )
            else:
                # A commit or session can bear on many notes, so a pass that checks notes marks only its jobs.
                marks = plan.job_marks if pass_ and pass_.per_note else [*plan.marks, *plan.commit_marks]
                done = set(marks).difference(*(job.marks for job in left))
                yield PassCoverage(plan.name, _PARTIAL, plan.since, frozenset(done))

    def finish(self) -> DreamResult:
        """Make the changes that need no model, commit the report and return the run's result."""
        state, workspace, pipeline = self.state, self._workspace, self._pipeline
        with workspace.transaction():
            texts = {
                path: new for path, (old, new) in state.still_true.items() if workspace.text(path) == old
            }
            reasons = dict.fromkeys(texts, "It was checked against today's code.")
            commit_anchor_updates(workspace, texts, reasons, checked=True)
            for path, names in state.doubts.items():
                mark_doubtful(workspace, pipeline.evidence, pipeline.log, path, names)
            if state.mines:
                mine(workspace, pipeline.evidence, pipeline.log, times.parse_time(state.at))
        pipeline.log.covered += self._coverage()
        self._remember()
        workspace.written = [
            workspace.trail.by_id[name] for name in state.receipts if name in workspace.trail.by_id
        ]
        workspace.warnings = state.warnings
        report = Report(state.id, state.command, OK, state.at, workspace.by, state.head, None, ())
        left = len(state.queue) + len(state.unfinished)
        notes = workspace.builder.files(workspace.tip, workspace.notes_dir).items()
        before = workspace.builder.files(state.start, workspace.notes_dir)
        others = {path for path, _ in notes - before.items()} - {each.note for each in workspace.written}
        mined = len(others - before.keys())
        result = pipeline.log.close(workspace, report)
        return replace(result, drafts=state.drafts, left=left, mined=mined, anchored=len(others) - mined)


def run_dream(view: View, now: datetime, options: DreamOptions, *, dry_run: bool = False) -> DreamResult:
    """Run the passes with the user's model, and commit a report to the dream branch."""
    store = view.store
    with lock_branch(store):
        pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=dry_run))
        no_model = None if options.passes else why_no_model(store.user)
        run = DreamRun(pipeline, start_run(pipeline, now, options, no_model))
        if run.has_work and not dry_run:
            # This run covers the jobs that an agent has left unanswered.
            (store.repo.common_dir / OPEN_RUN).unlink(missing_ok=True)
        run.take_all()
        return run.finish()
