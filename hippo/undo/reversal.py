"""Works out a file's text with a change undone, and commits such texts."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from hippo import files
from hippo.dream import preconditions
from hippo.dream.revert import Reverted
from hippo.errors import HippoError, Malformed
from hippo.git import runner, worktree
from hippo.git.builder import CommitBuilder
from hippo.git.commit import advance_head, require_identity
from hippo.index.commit_index import OWN_TRAILER
from hippo.index.view import View
from hippo.ledger.event_writer import draft_event
from hippo.ledger.format import tombstones
from hippo.ledger.format.events import Event, format_event
from hippo.notes import rejections
from hippo.notes.change_text import commit_message
from hippo.notes.changes import describe_files, parse_if_note
from hippo.notes.commit import refuse_credentials
from hippo.notes.format import patches
from hippo.notes.format.folder import is_note
from hippo.notes.format.parse import parse_note
from hippo.store import Store

Texts = dict[str, str | None]
"""The text that each path is to have, or None if its file is to be deleted."""


def read_current(store: Store, path: str) -> str | None:
    """Return a file's text in the work tree, or None if it is not there."""
    content = files.read_if_present(store.path(path))
    return None if content is None else runner.decode_output(content)


def is_same(one: str | None, other: str | None) -> bool:
    """Return whether two texts differ at most in their line ends, which git may convert."""
    if one is None or other is None:
        return one == other
    return files.normalise_newlines(one) == files.normalise_newlines(other)


def carry(path: str, old: str | None, new: str | None, current: str | None, *, force: bool) -> str | None:
    """Return `current` with the change from `old` to `new` made in it. Edits elsewhere in the file stay."""
    if is_same(current, new):
        return current
    try:
        if old is not None and new is not None and current is not None:
            if not is_same(current, old):
                return patches.carry_change(old, new, current, force=force)
        elif not (force or is_same(current, old)):
            raise patches.Overlap
    except patches.Overlap:
        raise HippoError(
            f"the same text in {path} has been edited or removed since",
            f"revert the later change first (`hippo show note {path}`), or add --force to write over it",
        ) from None
    return patches.match_line_endings(new, current) if new and current else new


def require_readable(store: Store, texts: Texts) -> None:
    """Raise an error unless each text is fit to be written: it parses, and holds no credential."""
    for path, text in texts.items():
        try:
            if text is not None and is_note(path, store.settings.notes_dir):
                parse_note(text, path, path)
        except Malformed as error:
            raise HippoError(
                f"{path} cannot be reverted: {error}", "edit the note by hand; nothing was changed"
            ) from None
    refuse_credentials(list(texts), [None if text is None else text.encode() for text in texts.values()])


def draft(
    view: View, kind: str, subject: str, data: Mapping[str, object], now: datetime, seen: Iterable[Event]
) -> Event:
    """Return a new event that comes after those `seen`."""
    return draft_event(view.store, kind, subject, data, now, seen=seen, source=view.store.access.source)


def lifting_events(view: View, texts: Texts, now: datetime) -> list[Event]:
    """Return the events that lift the tombstones of notes which these texts make current again."""
    notes_dir, subjects = view.store.settings.notes_dir, dict[str, str]()
    for path, text in texts.items():
        note, was = (parse_if_note(each, path, notes_dir) for each in (text, read_current(view.store, path)))
        if note and note.status.active and not (was and was.status.active):
            subjects |= dict.fromkeys(
                rejections.covering_tombstones(view, note.identities, personal=False), note.id
            )
    seen = view.events_of(tombstones.TYPES, personal=False) if subjects else []
    return [
        draft(view, tombstones.LIFTED, subject, {"note": name}, now, seen)
        for subject, name in subjects.items()
    ]


def commit_reversal(
    view: View, texts: Texts, events: Sequence[Event], undone: str, *, verify: bool
) -> Reverted:
    """Commit these texts and events on HEAD, as the reversal of the commit `undone`."""
    store, repo = view.store, view.store.repo
    preconditions.require_no_git_operation(store)
    require_identity(repo)
    require_readable(store, texts)
    texts = texts | {event.path: format_event(event) for event in events}
    changes = describe_files(view, {path: (read_current(store, path), text) for path, text in texts.items()})
    message = f"{commit_message(changes)}\n\nIt undoes what {undone[:12]} did to the brain.\n\n{OWN_TRAILER}"
    contents = {path: None if text is None else text.encode() for path, text in texts.items()}
    built = CommitBuilder(repo).commit(repo.require_head(), contents, message)
    landed = advance_head(repo, built, f"hippo revert {undone[:12]}", verify=verify)
    branch = worktree.current_branch(repo)
    warnings = (
        () if branch else ("HEAD is detached, so the commit is on no branch; `git switch -c NAME` keeps it",)
    )
    return Reverted(landed[:12], undone[:12], next(iter(texts)), branch, landed, False, warnings, changes)
