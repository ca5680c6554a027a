"""Puts changes to the brain into words: for a terminal, a CI job's summary, or a commit's message."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator

from hippo import config
from hippo.notes.changes import BrainChanges, ChangedNote, ChangedWork
from hippo.safe_text import one_line, pluralise

NOTHING = "The brain is unchanged."
_SENTENCES_SHOWN = 6
_MAX_LISTED = 100
_MAX_SUBJECT = 72
_MAX_MESSAGE_LINES = 30
_VERBS = {
    "added": "add",
    "changed": "change",
    "renamed": "rename",
    "deleted": "delete",
    "restored": "restore",
    "retired": "retire",
    "superseded": "supersede",
    "rejected": "reject",
    "withdrawn": "withdraw",
    "proposed": "propose",
    "open": "reopen",
    "active": "start",
    "done": "finish",
    "dropped": "drop",
}
_STATUS_CHANGES = {"open": "reopened", "active": "started"}
_NOUNS = {"session": "session record", "event": "other event"}

Escape = Callable[[str], str]


def _other_files(changes: BrainChanges) -> list[str]:
    return [pluralise(number, _NOUNS.get(kind, kind)) for kind, number in changes.other.items()]


def _note_lines(note: ChangedNote, escape: Escape) -> Iterator[str]:
    details = f": {escape(', '.join(note.details))}" if note.details else ""
    yield f'- {note.change.capitalize()} "{escape(note.title)}" ({escape(note.id)}){details}'
    says = "Says" if note.change == "added" else "Now"
    for label, sentences in (("Was", note.removed), (says, note.added)):
        if sentences:
            more = len(sentences) - _SENTENCES_SHOWN
            rest = f" (and {pluralise(more, 'more sentence')})" if more > 0 else ""
            yield f"  - {label}: {escape(' '.join(sentences[:_SENTENCES_SHOWN]))}{rest}"


def _work_line(work: ChangedWork, escape: Escape) -> str:
    change = _STATUS_CHANGES.get(work.change, work.change)
    return f"- {change.capitalize()} {escape(work.id)}: {escape(work.text)}"


def _sections(changes: BrainChanges, escape: Escape) -> Iterator[tuple[str, list[str]]]:
    """Yield the heading and the lines of each section that has any. What agents must obey comes first."""
    sections = {}
    for heading, items in (("Directives", changes.directives), ("Tasks", changes.tasks)):
        sections[heading] = [[_work_line(each, escape)] for each in items]
    for heading, is_lesson in (("Notes", False), ("Lessons", True)):
        sections[heading] = [
            list(_note_lines(note, escape)) for note in changes.notes if note.lesson == is_lesson
        ]
    sections["Settings"] = [[f"- {escape(line)}"] for line in changes.settings]
    sections["Packs"] = [[f"- {escape(name)}"] for name in changes.packs]
    sections["Records"] = [[f"- {line}"] for line in _other_files(changes)]
    for heading in ("Directives", "Notes", "Tasks", "Lessons", "Settings", "Packs", "Records"):
        if items_lines := sections[heading]:
            more = (
                [f"- and {len(items_lines) - _MAX_LISTED:,} more"] if len(items_lines) > _MAX_LISTED else []
            )
            yield heading, [*(line for item in items_lines[:_MAX_LISTED] for line in item), *more]


def as_text(changes: BrainChanges) -> str:
    """Return the changes for a terminal."""
    return (
        "\n\n".join("\n".join([f"{heading}:", *lines]) for heading, lines in _sections(changes, str))
        or NOTHING
    )


def _escape_markdown(text: str) -> str:
    """Return text that markdown shows as it is, with no link, image, tag or mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", text)
    # A forge links these even after a backslash, but not across an empty comment.
    return re.sub(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)", "<!---->", escaped)


def as_markdown(changes: BrainChanges) -> str:
    """Return the changes for a CI job's summary or a pull request."""
    sections = [
        "\n".join([f"### {heading}", "", *lines]) for heading, lines in _sections(changes, _escape_markdown)
    ]
    return "\n\n".join(["## Changes to the brain", *(sections or [NOTHING])])


def _inert(text: str) -> str:
    """Return text that, in a commit's message, closes no issue, skips no CI job and acknowledges no undo."""
    text = re.sub(r"[#!](?=\d)|(?i:\bGH-(?=\d))", "no. ", text.replace('"', "'"))
    text = re.sub(r"(?i)https?://|(?<=hippo-ack):|(?<!\w)@(?=\w)|\*{3}", "", text)
    return text.replace("[", "(").replace("]", ")")


def commit_message(changes: BrainChanges) -> str:
    """Return a commit's message. Lessons are only counted, since their titles are those of other commits."""
    named = [(each.change, "directive", each.text) for each in changes.directives]
    named += [(note.change, "note", note.title) for note in changes.notes if not note.lesson]
    named += [(each.change, "task", each.id) for each in changes.tasks]
    counts = Counter((change, noun) for change, noun, _ in named)
    counts.update((note.change, "lesson") for note in changes.notes if note.lesson)
    phrases = [f"{_VERBS[change]} {pluralise(number, noun)}" for (change, noun), number in counts.items()]
    if changes.settings:
        phrases.insert(
            0, "set up" if f"format = {config.FORMAT}" in changes.settings else "change the settings"
        )
    phrases += [f"update the pack {_inert(name)}" for name in changes.packs]
    lines = [f"{_VERBS[change]} {noun} '{_inert(text)}'" for change, noun, text in named]
    others = [f"add {each}" for each in _other_files(changes)]
    subject = ", ".join(phrases or others) or "update the brain's own files"
    if len(phrases) == len(lines) == 1:
        subject, room = lines[0], _MAX_SUBJECT - len("hippo: ")
        if len(subject) <= room:
            lines = []
        else:
            subject = one_line(subject, room - 1) + "'"
    lines += [
        f"{_VERBS[change]} {pluralise(n, noun)}"
        for (change, noun), n in counts.items()
        if noun == "lesson" and named
    ]
    lines += others if phrases else []
    if len(lines) > _MAX_MESSAGE_LINES:
        lines[_MAX_MESSAGE_LINES:] = [f"and {len(lines) - _MAX_MESSAGE_LINES:,} more"]
    body = [textwrap.fill(f"- {one_line(line, 200)}", _MAX_SUBJECT, subsequent_indent="  ") for line in lines]
    return "\n".join([one_line(f"hippo: {subject}", _MAX_SUBJECT), *([""] if body else []), *body])
