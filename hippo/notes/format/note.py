"""Defines the parsed note, its status, and the keys that identify it."""

import json
import os
import re
from enum import StrEnum
from typing import Any, NamedTuple

from hippo import config, files
from hippo.notes.format.anchors import Anchor, load_anchors
from hippo.notes.format.recorded_conflicts import RecordedConflict

SUFFIXES = (".md", ".markdown")
LONG_CHARACTERS = 2000
"""A note with a longer body is a page, of which an agent is given the section that matches."""
PERSONAL_PREFIX = "$HIPPO_HOME/"
"""The start of a personal or shared note's path. A team note's path is relative to the repository."""
PACK_NOTE = rf"{re.escape(config.PACKS_DIR)}/([^/]+)/notes/(.+)"


class Status(StrEnum):
    """The stage of its life that a note is in."""

    CURRENT = "current"
    PLANNED = "planned"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    REJECTED = "rejected"

    @property
    def active(self) -> bool:
        """Return whether the status is current or planned."""
        return self in (Status.CURRENT, Status.PLANNED)


class Note(NamedTuple):
    """A parsed note: its frontmatter, its body, and the keys derived from them."""

    id: str
    path: str
    title: str
    body: str
    """Everything after the frontmatter, with LF line ends and credentials redacted."""
    text_key: str
    """The fingerprint of its body alone."""
    content_key: str
    """The fingerprint of its body, title and scope."""
    twin_key: str
    """The fingerprint of its content and of what a person chose in its file's name."""
    lead_end: int
    """Where the first `##` section starts in `body`."""
    type: str = "note"
    status: Status = Status.CURRENT
    own_status: str | None = None
    """A status in the team's own words, which hippo does not act on and so passes to the reader."""
    superseded_by: str | None = None
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    scope: str | None = None
    pinned: bool = False
    created: str | None = None
    author: str | None = None
    review_after: str | None = None
    commits: tuple[str, ...] = ()
    files: tuple[Anchor, ...] = ()
    project: str | None = None
    imported_from: str | None = None
    doubtful: tuple[str, ...] = ()
    """The names that it cited when a dream found them gone from the code."""
    contradicts: tuple[RecordedConflict, ...] = ()
    # Set on mined lessons.
    kind: str | None = None
    committed: str | None = None
    fingerprints: tuple[str, ...] = ()
    mined_at: str | None = None
    reverted_by: str | None = None
    # Derived from the text.
    links: tuple[str, ...] = ()
    section_starts: tuple[int, ...] = ()
    """Where each heading starts in the body of a long note."""
    flaws: tuple[str, ...] = ()
    has_credential: bool = False
    twins: tuple[str, ...] = ()
    """The paths of the other files that fold into this note."""
    sections: tuple[int, ...] = ()
    """The starts of the sections that a search chose from a long note. With none, the note is meant whole."""
    matched: tuple[str, ...] = ()
    """The words by which that search found it."""

    @property
    def personal(self) -> bool:
        """Return whether the note is kept in `$HIPPO_HOME`, as personal and shared notes are."""
        return self.path.startswith(PERSONAL_PREFIX)

    @property
    def shared(self) -> bool:
        """Return whether another project shared the note. Such a note is as private as a personal one."""
        return is_shared(self.path)

    @property
    def pack(self) -> str | None:
        """Return the name of the installed pack that the note came with, or None."""
        return self.path.split("/")[2] if self.path.startswith(f"{config.PACKS_DIR}/") else None

    @property
    def mined(self) -> bool:
        """Return whether the note is a lesson mined from a commit."""
        return bool(self.fingerprints and self.commits)

    @property
    def as_mined(self) -> bool:
        """Return whether the note is a lesson whose text nobody has changed."""
        return self.mined and self.text_key in self.fingerprints

    @property
    def unowned(self) -> bool:
        """Return whether the note is a lesson that nobody has edited or pinned, and so nobody keeps up."""
        return self.as_mined and not self.pinned

    @property
    def doubts(self) -> tuple[str, ...]:
        """Return the names that have left the code, and that the note still cites."""
        return tuple(
            name for name in self.doubtful if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.body)
        )

    @property
    def identities(self) -> tuple[str, ...]:
        """Return every key by which a tombstone or a commit may refer to this note."""
        origin = (f"commit:{self.commits[0]}", *self.fingerprints) if self.mined else ()
        return (self.text_key, self.twin_key, *origin)

    @property
    def twin_keys(self) -> tuple[str, ...]:
        """Return the identities that only its twins share. Different notes can have one body."""
        return tuple(key for key in self.identities if not is_text_key(key))

    @property
    def time(self) -> str | None:
        """Return when the thing that the note records happened."""
        return self.committed or self.created

    @property
    def paths(self) -> tuple[str, ...]:
        """Return the distinct paths that the note cites."""
        return tuple(dict.fromkeys(anchor.path for anchor in self.files))

    def covers(self, path: str) -> bool:
        """Return whether any of the note's anchors names this file."""
        return any(anchor.covers(path) for anchor in self.files)

    @property
    def text(self) -> str:
        """Return the body without a heading that only repeats the title."""
        first, _, rest = self.body.partition("\n")
        heading = " ".join(first.split())
        return rest.strip() if heading.startswith("#") and heading.strip("# ") == self.title else self.body

    def to_json(self) -> str:
        """Serialise the note as a JSON array of its values, without their names."""
        return json.dumps(self)

    @staticmethod
    def from_json(data: str) -> "Note":
        """Rebuild a note from what `to_json` returned."""
        values: list[Any] = [tuple(value) if type(value) is list else value for value in json.loads(data)]
        values[_STATUS] = Status(values[_STATUS])
        values[_FILES] = load_anchors(values[_FILES])
        values[_CONTRADICTS] = tuple(map(RecordedConflict._make, values[_CONTRADICTS]))
        return Note._make(values)


_STATUS, _FILES, _CONTRADICTS = map(Note._fields.index, ("status", "files", "contradicts"))


def is_shared(path: str) -> bool:
    """Return whether this is the path of a note that another project has shared."""
    if not path.startswith(PERSONAL_PREFIX):
        return False
    return bool(re.match(r"(?:tenants/[^/]+/)?shared/", path.removeprefix(PERSONAL_PREFIX)))


def text_key(body: str) -> str:
    """Return a fingerprint of a text that ignores white space and Unicode composition."""
    import unicodedata

    return files.fingerprint("text", " ".join(unicodedata.normalize("NFC", body).split()))


def is_text_key(key: str) -> bool:
    """Return whether a key came from `text_key`."""
    return key.startswith("text:")


def rejection_keys(note: Note) -> set[str]:
    """Return the fingerprints by which a rejected text is recognised.

    They match it with or without its heading, and whatever its case and punctuation.
    """
    texts = (note.body, note.text or note.body)
    bare = (" ".join(re.findall(r"\w+|[-+<>=]", text.casefold())) for text in texts)
    return {
        note.text_key,
        *map(text_key, texts),
        *(files.fingerprint("words", text) for text in bare if text),
    }


RANDOM_ID = "[ghjkmnp-tv-z][0-9a-hjkmnp-tv-z]{9}"
"""Matches what `new_id` returns."""


def new_id() -> str:
    """Return a random id of ten characters.

    The first is a letter past f, so that no id reads as a number or a sha.
    """
    first, *rest = os.urandom(10)
    return "ghjkmnpqrstvwxyz"[first % 16] + "".join("0123456789abcdefghjkmnpqrstvwxyz"[b % 32] for b in rest)
