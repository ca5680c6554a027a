"""Implements `hippo detect` and `hippo ingest`, which find and index the transcripts on this machine."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from sqlite3 import OperationalError

from hippo import agents, times
from hippo.agents import sources
from hippo.agents.sources import Transcript
from hippo.errors import HippoError
from hippo.index.database import get_meta, is_unavailable, set_meta
from hippo.index.turns import redaction
from hippo.index.turns.database import IndexBusy
from hippo.index.turns.index import IndexedSession, read_sessions
from hippo.index.turns.projects import Project
from hippo.index.view import View
from hippo.redact import redact
from hippo.sessions.indexer import Indexer, open_indexer, sort_forks_last, storable_path
from hippo.store import Store

LAST_INGEST = "ingested"
"""The index's key for when the whole machine was last read. Hooks write the file too, so its time does not say."""


@dataclass(frozen=True)
class History:
    """Summarises the transcripts that one agent has on this machine."""

    agent: str
    title: str
    home: str
    files: int
    bytes: int
    latest: str | None


@dataclass(frozen=True)
class Detected:
    """Holds the result of `hippo detect`."""

    agents: tuple[History, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    """Names a transcript that could not be read, and why."""

    path: str
    agent: str
    problem: str


@dataclass(frozen=True)
class Ingested:
    """Holds the result of `hippo ingest`."""

    files: int = 0
    """The number of files read in this run."""
    unchanged: int = 0
    sessions: int = 0
    """The number of sessions that gained a turn."""
    turns: int = 0
    skipped: int = 0
    """The number of invalid lines and records."""
    failed: tuple[Failure, ...] = ()
    records: tuple[str, ...] = ()
    busy: bool = False
    """Whether another ingest was running, so that this one did nothing."""
    warnings: tuple[str, ...] = ()


def _found(store: Store) -> tuple[list[Transcript], list[str]]:
    """Return the transcripts to index, and warnings about the user's settings."""
    user = store.user
    missing = [
        f"transcript_roots names {root}, which does not exist"
        for root in user.transcript_roots
        if not root.exists()
    ]
    return sources.find_transcripts(user.transcript_roots, user.exclude_roots), [*user.warnings, *missing]


def detect(store: Store) -> Detected:
    """Count each agent's transcripts on this machine, without reading them."""
    found, warnings = _found(store)

    def history(name: str) -> History:
        agent, own = agents.get_agent(name), [source for source in found if source.agent.name == name]
        latest = times.iso_from_epoch(max(source.modified for source in own)) if own else None
        return History(
            name, agent.title, storable_path(agent.home()), len(own), sum(s.size for s in own), latest
        )

    return Detected(tuple(map(history, agents.NAMES)), tuple(warnings))


def _claim_sessions(view: View, run: Indexer) -> None:
    """Store this clone's identity and path with its sessions, so that they follow its next move too."""
    project = Project(view.store.repo)

    @cache
    def recorded() -> set[tuple[str, str]]:
        # Any other record may have been derived from the session's folder alone.
        records = view.sessions.records() if view.store.is_set_up else []
        return {(each.agent, each.session) for each in records if each.source != "ingest" or each.commits}

    def is_ours(session: IndexedSession) -> bool:
        if project.owns(session):
            return True
        # A fresh clone in the same folder knows the repository's earlier sessions by their records.
        in_doubt = not session.is_identified and project.has_folder_of(session)
        return in_doubt and (session.agent, session.parent or session.id) in recorded()

    def is_outdated(session: IndexedSession) -> bool:
        return not session.ancestor or (session.project, session.stamp) != (project.path, project.stamp)

    run.writer.origins.assign(project, filter(is_ours, filter(is_outdated, read_sessions(run.db))))


def _redact_again(store: Store) -> list[str]:
    """Apply the current redaction rules to what is already indexed, and return any warnings."""
    try:
        redaction.complete(store.home)
    except (IndexBusy, OperationalError) as error:
        if not (isinstance(error, IndexBusy) or is_unavailable(error)):
            raise
        return [f"the index's file may hold text that hippo would redact, until the next ingest: {error}"]
    return []


def _index(view: View, found: Sequence[Transcript], now: datetime, *, full: bool) -> Ingested:
    """Index the transcripts that have changed since they were last read, or all of them with `full`."""
    store = view.store
    excluded = sorted(map(storable_path, store.user.exclude_roots))
    with open_indexer(store) as run:
        run.place_hashed_sessions()
        # What an exclusion kept out has to be read again once it is lifted.
        if full or set(json.loads(get_meta(run.db, "excluded") or "[]")) - set(excluded):
            run.db.execute("DELETE FROM sources")
        set_meta(run.db, "excluded", json.dumps(excluded))
        stamps = run.current_stamps()
        changed = sort_forks_last(
            [source for source in found if stamps.get(storable_path(source.path)) != source.stamp]
        )
        run.writer.origins.identify_older_sessions()
        run.read(changed, progress=view.progress)
        run.writer.flush()
        # Transcripts are indexed even from inside a repository that cannot be opened.
        with suppress(HippoError):
            if store.repo_if_any:
                _claim_sessions(view, run)
        set_meta(run.db, LAST_INGEST, now.timestamp())
        present = {storable_path(source.path) for source in found}
        failed = run.db.execute(
            "SELECT path, agent, problem FROM sources WHERE problem IS NOT NULL ORDER BY 1"
        )
        return Ingested(
            len(changed),
            len(found) - len(changed),
            len(run.writer.sessions),
            run.writer.added,
            run.skipped,
            tuple(Failure(path, agent, redact(why)) for path, agent, why in failed if path in present),
        )


def ingest(view: View, now: datetime, *, full: bool = False, derive: bool = True) -> Ingested:
    """Index new turns and write the session records that are due.

    Without `derive`, nothing is written in the repository.
    """
    store = view.store
    found, warnings = _found(store)
    view.uses_turns = True
    try:
        if full:
            from hippo.index.turns.salvage import repair

            view.repairs += repair(store.home, wait=0)
        result = _index(view, found, now, full=full)
    except IndexBusy:
        return Ingested(busy=True, warnings=tuple(warnings))
    warnings += _redact_again(store)
    view.reread()
    records = []
    try:
        if derive and store.repo_if_any and store.is_set_up:
            from hippo.sessions.derived_records import derive_records

            records = derive_records(view, now)
    except HippoError as error:
        warnings.append(f"no session records were written: {error.message}")
    warnings += [f"{failure.path} was not read: {failure.problem}" for failure in result.failed]
    return replace(result, records=tuple(records), warnings=(*view.repairs, *warnings))


def catch_up(view: View, now: datetime) -> list[str]:
    """Update the index before a report on recent work, if the user has ever ingested. Return warnings."""
    if view.turns.scanned:
        try:
            ingest(view, now, derive=False)
        except (OSError, OperationalError) as error:
            # In an agent's sandbox, or on a full disk, the index may be read but not written.
            if not is_unavailable(error):
                raise
    return [*view.repairs, *view.turns.warnings()]
