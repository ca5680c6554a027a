"""Provides the base classes of the transcript readers, which make turns and remember where they stopped."""

import io
import json
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from hippo.agents import injected, tools
from hippo.agents.turns import RESULT_MARK, Action, Session, Turn, TurnKind
from hippo.agents.wrappers import unwrap_prompt
from hippo.errors import Malformed
from hippo.redact.private import remove_private

VERSION = 1
"""Raise this when a reader makes other turns of the same transcript, so that each is read again."""
MAX_RECORD_BYTES = 64_000_000
ODD_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)
"""The exceptions that using a record raises when it is not laid out as its agent writes it."""

_MAX_WAITING = 200
_SEAM = 200
# A record is often longer than the default buffer.
_BUFFER_BYTES = 256 * 1024
_OWN_OUTPUT = "[left out: it holds hippo's own output]"
_LATEST = 32_000_000_000


def join_text_blocks(content: Any) -> str:
    """Return a string as it is, or join the text blocks of a list.

    Blocks of any other type, reasoning above all, are left out.
    """
    if content is None or isinstance(content, str):
        return content or ""
    kinds = ("text", "Text", "input_text", "output_text")
    return "\n".join(
        b["text"] for b in content if "text" in b and b.get("type", "text") in kinds and not b.get("thought")
    )


def parse_json(data: bytes) -> Any:
    """Parse JSON from bytes, allowing a BOM and invalid UTF-8."""
    return json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))


class Reader(ABC):
    """Makes one pass over a transcript, starting where the last pass stopped.

    `memo` is the state that is kept between passes. Its keys are stored in the transcript index.
    """

    def __init__(self, path: Path, saved: str | None = None, only: str | None = None) -> None:
        """Start from the cursor `saved`. `only` names the one session wanted from a file that holds many."""
        self.path, self.only = path, only
        self.skipped = 0
        memo = json.loads(saved) if saved else {}
        self._start(memo if memo.get("version") == VERSION else {})

    def _start(self, memo: dict[str, Any]) -> None:
        self.memo = memo
        self.session = Session(*memo.get("session", [self.path.name.partition(".")[0]]))
        self.time: float = memo.get("time") or self.path.stat().st_mtime
        self._pending_calls: dict[str, list[str]] = memo.setdefault("waiting", {})

    @abstractmethod
    def read(self) -> Iterator[list[Turn]]:
        """Yield the new turns in lists. Between any two lists, `cursor()` is a place to resume from."""

    def read_tail(self) -> Iterator[list[Turn]]:
        """Yield at least the last turns, without reading the whole transcript where the format allows."""
        return self.read()

    def save_state(self) -> str:
        """Return the reader's state as JSON, for a later pass to resume from."""
        return json.dumps({**self.memo, "session": self.session, "time": self.time, "version": VERSION})

    def read_record(self, turns: Callable[[], Iterable[Turn]]) -> list[Turn]:
        """Return one record's turns without empty messages. An invalid record is counted and gives none."""
        try:
            return [
                turn for turn in turns() if turn.text or turn.kind not in (TurnKind.PROMPT, TurnKind.REPLY)
            ]
        except ODD_SHAPE:
            self.skipped += 1
            return []

    def set_session(self, **facts: object) -> None:
        """Set the session's id, parent, cwd, branch or model, ignoring values that are empty or not text."""
        for name, value in facts.items():
            if value != getattr(self.session, name) and value and isinstance(value, str):
                self.session = self.session._replace(**{name: value})

    def set_time(self, stamp: object) -> None:
        """Set the time of the next turns from ISO 8601 or epoch milliseconds, ignoring an unusable value."""
        try:
            if isinstance(stamp, str):
                time = datetime.fromisoformat(stamp)
                stamp = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000
            if isinstance(stamp, int | float) and 0 < stamp < _LATEST * 1000:
                self.time = stamp / 1000
        except ValueError:
            return

    def prompt_turn(self, key: str, message: str, *, from_user: bool = True) -> Turn:
        """Return the turn for a message in the user's name: their own words, without private text.

        A message that has none gives an `INJECTED` turn, which corrects an earlier reading of it.
        """
        text = remove_private(unwrap_prompt(message)) if message and from_user else ""
        if message and not text:
            return Turn(key, self.session, TurnKind.INJECTED, self.time)
        # A question to hippo is marked, or a search would find the question as its own best answer.
        action = Action.HIPPO if text.startswith("/hippo:") else None
        return Turn(key, self.session, TurnKind.PROMPT, self.time, text, None, action)

    def text_turn(self, key: str, kind: TurnKind, text: str) -> Turn:
        """Return the turn for a reply or an API error, without injected or private text."""
        kept = remove_private(injected.strip_injected(text)) if text else ""
        return Turn(key, self.session, kind, self.time, kept, failed=kind is TurnKind.ERROR)

    def usage_turn(self, key: str, tokens: int) -> Turn:
        """Return a turn that only counts tokens."""
        return Turn(key, self.session, TurnKind.USAGE, self.time, tokens=min(max(int(tokens), 0), 1 << 40))

    def call(self, key: str, call_id: str, tool: str, arguments: object) -> Turn:
        """Return the turn for a tool call, and remember the call until its result arrives."""
        action, text, files = tools.describe_call(tool, arguments)
        self._pending_calls[str(call_id)] = [key, tool, action]
        if len(self._pending_calls) > _MAX_WAITING:
            del self._pending_calls[next(iter(self._pending_calls))]
        kept = remove_private(text)
        paths = tuple(os.path.join(self.session.cwd or "", path) for path in files if path in kept)
        return Turn(key, self.session, TurnKind.CALL, self.time, kept, tool, action, files=paths)

    def is_awaiting_result(self, call_id: str) -> bool:
        """Return whether the tool call is still waiting for its result."""
        return call_id in self._pending_calls

    def result(
        self, call_id: str, output: str, *, failed: bool = False, status_in_text: bool = False
    ) -> Turn:
        """Return the turn for a tool's result.

        hippo's own answers are not kept, so that it never learns from its own output.
        """
        key, tool, action = self._pending_calls.pop(call_id, None) or (
            f"{self.session.id}:{call_id}",
            "",
            "other",
        )
        ran = action in (Action.SHELL, Action.EDIT, Action.HIPPO)
        text = injected.strip_injected(output)
        failed = failed or (status_in_text and ran and tools.exited_badly(text))
        kept = _OWN_OUTPUT if action == Action.HIPPO else remove_private(text)
        return Turn(
            key + RESULT_MARK,
            self.session,
            TurnKind.RESULT,
            self.time,
            kept,
            tool or None,
            Action(action),
            failed,
        )


class LineReader(Reader):
    """Reads a file of JSON lines that only grows, compressed or not."""

    offset = 0
    """The byte offset of the record that is being read."""

    @abstractmethod
    def turns(self, record: dict[str, Any]) -> Iterable[Turn]:
        """Yield the turns in one line's record."""

    @contextmanager
    def _opened(self, offset: int) -> Iterator[IO[bytes]]:
        with self.path.open("rb", buffering=_BUFFER_BYTES) as file:
            if self.path.suffix not in (".zst", ".zstd"):
                file.seek(offset)
                yield file
                return
            import zstandard

            stream: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            try:
                stream.seek(offset)
                yield io.BufferedReader(stream)
            except zstandard.ZstdError as error:
                raise Malformed(f"it does not decompress: {error}") from None

    def _resumes(self) -> bool:
        """Return whether the bytes just before the saved offset are still those that were read."""
        size, checksum = self.memo["seam"]
        with self._opened(self.memo["offset"] - size) as file:
            return bool(zlib.crc32(file.read(size)) == checksum)

    def read(self) -> Iterator[list[Turn]]:
        """Yield the turns after the saved offset, or all of them if the file was rewritten."""
        if "offset" in self.memo and not self._resumes():
            self._start({})
        yield from self._lines(self.memo.get("offset", 0))
        if self.skipped and not self.memo.get("valid"):
            raise Malformed("no line of it is a JSON record")

    def read_tail(self) -> Iterator[list[Turn]]:
        """Yield the turns of the first record, which identifies the session, and of the last 2 MB."""
        yield next(self._lines(0), [])
        yield from self._lines(max(self.path.stat().st_size - 2_000_000, 0))

    def _lines(self, end: int) -> Iterator[list[Turn]]:
        """Yield each record's turns from byte offset `end` on, and note in `memo` how far it has read."""
        with self._opened(end) as file:
            for line in iter(partial(file.readline, MAX_RECORD_BYTES), b""):
                self.offset, end = end, end + len(line)
                try:
                    record = parse_json(line) if len(line) < MAX_RECORD_BYTES else None
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):
                        return  # It is still being written.
                    record = None
                tail = line[-_SEAM:]
                self.memo["offset"] = end
                self.memo["seam"] = (len(tail), zlib.crc32(tail))
                if isinstance(record, dict):
                    self.memo["valid"] = True
                    yield self.read_record(partial(self.turns, record))
                elif line.strip():
                    self.skipped += 1
