"""Asks git which files of a folder are as its index has them. git checks many files faster than Python can."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from hippo.git import runner
from hippo.git.locate import Repo

# With a user's laxer settings, git would miss an edit that keeps a file's size and modification time.
_STRICT = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")
_CHECK = (*_STRICT, "diff-files", "--raw", "-z", "--ignore-submodules", "--")

_started: "dict[tuple[Repo, str], subprocess.Popen[bytes]]" = {}
"""The checks that are under way, by repository and folder."""


@contextmanager
def checking(repo: Repo, folder: str) -> Iterator[None]:
    """Have git work on the answer of `find_changed` during the block. It is stopped at the end if nobody asked."""
    with runner.start(
        repo, [*_CHECK, folder], None, subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _started[repo, folder] = process
        try:
            yield
        finally:
            _started.pop((repo, folder), None)
            process.terminate()


def find_changed(repo: Repo, folder: str, *, early: bool = False) -> list[str]:
    """Return the tracked files in a folder whose size or times are not the index's.

    With `early`, the answer may be the one that `checking` asked for, which serves once.
    """
    output = None
    if (process := _started.pop((repo, folder), None)) and early:
        answer, _ = process.communicate()
        output = None if process.returncode else answer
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
