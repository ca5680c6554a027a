"""Reads Cursor's transcripts and describes how to install hippo in it.

A transcript has no ids, and names its folder only by a slug. It seldom holds a tool's result.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from hippo.agents.interface import Agent, AgentSetup, dream_skill
from hippo.agents.reader import LineReader, join_text_blocks
from hippo.agents.turns import Turn, TurnKind

_TRANSCRIPTS = "agent-transcripts"
_QUERY = re.compile(r"(?s)<user_query>(.*)</user_query>")
# As in `<timestamp>Tuesday, Aug 4, 2026, 3:28 PM (UTC-7)</timestamp>`.
_STAMP = re.compile(r"<timestamp>\w+, ([^<(]+) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_HIDDEN_REASONING = re.compile(r"(?m)^\[REDACTED\]$")


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _project_slug(transcript: Path) -> str:
    return next((_slug(each.parent.name) for each in transcript.parents if each.name == _TRANSCRIPTS), "")


def _folders_with_slug(parent: Path, slug: str) -> Iterator[Path]:
    """Yield the folders under `parent` whose path from there has this slug."""
    with suppress(OSError):
        for name in os.listdir(parent):
            start = _slug(name)
            if slug == start and (parent / name).is_dir():
                yield parent / name
            elif slug.startswith(f"{start}-"):
                yield from _folders_with_slug(parent / name, slug[len(start) + 1 :])


def _project_root(path: Path) -> str | None:
    """Return the folder that a transcript is for, if just one on this machine has its slug."""
    slug, top = _project_slug(path), Path("/")
    if os.name == "nt":
        drive, _, slug = slug.partition("-")
        top = Path(f"{drive.upper()}:/")
    found = {os.path.realpath(folder) for folder in _folders_with_slug(top, slug)} if slug else set()
    return found.pop() if len(found) == 1 else None


def _stamped_time(message: str) -> float | None:
    """Return the minute that Cursor wrote above a prompt, if it did."""
    if stamp := _STAMP.search(message.partition("<user_query>")[0]):
        offset = timedelta(hours=int(stamp[3] or 0), minutes=int(stamp[4] or 0))
        with suppress(ValueError):
            local = datetime.strptime(stamp[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC)
            return (local + offset if stamp[2] == "-" else local - offset).timestamp()
    return None


class _CursorReader(LineReader):
    def turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        if not self.offset:
            parent = self.path.parents[1].name if self.path.parent.name == "subagents" else None
            self.set_session(parent=parent, cwd=_project_root(self.path))
        key = f"{self.session.id}:{self.offset}"
        if record.get("type") == "turn_ended" and record.get("error"):
            yield self.text_turn(key, TurnKind.ERROR, str(record["error"]))
        if record.get("role") not in ("user", "assistant"):
            return
        self.set_session(model=record.get("model"))
        content = record["message"]["content"]
        text = join_text_blocks(content)
        if record["role"] == "assistant":
            yield self.text_turn(key, TurnKind.REPLY, _HIDDEN_REASONING.sub("", text))
        elif text:
            yield from self._prompt(key, text)
        for n, block in enumerate(content if isinstance(content, list) else ()):
            if block.get("type") in ("tool_use", "tool_call"):
                self.memo["call"] = str(block.get("id") or f"{key}:{n}")
                yield self.call(f"{key}:{n}", self.memo["call"], block["name"], block.get("input"))
            elif block.get("type") in ("tool_result", "tool-result"):
                named = str(block.get("tool_use_id"))
                call = named if self.is_awaiting_result(named) else self.memo["call"]
                output = join_text_blocks(block.get("content"))
                yield self.result(call, output, failed=bool(block.get("is_error")), status_in_text=True)

    def _prompt(self, key: str, message: str) -> Iterator[Turn]:
        """Yield the user's words, without the context around them. The turns that follow share their time."""
        time = _stamped_time(message) or self.path.stat().st_mtime
        self.time = max(self.time, time) if self.offset else time
        # A subagent's prompt only repeats its parent's tool call.
        if not self.session.parent:
            query = _QUERY.search(message)
            is_context = not query and message.lstrip().startswith("<")
            yield self.prompt_turn(key, query[1] if query else message, from_user=not is_context)


class _Cursor(Agent):
    name, title, reader, resume = "cursor", "Cursor", _CursorReader, ("cursor-agent", "--resume")
    allows_comments = True

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def transcripts(self) -> Iterable[Path]:
        return (self.home() / "projects").glob(f"*/{_TRANSCRIPTS}/**/*.jsonl")

    def is_transcript_name(self, path: Path) -> bool:
        return path.suffix == ".jsonl" and _TRANSCRIPTS in path.parts[-4:-1]

    def may_have_run_in(self, path: Path, folders: Iterable[Path]) -> bool:
        slugs = (_slug(str(each)) for folder in folders for each in (folder, os.path.realpath(folder)))
        matches = any(f"{_project_slug(path)}-".startswith(f"{slug}-") for slug in slugs)
        return matches and _project_root(path) is None

    def setup(self) -> AgentSetup:
        return AgentSetup(self.home() / "hooks.json", dream_skill(self.home()), hooks="cursor/hooks.json")


AGENT = _Cursor()
