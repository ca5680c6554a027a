"""Takes one job through the proposer, the checks and the reviewer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from hippo import files, model
from hippo.dream import checks, prompts
from hippo.dream.anchoring import renew_anchors
from hippo.dream.checks import CheckedChange, ShownToModel
from hippo.dream.evidence import Evidence
from hippo.dream.format.receipt import CONFIRM, REJECT, ReceiptKind
from hippo.dream.net_diff import gather_evidence
from hippo.dream.prompts import ModelJob
from hippo.dream.proposed import ProposalRefused, ProposalRepeated, ProposedChange, parse_proposed
from hippo.dream.questions import REVIEWER, Answer, Asker, Question, program_asker
from hippo.dream.run_log import FAILURES, INPUTS, OMISSIONS, PROPOSALS, PrivateModelError, RunLog
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange
from hippo.model import ModelError, system_prompt
from hippo.packs.format.installed import InstalledPacks
from hippo.packs.format.passes import VERIFY, Pass
from hippo.safe_text import escape_for_terminal, one_line, pluralise, shorten

_MAX_PROPOSALS = 20
_MAX_NOTES = 600

Admit = Callable[[PlannedChange], None] | None
"""A further check on a change, which raises ProposalRefused."""


class JudgedProposal(NamedTuple):
    """Holds the first proposal for a note, the change that all of them make, and the reviewer's verdict."""

    given: ProposedChange
    checked: CheckedChange
    verdict: ChangeVerdict


@dataclass
class JobOutcome:
    """Says what came of a job."""

    judged: list[JudgedProposal] = field(default_factory=list)
    refused: bool = False
    """Whether a proposal broke a rule and was not corrected, so that its note may still be wrong."""
    outdated: bool = False
    """Whether a change was lost because someone edited its note meanwhile."""
    still_true: dict[str, str] = field(default_factory=dict)
    """For a note in which `verify` found nothing to change, its text with the anchors renewed."""


class _Item(NamedTuple):
    """Holds one item of a reply as it came, with its number there."""

    number: int
    value: Any

    @property
    def note(self) -> str:
        return str(self.value.get("note")) if isinstance(self.value, dict) else ""

    @property
    def creates(self) -> bool:
        return isinstance(self.value, dict) and self.value.get("kind") == ReceiptKind.CREATE

    def __str__(self) -> str:
        fields = (self.value.get("kind"), self.value.get("note")) if isinstance(self.value, dict) else ()
        named = " ".join(shorten(each, 150) for each in fields if isinstance(each, str))
        return f"proposal {self.number}, {named or 'unreadable'}"


class ProposalPipeline:
    """Asks the proposer for changes, checks them, and has the reviewer judge those to each note together."""

    def __init__(self, workspace: DreamWorkspace, asker: Asker | None = None) -> None:
        store = workspace.view.store
        self.desk, self.evidence = workspace, Evidence(workspace)
        self.core, problems = InstalledPacks(store.repo.root, workspace.notes_dir).passes()
        workspace.warnings += problems
        self.log = RunLog(self.evidence.clean)
        self._asker = asker or program_asker(store.user)

    def show(self, pass_: Pass, job: ModelJob) -> ShownToModel:
        """Return the notes and the evidence that a job's prompt holds, as they are now."""
        if job.commits is not None and "commits" in pass_.reads:
            commits = self.desk.commits.by_sha(job.commits)
            for note in self.desk.notes.with_key("name", job.notes):
                gathered = gather_evidence(self.desk, self.evidence, note, commits)
                job = job._replace(passages=[*gathered, *job.passages])
        if pass_.per_note and not job.passages and pass_.reads != ("notes",):
            return ShownToModel({}, ())
        return prompts.fit(job, pass_, self.desk, self.evidence, partial(self.log.add, OMISSIONS, pass_.name))

    def apply(
        self, pass_: Pass, job: ModelJob, role: str = "proposer", admit: Admit = None, *, write: bool = True
    ) -> JobOutcome:
        """Have a job's proposals made, checked and judged and, with `write`, write each with its verdict."""
        shown = self.show(pass_, job)
        if not (shown.notes or (shown.passages and not pass_.pack)):
            return JobOutcome()
        self.log.add(INPUTS, pass_.name, ", ".join([*shown.notes, *_summary(shown)]))
        try:
            return _JobRun(self, pass_, shown, admit).run(role, write=write)
        except ModelError as error:
            if shown.is_private:
                raise PrivateModelError(error.message) from None
            raise

    def ask(
        self, role: str, persona: str, prompt: str, subject: object, refused: Sequence[str] = ()
    ) -> Answer:
        """Put a question to the model, and count what it costs."""
        digest = files.stored_hash(ascii([role, subject]))
        question = Question(role, system_prompt(persona), prompt, digest, tuple(refused))
        self.log.spend(prompts.passage_size(question.persona + question.prompt))
        return self._asker(question)

    def review(self, pass_: Pass, checked: CheckedChange) -> ChangeVerdict:
        """Return the verdict on a change, asking a pack's own reviewer too if it has one.

        hippo's reviewer never sees a pack's words, so those cannot relax it. The pack gets a veto afterwards.
        """
        if not pass_.pack:
            return self._verdict(pass_, checked, pass_.reviewer, pass_.reviewer_name)
        verdict = self._verdict(pass_, checked, self.core.reviewer, "reviewer")
        if verdict.verdict != CONFIRM or not pass_.reviewer:
            return verdict
        persona = "\n".join(
            [self.core.reviewer, files.read_template("prompts/pack-persona.md"), pass_.reviewer]
        )
        return self._verdict(pass_, checked, persona, f"reviewer, then {pass_.pack}/{pass_.reviewer_name}")

    def _verdict(self, pass_: Pass, checked: CheckedChange, persona: str, name: str) -> ChangeVerdict:
        """Ask one reviewer, marking a failure as private if the change draws on a transcript."""
        try:
            return self._ask_reviewer(pass_, checked, persona, name)
        except ModelError as error:
            # The reviewer is shown a cited turn even if the proposer was not.
            if checked.change.drawn_from:
                raise PrivateModelError(error.message) from None
            raise

    def _ask_reviewer(self, pass_: Pass, checked: CheckedChange, persona: str, name: str) -> ChangeVerdict:
        """Ask the reviewer and parse its verdict.

        A reply with no verdict at all is an error and not a rejection, since a rejection is permanent.
        """
        change = checked.change
        confirmed = self.evidence.confirmed(change.path) if "human_confirmed" in pass_.reads else []
        prompt = prompts.build_reviewer_prompt(checked, confirmed)
        # The prompt itself would not do as the subject, since a new note has a random id.
        subject = [persona, change.path, change.key, change.before, [each.text for each in checked.evidence]]
        answer = self.ask(REVIEWER, persona, prompt, subject)
        fields = model.parse_reply(answer.text)
        if not isinstance(fields, dict) or ("error" in fields and "verdict" not in fields):
            raise ModelError(f"{answer.by} gave no verdict, as reviewer: {model.output_excerpt(answer.text)}")
        notes = fields.get("notes") or ""
        text = " ".join(map(str, notes)) if isinstance(notes, list) else str(notes)
        return ChangeVerdict(
            CONFIRM if fields.get("verdict") == CONFIRM else REJECT,
            f"{name} ({answer.by})",
            escape_for_terminal(one_line(self.evidence.clean(text[: files.MAX_BYTES]), _MAX_NOTES)),
        )


class _JobRun:
    """Follows one prompt from the proposer's reply to the verdicts."""

    def __init__(self, pipeline: ProposalPipeline, pass_: Pass, shown: ShownToModel, admit: Admit) -> None:
        self._pipeline, self._pass, self._shown, self._admit = pipeline, pass_, shown, admit
        self._workspace, self._evidence = pipeline.desk, pipeline.evidence
        self._versions = {path: self._workspace.other_versions(path) for path in shown.notes}
        self._refusals: list[tuple[_Item, ProposalRefused]] = []
        self._outcome = JobOutcome()

    def run(self, role: str, *, write: bool) -> JobOutcome:
        """Ask for proposals, and have those to each note judged as one change."""
        items = self._propose(role)
        by_note: dict[str, list[_Item]] = defaultdict(list)
        for item in items:
            by_note[str(item) if item.creates else item.note].append(item)
        for own in by_note.values():
            # Each note's are checked after the last note's are written, since they may cite that note.
            if judged := self._judge(own):
                self._outcome.judged.append(judged)
                if write:
                    self._workspace.write(self._with_renewed_anchors(judged), judged.verdict)
        for item, refusal in sorted(self._refusals, key=lambda pair: pair[0].number):
            self._pipeline.log.add(
                FAILURES, self._pass.name, f"{item}: {refusal}", private=self._shown.is_private
            )
            self._outcome.refused |= not isinstance(refusal, ProposalRepeated)
        if self._pass.name == VERIFY and not (items or self._refusals):
            self._outcome.still_true = {
                path: self._renew(path, text) for path, text in self._shown.notes.items()
            }
        return self._outcome

    def _ask(self, role: str, prompt: str, refused: Sequence[str] = ()) -> list[_Item]:
        persona = self._pipeline.core.proposer
        answer = self._pipeline.ask(role, persona, prompt, [prompt, self._versions], refused)
        if not isinstance(values := model.parse_reply(answer.text), list):
            raise ModelError(
                f"{answer.by} did not reply with a JSON array: {model.output_excerpt(answer.text)}"
            )
        return [_Item(number, value) for number, value in enumerate(values[: _MAX_PROPOSALS + 1], 1)]

    def _propose(self, role: str) -> list[_Item]:
        """Return the proposer's items. Those that code refuses go back to it once, with the reasons."""
        prompt = prompts.build_proposer_prompt(self._shown, self._pass, self._workspace)
        kept, refused = [], list[tuple[_Item, ProposalRefused]]()
        for item in self._ask(role, prompt):
            try:
                self._check(item)
                kept.append(item)
            except ProposalRepeated:
                kept.append(item)
            except ProposalRefused as refusal:
                refused.append((item, refusal))
        if not refused:
            return kept
        retry = prompts.build_retry_prompt(prompt, [(item.value, str(why)) for item, why in refused])
        again = self._ask(role, retry, [self._evidence.clean(f"{item}: {why}") for item, why in refused])
        again = [item for item in again if all(item.value != each.value for each in kept)]
        self._refusals += [pair for pair in refused if all(pair[0].note != item.note for item in again)]
        return [*kept, *again]

    def _check(self, item: _Item) -> tuple[ProposedChange, CheckedChange]:
        if item.number > _MAX_PROPOSALS:
            raise ProposalRefused(f"the reply has more than {_MAX_PROPOSALS} proposals")
        given = parse_proposed(item.value)
        checked = checks.check_proposal(given, self._shown, self._pass, self._workspace, self._evidence)
        if self._admit:
            self._admit(checked.change)
        return given, checked

    def _judge(self, items: Sequence[_Item]) -> JudgedProposal | None:
        """Join the valid ones of a note's proposals into one change, and have it reviewed."""
        workspace, first = self._workspace, None
        for item in items:
            try:
                given, checked = self._check(item)
                if first:
                    checked = checks.join_changes(first[2], given, checked, workspace)
                first = (first[0], first[1], checked) if first else (item, given, checked)
            except ProposalRefused as refusal:
                self._refusals.append((item, refusal))
        if not first:
            return None
        item, given, checked = first
        change = checked.change
        try:
            if workspace.text(change.path) != change.before:
                raise ProposalRefused("it spells the path of a note that this reply has changed already")
            checks.require_news(change, workspace)
        except ProposalRefused as refusal:
            self._refusals.append((item, refusal))
            return None
        self._pipeline.log.add(
            PROPOSALS,
            self._pass.name,
            f"{change.kind} {change.path}, citing {' '.join(each.id for each in checked.evidence)}",
            private=self._shown.is_private or bool(change.drawn_from),
        )
        verdict = self._pipeline.review(self._pass, checked)
        known = self._versions.get(change.path)
        if verdict.verdict == CONFIRM and known and workspace.other_versions(change.path) != known:
            self._outcome.outdated = True
            self._refusals.append((item, ProposalRefused("someone has changed its note since the prompt")))
            return None
        return JudgedProposal(given, checked, verdict)

    def _renew(self, path: str, text: str) -> str:
        note = self._workspace.parse(path, text)
        return renew_anchors(self._workspace, self._evidence, note, text, self._shown.passages)

    def _with_renewed_anchors(self, judged: JudgedProposal) -> PlannedChange:
        """Return a change, which also ends its note's staleness if it is a whole and confirmed correction."""
        change = judged.checked.change
        corrects = self._pass.name == VERIFY and change.kind is ReceiptKind.REPLACE
        if corrects and judged.verdict.verdict == CONFIRM and change.after and not self._refusals:
            return change._replace(after=self._renew(change.path, change.after))
        return change


def _summary(shown: ShownToModel) -> list[str]:
    """Return the ids of a prompt's passages for the report. Turns are many, so they are only counted."""
    turns = sum(each.source == "turns" for each in shown.passages)
    named = [
        each.id[:19] if each.id.startswith("commit:") else each.id
        for each in shown.passages
        if each.source != "turns"
    ]
    if turns:
        named.append(pluralise(turns, "turn"))
    return named
