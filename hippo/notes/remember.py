"""Writes a note that someone dictates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from hippo import files, header, times
from hippo.errors import HippoError, Malformed
from hippo.git import objects
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.notes.format import anchors, frontmatter
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.folder import NoteFolder, file_name, personal_folder, team_folder
from hippo.notes.format.note import Note, new_id
from hippo.notes.format.parse import as_list, parse_note
from hippo.notes.rejections import refuse_rejected
from hippo.redact import redact_credentials
from hippo.safe_text import one_line
from hippo.search.conflicts import Conflict, conflicts_of
from hippo.search.nearest import NearNote, find_nearest
from hippo.serialise import OMIT_IF_EMPTY
from hippo.setup import ensure_set_up
from hippo.store import Store


@dataclass(frozen=True)
class Remembered:
    """The result of `hippo remember`."""

    id: str
    path: str
    created: bool
    """False when a note with this text was there already."""
    updated: tuple[str, ...]
    """The keys that changed in that note."""
    redacted: tuple[str, ...]
    warnings: tuple[str, ...]
    conflicts: tuple[Conflict, ...] = ()
    nearest: tuple[NearNote, ...] = field(default=(), metadata=OMIT_IF_EMPTY)
    """Up to three existing notes on the same subject, nearest first."""
    hint: str | None = field(default=None, metadata=OMIT_IF_EMPTY)
    """How to supersede one of them."""


def remember(
    view: View,
    text: str,
    now: datetime,
    *,
    title: str | None,
    tags: Sequence[str],
    places: Sequence[str],
    error: bool,
    pin: bool,
    scope: str | None,
    personal: bool,
) -> Remembered:
    """Write a dictated text as a note, or update the note that already has that text.

    Credentials are redacted, and a text that was rejected is refused.
    """
    store = view.store
    personal = personal or (store.at_home and store.access.private)
    folder = personal_folder(store) if personal else team_folder(store)
    if len(text) > files.MAX_BYTES:
        raise HippoError("the text is larger than 1 MB", "keep what matters, or split it into several notes")
    if not files.normalise_newlines(text).strip():
        raise HippoError("there is no text to remember", 'give it as an argument, or pipe it in with "-"')
    if not personal and re.search(r"(?is)(?<!`)<private>.*</private>", text):
        raise HippoError("the text has a part between <private> tags", "take that out, or add --personal")
    kinds: list[str] = []

    def clean(text: str) -> str:
        redacted = redact_credentials(text)
        kinds.extend(redacted.kinds)
        return redacted.text

    tags = [_unbroken(tag).removeprefix("#") for typed in tags for tag in as_list(clean(typed))]
    options: dict[str, Any] = {
        "type": "error" if error else None,
        "tags": list(dict.fromkeys(filter(None, tags))),
        "scope": _unbroken(clean(scope or "")),
        "pinned": pin,
        "files": [anchor_from_argument(store, location).stored() for location in dict.fromkeys(places)],
    }
    note_id = new_id()
    origin = {
        "created": times.iso(now),
        "author": clean(store.author or ""),
        "project": store.repo.root.name if personal and not store.at_home else None,
    }
    # The id is always new, since the text's own may be another note's. A server key is always the author.
    keys = {"id": note_id, **options, "author": origin["author"] if store.access.name else None}
    try:
        typed_header, body = frontmatter.split_frontmatter(files.normalise_newlines(text))
        if title := _unbroken(clean(title or "")):
            body = f"# {title}\n\n{body}"
        clean_header = header.redact_note(frontmatter.extend_frontmatter(typed_header, keys, origin))
        kinds += clean_header.kinds
        stored = clean_header.text + clean(body).removesuffix("\n") + "\n"
        note = parse_note(files.decode(stored.encode("utf-8")), "", f"{note_id}.md")
    except Malformed as error:
        raise HippoError(
            f"the text cannot be a note: {clean(str(error))}", "change the text; nothing was written"
        ) from None
    kinds += redact_credentials(typed_header).kinds

    refuse_rejected(view, note)
    warnings = [] if personal else ensure_set_up(store)
    redacted = tuple(dict.fromkeys(kinds))
    if redacted:
        warnings.append(f"credentials were redacted from the note: {', '.join(redacted)}")
    warnings += note.flaws
    with store.lock(personal=personal):
        index = view.personal if personal else view.team
        earlier = _said_before(index, note) if index else None
        if index and earlier and _holds_header(index.folder, earlier, typed_header):
            updated = _add_to(index.folder, earlier, note)
            return Remembered(earlier.id, earlier.path, False, updated, redacted, tuple(warnings))
        path = folder.create(_included_name(store, folder, note.title, note_id), stored)
    return Remembered(note_id, path, True, (), redacted, tuple(warnings))


def with_related_notes(view: View, written: Remembered) -> Remembered:
    """Add the notes that a new one contradicts, and those nearest to it.

    This is a step of its own, so that it can be retried after the write.
    """
    path, warnings = written.path, list(written.warnings)
    notes = [note for index in view.notes for note in index.with_key("name", [path])]
    if not notes:
        return written
    found, nearest = conflicts_of(view, notes[0]), tuple(find_nearest(view, notes[0]))
    for conflict in found:
        other = 1 if conflict.paths[0] == path else 0
        warnings.append(
            f'it contradicts {conflict.notes[other]}, "{one_line(conflict.texts[other], 100)}" ({conflict.reason});'
            f" settle that with `hippo resolve {conflict.id} --keep ID`"
        )
    hint = (
        f"If the new note replaces one of these, run `hippo supersede ID {written.id}`." if nearest else None
    )
    return replace(written, warnings=tuple(warnings), conflicts=tuple(found), nearest=nearest, hint=hint)


def _included_name(store: Store, folder: NoteFolder, title: str, note_id: str) -> str:
    """Return a name for a new note that `notes_exclude` does not hide."""
    for name in (file_name(title, note_id), file_name("", note_id)):
        if not store.settings.excludes_note(folder.prefix + name):
            return name
    raise HippoError("notes_exclude would hide every new note", "narrow it with `hippo config`")


def _unbroken(text: str) -> str:
    return " ".join(text.split())


def _said_before(index: NoteIndex, note: Note) -> Note | None:
    """Find the note that this one repeats: its twin, or else the only one with its text, title and scope."""
    found = index.with_key("identity", [note.twin_key]) or index.with_key("content", [note.content_key])
    return found[0] if len(found) == 1 else None


def _holds_header(folder: NoteFolder, note: Note, typed_header: str) -> bool:
    """Return whether the note's files have every frontmatter line that `_merge_into` would not carry over."""
    held = "".join(files.decode(folder.read(folder.name_of(path))) for path in (note.path, *note.twins))
    lines = {line.strip().removeprefix(frontmatter.REPLACED) for line in held.splitlines()}
    return all(
        line.strip() in lines or re.fullmatch(r"(?:tags|files):[^#]*|pinned: true|", line.strip())
        for line in redact_credentials(typed_header).text.splitlines()
    )


def _glob_anchor(store: Store, typed: str, path: str) -> Anchor:
    """Return the anchor for a pattern that was typed from the current folder or from the root."""
    from hippo.git.changes import list_files

    listed = list_files(store.repo, "--cached", "--others")
    try:
        for anchor in (anchors.parse_anchor(pattern) for pattern in (path, typed)):
            if any(map(anchor.covers, listed)):
                return anchor
    except Malformed as error:
        raise HippoError(str(error), "check the pattern after --file") from None
    raise HippoError(f"{path} matches no file in this repository", "check the pattern after --file")


def anchor_from_argument(store: Store, location: str) -> Anchor:
    """Return the anchor for a `--file` argument, checking that the file and its lines exist."""
    try:
        typed, span = anchors.split_place(location)
    except Malformed as error:
        raise HippoError(str(error), "write --file PATH or --file PATH:FIRST-LAST") from None
    path = store.repo_path(typed)
    file = store.path(path)
    if file.is_file():
        content = file.read_bytes() if span else b""
    elif file.is_dir() and not span:
        return Anchor(path)
    elif Anchor(path, span).is_glob:
        return _glob_anchor(store, typed, path)
    elif (committed := next(objects.read_blobs(store.repo, [f"HEAD:{path}"]))) is not None:
        content = committed  # A sparse checkout has it only in git.
    else:
        raise HippoError(f"there is no file {path} in this repository", "check the path after --file")
    if span is None:
        return Anchor(path)
    lines = objects.decode_lines(content)
    if span[1] > len(lines):
        raise HippoError(f"{path} has {len(lines)} lines, not {span[1]}", "give lines that are in the file")
    return anchors.anchor_to(path, lines, span)


def _add_to(folder: NoteFolder, old: Note, new: Note) -> tuple[str, ...]:
    """Add the new note's tags, files, pin and type to the old one, and return the keys that changed.

    A dictated note also becomes active again, unless the new text says otherwise.
    """
    typed = folder.keys(old.path)
    changes: dict[str, object] = {}
    if new.status.active and not old.status.active and not old.mined:
        changes = {"status": new.status.value, "superseded_by": None}
    if tags := [tag for tag in new.tags if tag.casefold() not in map(str.casefold, old.tags)]:
        changes["tags"] = [*as_list(typed.get("tags", [])), *tags]
    if added := [anchor.stored() for anchor in new.files if anchor not in old.files]:
        changes["files"] = [*as_list(typed.get("files", [])), *added]
    for key in ("pinned", "type"):
        if getattr(new, key) not in (Note._field_defaults[key], getattr(old, key)):
            changes[key] = getattr(new, key)
    if changes:
        folder.set_keys(old.path, changes)
    return tuple(key for key, value in changes.items() if value is not None)
