"""Holds the notes as the dream branch will have them, and the commits that are being added to it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from hippo import files
from hippo.dream.branch import DreamBranch
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.proposal import Proposal
from hippo.dream.format.receipt import Receipt, ReceiptKind
from hippo.dream.held import HeldChange, HeldChanges
from hippo.dream.held_migration import screen_branch
from hippo.dream.rebase import EDITED, REDUNDANT, find_dropped_commits, reconcile, withdrawal_receipt
from hippo.dream.records import RecordReader
from hippo.dream.write_path import ChangeVerdict, ChangeWriter, PlannedChange
from hippo.errors import HippoError, Malformed
from hippo.git import refs
from hippo.git.builder import CommitBuilder
from hippo.git.versions import Version
from hippo.index import registry
from hippo.index.commit_index import CommitIndex
from hippo.index.committed import index_of
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.notes.format import patches
from hippo.notes.format.note import Note
from hippo.notes.format.parse import parse_note


class DreamWorkspace(ChangeWriter):
    """Rebases the dream branch without a checkout, and adds changes to it until they are published.

    The caller holds the branch's lock. With `dry_run`, no ref moves.
    """

    def __init__(self, view: View, *, dry_run: bool = False) -> None:
        store = view.store
        if not store.is_set_up:
            raise HippoError(
                "hippo is not set up in this repository", "run `hippo start`, and commit what it writes"
            )
        if brain := store.borrowed:
            raise HippoError(brain.reason, brain.remedy)
        self.view = view
        self.repo = store.repo
        self.notes_dir = store.settings.notes_dir
        self.dry_run = dry_run
        self.branch = branch = DreamBranch(store)
        screened = [] if dry_run else screen_branch(store, branch)
        if not dry_run:
            branch.require_movable()
        super().__init__(CommitBuilder(self.repo, sign=not dry_run), branch.base, branch.base)
        discarded = find_dropped_commits(branch, [branch.synced]) if branch.incoming else ()
        replay = reconcile(branch, self.builder, self.notes_dir, branch.incoming, discarded)
        self.tip = replay.tip
        self.records = RecordReader(self.repo, dict.fromkeys([self.tip, *branch.landed]))
        self.held = HeldChanges(store, self.records.trail.by_id)
        self.trail = ReceiptLog([*self.records.trail.by_id.values(), *self.held.receipts])
        self.warnings = [*screened, *branch.warnings, *replay.warnings, *self.records.warnings]
        self.written: list[Receipt] = []
        self.borrowed: dict[str, str] = {}
        """Texts that may be changed like notes, though the branch lacks them. The change then creates the file."""
        self._indexed: tuple[object, NoteIndex | None] = (self, None)
        self._withdraw_outdated()

    def _withdraw_outdated(self) -> None:
        """Withdraw each held change that does not fit its note, as a rebase does for those on the branch."""
        followed: set[str | None] = set()
        for held in self.held.pending():
            current = changed = None
            with suppress(Malformed):
                current = self.text(held.receipt.note)
                changed = held.applied_to(current)
            # One that was taken off the branch may have been built on another that is held.
            if changed not in (None, current) or held.before in followed:
                followed.add(held.after)
                continue
            reason = EDITED if changed is None else REDUNDANT
            self.warnings.append(f"{held.receipt.id} for {held.receipt.note} was withdrawn: {reason}")
            self.hold(replace(held, outcome=withdrawal_receipt(held.receipt, reason)))

    @cached_property
    def commits(self) -> CommitIndex:
        """Return the default branch's commits. Unmerged work is no evidence, and must not be published as
        such.
        """
        return self.view.commits_at(self.base)

    @property
    def notes(self) -> NoteIndex:
        """Return the index of the notes at the tip, refreshing it if they have changed."""
        seen, index = self._indexed
        if (folder := self.builder.entry(self.tip, self.notes_dir)) != seen or not index:
            blobs = self.builder.files(self.tip, self.notes_dir)
            db = self.view.connect(registry.DREAM)
            index = index_of(self.view, Version(self.repo, self.tip), self.notes_dir, blobs, db)
            self._indexed = (folder, index)
        return index

    def text(self, path: str) -> str | None:
        """Return a file's text at the tip, or None if it is absent. Raise Malformed if it is not text."""
        content = self.builder.read(self.builder.entry(self.tip, path))
        return self.borrowed.get(path) if content is None else files.decode(content)

    def name_of(self, path: str) -> str:
        """Return a note's path relative to the notes folder."""
        return path.removeprefix(f"{self.notes_dir}/")

    def parse(self, path: str, text: str) -> Note:
        return parse_note(text, path, self.name_of(path))

    def is_required(self, note: Note) -> bool:
        """Tell whether the settings name this note as the entry note or as a required one."""
        settings, name = self.view.store.settings, self.name_of(note.path)
        names = {note.id, note.path, name, name.rpartition(".")[0]}
        return not names.isdisjoint({settings.entry_note, *settings.required_notes})

    def other_versions(self, path: str) -> list[object]:
        """Return a note's versions on the default branch and in the work tree, to detect an edit later."""
        default = self.branch.default
        tips = refs.list_refs(
            self.repo, f"refs/heads/{default}", f"refs/remotes/{self.branch.remote}/{default}"
        )
        found: list[object] = [self.builder.entry(tip, path) for tip in tips.values()]
        with suppress(OSError, Malformed):
            found.append(files.read_bytes(files.resolve_inside(self.repo.root, path)))
        return found

    def proposal(self, receipt: Receipt) -> Proposal | None:
        """Return a receipt's proposal. A held one's must not reach a prompt or a commit."""
        held = self.held.by_id.get(receipt.id)
        return held.proposal if held else self.records.proposal(receipt)

    def hold(self, held: HeldChange) -> None:
        """Add or replace a held change. It is saved when the workspace is published."""
        self.held.by_id[held.receipt.id] = held
        for receipt in held.receipts:
            self.trail.add(receipt)

    def drop_from_trail(self, ids: Collection[str]) -> None:
        self.trail = ReceiptLog(receipt for name, receipt in self.trail.by_id.items() if name not in ids)

    def write(self, change: PlannedChange, verdict: ChangeVerdict, receipt_id: str | None = None) -> Receipt:
        """Commit a change and its records or, if it draws on a transcript, hold it whatever the verdict."""
        if change.path in self.borrowed and not self.builder.entry(self.tip, change.path):
            removed, added = (
                " ".join(side)
                for side in patches.sentence_difference(change.before or "", change.after or "")
            )
            summary = f'It is a twin of a lesson that is not committed yet, with "{added}"'
            if removed:
                summary += f' for "{removed}"'
            change = change._replace(
                kind=ReceiptKind.CREATE, before=None, reason=f"{summary}. {change.reason}".strip()
            )
        if change.drawn_from:
            receipt = self.receipt(change, verdict)
            texts = (change.before, change.after or "", change.reason)
            self.hold(HeldChange(receipt, *texts, change.evidence, change.drawn_from))
        else:
            receipt = super().write(change, verdict, receipt_id)
        self.written.append(receipt)
        self.trail.add(receipt)
        return receipt

    def publish(self) -> None:
        """Save the held changes and the snapshot refs, then move the branch.

        Snapshots go first: stopped between the two, hippo leaves only refs that `dream --prune` removes.
        """
        if not self.dry_run:
            self.held.save()
            self.keep_snapshots()
            self.branch.move(self.tip, "hippo dream")
            self.held.delete_released()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Publish all that is written inside the block or, after an error, none of it."""
        tip, count, snapshots = self.tip, len(self.written), dict(self.snapshots)
        held = dict(self.held.by_id)
        try:
            yield
        except HippoError:
            self.drop_from_trail({receipt.id for receipt in self.written[count:]})
            self.tip, self.snapshots, self.written = tip, snapshots, self.written[:count]
            self.held.by_id = held
            raise
        if self.tip != tip or self.held.has_unsaved:
            self.publish()
