"""Starts a dream: tidies, and plans the jobs of every pass that needs a model."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from hippo import times
from hippo.dream import lessons
from hippo.dream.doubts import find_doubts
from hippo.dream.jobs import BatchPlanner
from hippo.dream.note_jobs import NoteJobPlanner
from hippo.dream.pair_jobs import PairPlanner
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.prompts import ModelJob
from hippo.dream.run_log import OMISSIONS
from hippo.dream.run_state import PassPlan, QueuedJob, RunState
from hippo.dream.tidy import tidy
from hippo.dream.window import commit_mark, commits_not_tidied, read_window
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import HippoError
from hippo.history.format.lessons import LEARN
from hippo.index.filters import Filters
from hippo.notes.format.folder import team_folder
from hippo.notes.format.note import Note, new_id
from hippo.packs.format.passes import CONFLICTS, CONSOLIDATE, EXPLAIN, LESSONS, TIDY, WORDING, Pass
from hippo.safe_text import pluralise
from hippo.sessions.ingest import ingest


class DreamOptions(NamedTuple):
    """Holds what the user asked of a dream."""

    passes: Sequence[str] = ()
    lessons: bool = True
    budget_kb: int | None = None
    ingests: bool = True


def make_options(passes: Sequence[str], *, lessons: bool, budget_kb: int | None) -> DreamOptions:
    """Return a dream's options, after checking them."""
    if budget_kb is not None and budget_kb < 1:
        raise HippoError("the budget must be at least 1 KB", "`--pass tidy --pass learn` asks no model")
    return DreamOptions(passes, lessons, budget_kb)


def _chosen(pipeline: ProposalPipeline, wanted: Sequence[str]) -> list[Pass]:
    """Return the named passes, or all that are switched on. Naming an unknown or disabled one is an error."""
    known = {each.name: each for each in pipeline.core.passes}
    known.setdefault(LEARN, Pass(LEARN))
    off = [name.lower() for name in pipeline.desk.view.store.settings.passes_off]
    pipeline.desk.warnings += [
        f"passes_off names {n}, which is no pass" for n in off if n not in (*known, LESSONS, WORDING, EXPLAIN)
    ]
    for name in wanted:
        if name not in known:
            raise HippoError(f"there is no pass called {name!r}", f"choose from {', '.join(known)}")
        if name in off:
            raise HippoError(
                f"passes_off has switched {name} off", f"run `hippo config remove passes_off {name}`"
            )
    return [each for name, each in known.items() if name not in off and name in (wanted or known)]


def _unseen_notes(workspace: DreamWorkspace) -> list[str]:
    """Return a warning if the work tree has notes that the dream branch lacks."""
    committed = workspace.builder.files(workspace.tip, workspace.notes_dir)
    folder = team_folder(workspace.view.store)
    missing = sum(folder.prefix + name not in committed for name in folder.scan())
    if not missing:
        return []
    return [
        f"dreaming leaves out {pluralise(missing, 'note')} here that {workspace.branch.default} does not have yet"
    ]


def covered_notes(workspace: DreamWorkspace, pass_: Pass) -> list[Note]:
    """Return the active notes that a pass may change."""
    notes = workspace.notes.select(Filters())
    return [
        note for note in notes if note.status.active and pass_.covers(workspace.name_of(note.path), note.type)
    ]


def _way_to_one(workspace: DreamWorkspace, pass_: Pass) -> str:
    """Return advice on how to give a pack's pass a note that it can add to."""
    for note in workspace.view.team.select(Filters()):
        if pass_.covers(workspace.name_of(note.path), note.type):
            return f"dreaming reads the default branch, so commit {note.path} there"
    return f"run `hippo packs template {pass_.pack}`, and commit the note"


def plan_pass(pipeline: ProposalPipeline, pass_: Pass, state: RunState, *, compares: bool) -> list[ModelJob]:
    """Return a pass's jobs, the most pressing first, and add its window to the state.

    The pass that `compares` also gets the jobs that put changed notes beside their nearest.
    """
    workspace, evidence = pipeline.desk, pipeline.evidence
    window = read_window(workspace, evidence, pass_.name, times.parse_time(state.at))
    notes = covered_notes(workspace, pass_)
    if pass_.pack and not notes:
        workspace.warnings.append(
            f"the pass {pass_.name} has no note to add to; {_way_to_one(workspace, pass_)}"
        )
        return []
    if pass_.per_note:
        jobs = NoteJobPlanner(workspace, evidence, pass_, notes).plan(window, state.doubts)
    elif pass_.name == CONFLICTS:
        jobs = []
    else:
        jobs = BatchPlanner(workspace, evidence, pass_, notes).plan(window)
    if compares:
        jobs += PairPlanner(workspace, evidence, pass_, notes).plan(window)
    marks = {*window.pending_jobs, *(mark for each in window.episodes for mark in each.marks)}
    commit_marks = set(map(commit_mark, window.commits))
    job_marks = {mark for job in jobs for mark in job.marks} - commit_marks
    state.plans.append(
        PassPlan(pass_.name, window.since, sorted(marks | job_marks), sorted(commit_marks), sorted(job_marks))
    )
    return jobs


def start_run(
    pipeline: ProposalPipeline, now: datetime, options: DreamOptions, no_model: str | None
) -> RunState:
    """Tidy the notes, and return a run with its jobs planned. With a reason why there is `no_model`, it has none."""
    workspace, store = pipeline.desk, pipeline.desk.view.store
    chosen, omit = _chosen(pipeline, options.passes), partial(pipeline.log.add, OMISSIONS)
    command = TIDY if options.passes and set(options.passes) <= {TIDY, LEARN} else "dream"
    budget = options.budget_kb or store.user.dream_budget_kb
    state = RunState(new_id(), command, times.iso(now, "milliseconds"), workspace.base, workspace.tip, budget)
    state.log = pipeline.log.entries
    if options.ingests:
        workspace.warnings += ingest(workspace.view, now, derive=False).warnings
    workspace.warnings += [*store.warnings(), *workspace.commits.warnings(), *_unseen_notes(workspace)]
    for problem in workspace.notes.broken().values():
        omit("every pass", problem)
    queues: dict[str, list[ModelJob]] = {}
    # Both passes join notes that say the same, and one look at each pair is enough.
    comparer = CONFLICTS if any(each.name == CONFLICTS for each in chosen) else CONSOLIDATE
    for pass_ in chosen:
        if pass_.name == TIDY:
            with workspace.transaction():
                tidy(pass_, workspace, pipeline.evidence, pipeline.log)
            notes = covered_notes(workspace, pass_)
            state.doubts = find_doubts(workspace, pipeline.evidence, notes, commits_not_tidied(workspace))
            state.plans.append(PassPlan(TIDY, state.at, [], []))
        elif pass_.name == LEARN and not pass_.prompt:
            state.mines = True
        elif no_model:
            omit(pass_.name, f"it needs a model, and {no_model}")
        else:
            queues[pass_.name] = plan_pass(pipeline, pass_, state, compares=pass_.name == comparer)
    scans = options.lessons and not (options.passes or workspace.dry_run or no_model)
    if scans and LESSONS not in store.settings.passes_off:
        queues[LESSONS] = lessons.plan_rule_jobs(pipeline, now)
    # The passes take turns, so that one with much to do cannot spend the others' share of the budget.
    ranked = ((rank, QueuedJob(name, job)) for name, jobs in queues.items() for rank, job in enumerate(jobs))
    state.queue = [queued for _, queued in sorted(ranked, key=lambda pair: pair[0])]
    return state
