"""Reads GitHub Copilot's transcripts and describes how to install hippo in it.

The CLI and VS Code write the same events, and both load the hooks in `~/.copilot/hooks/`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from hippo import files
from hippo.agents.interface import Agent, AgentSetup, dream_skill, folder_from_env, vscode_user_folder
from hippo.agents.reader import ODD_SHAPE, LineReader, parse_json
from hippo.agents.turns import Session, Turn, TurnKind
from hippo.errors import Malformed

_HOOK_GUIDANCE = re.compile(r'\n\nTool "[^"\n]*" \w+\. Additional guidance from \w+ hooks:')


def _is_vscode_transcript(path: Path) -> bool:
    return [part.lower() for part in path.parts[-3:-1]] == ["github.copilot-chat", "transcripts"]


def _vscode_folder(path: Path) -> str | None:
    """Return the folder that VS Code had open, if it was one folder on this machine."""
    with suppress(OSError, Malformed, *ODD_SHAPE):
        address = parse_json(files.read_bytes(path.parents[2] / "workspace.json"))["folder"]
        if address.startswith("file:///"):
            return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(address.removeprefix("file://")))
    return None


class _CopilotReader(LineReader):
    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        kind, data = record["type"], record.get("data") or {}
        self._enter(record, data)
        key = str(record.get("id") or f"{self.session.id}:{self.offset}")
        # A subagent's prompt only repeats its parent's tool call.
        if kind == "user.message" and not self.session.parent:
            yield self.prompt_turn(key, data["content"], from_user=data.get("source") in (None, "user"))
        elif kind == "assistant.message":
            yield self.text_turn(key, TurnKind.REPLY, data.get("content") or "")
            for n, call in enumerate(data.get("toolRequests") or ()):
                yield from self._new_call(f"{key}:{n}", call["name"], call)
        elif kind == "tool.execution_start":
            yield from self._new_call(key, data["toolName"], data)
        elif kind == "tool.execution_complete":
            yield self._result(data)
        elif kind == "session.error":
            yield self.text_turn(key, TurnKind.ERROR, data["message"])
        elif kind == "session.usage_record":
            yield self.usage_turn(
                key, sum(data["usage"].get(n) or 0 for n in ("inputTokens", "outputTokens"))
            )

    def _enter(self, record: dict[str, Any], data: dict[str, Any]) -> None:
        """Take the session's details and the time from an event. Subagents write to their parent's file."""
        if "main" in self.memo:
            self.session = Session(*self.memo["main"])
        elif self.path.name == "events.jsonl":
            self.set_session(id=self.path.parent.name)
        elif _is_vscode_transcript(self.path):
            self.set_session(cwd=_vscode_folder(self.path))
        if record["type"] in ("session.start", "session.resume", "session.context_changed"):
            context = data.get("context") or data
            self.set_session(id=data.get("sessionId"), cwd=context.get("cwd"), branch=context.get("branch"))
        self.memo["main"] = self.session
        if subagent := record.get("agentId") or data.get("parentToolCallId"):
            self.set_session(id=subagent, parent=self.session.id)
        self.set_session(model=data.get("model") or data.get("selectedModel") or data.get("newModel"))
        if not subagent:
            self.memo["main"] = self.session
        self.set_time(record.get("timestamp"))

    def _new_call(self, key: str, tool: str, call: dict[str, Any]) -> Iterator[Turn]:
        """Yield a call once, though both the model's request and the start of the tool describe it."""
        if not self.is_awaiting_result(call["toolCallId"]):
            yield self.call(key, call["toolCallId"], tool, call.get("arguments"))

    def _result(self, data: dict[str, Any]) -> Turn:
        output = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message") or ""
        return self.result(
            data["toolCallId"],
            _HOOK_GUIDANCE.split(output)[0],
            failed=data.get("success") is False,
            status_in_text=True,
        )


class _Copilot(Agent):
    name, title, reader, resume = "copilot", "GitHub Copilot", _CopilotReader, ("copilot", "--resume")
    # The CLI's output ends with the exit code, but VS Code's need not.
    reports_status = False

    def home(self) -> Path:
        return folder_from_env("COPILOT_HOME", "~/.copilot")

    def transcripts(self) -> Iterable[Path]:
        sessions = self.home() / "session-state"
        return [
            *sessions.glob("*/events.jsonl"),
            *sessions.glob("*.jsonl"),
            *vscode_user_folder().glob("workspaceStorage/*/*.copilot-chat/transcripts/*.jsonl"),
        ]

    def is_transcript_name(self, path: Path) -> bool:
        return path.suffix == ".jsonl" and (
            path.stem == "events" or path.parent.name == "session-state" or _is_vscode_transcript(path)
        )

    def setup(self) -> AgentSetup:
        # hippo.json in that folder is hippo-memory's.
        return AgentSetup(
            self.home() / "hooks/hippo-hooks.json", dream_skill(self.home()), hooks="copilot/hooks.json"
        )

    def hook_blocker(self, settings: Mapping[str, object], root: Path | None) -> str:
        if settings.get("disableAllHooks"):
            return "disableAllHooks is set there, so no hook runs; remove it."
        return ""


AGENT = _Copilot()
