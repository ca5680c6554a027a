"""Reads Claude Code's transcripts and describes how to install hippo in it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hippo import files
from hippo.agents.interface import DREAM_SKILL, Agent, AgentSetup, folder_from_env
from hippo.agents.reader import ODD_SHAPE, LineReader, join_text_blocks, parse_json
from hippo.agents.turns import Turn, TurnKind
from hippo.errors import Malformed
from hippo.git.locate import Repo

_PROGRAM_ORIGINS = ("task-notification", "coordinator", "peer")
# What the user types on refusing a tool call is stored in the call's result.
_REFUSAL = (
    r"(?s)The user doesn't want to proceed with this tool use\..*?the user said:\s*(.*?)"
    r"(?:\n\nNote: The user's next message.*)?$"
)
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_MAX_FOLDER_NAME = 200


def _is_from_user(record: dict[str, Any]) -> bool:
    """Return whether nothing marks a message, or a queued command, as written by a program."""
    origin = record.get("origin")
    return not (
        record.get("isMeta")
        or record.get("isCompactSummary")
        or record.get("promptSource") == "system"
        or record.get("commandMode", "prompt") != "prompt"
        or (isinstance(origin, dict) and origin.get("kind") in _PROGRAM_ORIGINS)
    )


class _ClaudeReader(LineReader):
    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        if record.get("type") in ("user", "assistant"):
            yield from self._message(record, record["message"])
        elif record.get("type") == "attachment" and record["attachment"].get("type") == "queued_command":
            yield from self._queued(record, record["attachment"])

    def _enter(self, record: dict[str, Any]) -> str:
        """Take the session's details and the time from a record, and return the record's key."""
        if record.get("isSidechain"):
            name = (
                f"agent-{record['agentId']}" if record.get("agentId") else f"agent-of-{record['sessionId']}"
            )
            self.set_session(id=name, parent=record.get("sessionId"))
        else:
            self.set_session(id=record.get("sessionId"))
            if self.session.parent:
                self.session = self.session._replace(parent=None)
        self.set_session(cwd=record.get("cwd"), branch=record.get("gitBranch"))
        self.set_time(record.get("timestamp"))
        return str(record.get("uuid") or f"{self.session.id}:{self.offset}")

    def _queued(self, record: dict[str, Any], command: dict[str, Any]) -> Iterator[Turn]:
        """Yield a prompt that was typed while Claude Code was working, timed by when the model got it."""
        before = self.time
        key = self._enter(record)
        self.time = max(self.time, before) if self.offset else self.time
        if not record.get("isSidechain"):
            # Should the prompt also be written as a message, that has the source's id.
            yield self.prompt_turn(
                str(command.get("source_uuid") or key),
                join_text_blocks(command.get("prompt")),
                from_user=_is_from_user(record) and _is_from_user(command),
            )

    def _message(self, record: dict[str, Any], message: dict[str, Any]) -> Iterator[Turn]:
        key, subagent = self._enter(record), bool(record.get("isSidechain"))
        blocks = message["content"] if isinstance(message["content"], list) else []
        if record["type"] == "assistant":
            yield from self._assistant(key, record, blocks, subagent=subagent)
            return
        for block in blocks:
            if block.get("type") == "tool_result":
                output, failed = join_text_blocks(block.get("content")), bool(block.get("is_error"))
                result = self.result(block["tool_use_id"], output, failed=failed)
                yield result
                if failed and not subagent and (refusal := re.match(_REFUSAL, output)):
                    yield self.prompt_turn(f"{result.key}said", refusal[1])
        if subagent:
            # A subagent's prompt only repeats its parent's tool call, so it makes no turn.
            self.memo["at work"] = (
                self.memo.get("at work") or join_text_blocks(message["content"]) != "Warmup"
            )
        elif text := join_text_blocks(message["content"]):
            yield self.prompt_turn(key, text, from_user=_is_from_user(record))

    def _assistant(
        self, key: str, record: dict[str, Any], blocks: list[Any], *, subagent: bool
    ) -> Iterator[Turn]:
        message = record["message"]
        calls = [(n, block) for n, block in enumerate(blocks) if block.get("type") == "tool_use"]
        if record.get("isApiErrorMessage"):
            yield self.text_turn(key, TurnKind.ERROR, join_text_blocks(message["content"]))
        # Older releases start subagents only to warm a cache.
        elif message.get("model") != "<synthetic>" and (calls or not subagent or self.memo.get("at work")):
            self.set_session(model=message.get("model"))
            yield self.text_turn(key, TurnKind.REPLY, join_text_blocks(message["content"]))
            for n, block in calls:
                yield self.call(f"{key}:{n}", block["id"], block["name"], block.get("input"))
            if usage := message.get("usage"):
                yield self.usage_turn(
                    str(message.get("id") or key), sum(usage.get(name) or 0 for name in _USAGE)
                )


class _Claude(Agent):
    name, title, reader, resume = "claude", "Claude Code", _ClaudeReader, ("claude", "--resume")

    def home(self) -> Path:
        return folder_from_env("CLAUDE_CONFIG_DIR", "~/.claude")

    def transcripts(self) -> Iterable[Path]:
        return (self.home() / "projects").rglob("*.jsonl")

    def is_transcript_name(self, path: Path) -> bool:
        return path.suffix == ".jsonl" and path.name != "history.jsonl"

    def fork_order(self, path: Path) -> tuple[object, ...]:
        """Return a key that sorts a fork after its origin.

        A fork's copied records name the session that made the request, and its own first record is later.
        """
        with path.open("rb") as file:
            start = file.read(200_000)
        first = re.search(rb'"timestamp": ?"([^"]*)', start)
        return b'"requestSessionId"' in start, first[1] if first else b"", path.stat().st_mtime

    def memory_files(self, repo: Repo) -> list[Path]:
        """Return the files of the auto memory, which all of a repository's work trees share."""
        folder = self._chosen_memory_folder() or self._project_folder(repo.work_trees()[0]) / "memory"
        return sorted(path for path in folder.rglob("*.md") if path.is_file())

    def _chosen_memory_folder(self) -> Path | None:
        """Return the user's `autoMemoryDirectory`. A repository's settings may not name a folder to read."""
        with suppress(OSError, RuntimeError, *ODD_SHAPE):
            settings = parse_json(files.read_bytes(self.home() / "settings.json"))
            folder = Path(settings["autoMemoryDirectory"]).expanduser()
            if folder.is_absolute() and not Path.home().is_relative_to(folder):
                return folder
        return None

    def _project_folder(self, root: Path) -> Path:
        """Return the folder in which Claude Code keeps what it has of a project."""
        projects, name = self.home() / "projects", re.sub("[^a-zA-Z0-9]", "-", str(root))
        if len(name) <= _MAX_FOLDER_NAME:
            return projects / name
        # A long name is cut and given a hash that differs between builds, so only a sole match is certain.
        matches = list(projects.glob(f"{name[:_MAX_FOLDER_NAME]}-*"))
        return matches[0] if len(matches) == 1 else projects / name[:_MAX_FOLDER_NAME]

    def setup(self) -> AgentSetup:
        copies = {
            self.home() / "skills/hippo/SKILL.md": "claude/skills/hippo/SKILL.md",
            self.home() / "commands/hippo/dispatch.md": "claude/skills/dispatch/SKILL.md",
            self.home() / "commands/hippo/ask.md": "claude/commands/ask.md",
            self.home() / "commands/hippo/day.md": "claude/commands/day.md",
            self.home() / "commands/hippo/dream.md": DREAM_SKILL,
        }
        return AgentSetup(self.home() / "settings.json", copies, hooks="claude/hooks/hooks.json")

    def hook_blocker(self, settings: Mapping[str, object], root: Path | None) -> str:
        if settings.get("disableAllHooks"):
            return "disableAllHooks is set there, so no hook runs; remove it."
        return ""

    def _is_our_plugin(self, name: str) -> bool:
        """Judge an installed plugin by its hooks, since anyone may call a plugin or a marketplace `hippo`."""
        plugins = folder_from_env("CLAUDE_CODE_PLUGIN_CACHE_DIR", str(self.home() / "plugins"))
        with suppress(OSError, Malformed, *ODD_SHAPE):
            record = json.loads(files.read_bytes(plugins / "installed_plugins.json"))["plugins"][name]
            # Older releases keep one installation, and newer ones a list with one for each scope.
            installations = record if isinstance(record, list) else [record]
            hooks = [Path(each["installPath"], "hooks/hooks.json") for each in installations]
            return any(
                path.is_file() and b"hippo hook session-start" in files.read_bytes(path) for path in hooks
            )
        # With no record, Claude Code has still to fetch it from the marketplace that the name gives.
        return name == "hippo@hippo"

    def has_plugin(self, settings: Mapping[str, object]) -> bool:
        plugins = settings.get("enabledPlugins")
        return isinstance(plugins, dict) and any(
            enabled and name.startswith("hippo@") and self._is_our_plugin(name)
            for name, enabled in plugins.items()
        )


AGENT = _Claude()
