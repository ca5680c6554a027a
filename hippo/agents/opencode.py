"""Reads OpenCode's transcripts and describes how to install hippo in it.

One database holds every session, and its rows change in place. Older releases used JSON files.
"""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from hippo.agents.interface import Agent, AgentSetup, dream_skill, folder_from_env
from hippo.agents.reader import ODD_SHAPE, Reader, parse_json
from hippo.agents.turns import Session, Turn, TurnKind
from hippo.errors import Malformed

_Row = tuple[str, bytes]
# The database holds credentials too, so only these three tables are ever named.
_SESSIONS = "SELECT id, parent_id, directory, time_created FROM session WHERE ?1 IS NULL OR id = ?1 ORDER BY time_created"
_STAMP = "SELECT count(*), total(time_updated) FROM {} WHERE session_id = ?"
_MESSAGES = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"


def _files(directory: Path) -> Iterator[_Row]:
    return ((file.stem, file.read_bytes()) for file in sorted(directory.glob("*.json")))


class _OpenCodeReader(Reader):
    def read(self) -> Iterator[list[Turn]]:
        try:
            yield from self._storage() if self.path.suffix == ".json" else self._database()
        except sqlite3.Error as error:
            raise Malformed(f"SQLite cannot read it: {error}") from None

    def _database(self) -> Iterator[list[Turn]]:
        """Yield the turns of each session whose rows have changed since the last read."""
        # Opened in any other way, a database that is not in use would gain -wal and -shm files.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        stamps = self.memo.setdefault("stamps", {})
        with closing(sqlite3.connect(f"{self.path.as_uri()}?{mode}", uri=True, timeout=2)) as db:
            for name, parent, cwd, created in db.execute(_SESSIONS, [self.only]).fetchall():
                stamp = str(
                    [db.execute(_STAMP.format(table), [name]).fetchone() for table in ("message", "part")]
                )
                if stamps.get(name) != stamp:
                    self.session = Session(str(name))
                    self.set_session(parent=parent, cwd=cwd)
                    for message in db.execute(_MESSAGES, [name]):
                        yield from self._message(message, db.execute(_PARTS, [message[0]]), created)
                    stamps[name] = stamp

    def _storage(self) -> Iterator[list[Turn]]:
        """Yield the turns of a session that an older release stored as JSON files."""
        try:
            header = parse_json(self.path.read_bytes())
            created = header["time"]["created"]
        except ODD_SHAPE:
            raise Malformed("it is not a session") from None
        self.set_session(parent=header.get("parentID"), cwd=header.get("directory"))
        storage = self.path.parents[2]
        for message in _files(storage / "message" / self.path.stem):
            yield from self._message(message, _files(storage / "part" / message[0]), created)

    def _message(self, row: _Row, parts: Iterable[_Row], session_created: int) -> Iterator[list[Turn]]:
        try:
            message = parse_json(row[1])
            # A fork starts with copies, which are older than it is.
            if message["time"]["created"] < session_created:
                return
        except ODD_SHAPE:
            self.skipped += 1
            return
        self.set_time(message["time"]["created"])
        self.set_session(model=message.get("modelID"))
        if message.get("summary") is not True:
            for part in parts:
                yield self.read_record(partial(self._part, part, message))
        yield self.read_record(partial(self._outcome, row[0], message))

    def _part(self, row: _Row, message: dict[str, Any]) -> Iterator[Turn]:
        key, part = row[0], parse_json(row[1])
        if part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
            times = part.get("time") or {}
            self.set_time(times.get("start"))
            if message["role"] == "user" and not self.session.parent:
                yield self.prompt_turn(key, part["text"])
            # Half of a secret would not be recognised, so a reply that is still coming in waits.
            elif message["role"] == "assistant" and (
                not times or "end" in times or "completed" in message["time"]
            ):
                yield self.text_turn(key, TurnKind.REPLY, part["text"])
        elif part["type"] == "tool" and (state := part["state"])["status"] != "pending":
            times = state.get("time") or {}
            self.set_time(times.get("start"))
            yield self.call(key, key, part["tool"], state.get("input"))
            if state["status"] in ("completed", "error"):
                self.set_time(times.get("end"))
                failed = state["status"] == "error" or bool((state.get("metadata") or {}).get("exit"))
                yield self.result(key, state.get("output") or state.get("error") or "", failed=failed)

    def _outcome(self, key: str, message: dict[str, Any]) -> Iterator[Turn]:
        """Yield a message's API error and its token usage, if it has them."""
        if (error := message.get("error")) and error["name"] != "MessageAbortedError":
            data = error.get("data") or {}
            details = (error["name"], data.get("statusCode"), data.get("message"))
            yield self.text_turn(key, TurnKind.ERROR, " ".join(str(part) for part in details if part))
        if tokens := message.get("tokens"):
            counts = [tokens.get(name) for name in ("input", "output", "reasoning")]
            yield self.usage_turn(key, sum(filter(None, [*counts, *(tokens.get("cache") or {}).values()])))


class _OpenCode(Agent):
    name, title, reader, resume = "opencode", "OpenCode", _OpenCodeReader, ("opencode", "-s")
    shares_files = True

    def home(self) -> Path:
        return folder_from_env("XDG_DATA_HOME", "~/.local/share") / "opencode"

    def _chosen(self) -> list[Path]:
        return [self.home() / name] if (name := os.environ.get("OPENCODE_DB")) else []

    def transcripts(self) -> Iterable[Path]:
        return [
            *(self._chosen() or self.home().glob("opencode*.db")),
            *self.home().glob("storage/session/*/*.json"),
        ]

    def is_transcript_name(self, path: Path) -> bool:
        stored = (
            path.suffix == ".json" and path.parent.parent.name == "session" and path.name.startswith("ses_")
        )
        return stored or bool(re.fullmatch(r"opencode(?:-.+)?\.db", path.name)) or path in self._chosen()

    def may_hold_session(self, path: Path, session: str) -> bool:
        return path.suffix != ".json" or path.stem == session

    def watched_files(self, path: Path) -> list[Path]:
        others = [Path(f"{path}-wal")] if Path(f"{path}-wal").exists() else []
        if path.suffix == ".json":
            with suppress(OSError):
                others += sorted((path.parents[2] / "message" / path.stem).iterdir())
        return [path, *others]

    def setup(self) -> AgentSetup:
        plugins = folder_from_env("XDG_CONFIG_HOME", "~/.config") / "opencode/plugins"
        copies = {plugins / "hippo.js": "opencode.js", plugins / "hippo/bridge.mjs": "hippo/bridge.mjs"}
        copies |= dream_skill(plugins.parent)
        return AgentSetup(plugins / "hippo.js", copies, plugin=plugins / "hippo.js")


AGENT = _OpenCode()
