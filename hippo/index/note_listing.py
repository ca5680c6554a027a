"""Lists a large folder of the team's notes with git's help, and tells cheaply that such a listing still holds.

A note that git finds unchanged is known by its blob id, which is the same in every work tree and on every branch.
"""

import os
import time
from typing import NamedTuple

from hippo import files
from hippo.git import clean_files, runner
from hippo.git.locate import Repo
from hippo.notes.format.folder import Stamp, TeamFolder

LARGE = 1000
"""From this many notes, git's processes cost less than they save (benchmarks/recall_speed.py)."""


class Witness(NamedTuple):
    """Holds the little that has to stay the same for a listing to hold."""

    changed: list[str]
    """The tracked files that differ from git's index."""
    watched: dict[str, list[int] | None]
    """The stamps of git's index, of the folders, and of the notes that have no blob id, by full path."""
    untracked: list[str]
    ignored: str | None
    """What git says of those when asked if it ignores them."""


def _stamp(path: str) -> list[int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size]


def _ask_if_ignored(repo: Repo, paths: list[str]) -> str | None:
    if not paths:
        return None
    try:
        given = os.fsencode("\0".join(paths))
        return os.fsdecode(runner.run_bytes(repo, "check-ignore", "--no-index", "-z", "--stdin", stdin=given))
    except runner.GitError:
        return None  # That is also how git says that it ignores none.


def list_notes(repo: Repo, folder: TeamFolder) -> tuple[dict[str, Stamp], Witness | None]:
    """Return each note's stamp by name and, unless something has only just changed, a witness of that listing."""
    started = time.time_ns()
    try:
        changed = clean_files.find_changed(repo, folder.directory)
        blobs, others = clean_files.list_tracked(repo, folder.directory)
    except runner.GitError:
        return folder.scan(), None
    for path in changed:
        blobs.pop(folder.name_of(path), None)
        others.add(folder.name_of(path))
    stamps, subfolders, ignored = folder.scan_with(blobs)
    unknown = sorted(stamps.keys() - blobs.keys())
    paths = [f"{repo.root}/{folder.prefix}{name}" for name in (*subfolders, *unknown)]
    watched = {path: _stamp(path) for path in (str(repo.index_file), *paths)}
    # A file that changed since this began, or just before, may change again and keep its times.
    elapsed = time.time_ns() - started
    if not files.is_settled(
        *(moment + elapsed for stamp in watched.values() if stamp for moment in stamp[:2])
    ):
        return stamps, None
    untracked = [folder.prefix + name for name in (*unknown, *sorted(ignored)) if name not in others]
    return stamps, Witness(changed, watched, untracked, _ask_if_ignored(repo, untracked))


def still_holds(repo: Repo, folder: TeamFolder, witness: Witness) -> bool:
    """Tell whether the notes are as they were when a listing gave this witness."""
    if str(repo.index_file) not in witness.watched:
        return False
    if any(_stamp(path) != stamp for path, stamp in witness.watched.items()):
        return False
    try:
        ignored = _ask_if_ignored(repo, witness.untracked)
        changed = clean_files.find_changed(repo, folder.directory, early=True)
        return (ignored, changed) == (witness.ignored, witness.changed)
    except runner.GitError:
        return False
