"""Reads the committed versions of a note, under every name that it has had."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from hippo.git import log, objects, runner
from hippo.index.view import View
from hippo.notes.changes import parse_if_note
from hippo.notes.format.folder import is_note
from hippo.notes.format.note import Note

_DELETIONS_SEARCHED = 2000


class CommittedChange(NamedTuple):
    """What one commit did to one note's file. A text is None where there was no such file."""

    commit: str
    path: str
    """The file's path after the commit, or before it if the commit deleted it."""
    before: str | None
    after: str | None


def _texts(view: View, blobs: Iterable[str | None]) -> dict[str | None, str | None]:
    wanted = sorted(set(filter(None, blobs)))
    contents = objects.read_blobs(view.store.repo, wanted)
    return {None: None} | {
        blob: runner.decode_output(data or b"") for blob, data in zip(wanted, contents, strict=True)
    }


def read_changes(view: View, path: str) -> list[CommittedChange]:
    """Return the changes to a file on this branch, newest first. A rename alone leaves its text as it was.

    git may take a deleted note and a similar new one for a rename, so the history ends where the id changes.
    """
    repo, notes_dir = view.store.repo, view.store.settings.notes_dir
    if not repo.head:
        return []
    listed = list(log.read_blob_changes(repo, [repo.head], view.commits.earlier_names(path)))
    texts = _texts(view, (blob for each in listed for blob in (each.before, each.after)))
    changes, name = [], path
    for commit, group in groupby(listed, key=lambda each: each.commit):
        by_path = {each.path: each for each in group}
        if name not in by_path:
            continue
        change = CommittedChange(commit, name, texts[by_path[name].before], texts[by_path[name].after])
        source = next((each for each in by_path.values() if each.path != name and not each.after), None)
        if change.before is None and source:
            # Under one name, two notes have one id unless a person gave them different ones.
            old, new = (parse_if_note(text, name, notes_dir) for text in (texts[source.before], change.after))
            if old and new and old.id == new.id:
                change, name = change._replace(before=texts[source.before]), source.path
        changes.append(change)
    return changes


def find_deleted(view: View) -> list[Note]:
    """Return the notes that this branch has had and that are not in the work tree, last deleted first."""
    repo, notes_dir = view.store.repo, view.store.settings.notes_dir
    if not repo.head:
        return []
    blobs = objects.tree_files(repo, repo.head, notes_dir)
    for each in log.read_blob_changes(
        repo, ["--diff-filter=D", f"-{_DELETIONS_SEARCHED}", repo.head], [notes_dir]
    ):
        blobs.setdefault(each.path, str(each.before))
    gone = {
        path: blob
        for path, blob in blobs.items()
        if is_note(path, notes_dir) and not (repo.root / path).exists()
    }
    texts = _texts(view, gone.values())
    return [note for path, blob in gone.items() if (note := parse_if_note(texts[blob], path, notes_dir))]


def find_deleted_note(view: View, typed: str) -> Note | None:
    """Return the deleted note that has this id or path, or the only one whose id starts so."""
    deleted, notes_dir = find_deleted(view), view.store.settings.notes_dir
    names = (typed, f"{notes_dir}/{typed}", f"{notes_dir}/{typed}.md")
    exact = next((note for note in deleted if note.id == typed or note.path in names), None)
    starting = {note.id: note for note in reversed(deleted) if len(typed) > 3 and note.id.startswith(typed)}
    return exact or (next(iter(starting.values())) if len(starting) == 1 else None)
