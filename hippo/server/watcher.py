"""Learns from Linux's inotify whether files have changed, with no scan and no delay.

The kernel queues an event before the call that made the change returns. So a change that was finished
before `has_changed` is called is always reported by that call.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from inotify_simple import INotify, flags

_EVENTS = (
    flags.MODIFY
    | flags.CLOSE_WRITE
    | flags.ATTRIB
    | flags.CREATE
    | flags.DELETE
    | flags.MOVE_SELF
    | flags.MOVED_FROM
    | flags.MOVED_TO
)
# On any other, such as NFS or a folder that a virtual machine shares, a change made elsewhere has no event.
_LOCAL_FILE_SYSTEMS = frozenset(
    "bcachefs btrfs devtmpfs erofs ext2 ext3 ext4 f2fs overlay squashfs tmpfs xfs zfs".split()
)
# All of a user's programs share one allowance of watches, which can be as low as 8,192.
_MAX_WATCHES = 2000
_MAX_LINKS = 40

NameFilter = Callable[[str], bool]


class Unwatchable(OSError):
    """Raised for a path whose changes might go unreported."""


def _mounts() -> dict[Path, str]:
    """Return the type of the file system at each mount point."""
    found = {}
    for line in Path("/proc/self/mounts").read_bytes().splitlines():
        _, escaped, kind, *_ = line.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), escaped)
        found[Path(os.fsdecode(point))] = os.fsdecode(kind)
    return found


class Watches:
    """Collects the paths to watch. Each is watched from the moment that it is added, and need not exist."""

    def __init__(self, inotify: INotify) -> None:
        self._inotify, self._mounts = inotify, _mounts()
        self.names: dict[int, set[str]] = {}
        """The entries that matter in each watched folder, by the number of its watch."""
        self.filters: dict[int, set[NameFilter]] = {}
        """For a folder whose entries are not known beforehand, the functions that say which matter."""

    def _watch(self, real: Path) -> int | None:
        """Return the number of a watch on a path without links, or None if nothing is there."""
        kind = next((self._mounts[each] for each in (real, *real.parents) if each in self._mounts), "unknown")
        if kind not in _LOCAL_FILE_SYSTEMS:
            raise Unwatchable(f"{real} is on a file system of type {kind}")
        if len(self.names) >= _MAX_WATCHES:
            raise Unwatchable(f"there are over {_MAX_WATCHES:,} folders to watch")
        try:
            number = int(self._inotify.add_watch(real, _EVENTS))
        except (FileNotFoundError, NotADirectoryError):
            return None
        self.names.setdefault(number, set())
        return number

    def _resolve(self, path: Path) -> Path | None:
        """Watch each step on the way to an absolute path, through links, and return where it leads."""
        real, steps, links = Path(), list(reversed(path.parts)), 0
        while steps:
            step = steps.pop()
            if step in (os.sep, os.pardir):
                real = Path(step) if step == os.sep else real.parent
                continue
            if (number := self._watch(real)) is None:
                return None
            self.names[number].add(step)
            if not (real / step).is_symlink():
                real /= step
            elif (links := links + 1) > _MAX_LINKS:
                return None
            else:
                steps += reversed((real / step).readlink().parts)
        return real

    def add_file(self, path: Path) -> None:
        """Watch a file, and the folders and links that lead to it."""
        real = self._resolve(path)
        if real and real.is_file():
            self._watch(real)

    def add_folder(self, path: Path, matters: NameFilter) -> None:
        """Watch those entries of a folder whose names matter, but nothing inside its subfolders."""
        if (real := self._resolve(path)) and (number := self._watch(real)):
            self.filters.setdefault(number, set()).add(matters)

    def add_tree(self, path: Path, matters: NameFilter) -> None:
        """Watch the entries whose names matter in a folder and its subfolders, and what links there lead to."""
        waiting, seen = [self._resolve(path)], set()
        while waiting:
            folder = waiting.pop()
            # The watch comes before the listing, so that no new subfolder falls between the two.
            if folder is None or (number := self._watch(folder)) is None or number in seen:
                continue
            seen.add(number)
            self.filters.setdefault(number, set()).add(matters)
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_symlink() and matters(entry.name):
                        waiting.append(self._resolve(Path(entry)))
                    elif entry.is_dir(follow_symlinks=False) and matters(entry.name):
                        waiting.append(Path(entry))


class Watcher:
    """Reports changes to a set of paths. It is for one thread at a time."""

    def __init__(self) -> None:
        self._inotify = INotify()
        self._watches = Watches(self._inotify)

    def watch(self, choose: Callable[[Watches], None]) -> bool:
        """Watch the paths that `choose` adds in place of the last ones, and return whether they are the same."""
        old, new = self._watches, Watches(self._inotify)
        self._watches = new
        try:
            choose(new)
        finally:
            for number in old.names.keys() - new.names.keys():
                # The kernel has already removed the watch of a deleted folder.
                with suppress(OSError):
                    self._inotify.rm_watch(number)
        return (old.names, old.filters) == (new.names, new.filters)

    def has_changed(self) -> bool:
        """Return whether anything watched has changed since the last call, or events were lost."""
        return any(self._matters(event.wd, event.mask, event.name) for event in self._inotify.read(timeout=0))

    def _matters(self, number: int, mask: int, name: str) -> bool:
        if number not in self._watches.names:
            return bool(mask & flags.Q_OVERFLOW)
        if not name or name in self._watches.names[number]:
            return True
        return any(matters(name) for matters in self._watches.filters.get(number, ()))

    def close(self) -> None:
        self._inotify.close()
