"""Gathers what each view shows, and writes the page."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hippo import times
from hippo.dream.format import run_history
from hippo.git import worktree
from hippo.index.view import View
from hippo.ledger.format import work
from hippo.packs.format.theme_choice import chosen_theme
from hippo.reports.dashboard.activity import Span, build_activity
from hippo.reports.dashboard.board import build_board
from hippo.reports.dashboard.cards import Cards, NoteCard, links_of
from hippo.reports.dashboard.catalogue import Catalogue
from hippo.reports.dashboard.conflicts import conflict_sides
from hippo.reports.dashboard.destination import choose_destination, write
from hippo.reports.dashboard.dreams import ReadTurn, landed_receipts, waiting_dreams
from hippo.reports.dashboard.forge import Forge
from hippo.reports.dashboard.hotspots import Hotspots, find_hotspots
from hippo.reports.dashboard.reverts import find_reverts
from hippo.reports.dashboard.scrub import make_scrubber
from hippo.reports.dashboard.templates import render
from hippo.search.conflicts import open_conflicts
from hippo.store import Access

PUBLIC = Access(private=False, projects=frozenset(), writes=False)
"""The access that the page is built with, so that no view can reach a transcript or a personal or shared
note.
"""
_PROGRESS_EVERY = 200


@dataclass(frozen=True)
class Dashboard:
    """The result of `hippo dashboard`."""

    path: str
    """Absolute, since it need not be in the repository."""
    bytes: int
    notes: int
    """The number of notes on the page, retired ones included."""
    warnings: tuple[str, ...]


def _cards(view: View, catalogue: Catalogue, builder: Cards) -> list[NoteCard]:
    cards, total = [], len(catalogue.entries)
    for done, entry in enumerate(catalogue.entries, 1):
        cards.append(builder.card_for(entry))
        if done % _PROGRESS_EVERY == 0 or done == total:
            view.progress("Drawing notes", done, total)
    return sorted(cards, key=lambda card: card.time, reverse=True)


def _activity(
    view: View, cards: list[NoteCard], history: Hotspots, runs: list[run_history.DreamRun], now: datetime
) -> list[Span]:
    happened = {
        "Commits": [times.iso_from_epoch(commit.authored) for commit in history.commits],
        "Fixes": [times.iso_from_epoch(commit.authored) for commit in history.fixes],
        "Notes": [card.time for card in cards if card.time and not card.listed.note.pack],
        "Agent sessions": list({r.session: r.ended for r in view.sessions.records()}.values()),
        "Task and delegation events": [event.at for event in view.events.of_types(tuple(work.FAMILY_OF))],
        "Dreams": [times.iso(run.at) for run in runs],
    }
    return build_activity(happened, now.date())


def build_dashboard(view: View, out: Path | None, now: datetime, read_turn: ReadTurn) -> Dashboard:
    """Build the page, and write it to `out` or by default into the git directory."""
    store, scrub = view.store, make_scrubber(view.store)
    path, chosen = choose_destination(store.repo, out), chosen_theme(store)
    catalogue, disputes, history = Catalogue(view, scrub), open_conflicts(view), find_hotspots(view)
    links, forge = links_of(catalogue, disputes), Forge(store.repo)
    waiting = waiting_dreams(view, catalogue, forge, scrub, read_turn)
    tasks = build_board(view, now)
    cards = _cards(view, catalogue, Cards(view, catalogue, links, landed_receipts(view), forge, scrub, now))
    card_at = {card.listed.note.path: card for card in cards}
    runs = run_history.read_runs(store.repo)
    facts = {
        "project": store.project,
        "branch": worktree.current_branch(store.repo),
        "head": store.repo.head,
        "shallow": bool(view.commits.cut),
        "made": times.iso(now),
        "cards": cards,
        "active": [card for card in cards if card.listed.note.status.active],
        "card_at": card_at,
        "forge": forge,
        "flagged": Counter(flag for card in cards for flag in card.flags),
        "unreadable": sum(len(index.broken()) for index in view.committed),
        "links": links,
        "history": history,
        "reverts": find_reverts(view.commits, history, catalogue, forge),
        "dreams": waiting,
        "last_dream": next((run for run in reversed(runs) if run.command == "dream"), None),
        "conflicts": disputes,
        "conflict_sides": list(conflict_sides(disputes, card_at, scrub)),
        "board": tasks,
        "activity": _activity(view, cards, history, runs, now),
    }
    page = render(facts, chosen.theme, scrub)
    write(path, page)
    warnings = (
        *chosen.warnings,
        *view.warnings(),
        *view.commits.warnings(),
        *waiting.warnings,
        *tasks.warnings,
    )
    return Dashboard(str(path), len(page), len(cards), tuple(dict.fromkeys(warnings)))
