"""Starts a declared session, and writes its record when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from hippo import agents
from hippo.errors import HippoError
from hippo.git import reflog, worktree
from hippo.index.view import View
from hippo.notes.format.note import new_id
from hippo.redact import find_credentials, redact_conversation
from hippo.safe_text import one_line
from hippo.search.lookup import find_note
from hippo.sessions import record_writer
from hippo.sessions.authorship import Authorship, opened_here
from hippo.sessions.format.journal import (
    Journal,
    entry_text,
    filter_by_type,
    find_calling_sessions,
    read_journals,
)
from hippo.sessions.format.record import MAX_HANDOFF, MAX_LINE, MAX_LISTED, Record
from hippo.sessions.record_writer import Recorded, format_epoch
from hippo.sessions.touched import find_touched
from hippo.sessions.unrecorded_turns import UnrecordedTurns, may_keep_words, read_unrecorded, recorded_extent
from hippo.setup import ensure_set_up
from hippo.store import Store

_MAX_NAME = 200
_INDEX_SECONDS = 5


class Declaration(NamedTuple):
    """Holds what a session says that it leaves behind: notes, a handoff or a reason for no change."""

    notes: Sequence[str] = ()
    handoff: str | None = None
    no_change: str | None = None

    @property
    def outcome(self) -> str:
        """Return the name of the outcome, as a record stores it."""
        given = {"no-change": self.no_change, "notes": self.notes, "handoff": self.handoff}
        return next((name for name, value in given.items() if value), "unspecified")


@dataclass(frozen=True)
class Begun:
    """Holds the result of `hippo session start`."""

    session: str
    agent: str
    branch: str | None
    task: str | None
    resumed: bool


def _name(what: str, typed: str) -> str:
    name = typed.strip()
    if not name or len(name) > _MAX_NAME or not name.isprintable() or find_credentials(name):
        raise HippoError(
            f"that cannot be the name of a {what}",
            f"give one line of up to {_MAX_NAME} characters, with no secret in it",
        )
    return name


def start(store: Store, tool: str, session: str, task: str | None) -> Begun:
    """Mark a session as live, and note its task if one is given."""
    journal = Journal(
        store.repo.common_dir, agents.normalise_agent_name(_name("tool", tool)), _name("session", session)
    )
    resumed = bool(journal.entries)
    if not journal.is_live:
        journal.open(store.repo)
    if task and task.strip():
        journal.add("task", text=one_line(redact_conversation(task), MAX_LINE))
    return Begun(
        journal.session, journal.agent, worktree.current_branch(store.repo), _last(journal, "task"), resumed
    )


def _last(journal: Journal, kind: str) -> str | None:
    """Return the text of the last unrecorded journal entry of this kind, if any."""
    return next((entry_text(entry) for entry in reversed(filter_by_type(journal.stretch, kind))), None)


def _ending(store: Store, tool: str | None, session: str | None) -> Journal:
    """Return the journal of the one live session that matches, or raise if there are none or several."""
    repo = store.repo
    found = [
        journal
        for journal in (
            read_journals(repo.common_dir, live=True)
            if tool or session
            else find_calling_sessions(repo.common_dir, repo.root)
        )
        if (not tool or journal.agent == agents.normalise_agent_name(tool))
        and (not session or journal.session == session.strip())
    ]
    if not found:
        raise HippoError(
            "no session is live here" if session is None else f"the session {session!r} is not live here",
            "declare one with `hippo session start --tool TOOL --session ID`",
        )
    if len(found) > 1:
        names = ", ".join(f"--tool {journal.agent} --session {journal.session}" for journal in found[:5])
        raise HippoError(f"{len(found)} sessions are live here", f"say which one ends: {names}")
    return found[0]


def _note_path(view: View, typed: str) -> str:
    """Return the path of a team note. A personal note is refused, since a record is shared."""
    note = find_note(view, typed)
    if note.personal:
        raise HippoError(f"{typed} is a personal note, and a session record is the team's", "leave it out")
    return note.path


def end(view: View, declared: Declaration, tool: str | None, session: str | None, now: datetime) -> Recorded:
    """Check the declared outcome, then end a live session and write its record."""
    if declared.notes and declared.no_change is not None:
        raise HippoError(
            "a session either changed notes or did not", "give the notes or the reason, not both"
        )
    for name, text in (("handoff", declared.handoff), ("reason", declared.no_change)):
        if text is not None and not text.strip():
            raise HippoError(f"the {name} is empty", "write one, or leave it out; the session is still live")
    store = view.store
    declared = declared._replace(notes=[_note_path(view, typed) for typed in declared.notes])
    with store.lock():
        journal = _ending(store, tool, session)
        warnings = ensure_set_up(store)
        mark = recorded_extent(journal, records_of(view, journal))
        unrecorded = read_unrecorded(view, journal, mark, None, _INDEX_SECONDS)
        recorded = close(view, journal, unrecorded, now.timestamp(), "cli", declared)
    if len((declared.handoff or "").strip()) > MAX_HANDOFF:
        warnings.append(f"the handoff was cut to {MAX_HANDOFF:,} characters; put what lasts in a note")
    return replace(recorded, warnings=tuple(warnings))


def records_of(view: View, journal: Journal) -> list[Record]:
    """Return the records of a journal's session."""
    return [r for r in view.sessions.records() if (r.agent, r.session) == (journal.agent, journal.session)]


def close(
    view: View,
    journal: Journal,
    unrecorded: UnrecordedTurns,
    ended: float,
    source: str,
    declared: Declaration,
) -> Recorded:
    """Write the record of a session that ends in this work tree, from its journal and its transcript."""
    store, entries = view.store, journal.stretch
    opening = next(iter(filter_by_type(entries, "start")), {})
    started = min(opening.get("at") or unrecorded.started or ended, ended)
    shas = reflog.commits_made(reflog.read_moves(store.repo), started, ended, opening.get("head"))
    authorship = Authorship(store.repo, journal, opened_here(store.repo, started), started, unrecorded.files)
    # A hook hears of an edit before it is made, and the user may refuse it.
    seen = [*sorted(authorship.announced), *(entry.path for entry in worktree.read_status(store.repo))]
    edits = [path for path in seen if authorship.is_written(path) and authorship.owns(path)]
    changed = find_touched(store, shas, [*declared.notes, *unrecorded.files, *edits], authorship)
    branch = worktree.current_branch(store.repo)
    record = Record(
        new_id(),
        journal.session,
        journal.agent,
        format_epoch(started),
        format_epoch(ended),
        by=worktree.user_name(store.repo),
        branch=branch,
        head=None if branch else store.repo.head,
        outcome=declared.outcome,
        source=source,
        no_change=declared.no_change,
        handoff=(declared.handoff or "").strip(),
        turns=unrecorded.turns,
        **changed._asdict(),
    )
    return record_writer.write(view, journal, from_journal(store, record, journal, unrecorded))


def from_journal(store: Store, record: Record, journal: Journal, unrecorded: UnrecordedTurns) -> Record:
    """Return the record with its task, the notes recalled and, where allowed, the session's own words.

    If the transcript could not be read, the prompt and reply that the hooks saw are used.
    """
    seen = filter_by_type(journal.stretch, "given", "recalled", "shown")
    recalled = dict.fromkeys(note["id"] for entry in seen for note in entry["notes"] if note["id"])
    record = record._replace(task=_last(journal, "task"), recalled=tuple(recalled)[:MAX_LISTED])
    if not may_keep_words(store, journal.session):
        return record
    prompts = unrecorded.prompts or tuple(filter(None, [_last(journal, "prompt")]))
    reply = unrecorded.reply or _last(journal, "reply") or ""
    return record_writer.with_words(record, unrecorded._replace(prompts=prompts, reply=reply))
