"""Keeps the task and directive events of the commits on unmerged branches, so that each commit is read once."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from hippo import config
from hippo.git import objects
from hippo.git.branch_commits import added_and_deleted, unmerged_commits
from hippo.git.locate import Repo
from hippo.index.database import UnreadableRow, write_transaction
from hippo.ledger.format.events import Event
from hippo.ledger.format.work import parse_shared_event


def read_branch_events(
    db: sqlite3.Connection, repo: Repo, merged: Sequence[str]
) -> dict[tuple[str, str], Event]:
    """Return the events that unmerged branches have added and not deleted again, by branch and path.

    A treeless clone gets none, since it would download the folders of every commit.
    """
    branches = {} if objects.downloads_trees(repo) else unmerged_commits(repo, merged)
    kept = dict(db.execute("SELECT sha, events FROM branch_commits"))
    new = _read_commits(repo, [sha for sha in branches if sha not in kept])
    if new or kept.keys() - branches.keys():
        with write_transaction(db):
            db.executemany("INSERT OR REPLACE INTO branch_commits VALUES (?, ?)", new.items())
            db.executemany("DELETE FROM branch_commits WHERE sha = ?", zip(kept.keys() - branches.keys()))
    found: dict[tuple[str, str], Event] = {}
    try:
        for sha, branch in branches.items():
            for path, fields in json.loads(new.get(sha) or kept[sha]):
                if fields:
                    found[branch, path] = Event(*fields)
                else:
                    found.pop((branch, path), None)
    except (ValueError, TypeError) as error:
        raise UnreadableRow(db, "a branch's events are damaged") from error
    return found


def _read_commits(repo: Repo, commits: Sequence[str]) -> dict[str, str]:
    """Return each commit's row: the path and fields of each event that it adds, and the paths that it deletes."""
    changes = list(added_and_deleted(repo, commits, config.LEDGER_DIR)) if commits else []
    blobs = list({blob for _, _, blob in changes if blob})
    objects.download_blobs(repo, blobs)
    events = dict(zip(blobs, map(parse_shared_event, objects.read_blobs(repo, blobs)), strict=True))
    rows: dict[str, list[Any]] = {sha: [] for sha in commits}
    for sha, path, blob in changes:
        if blob is None or events[blob]:
            rows[sha].append([path, blob and events[blob]])
    return {sha: json.dumps(row) for sha, row in rows.items()}
