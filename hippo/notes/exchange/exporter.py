"""Implements `hippo export`, which gives every note and record as it is saved, and reads such an export."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.index.view import View
from hippo.ledger.format.events import format_event, new_event
from hippo.ledger.format.strength import USED, NoteStats, sum_stats
from hippo.notes.exchange.entry import ImportEntry, ImportSource
from hippo.notes.pending import kind_of
from hippo.notes.ratings import unpublished_use
from hippo.redact import find_credentials
from hippo.search.standings import StatsLookup

RECORD_KINDS = ("event", "session", "receipt", "proposal", "report", "brief")


@dataclass(frozen=True)
class ExportedNote:
    """A note's file in an export."""

    name: str
    text: str
    personal: bool = False
    good: int = 0
    bad: int = 0
    """A personal note's ratings. A team note's are among the records."""


@dataclass(frozen=True)
class ExportedRecord:
    """A brain file other than a note in an export."""

    path: str
    text: str


@dataclass(frozen=True)
class Export:
    """The result of `hippo export`."""

    hippo_export: int
    notes: tuple[ExportedNote, ...]
    records: tuple[ExportedRecord, ...]
    warnings: tuple[str, ...]


def _saved(content: bytes) -> str:
    """Decode a file's content. Raises Malformed if it holds a credential."""
    if find_credentials(text := files.decode(content)):
        raise Malformed("it holds a credential")
    return text


def export(view: View, now: datetime, *, personal: bool) -> Export:
    """Collect the team's notes and records, and with `personal` the user's own notes."""
    store, standings = view.store, StatsLookup(view)
    if brain := store.borrowed:
        raise HippoError(f"an export would lack the team's records: {brain.reason}", brain.remedy)
    notes, records, warnings = [], [], []
    indexes = [view.team]
    if personal and view.personal:
        indexes.append(view.personal)
    for index in indexes:
        own = index is not view.team
        for name in sorted(index.folder.scan()):
            path = index.folder.prefix + name
            rated = sum_stats(
                [
                    standings.for_note(note)
                    for note in index.with_key("name", [path])
                    if own and note.path == path
                ]
            )
            try:
                notes.append(ExportedNote(name, _saved(index.folder.read(name)), own, rated.good, rated.bad))
            except (Malformed, OSError) as error:
                warnings.append(f"{path} is left out: {error}")
    for file in sorted(store.path(config.BRAIN_DIR).rglob("*")):
        path = file.relative_to(store.repo.root).as_posix()
        try:
            if kind_of(path, store.settings.notes_dir) in RECORD_KINDS:
                records.append(
                    ExportedRecord(
                        path, _saved(files.read_bytes(files.resolve_inside(store.repo.root, path)))
                    )
                )
        except (Malformed, OSError) as error:
            warnings.append(f"{path} is left out: {error}")
    if use := unpublished_use(view):
        event = new_event(USED, "notes", {"notes": use}, by=store.author or "unknown", now=now, seen=())
        records.append(ExportedRecord(event.path, format_event(event)))
    return Export(config.FORMAT, tuple(notes), tuple(records), tuple(warnings))


def from_export(given: dict[str, Any]) -> ImportSource:
    """Read one of hippo's own exports. Unlike another tool's, it is taken whole or not at all."""
    if given["hippo_export"] != config.FORMAT:
        raise Malformed(f"it has the format {given['hippo_export']!r}; upgrade hippo")
    reading = ImportSource("hippo")
    try:
        # Adding "" raises TypeError for a text that is not a string.
        for note in given["notes"]:
            standing = NoteStats(good=int(note.get("good", 0)), bad=int(note.get("bad", 0)))
            name = files.relative_path(note["name"])
            reading.entries.append(
                ImportEntry(name, note["text"] + "", name, bool(note.get("personal")), standing)
            )
        for record in given["records"]:
            if kind_of(path := files.relative_path(record["path"]), "/") not in RECORD_KINDS:
                raise Malformed(f"{path} is not the path of a record")
            reading.records[path] = record["text"] + ""
    except Malformed:
        raise
    except (KeyError, TypeError, AttributeError, ValueError):
        raise Malformed("its notes or records are not as `hippo export` writes them") from None
    return reading
