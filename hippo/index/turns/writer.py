"""Writes turns to the index, redacted, cut to size and without duplicates."""

import os
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NewType

from hippo.agents.sources import is_within
from hippo.agents.turns import Action, Session, Turn, TurnKind
from hippo.index import tokens
from hippo.index.turns.database import SHIFT, rows_of
from hippo.index.turns.index import IndexedSession
from hippo.index.turns.origins import Origins, make_storable
from hippo.redact import redact, redact_ends

TOOL_CHARACTERS = 8_000
MESSAGE_CHARACTERS = 100_000
_MAX_FILES = 200


@lru_cache(maxsize=1000)
def _label(text: str | None) -> str | None:
    """Cut and redact the name of a tool, branch or model."""
    return text and redact(make_storable(text[:1000]))


@dataclass
class _SessionRow:
    """Holds a session's row until `flush` writes it."""

    s: int
    turns: int
    root: str | None
    session: Session
    started: float | None
    ended: float | None
    written: float = 0
    """When its transcript was last written."""


Prepared = NewType("Prepared", Turn)
"""A turn that has been redacted and cut. Only such a turn can be written."""


def prepare_turn(turn: Turn) -> Prepared:
    """Redact a turn's text and cut it to size. This needs no database."""
    if not turn.text:
        return Prepared(turn)
    text = make_storable(
        redact_ends(turn.text, TOOL_CHARACTERS if turn.kind.role == "tool" else MESSAGE_CHARACTERS)
    )
    return Prepared(turn if text == turn.text else turn._replace(text=text))


class TurnWriter:
    """Adds turns to the index. The caller holds a transaction open, and calls `flush` before committing."""

    def __init__(self, db: sqlite3.Connection, excluded: Sequence[Path], forgotten: Collection[str]) -> None:
        self._db, self._forgotten = db, forgotten
        self._rows: dict[tuple[str, str], _SessionRow] = {}
        self._is_excluded = cache(lambda cwd: is_within(cwd, excluded))
        self.origins = Origins(db)
        self._file = lru_cache(maxsize=20_000)(_file)
        self._words: list[tuple[int, str, str]] = []
        self.added = 0
        self.sessions: set[int] = set()
        """The numbers of the sessions that gained a turn."""
        self.revised: list[tuple[str, str]] = []
        """The session and key of each prompt or reply whose text was replaced."""

    def add(self, agent: str, turn: Prepared, written: float = 0) -> None:
        """Store a turn, unless it is forgotten or excluded. `written` is the time of its transcript."""
        key, session = make_storable(f"{agent}:{turn.key}"), turn.session
        if key in self._forgotten or session.id in self._forgotten or session.parent in self._forgotten:
            return
        if session.cwd and self._is_excluded(session.cwd):
            return
        if turn.kind is TurnKind.USAGE:
            sql = "INSERT INTO usage VALUES (?, ?, ?, ?) ON CONFLICT(key) DO UPDATE SET tokens = excluded.tokens"
            self._db.execute(sql, [key, self._row(agent, session, written).s, turn.time, turn.tokens])
            return
        old = self._db.execute("SELECT n, session FROM turns WHERE key = ?", [key]).fetchone()
        if turn.kind is TurnKind.REWOUND:
            self._remove(old[0] if old else 0)
        elif turn.kind is TurnKind.INJECTED:
            if old and old[1] == make_storable(session.id):
                # Records and receipts may cite the row, so it stays, as output that has no text.
                emptied = Prepared(turn._replace(kind=TurnKind.RESULT))
                self._put(key, emptied, self._row(agent, session, written), old[0])
        elif not old or old[1] == make_storable(session.id):
            self._put(key, turn, self._row(agent, session, written), old[0] if old else None)

    def place(self, session: IndexedSession, cwd: str) -> None:
        """Give its folder to a session that was indexed without one."""
        self._row(session.agent, Session(session.id, session.parent, cwd), session.last_active)

    def _put(self, key: str, turn: Prepared, row: _SessionRow, n: int | None) -> None:
        """Insert a turn, or replace the one in row `n` if its content differs."""
        text = turn.text
        named = [self._file(path, row.root) for path in turn.files[:_MAX_FILES]]
        files = "\n".join([path for path, _ in named])
        content = (_label(turn.tool), turn.action, turn.failed, files, text)
        time = turn.time
        if n:
            time, kind, *stored = self._db.execute(
                "SELECT time, kind, tool, action, failed, files, text FROM turns WHERE n = ?", [n]
            ).fetchone()
            if tuple(stored) == content:
                return
            if kind in (TurnKind.PROMPT, TurnKind.REPLY):
                self.revised.append((make_storable(turn.session.id), key))
            self._remove(n)
        else:
            row.turns += 1
            n = (row.s << SHIFT) + row.turns
            self.added += 1
            self.sessions.add(row.s)
            row.started, row.ended = min(row.started or time, time), max(row.ended or time, time)
        sql = "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, [n, key, make_storable(turn.session.id), turn.kind, time, *content])
        if text and turn.action is not Action.HIPPO:
            indexed_files = named[0][1] if len(named) == 1 else tokens.text_for_index(files)
            self._words.append((n, tokens.text_for_index(text), indexed_files))

    def write_words(self) -> None:
        """Add the queued texts to the full-text index, together and in row order.

        FTS5 writes a segment whenever another statement comes between two of its own, or a row number falls.
        """
        sql = "INSERT INTO turn_text(rowid, title, body, extra) VALUES (?, '', ?, ?)"
        self._db.executemany(sql, sorted(self._words))
        self._words.clear()

    def _remove(self, n: int) -> None:
        self.write_words()
        self._db.execute("DELETE FROM turn_text WHERE rowid = ?", [n])
        self._db.execute("DELETE FROM turns WHERE n = ?", [n])

    def _row(self, agent: str, session: Session, written: float) -> _SessionRow:
        """Return the session's pending row, and create the session if it is new."""
        if (row := self._rows.get((agent, session.id))) is None:
            names = [make_storable(session.id), agent]
            self._db.execute(
                "INSERT OR IGNORE INTO sessions VALUES (NULL, ?2, ?1, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0)",
                names,
            )
            sql = "SELECT s, turns, root, started, ended FROM sessions WHERE id = ? AND agent = ?"
            s, turns, root, started, ended = self._db.execute(sql, names).fetchone()
            row = self._rows[agent, session.id] = _SessionRow(s, turns, root, session, started, ended)
        row.session, row.written = session, max(row.written, written)
        if row.root is None and session.cwd:
            # A session belongs to the project where it began, wherever it goes later.
            cwd = make_storable(session.cwd).replace("\0", "")
            row.root = self._root_of(cwd)
            self._db.execute("UPDATE sessions SET cwd = ?, root = ? WHERE s = ?", [cwd, row.root, row.s])
        return row

    def _root_of(self, cwd: str) -> str:
        """Return the work tree or, outside any, the folder itself."""
        if project := self.origins.project_at(cwd):
            return make_storable(str(project.repo.root))
        return make_storable(os.path.realpath(cwd)) if os.path.isabs(cwd) else cwd

    def flush(self) -> None:
        """Write the queued texts and the pending rows of the sessions."""
        self.write_words()
        sql = """UPDATE sessions SET parent = ?, branch = coalesce(?, branch), model = coalesce(?, model),
            started = ?, ended = ?, turns = ? WHERE s = ?"""
        for row in self._rows.values():
            # This comes first, while the row still says whether the session began outside git.
            self.origins.note_activity(row.s, max(row.written, row.ended or 0))
            parent = row.session.parent and make_storable(row.session.parent)
            labels = map(_label, (row.session.branch, row.session.model))
            self._db.execute(sql, [parent, *labels, row.started, row.ended, row.turns, row.s])
            self.origins.identify(row.s)
        self._rows.clear()


def _file(path: str, root: str | None) -> tuple[str, str]:
    """Return a file's redacted path from the root, and the same path as indexed text."""
    folder, name = os.path.split(os.path.normpath(make_storable(path).replace("\0", "").replace("\n", " ")))
    real = os.path.join(os.path.realpath(folder) if os.path.isabs(folder) else folder, name)
    relative = redact(real.removeprefix(f"{root}{os.sep}").replace(os.sep, "/"))
    return relative, tokens.text_for_index(relative)


def erase(db: sqlite3.Connection, s: int) -> int:
    """Delete a session, and return the number of its turns. Their words stay in the file until `purge`."""
    db.execute("DELETE FROM turn_text WHERE rowid BETWEEN ? AND ?", rows_of(s))
    erased = db.execute("DELETE FROM turns WHERE n BETWEEN ? AND ?", rows_of(s)).rowcount
    db.execute("DELETE FROM usage WHERE s = ?", [s])
    db.execute("DELETE FROM origins WHERE s = ?", [s])
    db.execute("DELETE FROM sessions WHERE s = ?", [s])
    return erased


def purge(db: sqlite3.Connection) -> None:
    """Remove the words of deleted turns from the full-text index's segments and from the log."""
    db.execute("INSERT INTO turn_text(turn_text) VALUES ('optimize')")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
