"""Reads Codex's transcripts and describes how to install hippo in it.

Codex writes most things twice, as a response item and as an event, and each release does so differently.
"""

import json
import re
import tomllib
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hippo import files
from hippo.agents.interface import Agent, AgentSetup, dream_skill, folder_from_env
from hippo.agents.reader import ODD_SHAPE, LineReader, join_text_blocks
from hippo.agents.turns import Turn, TurnKind

_FOLDERS = ("sessions", "archived_sessions")
_INJECTED = r"(?s)\s*(?:# AGENTS\.md instructions|</?image\b|<(skill|\w+_\w+)\b[^>]*>.*</\1>\s*$)"


def _typed(message: dict[str, Any]) -> str:
    """Return the text of a user message without the blocks that Codex injected."""
    blocks = message["content"]
    kinds = (message.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds")
    if kinds and len(kinds) == len(blocks):
        blocks = [
            block for block, kind in zip(blocks, kinds, strict=True) if kind in ("user.text", "unknown")
        ]
    return join_text_blocks([block for block in blocks if not re.match(_INJECTED, block.get("text", ""))])


def _parent(header: dict[str, Any]) -> object:
    """Return the thread that started a subagent. Some releases name it only inside `source`."""
    with suppress(*ODD_SHAPE):
        return header["source"]["subagent"]["thread_spawn"]["parent_thread_id"]
    return header.get("parent_thread_id")


def _read_turn_ids(beside: Path, session: str) -> list[str]:
    """Return the ids of a session's turns, if its uncompressed transcript is in the same Codex folder."""
    ids: set[bytes] = set()
    home = next((folder.parent for folder in beside.parents if folder.name in _FOLDERS), beside.parent)
    for path in _rollouts(home):
        if path.name.endswith(f"-{session}.jsonl"):
            with suppress(OSError), path.open("rb") as file:
                for line in file:
                    ids.update(re.findall(rb'"turn_id": ?"([\w-]+)"', line))
    return sorted(each.decode() for each in ids)


def _rollouts(home: Path) -> Iterator[Path]:
    for name in _FOLDERS:
        yield from (home / name).rglob("rollout-*")


class _CodexReader(LineReader):
    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        kind, payload = record.get("type"), record.get("payload", record)
        if kind == "session_meta" or (self.offset == 0 and kind is None and "id" in record):
            self.set_time(record.get("timestamp"))
            self._header(payload)
        if record.get("ordinal", 0) < self.memo.get("own from", 0) or self._is_replayed(kind, payload):
            return
        self.set_time(record.get("timestamp"))
        key = f"{self.session.id}:{record.get('ordinal', f'@{self.offset}')}"
        if kind == "turn_context":
            self.set_session(model=payload.get("model"), cwd=payload.get("cwd"))
        elif kind == "token_usage_record":
            self.memo["counted"] = True
            yield self.usage_turn(key, payload["usage"]["total_tokens"])
        elif kind == "event_msg":
            yield from self._event(key, payload)
        elif (kind == "response_item" or payload is record) and not (record.get("metadata") or {}).get(
            "compaction_output"
        ):
            yield from self._item(key, payload)

    def _header(self, header: dict[str, Any]) -> None:
        """Take the session's details from its first header.

        The second header of a subagent or a fork is its parent's, and opens the history that it was given.
        """
        if "own from" not in self.memo:
            self.memo["own from"] = int(header.get("subagent_history_start_ordinal") or 0)
            # A fork's running total of tokens starts from its origin's.
            self.memo["counted"] = bool(header.get("forked_from_id"))
            self.memo["delegated"] = isinstance(header.get("source"), dict) and "subagent" in header["source"]
            self.set_session(id=header["id"], parent=_parent(header), cwd=header.get("cwd"))
            self.set_session(branch=(header.get("git") or {}).get("branch"))
        elif not self.memo["own from"] and header["id"] != self.session.id:
            self.memo.setdefault("replayed", _read_turn_ids(self.path, header["id"]))

    def _is_replayed(self, kind: object, payload: dict[str, Any]) -> bool:
        """Return whether a record is a copy of the parent's, in a release that does not say where those end.

        They end at the first turn that the parent does not have. Without the parent, they are kept.
        """
        if not self.memo.get("replayed"):
            return False
        begins_turn = kind == "turn_context" or payload.get("type") == "task_started"
        if begins_turn and payload.get("turn_id") not in self.memo["replayed"]:
            self.memo["replayed"] = []
        return bool(self.memo["replayed"])

    def _is_repeat(self, turn: Turn, channel: str) -> bool:
        """Return whether a message repeats the last one on the other channel, and remember it if not."""
        mark = f"{turn.kind} {zlib.crc32(turn.text.encode('utf-8', 'replace'))}"
        last_mark, last_channel = self.memo.pop("last", None) or ("", "")
        if last_mark == mark and last_channel != channel:
            return True
        self.memo["last"] = (mark, channel)
        return False

    def _prompt(self, key: str, message: dict[str, Any], channel: str) -> Turn:
        from_user = not (self.session.parent or self.memo.get("delegated"))
        turn = self.prompt_turn(key, _typed(message), from_user=from_user)
        if turn.text and not self._is_repeat(turn, channel):
            return turn
        return Turn(key, self.session, TurnKind.INJECTED, self.time)

    def _reply(self, key: str, message: dict[str, Any], channel: str) -> Iterator[Turn]:
        turn = self.text_turn(key, TurnKind.REPLY, join_text_blocks(message["content"]))
        if turn.text and not self._is_repeat(turn, channel):
            yield turn

    def _call(self, call_id: str, tool: str, arguments: object) -> Turn:
        return self.call(f"{self.session.id}:{call_id}", call_id, tool, arguments)

    def _item(self, key: str, item: dict[str, Any]) -> Iterator[Turn]:
        kind = item.get("type")
        if kind == "message" and item["role"] == "user":
            if not self.session.cwd and (
                cwd := re.search("<cwd>(.*?)</cwd>", join_text_blocks(item["content"]))
            ):
                self.set_session(cwd=cwd[1])
            yield self._prompt(key, item, "item")
        elif kind == "message" and item["role"] == "assistant":
            yield from self._reply(key, item, "item")
        # `exec` runs a script, and each thing that the script does has an event.
        elif kind in ("function_call", "custom_tool_call") and item["name"] != "exec":
            namespace = item.get("namespace") or ""
            tool = f"{namespace.rstrip('_')}__{item['name']}" if namespace.startswith("mcp") else item["name"]
            yield self._call(item["call_id"], tool, item.get("arguments") or item.get("input"))
        elif kind == "local_shell_call":
            yield self._call(item["call_id"], "shell", item["action"])
        elif kind in ("function_call_output", "custom_tool_call_output") and self.is_awaiting_result(
            item["call_id"]
        ):
            output, status = join_text_blocks(item["output"]), None
            with suppress(*ODD_SHAPE):
                wrapped = json.loads(output)
                output, status = str(wrapped["output"]), wrapped["metadata"]["exit_code"]
            failed = bool(status) or output.startswith("apply_patch verification failed")
            yield self.result(item["call_id"], output, failed=failed, status_in_text=status is None)

    def _event(self, key: str, event: dict[str, Any]) -> Iterator[Turn]:
        kind = event["type"]
        if kind == "item_completed":
            yield from self._completed(key, event["item"])
        elif kind == "task_complete" and event.get("error"):
            info = event["error"].get("codex_error_info")
            cause = f" ({info})" if isinstance(info, str) and info != "other" else ""
            yield self.text_turn(key, TurnKind.ERROR, event["error"]["message"] + cause)
        elif kind == "token_count" and event.get("info") and not self.memo.get("counted"):
            total = event["info"]["total_token_usage"]["total_tokens"]
            yield self.usage_turn(key, total - self.memo.get("total", 0))
            self.memo["total"] = total

    def _completed(self, key: str, item: dict[str, Any]) -> Iterator[Turn]:
        kind, call_id = item["type"], item.get("id") or key
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
        if kind == "UserMessage":
            yield self._prompt(key, item, "event")
        elif kind == "AgentMessage":
            yield from self._reply(key, item, "event")
        elif kind == "CommandExecution":
            yield self._call(call_id, "shell", {"command": item["command"]})
            yield self.result(call_id, item.get("aggregated_output") or "", failed=failed)
        elif kind == "FileChange":
            patch = "\n".join(
                f"*** {change.get('type', 'update').title()} File: {path}\n"
                + (f"*** Move to: {change['move_path']}\n" if change.get("move_path") else "")
                + (change.get("unified_diff") or change.get("content") or "")
                for path, change in item["changes"].items()
            )
            yield self._call(call_id, "apply_patch", {"patch": f"\n{patch}"})
            yield self.result(call_id, item.get("stderr") or item.get("stdout") or "", failed=failed)
        elif kind == "McpToolCall":
            yield self._call(call_id, f"mcp__{item['server']}__{item['tool']}", item.get("arguments"))
            output = join_text_blocks((item.get("result") or {}).get("content")) or (
                item.get("error") or {}
            ).get("message", "")
            yield self.result(call_id, output, failed=failed)


class _Codex(Agent):
    asks_for_trust = True
    name, title, reader, resume = "codex", "Codex", _CodexReader, ("codex", "resume")
    reports_status = False

    def home(self) -> Path:
        return folder_from_env("CODEX_HOME", "~/.codex")

    def transcripts(self) -> Iterable[Path]:
        return _rollouts(self.home())

    def is_transcript_name(self, path: Path) -> bool:
        return path.name.startswith("rollout-") and path.name.endswith((".jsonl", ".jsonl.zst"))

    def setup(self) -> AgentSetup:
        copies = {
            self.home() / "skills/hippo/SKILL.md": "claude/skills/hippo/SKILL.md",
            self.home() / "skills/hippo-dispatch/SKILL.md": "claude/skills/dispatch/SKILL.md",
            **dream_skill(self.home()),
        }
        return AgentSetup(self.home() / "hooks.json", copies, hooks="codex/hooks.json")

    def hook_blocker(self, settings: Mapping[str, Any], root: Path | None) -> str:
        """Return a message unless the user has trusted all of hippo's hooks.

        Codex stores its approval of a hook under the hook's position in the file.
        """
        keys = [
            f"{self.home() / 'hooks.json'}:{re.sub('(?<=[a-z])(?=[A-Z])', '_', event).lower()}:{g}:{h}"
            for event, groups in settings["hooks"].items()
            for g, group in enumerate(groups)
            for h, hook in enumerate(group.get("hooks", ()))
            if "hippo hook " in str(hook.get("command"))
        ]
        with suppress(OSError, *ODD_SHAPE):
            state = tomllib.loads(files.normalise_newlines(files.read_text(self.home() / "config.toml")))[
                "hooks"
            ]["state"]
            if all(state[key]["trusted_hash"] for key in keys):
                return ""
        return "Codex silently skips hooks until you trust them: start it, open /hooks and approve hippo's."

    def advice(self, settings: Mapping[str, object]) -> str:
        return super().advice(settings) or "If Codex shows them as modified in /hooks, trust them again."


AGENT = _Codex()
