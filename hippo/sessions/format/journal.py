"""Logs what happens in a session, one JSON line at a time, in the clone's git folder.

Hooks run concurrently and may be killed, so a journal is only appended to. Its folder says whether the
session is live.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from hippo.files import count_write
from hippo.git.locate import Repo
from hippo.safe_text import slugify

Entry = dict[str, Any]

QUIET_SECONDS = 30 * 60
"""A session that has done nothing for this long is taken to be idle."""
_DIR = "hippo/sessions"
# The environment variables in which agents pass the session's id to the commands that they run.
_VARIABLES = (
    "HIPPO_SESSION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "DSH_SESSION_ID",
    "GEMINI_SESSION_ID",
)


def _lines(path: Path) -> Iterator[Entry]:
    """Yield the valid entries of a journal file, or none if it is missing."""
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                if isinstance(entry := json.loads(line), dict) and entry.keys() >= {"type", "at"}:
                    yield entry


def file_name(agent: str, session: str) -> str:
    """Return the file name of a session's journal."""
    return f"{slugify(agent)}-{slugify(session)}-{zlib.crc32(f'{agent} {session}'.encode()):08x}.jsonl"


def file_names(common_dir: Path) -> set[str]:
    """Return the names of all of a clone's journals, without opening any."""
    return {path.name for path in (common_dir / _DIR).glob("*/*.jsonl")}


class Journal:
    """Reads and appends to the journal of one session."""

    def __init__(self, common_dir: Path, agent: str, session: str) -> None:
        self.agent, self.session = agent, session
        name = file_name(agent, session)
        self._live, self._ended = (common_dir / _DIR / state / name for state in ("live", "ended"))

    @property
    def is_live(self) -> bool:
        """Return whether the session has started and not yet been closed."""
        return self._live.exists()

    @cached_property
    def entries(self) -> list[Entry]:
        """Return every entry, oldest first."""
        return [*_lines(self._ended), *_lines(self._live)]

    @property
    def stretch(self) -> list[Entry]:
        """Return the entries that no session record covers yet."""
        return self.since("recorded")

    @property
    def last_active(self) -> float:
        """Return the time of the last entry, or 0 if there is none."""
        return float(self.entries[-1]["at"]) if self.entries else 0

    def since(self, kind: str) -> list[Entry]:
        """Return the entries after the last one of this kind, or all of them if there is none."""
        last = max((n for n, entry in enumerate(self.entries) if entry["type"] == kind), default=-1)
        return self.entries[last + 1 :]

    def add(self, kind: str, **facts: object) -> None:
        """Append an entry without changing whether the session is live."""
        self._append(self._live if self.is_live else self._ended, kind, facts)

    def open(self, repo: Repo, **facts: object) -> None:
        """Mark the session as live, and note its work tree and HEAD."""
        self._append(self._live, "start", {"root": str(repo.root), "head": repo.head, **facts})

    def close(self, **facts: object) -> None:
        """Note that a record covers the entries so far, and mark the session as ended."""
        self.add("recorded", **facts)
        if self.is_live:
            self._write(self._ended, self._live.read_bytes())
            self._live.unlink()

    def erase(self) -> None:
        """Delete the journal's files."""
        for path in (self._live, self._ended):
            path.unlink(missing_ok=True)

    def _append(self, path: Path, kind: str, facts: Entry) -> None:
        if not self.session:
            return
        names = {} if path.exists() else {"agent": self.agent, "session": self.session}
        entry = {"type": kind, "at": time.time(), **names, **facts}
        self.entries.append(entry)
        # The line before may have been cut short.
        self._write(path, f"\n{json.dumps(entry)}".encode())

    @staticmethod
    def _write(path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        count_write()


def entry_text(entry: Entry) -> str:
    """Return an entry's task, prompt, reply or query, redacted by rules that may be newer than the entry."""
    from hippo.redact import redact_conversation

    return redact_conversation(entry.get("text") or entry.get("query") or "")


def filter_by_type(entries: list[Entry], *kinds: str) -> list[Entry]:
    """Return the entries that have one of the given types."""
    return [entry for entry in entries if entry["type"] in kinds]


def read_journals(common_dir: Path, *, live: bool, since: float = 0) -> list[Journal]:
    """Return a clone's journals, or only the live ones, leaving out those last written before `since`."""
    names = {}
    for path in sorted((common_dir / _DIR).glob("live/*.jsonl" if live else "*/*.jsonl")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < since:
                continue
        if first := next((entry for entry in _lines(path) if "session" in entry), None):
            names[path.name] = Journal(common_dir, first["agent"], first["session"])
    return list(names.values())


def find_calling_sessions(common_dir: Path, root: Path) -> list[Journal]:
    """Return the live sessions that may be running this command. The caller is known if there is just one."""
    live = read_journals(common_dir, live=True)
    for variable in _VARIABLES:
        if named := [journal for journal in live if journal.session == os.environ.get(variable)]:
            return named
    here = [
        j for j in live if any(start.get("root") == str(root) for start in filter_by_type(j.stretch, "start"))
    ]
    return [journal for journal in here if time.time() - journal.last_active < QUIET_SECONDS] or here
