"""Rewrites anchors: `hippo check --fix` follows code that moved, and `hippo verify` accepts code that changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from hippo import header, times
from hippo.errors import HippoError, Malformed
from hippo.git.changes import diff_version
from hippo.git.versions import WORK_TREE, Version
from hippo.index.view import View
from hippo.ledger.event_writer import record_event
from hippo.ledger.format.events import VERIFIED
from hippo.notes.anchor_search import AnchorTracer
from hippo.notes.format.anchors import Anchor, parse_anchor
from hippo.notes.format.note import Note
from hippo.notes.format.parse import as_list
from hippo.notes.format.staleness import cites_here
from hippo.notes.lifecycle import accept_stray_edits
from hippo.notes.remember import anchor_from_argument
from hippo.search.lookup import find_note, find_own_note
from hippo.setup import ensure_set_up


@dataclass(frozen=True)
class Moved:
    """A change to one of a note's anchors."""

    note: str
    old: str
    new: str | None
    """None for an anchor that was dropped."""


@dataclass(frozen=True)
class Verified:
    """The result of `hippo verify`."""

    id: str
    path: str
    anchors: tuple[str, ...]
    changed: tuple[Moved, ...]
    warnings: tuple[str, ...]


def _tracer(view: View) -> AnchorTracer:
    repo = view.store.repo
    return AnchorTracer(
        view.commits, Version(repo, repo.head), view.code, diff_version(repo, repo.head, WORK_TREE)
    )


def _written(old: Any, anchor: Anchor) -> Any:
    """Return an anchor as a `files` entry, in the form that the old entry had and with its extra keys."""
    if isinstance(old, str) and not anchor.hash:
        return str(anchor)
    stored = anchor.stored()
    own = (
        {key: value for key, value in old.items() if key not in Anchor._fields}
        if isinstance(old, dict)
        else {}
    )
    return {**({"path": stored} if isinstance(stored, str) else stored), **own} if own else stored


def with_anchors(text: str, renew: Callable[[Anchor], Anchor | None]) -> str:
    """Return the note's text with each anchor renewed or dropped. An entry that does not parse stays."""

    def entries(old: Any) -> list[Any]:
        try:
            anchor = parse_anchor(old)
        except Malformed:
            return [old]
        if (new := renew(anchor)) == anchor:
            return [old]
        return [_written(old, new)] if new else []

    old = as_list(header.load(header.split(text)).get("files", []))
    new = [entry for item in old for entry in entries(item)]
    return text if new == old else header.with_items(text, "files", new)


def _rewrite(view: View, note: Note, renew: Callable[[Anchor], Anchor | None]) -> list[Moved]:
    """Renew the anchors in every twin of a note, and return what changed."""
    moves = []

    def renew_and_record(anchor: Anchor) -> Anchor | None:
        if (new := renew(anchor)) != anchor:
            moves.append(Moved(note.id, str(anchor), str(new) if new else None))
        return new

    for path in (note.path, *note.twins):
        view.index_holding(note).folder.rewrite(path, lambda text: with_anchors(text, renew_and_record))
    return list(dict.fromkeys(moves))


def follow_anchors(view: View) -> list[Moved]:
    """Update the team notes' anchors whose code has moved, and return the moves."""
    moves = []
    with view.store.lock():
        view.reread()
        tracer = _tracer(view)
        for note in view.team.anchored():
            follow = partial(tracer.relocate, note)
            if any(follow(anchor) != anchor for anchor in note.files):
                moves += _rewrite(view, note, follow)
    view.reread()
    return moves


def verify(view: View, typed: str, places: Sequence[str], now: datetime) -> Verified:
    """Confirm a note against the current code, and renew its anchors. Any `places` replace its anchors."""
    store = view.store
    accept_stray_edits(view, typed)
    personal = find_note(view, typed).personal
    chosen = [anchor_from_argument(store, location) for location in dict.fromkeys(places)]
    warnings = [] if personal else ensure_set_up(store)
    with store.lock(personal=personal):
        view.reread()
        note = find_own_note(view, typed)
        if not cites_here(note, view.code):
            raise HippoError(f"{note.id} cites the code of {note.project}", "verify it in that repository")
        tracer = _tracer(view)
        if chosen:
            moves = [Moved(note.id, str(anchor), None) for anchor in note.files if anchor not in chosen]
            for path in (note.path, *note.twins):
                view.index_holding(note).folder.set_keys(
                    path, {"files": [anchor.stored() for anchor in chosen]}
                )
        else:
            moves = _rewrite(view, note, lambda anchor: tracer.renew(tracer.pin(note, anchor)))
            warnings += [
                f"{move.old} is gone, so the note no longer cites it" for move in moves if not move.new
            ]
        for path in (note.path, *note.twins) if note.doubtful else ():
            view.index_holding(note).folder.set_keys(path, {"doubtful": None})
        view.reread()
        anchors = tuple(map(str, find_note(view, note.path).files))
        if not personal:
            data = {"commit": store.repo.head, "files": list(anchors)}
            record_event(
                view,
                VERIFIED,
                note.id,
                {key: value for key, value in data.items() if value},
                now,
                [VERIFIED],
            )
    if note.review_after and note.review_after < times.iso(now):
        warnings.append(f"it is still overdue; set a later review_after with `hippo edit {note.id}`")
    return Verified(note.id, note.path, anchors, tuple(moves), tuple(warnings))
