"""Lists what waits on the dream branch: changes to notes, mined lessons and updated anchors."""

from contextlib import suppress
from dataclasses import dataclass, replace

from hippo import header
from hippo.dream.branch import NAME
from hippo.dream.change_details import ChangeViewer, ShownProposal
from hippo.dream.format.anchor_keys import carry_note_change
from hippo.dream.format.anchor_message import AnchorUpdate
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.receipt import Receipt, ReceiptKind
from hippo.dream.rebase import (
    commit_identity,
    is_mining_commit,
    own_records,
    read_added_receipts,
    read_anchor_updates,
)
from hippo.dream.records import is_record
from hippo.dream.waiting_lessons import WaitingLesson, read_lessons
from hippo.errors import Malformed
from hippo.git import runner
from hippo.git.builder import CommitBuilder
from hippo.git.series import SeriesCommit
from hippo.index.view import View
from hippo.notes.format import patches
from hippo.notes.format.patches import Overlap
from hippo.safe_text import one_line


@dataclass(frozen=True)
class OtherCommit:
    """Describes a commit on the dream branch with a change that no receipt accounts for."""

    commit: str
    author: str
    title: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class ChangedNote:
    """Describes what the waiting changes do to one note, taken together. Held changes have no part in it."""

    path: str
    receipts: tuple[str, ...]
    before: str | None
    after: str | None
    """The note's whole text; None where there is no note."""


@dataclass(frozen=True)
class ReviewResult:
    """Lists what is waiting for review, and what this command approved, rejected or merged."""

    branch: str
    changes: tuple[ShownProposal, ...]
    other_commits: tuple[OtherCommit, ...]
    last_run: str | None
    error: str | None
    """Why the last dream failed."""
    warnings: tuple[str, ...]
    approved: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    commit: str | None = None
    notes: tuple[ChangedNote, ...] = ()
    lessons: tuple[WaitingLesson, ...] = ()
    anchors: tuple[AnchorUpdate, ...] = ()
    landed_notes: int = 0
    """The number of notes that the merge added or changed, with mined lessons and updated anchors."""


def _texts(builder: CommitBuilder, step: SeriesCommit, path: str) -> tuple[str | None, str | None]:
    """Return a file's text before and after a commit."""
    old, new = (
        None if (content := builder.read(entry)) is None else runner.decode_output(content)
        for entry in step.changes.get(path, (None, None))
    )
    return old, new


def _with_change(note: ChangedNote | None, receipt: Receipt, old: str | None, new: str | None) -> ChangedNote:
    """Add a change to those of a note. What came between them, such as a rejected change, is left out."""
    if not note:
        return ChangedNote(receipt.note, (receipt.id,), old, new)
    if old and new and note.after:
        with suppress(Overlap):
            new = carry_note_change(old, new, note.after)
    return replace(note, receipts=(*note.receipts, receipt.id), after=new)


def _waiting_anchors(
    viewer: ChangeViewer, builder: CommitBuilder, tip: str | None
) -> dict[str, AnchorUpdate]:
    """Return a branch's anchor updates that have not landed. A later record that has landed took them along."""
    updates: dict[str, AnchorUpdate] = {}
    for step in viewer.branch.own_commits(tip):
        if own_records(step) and own_records(step) <= viewer.landed.blobs.keys():
            updates.clear()
        for path, update in read_anchor_updates(builder, step).items():
            if builder.entry(viewer.branch.base, path) != step.changes[path][1]:
                updates[path] = update
    return updates


def _rank(note: ChangedNote) -> int:
    """Put corrections first, then notes that come or go, and last those whose words stay the same."""
    if note.before is None or note.after is None:
        return 1
    with suppress(Malformed):
        if header.split(note.before).body == header.split(note.after).body:
            return 2
    return 0


def _is_rejected(lesson: WaitingLesson, trail: ReceiptLog) -> bool:
    """Tell whether a lesson was rejected, perhaps on the remote's branch alone."""
    return any(r.of == lesson.id and trail.is_in_effect(r) for r in trail.by_id.values())


def list_waiting(view: View) -> ReviewResult:
    """Return the waiting and held changes. A committed change's diff is git's own, whatever its proposal
    says.
    """
    viewer = ChangeViewer(view)
    branch, trail, builder = viewer.branch, viewer.records.trail, CommitBuilder(view.store.repo, sign=False)
    tips = [tip for tip in (branch.incoming, branch.local) if tip]
    steps = {commit_identity(step): step for tip in tips for step in branch.own_commits(tip)}
    tip_of = {commit_identity(step): tip for tip in tips for step in branch.own_commits(tip)}
    builder.prefetch(entry for step in steps.values() for pair in step.changes.values() for entry in pair)
    viewer.records.prefetch(path for step in steps.values() for path in own_records(step))
    changes, others, lessons, notes = [], [], list[WaitingLesson](), dict[str, ChangedNote]()
    for key, step in steps.items():
        if own_records(step) and own_records(step) <= viewer.landed.blobs.keys():
            continue
        if read_anchor_updates(builder, step):
            continue
        receipts = [receipt for receipt in read_added_receipts(builder, step) if receipt.changes_note]
        for receipt in filter(trail.is_in_effect, receipts):
            # A change and its revert that are both waiting cancel out.
            if receipt.kind != ReceiptKind.REVERT or receipt.of in viewer.landed.trail.by_id:
                old, new = _texts(builder, step, receipt.note)
                changes.append(replace(viewer.shown(receipt), diff=patches.diff_texts(old or "", new or "")))
                if not changes[-1].held:
                    notes[receipt.note] = _with_change(notes.get(receipt.note), receipt, old, new)
        named = {receipt.note for receipt in receipts}
        if is_mining_commit(builder, step):
            named.update(lesson.note for lesson in read_lessons(builder, step, step.sha))
            lessons += read_lessons(builder, step, tip_of[key])
        unnamed = step.changes.keys() - named
        paths = [path for path in sorted(unnamed) if step.changes[path][0] or not is_record(path)]
        if any(builder.entry(branch.base, path) != step.changes[path][1] for path in paths):
            others.append(
                OtherCommit(
                    step.sha, step.author.name, one_line(step.message.partition("\n")[0]), tuple(paths)
                )
            )
    changes += [viewer.shown(held.receipt) for held in viewer.held.pending()]
    warnings = [*branch.warnings, *viewer.records.warnings, *viewer.held.warnings]
    if not view.store.access.private:
        changes = [change for change in changes if not change.held]
    if any(change.id in viewer.due_to_be_held for change in changes):
        warnings.append(
            f"an earlier release left held changes on {NAME}, where `git push` would publish them;"
            " `hippo sync`, `hippo dream` or any decision here takes them off"
        )
    last = next((report for report in reversed(viewer.records.reports) if report.command == "dream"), None)
    at, error = (last.at, viewer.held.error_of(last.id) or last.error) if last else (None, None)
    anchors = {path: each for tip in tips for path, each in _waiting_anchors(viewer, builder, tip).items()}
    ordered = sorted(notes.values(), key=_rank)
    return ReviewResult(
        NAME,
        tuple(changes),
        tuple(others),
        at,
        error,
        tuple(warnings),
        notes=tuple(ordered),
        lessons=tuple(each for each in lessons if not _is_rejected(each, trail)),
        anchors=tuple(each for path, each in anchors.items() if path not in notes),
    )
