"""Renders one note for an agent, with what the agent must know in order to trust it."""

import re
import shlex

from hippo.context.citations import quote
from hippo.context.loaded_rules import has_left_source
from hippo.history.format.lessons import lesson_summary
from hippo.index.view import View
from hippo.notes.format.note import Note, Status
from hippo.safe_text import shorten
from hippo.search.disputes import find_disputes
from hippo.search.passages import best_passage
from hippo.search.sections import split_sections

_LESSON_CHARACTERS = 300
_OTHER_SIDE_CHARACTERS = 160
_SECTIONS_CHARACTERS = 2000


def without_comments(text: str) -> str:
    """Return a text without the HTML comments that stand on lines of their own."""
    return re.sub(r"(?ms)^<!--(?:(?!^<!--).)*?-->[ \t]*$\n?", "", text).strip()


def _citation(view: View, note: Note) -> str:
    """Return the note's id in brackets, with labels that say what sort of note it is."""
    labels = [note.id]
    if note.status == Status.PLANNED:
        labels.append("planned")
    if note.own_status:
        labels.append(f"status {quote(note.own_status, 60)}")
    if note.type == "error":
        labels.append("error")
    if note.personal:
        kept = "shared" if note.shared else "personal"
        labels.append(f"{kept}, from {note.project}" if note.project else kept)
    if note.pack:
        labels.append(f"from the pack {note.pack}")
    if note.doubts and not note.pack:
        labels.append(f"doubtful: the code no longer has {quote(', '.join(note.doubts), 120)}")
    elif view.is_stale(note):
        labels.append("stale: the code that it cites has changed")
    if has_left_source(view.store, note):
        labels.append(f"imported from {note.imported_from}, which no longer says this")
    if note.scope:
        labels.append(f"scope {note.scope}")
    if not note.mined:
        labels += map(str, note.files[:5])
    return f"[{'; '.join(labels)}]"


def _render_lesson(view: View, note: Note) -> str:
    """Render a mined lesson as its title, the start of its prose and its id. The words are a commit's, so quoted."""
    lines = [f"## Lesson from a commit: {quote(note.title, 200)}"]
    if summary := lesson_summary(note):
        lines.append(quote(summary, _LESSON_CHARACTERS))
    return "\n".join([*lines, _citation(view, note)])


def _render_rejected(note: Note) -> str:
    """Render a rejected decision without its text, which is worded as if it held."""
    advice = f"The team considered this and decided against it. `hippo show {shlex.quote(note.id)}` has the record."
    return f"## Rejected decision: {quote(note.title, 200)}\n{advice}"


def _chosen_sections(note: Note) -> str:
    """Return the sections that a search chose, each under its headings. A long one is cut to what matched."""
    by_start = {section.start: section for section in split_sections(note)}
    blocks = []
    for section in (by_start[start] for start in note.sections):
        if section.headings:
            blocks.append(f"### {' > '.join(section.headings)}")
        share = _SECTIONS_CHARACTERS // len(note.sections)
        blocks.append(best_passage(without_comments(section.text), note.matched, share))
    return "\n".join(blocks)


def _dispute_lines(view: View, note: Note) -> list[str]:
    """Return a line for each note that contradicts this one. One that holds a credential is not quoted."""
    return [
        f"Contradicted by {other.id} (conflict {number}; check which is right)"
        + ("." if other.has_credential else f": {quote(other.body, _OTHER_SIDE_CHARACTERS)}")
        for number, other in find_disputes(view, [note.path]).get(note.path, [])
    ]


def render_note(view: View, note: Note, room: int | None = None) -> str:
    """Render a note with its heading, conflicts and citation. One that is cut, as to `room` bytes, says so."""
    if note.status is Status.REJECTED:
        return _render_rejected(note)
    if note.mined:
        return _render_lesson(view, note)
    text = whole = _chosen_sections(note) if note.sections else without_comments(note.text)
    if room is not None:
        size = len(text.encode("utf-8", "replace"))
        text_room = max(room - 300, 200)
        if size > text_room:
            text = shorten(text, len(text) * text_room // size)
    if note.sections or text != whole:
        text += f"\n(`hippo show {shlex.quote(note.id)}` prints the rest.)"
    # Without a heading of its own, a note would read as part of the one before it.
    untitled = note.text == note.body and text.lstrip("# ").startswith(note.title.removesuffix("…")[:40])
    heading = f"## {'Note' if untitled else note.title}"
    return "\n".join([heading, text, *_dispute_lines(view, note), _citation(view, note)])
