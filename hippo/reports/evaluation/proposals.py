"""Puts a set's scripted proposals through the checks that code makes before any reviewer. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo.config import DEFAULT_NOTES_DIR
from hippo.dream import checks
from hippo.dream.checks import ShownToModel
from hippo.dream.note_jobs import NoteJobPlanner
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.planning import covered_notes
from hippo.dream.proposed import ProposalRefused, parse_proposed
from hippo.dream.scratch_repo import open_scratch_repo
from hippo.dream.window import read_window
from hippo.dream.workspace import DreamWorkspace
from hippo.index.view import View, run_with_view
from hippo.progress import ignore_progress
from hippo.reports.evaluation.cases import Planted
from hippo.reports.evaluation.planted import PASS, note_path, plant
from hippo.reports.evaluation.scores import Miss, Share, compute_share


@dataclass(frozen=True)
class ChecksScore:
    """How many good proposals the checks passed, and how many bad ones they refused."""

    good_passed: Share
    bad_refused: Share


def _refusals(
    view: View, cases: Sequence[Planted], commits: Sequence[str], now: datetime
) -> list[str | None]:
    """Return why each scripted proposal is refused, with None for one that passes.

    Each is judged against the very prompt that a model would have had, and none is written.
    """
    pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=True))
    workspace, evidence = pipeline.desk, pipeline.evidence
    pass_ = next(each for each in pipeline.core.passes if each.name == PASS)
    window = read_window(workspace, evidence, PASS, now)
    planner = NoteJobPlanner(workspace, evidence, pass_, covered_notes(workspace, pass_))
    jobs = {job.notes[0]: job for job in planner.plan(window, {})}
    refusals: list[str | None] = []
    for case, commit in zip(cases, commits, strict=True):
        job = jobs.get(note_path(case))
        shown = pipeline.show(pass_, job) if job else ShownToModel({}, [])
        for scripted in case.proposals:
            note = (
                f"{DEFAULT_NOTES_DIR}/{scripted.reply['note']}"
                if "note" in scripted.reply
                else note_path(case)
            )
            item = {"evidence": [f"commit:{commit}"], **scripted.reply, "note": note}
            try:
                checks.check_proposal(parse_proposed(item), shown, pass_, workspace, evidence)
                refusals.append(None)
            except ProposalRefused as refusal:
                refusals.append(str(refusal))
    return refusals


def score_checks(cases: Sequence[Planted], now: datetime) -> tuple[ChecksScore, list[Miss]]:
    """Return the checks' score on the cases' scripted proposals, and the ones that they got wrong."""
    with open_scratch_repo(now) as scratch:
        commits = plant(scratch, cases)
        refusals = run_with_view(
            scratch.store(),
            ignore_progress,
            lambda scratch_view: _refusals(scratch_view, cases, commits, now),
        )
    named = [(f"{case.id}: {each.about}", each.good) for case in cases for each in case.proposals]
    outcomes = [(name, good, refusal) for (name, good), refusal in zip(named, refusals, strict=True)]
    score = ChecksScore(
        compute_share(not refusal for _, good, refusal in outcomes if good),
        compute_share(bool(refusal) for _, good, refusal in outcomes if not good),
    )
    return score, [
        Miss(
            "checks",
            name,
            f"it is good, and was refused: {refusal}"
            if good
            else "it is bad, and only the reviewer can stop it",
        )
        for name, good, refusal in outcomes
        if good == bool(refusal)
    ]
