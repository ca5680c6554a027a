"""Reads DeepSeek Harness's transcripts and describes how to install hippo in it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hippo.agents.interface import Agent, AgentSetup, dream_skill, folder_from_env
from hippo.agents.reader import LineReader, join_text_blocks
from hippo.agents.turns import Turn, TurnKind

_USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def _format(path: Path) -> int | None:
    """Return the format version in a transcript's file name, or None if it is not a transcript's name."""
    named = re.fullmatch(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?", path.name)
    return int(named[1] or 0) if named else None


class _DshReader(LineReader):
    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        kind, data = record.get("type"), record.get("data") or {}
        if kind == "session":
            parent = record.get("parentSession") if record.get("origin") == "subagent" else None
            self.set_session(id=record["id"], cwd=record.get("cwd"), parent=parent)
            self.set_time(record.get("createdAt"))
            self.memo["in seed"] = bool(record.get("isSeeded"))
        elif self.memo.get("in seed"):
            self.memo["in seed"] = not (kind == "session/end-seed" and data.get("inherited"))
        else:
            self.set_time(record.get("time"))
            yield from self._event(kind, data)

    def _key(self, name: object) -> str:
        """Return a turn's key. An id is preferred, since offsets may not survive a change of format."""
        return f"{self.session.id}:{name or self.offset}"

    def _event(self, kind: object, data: dict[str, Any]) -> Iterator[Turn]:
        if kind == "user/message" and data["source"]["kind"] == "user" and not self.session.parent:
            yield self.prompt_turn(self._key(data.get("id")), join_text_blocks(data["content"]))
        elif kind == "assistant/message":
            message = data["message"]
            self.set_session(model=(message.get("source") or {}).get("model"))
            yield self.text_turn(
                self._key(message.get("id")), TurnKind.REPLY, join_text_blocks(message["content"])
            )
            if usage := data.get("usage"):
                yield self.usage_turn(
                    self._key(message.get("id")), sum(usage.get(name) or 0 for name in _USAGE)
                )
        elif kind == "tool/call":
            key = self._key(f"{data.get('turn')}:{data.get('step')}:{data['callId']}")
            yield self.call(key, data["callId"], data["name"], data.get("arguments"))
        elif kind == "tool/result":
            message = data["message"]
            for result in [message] if "toolCallId" in message else message["content"]:
                output, failed = join_text_blocks(result["content"]), bool(result.get("isError"))
                yield self.result(result["toolCallId"], output, failed=failed, status_in_text=True)
        elif kind == "turn/end" and data["reason"]["kind"] == "error":
            error = data["reason"].get("error") or {}
            description = " ".join(
                str(error[name]) for name in ("status", "code", "message") if error.get(name)
            )
            yield self.text_turn(self._key(f"end of {data.get('turn')}"), TurnKind.ERROR, description)


class _Dsh(Agent):
    name, title, reader, resume = "dsh", "DeepSeek Harness", _DshReader, ("dsh", "tui", "--resume")

    def home(self) -> Path:
        return folder_from_env("DSH_HOME", "~/.dsh")

    def transcripts(self) -> Iterable[Path]:
        return (self.home() / "sessions").glob("*/*/session*.jsonl*")

    def is_transcript_name(self, path: Path) -> bool:
        return _format(path) is not None

    def watched_files(self, path: Path) -> list[Path]:
        """Return the file itself, or an empty list if a file in a later format replaces it."""
        latest = max(_format(other) or 0 for other in path.parent.iterdir())
        return [path] if _format(path) == latest else []

    def setup(self) -> AgentSetup:
        plugin = self.home() / "hippo.mjs"
        copies = {plugin: "dsh.mjs", self.home() / "hippo/bridge.mjs": "hippo/bridge.mjs"}
        copies |= dream_skill(self.home())
        return AgentSetup(self.home() / "cordis.patch.yml", copies, plugin=plugin)


AGENT = _Dsh()
