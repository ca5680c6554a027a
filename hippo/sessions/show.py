"""Shows a session, or one of its turns."""

from dataclasses import dataclass
from datetime import datetime

from hippo import times
from hippo.errors import HippoError
from hippo.index.turns.database import rows_of
from hippo.index.turns.index import IndexedSession, IndexedTurn, in_spoken_order
from hippo.index.view import View
from hippo.sessions.format.record import Record
from hippo.sessions.lookup import find_session


@dataclass(frozen=True)
class ShownTurn:
    """Holds a turn as `hippo show` reports it."""

    id: str
    kind: str
    title: str
    text: str
    time: str
    files: tuple[str, ...]
    session: str
    agent: str
    role: str
    tool: str | None
    failed: bool


@dataclass(frozen=True)
class ShownRecord:
    """Holds a session record as `hippo show` reports it."""

    id: str
    session: str
    agent: str
    by: str | None
    branch: str | None
    started: str
    ended: str
    outcome: str
    task: str | None
    handoff: str
    derived: tuple[str, ...]
    commits: tuple[str, ...]
    files: tuple[str, ...]
    notes: tuple[str, ...]
    recalled: tuple[str, ...]


@dataclass(frozen=True)
class ShownSession:
    """Holds the result of `hippo show session`."""

    session: str
    agent: str
    records: tuple[ShownRecord, ...]
    warnings: tuple[str, ...]
    turns: tuple[ShownTurn, ...] = ()
    project: str | None = None
    branch: str | None = None
    model: str | None = None
    tokens: int = 0
    parent: str | None = None
    subagents: tuple[str, ...] = ()


def shown_turn(session: IndexedSession, turn: IndexedTurn) -> ShownTurn:
    """Convert an indexed turn to the form that is reported."""
    facts = (session.id, session.agent, turn.kind.role, turn.tool, turn.failed)
    return ShownTurn(
        turn.id, "turn", turn.label, turn.text, times.iso_from_epoch(turn.time), turn.files, *facts
    )


def shown_record(record: Record) -> ShownRecord:
    """Convert a session record to the form that is reported."""
    return ShownRecord(**{key: getattr(record, key) for key in ShownRecord.__annotations__})


def show_turn(view: View, typed: str) -> ShownTurn:
    """Return the turn with the id `turn:SESSION:N`."""
    session, ordinal = view.turns.find(typed), typed.strip().rpartition(":")[2]
    known = ordinal.isdecimal() and len(ordinal) < 9 and int(ordinal) <= session.turns
    if not (known and (turn := view.turns.at(rows_of(session.s)[0] + int(ordinal)))):
        raise HippoError(f"there is no {typed}", f"`hippo show session {session.id}` lists its turns")
    return shown_turn(session, turn)


def show_session(view: View, typed: str, now: datetime) -> ShownSession:
    """Return a session's records, and its turns if its transcript is indexed."""
    known, index = find_session(view, typed, now), view.turns
    records = tuple(map(shown_record, reversed(known.records)))
    if (session := known.indexed) is None:
        return ShownSession(
            known.id, known.agent, records, ("its transcript is not indexed on this machine",)
        )
    family = index.family(session)
    return ShownSession(
        known.id,
        known.agent,
        records,
        tuple(known.warnings),
        tuple(shown_turn(session, turn) for turn in in_spoken_order(index.turns(session))),
        session.project_name,
        session.branch,
        session.model,
        index.tokens(family),
        session.parent,
        tuple(member.id for member in family[1:]),
    )
