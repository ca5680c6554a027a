"""Takes unpushed changes that may draw on a transcript off the dream branch, and holds them.

A release that did not hold such changes committed them there. Its commits lack `SCREENED_TRAILER`, and its reports
list what each prompt held, which tells them from the changes that may go out.
"""

import re
from collections.abc import Sequence

from hippo import config, files
from hippo.dream.branch import NAME, REF, SCREENED_TRAILER, DreamBranch
from hippo.dream.format.proposal import Proposal
from hippo.dream.format.receipt import BY_CODE, BY_PERSON, SNAPSHOTS, Receipt, ReceiptKind
from hippo.dream.format.report import PRIVATE_ERROR, format_report, parse_report
from hippo.dream.held import HeldChange, HeldChanges
from hippo.dream.rebase import Rebaser, commit_identity, own_records, read_added_receipts
from hippo.dream.records import RecordReader
from hippo.errors import Malformed
from hippo.git import refs, runner
from hippo.git.builder import CommitBuilder
from hippo.git.series import SeriesCommit
from hippo.packs.format.passes import LESSONS, WORDING
from hippo.safe_text import pluralise
from hippo.store import Store

# A list of inputs that was cut short may have ended in sessions or turns.
_TRANSCRIPT_INPUT = re.compile(r"session:|\d turns?$|…$")


def _unscreened(store: Store, branch: DreamBranch) -> list[SeriesCommit]:
    """Return the commits of hippo's on the dream branch that lack the trailer, and have not left this clone."""
    if store.settings.share_sessions and store.user.share_transcript_words:
        return []
    found = [
        s for s in branch.own_commits(branch.local) if own_records(s) and SCREENED_TRAILER not in s.message
    ]
    if not found:
        return []
    pushed = {
        commit_identity(step) for tip in (branch.published, branch.synced) for step in branch.own_commits(tip)
    }
    landed = RecordReader(store.repo, branch.landed).blobs.keys()
    return [step for step in found if commit_identity(step) not in pushed and not own_records(step) <= landed]


def _report_path(step: SeriesCommit) -> str | None:
    """Return the path of the report that a commit adds, if it adds one."""
    return next((path for path in own_records(step) if files.is_under(path, config.REPORTS_DIR)), None)


def _input_lines(report: str) -> list[str] | None:
    """Return a report's line for each prompt, or None if it leaves some out."""
    section = report.partition("\n## Inputs\n")[2].partition("\n## ")[0]
    return None if re.search(r"(?m)^and [\d,]+ more$", section) else section.splitlines()


class _Screening:
    """Works out which of these commits must come off the branch. It changes nothing."""

    def __init__(self, store: Store, branch: DreamBranch, steps: Sequence[SeriesCommit]) -> None:
        self._builder = CommitBuilder(store.repo, sign=False)
        self._records = RecordReader(store.repo, filter(None, [branch.local]))
        self._private_paths: set[str] = set()
        """The notes whose text on the branch holds a change that is taken off."""
        self.held: dict[str, HeldChange] = {}
        self.removed: list[Receipt] = []
        self.removed_commits: set[str] = set()
        self.private_reports: dict[str, str] = {}
        """By path, the text of each report that may repeat a transcript's words."""
        for number, step in enumerate(steps):
            receipts = list(read_added_receipts(self._builder, step))
            if path := _report_path(step):
                if self._is_private_report(self._text(path)):
                    self.private_reports[path] = self._text(path)
            elif any(self._is_private(receipt, steps[number:]) for receipt in receipts):
                self._take_off(step, receipts)

    def _text(self, path: str) -> str:
        return runner.decode_output(self._records.content(path) or b"")

    def _inputs(self, receipt: Receipt, later: Sequence[SeriesCommit]) -> list[str]:
        """Return the lines of its run's report for the prompts that the change can have come from."""
        reports = (self._text(path) for path in map(_report_path, later) if path)
        # A run that was killed left no report.
        text = next((text for text in reports if receipt.id in text), "")
        lines = [line for line in _input_lines(text) or () if line.startswith(f"{receipt.pass_name}: ")]
        if receipt.kind == ReceiptKind.CREATE:
            return lines
        return [line for line in lines if receipt.note in line or line.endswith("…")]

    def _shows_private(self, line: str) -> bool:
        """Tell whether a prompt's line in a report names a transcript, or a note with a private change."""
        return bool(_TRANSCRIPT_INPUT.search(line)) or any(path in line for path in self._private_paths)

    def _is_private(self, receipt: Receipt, later: Sequence[SeriesCommit]) -> bool:
        """Tell whether a change may draw on a transcript, directly or through a change that is taken off."""
        if receipt.kind in (ReceiptKind.APPROVE, ReceiptKind.WITHDRAW):
            return any(receipt.of == each.id for each in self.removed)
        proposal = self._records.proposal(receipt) or Proposal("")
        quoted = "\n".join(cited.text or "" for cited in proposal.evidence)
        if any(path == receipt.note or path in quoted for path in self._private_paths):
            return True
        if receipt.reviewer in (BY_CODE, BY_PERSON):
            return any(receipt.of == each.id for each in self.removed)
        # Its owner chose to keep a drafted rule, and better wording is made from commits alone.
        if receipt.pass_name in (LESSONS, WORDING) or self._records.trail.about(receipt, ReceiptKind.APPROVE):
            return False
        inputs = self._inputs(receipt, later)
        cites_transcript = any(cited.text is None for cited in proposal.evidence)
        return cites_transcript or not inputs or any(map(self._shows_private, inputs))

    def _take_off(self, step: SeriesCommit, receipts: Sequence[Receipt]) -> None:
        """Hold a model's change with what became of it. The pass tidy makes its own changes again."""
        self.removed += receipts
        self.removed_commits.add(step.sha)
        self._private_paths.update(receipt.note for receipt in receipts if receipt.note in step.changes)
        for receipt in receipts:
            if receipt.of is None and receipt.reviewer != BY_CODE:
                entries = step.changes.get(receipt.note, (None, None))
                before, after = (self._builder.read(entry) for entry in entries)
                proposal = self._records.proposal(receipt) or Proposal("")
                trail = self._records.trail
                self.held[receipt.id] = HeldChange(
                    receipt,
                    None if before is None else runner.decode_output(before),
                    runner.decode_output(after or b""),
                    proposal.reason,
                    proposal.evidence,
                    tuple(cited.id for cited in proposal.evidence if cited.text is None),
                    next(iter(trail.about(receipt, ReceiptKind.WITHDRAW)), trail.reverted_by(receipt)),
                )

    def _is_private_report(self, text: str) -> bool:
        """Tell whether a report may repeat a transcript's words."""
        inputs = _input_lines(text)
        names_removed = any(receipt.id in text for receipt in self.removed)
        return inputs is None or names_removed or any(map(self._shows_private, inputs))


def _rewritten(step: SeriesCommit, screening: _Screening, builder: CommitBuilder) -> SeriesCommit | None:
    """Return what takes a commit's place. A private report keeps only what its run covered."""
    if step.sha in screening.removed_commits:
        return None
    path = _report_path(step)
    if path and path in screening.private_reports:
        try:
            report = parse_report(screening.private_reports[path])
        except Malformed:
            return None
        bare = format_report(report._replace(error=PRIVATE_ERROR if report.error else None), {})
        entry = builder.entry(builder.commit(None, {path: bare.encode()}, step.message), path)
        step = step._replace(changes={path: (None, entry)})
    # With no id and no parent, the commit is made again instead of being reused.
    return step._replace(sha="", parent="", message=f"{step.message.rstrip()}\n{SCREENED_TRAILER}")


def find_receipts_to_hold(store: Store, branch: DreamBranch) -> set[str]:
    """Return the ids of the receipts that `screen_branch` would take off the branch."""
    steps = _unscreened(store, branch)
    return {receipt.id for receipt in _Screening(store, branch, steps).removed} if steps else set()


def screen_branch(store: Store, branch: DreamBranch) -> list[str]:
    """Hold what may not leave this clone, and return what to tell the user. The caller holds the branch's lock."""
    steps = _unscreened(store, branch)
    if not steps:
        return []
    screening = _Screening(store, branch, steps)
    if not (screening.removed or screening.private_reports):
        return []
    branch.require_movable()
    builder = CommitBuilder(store.repo)
    rewritten = {step.sha: _rewritten(step, screening, builder) for step in steps}
    kept = [rewritten.get(step.sha, step) for step in branch.own_commits(branch.local)]
    replay = Rebaser(builder, branch.base, store.settings.notes_dir)
    replay.take(str(branch.local), [step for step in kept if step])
    held = HeldChanges(store)
    held.by_id |= screening.held
    held.save()
    if screening.private_reports:
        held.save_report(screening.private_reports[max(screening.private_reports)])
    snapshots = refs.list_refs(store.repo, SNAPSHOTS)
    moves: dict[str, tuple[str | None, str | None]] = {REF: (branch.local, replay.tip)}
    moves |= {r.snapshot: (snapshots.get(r.snapshot), None) for r in screening.removed}
    refs.move_ref(store.repo, moves, "hippo: hold changes that draw on transcripts")
    branch.local = replay.tip
    pending = sum(change.is_pending for change in screening.held.values())
    if not pending:
        return replay.warnings
    return [
        f"{pluralise(pending, 'unpushed change')} on {NAME} may draw on your transcripts, so hippo took"
        " each off the branch and holds it until you approve it in `hippo review`",
        *replay.warnings,
    ]
