"""Asks git which files of a folder are as its index has them. git checks many files faster than Python can."""

import os
import subprocess
from pathlib import Path

from hippo import files
from hippo.git import runner
from hippo.git.locate import Repo

_CHECK = ("diff-files", "--raw", "-z", "--ignore-submodules", "--")

_started: "dict[tuple[Path, str], tuple[subprocess.Popen[bytes], int]]" = {}
"""The checks that are under way, by work tree and folder, each with the number of writes before it."""


def start_check(repo: Repo, folder: str) -> None:
    """Have git start on what `find_changed` will ask, while this process goes on to other things."""
    process = runner.start(repo, [*_CHECK, folder], None, subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _started[repo.root, folder] = process, files.writes_so_far()


def find_changed(repo: Repo, folder: str) -> list[str]:
    """Return the tracked files in a folder whose size or times are not the index's.

    The answer of `start_check` serves once, and only if this process has written nothing since.
    """
    output = None
    if started := _started.pop((repo.root, folder), None):
        process, writes = started
        output, _ = process.communicate()
        output = output if process.returncode == 0 and writes == files.writes_so_far() else None
    if output is None:
        output = runner.run_bytes(repo, *_CHECK, folder)
    return list(map(os.fsdecode, output.split(b"\0")[1::2]))


def list_tracked(repo: Repo, folder: str) -> tuple[dict[str, str], set[str]]:
    """Return the blob id of each file whose changes git reports, and the other tracked files, by name in the folder.

    git overlooks a file that is marked as unchanged, and what a link leads to. A filter, as of git-crypt or LFS,
    can give one blob different contents.
    """
    listed = os.fsdecode(runner.run_bytes(repo, "ls-files", "-z", "--stage", "-v", "--", folder)).split("\0")[
        :-1
    ]
    start = listed[0].index("\t") + len(folder) + 2 if listed else 0
    # An entry reads `H 100644 <blob> 0<tab><path>`, with another letter or number if it is special.
    blob_end = start - len(folder) - 4
    blobs = {each[start:]: each[9:blob_end] for each in listed if each.startswith("H 100")}
    others = (
        {each[start:] for each in listed if not each.startswith("H 100")}
        if len(blobs) < len(listed)
        else set()
    )
    if _may_filter(repo, folder, blobs):
        return {}, others | blobs.keys()
    return blobs, others


def _may_filter(repo: Repo, folder: str, names: dict[str, str]) -> bool:
    """Tell whether any of these files has a filter. Most repositories define none, which is quick to find out."""
    if not runner.ask(repo, "config", "--get-regexp", r"^filter\."):
        return False
    paths = "\0".join(f"{folder}/{name}" for name in names).encode("utf-8", "surrogateescape")
    values = runner.run_bytes(repo, "check-attr", "-z", "--stdin", "filter", stdin=paths).split(b"\0")[2::3]
    return any(value not in (b"unspecified", b"unset") for value in values)
