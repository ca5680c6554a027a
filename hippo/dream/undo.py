"""Works out the change that undoes another: from its snapshot, or else by reversing its proposal."""

from collections.abc import Iterator
from contextlib import suppress

from hippo import files
from hippo.dream.format.anchor_keys import carry_note_change, content_hash
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.receipt import Receipt, ReceiptKind
from hippo.dream.records import RecordReader
from hippo.dream.write_path import PlannedChange
from hippo.errors import HippoError, Malformed
from hippo.git import objects, refs, remotes
from hippo.git.builder import CommitBuilder
from hippo.git.runner import GitError
from hippo.index.commit_index import CommitIndex
from hippo.notes.format import patches
from hippo.notes.format.folder import is_note
from hippo.notes.format.parse import parse_note
from hippo.notes.format.patches import Overlap

_FETCH_SECONDS = 20
_VERSIONS_SEARCHED = 200


def require_standing(receipt: Receipt, trail: ReceiptLog) -> None:
    """Raise an error unless the receipt's change was applied and has not been reverted."""
    if not trail.is_applied(receipt):
        what = {"rejected": "was rejected by its reviewer", "withdrawn": "was withdrawn"}
        raise HippoError(
            f"{receipt.id} is not an applied confirmation: it {what.get(trail.state(receipt), 'changed no note')}",
            f"there is nothing to undo; `hippo show note {receipt.note}` lists that note's changes",
        )
    if revert := trail.reverted_by(receipt):
        raise HippoError(
            f"{receipt.id} was reverted already, by {revert.id}", f"`hippo revert {revert.id}` brings it back"
        )


def _hash(text: str | None) -> str | None:
    return None if text is None else files.stored_hash(text)


class UndoPlanner:
    """Builds the change that undoes a receipt's change, keeping later edits to the note where it can."""

    def __init__(
        self, builder: CommitBuilder, remote: str | None, commits: CommitIndex, notes_dir: str
    ) -> None:
        self._builder, self._repo = builder, builder.repo
        self._remote, self._commits, self._notes_dir = remote, commits, notes_dir
        self.from_snapshot = False

    def _text(self, commit: str, path: str) -> str | None:
        content = self._builder.read(self._builder.entry(commit, path))
        return None if content is None else files.decode(content)

    def path_of(self, receipt: Receipt, tip: str) -> str:
        """Return the current path of a receipt's note, and fail if that is not a note.

        A receipt comes from an untrusted repository, and may name any file.
        """
        path = receipt.note
        if receipt.after and not self._builder.entry(tip, path):
            path = self._commits.later_name(path)
        entry = self._builder.entry(tip, path)
        if (
            not is_note(path, self._notes_dir)
            or self._builder.obstacle(tip, path)
            or (entry and not entry.is_file)
        ):
            raise HippoError(f"{receipt.id} names {path}, which is not a note", "undo that change with git")
        return path

    def _snapshot(self, receipt: Receipt) -> str | None:
        """Return the commit of a receipt's snapshot, fetching it if need be, as a plain clone has none."""
        ref = receipt.snapshot
        if ref not in refs.list_refs(self._repo, ref) and self._remote:
            with suppress(GitError):
                remotes.fetch(self._repo, self._remote, [f"{ref}:{ref}"], _FETCH_SECONDS)
        return refs.list_refs(self._repo, ref).get(ref)

    def _versions(self, path: str) -> Iterator[str]:
        """Yield a note's text as of each recent commit that touched it."""
        commits = self._commits.touching(path, _VERSIONS_SEARCHED)
        for content in list(objects.read_blobs(self._repo, [f"{commit.sha}:{path}" for commit in commits])):
            with suppress(Malformed):
                yield files.decode(content or b"")

    def _restored(self, receipt: Receipt, diff: str | None, current: str | None, force: bool) -> str | None:
        """Return the note with the change undone, or None if it is to be deleted.

        A later edit that is in the way is a conflict, unless `force` is set.
        """
        untouched = _hash(current) == receipt.after
        if receipt.before is None:
            created = content_hash(patches.apply_change(diff or "", ""))
            if not (untouched or force or current is None or content_hash(current) == created):
                raise Overlap
            return None
        if snapshot := self._snapshot(receipt):
            self.from_snapshot = True
            before = self._text(snapshot, receipt.note)
            if before is None or _hash(before) != receipt.before:
                raise HippoError(
                    f"the snapshot of {receipt.id} does not have the hash that its receipt gives",
                    f"run `git update-ref -d {receipt.snapshot}` to fetch it again; nothing was changed",
                )
            if current is None or receipt.after is None or untouched:
                if not (untouched or force or _hash(current) == receipt.before):
                    raise Overlap
                return patches.match_line_endings(before, current or before)
            return carry_note_change(self._after(receipt, before, diff), before, current, force=force)
        if diff is None:
            raise HippoError(
                f"{receipt.id} has neither a snapshot nor a proposal here", "run `hippo sync`, then try again"
            )
        if (current is None) != (receipt.after is None) and not (force and receipt.after is None):
            raise Overlap
        restored = patches.apply_change(
            diff, "" if receipt.after is None else current or "", reverse=True, force=force
        )
        if not untouched:
            return restored
        # A diff does not say whether the last line was ended.
        for text in (restored, restored.removesuffix(patches.newline_of(restored)), restored + "\n"):
            if _hash(text) == receipt.before:
                return text
        raise HippoError(
            f"the proposal of {receipt.id} does not match its receipt",
            "run `hippo sync` to fetch its snapshot",
        )

    def _after(self, receipt: Receipt, before: str, diff: str | None) -> str:
        """Return the note as it was just after the change. A squash may have left no commit that has it."""
        with suppress(Overlap, Malformed):
            patched = patches.apply_change(diff or "", before)
            if receipt.after in (_hash(patched), _hash(patched.rstrip("\r\n")), _hash(patched + "\n")):
                return patched
        for text in self._versions(receipt.note):
            if _hash(text) == receipt.after:
                return text
        raise HippoError(
            f"the proposal of {receipt.id} is missing, or does not match its receipt",
            f"restore {receipt.proposal_path}, or take the text from `git show {receipt.snapshot}`",
        )

    def change(self, receipt: Receipt, records: RecordReader, tip: str, *, force: bool) -> PlannedChange:
        """Return the change that reverts a receipt's change at `tip`. With `force`, it overwrites later
        edits.
        """
        path, proposal = self.path_of(receipt, tip), records.proposal(receipt)
        try:
            current = self._text(tip, path)
            restored = self._restored(receipt, proposal.diff if proposal else None, current, force)
            for text in filter(None, [current, restored]):
                parse_note(text, path, path)
        except Overlap:
            raise HippoError(
                f"the text that {receipt.id} changed in {path} has been edited or removed since",
                f"revert any later change first (`hippo show note {path}`), or run `hippo revert {receipt.id} --force`"
                " to write over those edits",
            ) from None
        except Malformed as error:
            raise HippoError(
                f"{path} cannot be reverted: {error}", "edit the note by hand; nothing was changed"
            ) from None
        # Reverting a revert refuses nothing: it lifts a refusal.
        key = None if receipt.kind == ReceiptKind.REVERT else receipt.change
        return PlannedChange(
            ReceiptKind.REVERT,
            path,
            current,
            restored,
            key,
            receipt.pass_name,
            f"It undoes {receipt.id}.",
            of=receipt.id,
        )
