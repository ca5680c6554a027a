"""Recognises Cursor and Copilot by what they send to a hook, and translates to and from their formats.

Both also run the hooks in Claude Code's settings, so a hook's `--agent` does not say who is calling.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Json = Mapping[str, Any]

_COPILOT_TRANSCRIPT = r"(?i)[/\\]events\.jsonl$|copilot-chat[/\\]"
# Cursor documents only a permission as the answer to these, and may refuse the action for any other.
_CURSOR_GATES = ("preToolUse", "subagentStart")


def identify_agent(named: str, given: Json) -> str:
    """Return the agent that sent this input to a hook that was installed for the agent `named`."""
    if named != "claude":
        return named
    if "cursor_version" in given or "workspace_roots" in given:
        return "cursor"
    transcript = str(given.get("transcript_path") or given.get("transcriptPath") or "")
    # Claude Code sends no time, and always names a transcript of its own.
    if "timestamp" in given and (not transcript or re.search(_COPILOT_TRANSCRIPT, transcript)):
        return "copilot"
    return named


def is_ignored(agent: str, event: str, given: Json) -> bool:
    """Return whether the agent fires this event where hippo has nothing to do, or cannot be heard."""
    if agent == "cursor":
        return given.get("hook_event_name") in _CURSOR_GATES
    # Copilot reports a subagent's brief and its end as if they were the user's turn.
    return agent == "copilot" and event in ("prompt", "stop") and bool(given.get("parent_agent_id"))


def _cursor_folder(roots: object) -> str | None:
    """Return the first of the open folders that has a brain, or else the first."""
    # On Windows they are written as /c:/Users.
    folders = [
        re.sub(r"^/(?=[A-Za-z]:)", "", root)
        for root in (roots if isinstance(roots, list) else ())
        if isinstance(root, str)
    ]
    with_brain = [folder for folder in folders if os.path.isdir(os.path.join(folder, ".hippo"))]
    return next(iter(with_brain or folders), None)


def _cursor_output(output: object) -> object:
    """Return a tool's result, which for a command is a JSON object inside a string."""
    if isinstance(output, str) and output.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(output)
    return output


def _from_cursor(given: Json) -> Json:
    return {
        "session_id": given.get("conversation_id"),
        "cwd": given.get("cwd") or _cursor_folder(given.get("workspace_roots")),
        "tool_response": _cursor_output(given.get("tool_output")),
        "error": given.get("error_message"),
        "stop_hook_active": given.get("loop_count"),
    }


def _from_copilot(given: Json) -> Json:
    result = given.get("tool_result")
    return {
        # In a subagent, `session_id` is the subagent's own.
        "session_id": given.get("parent_agent_id") or given.get("sessionId"),
        "hook_event_name": given.get("hookEventName") or ("agentName" in given and "SubagentStart"),
        "transcript_path": given.get("transcriptPath"),
        "tool_response": result.get("text_result_for_llm") if isinstance(result, Mapping) else None,
    }


def translate_input(agent: str, given: Json) -> Json:
    """Return a hook's input with its facts under the names that Claude Code gives them."""
    if agent not in ("cursor", "copilot"):
        return given
    facts = _from_cursor(given) if agent == "cursor" else _from_copilot(given)
    return {**given, **{name: value for name, value in facts.items() if value}}


def cursor_answer(event: str, text: str, *, blocks: bool) -> Json:
    """Return the object that gives the text to Cursor, which has no way to show advice at a stop."""
    if event == "stop":
        return {"followup_message": text} if blocks else {}
    if event == "prompt":
        return {"continue": True, "additional_context": text}
    return {"additional_context": text}


def copilot_answer(name: str, text: str, *, blocks: bool) -> Json:
    """Return the object that gives the text to Copilot at the event `name`.

    The CLI reads most answers from the top level, and VS Code from `hookSpecificOutput`. Neither reads both.
    """
    fields = {"decision": "block", "reason": text} if blocks else {"additionalContext": text}
    return {**fields, "hookSpecificOutput": {"hookEventName": name, **fields}}
