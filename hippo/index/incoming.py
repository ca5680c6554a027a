"""Lists the brain files that the default branch has added or deleted, and keeps each list until it moves."""

import json
import sqlite3
from collections.abc import Callable, Sequence

from hippo import config
from hippo.default_branch import Tip
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.index.database import UnreadableRow, get_meta, set_meta, write_transaction
from hippo.store import Store

Incoming = dict[str, str | None]
"""The blob id of each file by its path, or None for a file that the default branch has deleted."""


def incoming_events(db: sqlite3.Connection, store: Store) -> Incoming:
    """Return the events that count here because of the default branch.

    Those are the changes to tasks and directives that a merge would bring or, with a borrowed brain, all.
    """
    if store.borrowed:
        return borrowed_files(db, store, config.LEDGER_DIR)
    if not (tips := store.default_branch.tips):
        return {}
    try:
        return _kept(db, "incoming events", tips, lambda: _shared_events(store.repo, tips))
    except runner.GitError:
        if not store.repo.is_partial():
            raise
        # The remote is out of reach, so what was last downloaded has to do.
        return _load(db, "incoming events")[1]


def borrowed_files(db: sqlite3.Connection, store: Store, folder: str) -> Incoming:
    """Return the files of a folder in the borrowed brain, which are none if the checkout has its own."""
    if not store.borrowed:
        return {}
    repo, tip = store.repo, store.borrowed.tip

    def list_files() -> Incoming:
        present = objects.tree_files(repo, tip.sha, folder)
        earlier = _files_at_base(repo, tip, folder) if tip.related else {}
        return {**dict.fromkeys(earlier), **present}

    return _kept(db, f"borrowed {folder}", [tip], list_files)


def _files_at_base(repo: Repo, tip: Tip, folder: str) -> dict[str, str]:
    return objects.tree_files(repo, tip.base, folder) if tip.base else {}


def _shared_events(repo: Repo, tips: Sequence[Tip]) -> Incoming:
    from hippo.ledger.format.work import parse_shared_event

    added, deleted = dict[str, str](), dict[str, str]()
    for tip in tips:
        before = _files_at_base(repo, tip, config.LEDGER_DIR)
        after = objects.tree_files(repo, tip.sha, config.LEDGER_DIR)
        added |= {path: blob for path, blob in after.items() if path not in before}
        if tip.related:
            deleted |= {path: blob for path, blob in before.items() if path not in after}
    changed = deleted | added
    objects.download_blobs(repo, list(changed.values()))
    contents = zip(changed, objects.read_blobs(repo, list(changed.values())), strict=True)
    return {path: added.get(path) for path, content in contents if parse_shared_event(content)}


def _load(db: sqlite3.Connection, key: str) -> tuple[str, Incoming]:
    """Return a kept list, after the tips that it was made for."""
    try:
        made_for, listed = json.loads(get_meta(db, key) or '["", {}]')
        return made_for, dict(listed)
    except (ValueError, TypeError) as error:
        raise UnreadableRow(db, "a list of the default branch's files is damaged") from error


def _kept(
    db: sqlite3.Connection, key: str, tips: Sequence[Tip], list_files: Callable[[], Incoming]
) -> Incoming:
    made_for, listed = _load(db, key)
    if made_for != json.dumps(tips):
        listed = list_files()
        with write_transaction(db):
            set_meta(db, key, json.dumps([json.dumps(tips), listed]))
    return listed
