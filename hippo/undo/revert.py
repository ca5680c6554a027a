"""Runs `hippo revert`, which works out what an id names and undoes it."""

from datetime import datetime

from hippo import config
from hippo.dream.branch import lock_branch
from hippo.dream.revert import Reverted, find_receipts, revert_receipt
from hippo.errors import HippoError
from hippo.git import log
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.notes.format.packed import read_only
from hippo.search.lookup import find_broken, find_note
from hippo.undo.commits import revert_commit
from hippo.undo.notes import revert_note
from hippo.undo.restore import restore_lost, select_lost
from hippo.undo.vanished import find_lost, split_committed
from hippo.undo.versions import find_deleted_note


def _names_note(view: View, typed: str) -> bool:
    """Return whether any note's id or name starts so, or a file that does not parse has that name."""
    found = (index.find_by_prefix(kind, typed) for index in view.notes for kind in ("id", "name"))
    return any(found) or bool(find_broken(view, typed)) or (view.store.cwd / typed).is_file()


def _find_team_note(view: View, typed: str) -> Note:
    """Return the note with this id. One that does not parse can be reverted too, which may be what fixes it."""
    if (broken := find_broken(view, typed)) and broken[0] in view.team.broken():
        return Note(typed, broken[0], typed, "", "", "", "", 0)
    note = find_note(view, typed)
    if note.pack:
        raise read_only(note.path)
    if note.personal:
        raise HippoError(
            f"{note.id} is a personal note, which never enters git, so it has no earlier version",
            "`hippo forget --undo ID` makes a retired one current again",
        )
    return note


def _revert(view: View, typed: str | None, now: datetime, *, force: bool, verify: bool) -> Reverted:
    store = view.store
    _, copies = split_committed(store)
    lost = find_lost(store, copies)
    if typed is None:
        if not lost:
            raise HippoError("nothing has vanished", "`hippo status` names what has")
        return restore_lost(view, lost, lost, now, force=force)
    receipts = find_receipts(store, typed)
    is_record = any(
        f"{folder}/" in typed.replace("\\", "/") for folder in (config.RECEIPTS_DIR, config.PROPOSALS_DIR)
    )
    if typed.lower() in receipts or (receipts and (is_record or not _names_note(view, typed))):
        return revert_receipt(view, typed, force=force, verify=verify)
    if chosen := select_lost(lost, typed):
        return restore_lost(view, chosen, lost, now, force=force)
    commit = log.resolve(store.repo, typed.removeprefix("commit:"))
    is_exact = any(index.with_key(kind, [typed]) for index in view.notes for kind in ("id", "name"))
    if commit and not is_exact:
        return revert_commit(view, commit, now, force=force, verify=verify)
    if not is_exact and any(receipt.startswith(typed.lower()) for receipt in receipts):
        raise HippoError(f"{typed!r} is ambiguous: it fits a receipt and a note", "give more of the id")
    note = None if is_exact else find_deleted_note(view, typed)
    if not (note or _names_note(view, typed)):
        raise HippoError(
            f"no receipt, note or commit has the id {typed!r}, and nothing with it has vanished",
            "`hippo show note ID` lists a note's changes, and `hippo sync` fetches the team's receipts",
        )
    return revert_note(view, note or _find_team_note(view, typed), copies, now, force=force, verify=verify)


def revert(view: View, typed: str | None, now: datetime, *, force: bool, verify: bool) -> Reverted:
    """Undo a receipt's change, a note's last change or a commit, or bring back what has vanished.

    With no id, everything that has vanished comes back.
    """
    store = view.store
    if typed is not None and not typed.strip():
        raise HippoError("the id is empty", "give the id of a receipt, a note or a commit")
    with lock_branch(store), store.lock():
        store.reread_head()
        view.reread()
        return _revert(view, typed and typed.strip(), now, force=force, verify=verify)
