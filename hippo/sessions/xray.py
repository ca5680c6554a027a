"""Implements `hippo xray`: what hippo gave a session, and the signs, never proof, that it was used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo import agents, times
from hippo.agents.turns import Action, TurnKind
from hippo.index import tokens
from hippo.index.turns.index import IndexedSession, IndexedTurn
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.safe_text import one_line
from hippo.sessions.format.journal import Entry, Journal, entry_text, filter_by_type, read_journals
from hippo.sessions.ingest import catch_up
from hippo.sessions.lookup import find_session, journal_of

_ECHO = 3
_SEARCHING = re.compile(r"(?:^|&&|;)\s*(?:git (?:grep|log\b.*(?:-S|-G|--grep))|grep|rg|ag|find|fd)\b")
_ASKING = re.compile(r"\b(?:recall|ask|where|why)\b|question: |query: ")


@dataclass(frozen=True)
class Given:
    """Describes a note that a hook gave to a session, and the signs that it was used."""

    note: str | None
    """None for a note that is personal."""
    title: str | None
    event: str
    time: str
    bytes: int
    used: bool | None
    """None where there is no transcript to tell from."""
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    """Describes a search that a session made, with hippo or with another tool."""

    tool: str
    query: str
    time: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Xray:
    """Holds what one session was given and what it searched for."""

    session: str
    agent: str
    bytes: int
    """The size of all that hooks gave the session, handoffs and findings included."""
    given: tuple[Given, ...]
    searches: tuple[Search, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Earning:
    """Counts how often one note was given to sessions, and how often it was used."""

    note: str
    title: str | None
    given: int
    bytes: int
    used: int
    rate: float | None
    """The share of times that it was used, among those when there was a transcript to tell from."""


@dataclass(frozen=True)
class Earnings:
    """Holds the use of every note that hooks gave to this clone's sessions."""

    sessions: int
    notes: tuple[Earning, ...]
    """The notes with the most unused bytes come first."""
    warnings: tuple[str, ...]


def _telling(text: str) -> set[str]:
    return {word for word in tokens.distinct_words(text) if len(word) > 3 and word not in tokens.STOP_WORDS}


def _signs(note: Note, entry: Entry, journal: Journal, turns: Sequence[IndexedTurn]) -> Iterator[str]:
    """Yield each sign that the session used a note that it was given."""
    own = [
        turn for turn in turns if turn.kind in (TurnKind.REPLY, TurnKind.CALL) and turn.time >= entry["at"]
    ]
    # An id that is a plain word would be found in any sentence that has the word.
    citation = re.escape(
        f"[{note.id}" if note.id.isalpha() and note.path.endswith(f"/{note.id}.md") else note.id
    )
    if any(re.search(rf"(?<!\w){citation}(?!\w)", turn.text) for turn in own):
        yield "cited"
    if any({"id": note.id} in shown["notes"] for shown in filter_by_type(journal.entries, "shown")):
        yield "opened"
    # The tool hook gives a note because its file is being edited, so that edit shows nothing.
    paths = [path for turn in own for path in turn.files] if entry["event"] != "tool" else []
    if any(map(note.covers, paths)):
        yield "worked on its files"
    new = _telling(note.text)
    for turn in turns:
        if turn.kind is TurnKind.PROMPT or turn.time < entry["at"]:
            text = turn.text.lower()
            if any(word in text for word in new):
                new -= _telling(turn.text)
    if new and any(
        sum(word in text for word in new) >= min(_ECHO, max(len(new), 2))
        for text in (t.text.lower() for t in own)
    ):
        yield "echoed its words"


def _given(view: View, journal: Journal, turns: Sequence[IndexedTurn]) -> Iterator[Given]:
    for entry in filter_by_type(journal.entries, "given"):
        for item in entry["notes"]:
            found = view.team.with_key("identity", [item["key"]]) if view.store.repo_if_any else []
            found = found or (view.team.with_key("id", [item["id"]]) if view.store.repo_if_any else [])
            note = found[0] if found and item["id"] else None
            signs = tuple(_signs(note, entry, journal, turns)) if note else ()
            used = bool(signs) if signs or (turns and note) else None
            at = times.iso_from_epoch(entry["at"])
            yield Given(
                item["id"], note.title if note else None, entry["event"], at, item["bytes"], used, signs
            )


def _searches(journal: Journal | None, turns: Sequence[IndexedTurn]) -> Iterator[Search]:
    """Yield the recalls in the journal, then the other searches in the transcript."""
    asked = filter_by_type(journal.entries, "recalled") if journal else []
    for entry in asked:
        notes = tuple(note["id"] for note in entry["notes"])
        yield Search("hippo", entry_text(entry), times.iso_from_epoch(entry["at"]), notes)
    for turn in (turn for turn in turns if turn.kind is TurnKind.CALL):
        shell = turn.action is Action.SHELL and _SEARCHING.search(turn.text[:1000])
        unlogged = (
            turn.action is Action.HIPPO
            and _ASKING.search(turn.text)
            and not any(entry_text(e) in turn.text for e in asked if e["query"])
        )
        if turn.action is Action.SEARCH or shell or unlogged:
            yield Search(turn.tool or "", one_line(turn.text), times.iso_from_epoch(turn.time))


def _turns(view: View, session: IndexedSession | None) -> list[IndexedTurn]:
    """Return the turns of a session and of its subagents."""
    return (
        [turn for member in view.turns.family(session) for turn in view.turns.turns(member)]
        if session
        else []
    )


def xray(view: View, typed: str, now: datetime) -> Xray:
    """Report the notes that hooks gave one session, the signs of their use, and the session's searches."""
    known, repo = find_session(view, typed, now), view.store.repo_if_any
    if known.indexed:
        journal = journal_of(known.indexed)
    else:
        journal = Journal(repo.common_dir, known.agent, known.id) if repo else None
    turns, given_entries = (
        _turns(view, known.indexed),
        filter_by_type(journal.entries, "given") if journal else [],
    )
    if not given_entries:
        advice = f"; see `hippo hooks status --agent {known.agent}`" if known.agent in agents.NAMES else ""
        known.warnings.append(f"no hook of hippo's gave it anything here{advice}")
    return Xray(
        known.id,
        known.agent,
        sum(entry["bytes"] for entry in given_entries),
        tuple(_given(view, journal, turns)) if journal else (),
        tuple(sorted(_searches(journal, turns), key=lambda search: search.time)),
        tuple(known.warnings),
    )


def report_note_use(view: View, now: datetime) -> Earnings:
    """Report how often each note was given to this clone's sessions and how often it was used."""
    repo, warnings = view.store.repo, catch_up(view, now)
    indexed = {(session.agent, session.id): session for session in view.turns.sessions(repo)}
    served = [
        journal
        for journal in read_journals(repo.common_dir, live=False)
        if filter_by_type(journal.entries, "given")
    ]
    by_note = defaultdict(list)
    for journal in served:
        for given in _given(view, journal, _turns(view, indexed.get((journal.agent, journal.session)))):
            if given.note:
                by_note[given.note].append(given)

    def earning(name: str, given_entries: Sequence[Given]) -> Earning:
        judged = [given.used for given in given_entries if given.used is not None]
        rate = round(sum(judged) / len(judged), 2) if judged else None
        return Earning(
            name,
            given_entries[-1].title,
            len(given_entries),
            sum(given.bytes for given in given_entries),
            sum(judged),
            rate,
        )

    notes = sorted(
        (earning(*pair) for pair in by_note.items()), key=lambda e: (e.bytes * ((e.rate or 0) - 1), e.note)
    )
    return Earnings(len(served), tuple(notes), tuple(warnings))
