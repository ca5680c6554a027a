"""Reverts a commit that changed only the brain.

Notes and other files that people edit go back. A record is never removed, so new events undo its effect.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from hippo.dream import preconditions
from hippo.dream.revert import Reverted
from hippo.errors import HippoError, Malformed
from hippo.git import log
from hippo.index.view import View
from hippo.ledger.format import directives, tasks, tombstones, work
from hippo.ledger.format.events import Event, parse_event, sort_events
from hippo.notes.changes import TextPairs, read_texts
from hippo.notes.pending import kind_of
from hippo.safe_text import pluralise
from hippo.undo import reversal

_EDITED = ("note", "brief", "pack file", "settings")
_UNDONE = (*work.FAMILIES[work.TASK], *work.FAMILIES[work.DIRECTIVE], tombstones.TOMBSTONE, tombstones.LIFTED)
Draft = tuple[str, dict[str, object]]
"""The type and the data of an event that is to be written."""


def _task_drafts(events: Sequence[Event], without: Sequence[Event]) -> Iterator[Draft]:
    for now in tasks.fold(events).states:
        wanted = next(iter(tasks.fold(without).states), replace(now, status="dropped"))
        differing = [key for key in ("title", "deps", "status") if getattr(now, key) != getattr(wanted, key)]
        if differing:
            yield (
                work.TASK_SET,
                {key: list(wanted.deps) if key == "deps" else getattr(wanted, key) for key in differing},
            )


def _directive_drafts(events: Sequence[Event], without: Sequence[Event]) -> Iterator[Draft]:
    now, wanted = (
        next((each for each in directives.fold(some).states if each.state != directives.PROPOSED), None)
        for some in (events, without)
    )
    if wanted and wanted.open:
        data: dict[str, object] = {
            "text": wanted.text,
            "lifetime": wanted.lifetime,
            "audience": wanted.audience,
        }
        if not (now and now.open and all(getattr(now, key) == value for key, value in data.items())):
            yield work.DIRECTIVE, {**data, "replaces": now and now.event}
    elif now and now.open:
        yield work.WITHDRAWN, {}


def _tombstone_drafts(events: Sequence[Event], without: Sequence[Event]) -> Iterator[Draft]:
    now, wanted = tombstones.tombstoned(events), tombstones.tombstoned(without)
    if now and not wanted:
        yield tombstones.LIFTED, {"note": events[-1].text("note")}
    elif wanted and not now:
        yield (
            tombstones.TOMBSTONE,
            {"note": without[-1].text("note"), "fingerprints": sorted(wanted[events[0].subject])},
        )


def _opposite_events(view: View, undone: Sequence[Event], now: datetime) -> Iterator[Event]:
    """Yield the events that leave each task, directive and tombstone as it would be without those `undone`."""
    ids = {event.id for event in undone}
    families = (
        (work.FAMILIES[work.TASK], _task_drafts),
        (work.FAMILIES[work.DIRECTIVE], _directive_drafts),
        ((tombstones.TOMBSTONE, tombstones.LIFTED), _tombstone_drafts),
    )
    for types, drafts in families:
        subjects = sorted({event.subject for event in undone if event.type in types})
        known = sort_events(view.events_of(types, personal=False)) if subjects else []
        for subject in subjects:
            events = [event for event in known if event.subject == subject]
            for kind, data in drafts(events, [event for event in events if event.id not in ids]):
                yield reversal.draft(view, kind, subject, data, now, events)


def _require_only_brain(view: View, entry: log.LogEntry) -> dict[str, str]:
    """Return the kind of each file that a commit changed. Raises an error if one is not the brain's."""
    repo, settings = view.store.repo, view.store.settings
    if not log.is_ancestor(repo, entry.sha, repo.require_head()):
        raise HippoError(
            f"{entry.sha[:12]} is not in this branch's history", "switch to a branch that has it"
        )
    if entry.sha in repo.shallow_commits():
        raise HippoError(
            f"this shallow clone does not have what {entry.sha[:12]} changed", "run `git fetch --unshallow`"
        )
    kinds = {}
    for path in (path for change in entry.changes for path in (change.path, change.old_path) if path):
        kinds[path] = kind_of(path, settings.notes_dir) or ""
        if not kinds[path] or settings.excludes_note(path):
            raise HippoError(
                f"{entry.sha[:12]} also changes {path}, which is not part of the brain",
                "revert a note of it by its id, or the whole commit with `git revert`; nothing was changed",
            )
    return kinds


def _reversed_files(view: View, changed: TextPairs, *, force: bool) -> reversal.Texts:
    """Return the new text of each of these files that reverting would change."""
    store = view.store
    names = {
        path: view.commits.later_name(path) if after is not None and not store.path(path).exists() else path
        for path, (_, after) in changed.items()
    }
    preconditions.require_unedited(store, set(names.values()))
    texts = reversal.Texts()
    for path, (before, after) in changed.items():
        current = reversal.read_current(store, names[path])
        text = reversal.carry(names[path], after, before, current, force=force)
        if text != current:
            texts[names[path]] = text
    return texts


def _require_renamed_files(view: View, entry: log.LogEntry) -> None:
    """Raise an error if a file that the commit renamed has been deleted since, as its old name would bring it back."""
    for change in (change for change in entry.changes if change.old_path):
        if not view.store.path(view.commits.later_name(change.path)).exists():
            raise HippoError(
                f"{change.path} has been deleted since {entry.sha[:12]} renamed it",
                "add --force to bring it back under its old name; nothing was changed",
            )


def revert_commit(view: View, sha: str, now: datetime, *, force: bool, verify: bool) -> Reverted:
    """Undo a commit's changes to the brain by a new commit. A merge's are those against its first parent."""
    store = view.store
    (entry,) = log.read_log(store.repo, [sha])
    kinds = _require_only_brain(view, entry)
    if not force:
        _require_renamed_files(view, entry)
    changed = read_texts(store.repo, next(iter(entry.parents), None), sha, list(kinds))
    # Taking the settings away would take the whole brain with them.
    edited = {
        path: pair
        for path, pair in changed.items()
        if kinds[path] in _EDITED and not (kinds[path] == "settings" and pair[0] is None)
    }
    undone = []
    for path, (before, after) in changed.items():
        with suppress(Malformed):
            if (
                kinds[path] == "event"
                and before is None
                and (event := parse_event(after or "")).type in _UNDONE
            ):
                undone.append(event)
    texts, events = _reversed_files(view, edited, force=force), list(_opposite_events(view, undone, now))
    subjects = {event.subject for event in events}
    events += [event for event in reversal.lifting_events(view, texts, now) if event.subject not in subjects]
    if not (texts or events):
        raise HippoError(
            f"there is nothing to undo in {sha[:12]}",
            "it is undone already, or only adds records, which stay",
        )
    result = reversal.commit_reversal(view, texts, events, sha, verify=verify)
    if staying := sum(kind != "settings" for path, kind in kinds.items() if path not in edited) - len(undone):
        warning = f"it also added {pluralise(staying, 'record')} of what happened; records stay"
        return replace(result, warnings=(*result.warnings, warning))
    return result
