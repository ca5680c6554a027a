"""Finds twins, which are files that record the same thing, and folds them into one note.

Teammates who dictate the same text or mine the same commit write files with random names, so that git never
sees a conflict. Another title, another scope or another file name that a person chose makes a different note.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence

from hippo import files
from hippo.notes.format.note import RANDOM_ID, Note, Status, is_shared

_IMPORTED, _LESSONS = "imported", "lessons"


def content_key(body: str, title: str, scope: str) -> str:
    """Return the fingerprint of what a note says.

    Spacing counts in a body of several lines, which may be code.
    """
    lines = [line.rstrip() for line in body.rstrip().split("\n")]
    text = "\n".join(lines).lstrip("\n")
    if "\n" not in text:
        text = " ".join(text.split())
    return files.fingerprint("content", unicodedata.normalize("NFC", f"{title}\n{scope.casefold()}\n{text}"))


def has_random_name(name: str, note_id: str | None) -> bool:
    """Return whether hippo named this file.

    Some words look like a random id, so the frontmatter must have the id too, unless the note was imported.
    """
    folder, _, file = name.rpartition("/")
    found = re.fullmatch(rf"(?:[a-z0-9-]+-)?({RANDOM_ID})\.md", file)
    return found is not None and (found[1] == note_id or folder == _IMPORTED)


def twin_key(content: str, path: str, name: str, note_id: str | None) -> str:
    """Return the fingerprint that twins share, from a `content_key` and the path inside the notes folder."""
    if is_shared(path):
        chosen = ""
    elif has_random_name(name, note_id):
        folder = name.rpartition("/")[0]
        chosen = "" if folder in ("", _IMPORTED, _LESSONS) else f"{folder}/"
    else:
        chosen = name
    return _named(content, chosen)


def is_named_by_person(note: Note, name: str) -> bool:
    """Return whether a person chose this one file's name. `name` is its path inside the notes folder."""
    return note.twin_key == _named(note.content_key, name)


def _named(content: str, chosen: str) -> str:
    return files.fingerprint("note", f"{content}\n{unicodedata.normalize('NFC', chosen)}")


def group_twins(notes: Sequence[Note]) -> list[list[Note]]:
    """Sort files into groups of twins.

    A file with a random name is also the twin of one that a person named, if only one such has its content.
    """
    if len(notes) == 1:
        return [list(notes)]
    named: dict[str, set[str]] = {}
    for note in notes:
        if note.twin_key != _named(note.content_key, ""):
            named.setdefault(note.content_key, set()).add(note.twin_key)
    found: list[tuple[set[str], list[Note]]] = []
    for note in notes:
        keys, members = set(note.twin_keys), [note]
        if len(named.get(note.content_key, ())) == 1:
            keys.add(note.content_key)
        for other in [group for group in found if group[0] & keys]:
            found.remove(other)
            keys |= other[0]
            members += other[1]
        found.append((keys, members))
    return [sorted(members, key=lambda note: note.path) for _, members in found]


def fold(twins: Sequence[Note], *, forgotten: bool, reprieved_from: Collection[str] = ()) -> Note:
    """Merge twins into the one note that they stand for, whatever their order.

    A dictated note is current if any twin is, since someone wrote it on purpose. A mined lesson is retired if
    any twin is, since the others were only mined by someone who had not heard yet. A copy that was retired in
    favour of another twin does not affect the status.
    """
    if len(twins) == 1 and not (forgotten or reprieved_from) and twins[0].scope != "":
        return twins[0]
    # Restore a twin that an overturned resolution had retired in favour of one of `reprieved_from`.
    twins = [
        note._replace(status=Status.CURRENT, superseded_by=None)
        if note.status is Status.RETIRED and note.superseded_by in reprieved_from
        else note
        for note in twins
    ]
    mined = all(note.mined for note in twins)
    merged_copies = [
        n for n in twins if not n.status.active and any(n.superseded_by == o.id for o in twins if o != n)
    ]
    merged_copies = merged_copies if len(merged_copies) < len(twins) else []
    ordered = sorted(
        twins,
        key=lambda note: (
            note in merged_copies,
            not (mined or note.status.active),
            note.as_mined,  # A lesson that someone reworded goes first.
            note.created or "",
            note.path,
        ),
    )
    first = ordered[0]
    deciding = next((n for n in ordered if mined and not n.status.active and n not in merged_copies), first)
    counted = [note for note in ordered if mined or note.status.active == first.status.active]
    return first._replace(
        status=Status.RETIRED if forgotten and deciding.status.active else deciding.status,
        superseded_by=deciding.superseded_by,
        reverted_by=deciding.reverted_by,
        pinned=any(note.pinned for note in counted),
        review_after=next((note.review_after for note in counted if note.review_after), None),
        scope=next((note.scope for note in counted if note.scope), None),
        tags=tuple(dict.fromkeys(tag for note in counted for tag in note.tags)),
        files=first.files if mined else tuple(dict.fromkeys(a for note in counted for a in note.files)),
        fingerprints=tuple(dict.fromkeys(key for note in ordered for key in note.fingerprints)),
        twins=tuple(note.path for note in ordered[1:]),
    )
