"""Holds one run of a hook, and tracks what its session has already been given."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from hippo.agents import injected
from hippo.agents.payload import Payload
from hippo.context.budget import Part, fit_parts
from hippo.context.loaded_rules import LoadedRules
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.safe_text import shorten
from hippo.sessions.format.journal import Entry, Journal, filter_by_type

MAX_NOTES = 3
# Agents cut a hook's output at 10,000 characters.
_MAX_BYTES = 9900
_FRAME = len(injected.mark_injected(""))


class HookCall:
    """One run of a hook: its event, its payload, the view of the brain and the session's journal."""

    def __init__(self, view: View, agent: str, event: str, payload: Payload) -> None:
        self.view, self.store, self.event, self.payload = view, view.store, event, payload
        self.journal = Journal(self.store.repo.common_dir, agent, payload.session)
        self.loaded_rules = LoadedRules(self.store, agent)

    def in_context(self, kind: str) -> list[Entry]:
        """Return the journal entries of this kind that the model still has in its context.

        Compaction takes earlier ones away, and a subagent has only its own.
        """
        entries = filter_by_type(self.journal.since("compacted"), kind)
        return [entry for entry in entries if entry["lane"] == self.payload.lane]

    def record(self, kind: str, **facts: object) -> None:
        """Add an entry to the journal.

        A failed write is ignored, so that on a full disk the agent still gets its answer.
        """
        with suppress(OSError):
            self.journal.add(kind, lane=self.payload.lane, **facts)

    def open_journal(self) -> None:
        """Declare the session live, unless it is already or the journal cannot be written."""
        if not self.journal.is_live:
            with suppress(OSError):
                self.journal.open(self.store.repo)

    def note_words(self, kind: str, text: str, limit: int) -> None:
        """Add a prompt or reply to the journal, redacted and cut to `limit`.

        It stands in for a transcript that cannot be read when the session ends. Nothing is kept for a
        subagent or in an excluded folder.
        """
        from hippo.agents.sources import is_within
        from hippo.redact import redact_ends

        if text and not self.payload.lane and not is_within(self.store.cwd, self.store.user.exclude_roots):
            self.record(kind, text=shorten(redact_ends(text, 20 * limit), limit))

    def new_notes(self, notes: Iterable[Note]) -> list[Note]:
        """Return the notes that are new to the model and hold no credential."""
        given = {
            (item["key"], start)
            for entry in self.in_context("given")
            for item in entry["notes"]
            for start in item.get("sections") or [None]
        }

        def is_new(note: Note) -> bool:
            # A long page comes again for another of its sections, but not for its start.
            parts = {(note.twin_key, start) for start in note.sections}
            return not parts <= given if parts else all(key != note.twin_key for key, _ in given)

        wanted = (note for note in notes if not note.has_credential and note not in self.loaded_rules)
        return list({note.twin_key: note for note in wanted if is_new(note)}.values())

    def new_parts(self, notes: Iterable[Note]) -> list[Part]:
        """Return parts for the first few notes that are new to the model."""
        share, new = self.room // MAX_NOTES - 100, self.new_notes(notes)[:MAX_NOTES]
        if not new:
            return []
        from hippo.context.note_text import render_note

        return [Part(note.id, render_note(self.view, note, share), note=note) for note in new]

    @property
    def told(self) -> set[str]:
        """Return the keys of the commits and files that the model has been told of."""
        return {key for entry in self.in_context("given") for key in entry.get("facts", ())}

    @property
    def room(self) -> int:
        """Return how many bytes of text this hook may give the model."""
        return min(self.store.settings.budget_bytes, _MAX_BYTES) - _FRAME

    def give(self, parts: Sequence[Part]) -> str:
        """Fit the parts to the budget, record in the journal what was given, and return the text."""
        required = sum(part.size + 2 for part in parts if part.required)
        packed = fit_parts(parts, max(self.room, min(required, self.store.settings.budget_bytes)))
        if packed.text:
            notes = [
                {
                    "id": None if part.note.personal else part.note.id,
                    "key": part.note.twin_key,
                    "sections": part.note.sections,
                    "bytes": part.size,
                }
                for part in parts
                if part.note and part.name not in packed.omitted
            ]
            facts = [key for part in parts if part.name not in packed.omitted for key in part.facts]
            self.record("given", event=self.event, bytes=packed.bytes + _FRAME, notes=notes, facts=facts)
        return packed.text
