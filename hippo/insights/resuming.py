"""The command that takes a session up again."""

import os
import shlex
from dataclasses import dataclass
from datetime import datetime

from hippo import agents, times
from hippo.agents.turns import Kind
from hippo.errors import HippoError
from hippo.insights.lookup import find_session
from hippo.plain import one_line, shorten
from hippo.search.indexes import Indexes

_MAX_HANDOFF = 600


@dataclass(frozen=True)
class Resumption:
    session: str
    agent: str
    command: str
    """For a POSIX shell."""
    arguments: tuple[str, ...]
    cwd: str | None
    task: str | None
    handoff: str
    warnings: tuple[str, ...]


def resume(indexes: Indexes, typed: str, now: datetime) -> Resumption:
    known = find_session(indexes, typed, now)
    session, warnings = known.indexed, known.warnings
    if session and session.parent:
        warnings.append(f"{session.id} is a subagent, so this resumes the session that started it")
        known = find_session(indexes, session.parent, now)
        session = known.indexed
    reading = "`hippo show session ID` prints what is known of it"
    if known.agent not in agents.NAMES:
        raise HippoError(f"hippo does not know how {known.agent} resumes a session", reading)
    if known.id.startswith("-") or not known.id.isprintable():
        raise HippoError(f"{known.agent} would not take {known.id!r} for a session's id", reading)
    arguments, cwd = (*agents.get(known.agent).resume, known.id), session.cwd if session else None
    if session is None:
        warnings.append("its transcript is not indexed on this machine, so the agent may not find it")
    elif cwd and not (os.path.isabs(cwd) and cwd.isprintable()):
        cwd = None
    elif cwd and not os.path.isdir(cwd):
        warnings.append(f"its folder {cwd} is gone")
    turns = indexes.turns.turns(session) if session else []
    prompts = [turn for turn in turns if turn.kind is Kind.PROMPT]
    task = next(filter(None, [*(record.task for record in known.records), *(t.text for t in prompts)]), None)
    # A handoff that a later prompt has overtaken no longer says where things stand.
    fresh = [
        r.handoff
        for r in known.records
        if not prompts or times.parse_time(r.ended).timestamp() >= prompts[-1].time
    ]
    handoff = next(filter(None, [*fresh, *(t.text for t in reversed(turns) if t.kind is Kind.REPLY)]), "")
    return Resumption(
        known.id,
        known.agent,
        (f"cd {shlex.quote(cwd)} && " if cwd else "") + shlex.join(arguments),
        arguments,
        cwd,
        task and one_line(task),
        shorten(handoff, _MAX_HANDOFF),
        tuple(warnings),
    )
