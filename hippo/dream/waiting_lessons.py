"""Lists the mined lessons that wait on the dream branch, and takes one off it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from hippo import files
from hippo.dream.format.receipt import BY_PERSON, CONFIRM, ReceiptKind
from hippo.dream.rebase import is_mining_commit, own_records
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange, lesson_key
from hippo.errors import HippoError, Malformed
from hippo.git import series
from hippo.git.builder import CommitBuilder
from hippo.git.series import SeriesCommit
from hippo.history.format.lessons import LEARN
from hippo.notes.format.parse import parse_note


@dataclass(frozen=True)
class WaitingLesson:
    """Describes a lesson that a dream mined."""

    id: str
    note: str
    title: str
    commit: str | None
    """The commit that it was mined from."""


def read_lessons(builder: CommitBuilder, step: SeriesCommit, tip: str) -> Iterator[WaitingLesson]:
    """Yield the lessons that a mining commit added, and that are still current at the tip."""
    for path in sorted(step.changes.keys() - own_records(step)):
        content = builder.read(builder.entry(tip, path))
        with suppress(Malformed):
            note = parse_note(files.decode(content or b""), path, path)
            if content and not step.changes[path][0] and note.mined and note.status.active:
                yield WaitingLesson(note.id, path, note.title, next(iter(note.commits), None))


def find_lessons(workspace: DreamWorkspace, typed: Sequence[str]) -> dict[str, WaitingLesson]:
    """Return the waiting lessons that these ids, starts of ids or paths name, by what was typed."""
    steps = series.read_series(workspace.repo, workspace.tip, [workspace.base]) if typed else []
    mining = [step for step in steps if is_mining_commit(workspace.builder, step)]
    lessons = [each for step in mining for each in read_lessons(workspace.builder, step, workspace.tip)]
    found = {}
    for name in filter(str.strip, typed):
        fitting = [each for each in lessons if each.id.startswith(name.strip().lower()) or each.note == name]
        ids = [each.id for each in fitting] + [receipt.id for receipt in workspace.trail.fitting(name)]
        if fitting and len(ids) > 1:
            raise HippoError(f"{name!r} is ambiguous", f"give more of the id: {', '.join(ids[:5])}")
        if fitting:
            found[name] = fitting[0]
    return found


def reject_lesson(workspace: DreamWorkspace, lesson: WaitingLesson) -> None:
    """Delete a waiting lesson, by a revert that names it. Its run's receipt keeps it from being mined again."""
    if any(workspace.builder.entry(commit, lesson.note) for commit in workspace.branch.landed):
        raise HippoError(f"{lesson.id} has landed already", f"`hippo forget {lesson.id}` retires it")
    text, reason = workspace.text(lesson.note) or "", f"It drops the mined lesson {lesson.id}."
    change = PlannedChange(
        ReceiptKind.REVERT, lesson.note, text, None, lesson_key(text), LEARN, reason, of=lesson.id
    )
    workspace.write(change, ChangeVerdict(CONFIRM, BY_PERSON))
