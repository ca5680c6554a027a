"""Turns a proposal of the kind `conflict` into an entry of the note's key `contradicts`."""

from hippo import files, header
from hippo.dream.proposed import ProposalRefused, ProposalRepeated, ProposedChange
from hippo.dream.workspace import DreamWorkspace
from hippo.index.conflict_pairs import pairs_with
from hippo.notes.format.claims.pairs import can_conflict
from hippo.notes.format.note import Note
from hippo.notes.format.recorded_conflicts import MAX_SENTENCE, RecordedConflict
from hippo.safe_text import one_line


def _quoted(sentence: str, note: Note, field: str) -> str:
    """Return a sentence on one line, refusing one that the note does not have."""
    if not sentence.strip() or " ".join(sentence.split()) not in " ".join(note.body.split()):
        raise ProposalRefused(f"its {field} text is not copied from {note.path}")
    return one_line(sentence, MAX_SENTENCE)


def record_conflict(
    given: ProposedChange, path: str, text: str, other: Note, workspace: DreamWorkspace
) -> str:
    """Return a note's text with its conflict with the other note added, and without the entries that have lapsed."""
    note = workspace.parse(path, text)
    here, there = _quoted(given.old, note, "old"), _quoted(given.new, other, "new")
    if not can_conflict(note, other):
        raise ProposalRefused("those two notes never apply together")
    if any(other.path in (pair.one.path, pair.other.path) for pair in pairs_with(workspace.notes, [note])):
        raise ProposalRepeated("that conflict is known already")
    standing = [
        entry
        for entry in note.contradicts
        if entry.here_text == note.text_key and workspace.notes.with_key("identity", [entry.there_text])
    ]
    entries = [*standing, RecordedConflict(other.id, here, there, note.text_key, other.text_key)]
    return header.with_keys(text, {"contradicts": [entry._asdict() for entry in entries]})


def conflict_key(before: Note, after: Note) -> str:
    """Return a fingerprint of the conflicts that a change records, which is the same from either side."""
    added = [entry for entry in after.contradicts if entry not in before.contradicts]
    texts = sorted({key for entry in added for key in (entry.here_text, entry.there_text)})
    return files.fingerprint("change", " ".join(["conflict", *texts]))
