"""Parses what an agent sends to a hook, and formats the hook's answer.

hippo's in-process plugins use Claude Code's format too.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from hippo.agents import hosts, injected, tools

EVENTS = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "stop": "Stop",
    "session-end": "SessionEnd",
}
_GEMINI_EVENTS = {"prompt": "BeforeAgent", "tool": "AfterTool"}
TAKES_ADVICE_AT_STOP = ("claude",)
"""The agents that pass a stop hook's `additionalContext` to the model. The others can only be blocked."""


class Payload(NamedTuple):
    """Holds a hook's input in a form that is the same for every agent."""

    session: str
    """Empty where the agent gave none. Nothing is then remembered between hooks."""
    cwd: str
    transcript: str
    event: str
    """The agent's own name for the event."""
    lane: str
    """The subagent that is acting, which has a context of its own."""
    cause: str
    """Why the session starts or ends."""
    prompt: str
    """The user's own words, without private text."""
    reply: str
    call: tools.ToolCall | None
    arguments: object
    """The call's arguments, as the agent gave them."""
    output: str | None
    """None before the tool has run."""
    failed: bool
    kept_going: bool
    """Whether a stop hook has already sent the agent back to work in this turn."""


class Answer(NamedTuple):
    """Holds what a hook has to say."""

    text: str
    blocks: bool = False
    """Whether the agent must deal with it before it stops."""


def _output(response: object) -> str | None:
    if isinstance(response, Mapping):
        return "\n".join(
            str(response[k]) for k in ("llmContent", "output", "stdout", "stderr") if response.get(k)
        )
    return None if response is None else str(response)


def parse_payload(given: Mapping[str, Any]) -> Payload:
    """Parse the JSON object that an agent sent to a hook, which is in Claude Code's format."""

    def text(key: str) -> str:
        value = given.get(key)
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""

    prompt, reply = text("prompt"), text("last_assistant_message")
    if prompt or reply:
        from hippo.agents.wrappers import unwrap_prompt
        from hippo.redact.private import remove_private

        # A mark would be searched for as if it were the user's words.
        prompt = remove_private(unwrap_prompt(prompt), mark="").strip()
        reply = remove_private(injected.strip_injected(reply))
    response = given.get("tool_response")
    output = text("error") or _output(response)
    status = isinstance(response, Mapping) and any(
        response.get(key) for key in ("error", "exit_code", "exitCode")
    )
    return Payload(
        session=text("session_id"),
        cwd=text("cwd"),
        transcript=text("transcript_path"),
        event=text("hook_event_name"),
        lane=text("agent_id") or ("subagent" if text("hook_event_name") == "SubagentStart" else ""),
        cause=text("source") or text("reason"),
        prompt=prompt,
        reply=reply,
        call=tools.describe_call(text("tool_name"), given.get("tool_input")) if text("tool_name") else None,
        arguments=given.get("tool_input"),
        output=output,
        failed=bool(text("error") or status or tools.exited_badly(output or "")),
        kept_going=bool(given.get("stop_hook_active")),
    )


def format_hook_output(agent: str, event: str, payload: Payload, answer: Answer) -> str:
    """Return the JSON that gives the answer to the agent, or "" if its text is blank.

    Where advice cannot reach the model at a stop, it is shown to the user.
    """
    if not answer.text.strip():
        return ""
    text = injected.mark_injected(answer.text)
    if agent == "cursor":
        return json.dumps(hosts.cursor_answer(event, text, blocks=answer.blocks))
    if event == "stop" and not answer.blocks and agent not in TAKES_ADVICE_AT_STOP:
        return json.dumps({"systemMessage": text})
    event_names = EVENTS | _GEMINI_EVENTS if agent == "gemini" else EVENTS
    name = payload.event or event_names[event]
    if agent == "copilot":
        return json.dumps(hosts.copilot_answer(name, text, blocks=answer.blocks))
    if answer.blocks:
        return json.dumps({"decision": "block", "reason": text})
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
