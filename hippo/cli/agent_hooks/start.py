"""Handles the session-start hook, which also fires after compaction and at a subagent's start."""

from collections.abc import Sequence
from datetime import datetime

from hippo import config, times
from hippo.cli.agent_hooks.compaction import note_new_summary, work_in_hand_parts
from hippo.cli.agent_hooks.directives import new_directive_parts
from hippo.cli.agent_hooks.hook_call import HookCall
from hippo.context.budget import Part
from hippo.context.parts import note_parts, upkeep_parts
from hippo.context.titles import title_parts
from hippo.context.warm_up import FOR_TASKS, HistoryIndexes
from hippo.git.diffs import uncommitted_marks
from hippo.safe_text import escape_for_terminal
from hippo.sessions.format import lanes

_REFRESH_SECONDS = 2


def _record_start(hook: HookCall) -> None:
    """Open the session's journal, and record the compaction or the state of the work tree."""
    repo = hook.store.repo
    hook.open_journal()
    # A resumed session gets the block now, and must not get it again for a compaction that is past.
    note_new_summary(hook)
    if hook.payload.cause == "compact":
        hook.record("compacted")
    elif hook.journal.session:
        # What is uncommitted already is somebody else's change, and the stop hook must know it from the agent's.
        # Record folders are skipped: records are never edited, and git would look at every one of them.
        marks = uncommitted_marks(repo, but=(config.LEDGER_DIR, config.SESSIONS_DIR))
        hook.record("baseline", head=repo.head, marks=marks)


def _session_parts(hook: HookCall, now: datetime, in_hand: Sequence[Part]) -> list[Part]:
    """Return the directives, the work in hand, the notes, the handoff, the open work and reminders."""
    view = hook.view
    parts = note_parts(view, (), now)
    if lanes.current_lane(hook.store) or any(map(view.work.count_open, ("task", "dispatch", "review"))):
        from hippo.context.ledger import work_parts
        from hippo.ledger.writer import LedgerWriter

        parts += work_parts(LedgerWriter(view, now))
    return [*new_directive_parts(hook, parts, whole=True), *in_hand, *parts, *upkeep_parts(view, now)]


def _subagent_parts(hook: HookCall, now: datetime) -> list[Part]:
    """Return the directives, and the required and pinned notes. The rest is the parent's business."""
    parts = [part for part in note_parts(hook.view, (), now) if part.note]
    return [*new_directive_parts(hook, parts, whole=True), *parts]


def _give_with_titles(hook: HookCall, parts: Sequence[Part], now: datetime) -> str:
    """Give the parts, and then the titles of other notes in the room that is left."""
    parts = [part for part in parts if part.required or not (part.note and part.note in hook.loaded_rules)]
    text = hook.give(parts)
    given = [part.note for part in parts if part.note and escape_for_terminal(part.text) in text]
    given += [note for note in hook.view.team.find_by_prefix("source", "") if note in hook.loaded_rules]
    room = hook.room - len(text.encode("utf-8", "replace")) - 1
    titles = hook.give(title_parts(hook.view, given, room, now))
    return "\n".join(filter(None, [text, titles]))


def start_block(hook: HookCall, *, is_compacted: bool) -> str:
    """Give what a session's context starts with. After a compaction, that includes its task and files."""
    now, in_hand = times.now(), work_in_hand_parts(hook) if is_compacted else []
    return _give_with_titles(hook, _session_parts(hook, now, in_hand), now)


def respond(hook: HookCall) -> str:
    """Return what a new context starts with. A subagent's start leaves its parent's session as it was."""
    now = times.now()
    if hook.payload.lane:
        return _give_with_titles(hook, _subagent_parts(hook, now), now)
    _record_start(hook)
    text = start_block(hook, is_compacted=hook.payload.cause == "compact")
    # In a new clone, this gives the indexes a start on the first prompt.
    HistoryIndexes(hook.view).refresh_within(FOR_TASKS, _REFRESH_SECONDS)
    return text
