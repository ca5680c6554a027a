"""Queries the index of transcripts."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hippo.agents.sources import is_within
from hippo.agents.turns import RESULT_MARK, Action, TurnKind
from hippo.errors import HippoError
from hippo.git.locate import Repo
from hippo.index.database import get_meta
from hippo.index.turns.database import SHIFT, rows_are_redacted, rows_of, schema_version
from hippo.index.turns.projects import Project, main_root
from hippo.redact import redact, redact_conversation

_COLUMNS = "n, key, session, kind, time, tool, action, failed, files, text"


class IndexedSession(NamedTuple):
    """Holds one indexed session. `s` is its row number."""

    s: int
    agent: str
    id: str
    parent: str | None
    cwd: str | None
    root: str | None
    """Its work tree, or else its folder. Its turns' files are relative to this."""
    project: str | None
    """The git common folder of its repository, where that was last seen."""
    branch: str | None
    model: str | None
    started: float
    ended: float
    turns: int
    stamp: str | None = None
    ancestor: str | None = None
    remote: str | None = None
    """With `stamp` and `ancestor`, this is its repository's identity, where that is known."""
    active: float | None = None
    """When it was last seen at work, up to the time that its repository was identified."""

    @property
    def project_name(self) -> str | None:
        """Return the redacted name of the session's main work tree or, failing that, of its root."""
        folder = (self.project and main_root(Path(self.project))) or self.root
        return redact(Path(folder).name) if folder else None

    @property
    def is_identified(self) -> bool:
        return bool(self.stamp or self.ancestor)

    @property
    def last_active(self) -> float:
        return self.active or self.ended or 0

    @property
    def ran_outside_git(self) -> bool:
        """Return whether neither its folder nor its transcript has shown a repository."""
        return self.project is None and self.branch in (None, "HEAD")


def read_sessions(db: sqlite3.Connection, s: int | None = None) -> list[IndexedSession]:
    """Return the sessions that have turns, oldest first, or the one with the number `s`."""
    # An index that cannot be written just now has not been migrated.
    tables = "sessions" if schema_version(db) == 1 else "sessions LEFT JOIN origins USING (s)"
    if s is None:
        rows = db.execute(f"SELECT * FROM {tables} WHERE turns ORDER BY started, s")
    else:
        rows = db.execute(f"SELECT * FROM {tables} WHERE s = ?", [s])
    return [IndexedSession(*row) for row in rows]


class IndexedTurn(NamedTuple):
    """Holds one indexed turn. `n` is its row number."""

    n: int
    key: str
    session: str
    kind: TurnKind
    time: float
    tool: str | None
    action: Action | None
    failed: bool
    files: tuple[str, ...]
    text: str

    @property
    def ordinal(self) -> int:
        return self.n & ((1 << SHIFT) - 1)

    @property
    def id(self) -> str:
        return f"turn:{self.session}:{self.ordinal}"

    @property
    def label(self) -> str:
        """Return a short description, such as the tool's name and whether it failed."""
        if self.kind is TurnKind.ERROR:
            return "API error"
        return " ".join(filter(None, ["failed" if self.failed else None, self.tool, self.kind]))


def _turn(row: Sequence[Any]) -> IndexedTurn:
    n, key, session, kind, time, tool, action, failed, files, text = row
    try:
        paths = tuple(files.split("\n")) if files else ()
        return IndexedTurn(
            n, key, session, TurnKind(kind), time, tool, action and Action(action), bool(failed), paths, text
        )
    except (ValueError, AttributeError) as error:
        raise sqlite3.DatabaseError("a turn's row is damaged") from error


def with_results(turns: Sequence[IndexedTurn]) -> list[tuple[IndexedTurn, IndexedTurn | None]]:
    """Return each tool call with its result, or with None if it has none."""
    results = {turn.key: turn for turn in turns if turn.kind is TurnKind.RESULT}
    return [(turn, results.get(turn.key + RESULT_MARK)) for turn in turns if turn.kind is TurnKind.CALL]


def in_spoken_order(turns: Iterable[IndexedTurn]) -> list[IndexedTurn]:
    """Put each prompt where its time says, since one that only a later reading found is numbered last."""
    ordered: list[IndexedTurn] = []
    for turn in turns:
        if turn.kind is TurnKind.PROMPT and ordered and turn.time < ordered[-1].time:
            ordered.insert(bisect_right(ordered, turn.time, key=lambda each: each.time), turn)
        else:
            ordered.append(turn)
    return ordered


def edited_files(turns: Sequence[IndexedTurn]) -> list[str]:
    """Return the files that these turns edited, in order, leaving out edits that failed."""
    calls = (
        call
        for call, result in with_results(turns)
        if call.action is Action.EDIT and not (result and result.failed)
    )
    return list(dict.fromkeys(path for call in calls for path in call.files))


class TurnIndex:
    """Answers questions about indexed sessions and turns, redacting rows that predate the current rules."""

    def __init__(self, db: sqlite3.Connection, excluded: Sequence[Path], *, withheld: bool = False) -> None:
        self.db, self._withheld = db, withheld
        self._is_excluded = cache(lambda cwd: is_within(cwd, excluded))
        self._project = cache(Project)
        self._redacts = not rows_are_redacted(db)

    def _read(self, row: Sequence[Any]) -> IndexedTurn:
        turn = _turn(row)
        if not self._redacts:
            return turn
        files = tuple(map(redact_conversation, turn.files))
        return turn._replace(
            tool=turn.tool and redact(turn.tool), files=files, text=redact_conversation(turn.text)
        )

    @cached_property
    def every_session(self) -> list[IndexedSession]:
        """Return all sessions, oldest first, including those that `exclude_roots` hides."""
        sessions = read_sessions(self.db)
        if not self._redacts:
            return sessions
        clean = cache(lambda label: label and redact(label))
        return [each._replace(branch=clean(each.branch), model=clean(each.model)) for each in sessions]

    def belongs_to(self, session: IndexedSession, repo: Repo) -> bool:
        return self._project(repo).owns(session)

    def sessions(self, repo: Repo | None, agent: str | None = None) -> list[IndexedSession]:
        """Return the repository's sessions that are not excluded; with no repository, every project's."""
        return [
            session
            for session in self.every_session
            if agent in (None, session.agent)
            and (repo is None or self.belongs_to(session, repo))
            and not (session.cwd and self._is_excluded(session.cwd))
        ]

    def family(self, session: IndexedSession) -> list[IndexedSession]:
        """Return the session and the subagents that it started, at any depth."""
        found = [session]
        for member in found:
            found += [s for s in self._children.get(member.id, ()) if s not in found]
        return found

    @cached_property
    def _children(self) -> dict[str, list[IndexedSession]]:
        children: dict[str, list[IndexedSession]] = {}
        for session in self.every_session:
            children.setdefault(session.parent or "", []).append(session)
        return children

    def find_sessions(self, typed: str) -> list[IndexedSession]:
        """Return the sessions that an id, the start of one, or the id of a turn refers to."""
        name = typed.strip()
        if name.startswith("turn:"):
            name = name.removeprefix("turn:").rpartition(":")[0]
        exact = [session for session in self.every_session if session.id == name]
        starts = (name, f"session-{name}")
        return exact or [session for session in self.every_session if name and session.id.startswith(starts)]

    def find(self, typed: str) -> IndexedSession:
        """Return the one session that `typed` refers to, or raise an error."""
        if self._withheld:
            raise HippoError(
                self.warnings()[0], "use the key in .hippo/server.key, on the server's own machine"
            )
        found = self.find_sessions(typed)
        if len(found) > 1:
            choices = ", ".join(session.id for session in found[:5])
            raise HippoError(
                f"{typed!r} is ambiguous: it fits {len(found)} sessions", f"give more of the id: {choices}"
            )
        if not found:
            raise HippoError(
                f"no indexed session has the id {typed!r}",
                "`hippo ingest` indexes new ones, and `hippo show day` lists them",
            )
        return found[0]

    def turns(
        self, session: IndexedSession, since: float = 0, until: float = float("inf"), after: int = 0
    ) -> list[IndexedTurn]:
        """Return a session's turns in a time range, starting after the ordinal `after`."""
        first, last = rows_of(session.s)
        sql = f"SELECT {_COLUMNS} FROM turns WHERE n > ? AND n <= ? AND time >= ? AND time < ? ORDER BY n"
        return list(map(self._read, self.db.execute(sql, [first + after, last, since, until])))

    def at(self, n: int) -> IndexedTurn | None:
        """Return the turn with this row number, if there is one."""
        row = self.db.execute(f"SELECT {_COLUMNS} FROM turns WHERE n = ?", [n]).fetchone()
        return self._read(row) if row else None

    def failures_saying(
        self, phrase: str, sessions: Iterable[IndexedSession], limit: int
    ) -> list[IndexedTurn]:
        """Return the latest failed tool results that contain this phrase."""
        sql = f"""SELECT {_COLUMNS} FROM turn_text(?) t CROSS JOIN turns ON n = t.rowid WHERE failed AND kind = 'result'
            AND t.rowid >> {SHIFT} IN ({",".join(str(session.s) for session in sessions)}) ORDER BY time DESC LIMIT ?"""
        quoted = '"' + phrase.replace('"', " ").replace("\0", " ") + '"'
        return list(map(self._read, self.db.execute(sql, [quoted, limit])))

    def tokens(
        self, sessions: Iterable[IndexedSession], since: float = 0, until: float = float("inf")
    ) -> int:
        """Return the number of tokens that these sessions used in a time range."""
        sql = "SELECT total(tokens) FROM usage WHERE s = ? AND time >= ? AND time < ?"
        return sum(int(self.db.execute(sql, [session.s, since, until]).fetchone()[0]) for session in sessions)

    @property
    def scanned(self) -> bool:
        """Return whether the user has ever had the whole machine's history indexed."""
        return get_meta(self.db, "excluded") is not None

    def warnings(self) -> list[str]:
        """Return a warning if transcripts are withheld from the caller, or none has been indexed."""
        if self._withheld:
            return ["transcripts are not served to this key"]
        if self.every_session or self.scanned:
            return []
        return ["no transcripts are indexed yet; `hippo ingest` does that"]
