"""Suggests `hippo remember`, once, for a rule that the user has stated or a stubborn failure that is solved."""

import re
from collections import Counter
from collections.abc import Iterable

from hippo.agents.turns import RESULT_MARK, Action, TurnKind
from hippo.cli.agent_hooks.failed_commands import command_key, digest, unsolved_failures
from hippo.cli.agent_hooks.hook_call import HookCall
from hippo.context.budget import Part
from hippo.index import tokens
from hippo.notes.format.note import Note
from hippo.redact import redact
from hippo.safe_text import one_line
from hippo.search.relevance_filter import is_specific
from hippo.sessions.format import failures, lanes
from hippo.sessions.format.journal import filter_by_type

_NAME = "a suggestion to use `hippo remember`"
_RULE = 'If the user means that as a lasting rule, keep it for later sessions: `hippo remember "THE RULE, AND WHY"`.'
_SOLVED = (
    "`{command}` passes after failing {count} times in the same way. If the cause could catch someone again,"
    ' keep it: `hippo remember --error "THE ERROR, ITS CAUSE AND THE FIX"`.'
)
_MAX_RULES = 3
# Twice is a test that fails, a try, and the test again.
_STUBBORN = 3
_SAME_SHARE = 0.6
_NOTES_READ = 10


def _stems(text: str) -> set[int]:
    words = filter(is_specific, tokens.distinct_words(text))
    return {digest(re.sub("(?:ing|ed|es|e|s)$", "", word)) for word in words}


def _holds_most(known: Iterable[int], stems: set[int]) -> bool:
    return len(stems.intersection(known)) >= _SAME_SHARE * len(stems)


def _is_noted(hook: HookCall, rule: str, given: Iterable[Note]) -> bool:
    """Tell whether a paragraph of a note has most of a rule's words, and forbids something if the rule does."""
    from hippo.context.lasting_rules import is_negative
    from hippo.context.relevance import Topic, find_relevant_notes

    notes, stems = [*given, *find_relevant_notes(hook.view, Topic(rule, ()), _NOTES_READ)], _stems(rule)
    return any(
        _holds_most(_stems(text), stems) and (is_negative(text) or not is_negative(rule))
        for note in notes
        for text in (note.title, *note.body.split("\n\n"))
    )


def rule_parts(hook: HookCall, notes: Iterable[Note]) -> list[Part]:
    """Return the suggestion if the prompt states a rule that is new to the session and to the notes."""
    from hippo.context.lasting_rules import find_rule

    rule = find_rule(hook.payload.prompt)
    # A subagent's or a lane's prompt is another agent's words.
    if not rule or hook.payload.lane or lanes.current_lane(hook.store):
        return []
    stems, earlier = _stems(rule), filter_by_type(hook.journal.entries, "rule")
    if not stems or len(earlier) >= _MAX_RULES or any(_holds_most(each["stems"], stems) for each in earlier):
        return []
    if _is_noted(hook, rule, notes):
        return []
    hook.record("rule", stems=sorted(stems))
    return [Part(_NAME, _RULE)]


def note_failure(hook: HookCall, command: str, output: str, *, is_known: bool) -> None:
    """Record a failed command. `is_known` says that a note tells of this failure already."""
    if not failures.only_reads(command) and (signature := failures.failure_signature(output)):
        hook.record("failed", command=command_key(command), error=digest(signature), known=is_known)


def solved_parts(hook: HookCall, command: str) -> list[Part]:
    """Record that a command has passed, and return the suggestion if that ends a stubborn failure."""
    key, unsolved = command_key(command), unsolved_failures(hook.journal, hook.payload.lane)
    counts = Counter(each["error"] for each in unsolved)
    own = [each["error"] for each in unsolved if each["command"] == key]
    if not own:
        return []
    error = max(own, key=counts.__getitem__)
    is_stubborn = counts[error] >= _STUBBORN
    hook.record("passed", command=key, error=error, known=is_stubborn)
    text = _SOLVED.format(command=one_line(redact(command), 80), count=counts[error])
    return [Part(_NAME, text)] if is_stubborn else []


def solved_in_transcript_parts(hook: HookCall) -> list[Part]:
    """Return the suggestion for an agent whose hooks hear only of failures, from its commands' last runs."""
    if (
        max(
            Counter(each["error"] for each in unsolved_failures(hook.journal, hook.payload.lane)).values(),
            default=0,
        )
        < _STUBBORN
    ):
        return []
    from hippo.context.unrun_tests import read_last_turns

    turns = read_last_turns(hook.journal.agent, hook.journal.session, hook.payload.transcript)
    results = {turn.key: turn for turn in turns if turn.kind is TurnKind.RESULT}
    calls = (turn for turn in turns if turn.kind is TurnKind.CALL and turn.action is Action.SHELL)
    for call in {command_key(call.text): call for call in calls}.values():
        result = results.get(call.key + RESULT_MARK)
        has_passed = result and not (result.failed or failures.looks_failed(call.text, result.text))
        if has_passed and (parts := solved_parts(hook, call.text)):
            return parts
    return []
