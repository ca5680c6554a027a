"""Chooses the files that `forget --delete` removes."""

from contextlib import suppress

from hippo import files
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.notes.format import twins
from hippo.notes.format.folder import NoteFolder
from hippo.notes.format.note import Note
from hippo.notes.format.parse import parse_note
from hippo.search.lookup import find_broken


def files_to_delete(view: View, note: Note, typed: str) -> list[Note]:
    """Return the twin that was asked for, and then those that hippo named. Each is one file, not folded."""
    if not note.twins:
        return [note]
    folder = view.index_holding(note).folder
    members = [
        parse_note(files.read_text(folder.file(path)), path, folder.name_of(path))
        for path in (note.path, *note.twins)
    ]
    spellings = [typed.strip()]
    with suppress(HippoError):
        spellings.append(view.store.repo_path(typed.strip()))

    def match_rank(member: Note) -> tuple[bool, ...]:
        # The order is that of `find_note`: an id, a name, and then the start of either.
        name = folder.name_of(member.path)
        names = (member.path, name, name.rpartition(".")[0], name.rpartition("/")[2])
        return (
            member.id == spellings[0],
            any(each in spellings for each in names),
            member.id.startswith(spellings[0]),
            any(each.startswith(spellings[0]) for each in names),
            member in named_by_hippo,
        )

    named_by_hippo = [
        each for each in members if not twins.is_named_by_person(each, folder.name_of(each.path))
    ]
    asked = max(members, key=match_rank)
    return [asked, *(each for each in named_by_hippo if each is not asked)]


def delete_file(folder: NoteFolder, path: str) -> None:
    """Delete a note's file, so that a copy of it is kept."""
    files.announce_change(folder.file(path))
    folder.delete(path)


def delete_broken(view: View, typed: str) -> str | None:
    """Delete a team or personal file that cannot be read as a note.

    Returns its path, or None if `typed` names no such file.
    """
    path, _ = find_broken(view, typed) or ("", "")
    for index in (view.team, view.personal):
        if index and path in index.broken():
            from hippo.search.semantic.items import drop_departed_notes

            with view.store.lock(personal=index is not view.team):
                delete_file(index.folder, path)
            drop_departed_notes(view)
            return path
    return None
