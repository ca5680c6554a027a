"""Lets only one of hippo's entries answer an event, where an agent runs several.

The user's settings, the project's and another agent's may each have one, and they run in parallel or in turn.
Each appends its command line to a file that is named for the event's input. The order of the lines then
tells every one of them alike which came first, with no lock.
"""

import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

from hippo.agents.payload import Payload

_DIR = "hippo/hook-calls"
# Well over the time between two entries that an agent runs in turn.
_KEPT_SECONDS = 120


def _checksum(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):08x}"


def _remove_old_files(current: Path) -> None:
    """Delete the files of earlier events. The current one stays, since another entry may be writing to it."""
    for path in current.parent.iterdir():
        with suppress(OSError):
            if path != current and path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def is_duplicate(common_dir: Path, agent: str, event: str, payload: Payload) -> bool:
    """Record this call, and return whether another entry has already taken the same event.

    An event may truly come twice, as a repeated prompt does. So an entry's second call is a duplicate only
    of another entry's second call. If nothing can be recorded, the call is answered.
    """
    if not payload.session:
        return False
    # VS Code gives each entry the folder that it runs in.
    path = common_dir / _DIR / _checksum((agent, event, payload._replace(cwd="")))
    entry = _checksum(sys.argv)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{entry}\n".encode())
            end = file.tell()
        earlier = path.read_bytes()[:end].decode("ascii", "replace").split()[:-1]
        _remove_old_files(path)
    except OSError:
        return False
    return any(earlier.count(other) > earlier.count(entry) for other in set(earlier))
