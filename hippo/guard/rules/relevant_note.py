"""A current note or lesson is anchored to the changed lines."""

from collections.abc import Iterator

from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.history.format.lessons import lesson_summary
from hippo.notes.format.note import Note, Status
from hippo.notes.format.staleness import cites_here, locate_anchor
from hippo.safe_text import one_line

NAME, LEVEL = "relevant-note", Severity.NOTICE
_MAX_NOTES = 3


def _places(change: GuardedChange, note: Note) -> Iterator[tuple[bool, str, int]]:
    """Yield each place where the change touches a note's anchors: whether it cites those lines, path, line.

    A lesson that is anchored to a whole file is skipped, since it is seldom about the change. So is a pattern
    that names no folder, such as `**/*.py`, which would come with nearly every commit.
    """
    for anchor in (anchor for anchor in note.files if not anchor.path.startswith("*")):
        for diff in change.diffs:
            if not (
                anchor.covers(diff.old_path or diff.path) and diff.hunks and change.is_guarded(diff.path)
            ):
                continue
            if anchor.lines:
                was = locate_anchor(change.tracer.pin(note, anchor), change.before)
                if was and was.lines and (hunk := diff.touches(*was.lines)):
                    yield True, diff.path, max(hunk.new_start, 1)
            elif not note.mined:
                yield False, diff.path, max(diff.hunks[0].new_start, 1)


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report the few notes that are most closely tied to the changed code."""
    anchored = (note for index in change.view.committed for note in index.anchored(change.paths))
    notes = [note for note in anchored if note.status is Status.CURRENT and cites_here(note, change.after)]
    locations = {note: location for note in notes if (location := max(_places(change, note), default=None))}
    ranked = sorted(
        locations, key=lambda note: (locations[note][0], not note.mined, note.time or ""), reverse=True
    )
    for note in ranked[:_MAX_NOTES]:
        _, path, line = locations[note]
        prose = lesson_summary(note)
        origin = f", from the pack {note.pack}," if note.pack else ""
        text = join_message(
            f'The {"lesson" if note.mined else "note"} {note.id} "{note.title}"{origin} is about this code.',
            one_line(prose, 300) if one_line(prose, 120) != note.title else "",
            f"`hippo show {note.id}` prints all of it.",
        )
        yield Finding(NAME, LEVEL, path, line, text, note=note.id)
