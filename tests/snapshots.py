"""Builds a fixture's files once, and writes them again for the tests that start from the same state."""

import os
import stat
import time
from pathlib import Path

# Tests take a fixture's commits to have just been made, so a copy is never older than this.
_SECONDS = 15
_built = {}


def _snapshot(folder):
    """The mode of everything under the folder, and the bytes of each file."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            path = os.path.join(parent, name)
            mode = os.lstat(path).st_mode
            found[path[len(str(folder)) + 1 :]] = mode, stat.S_ISREG(mode) and Path(path).read_bytes()
    return found


def build_or_copy(clone, build):
    """As `build(clone)`, which may add and change files in and beside the clone, but not remove any."""
    folder = clone.root.parent
    before = _snapshot(folder)
    # git's index holds inodes and times, so no two are alike.
    files = {path: entry for path, entry in before.items() if not path.endswith(".git/index")}
    env = {name: value.replace(str(folder), "") for name, value in os.environ.items()}
    env.pop("PYTEST_CURRENT_TEST", None)
    start, expires, changes = _built.get(build, (None, 0, None))
    if start != (files, env) or time.monotonic() > expires:
        build(clone)
        changes = {path: entry for path, entry in _snapshot(folder).items() if entry != before.get(path)}
        # Files that name their own folder would be wrong in any other.
        if not any(bytes(folder) in data for _, data in changes.values() if data):
            _built[build] = (files, env), time.monotonic() + _SECONDS, changes
        return
    for path, (mode, data) in changes.items():
        if stat.S_ISDIR(mode):
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(data)
        (folder / path).chmod(mode)
    clone.git("update-index", "-q", "--refresh")
