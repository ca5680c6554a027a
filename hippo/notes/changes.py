"""Describes what a change of files does to the brain: to its notes, directives, tasks and settings."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.git.versions import WORK_TREE, Version
from hippo.index.view import View
from hippo.ledger.format import work
from hippo.ledger.format.events import Event, parse_event, sort_events
from hippo.notes.format import patches
from hippo.notes.format.folder import is_note
from hippo.notes.format.note import Note
from hippo.notes.format.parse import parse_note
from hippo.notes.pending import kind_of, pending_files
from hippo.notes.waiting import waiting_records
from hippo.redact import redact_credentials
from hippo.safe_text import one_line
from hippo.sessions.format.record import format_record

TextPairs = dict[str, tuple[str | None, str | None]]
"""Each path's text before a change and after it, or None where there is no such file."""

_LABELS = {
    "title": "title",
    "tags": "tags",
    "scope": "scope",
    "files": "anchors",
    "review_after": "review date",
}


@dataclass(frozen=True)
class ChangedNote:
    """What a change does to one note."""

    id: str
    path: str
    title: str
    change: str
    """`added`, `changed`, `renamed`, `deleted` or `restored`, or the status that ends it, such as `retired`."""
    lesson: bool
    details: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """The sentences that it loses. `added` has those that it gains."""
    added: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChangedWork:
    """What a change does to one directive or task."""

    id: str
    change: str
    """`added`, `changed`, `withdrawn` or `restored`, or a task's new status."""
    text: str


@dataclass(frozen=True)
class BrainChanges:
    """The result of `hippo diff`."""

    notes: tuple[ChangedNote, ...] = ()
    directives: tuple[ChangedWork, ...] = ()
    tasks: tuple[ChangedWork, ...] = ()
    settings: tuple[str, ...] = ()
    """The settings that change, each as `key = value`."""
    packs: tuple[str, ...] = ()
    other: Mapping[str, int] = field(default_factory=dict)
    """How many other files change, by kind."""


def read_texts(repo: Repo, base: str | None, version: str | None, paths: Sequence[str]) -> TextPairs:
    """Return these files' texts in two versions, as `Version` names them."""
    sides = [Version(repo, name) for name in (base, version)]
    for side in sides:
        side.prefetch(paths)

    def text(side: Version, path: str) -> str | None:
        return None if (content := side.read(path)) is None else runner.decode_output(content)

    return {path: (text(sides[0], path), text(sides[1], path)) for path in paths}


def parse_if_note(text: str | None, path: str, notes_dir: str) -> Note | None:
    """Return the note that a text is, or None if there is no text or it is no readable note."""
    with suppress(Malformed):
        if text is not None and is_note(path, notes_dir):
            return parse_note(text, path, path.removeprefix(f"{notes_dir}/"))
    return None


def _sentences(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(one_line(text, 300) for text in texts if text.strip())


def describe_note(before: str | None, after: str | None, path: str, notes_dir: str) -> ChangedNote:
    """Return what a change of one file's text does to its note."""
    old, new = (parse_if_note(text, path, notes_dir) for text in (before, after))
    if not (old and new):
        note = new or old
        change = "added" if before is None else "deleted" if after is None else "changed"
        details = ("it cannot be read",) if after is not None and not new else ()
        if not note:
            return ChangedNote(path, path, path.rpartition("/")[2], change, False, details)
        says_more = new and not new.mined and one_line(new.text, 300) != new.title
        added = _sentences([new.text]) if new and says_more and before is None else ()
        marks = [
            *(["pinned"] if note.pinned else []),
            *([] if note.status == "current" else [str(note.status)]),
        ]
        return ChangedNote(note.id, path, note.title, change, note.mined, (*details, *marks), (), added)
    removed, gained = patches.sentence_difference(old.body, new.body)
    changed = [f"new {label}" for key, label in _LABELS.items() if getattr(old, key) != getattr(new, key)]
    if removed or gained:
        changed = [each for each in changed if each != "new title"]
    if old.pinned != new.pinned:
        changed.append("pinned" if new.pinned else "unpinned")
    if before != after and files.normalise_newlines(before or "") == files.normalise_newlines(after or ""):
        changed.append("line ends only")
    change = "changed"
    if old.status != new.status and old.status.active and new.status.active:
        changed.append(f"now {new.status}")
    elif old.status != new.status:
        change = "restored" if new.status.active else str(new.status)
        changed += [f"by {new.superseded_by}"] if new.superseded_by and not new.status.active else []
    return ChangedNote(
        new.id, path, new.title, change, new.mined, tuple(changed), _sentences(removed), _sentences(gained)
    )


def _describe_notes(pairs: TextPairs, notes_dir: str) -> Iterator[ChangedNote]:
    """Describe each note. One that is deleted at one path and added at another, with its id or text, has moved."""
    deleted = {
        path: parse_if_note(pair[0], path, notes_dir) for path, pair in pairs.items() if pair[1] is None
    }
    sources = {key: path for path, note in deleted.items() if note for key in (note.id, note.text_key)}
    moved: dict[str, str] = {}
    for path, (before, after) in pairs.items():
        note = parse_if_note(after, path, notes_dir) if sources and before is None else None
        if (
            note
            and (source := sources.get(note.id) or sources.get(note.text_key))
            and source not in moved.values()
        ):
            moved[path] = source
    for path, (before, after) in pairs.items():
        if path in moved:
            told = describe_note(pairs[moved[path]][0], after, path, notes_dir)
            change = (
                "renamed" if told.change == "changed" and not (told.removed or told.added) else told.change
            )
            yield replace(told, change=change, details=(*told.details, f"was {moved[path]}"))
        elif path not in moved.values():
            yield describe_note(before, after, path, notes_dir)


def _describe_work(view: View, events: Sequence[Event], family: str, key: str) -> Iterator[ChangedWork]:
    """Describe each task or directive by the last of these events about it. `key` holds its words."""
    own = [event for event in events if event.type in work.FAMILIES[family]]
    ids = {event.id for event in own}
    earlier = (
        [e for e in view.events_of(work.FAMILIES[family], personal=False) if e.id not in ids] if own else []
    )
    for subject in dict.fromkeys(event.subject for event in own):
        about = [event for event in own if event.subject == subject]
        known = sort_events(
            event for event in (*earlier, *about) if event.subject == subject and event.at <= about[-1].at
        )
        text = next((event.text(key) for event in reversed(known) if event.text(key)), "")
        status = next((event.text("status") for event in reversed(about) if event.text("status")), None)
        opening = "added" if known[0].id in ids and known[0].type == family else "changed"
        if next((e.type for e in reversed(known) if e.id not in ids), None) == work.WITHDRAWN:
            opening = "restored"
        if about[-1].source == work.EXECUTOR and family == work.DIRECTIVE:
            opening = "proposed"
        yield ChangedWork(
            subject, "withdrawn" if about[-1].type == work.WITHDRAWN else status or opening, text
        )


def _describe_settings(before: str | None, after: str | None) -> tuple[str, ...]:
    try:
        old, new = (
            config.parse_table(partial(str, text or ""), config.TEAM_FILE) for text in (before, after)
        )
    except HippoError:
        return ("they cannot be read",)
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    lines = (
        f"{key} = {json.dumps(new[key], default=str)}" if key in new else f"{key} is unset" for key in changed
    )
    return tuple(one_line(redact_credentials(line).text) for line in lines)


def describe_files(view: View, pairs: TextPairs) -> BrainChanges:
    """Return what these changes of files do to the brain. Files that are no part of it are left out."""
    settings = view.store.settings
    notes, events, packs, other = TextPairs(), [], set(), Counter[str]()
    for path, (before, after) in sorted(pairs.items()):
        kind = kind_of(path, settings.notes_dir)
        if not kind or settings.excludes_note(path) or path == config.TEAM_FILE or before == after:
            continue
        if kind == "note":
            notes[path] = before, after
        elif kind == "pack file":
            packs.add(path.split("/")[2])
        elif kind == "event" and before is None and (event := _work_event(after or "")):
            events.append(event)
        elif kind != "settings":
            other[kind if before is None or kind == "brief" else f"edited or removed {kind}"] += 1
    return BrainChanges(
        notes=tuple(_describe_notes(notes, settings.notes_dir)),
        directives=tuple(_describe_work(view, sort_events(events), work.DIRECTIVE, "text")),
        tasks=tuple(_describe_work(view, sort_events(events), work.TASK, "title")),
        settings=_describe_settings(*pairs.get(config.TEAM_FILE, (None, None))),
        packs=tuple(sorted(packs)),
        other=dict(other),
    )


def _work_event(text: str) -> Event | None:
    """Return the event in a file, if it is a sound one about a task or a directive."""
    with suppress(Malformed):
        event = work.validate_event(parse_event(text))
        return event if work.FAMILY_OF.get(event.type) in (work.TASK, work.DIRECTIVE) else None
    return None


def describe_range(view: View, base: str | None, tip: str) -> BrainChanges:
    """Return what happens to the brain between two commits or trees."""
    repo, folders = view.store.repo, (config.BRAIN_DIR, view.store.settings.notes_dir)
    old, new = (objects.tree_files(repo, each, *folders) if each else {} for each in (base, tip))
    paths = [path for path in {**old, **new} if old.get(path) != new.get(path)]
    return describe_files(view, read_texts(repo, base, tip, paths))


def describe_work_tree(view: View) -> BrainChanges:
    """Return what `hippo commit` would do to the brain: the uncommitted files, and the records that wait for it."""
    repo, paths = view.store.repo, [entry.path for entry in pending_files(view.store)]
    waiting = {
        f"{config.SESSIONS_DIR}/{each.name}": (None, format_record(each)) for each in waiting_records(view)
    }
    return describe_files(view, read_texts(repo, repo.head, WORK_TREE, paths) | waiting)
