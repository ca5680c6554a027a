"""Runs `hippo lessons`: a model drafts rules, a reviewer filters them, and a person decides on each."""

from dataclasses import dataclass
from datetime import datetime

from hippo import times
from hippo.dream import checks
from hippo.dream.branch import lock_branch
from hippo.dream.checks import ShownToModel
from hippo.dream.format.receipt import CONFIRM, Receipt, ReceiptKind
from hippo.dream.inbox import Inbox, RuleDraft
from hippo.dream.jobs import batch_jobs, find_related_notes
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.prompts import ModelJob
from hippo.dream.proposed import ProposalRefused, ProposalRepeated, parse_proposed
from hippo.dream.rule_candidates import RuleCandidate, find_rule_candidates
from hippo.dream.run_log import FAILURES
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.notes.format.note import new_id
from hippo.sessions.ingest import ingest

_AT_A_TIME = 30


@dataclass(frozen=True)
class Lessons:
    """Holds the drafts or the candidates that `hippo lessons` lists."""

    drafts: tuple[RuleDraft, ...] = ()
    candidates: tuple[RuleCandidate, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class DraftDecision:
    """Describes a draft that was kept or dismissed."""

    draft: RuleDraft
    receipt: Receipt | None
    """None for a draft that was dismissed."""
    warnings: tuple[str, ...] = ()


def _fresh(view: View, now: datetime) -> list[RuleCandidate]:
    settled = Inbox(view).settled()
    return [candidate for candidate in find_rule_candidates(view, now) if candidate.id not in settled]


def _job(pipeline: ProposalPipeline, candidate: RuleCandidate) -> ModelJob:
    pass_ = pipeline.core.lessons
    found = (pipeline.evidence.find(name, (), pass_.reads, None) for name in candidate.turns)
    return ModelJob(
        [note.path for note in find_related_notes(pipeline.desk, pass_, candidate.text)],
        list(filter(None, found)),
        marks=[candidate.id],
    )


def plan_rule_jobs(pipeline: ProposalPipeline, now: datetime) -> list[ModelJob]:
    """Return the jobs for the corrections and failures that no model has been shown yet."""
    fresh = _fresh(pipeline.desk.view, now)[:_AT_A_TIME]
    return list(batch_jobs((_job(pipeline, candidate) for candidate in fresh), pipeline.core.lessons))


def draft_rules(pipeline: ProposalPipeline, job: ModelJob, now: datetime) -> list[RuleDraft]:
    """Have the model draft rules, and put the confirmed ones in the inbox."""
    inbox, made = Inbox(pipeline.desk.view), []

    def admit(change: PlannedChange) -> None:
        if change.kind is not ReceiptKind.CREATE:
            raise ProposalRefused("a rule must be a new note")
        if change.key in inbox.settled():
            raise ProposalRepeated("it was drafted before")

    for given, checked, verdict in pipeline.apply(
        pipeline.core.lessons, job, "lessons", admit, write=False
    ).judged:
        change = checked.change
        if verdict.verdict == CONFIRM and change.key not in inbox.settled():
            rule = RuleDraft(
                id=new_id(),
                title=pipeline.desk.parse(change.path, change.after or "").title,
                text=given.new,
                note=change.path,
                evidence=tuple(each.id for each in checked.evidence),
                reviewer=verdict.reviewer,
                notes=verdict.notes,
                created=times.iso(now),
            )
            made.append(rule)
            inbox.add(rule)
        inbox.settle([str(change.key)])
    inbox.settle(job.marks)
    return made


def list_drafts(view: View) -> Lessons:
    """Return the drafts in the inbox."""
    return Lessons(tuple(Inbox(view).drafts()))


def scan_sessions(view: View, now: datetime, *, only_candidates: bool) -> Lessons:
    """Ingest new transcripts, then draft rules from them or only list the candidates."""
    warnings = ingest(view, now, derive=False).warnings
    if only_candidates:
        return Lessons(candidates=tuple(_fresh(view, now)), warnings=warnings)
    with lock_branch(view.store):
        pipeline = ProposalPipeline(DreamWorkspace(view, dry_run=True))
        drafts = [rule for job in plan_rule_jobs(pipeline, now) for rule in draft_rules(pipeline, job, now)]
        return Lessons(tuple(drafts), warnings=(*warnings, *pipeline.log.lines[FAILURES]))


def keep_draft(view: View, typed: str) -> DraftDecision:
    """Commit a draft as a note on the dream branch, after checking it again against the current notes."""
    inbox = Inbox(view)
    with lock_branch(view.store):
        chosen, pipeline = inbox.find(typed), ProposalPipeline(DreamWorkspace(view))
        workspace, path = pipeline.desk, chosen.note
        if workspace.builder.entry(workspace.tip, path):
            path = f"{path[:-3]}-{chosen.id}.md"
        try:
            given = parse_proposed(
                {"note": path, "kind": "create", "new": chosen.text, "evidence": [*chosen.evidence]}
            )
            checked = checks.check_proposal(
                given, ShownToModel({}, ()), pipeline.core.lessons, workspace, pipeline.evidence
            )
        except ProposalRefused as refusal:
            raise HippoError(
                f"{chosen.id} cannot be kept: {refusal}", f"run `hippo lessons dismiss {chosen.id}`"
            ) from None
        # Keeping a rule is consent to its text, and not to what its reviewer said of the transcript.
        notes = "" if checked.change.drawn_from else chosen.notes
        with workspace.transaction():
            receipt = workspace.write(
                checked.change._replace(drawn_from=()), ChangeVerdict(CONFIRM, chosen.reviewer, notes)
            )
        inbox.remove(chosen)
    return DraftDecision(chosen, receipt, tuple(workspace.warnings))


def dismiss_draft(view: View, typed: str) -> DraftDecision:
    """Remove a draft from the inbox."""
    inbox = Inbox(view)
    chosen = inbox.find(typed)
    inbox.remove(chosen)
    return DraftDecision(chosen, None)
