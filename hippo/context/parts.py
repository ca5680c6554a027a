"""Builds the parts that a context is made of: notes, the handoff and upkeep."""

from collections.abc import Iterable
from datetime import datetime

from hippo import times
from hippo.context.budget import Part
from hippo.context.note_text import render_note, without_comments
from hippo.context.relevance import in_scope
from hippo.dream.format import run_history
from hippo.index.checkout import Checkout
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.redact import redact_credentials
from hippo.safe_text import one_line, pluralise
from hippo.search.lookup import configured_note
from hippo.sessions.format.record import Record

_TRAIL = 5


def note_parts(view: View, relevant: Iterable[Note], now: datetime, scope: str | None = None) -> list[Part]:
    """Return warnings, required and pinned notes, handoffs and the relevant notes, in that order."""
    settings = view.store.settings
    warnings = run_history.dream_warnings(view.store.repo, now) + view.warnings()
    parts: dict[str, Part] = {}
    if settings.entry_note and (entry := configured_note(view, settings.entry_note, warnings)):
        whole = entry in (configured_note(view, name, []) for name in settings.required_notes)
        if not whole and (lead := without_comments(entry.body[: entry.lead_end])):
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
    checkout = Checkout(view)
    shown = redact_credentials(checkout.branch, waivers=False).text if checkout.branch else "this work"
    headings = (f"Handoff from the last session on {shown}", "A later session, which changed nothing")
    for heading, record in zip(headings, checkout.handoffs(), strict=False):
        parts[heading] = _handoff(heading, record)
    for note in (note for note in relevant if not note.has_credential):
        if note.twin_key not in parts:
            parts[note.twin_key] = Part(note.id, render_note(view, note), note=note)
        elif (rest := note.body[note.lead_end :]) not in parts[note.twin_key].text:
            text = render_note(view, note) if note.sections else f"{rest.strip()}\n[{note.id}]"
            parts[note.path] = Part(note.id, text)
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


def upkeep_parts(view: View, now: datetime) -> list[Part]:
    """Return a part that counts overdue notes and dangling links, if there are any."""
    numbers = {
        "overdue note": len(view.team.overdue(times.iso(now))),
        "dangling link": len(view.team.dangling_links()),
    }
    counted = ", ".join(pluralise(number, noun) for noun, number in numbers.items() if number)
    return [Part("upkeep", f"Upkeep: {counted}; see `hippo status`.")] if counted else []
