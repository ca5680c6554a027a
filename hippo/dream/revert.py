"""Undoes a dreamed change by a new one, with its own receipt and snapshot."""

from contextlib import suppress
from dataclasses import dataclass, field

from hippo.dream import preconditions
from hippo.dream.branch import NAME, DreamBranch
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.receipt import BY_PERSON, CONFIRM, Receipt, ReceiptKind
from hippo.dream.held import HeldChanges
from hippo.dream.records import RecordReader
from hippo.dream.undo import UndoPlanner, require_standing
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, ChangeWriter, PlannedChange
from hippo.errors import HippoError, Malformed
from hippo.git.builder import CommitBuilder
from hippo.git.commit import advance_head
from hippo.index.view import View
from hippo.notes.changes import BrainChanges
from hippo.notes.format.parse import parse_note
from hippo.serialise import OMIT_IF_EMPTY
from hippo.store import Store

_DECIDED = ChangeVerdict(CONFIRM, BY_PERSON)


@dataclass(frozen=True)
class Reverted:
    """Describes a revert and where it was committed."""

    id: str
    """What to revert in order to undo this: the new receipt, the note or the new commit."""
    reverted: str
    note: str
    branch: str | None
    commit: str | None
    """None where the change was not committed, and so neither is its reversal."""
    snapshot: bool
    """Whether a snapshot was used. False if the proposal was reversed, or the change had created the note."""
    warnings: tuple[str, ...]
    changes: BrainChanges | None = field(default=None, metadata=OMIT_IF_EMPTY)
    """What it does to the brain, unless it reverts a receipt."""


def find_dependent_retirements(
    receipt: Receipt, trail: ReceiptLog, text: str | None, notes_dir: str
) -> list[Receipt]:
    """Return the retirements made because this change took over what the retired notes said.

    `text` is the text of the note that the change added to or created.
    """
    if receipt.kind not in (ReceiptKind.APPEND, ReceiptKind.CREATE) or text is None:
        return []
    with suppress(Malformed):
        kept = parse_note(text, receipt.note, receipt.note.removeprefix(f"{notes_dir}/")).id
        later = (r for r in trail.in_order() if r.kind == ReceiptKind.RETIRE and r.at >= receipt.at)
        return [r for r in later if kept in r.evidence and trail.is_in_effect(r)]
    return []


def _orphaned(receipt: Receipt, change: PlannedChange, trail: ReceiptLog, notes_dir: str) -> list[str]:
    """Return a warning for each note that was retired in favour of the text being reverted."""
    return [
        f"{r.note} was retired in favour of {change.path}; `hippo revert {r.id}` brings it back"
        for r in find_dependent_retirements(receipt, trail, change.before, notes_dir)
    ]


def _held(receipt: Receipt) -> HippoError:
    return HippoError(
        f"{receipt.id} is held in this clone and has changed no note, so there is nothing to revert",
        "`hippo review --reject RECEIPT` refuses a held change",
    )


def revert_on_dream_branch(workspace: DreamWorkspace, typed: str, *, force: bool) -> Reverted:
    """Revert a change that is waiting on the dream branch. The caller publishes the workspace."""
    receipt = workspace.trail.find(typed)
    if receipt.id in workspace.held.by_id:
        raise _held(receipt)
    require_standing(receipt, workspace.trail)
    reverter = UndoPlanner(workspace.builder, workspace.branch.remote, workspace.commits, workspace.notes_dir)
    change = reverter.change(receipt, workspace.records, workspace.tip, force=force)
    made = workspace.write(change, _DECIDED)
    workspace.warnings += _orphaned(receipt, change, workspace.trail, workspace.notes_dir)
    return Reverted(
        made.id, receipt.id, made.note, NAME, workspace.tip, reverter.from_snapshot, tuple(workspace.warnings)
    )


def _on_current_branch(
    view: View, branch: DreamBranch, records: RecordReader, receipt: Receipt, force: bool, verify: bool
) -> Reverted:
    """Revert a change that has landed, with a new commit on HEAD."""
    store, head = view.store, view.store.repo.require_head()
    preconditions.require_no_git_operation(store)
    writer = ChangeWriter(CommitBuilder(store.repo), head, head)
    reverter = UndoPlanner(writer.builder, branch.remote, view.commits, store.settings.notes_dir)
    preconditions.require_unedited(store, {receipt.note, reverter.path_of(receipt, head)})
    require_standing(receipt, records.trail)
    change = reverter.change(receipt, records, head, force=force)
    warnings = _orphaned(receipt, change, records.trail, store.settings.notes_dir)
    made = writer.write(change, _DECIDED)
    writer.keep_snapshots()
    landed = advance_head(store.repo, writer.tip, f"hippo revert {receipt.id}", verify=verify)
    if change.before == change.after:
        warnings.append(f"{made.note} was as before already; only the receipt is new")
    if not branch.current:
        warnings.append("HEAD is detached, so the commit is on no branch; `git switch -c NAME` keeps it")
    return Reverted(
        made.id, receipt.id, made.note, branch.current, landed, reverter.from_snapshot, tuple(warnings)
    )


def _every_receipt(store: Store, branch: DreamBranch) -> tuple[ReceiptLog, dict[str, Receipt]]:
    """Return a log of the committed and the held receipts, and the committed ones by id."""
    committed = RecordReader(store.repo, [store.repo.require_head(), *branch.everywhere]).trail.by_id
    return ReceiptLog([*committed.values(), *HeldChanges(store).receipts]), committed


def find_receipts(store: Store, typed: str) -> list[str]:
    """Return the ids of the receipts that an id, its start or a file's path may name."""
    return (
        [each.id for each in _every_receipt(store, DreamBranch(store))[0].fitting(typed)]
        if store.repo.head
        else []
    )


def revert_receipt(view: View, typed: str, *, force: bool, verify: bool) -> Reverted:
    """Revert a change: on the current branch if HEAD has its receipt, and otherwise on the dream branch.

    The caller holds the locks of the branch and of the store.
    """
    store, branch = view.store, DreamBranch(view.store)
    receipts, committed = _every_receipt(store, branch)
    receipt = receipts.find(typed)
    if receipt.id not in committed:
        raise _held(receipt)
    if (here := RecordReader(store.repo, [store.repo.require_head()])).has(receipt):
        return _on_current_branch(view, branch, here, receipt, force, verify)
    preconditions.require_unedited(store, [receipt.note])
    workspace = DreamWorkspace(view)
    with workspace.transaction():
        return revert_on_dream_branch(workspace, receipt.id, force=force)
