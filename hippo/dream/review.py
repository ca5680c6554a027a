"""Runs `hippo review`, which applies a person's decisions on the waiting changes."""

from collections.abc import Sequence
from dataclasses import replace

from hippo import files
from hippo.dream import held_decisions, preconditions
from hippo.dream.branch import NAME, lock_branch
from hippo.dream.format.receipt import BY_PERSON, CONFIRM, Receipt, ReceiptKind, format_receipt
from hippo.dream.rebase import Rebaser, read_added_receipts
from hippo.dream.records import is_record
from hippo.dream.revert import find_dependent_retirements, revert_on_dream_branch
from hippo.dream.undo import require_standing
from hippo.dream.waiting import ReviewResult, list_waiting
from hippo.dream.waiting_lessons import find_lessons, reject_lesson
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange
from hippo.errors import HippoError
from hippo.git import objects, runner, series
from hippo.git.commit import advance_head
from hippo.git.series import SeriesCommit
from hippo.git.versions import WORK_TREE, Version
from hippo.index.view import View
from hippo.notes.commit import refuse_credentials
from hippo.notes.format.folder import is_note


def _if_edited(receipt: Receipt, content: bytes | None) -> str | None:
    """Return a note's text if it is neither the receipt's before nor its after, and otherwise None."""
    text = None if content is None else runner.decode_output(content)
    return None if text is None or files.stored_hash(text) in (receipt.before, receipt.after) else text


def _approve(workspace: DreamWorkspace, receipt: Receipt) -> None:
    """Record a person's approval, first committing the change if it is held.

    If the note has been edited since, here or on the branch, the approval holds the hash of what was
    approved.
    """
    if held := workspace.held.by_id.get(receipt.id):
        receipt = held_decisions.release(workspace, held)
    require_standing(receipt, workspace.trail)
    here, there = (
        _if_edited(receipt, Version(workspace.repo, name).read(receipt.note))
        for name in (WORK_TREE, workspace.tip)
    )
    made = workspace.receipt(
        PlannedChange(ReceiptKind.APPROVE, receipt.note, here, there, None, of=receipt.id),
        ChangeVerdict(CONFIRM, BY_PERSON),
    )
    given = (
        (each.by, each.before, each.after) for each in workspace.trail.about(receipt, ReceiptKind.APPROVE)
    )
    if (made.by, made.before, made.after) not in given:
        workspace.commit({made.path: format_receipt(made)}, f"hippo: approve {receipt.id}")
        workspace.trail.add(made)


def _reject(workspace: DreamWorkspace, receipt: Receipt) -> None:
    """Reject a held change or revert a waiting one. A change that has landed is an error."""
    if any(workspace.builder.entry(commit, receipt.path) for commit in workspace.branch.landed):
        raise HippoError(f"{receipt.id} has landed already", f"`hippo revert {receipt.id}` undoes it")
    if held := workspace.held.by_id.get(receipt.id):
        held_decisions.reject(workspace, held)
    else:
        revert_on_dream_branch(workspace, receipt.id, force=False)


def _require_only_brain(workspace: DreamWorkspace, steps: Sequence[SeriesCommit]) -> None:
    """Raise an error if a commit changes anything but regular files that are notes or their records."""
    for step in steps:
        for path, (_, new) in step.changes.items():
            if not (is_record(path) or is_note(path, workspace.notes_dir)) or (new and not new.is_file):
                raise HippoError(
                    f"commit {step.sha[:12]} on {NAME} changes {path}, and hippo commits only notes and their records",
                    "merge the branch with git or a pull request; nothing was merged",
                )


def _merge(workspace: DreamWorkspace, verify: bool) -> tuple[list[str], str | None, int]:
    """Apply the dream branch's commits to HEAD. Return the merged receipts' ids, the new commit and the number of notes changed.

    Only the branch's own commits are taken, so that the default branch's code does not come with them.
    """
    store, head = workspace.view.store, workspace.repo.require_head()
    replay = Rebaser(workspace.builder, head, workspace.notes_dir, strict=True)
    steps = series.read_series(workspace.repo, workspace.tip, [workspace.base])
    _require_only_brain(workspace, steps)
    replay.take(workspace.tip, steps)
    if replay.tip == head:
        return [], None, 0
    made = series.read_series(workspace.repo, replay.tip, [head])
    paths = sorted({path for step in made for path in step.changes})
    refuse_credentials(
        paths, list(objects.read_blobs(workspace.repo, [f"{replay.tip}:{path}" for path in paths]))
    )
    preconditions.require_unedited(store, paths, replay.tip)
    landed = advance_head(workspace.repo, replay.tip, "hippo review --merge", verify=verify)
    workspace.warnings += replay.warnings
    receipts = {
        receipt.id: receipt for step in made for receipt in read_added_receipts(workspace.builder, step)
    }
    # A revert counts only where it undoes a change that had landed before.
    earlier = {None, *replay.trail.by_id} - receipts.keys()
    merged = [r.id for r in receipts.values() if replay.trail.is_in_effect(r) and r.of in earlier]
    before, after = (workspace.builder.files(sha, workspace.notes_dir) for sha in (head, landed))
    return merged, landed, len({path for path, _ in before.items() ^ after.items()})


def _joined_to(workspace: DreamWorkspace, receipt: Receipt) -> list[Receipt]:
    """Return the retirements that were made in favour of the text that this change adds."""
    held = workspace.held.by_id.get(receipt.id)
    return find_dependent_retirements(
        receipt, workspace.trail, held.after if held else workspace.text(receipt.note), workspace.notes_dir
    )


def review(
    view: View, ok: Sequence[str], reject: Sequence[str], *, merge: bool, verify: bool = True
) -> ReviewResult:
    """Reject, approve and merge as asked, then return what is still waiting."""
    if not (ok or reject or merge):
        return list_waiting(view)
    store = view.store
    with lock_branch(store), store.lock():
        store.reread_head()
        if merge:
            preconditions.require_no_git_operation(store)
        workspace = DreamWorkspace(view)
        lessons = find_lessons(workspace, reject)
        reject = [typed for typed in reject if typed not in lessons]
        approved, rejected = ({workspace.trail.find(typed) for typed in named} for named in (ok, reject))
        for receipt in approved | rejected:
            if receipt.of in workspace.held.by_id:
                raise HippoError(
                    f"{receipt.id} is a decision on the held change {receipt.of}", "name a change"
                )
        # Rejecting the added text but keeping the retirement would lose what the retired note said.
        joined = {r for each in rejected for r in _joined_to(workspace, each)}
        workspace.warnings += [
            f"{r.id} is rejected too, as it retired {r.note} in favour of that text"
            for r in joined - rejected
        ]
        rejected |= joined
        dropped = {lesson.note: lesson for lesson in lessons.values()}
        rejected |= {
            r
            for r in workspace.trail.by_id.values()
            if r.note in dropped and not r.of and workspace.trail.is_in_effect(r)
        }
        if both := approved & rejected:
            raise HippoError(f"{both.pop().id} is named both as right and as wrong", "give it once")
        with workspace.transaction():
            # The latest first, since it may have built on an earlier one.
            for receipt in reversed(workspace.trail.in_order()):
                if receipt in rejected:
                    _reject(workspace, receipt)
            for lesson in dropped.values():
                reject_lesson(workspace, lesson)
            for receipt in workspace.trail.in_order():
                if receipt in approved:
                    _approve(workspace, receipt)
        merged, commit, landed_notes = _merge(workspace, verify) if merge else ([], None, 0)
        if commit:
            workspace.publish()
        store.reread_head()
    left = list_waiting(view)
    return replace(
        left,
        approved=tuple(sorted(receipt.id for receipt in approved)),
        rejected=tuple(sorted([*(r.id for r in rejected), *(lesson.id for lesson in dropped.values())])),
        merged=tuple(merged),
        commit=commit,
        landed_notes=landed_notes,
        warnings=tuple(dict.fromkeys([*workspace.warnings, *left.warnings])),
    )
