"""Edits, supersedes, retires, restores and deletes existing notes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hippo import files, header
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.ledger.event_writer import record_event
from hippo.ledger.format import tombstones
from hippo.notes import rejections
from hippo.notes.deletion import delete_broken, delete_file, files_to_delete
from hippo.notes.format import merge_faults
from hippo.notes.format.note import Note, Status
from hippo.notes.share import withdraw_copy
from hippo.search.lookup import find_broken, find_note, find_own_note


@dataclass(frozen=True)
class NoteChange:
    """The result of a command that changes one note."""

    id: str
    path: str
    status: str
    """The note's status afterwards; or `deleted`, or `broken` after an edit that does not parse."""
    superseded_by: str | None = None
    warnings: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    """The path of every file that was removed."""


def set_keys(view: View, note: Note, changes: Mapping[str, object]) -> None:
    """Change frontmatter keys in every twin of a note, since an unchanged one would take its place."""
    for path in (note.path, *note.twins):
        view.index_holding(note).folder.set_keys(path, changes)


def _locked_note(view: View, typed: str) -> Note:
    """Reread the notes and find one that may be changed. The caller holds the store's lock."""
    view.reread()
    return find_own_note(view, typed)


def forget(view: View, typed: str, now: datetime, *, delete: bool) -> NoteChange:
    """Retire a note, or with `delete` remove its files. A mined team lesson also gets a tombstone."""
    try:
        personal = find_note(view, typed).personal
    except HippoError:
        if delete and (path := delete_broken(view, typed.strip())):
            return NoteChange(typed, path, "deleted", deleted=(path,))
        raise
    with view.store.lock(personal=personal):
        note = _locked_note(view, typed)
        to_delete = files_to_delete(view, note, typed) if delete else []
        # The tombstone comes first: it alone keeps the lesson out, should the rest not happen.
        if (
            note.mined
            and not note.personal
            and not rejections.covering_tombstones(view, note.identities, personal=False)
        ):
            merged = [f"commit:{sha}" for sha in note.commits[1:]]
            data = {"note": note.id, "fingerprints": [*note.fingerprints, *merged]}
            record_event(view, tombstones.TOMBSTONE, f"commit:{note.commits[0]}", data, now, tombstones.TYPES)
        if delete:
            for twin in to_delete:
                delete_file(view.index_holding(note).folder, twin.path)
        else:
            # A `superseded_by` left by an overturned resolution would keep the note current.
            stale = {"superseded_by": None} if rejections.is_reprieved(view, note) else {}
            set_keys(view, note, {"status": Status.RETIRED.value, **stale})
    deleted = tuple(twin.path for twin in to_delete)
    kept = [path for path in (note.path, *note.twins) if delete and path not in deleted]
    warnings = _aftermath(view, to_delete[0] if kept else note)
    warnings += tuple(f"{path} says the same and stays, since a person named it" for path in kept)
    if delete:
        from hippo.search.semantic.items import drop_departed_notes

        drop_departed_notes(view)
        return NoteChange(to_delete[0].id, deleted[0], "deleted", warnings=warnings, deleted=deleted)
    return NoteChange(note.id, note.path, Status.RETIRED, warnings=warnings)


def restore(view: View, typed: str, now: datetime) -> NoteChange:
    """Make a retired or superseded note current again, and lift its tombstones."""
    try:
        personal = find_note(view, typed).personal
    except HippoError:
        if typed.strip() and rejections.lift_by_id(view, typed.strip(), now):
            return NoteChange(
                typed.strip(), "", "deleted", None, ("its file is gone, but its text is no longer refused",)
            )
        raise
    with view.store.lock(personal=personal):
        note = _locked_note(view, typed)
        if note.status.active:
            return NoteChange(note.id, note.path, note.status)
        set_keys(view, note, {"status": Status.CURRENT.value, "superseded_by": None})
        subjects = rejections.covering_tombstones(view, note.identities, personal=personal)
        rejections.lift(view, subjects, note.id, now, personal=personal)
    return NoteChange(note.id, note.path, Status.CURRENT)


def supersede(view: View, old_typed: str, new_typed: str) -> NoteChange:
    """Mark one note as superseded by another."""
    with view.store.lock(personal=find_note(view, old_typed).personal):
        old, new = _locked_note(view, old_typed), find_note(view, new_typed)
        if old.path == new.path:
            raise HippoError("a note cannot supersede itself", "name two different notes")
        if new.personal and not old.personal:
            raise HippoError(
                "a team note cannot name a personal note", "remember the new text without --personal first"
            )
        if not new.status.active:
            raise HippoError(
                f"{new.id} is {new.status}, so it cannot take another note's place",
                f"restore it first: `hippo forget --undo {new.id}`",
            )
        set_keys(view, old, {"status": Status.SUPERSEDED.value, "superseded_by": new.id})
    return NoteChange(old.id, old.path, Status.SUPERSEDED, new.id, _aftermath(view, old))


def _aftermath(view: View, note: Note) -> tuple[str, ...]:
    """Withdraw the shared copy of a note that has stopped being current, and return any warnings."""
    settings = view.store.settings
    names = {note.id, note.path, view.index_holding(note).folder.name_of(note.path)}
    warnings = []
    if names & {settings.entry_note, *settings.required_notes}:
        warnings.append(f"hippo.toml still requires {note.id}; take it out with `hippo config`")
    return (*warnings, *withdraw_copy(view.store, note))


def accept_stray_edits(view: View, typed: str) -> None:
    """Record in a note that the edits which git merged into it from a deleted note are right for it."""
    broken = find_broken(view, typed)
    edits = [edit for edit in view.team.stray_edits() if broken and edit.path == broken[0]]
    if not edits:
        return

    def accept(text: str) -> str:
        names = [*merge_faults.accepted_names(text), *(edit.meant_for for edit in edits if edit.is_in(text))]
        return header.with_keys(text, {merge_faults.MERGED_FROM: list(dict.fromkeys(names)) or None})

    with view.store.lock():
        view.team.folder.rewrite(edits[0].path, accept)
    view.reread()


def edit(view: View, typed: str, editor: Callable[[Path], None]) -> NoteChange:
    """Open a note in the editor, and report its state afterwards.

    A note that does not parse can be opened too, which is how it gets fixed.
    """
    broken = find_broken(view, typed)
    if broken:
        before, path = None, broken[0]
    else:
        before = find_note(view, typed)
        path = before.path
    folder = next(index.folder for index in reversed(view.notes) if path.startswith(index.folder.prefix))
    files.announce_change(folder.file(path))
    editor(folder.file(path))
    view.reread()
    warnings = tuple(problem for problem in view.problems() if problem.startswith(path))
    after = next((note for index in view.notes for note in index.with_key("name", [path])), None)
    if after is None:
        return NoteChange(before.id if before else typed, path, "broken", warnings=warnings)
    # Twins hold the old text, which would now come back as a note of its own.
    if left := [twin for twin in (before.twins if before else ()) if twin not in (after.path, *after.twins)]:
        with view.store.lock(personal=after.personal):
            for twin in left:
                folder.set_keys(twin, {"status": Status.SUPERSEDED.value, "superseded_by": after.id})
    return NoteChange(after.id, path, after.status, after.superseded_by, warnings)
