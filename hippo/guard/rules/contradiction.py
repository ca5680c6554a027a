"""The change makes one note contradict another."""

from collections.abc import Iterator, Sequence

from hippo import files
from hippo.errors import Malformed
from hippo.git.versions import Version
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.index.filters import Filters
from hippo.notes.format.claims.pairs import Pair, find_pairs
from hippo.notes.format.folder import is_note
from hippo.notes.format.note import Note
from hippo.safe_text import one_line
from hippo.search.disputes import conflict_number, open_pairs

NAME, LEVEL = "contradiction", Severity.WARNING
# No short note is this large, so a larger file is not parsed.
_MAX_BYTES = 4000


def _note_in(change: GuardedChange, version: Version, path: str | None) -> Note | None:
    """Return a note as a version of the repository has it, or None if it is not there, is large or is broken."""
    from hippo.notes.format.parse import parse_note

    content = version.read(path) if path else None
    if not path or content is None or len(content) > _MAX_BYTES:
        return None
    try:
        return parse_note(files.decode(content), path, change.view.team.folder.name_of(path))
    except Malformed:
        return None


def _holds_in(change: GuardedChange, version: Version, paths: Sequence[str | None]) -> bool:
    """Return whether the notes at two paths contradict each other in a version of the repository."""
    notes = filter(None, (_note_in(change, version, path) for path in paths))
    return bool(find_pairs(notes))


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report each open conflict that holds after the change, and did not hold before it."""
    old_paths = {
        diff.new_path: diff.old_path
        for diff in change.diffs
        if diff.new_path and is_note(diff.new_path, change.settings.notes_dir)
    }
    if not old_paths:
        return
    change.after.prefetch(old_paths)
    # The index knows what a file does not say: that a note is a twin, or that a tombstone has retired it.
    indexed = {note.path for note in change.view.team.with_key("name", old_paths, Filters())}
    written = [note for path in sorted(indexed) if (note := _note_in(change, change.after, path))]
    for pair in open_pairs(change.view, written):
        paths = [pair.one.path, pair.other.path]
        earlier = [old_paths.get(path, path) for path in paths]
        if _holds_in(change, change.after, paths) and not _holds_in(change, change.before, earlier):
            yield _finding(change, pair, pair.other if pair.other.path in old_paths else pair.one)


def _finding(change: GuardedChange, pair: Pair, changed: Note) -> Finding:
    other = pair.one if changed is pair.other else pair.other
    text = join_message(
        f'The note {changed.id} contradicts {other.id}, "{one_line(other.body, 200)}".',
        f"They differ in {pair.reason}.",
        f"Correct one of them, or run `hippo resolve {conflict_number(pair)}` with `--keep ID` or `--both`.",
    )
    # The body ends the file, so it starts that many lines before the end.
    last_line = (change.after.read(changed.path) or b"").rstrip().count(b"\n") + 1
    line = max(last_line - changed.body.count("\n"), 1)
    return Finding(NAME, LEVEL, changed.path, line, text, note=changed.id)
