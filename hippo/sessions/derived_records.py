"""Writes records for this repository's sessions that nobody declared, or that never reported their end."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from hippo import config, times
from hippo.agents.turns import TurnKind
from hippo.errors import HippoError
from hippo.git import reflog, worktree
from hippo.git.locate import locate
from hippo.git.reflog import Move
from hippo.index.turns.index import IndexedSession, IndexedTurn
from hippo.index.view import View
from hippo.notes.format.note import new_id
from hippo.sessions import record_writer
from hippo.sessions.authorship import Authorship, opened_here
from hippo.sessions.format.journal import QUIET_SECONDS, Journal
from hippo.sessions.format.record import MAX_LISTED, WAITING_DIR, Record
from hippo.sessions.live import from_journal
from hippo.sessions.record_writer import format_epoch
from hippo.sessions.touched import find_touched
from hippo.sessions.unrecorded_turns import Covered, recorded_extent, summarise_unrecorded, turns_after

_ABANDONED_SECONDS = 6 * 3600


def is_at_work(journal: Journal, now: datetime, last_turn: float = 0) -> bool:
    """Return whether a session is declared live and has not been silent for long enough to be abandoned."""
    return journal.is_live and now.timestamp() - max(journal.last_active, last_turn) <= _ABANDONED_SECONDS


def _is_due(turns: Sequence[IndexedTurn], mark: Covered, now: float) -> bool:
    """Return whether the unrecorded turns call for a new record.

    A session's first record is written at once, but while it goes on each ingest must not add another.
    """
    prompts = [turn for turn in turns if turn.kind is TurnKind.PROMPT]
    if not turns or mark.source is None:
        return bool(turns)
    if now - turns[-1].time >= QUIET_SECONDS:
        # What follows a declared end, with no new prompt, is only the agent's goodbye.
        return bool(prompts) or mark.source == "ingest"
    return bool(prompts) and prompts[0].time - mark.time >= QUIET_SECONDS


def _continued(first: Record, rest: Record) -> Record:
    """Merge a record with the one that continues it. The commits of `rest` already cover both."""
    lists: dict[str, Any] = {
        key: tuple(dict.fromkeys(getattr(first, key) + getattr(rest, key)))[:MAX_LISTED]
        for key in ("files", "notes", "recalled")
    }
    origin_of = {"task": first if first.task else rest, "handoff": rest if rest.handoff else first}
    return rest._replace(
        id=first.id,
        started=first.started,
        commits=rest.commits or first.commits,
        task=origin_of["task"].task,
        handoff=origin_of["handoff"].handoff,
        derived=tuple(key for key, record in origin_of.items() if key in record.derived),
        **lists,
    )


def derive_records(view: View, now: datetime) -> list[str]:
    """Write a record for each inactive session that is due one, and return the paths written."""
    store, index = view.store, view.turns
    author = cache(lambda: worktree.user_name(store.repo))
    peers = cache(lambda: opened_here(store.repo))

    @cache
    def checkout(root: str | None) -> tuple[list[Move], str | None]:
        with suppress(HippoError):
            if root and (repo := locate(Path(root))).common_dir == store.repo.common_dir:
                return reflog.read_moves(repo), worktree.current_branch(repo)
        return [], None

    def is_draft(record: Record, mark: Covered, turns: Sequence[IndexedTurn]) -> bool:
        """Return whether a record was derived mid-session and is not published, so it can safely change."""
        if not turns or record.source != "ingest" or record.turns != mark.turns:
            return False
        if turns[0].kind is TurnKind.PROMPT and turns[0].time - mark.time >= QUIET_SECONDS:
            return False
        if store.path(f"{config.SESSIONS_DIR}/{record.name}").exists():
            return False
        return (
            store.repo.common_dir / WAITING_DIR / record.name
        ).exists() or not store.settings.share_sessions

    def derive_record(
        session: IndexedSession, journal: Journal, turns: Sequence[IndexedTurn], since: float | None = None
    ) -> Record:
        unrecorded, (moves, branch) = summarise_unrecorded(index, session, turns), checkout(session.root)
        # The reflog has whole seconds, and no model commits in the second of its first prompt.
        shas = reflog.commits_made(moves, int(since or unrecorded.started) + 1, unrecorded.ended, None)
        authorship = Authorship(store.repo, journal, peers(), unrecorded.started, unrecorded.files)
        if unrecorded.branch in (None, "HEAD"):
            branch = reflog.branch_at(moves, unrecorded.ended, branch)
        else:
            branch = unrecorded.branch
        head = next((move.sha for move in reversed(moves) if move.time <= unrecorded.ended), None)
        record = Record(
            new_id(),
            session.id,
            session.agent,
            format_epoch(unrecorded.started),
            format_epoch(unrecorded.ended),
            by=author(),
            branch=branch,
            head=None if branch else head,
            source="ingest",
            turns=unrecorded.turns,
            **find_touched(store, shas, unrecorded.files, authorship)._asdict(),
        )
        return from_journal(store, record, journal, unrecorded)

    written = []
    with store.lock():
        # `hippo commit` may have published a draft while this waited for the lock.
        view.reread()
        records = defaultdict(list)
        for record in view.sessions.records():
            records[record.agent, record.session].append(record)
        sessions = [session for session in index.sessions(store.repo) if not session.parent]
        for done, session in enumerate(sessions, 1):
            journal = Journal(store.repo.common_dir, session.agent, session.id)
            if not is_at_work(journal, now, session.ended):
                own = records[session.agent, session.id]
                mark = recorded_extent(journal, own)
                turns = turns_after(index, session, mark)
                if own and is_draft(own[0], mark, turns):
                    since = times.parse_time(own[0].started).timestamp()
                    record = _continued(own[0], derive_record(session, journal, turns, since))
                    written.append(record_writer.write(view, journal, record, replacing=own[0]).path)
                elif _is_due(turns, mark, now.timestamp()):
                    written.append(
                        record_writer.write(view, journal, derive_record(session, journal, turns)).path
                    )
            view.progress("Writing session records", done, len(sessions))
    return written
