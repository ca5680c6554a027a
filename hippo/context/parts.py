"""Builds the parts that a context is made of: notes, the handoff and upkeep."""

import re
from collections.abc import Iterable
from datetime import datetime

from hippo import times
from hippo.context.budget import Part
from hippo.context.citations import quote
from hippo.context.relevance import in_scope
from hippo.dream.format import run_history
from hippo.git import worktree
from hippo.history.format.lessons import lesson_summary
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format.note import Note, Status
from hippo.redact import redact_credentials
from hippo.safe_text import one_line, pluralise, shorten
from hippo.search.disputes import find_disputes
from hippo.search.lookup import configured_note
from hippo.sessions.format.record import Record

_TRAIL = 5
_LESSON_CHARACTERS = 300
_OTHER_SIDE_CHARACTERS = 160


def note_parts(view: View, relevant: Iterable[Note], now: datetime, scope: str | None = None) -> list[Part]:
    """Return warnings, required and pinned notes, handoffs and the relevant notes, in that order."""
    settings = view.store.settings
    warnings = run_history.dream_warnings(view.store.repo, now) + view.warnings()
    parts: dict[str, Part] = {}
    if settings.entry_note and (entry := configured_note(view, settings.entry_note, warnings)):
        whole = entry in (configured_note(view, name, []) for name in settings.required_notes)
        if not whole and (lead := _without_comments(entry.body[: entry.lead_end])):
            parts[entry.twin_key] = Part(entry.path, f"{lead}\n[{entry.id}]", required=True, note=entry)
    for name in settings.required_notes:
        if note := configured_note(view, name, warnings):
            parts.setdefault(
                note.twin_key, Part(note.path, render_note(view, note), required=True, note=note)
            )
    pinned = [note for index in view.notes for note in index.select(Filters(pinned=True))]
    # A note with a credential is among the warnings.
    for note in pinned:
        if not note.has_credential and (not note.scope or in_scope(note, scope)):
            parts.setdefault(note.twin_key, Part(note.id, render_note(view, note), note=note))
    if branch := worktree.current_branch(view.store.repo):
        shown = redact_credentials(branch, waivers=False).text
        headings = (f"Handoff from the last session on {shown}", "A later session, which changed nothing")
        for heading, record in zip(headings, view.sessions.handoffs(branch), strict=False):
            parts[heading] = _handoff(heading, record)
    for note in (note for note in relevant if not note.has_credential):
        if note.twin_key not in parts:
            parts[note.twin_key] = Part(note.id, render_note(view, note), note=note)
        elif note.body[note.lead_end :] not in parts[note.twin_key].text:
            parts[note.path] = Part(note.id, f"{note.body[note.lead_end :].strip()}\n[{note.id}]")
    if not warnings:
        return list(parts.values())
    text = "\n".join(f"warning: {one_line(warning, 300)}" for warning in warnings)
    return [Part("warnings", text), *parts.values()]


def _handoff(heading: str, record: Record) -> Part:
    labels = [f"session {record.session}", record.agent, *filter(None, [record.by]), record.ended[:10]]
    if "handoff" in record.derived:
        labels.append("derived from its last reply")
    lines = [f"## {heading}", f"Task: {record.task}" if record.task else "", record.handoff]
    text = "\n".join([*filter(None, lines), f"[{'; '.join(labels)}]"])
    return Part(f"the handoff (`hippo show session {record.session}`)", text)


def recent_session_parts(view: View) -> list[Part]:
    """Return a part that lists the latest sessions on any branch, if there are any."""
    lines = [
        f"- {r.ended[:10]} {r.agent}, on {r.branch or 'no branch'}: {one_line(r.task or r.handoff or ', '.join(r.files) or r.outcome, 120)} [session {r.session}]"
        for r in view.sessions.records()[:_TRAIL]
    ]
    return [Part("the session trail", "\n".join(["## Recent sessions", *lines]))] if lines else []


def _without_comments(text: str) -> str:
    return re.sub(r"(?ms)^<!--(?:(?!^<!--).)*?-->[ \t]*$\n?", "", text).strip()


def _citation(view: View, note: Note) -> str:
    """Return the note's id in brackets, with labels that say what sort of note it is."""
    labels = [note.id]
    if note.status == Status.PLANNED:
        labels.append("planned")
    if note.type == "error":
        labels.append("error")
    if note.personal:
        kept = "shared" if note.shared else "personal"
        labels.append(f"{kept}, from {note.project}" if note.project else kept)
    if note.pack:
        labels.append(f"from the pack {note.pack}")
    if view.is_stale(note):
        labels.append("stale: the code that it cites has changed")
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


def _dispute_lines(view: View, note: Note) -> list[str]:
    """Return a line for each note that contradicts this one. One that holds a credential is not quoted."""
    return [
        f"Contradicted by {other.id} (conflict {number}; check which is right)"
        + ("." if other.has_credential else f": {quote(other.body, _OTHER_SIDE_CHARACTERS)}")
        for number, other in find_disputes(view, [note]).get(note.path, [])
    ]


def render_note(view: View, note: Note, room: int | None = None) -> str:
    """Render a note with its heading, conflicts and citation. One over `room` bytes is cut, and says so."""
    if note.mined:
        return _render_lesson(view, note)
    text = _without_comments(note.text)
    if room is not None:
        size = len(text.encode("utf-8", "replace"))
        text_room = max(room - 300, 200)
        if size > text_room:
            shortened = shorten(text, len(text) * text_room // size)
            text = f"{shortened}\n(`hippo show {note.id}` prints the rest.)"
    # Without a heading of its own, a note would read as part of the one before it.
    untitled = note.text == note.body and text.lstrip("# ").startswith(note.title.removesuffix("…")[:40])
    heading = f"## {'Note' if untitled else note.title}"
    return "\n".join([heading, text, *_dispute_lines(view, note), _citation(view, note)])


def upkeep_parts(view: View, now: datetime) -> list[Part]:
    """Return a part that counts overdue notes and dangling links, if there are any."""
    numbers = {
        "overdue note": len(view.team.overdue(times.iso(now))),
        "dangling link": len(view.team.dangling_links()),
    }
    counted = ", ".join(pluralise(number, noun) for noun, number in numbers.items() if number)
    return [Part("upkeep", f"Upkeep: {counted}; see `hippo status`.")] if counted else []
