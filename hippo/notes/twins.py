"""Twins are files with the same text, or lessons from the same commit. They read as one note.

Teammates who record the same thing write different files, so that git never sees a conflict.
"""

from collections.abc import Collection, Sequence

from hippo.notes.note import Note, Status


def fold(twins: Sequence[Note], *, forgotten: bool, reprieved_from: Collection[str] = ()) -> Note:
    """The one note that these files stand for, whatever their order.

    A text that anyone holds current is current: they wrote it on purpose. A lesson that anyone retired
    is retired: its twin was only mined by someone who had not heard yet. A copy that was retired in favour
    of another of them says nothing about the note.
    """
    # A resolution that was overturned had retired it in favour of one of `reprieved_from`.
    twins = [
        note._replace(status=Status.CURRENT, superseded_by=None)
        if note.status is Status.RETIRED and note.superseded_by in reprieved_from
        else note
        for note in twins
    ]
    mined = all(note.mined for note in twins)
    joined = [
        n for n in twins if not n.status.active and any(n.superseded_by == o.id for o in twins if o != n)
    ]
    joined = joined if len(joined) < len(twins) else []
    ordered = sorted(
        twins,
        key=lambda note: (
            note in joined,
            not (mined or note.status.active),
            note.text_key in note.fingerprints,  # A lesson that someone reworded goes first.
            note.created or "",
            note.path,
        ),
    )
    first = ordered[0]
    deciding = next((n for n in ordered if mined and not n.status.active and n not in joined), first)
    counted = [note for note in ordered if mined or note.status.active == first.status.active]
    return first._replace(
        status=Status.RETIRED if forgotten and deciding.status.active else deciding.status,
        superseded_by=deciding.superseded_by,
        reverted_by=deciding.reverted_by,
        pinned=any(note.pinned for note in counted),
        scope=next((note.scope for note in counted if note.scope), None),
        tags=tuple(dict.fromkeys(tag for note in counted for tag in note.tags)),
        files=first.files if mined else tuple(dict.fromkeys(a for note in counted for a in note.files)),
        fingerprints=tuple(dict.fromkeys(key for note in ordered for key in note.fingerprints)),
        twins=tuple(note.path for note in ordered[1:]),
    )
