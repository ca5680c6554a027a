"""Builds `hippo show note`: a note's whole history, by people and by dreams."""

from collections.abc import Iterator
from dataclasses import dataclass

from hippo import files, times
from hippo.dream.change_details import NoteTrail, ShownProposal, show_note
from hippo.errors import HippoError
from hippo.git import log, objects, runner
from hippo.index.view import View
from hippo.notes.changes import describe_note
from hippo.redact import redact_credentials
from hippo.safe_text import one_line
from hippo.undo.vanished import refuse_vanished
from hippo.undo.versions import find_deleted_note, read_changes


@dataclass(frozen=True)
class NoteRevision:
    """One change that was made to a note."""

    at: str
    by: str
    commit: str | None
    """None for a change that is not committed yet."""
    subject: str
    change: str
    details: tuple[str, ...]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    receipt: str | None
    """The receipt of the dream that made it, if one did."""


@dataclass(frozen=True)
class NoteHistory(NoteTrail):
    """Holds a note's text, the changes that were proposed for it, and those that were made, oldest first."""

    history: tuple[NoteRevision, ...]


def _receipt_of(receipts: tuple[ShownProposal, ...], before: str | None, after: str | None) -> str | None:
    """Return the id of the latest landed receipt that left the note with this text."""
    hashes = [None if text is None else files.stored_hash(text) for text in (before, after)]
    fitting = [each for each in receipts if each.landed and each.snapshot and each.after == hashes[1]]
    return next((each.id for each in reversed(fitting) if hashes[0] in {r.before for r in receipts}), None)


def _revisions(view: View, trail: NoteTrail) -> Iterator[NoteRevision]:
    store, path = view.store, trail.path
    changes = read_changes(view, path)[::-1]
    entries = log.read_log(store.repo, [change.commit for change in changes])
    steps = [
        (
            times.iso_from_epoch(entry.authored),
            entry.author,
            entry.sha,
            entry.message,
            change.before,
            change.after,
        )
        for change, entry in zip(changes, entries, strict=True)
    ]
    contents = (
        next(objects.read_blobs(store.repo, [f"HEAD:{path}"])),
        files.read_if_present(store.path(path)),
    )
    committed, current = (None if each is None else runner.decode_output(each) for each in contents)
    if files.normalise_newlines(committed or "\0") != files.normalise_newlines(current or "\0"):
        steps.append((times.iso(times.now()), store.author or "", "", "", committed, current))
    for at, by, sha, message, before, after in steps:
        told = describe_note(before, after, path, store.settings.notes_dir)
        by, subject = (
            redact_credentials(one_line(text), waivers=False).text
            for text in (by, message.partition("\n")[0])
        )
        receipt = _receipt_of(trail.receipts, before, after) if sha else None
        change = "renamed" if before == after else told.change
        yield NoteRevision(
            at, by, sha or None, subject, change, told.details, told.removed, told.added, receipt
        )


def show_history(view: View, typed: str) -> NoteHistory:
    """Return the history of the note with this id or path, which need not be in the work tree."""
    try:
        trail = show_note(view, typed)
    except HippoError:
        if not (deleted := find_deleted_note(view, typed.strip())):
            refuse_vanished(view.store, typed)
            raise
        try:
            trail = show_note(view, deleted.path)
        except HippoError:
            trail = NoteTrail(deleted.path, None, (), ())
    is_in_git = not trail.path.startswith("$")
    return NoteHistory(**vars(trail), history=tuple(_revisions(view, trail)) if is_in_git else ())
