"""Logs recalls, one JSON line each, outside git until they are published."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo import files

_COMPACT_BYTES = 100_000
_CALLERS_KEPT = 100


class Use(NamedTuple):
    """One recall: its id, time, caller and the notes that it returned."""

    occasion: str
    at: str
    caller: str
    notes: list[str]
    counts: bool
    """False once it is published, or if it renews nothing. It may still be rated."""


_last_read: dict[Path, tuple[bytes, dict[str, str]]] = {}
"""Each log's lines and their latest times, so that a server parses only the lines that have been added."""


def _parse(content: bytes) -> list[Use]:
    found = []
    for line in content.splitlines():
        with suppress(ValueError, TypeError):
            found.append(Use(*json.loads(line)))
    return found


class UseLog:
    """A local file of recalls, which is compacted as it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _read(self) -> bytes:
        try:
            return self._path.read_bytes()
        except OSError:
            return b""

    def uses(self) -> list[Use]:
        """Return the logged recalls, skipping damaged lines."""
        return _parse(self._read())

    def latest(self) -> Mapping[str, str]:
        """Return when each note was last recalled, among the recalls that still count."""
        content = self._read()
        earlier, known = _last_read.get(self._path, (b"", {}))
        if not content.startswith(earlier):
            earlier, known = b"", {}
        latest = dict(known)
        # The last line may have been half written, so it is read again.
        for use in _parse(content[earlier.rfind(b"\n") + 1 :]):
            for name in use.notes if use.counts else ():
                if use.at > latest.get(name, ""):
                    latest[name] = use.at
        _last_read[self._path] = content, latest
        return latest

    def add(self, use: Use) -> None:
        """Append a recall. In a sandbox that forbids writing, it goes unrecorded."""
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            with open(
                self._path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                # The line before may have been cut short.
                file.write(f"\n{json.dumps(use)}".encode())
                size = file.tell()
            # Compact whenever the size passes a multiple of _COMPACT_BYTES, since much of the log may have to stay.
            if size // _COMPACT_BYTES > (size - len(json.dumps(use)) - 1) // _COMPACT_BYTES:
                self._rewrite(self.latest())

    def drop_published(self, notes: dict[str, str]) -> None:
        """Drop the recall times that have been written to the ledger."""
        self._rewrite({name: at for name, at in self.latest().items() if notes.get(name) != at})

    def _rewrite(self, latest: Mapping[str, str]) -> None:
        """Replace the log with these recall times, and each recent caller's last recall for rating."""
        by_time: dict[str, list[str]] = {}
        for name, at in latest.items():
            by_time.setdefault(at, []).append(name)
        last = sorted(
            {use.caller: use for use in self.uses() if use.occasion}.values(), key=lambda use: use.at
        )
        kept: Iterable[Use] = [
            *(Use("", at, "", names, True) for at, names in by_time.items()),
            *(use._replace(counts=False) for use in last[-_CALLERS_KEPT:]),
        ]
        files.write_text(self._path, "\n".join(map(json.dumps, kept)))
