"""Implements `hippo import`, which decides on every entry first and then writes those that are new."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hippo import files, header, times
from hippo.errors import HippoError, Malformed
from hippo.git import worktree
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.ledger.event_writer import record_event
from hippo.ledger.format.strength import MAX_NOTES_PER_EVENT, RATING, USED
from hippo.notes.exchange import updates
from hippo.notes.exchange.detect import read_agent_memories, read_import_source
from hippo.notes.exchange.entry import ImportEntry, ImportSource, SkippedEntry
from hippo.notes.exchange.instruction_files import scope_of
from hippo.notes.format.folder import NoteFolder, file_name, is_note, personal_folder, team_folder
from hippo.notes.format.note import Note, new_id
from hippo.notes.format.parse import parse_note
from hippo.notes.rejections import refuse_rejected
from hippo.redact import find_credentials, redact_credentials
from hippo.setup import ensure_set_up


@dataclass(frozen=True)
class ImportedNote:
    """A note that an import wrote, or would write in a dry run."""

    id: str
    path: str
    title: str
    source: str
    personal: bool


@dataclass(frozen=True)
class UpdatedNote:
    """A note from an earlier import that follows a change in its source."""

    id: str
    title: str
    reason: str


@dataclass(frozen=True)
class Imported:
    """The result of `hippo import`."""

    format: str
    imported: tuple[ImportedNote, ...]
    records: int
    skipped: tuple[SkippedEntry, ...]
    dry_run: bool
    warnings: tuple[str, ...]
    updated: tuple[UpdatedNote, ...] = ()


class _Planned(NamedTuple):
    entry: ImportEntry
    note: Note
    folder: NoteFolder


def _shown(name: str) -> str:
    return redact_credentials(name, waivers=False).text


def _safe_name(name: str) -> str:
    """Replace each credential in a file's name, so that different names stay different."""
    if not find_credentials(name, waivers=False):
        return name
    safe = re.sub(r"\[redacted:\w+\]", f"redacted-{files.stored_hash(name)[7:15]}", _shown(name))
    suffix = Path(name).suffix
    return safe.removesuffix(suffix) + suffix


def _imported_earlier(index: NoteIndex, entry: ImportEntry, note: Note) -> list[Note]:
    """Find a rule under its earlier id. Its scope then lacked the folders above the path that was imported."""
    return [
        old
        for old in index.with_key("id", [entry.earlier_id])
        if not (scope := scope_of(old.scope or "")) or f"/{note.scope or ''}".endswith(f"/{scope}")
    ]


class _ImportPlan:
    """Collects the notes and records that an import will write, and those that it skips."""

    def __init__(self, view: View, reading: ImportSource, now: datetime) -> None:
        self._view, self._now = view, now
        self._is_own_export = reading.format == "hippo"
        self.notes: list[_Planned] = []
        self.records: dict[str, str] = {}
        self.skipped, self.warnings = list(reading.skipped), list(reading.warnings)
        self._taken: set[str] = set()
        self._sources: list[Note] = []
        self.updates: list[updates.Update] = []

    def _clean(self, text: str, source: str) -> str:
        redacted = header.redact_note(files.decode(text.encode("utf-8", "replace")))
        if redacted.kinds:
            self.warnings.append(f"{source}: credentials were redacted ({', '.join(redacted.kinds)})")
        return redacted.text

    def _require_new(self, entry: ImportEntry, note: Note, folder: NoteFolder) -> None:
        """Raise if the entry is a duplicate, empty or rejected.

        hippo's own export may hold twins and retired notes, all of which must come, so only its paths are
        checked.
        """
        index = self._index_for(entry)
        if note.path.casefold() in self._taken or (not entry.name and note.id in self._taken):
            raise Malformed("it repeats an earlier entry")
        if folder.file(note.path).exists():
            same = files.normalise_newlines(
                files.decode(folder.read(folder.name_of(note.path)))
            ) == files.normalise_newlines(entry.text)
            raise Malformed(
                "it is here already" if same else f"{note.path} is there already, with other text"
            )
        if self._is_own_export:
            return
        if index and (
            known := index.with_key("id", [note.id])
            or index.with_key("content", [note.content_key])
            or _imported_earlier(index, entry, note)
        ):
            raise Malformed(f"it is here already, as {known[0].id}")
        if not note.body:
            raise Malformed("it is empty")
        for version in (note, parse_note(f"\n{entry.bare}", "", "rule.md") if entry.bare else note):
            refuse_rejected(self._view, version)

    def _index_for(self, entry: ImportEntry) -> NoteIndex | None:
        return self._view.personal if entry.personal else self._view.team

    def _updates_from(self, entry: ImportEntry, note: Note) -> list[updates.Update]:
        """Return what the earlier copies of an entry have to follow."""
        index = self._index_for(entry)
        if self._is_own_export or not index:
            return []
        return [*updates.follow_status(index, note, entry.text), *updates.follow_patterns(index, note)]

    def add(self, entry: ImportEntry) -> None:
        """Plan to write an entry, or record why it is skipped."""
        store = self._view.store
        folder = personal_folder(store) if entry.personal else team_folder(store)
        entry = entry._replace(source=_shown(entry.source), name=entry.name and _safe_name(entry.name))
        try:
            text = self._clean(entry.text, entry.source)
            name = entry.name or f"imported/{file_name(parse_note(text, '', 'note.md').title, new_id())}"
            if not (is_note(f"notes/{name}", "notes") and name.isprintable()):
                raise Malformed("its name is not that of a note")
            if not (entry.name or parse_note(text, "", name).created):
                text = header.with_keys(text, {"created": times.iso(self._now)})
            note = parse_note(text, folder.prefix + name, name)
            entry = entry._replace(text=text)
            self._sources.append(note)
            if found := self._updates_from(entry, note):
                self.updates += found
                return
            self._require_new(entry, note, folder)
        except (Malformed, HippoError) as error:
            self.skipped.append(SkippedEntry(entry.source, str(error)))
            return
        self._taken |= {note.path.casefold(), note.id}
        self.notes.append(_Planned(entry, note, folder))

    def retire_rewritten(self) -> None:
        """Plan to retire the earlier rules that the new ones take the place of."""
        for index in filter(None, [self._view.team, self._view.personal]):
            new = [each.note for each in self.notes if each.folder.prefix == index.folder.prefix]
            self.updates += updates.retire_rewritten(index, self._sources, new)

    def add_record(self, path: str, text: str) -> None:
        """Plan to write a record, unless its file exists."""
        try:
            if find_credentials(path, waivers=False):
                raise Malformed("its name holds a credential")
            if not self._view.store.path(path).exists():
                self.records[path] = self._clean(text, path)
        except Malformed as error:
            self.skipped.append(SkippedEntry(path, str(error)))

    def write(self) -> None:
        """Write the planned ratings, records and notes, in that order.

        A rating counts once however often it is written, so a stopped import can be run again.
        """
        view = self._view
        for personal in (False, True):
            own = [each for each in self.notes if each.entry.personal == personal]
            used = [(note.id, entry.standing.used) for entry, note, _ in own if entry.standing.used]
            for start in range(0, len(used), MAX_NOTES_PER_EVENT):
                record_event(
                    view,
                    USED,
                    "notes",
                    {"notes": dict(used[start : start + MAX_NOTES_PER_EVENT])},
                    self._now,
                    personal=personal,
                )
            for entry, note, _ in (
                each for each in own if each.entry.standing.good or each.entry.standing.bad
            ):
                data = {"good": entry.standing.good, "bad": entry.standing.bad, "occasion": "import"}
                record_event(view, RATING, note.id, data, self._now, personal=personal)
        for update in self.updates:
            files.write_text(view.index_holding(update.note).folder.file(update.note.path), update.text)
        for path, text in self.records.items():
            files.write_text(view.store.path(path), text)
        for done, (entry, note, folder) in enumerate(self.notes, 1):
            folder.create(folder.name_of(note.path), entry.text)
            view.progress("Importing", done, len(self.notes))


def import_from(view: View, path: Path | None, now: datetime, *, dry_run: bool, personal: bool) -> Imported:
    """Import the notes and records of a file or folder or, with no path, the agents' own memories.

    With `dry_run`, nothing is written.
    """
    store = view.store
    if not ((personal and path) or store.repo_if_any):
        raise HippoError(
            "this is not a git repository", "change to a clone, or give --personal to import for yourself"
        )
    if path:
        reading = read_import_source(
            path, store.repo.root, store.path(store.settings.notes_dir), store.tenant
        )
    else:
        reading = read_agent_memories(store.repo, store.project)
    entries = [entry._replace(personal=entry.personal or personal) for entry in reading.entries]
    records, warnings = {} if personal else reading.records, []
    with ExitStack() as locks:
        if not dry_run:
            if records or not all(entry.personal for entry in entries):
                # An import keeps its files' names, which the default branch may have too.
                store.require_whole_brain()
                warnings = ensure_set_up(store)
            for is_personal in sorted({False, *(entry.personal for entry in entries)}):
                locks.enter_context(store.lock(personal=is_personal))
            view.reread()
        plan = _ImportPlan(view, reading, now)
        plan.skipped += [
            SkippedEntry(name, "it is a team's record") for name in reading.records.keys() - records.keys()
        ]
        for entry in entries:
            plan.add(entry)
        # A file from elsewhere may have the name of one here.
        if reading.format != "hippo" and (not path or path.resolve().is_relative_to(store.repo.root)):
            plan.retire_rewritten()
        for name, text in records.items():
            plan.add_record(name, text)
        if not dry_run:
            plan.write()
            hidden = worktree.filter_ignored(store.repo, [store.settings.notes_dir]) & {
                each.note.path for each in plan.notes
            }
            plan.warnings += [
                f"git ignores {name}, so teammates will not get it; rename it" for name in sorted(hidden)
            ]
    made = tuple(
        ImportedNote(n.id, n.path, n.title, entry.source, entry.personal) for entry, n, _ in plan.notes
    )
    skipped = tuple(SkippedEntry(_shown(each.source), each.reason) for each in plan.skipped)
    updated = tuple(UpdatedNote(each.note.id, each.note.title, each.reason) for each in plan.updates)
    return Imported(
        reading.format, made, len(plan.records), skipped, dry_run, (*warnings, *plan.warnings), updated
    )
