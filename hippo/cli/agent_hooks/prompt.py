"""Handles the prompt hook, which fires when the user has typed a prompt."""

from hippo.cli.agent_hooks.advice import waiting_advice_parts
from hippo.cli.agent_hooks.compaction import keep_request, missed_start
from hippo.cli.agent_hooks.directives import new_directive_parts
from hippo.cli.agent_hooks.hook_call import MAX_NOTES, HookCall
from hippo.cli.agent_hooks.suggestions import rule_parts
from hippo.context import relevance
from hippo.context.task_gate import may_state_task
from hippo.sessions.format.journal import filter_by_type
from hippo.sessions.format.record import MAX_LINE
from hippo.sessions.format.turn_directives import TurnDirectives

_REFRESH_SECONDS = 2


def respond(hook: HookCall) -> str:
    """Return the text for a prompt, after the start block if a compaction has taken that away."""
    hook.open_journal()
    return "\n".join(filter(None, [missed_start(hook), _for_prompt(hook)]))


def _for_prompt(hook: HookCall) -> str:
    """Return any changes to the directives, the few notes that bear on the prompt, and what history says of it."""
    journal, prompt = hook.journal, hook.payload.prompt
    hook.record("asked")
    if not filter_by_type(journal.stretch, "prompt"):
        hook.note_words("prompt", prompt, MAX_LINE)
    if journal.session and not hook.payload.lane:
        TurnDirectives(hook.store.repo).begin_turn(journal.session)
    directives = [*new_directive_parts(hook), *waiting_advice_parts(hook)]
    if not prompt or prompt.startswith("/hippo:"):
        return hook.give(directives)
    # Choose the best notes before dropping those already given, or a repeated prompt would get worse ones.
    topic = relevance.topic_of_task(prompt)._replace(chatty=True)
    notes = relevance.find_relevant_notes(hook.view, topic, MAX_NOTES, hook.loaded_rules)
    parts = [*directives, *rule_parts(hook, notes), *hook.new_parts(notes)]
    is_task = may_state_task(prompt)
    if is_task:
        keep_request(hook)
    if not (is_task and hook.store.repo.head):
        return hook.give(parts)
    from hippo.context.task_history import add_history
    from hippo.context.warm_up import FOR_TASKS, HistoryIndexes

    indexes = HistoryIndexes(hook.view)
    # Changelog entries and test names only sharpen the search, so it does not wait for them.
    if indexes.refresh_within(FOR_TASKS, _REFRESH_SECONDS) or indexes.are_fresh("commits", "code"):
        parts = add_history(parts, indexes.commits, indexes.code, prompt, hook.told)
    return hook.give(parts)
