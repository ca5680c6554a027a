"""Handles the tool hook: tells of the lines that are being edited, or of a command that has failed."""

from collections.abc import Sequence

from hippo import agents
from hippo.agents.replacements import parse_replacements
from hippo.agents.tools import ToolCall
from hippo.agents.turns import Action
from hippo.cli.agent_hooks.compaction import missed_start
from hippo.cli.agent_hooks.hook_call import MAX_NOTES, HookCall
from hippo.cli.agent_hooks.quiet_calls import in_repository
from hippo.context.budget import Part
from hippo.context.citations import is_lesson_of
from hippo.context.removed_lines import find_removals
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import cites_here, locate_anchor
from hippo.safe_text import one_line
from hippo.sessions.format import failures

# A shorter line, such as `return`, could be from anywhere in the file.
_TELLING_LINE = 12
_REFRESH_SECONDS = 2
_MAX_NAMED = 8


def _edits_cited_lines(hook: HookCall, note: Note, paths: Sequence[str], call: ToolCall) -> bool:
    """Return whether the edit's text holds a distinctive line of the code that the note cites."""
    code = hook.view.code
    for anchor in (
        locate_anchor(anchor, code) for anchor in note.files if anchor.lines and anchor.path in paths
    ):
        if anchor and anchor.lines:
            cited = map(str.strip, (code.lines(anchor.path) or [])[anchor.lines[0] - 1 : anchor.lines[1]])
            if any(len(line) >= _TELLING_LINE and line in call.text for line in cited):
                return True
    return False


def _closeness(note: Note, paths: Sequence[str]) -> int:
    """Return how narrowly a note names the paths: a file is closer than its folder, and that than `**/*.py`."""
    covering = (anchor.path for anchor in note.files if any(map(anchor.covers, paths)))
    return max((len(path.partition("*")[0]) + (path not in ("**", "**/*")) for path in covering), default=0)


def _notes_for_edit(hook: HookCall, call: ToolCall, paths: Sequence[str], new_paths: set[str]) -> list[Note]:
    """Return the written notes on files that are edited for the first time, and any note on the edited lines."""
    view = hook.view
    for_new_files = {note for index in view.notes for note in index.anchored(new_paths) if not note.mined}
    notes = [note for index in view.notes for note in index.anchored(paths) if cites_here(note, view.code)]
    for_edited_lines = {note for note in notes if _edits_cited_lines(hook, note, paths, call)}
    notes.sort(
        key=lambda note: (
            note in for_edited_lines,
            not note.mined,
            _closeness(note, paths),
            note.time or "",
        ),
        reverse=True,
    )
    return [note for note in notes if note in for_new_files | for_edited_lines and not view.has_lapsed(note)]


def _fixes_for_edit(hook: HookCall, call: ToolCall) -> list[Part]:
    """Return a part for each fix that wrote lines which the call replaces or removes."""
    replacements = [
        each._replace(path=path)
        for each in parse_replacements(call, hook.payload.arguments)
        for path in in_repository(hook.store, [each.path])
    ]
    repo, has_run = hook.store.repo, hook.payload.output is not None
    if not (repo.head and (removals := find_removals(repo, replacements, has_run=has_run))):
        return []
    from hippo.context.edited_fixes import fix_parts
    from hippo.context.warm_up import FOR_EDITS, HistoryIndexes

    indexes = HistoryIndexes(hook.view)
    # The fixes that are indexed so far can be named before the rest are.
    if not (indexes.refresh_within(FOR_EDITS, _REFRESH_SECONDS) or indexes.are_fresh("commits", "code")):
        return []
    return fix_parts(indexes, removals, hook.told)


def _name_the_rest(notes: Sequence[Note]) -> list[Part]:
    """Return one line that names the written notes which are not given whole, if there are any."""
    rest = [note for note in notes[MAX_NOTES:] if not note.mined]
    names = [f"{one_line(note.title, 60)} [{one_line(note.id, 300)}]" for note in rest[:_MAX_NAMED]]
    if len(rest) > _MAX_NAMED:
        names.append(f"and {len(rest) - _MAX_NAMED:,} more, which `hippo notes --file FILE` lists")
    text = f"More notes on this edit (`hippo show ID` reads one): {'; '.join(names)}"
    return [Part("more notes on this edit (`hippo notes --file FILE`)", text)] if rest else []


def _for_edit(hook: HookCall, call: ToolCall) -> str:
    """Return the fixes that wrote the edited lines, and the notes on them and on their files."""
    paths = list(in_repository(hook.store, call.files))
    new_paths = set(paths).difference(*(entry["files"] for entry in hook.in_context("edit")))
    if new_paths or not set(paths) <= {
        path for entry in hook.journal.stretch for path in entry.get("files", ())
    }:
        hook.record("edit", files=paths)
    if not paths:
        return ""
    fixes = _fixes_for_edit(hook, call)
    cited = hook.told.union(*(part.facts for part in fixes))
    notes = _notes_for_edit(hook, call, paths, new_paths)
    notes = hook.new_notes(note for note in notes if not is_lesson_of(note, cited))
    return hook.give([*fixes, *hook.new_parts(notes), *_name_the_rest(notes)])


def _for_failure(hook: HookCall, command: str, output: str) -> str:
    """Return the notes on a failed command, and how an earlier session fixed the same failure."""
    from hippo.cli.agent_hooks.suggestions import note_failure
    from hippo.context.known_fix import earlier_fix, notes_on_failure

    notes = notes_on_failure(hook.view, command, output)
    note_failure(hook, command, output, is_known=any(not note.mined for note in notes))
    parts = hook.new_parts(notes)
    fix = earlier_fix(hook.view, output, hook.payload.session)
    if fix and fix.name not in (entry["turn"] for entry in hook.in_context("fix")):
        hook.record("fix", turn=fix.name)
        parts.append(fix)
    return hook.give(parts)


def _for_call(hook: HookCall) -> str:
    """Return the text for an edit or a finished shell command, or "" for any other tool call."""
    call, output = hook.payload.call, hook.payload.output
    if call and call.action is Action.EDIT and not hook.payload.failed:
        return _for_edit(hook, call)
    if call and call.action is Action.SHELL and output is not None:
        guessing = not agents.get_agent(hook.journal.agent).reports_status
        if hook.payload.failed or (guessing and failures.looks_failed(call.text, output)):
            return _for_failure(hook, call.text, output)
        if not failures.looks_failed(call.text, output):
            from hippo.cli.agent_hooks.suggestions import solved_parts

            return hook.give(solved_parts(hook, call.text))
    return ""


def respond(hook: HookCall) -> str:
    """Return the text for a tool call, after the start block if a compaction has taken that away."""
    return "\n".join(filter(None, [missed_start(hook), _for_call(hook)]))
