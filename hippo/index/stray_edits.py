"""Keeps, in the index of a notes folder, the edits that git has merged into the wrong note."""

import json
import sqlite3
import zlib
from typing import Any

from hippo.git import joins, log, objects, stashes
from hippo.git.locate import Repo
from hippo.index.database import get_meta, set_meta, write_transaction
from hippo.notes.format.folder import NoteFolder

_KEY = "stray edits"
_PATHS_KEY = "stray edit paths"

Saved = list[Any]
"""The fields of a `merge_faults.StrayEdit`, which is not imported until there is one."""


def refresh(db: sqlite3.Connection, folder: NoteFolder) -> list[Saved]:
    """Find and return the stray edits. git runs only after HEAD has moved, and reads only new commits."""
    repo = folder.repo
    if repo is None or repo.head is None:
        return []
    known = json.loads(get_meta(db, _KEY) or "{}")
    history = [folder.directory, sorted(repo.shallow_commits())]
    incoming = joins.incoming_commits(repo) if folder.checked_out else []
    # A new work tree starts with a copy of another's index.
    moves = [str(repo.git_dir), stashes.reflog_size(repo)]
    if known.get("history") != history:
        if known:
            _invalidate_broken_files(db)
        # A treeless clone would download its whole history, so it is watched only from here on.
        known = {"head": repo.head if objects.downloads_trees(repo) else None, "edits": []}
    if (known["head"], known.get("incoming"), known.get("moves")) == (repo.head, incoming, moves):
        return _with_current_paths(db, folder, repo, known["edits"])

    edits = [edit for edit in known["edits"] if edit[-1] is not None]
    new = joins.committed_joins(repo, repo.head, known["head"], folder.directory)
    if folder.checked_out:
        new += stashes.stash_joins(repo, repo.head, folder.directory)
    for join in [*new, *(joins.Join(repo.head, other) for other in incoming)]:
        from hippo.notes.format.merge_faults import find_stray_edits

        for edit in find_stray_edits(repo, join, folder.directory):
            if not any(_repeats(list(edit), other, repo) for other in edits):
                edits.append(list(edit))
    state = {"history": history, "head": repo.head, "incoming": incoming, "moves": moves, "edits": edits}
    with write_transaction(db):
        set_meta(db, _KEY, json.dumps(state))
    return _with_current_paths(db, folder, repo, edits)


def _repeats(edit: Saved, earlier: Saved, repo: Repo) -> bool:
    """Return whether the same edit was found before in this history, and not on an abandoned branch."""
    if edit[:-1] != earlier[:-1] or earlier[-1] is None:
        return False
    return log.is_ancestor(repo, earlier[-1], repo.require_head())


def _invalidate_broken_files(db: sqlite3.Connection) -> None:
    """Make the next refresh reread broken files: more history may show their markers to be an example."""
    with write_transaction(db):
        db.execute("UPDATE files SET stamp = NULL, digest = NULL WHERE broken")
        set_meta(db, "listing", None)


def _with_current_paths(
    db: sqlite3.Connection, folder: NoteFolder, repo: Repo, edits: list[Saved]
) -> list[Saved]:
    """Return the saved edits, each with the path that its note has today. git runs only after a change."""
    if not edits or (folder.checked_out and all((repo.root / edit[0]).exists() for edit in edits)):
        return edits
    state = zlib.crc32(ascii([repo.head, edits, sorted(folder.scan())]).encode())
    known = json.loads(get_meta(db, _PATHS_KEY) or "{}")
    if known.get("state") != state:
        from hippo.notes.format.merge_faults import StrayEdit, current_path

        known = {"state": state, "paths": [current_path(repo, StrayEdit(*edit), folder) for edit in edits]}
        with write_transaction(db):
            set_meta(db, _PATHS_KEY, json.dumps(known))
    return [[path, *edit[1:]] for path, edit in zip(known["paths"], edits, strict=True)]
