"""Undoes a note's last change, whether or not that is committed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from hippo import files
from hippo.dream import preconditions
from hippo.dream.records import RecordReader
from hippo.dream.revert import Reverted, revert_receipt
from hippo.errors import HippoError
from hippo.git import log, worktree
from hippo.index.view import View
from hippo.notes.changes import read_texts
from hippo.notes.format.note import Note
from hippo.undo import reversal
from hippo.undo.copies import Copy
from hippo.undo.restore import write_uncommitted
from hippo.undo.versions import CommittedChange, read_changes


def _never_changed(note: Note) -> HippoError:
    if not note.status.active:
        return HippoError(
            f"{note.id} was {note.status} before its first commit, so git has no earlier version",
            f"`hippo forget --undo {note.id}` makes it current again",
        )
    return HippoError(
        f"{note.id} has not changed since it was written, so there is nothing to undo",
        f"`hippo forget {note.id}` retires it",
    )


def _uncommitted(
    view: View, note: Note, paths: list[str], copies: Sequence[Copy], *, force: bool
) -> reversal.Texts:
    """Return each file as it was before hippo last changed it or, for an edit by hand, as HEAD has it."""
    store, texts = view.store, reversal.Texts()
    for path, (committed, _) in read_texts(store.repo, store.repo.head, None, paths).items():
        current, own = reversal.read_current(store, path), [copy for copy in copies if copy.path == path]
        if own and reversal.is_same(own[-1].after, current):
            texts[path] = own[-1].before
        elif force or current is None:
            texts[path] = own[-1].after if own and own[-1].after is not None else committed
        else:
            raise HippoError(
                f"{path} has uncommitted edits that were made by hand",
                "commit them with `hippo commit`, or add --force to undo them; nothing was changed",
            )
        # Writing a note is no change to it, unless that brought it back.
        if texts[path] is None and committed is None and len(own) < 2:
            raise _never_changed(note)
    return texts


def _receipt_of(view: View, change: CommittedChange) -> str | None:
    """Return the receipt of a change that a dream made, if it is still in effect."""
    repo = view.store.repo
    (entry,) = log.read_log(repo, [change.commit])
    trail, brought = RecordReader(repo, [repo.require_head()]).trail, {each.path for each in entry.changes}
    after = None if change.after is None else files.stored_hash(change.after)
    for receipt in reversed(trail.in_order()):
        if receipt.path in brought and (receipt.note, receipt.after) == (change.path, after):
            return receipt.id if trail.is_applied(receipt) and not trail.reverted_by(receipt) else None
    return None


def revert_note(
    view: View, note: Note, copies: Sequence[Copy], now: datetime, *, force: bool, verify: bool
) -> Reverted:
    """Undo the last change to a note and its twins. The result is committed if that change was."""
    store, paths = view.store, [note.path, *note.twins]
    edited = [each.path for each in worktree.read_status(store.repo, *paths)]
    # An earlier revert may have put a file back as HEAD has it.
    last_copies = {copy.path: copy for copy in copies if copy.path in paths and copy.head == store.repo.head}
    edited += [path for path, copy in last_copies.items() if copy.after == reversal.read_current(store, path)]
    if edited:
        texts = _uncommitted(view, note, edited, copies, force=force)
        return write_uncommitted(view, texts, reversal.lifting_events(view, texts, now), note.id)
    histories = {
        path: [each for each in read_changes(view, path) if not reversal.is_same(each.before, each.after)]
        for path in paths
    }
    # Writing a note is no change to it, unless it had been deleted.
    last = {path: changes[0] for path, changes in histories.items() if len(changes) > 1}
    if not last:
        if not any(histories.values()) and not (store.repo.root / note.path).exists():
            raise HippoError(
                f"{note.id} is read from the default branch, and is not on this one",
                "switch to a branch that has it; nothing was changed",
            )
        if any(
            change.commit in store.repo.shallow_commits() for each in histories.values() for change in each
        ):
            raise HippoError(
                f"this shallow clone has no earlier version of {note.id}", "run `git fetch --unshallow`"
            )
        raise _never_changed(note)
    newest = max(
        log.read_log(store.repo, [each.commit for each in last.values()]), key=lambda each: each.committed
    )
    last = {path: change for path, change in last.items() if change.commit == newest.sha}
    if len(last) == 1 and (receipt := _receipt_of(view, *last.values())):
        return revert_receipt(view, receipt, force=force, verify=verify)
    preconditions.require_unedited(store, list(last))
    texts = {
        path: reversal.carry(
            path, change.after, change.before, reversal.read_current(store, path), force=force
        )
        for path, change in last.items()
    }
    if all(text == reversal.read_current(store, path) for path, text in texts.items()):
        raise HippoError(
            f"the last change to {note.id} is undone already", f"`hippo show note {note.id}` lists them"
        )
    events = reversal.lifting_events(view, texts, now)
    return replace(reversal.commit_reversal(view, texts, events, newest.sha, verify=verify), id=note.id)
