"""Works out how the notes of an earlier import follow their sources, when those are imported again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo import files, header
from hippo.index.note_index import NoteIndex
from hippo.notes.format.note import Note, Status


class Update(NamedTuple):
    """A new text for a note that an earlier import wrote, and why it gets that."""

    note: Note
    text: str
    reason: str


def _with_keys(index: NoteIndex, note: Note, keys: dict[str, object], reason: str) -> Update:
    return Update(note, header.with_keys(files.read_text(index.folder.file(note.path)), keys), reason)


def follow_status(index: NoteIndex, source: Note, text: str) -> Iterator[Update]:
    """Replace the copy of a decision whose status has changed, unless someone has ended the copy itself."""
    for copy in index.with_key("name", [source.path]):
        was_ended_here = source.status.active and copy.status in (Status.RETIRED, Status.SUPERSEDED)
        both_ended = not (source.status.active or copy.status.active)
        if copy.path == source.path and copy.status != source.status and not (was_ended_here or both_ended):
            yield Update(copy, text, f"its source is now {source.status}")


def follow_patterns(index: NoteIndex, source: Note) -> Iterator[Update]:
    """Give an earlier copy of a rule the patterns that its source has now. Anchors that people added stay."""
    for copy in index.with_key("id", [source.id]) if source.imported_from and source.files else ():
        is_same_file = copy.imported_from == source.imported_from
        kept = [anchor for anchor in copy.files if not (anchor.is_glob and is_same_file)]
        wanted = list(dict.fromkeys([*kept, *source.files]))
        if set(wanted) != set(copy.files):
            yield _with_keys(
                index, copy, {"files": [each.stored() for each in wanted]}, "its paths have changed"
            )


def _heading(rule: Note) -> str:
    return rule.body.partition(":")[0] if ":" in rule.body.partition("\n")[0] else ""


def retire_rewritten(index: NoteIndex, sources: Sequence[Note], new: Sequence[Note]) -> Iterator[Update]:
    """Retire the rules that have left their file, where a `new` one now stands under the same heading.

    A rule that has only left may have been moved into hippo on purpose, so it stays.
    """
    present = {note.id for note in sources}
    places = {(note.imported_from, note.project, _heading(note)) for note in new if note.imported_from}
    for old in index.with_key("source", {place[0] for place in places}):
        if (
            old.status.active
            and old.id not in present
            and (old.imported_from, old.project, _heading(old)) in places
        ):
            yield _with_keys(
                index, old, {"status": Status.RETIRED.value}, f"it was rewritten in {old.imported_from}"
            )
