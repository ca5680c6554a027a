"""Implements `hippo recall`: notes, commits, handoffs and turns in one ranking, cut to a token budget."""

import re
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from hippo import agents, times
from hippo.errors import HippoError
from hippo.index.commit_index import Commit
from hippo.index.corpus import Corpus
from hippo.index.database import read_transaction
from hippo.index.filters import Filters
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.notes.format.note import PERSONAL_PREFIX, Note
from hippo.safe_text import one_line
from hippo.search.budget import MAX_BUDGET, budget_characters
from hippo.search.disputes import find_disputes
from hippo.search.distinct import drop_duplicates
from hippo.search.handoffs import drop_surplus_handoffs
from hippo.search.hits import Hit, HitBuilder, OtherSide, Weighed
from hippo.search.passages import best_passage
from hippo.search.ranking import Match
from hippo.search.retrieve import DEFAULT_DEPTH, retrieve
from hippo.search.strengths import Strengths, log_recall
from hippo.serialise import to_json
from hippo.sessions.format.usage import note_use

if TYPE_CHECKING:
    from hippo.search.semantic.items import Holder
    from hippo.search.semantic.query import MeaningSearch
    from hippo.search.turns import TurnSearch

SOURCES = ("notes", "history", "sessions")
_COMMIT_ID = re.compile(r"\s*(?:commit:)?([0-9a-f]{7,64})\s*")


class RecallRequest(NamedTuple):
    """Holds the query and the options of one recall."""

    query: str
    sources: Sequence[str] | None = None
    """The default is notes, history and handoffs, or sessions where `agent` or `all_projects` is given."""
    limit: int = 10
    budget: int = 4000
    raw: bool = False
    at: str | None = None
    branches: bool = False
    agent: str | None = None
    all_projects: bool = False
    why: bool = False
    window: int | None = None
    """The number of candidates to rank."""
    session: str | None = None
    """The session that is asking."""
    meaning: bool | None = None
    """Whether to search by meaning. None does so where `hippo embed` is on, and only warns of a failure."""


@dataclass(frozen=True)
class Recalled:
    """Holds the hits of one recall, best first."""

    hits: tuple[Hit, ...]
    omitted: int
    """The number of hits within the limit that the budget had no room for."""
    warnings: tuple[str, ...]


def _sources(request: RecallRequest) -> Sequence[str]:
    """Return the sources to search, or raise an error if the request's options contradict them."""
    narrowed = request.agent is not None or request.all_projects
    sources = request.sources
    if sources is None:
        sources = ("sessions",) if narrowed else ("notes", "history")
    if not sources or set(sources) - set(SOURCES):
        raise HippoError(f"cannot search in {', '.join(sources)!r}", f"choose from {', '.join(SOURCES)}")
    if narrowed and "sessions" not in sources:
        raise HippoError("only sessions have an agent or other projects", "add sessions to where to search")
    if request.at is not None and "sessions" in sources:
        raise HippoError("sessions are not kept in commits", "search sessions, or at a commit, but not both")
    return sources


def _agent_name(request: RecallRequest) -> str | None:
    return None if request.agent is None else agents.get_agent(request.agent).name


def _searches_handoffs(view: View, request: RecallRequest, filters: Filters) -> bool:
    """Return whether the team's handoffs are searched, as they are by default and along with sessions."""
    wanted = request.sources is None or "sessions" in request.sources
    return bool(wanted and request.at is None and filters.admits_commits and view.store.repo_if_any)


def _turn_search(view: View, request: RecallRequest, filters: Filters) -> "TurnSearch":
    """Return the search over the sessions that the request covers, after a little pending redaction."""
    from hippo.index.turns import redaction
    from hippo.search.turns import TurnSearch

    if view.store.access.private:
        view.uses_turns = True
        redaction.advance(view.store.home)
    repo = None if request.all_projects else view.store.repo_if_any
    return TurnSearch(view.turns, view.turns.sessions(repo, _agent_name(request)), filters)


def recall(view: View, request: RecallRequest, filters: Filters) -> Recalled:
    """Search, keep the hits that fit the token budget, and record which notes were used."""
    return record_usage(view, request, fit_to_budget(search(view, request, filters), request.budget))


def record_usage(view: View, request: RecallRequest, result: Recalled) -> Recalled:
    """Renew the notes that were found, tell the live session's journal, and return the result."""
    notes = [(hit.id, hit.path) for hit in result.hits if hit.path and not hit.branch]
    team = (name for name, path in notes if not path.startswith(PERSONAL_PREFIX))
    note_use(view.store, "recalled", team, request.query, request.session)
    if request.at is None and (view.store.repo_if_any or view.store.at_home):
        log_recall(view.store, notes, times.now())
    return result


def _add_conflicts(view: View, hits: Sequence[Hit]) -> list[Hit]:
    """Add to each note's hit the notes that contradict it."""
    paths = [hit.path for hit in hits if hit.path and not hit.branch]
    disputes = find_disputes(view, paths)
    marked = []
    for hit in hits:
        own = disputes.get(hit.path, []) if hit.path and not hit.branch else []
        sides = (OtherSide(number, other.id, one_line(other.body, 300)) for number, other in own)
        marked.append(replace(hit, conflicts=tuple(sides)) if own else hit)
    return marked


def search(view: View, request: RecallRequest, filters: Filters) -> Recalled:
    """Return the best hits in rank order, ignoring the token budget."""
    query, limit, sources = request.query, request.limit, _sources(request)
    if limit < 1:
        raise HippoError(f"a limit of {limit} leaves room for nothing", "give a limit of 1 or more")
    warnings, turns = list[str](), None
    if "sessions" in sources and filters.admits_commits:
        turns = _turn_search(view, request, filters)
        warnings += [*view.repairs, *view.turns.warnings()]
        if not (turns.sessions or request.agent or request.all_projects) and view.turns.sessions(None):
            warnings.append(
                "no indexed session ran in this repository; `recall --all-projects` searches the others"
            )
    databases = [turns.corpus.db] if turns else []
    unmerged: Mapping[str, NoteIndex] = {}
    if request.at is not None or request.branches:
        from hippo.index.committed import view_of_other_commits

        view, unmerged = view_of_other_commits(view, request.at, branches=request.branches)
    with_notes, with_commits = "notes" in sources, "history" in sources and filters.admits_commits
    view.will_search_history = with_commits
    note_indexes = [*view.notes, *unmerged.values()] if with_notes else []
    databases += [index.db for index in note_indexes]
    if with_notes:
        warnings += view.warnings()
    elif with_commits:
        warnings += view.store.warnings()
    if with_commits:
        warnings += view.detailed_commits.warnings()
        databases.append(view.commits.db)
    handoffs = view.handoffs if _searches_handoffs(view, request, filters) else None
    if handoffs:
        databases.append(handoffs.db)

    # The past has no strengths: they follow from today's date.
    current_notes = with_notes and request.at is None
    strengths = Strengths(view, times.now()) if current_notes else None
    with ExitStack() as stack:
        for db in databases:
            stack.enter_context(read_transaction(db))
        indexes: list[tuple[Holder, Corpus]] = [(index, index.corpus(filters)) for index in note_indexes]
        if turns and turns.sessions:
            indexes.append((turns, turns.corpus))
        if with_commits:
            indexes.append((view.commits, view.commits.corpus(filters)))
        corpora = [corpus for _, corpus in indexes]
        if handoffs:
            transcripts = [session.id for session in turns.sessions.values()] if turns else []
            corpora.append(
                handoffs.corpus(
                    filters, _agent_name(request), transcripts, with_waiting=view.store.access.private
                )
            )
        # Hits that turn out to be one leave gaps, so more are ranked than are asked for.
        depth = request.window or max(DEFAULT_DEPTH, 2 * min(limit, MAX_BUDGET))
        meaning = _meaning_search(view, request, indexes)
        matches = retrieve(
            corpora, query, depth=depth, limit=request.window, raw=request.raw, turns=turns, meaning=meaning
        ).matches
        if meaning:
            warnings += meaning.warnings
        if with_commits:
            matches = _matches_by_commit_id(view, query, indexes[-1][1], matches) + matches
        matches = list(drop_surplus_handoffs(matches, limit))
        found = drop_duplicates(view, note_indexes, matches, filters if with_notes else None)
        branches = {index.db: name for name, index in unmerged.items()}
        builder = HitBuilder(
            view, turns, strengths, branches, meaning, with_commits=with_commits, explains=request.why
        )
        hits = _best_hits(builder, found, limit)
    return Recalled(tuple(_add_conflicts(view, hits) if current_notes else hits), 0, tuple(warnings))


def _meaning_search(
    view: View, request: RecallRequest, indexes: "Sequence[tuple[Holder, Corpus]]"
) -> "MeaningSearch | None":
    """Return the search by meaning that this request asks for or gets by default, if any."""
    wanted = request.meaning
    if wanted is None:
        # An id means nothing, though to a model all ids look alike.
        is_prose = not request.raw and not _COMMIT_ID.fullmatch(request.query)
        wanted = is_prose and view.store.meaning_switch.exists()
    if not wanted:
        return None
    from hippo.search.semantic.query import MeaningSearch

    return MeaningSearch(
        view,
        indexes,
        required=bool(request.meaning),
        other_projects=request.all_projects or not view.store.repo_if_any,
        checked_out=request.at is None and not request.branches,
    )


def _best_hits(
    builder: HitBuilder, candidates: Iterable[tuple[Match, Note | Commit | None]], limit: int
) -> list[Hit]:
    """Return the best `limit` hits, with scores relative to the first.

    Stale and weak hits drop down the list, so it is full only when nothing further down could enter it.
    """
    best: list[Weighed] = []
    for match, found in candidates:
        floor = best[limit - 1].score if len(best) >= limit else -1
        if floor >= match.score:
            break
        if weighed := builder.weigh(match, found, floor):
            insort(best, weighed, key=lambda each: -each.score)
    return builder.build(best[:limit])


def _matches_by_commit_id(view: View, query: str, corpus: Corpus, matches: Sequence[Match]) -> list[Match]:
    """Return the commits whose id starts with the query, scored to lead those that only mention it."""
    typed = _COMMIT_ID.fullmatch(query)
    named = view.commits.find_by_prefix(typed[1]) if typed else []
    return [Match(corpus, commit.n, matches[0].score if matches else 1, {}) for commit in named]


def fit_to_budget(result: Recalled, budget: int, printed: Callable[[Recalled], str] = to_json) -> Recalled:
    """Keep the hits that fit the token budget when the result is rendered by `printed`."""
    room, total = budget_characters(budget), len(result.hits) + result.omitted

    def keeping(hits: Sequence[Hit]) -> Recalled:
        return replace(result, hits=tuple(hits), omitted=total - len(hits))

    def too_long(hits: Sequence[Hit]) -> bool:
        return len(printed(keeping(hits))) >= room

    if not result.hits or not too_long(result.hits):
        return result
    if kept := bisect_left(range(1, len(result.hits)), True, key=lambda n: too_long(result.hits[:n])):
        return keeping(result.hits[:kept])
    # Part of the best hit is worth more than none.
    best = result.hits[0]
    sizes = range(len(best.text), 30, -10)
    parts = (
        replace(best, text=best_passage(best.text, best.matched, size), files=best.files[:1])
        for size in sizes
    )
    return keeping(next(([part] for part in parts if not too_long([part])), []))
