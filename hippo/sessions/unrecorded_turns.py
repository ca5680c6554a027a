"""Reads the part of a session's transcript that no record covers yet."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from sqlite3 import OperationalError
from typing import NamedTuple

from hippo import agents, times
from hippo.agents import sources
from hippo.agents.reader import ODD_SHAPE
from hippo.agents.turns import TurnKind
from hippo.index.database import is_unavailable
from hippo.index.turns import forgotten
from hippo.index.turns.database import IndexBusy, rows_of
from hippo.index.turns.index import IndexedSession, IndexedTurn, TurnIndex, edited_files
from hippo.index.view import View
from hippo.sessions.format.journal import Journal, filter_by_type
from hippo.sessions.format.record import Record
from hippo.sessions.indexer import open_indexer, sort_forks_last
from hippo.store import Store


class Covered(NamedTuple):
    """Marks how far into a session its records reach."""

    time: float = 0
    turns: int = 0
    """0 if the transcript was not available, in which case `time` decides."""
    source: str | None = None


class UnrecordedTurns(NamedTuple):
    """Summarises the turns of a session that no record covers yet."""

    started: float = 0
    ended: float = 0
    turns: int = 0
    """The number of turns in the whole session so far, or 0 if that is not known."""
    prompts: tuple[str, ...] = ()
    reply: str = ""
    files: tuple[str, ...] = ()
    """The edited files, relative to the root of the session's work tree."""
    branch: str | None = None


def recorded_extent(journal: Journal, records: Iterable[Record]) -> Covered:
    """Return how far a session's records reach.

    The journal also knows of records that are on another branch, or that the user deleted.
    """
    marks = [
        Covered(e["ended"], e["turns"], e["source"]) for e in filter_by_type(journal.entries, "recorded")
    ]
    marks += [Covered(times.parse_time(r.ended).timestamp(), r.turns, r.source) for r in records]
    return max(marks, key=lambda mark: (mark.time, mark.turns), default=Covered())


def turns_after(index: TurnIndex, session: IndexedSession, mark: Covered) -> list[IndexedTurn]:
    """Return the session's turns that come after the mark.

    A prompt that only a later reading found is numbered after the mark, but was typed before it.
    """
    if not mark.turns:
        return index.turns(session, since=mark.time + 0.001)
    last = index.at(rows_of(session.s)[0] + mark.turns)
    reached = last.time if last else 0
    turns = index.turns(session, after=mark.turns)
    return [turn for turn in turns if turn.kind is not TurnKind.PROMPT or turn.time >= reached]


def summarise_unrecorded(
    index: TurnIndex, session: IndexedSession, turns: Sequence[IndexedTurn]
) -> UnrecordedTurns:
    """Summarise a session's unrecorded turns, counting its subagents' edits as its own."""
    if not turns:
        return UnrecordedTurns(turns=session.turns, branch=session.branch)
    started = min(turn.time for turn in turns)
    subagent_turns = [
        turn for other in index.family(session)[1:] for turn in index.turns(other, since=started)
    ]
    return UnrecordedTurns(
        started,
        max(turn.time for turn in turns),
        session.turns,
        tuple(turn.text for turn in turns if turn.kind is TurnKind.PROMPT),
        next((turn.text for turn in reversed(turns) if turn.kind is TurnKind.REPLY), ""),
        tuple(edited_files([*turns, *subagent_turns])),
        session.branch,
    )


def may_keep_words(store: Store, session: str) -> bool:
    """Return whether a session's words may be stored: its folder is not excluded and it is not forgotten."""
    return not sources.is_within(store.cwd, store.user.exclude_roots) and session not in forgotten.load(
        store.home
    )


def index_session(view: View, journal: Journal, named: str | None, seconds: float) -> bool:
    """Index one session's transcript within `seconds`, and return whether the index has all of it."""
    if journal.agent not in agents.NAMES or not journal.session:
        return False
    found = sources.find_session_transcripts(agents.get_agent(journal.agent), journal.session, named)
    found = [s for s in found if not sources.is_within(s.path, view.store.user.exclude_roots)]
    if not found:
        return True
    view.uses_turns = True
    try:
        with open_indexer(view.store, wait=seconds / 4, seconds=seconds) as run:
            return run.read(sort_forks_last(found), journal.session)
    except IndexBusy:
        return False
    except (OSError, OperationalError) as error:
        if not is_unavailable(error):
            raise
        return False
    finally:
        view.reread()


def _last_reply(store: Store, journal: Journal, named: str | None, since: float) -> str:
    """Read the last reply straight from the end of the transcript, for when there was no time to index it."""
    reply = ""
    for source in sources.find_session_transcripts(agents.get_agent(journal.agent), journal.session, named):
        if sources.is_within(source.path, store.user.exclude_roots):
            continue
        with suppress(OSError, *ODD_SHAPE):
            for turns in source.agent.reader(source.path, only=journal.session).read_tail():
                for turn in turns:
                    if turn.kind is not TurnKind.REPLY:
                        continue
                    in_repo = sources.is_within(turn.session.cwd or os.sep, [store.repo.root])
                    if in_repo and turn.session.id == journal.session and turn.time > since:
                        reply = turn.text
    return reply


def read_unrecorded(
    view: View, journal: Journal, mark: Covered, named: str | None, seconds: float
) -> UnrecordedTurns:
    """Index and summarise the unrecorded turns of a session that is ending here.

    A transcript of another project gives nothing.
    """
    store = view.store
    if journal.agent not in agents.NAMES or not may_keep_words(store, journal.session):
        return UnrecordedTurns()
    whole = index_session(view, journal, named, seconds)
    found = UnrecordedTurns()
    for session in view.turns.sessions(store.repo, journal.agent):
        if session.id == journal.session:
            found = summarise_unrecorded(view.turns, session, turns_after(view.turns, session, mark))
    return found if whole else found._replace(turns=0, reply=_last_reply(store, journal, named, mark.time))
