"""Finds what is known about a command's failure: a note, or what fixed it in an earlier session."""

import re
from collections.abc import Sequence

from hippo import times
from hippo.agents.turns import RESULT_MARK, Action
from hippo.context.budget import Part
from hippo.context.relevance import Topic, find_relevant_notes
from hippo.index import tokens
from hippo.index.turns.index import IndexedTurn, with_results
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.safe_text import one_line
from hippo.sessions.format import failures

_CONSIDERED = 10
# After more steps than this, nobody can say which of them was the fix.
_MAX_STEPS = 6
_MIN_WORDS = 3


def notes_on_failure(view: View, command: str, output: str) -> list[Note]:
    """Return the notes about a failed command's error lines, then the error notes about the command.

    Many notes mention a command such as `make test`, so its words alone find only those that record an error.
    """
    lines = [re.sub(r"(?<!\S)/\S*/", "", line) for line in failures.error_lines(output)]
    by_output = [
        note for line in lines for note in find_relevant_notes(view, Topic(line, (), chatty=True), 3)
    ]
    by_command = find_relevant_notes(view, Topic(one_line(command), ()), _CONSIDERED)
    return sorted(by_output, key=lambda note: note.type != "error") + [
        n for n in by_command if n.type == "error"
    ]


def _steps(failure: IndexedTurn, turns: Sequence[IndexedTurn]) -> list[str]:
    """Describe what was done between the failure and the same command's next success."""
    calls = with_results(turns)
    start = next((n for n, (call, _) in enumerate(calls) if call.key + RESULT_MARK == failure.key), None)
    if start is None or calls[start][0].action is not Action.SHELL:
        return []
    command, steps = calls[start][0].text.strip(), list[str]()
    for call, result in calls[start + 1 :]:
        if result is None or result.failed:
            continue
        if call.action is Action.EDIT:
            change = re.sub(r"(?m)^(?:\w*[pP]ath: |\*\*\* |replace_all: ).*", "", call.text)
            steps.append(f"- Edited {', '.join(call.files[:5])}: {one_line(change, 300)}")
        elif call.action is Action.SHELL and not failures.only_reads(call.text):
            if call.text.strip() != command:
                steps.append(f"- Ran: {one_line(call.text)}")
            if f" {command} " in f" {call.text.strip()} ":
                return steps if len(steps) <= _MAX_STEPS else []
    return []


def earlier_fix(view: View, output: str, session: str) -> Part | None:
    """Return the steps that fixed the same failure in another session of this repository, by any agent."""
    line, index = "".join(failures.error_lines(output)[:1]), view.turns
    phrase = max(re.split(r"\S*\d\S*", line), key=len)
    sessions = {each.id: each for each in index.sessions(view.store.repo) if each.id != session}
    if len(tokens.distinct_words(phrase)) < _MIN_WORDS or not sessions:
        return None
    for failure in index.failures_saying(tokens.fold(phrase), sessions.values(), _CONSIDERED):
        earlier = sessions[failure.session]
        if failures.failure_signature(failure.text) == failures.failure_signature(output) and (
            steps := _steps(failure, index.turns(earlier, after=max(failure.ordinal - 20, 0)))
        ):
            citation = f"[{failure.id}; {earlier.agent}; {times.iso_from_epoch(failure.time)[:10]}]"
            heading = "## An earlier session had this failure, and the command passed after these steps"
            return Part(failure.id, "\n".join([heading, *steps, citation]))
    return None
