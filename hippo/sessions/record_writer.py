"""Writes a session record. This is the one place that decides which of its words the team sees."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hippo import config, files, times
from hippo.agents import injected
from hippo.git import lineage
from hippo.index.filters import Filters
from hippo.index.view import View
from hippo.notes.format.note import Status
from hippo.notes.ratings import publish_use
from hippo.redact import redact, redact_conversation
from hippo.safe_text import one_line, shorten
from hippo.sessions.format.journal import Journal
from hippo.sessions.format.record import LOCAL_DIR, MAX_HANDOFF, MAX_LINE, WAITING_DIR, Record, format_record
from hippo.sessions.unrecorded_turns import UnrecordedTurns

_MAX_DERIVED = 1000
# A personal note's title that is shorter than this could be anyone's words, so it is not hidden.
_OWN_TITLE = 12


@dataclass(frozen=True)
class Recorded:
    """Describes a session record that was just written."""

    id: str
    session: str
    agent: str
    path: str
    shared: bool
    """False where the whole record stays in this clone."""
    outcome: str
    branch: str | None
    task: str | None
    handoff: str
    derived: tuple[str, ...]
    commits: tuple[str, ...]
    files: tuple[str, ...]
    notes: tuple[str, ...]
    recalled: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def format_epoch(seconds: float) -> str:
    """Format epoch seconds as a record stores them: ISO 8601 in UTC, to the millisecond."""
    return times.iso(datetime.fromtimestamp(seconds, UTC), "milliseconds")


def with_words(record: Record, unrecorded: UnrecordedTurns) -> Record:
    """Fill in an undeclared task from the first real prompt, and a missing handoff from the last reply."""
    task = next(
        (text for text in unrecorded.prompts if len(text.split()) > 2), "".join(unrecorded.prompts[:1])
    )
    derived = []
    if task and not record.task:
        derived.append("task")
    if unrecorded.reply and not record.handoff:
        derived.append("handoff")
    return record._replace(
        task=record.task or task or None, handoff=record.handoff or unrecorded.reply, derived=tuple(derived)
    )


def make_cleaner(view: View) -> Callable[[str], str]:
    """Return a function that makes text fit to commit.

    It takes out injected text, the names of personal notes, this clone's path, private text and secrets.
    """
    personal = view.personal.select(Filters(statuses=tuple(Status))) if view.personal else []
    names = [
        *(name for note in personal for name in (note.path, os.path.basename(note.path), note.id)),
        *(title for note in personal if len(title := note.title.rstrip("….")) >= _OWN_TITLE),
    ]

    def clean(text: str) -> str:
        text = injected.strip_injected(files.normalise_newlines(text)).replace("\0", "")
        text = text.replace(f"{view.store.repo.root}{os.sep}", "")
        for name in filter(text.__contains__, names):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[a personal note]", text)
        return redact_conversation(text.encode("utf-8", "replace").decode())

    return clean


def _cleaned(view: View, record: Record) -> Record:
    clean = make_cleaner(view)
    return record._replace(
        task=record.task and one_line(clean(record.task), MAX_LINE),
        no_change=record.no_change and one_line(clean(record.no_change), MAX_LINE),
        handoff=shorten(clean(record.handoff), _MAX_DERIVED if "handoff" in record.derived else MAX_HANDOFF),
        branch=record.branch and redact(record.branch),
    )


def _write_all(records: dict[Path, Record]) -> None:
    """Write each record to its file.

    If one fails, the new files are deleted, or the session would count as recorded.
    """
    new = [path for path in records if not path.exists()]
    try:
        for path, record in records.items():
            files.write_text(path, format_record(record))
    except OSError:
        for path in filter(Path.exists, new):
            path.unlink()
        raise


def write(view: View, journal: Journal, record: Record, replacing: Record | None = None) -> Recorded:
    """Write a record, delete the unpublished one it is `replacing`, and close the journal.

    Only a declared end writes in the work tree; any other record waits in the clone. Words from the
    transcript are shared only if the user allows it. The caller holds the store's lock.
    """
    store, record = view.store, _cleaned(view, record)
    if record.head:
        revisions = lineage.read_revisions(store.repo, [record.head])
        record = record._replace(change=tuple(mark for each in revisions for mark in each.marks))
    is_declared = record.source == "cli"
    shared = store.settings.share_sessions and not (is_declared and store.sparse_gap)
    public = record if store.user.share_transcript_words else record.without_derived()
    local_dir, waiting_dir = store.repo.common_dir / LOCAL_DIR, store.repo.common_dir / WAITING_DIR
    target = local_dir / record.name
    texts = {target: record} if not shared or public != record else {}
    if shared:
        target = (
            store.path(f"{config.SESSIONS_DIR}/{record.name}") if is_declared else waiting_dir / record.name
        )
        texts[target] = public
    _write_all(texts)
    if replacing:
        for old_file in {local_dir / replacing.name, waiting_dir / replacing.name} - texts.keys():
            old_file.unlink(missing_ok=True)
    if shared and is_declared:
        publish_use(view, times.now())
    ended = times.parse_time(record.ended).timestamp()
    journal.close(id=record.id, ended=ended, turns=record.turns, source=record.source)
    facts = {key: value for key, value in record._asdict().items() if key in Recorded.__annotations__}
    return Recorded(**facts, path=Path(os.path.relpath(target, store.repo.root)).as_posix(), shared=shared)
