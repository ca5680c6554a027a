"""Finds the one note or commit that an id or path, as a person typed it, refers to."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hippo.errors import HippoError, NoSuchNote
from hippo.index.commit_index import Commit
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.notes.format.packed import read_only


def _spellings(view: View, typed: str) -> list[str]:
    """Return the text as typed and, if it can be one, as a path from the repository root."""
    with suppress(HippoError):
        return [typed, view.store.repo_path(typed)]
    return [typed]


def _readings(view: View, typed: str) -> Iterator[list[Note]]:
    """Yield the notes that each interpretation of the text gives, the most exact one first."""
    yield [note for index in view.notes for note in index.with_key("id", [typed])]
    yield [note for index in view.notes for note in index.with_key("name", _spellings(view, typed))]
    if broken := find_broken(view, typed):
        raise HippoError(broken[1], f"fix the file: `hippo edit {broken[0]}`")
    if typed:
        for kind in ("id", "name"):
            yield [note for index in view.notes for note in index.find_by_prefix(kind, typed)]


def find_note(view: View, typed: str) -> Note:
    """Return the note with this id or path, or with a unique start of either. Otherwise raise an error."""
    for notes in _readings(view, typed.strip()):
        if len(notes) == 1:
            return notes[0]
        if notes:
            choices = ", ".join(f"{note.id} ({note.path})" for note in notes[:5])
            raise HippoError(
                f"{typed!r} is ambiguous: it fits {len(notes)} notes",
                f"give more of the id, or the path: {choices}{', ...' if len(notes) > 5 else ''}",
            )
    raise NoSuchNote(typed)


def find_own_note(view: View, typed: str) -> Note:
    """Return the note as `find_note` does, but raise an error if it is a pack's and so read-only."""
    note = find_note(view, typed)
    if note.pack:
        raise read_only(note.path)
    return note


def find_broken(view: View, typed: str) -> tuple[str, str] | None:
    """Return the path and problem of the file that `typed` names, if that file does not parse.

    Its id is unknown, but may be the end of its name.
    """
    spellings = _spellings(view, typed)
    for index in view.notes:
        for path, problem in index.broken().items():
            name = index.folder.name_of(path)
            stem = name.rpartition(".")[0]
            if path in spellings or typed in (name, stem, stem.rpartition("-")[2]):
                return path, problem
    return None


def find_commit(view: View, typed: str) -> Commit:
    """Return the commit of this branch whose id starts with `typed`, or raise an error."""
    prefix = typed.removeprefix("commit:").lower()
    commits = view.commits.find_by_prefix(prefix) if re.fullmatch("[0-9a-f]{4,64}", prefix) else []
    if len(commits) > 1:
        raise HippoError(f"{typed!r} is ambiguous: it fits {len(commits)} commits", "give more of the id")
    if not commits:
        raise HippoError(f"no commit of this branch has the id {typed!r}", "`git log` lists them")
    return commits[0]


def configured_note(view: View, name: str, warnings: list[str]) -> Note | None:
    """Return the note that a setting names. If it is missing or inactive, add the reason to `warnings`."""
    notes = view.team.with_key("name", [name]) or view.team.with_key("id", [name])
    exact = (name, f"{name}.md")
    note = min(notes, key=lambda note: view.team.folder.name_of(note.path) not in exact, default=None)
    if note is None or not note.status.active:
        state = note.status if note else "missing or unreadable"
        warnings.append(f"hippo.toml requires the note {name}, which is {state}")
        return None
    return None if note.has_credential else note
