"""Gathers a change's proposal, verdict and later history for people to read. Nothing here moves a ref."""

from contextlib import suppress
from dataclasses import dataclass, replace

from hippo import files
from hippo.dream.branch import DreamBranch
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.proposal import Citation, Proposal
from hippo.dream.format.receipt import Receipt, ReceiptKind
from hippo.dream.held import HeldChanges
from hippo.dream.held_migration import find_receipts_to_hold
from hippo.dream.records import RecordReader
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.search.lookup import find_note
from hippo.sessions.show import show_turn


@dataclass(frozen=True)
class ShownProposal:
    """Describes one change: its receipt, its diff and evidence, and what became of it."""

    id: str
    kind: str
    verdict: str
    note: str
    state: str
    """`applied`, `rejected`, `reverted` or `withdrawn`."""
    landed: bool
    pass_name: str | None
    at: str
    by: str
    reviewer: str
    notes: str
    reason: str
    diff: str
    evidence: tuple[Citation, ...]
    of: str | None
    before: str | None
    after: str | None
    snapshot: str | None
    approved_by: tuple[str, ...]
    reverted_by: str | None
    withdrawn: str | None
    """The reason why it was withdrawn."""
    held: bool = False
    """It draws on a transcript, so it stays in this clone unless its owner approves it."""


@dataclass(frozen=True)
class NoteTrail:
    """Holds a note's text and the changes that were proposed for it."""

    path: str
    text: str | None
    """The note's body in the work tree, or None if it is not there."""
    receipts: tuple[ShownProposal, ...]
    warnings: tuple[str, ...]


class ChangeViewer:
    """Reads the details of changes, whether they have landed, are waiting or are held."""

    def __init__(self, view: View) -> None:
        self._view, self.branch = view, DreamBranch(view.store)
        self.records = RecordReader(view.store.repo, self.branch.everywhere)
        self.landed = RecordReader(view.store.repo, self.branch.landed)
        self.held = HeldChanges(view.store, self.records.trail.by_id)
        self.due_to_be_held = find_receipts_to_hold(view.store, self.branch)
        self.trail = ReceiptLog([*self.records.trail.by_id.values(), *self.held.receipts])

    def _filled(self, cited: Citation) -> Citation:
        """Fill in evidence whose words were not committed, if this machine has the transcript."""
        if cited.text is None and cited.id.startswith("turn:"):
            with suppress(HippoError):
                return replace(cited, text=show_turn(self._view, cited.id).text)
        if cited.text is None and cited.id.startswith("session:"):
            records = (
                r for r in self._view.sessions.records() if r.session == cited.id.removeprefix("session:")
            )
            return replace(cited, text=next((record.handoff for record in records if record.handoff), None))
        return cited

    def shown(self, receipt: Receipt) -> ShownProposal:
        """Return the details of the change that a receipt records."""
        trail, held = self.trail, self.held.by_id.get(receipt.id)
        proposal = (held.proposal if held else self.records.proposal(receipt)) or Proposal(
            "", "", tuple(Citation(n, None) for n in receipt.evidence)
        )
        revert = trail.reverted_by(receipt)
        return ShownProposal(
            **{
                key: value
                for key, value in vars(receipt).items()
                if key not in ("change", "evidence", "contents")
            },
            state=trail.state(receipt),
            landed=self.landed.has(receipt),
            reason=proposal.reason,
            diff=proposal.diff,
            evidence=tuple(map(self._filled, proposal.evidence)),
            snapshot=receipt.snapshot if receipt.changes_note and not held else None,
            approved_by=tuple(dict.fromkeys(each.by for each in trail.about(receipt, ReceiptKind.APPROVE))),
            reverted_by=revert.id if revert else None,
            withdrawn=next((each.notes for each in trail.about(receipt, ReceiptKind.WITHDRAW)), None),
            held=held is not None or receipt.of in self.held.by_id or receipt.id in self.due_to_be_held,
        )


def show_proposal(view: View, typed: str) -> ShownProposal:
    """Return the details of the change that the user named by its receipt's id or path."""
    viewer = ChangeViewer(view)
    return viewer.shown(viewer.trail.find(typed))


def show_note(view: View, typed: str) -> NoteTrail:
    """Return a note's changes under every name that it has had.

    The note is given by id or path, and need not be in the work tree.
    """
    viewer, store = ChangeViewer(view), view.store
    changes = [
        r for r in viewer.trail.in_order() if r.kind not in (ReceiptKind.APPROVE, ReceiptKind.WITHDRAW)
    ]
    try:
        note = find_note(view, typed)
        path, text = note.path, note.body
        names = {name for each in (path, *note.twins) for name in view.commits.earlier_names(each)}
    except HippoError:
        spellings = {typed, f"{store.settings.notes_dir}/{typed}", f"{store.settings.notes_dir}/{typed}.md"}
        with suppress(HippoError):
            spellings.add(store.repo_path(typed))
        if not (names := spellings & {receipt.note for receipt in changes}):
            raise
        path, text = files.relative_path(min(names)), None
    shown = tuple(viewer.shown(receipt) for receipt in changes if receipt.note in names)
    return NoteTrail(path, text, shown, tuple(viewer.records.warnings))
