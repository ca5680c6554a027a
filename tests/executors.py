"""Shell scripts that stand in for `codex` and `claude`, on a PATH that cannot hold the real ones."""

import os
import shutil
import time

from tests.sandbox import HIPPO

_SCRIPT = """#!/bin/sh
test "$1" = debug && exec echo '{{"models": [{{"slug": "m", "apply_patch_tool_type": "freeform"}}]}}'
kept="{folder}"
printf '%s\\0' "${{0##*/}}" "$@" >"$kept/arguments"
env >"$kept/environment"
{body}
"""


class Executors:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for tool in (HIPPO, *map(shutil.which, ("git", "cat", "env", "sleep"))):
            (folder / os.path.basename(tool)).symlink_to(tool)
        monkeypatch.setenv("PATH", str(folder))

    def install(self, name, body=""):
        (self.folder / name).write_text(_SCRIPT.format(folder=self.folder, body=body))
        (self.folder / name).chmod(0o755)

    @property
    def arguments(self):
        """Of the last run, with the program's name."""
        return (self.folder / "arguments").read_text().split("\0")[:-1]

    @property
    def environment(self):
        return dict(line.split("=", 1) for line in (self.folder / "environment").read_text().splitlines())


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
