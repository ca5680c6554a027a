"""Removes a session from the transcript index permanently."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hippo import config, files
from hippo.dream.format.receipt import HELD_DIR, LAST_REPORT
from hippo.dream.format.report import OPEN_RUN
from hippo.errors import HippoError, Malformed
from hippo.index.database import write_transaction
from hippo.index.turns import database, forgotten, writer
from hippo.index.vector_removal import drop_sessions
from hippo.index.view import View
from hippo.safe_text import slugify
from hippo.sessions.format.journal import Journal
from hippo.sessions.format.record import DRAFTS_DIR, LOCAL_DIR, WAITING_DIR, parse_record
from hippo.sessions.session_log import remove_log_of
from hippo.store import Store

_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Forgotten:
    """Reports what was removed when a session was forgotten."""

    session: str
    agent: str
    turns: int
    subagents: int
    warnings: tuple[str, ...]


def _erase_local(common_dir: Path, agent: str, session: str) -> None:
    """Delete a clone's journal and unpublished records of a session, and the dream files that may quote it."""
    Journal(common_dir, agent, session).erase()
    # The prefix of the session's turn ids, and the session's own id, as they appear in JSON.
    ids = (json.dumps(f"turn:{session}:")[:-1].encode(), json.dumps(f"session:{session}").encode())
    for path in (*(common_dir / DRAFTS_DIR).glob("*.json"), *(common_dir / HELD_DIR).glob("*.json")):
        content = path.read_bytes()
        if any(name in content for name in ids):
            path.unlink()
    (common_dir / HELD_DIR / LAST_REPORT).unlink(missing_ok=True)
    (common_dir / OPEN_RUN).unlink(missing_ok=True)
    pattern = f"*/*/*-{slugify(agent)}-*.md"
    for path in (*(common_dir / LOCAL_DIR).glob(pattern), *(common_dir / WAITING_DIR).glob(pattern)):
        with suppress(Malformed):
            if parse_record(files.read_text(path)).session == session:
                path.unlink()


def forget_session(view: View, typed: str) -> Forgotten:
    """Erase a session and its subagents from the index, and keep later ingests from reading them again.

    The session's local files are deleted too. Its shared records stay, and are named in the warnings.
    """
    store = view.store
    session = view.turns.find(typed)
    with (
        database.lock(store.home, _WAIT_SECONDS),
        database.open_for_writing(store.home / database.FILE) as db,
    ):
        family = view.turns.family(session)
        sql = "SELECT key FROM turns WHERE n BETWEEN ? AND ? UNION SELECT key FROM usage WHERE s = ?"
        keys = [key for each in family for (key,) in db.execute(sql, [*database.rows_of(each.s), each.s])]
        forgotten.add(store.home, [*(member.id for member in family), *keys])
        with write_transaction(db):
            turns = sum(writer.erase(db, member.s) for member in family)
        writer.purge(db)
    drop_sessions(store.home, {member.id for member in family})
    repo = store.repo_if_any
    common_dirs = {Path(session.project)} if session.project else set()
    if repo:
        common_dirs.add(repo.common_dir)
    for common_dir in common_dirs:
        _erase_local(common_dir, session.agent, session.id)
    warnings = [
        f"{path} is a damaged copy of the index, and may hold it still"
        for path in store.home.glob(f"{database.FILE}.damaged-*")
    ]
    for each_store in (store, *([Store(Path(session.root), store.home)] if session.root else [])):
        with suppress(HippoError, OSError):
            if path := remove_log_of(each_store, session.id):
                warnings.append(f"{path} quoted it, and was removed; `hippo log sessions` writes a new one")
    if repo and store.is_set_up:
        warnings += [
            f"its record {config.SESSIONS_DIR}/{record.name} stays, being the team's; remove it with git if you want"
            for record in view.sessions.records()
            if record.session == session.id
        ]
    return Forgotten(session.id, session.agent, turns, len(family) - 1, (*view.repairs, *warnings))
