"""Reads and parses the files of a notes folder for its index, in other processes if there are many."""

from collections.abc import Generator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hippo import files
from hippo.errors import Malformed, describe_error
from hippo.index import stray_edits
from hippo.notes.format.folder import NoteFolder, TeamFolder
from hippo.notes.format.note import Note

if TYPE_CHECKING:
    from hippo.index.note_groups import Single

# With this many new notes, worker processes are faster even counting their start-up (benchmarks/new_clone.py).
_MANY = 2000
_CHUNK = 100


class Change(NamedTuple):
    """Describes a file whose row in the index may be out of date."""

    path: str
    name: str | None = None
    """None for a file that is gone."""
    stamp: str | None = None
    """None for a file that changed so recently that it may change again unnoticed."""
    new: bool = False
    strays: Sequence[stray_edits.Saved] = ()
    """The edits that git merged into this file, though they were meant for another."""
    blob: str | None = None
    """The blob that git says the file holds."""


_Row = tuple[str | None, bool, str | None, str | None]
"""A file's identities, whether it is broken, its problem, and its note as JSON."""


class Examined(NamedTuple):
    """Holds what was found in a file."""

    stamp: str | None
    digest: str
    row: _Row | None = None
    """None if the digest is the known one."""
    single: "Single | None" = None


class _Read(NamedTuple):
    """Holds a file's content, or the error of reading it, with its stamp and digest."""

    change: Change
    content: bytes | Exception
    stamp: str | None
    digest: str


def _is_blob(content: bytes, blob: str) -> bool:
    """Tell whether a file holds this blob, as it is or with the line ends that git may give it."""
    import hashlib

    algorithm = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    forms = dict.fromkeys([content, content.replace(b"\r\n", b"\n")])
    return any(algorithm(b"blob %d\0%s" % (len(form), form)).hexdigest() == blob for form in forms)


def _digest(content: bytes | Exception, context: str) -> str:
    """Return a digest of a file's content and of whatever else decides its row."""
    import hashlib

    data = content if isinstance(content, bytes) else ascii(content).encode()
    return hashlib.sha256(f"{context!a}\n".encode() + data).hexdigest()[:20]


def _read(folder: NoteFolder, change: Change) -> _Read:
    name = str(change.name)
    try:
        if change.path != folder.prefix + name:
            raise Malformed("its name is not UTF-8")
        content: bytes | Exception = folder.read_tracked(name) if change.blob else folder.read(name)
    except (Malformed, OSError) as error:
        content = error
    digest = _digest(content, f"{len(folder.prefix)}{change.strays or ''}")
    # The file may have changed since git looked at it.
    is_other = change.blob and not (isinstance(content, bytes) and _is_blob(content, change.blob))
    return _Read(change, content, None if is_other else change.stamp, digest)


def _parse(folder: NoteFolder, file: _Read) -> Note | str:
    """Return a file's note, or the reason why it has none."""
    from hippo.notes.format.merge_faults import StrayEdit, require_sound
    from hippo.notes.format.parse import parse_note

    change = file.change
    try:
        if isinstance(file.content, Exception):
            raise file.content
        text = files.decode(file.content)
        note = parse_note(text, change.path, str(change.name))
        if folder.repo:
            require_sound(folder.repo, change.path, text, [StrayEdit(*edit) for edit in change.strays])
    except (Malformed, OSError) as error:
        return f"{change.path} is skipped: {describe_error(error)}"
    return note


def _describe(folder: NoteFolder, file: _Read, note: Note | str) -> Examined:
    """Return a file's rows, from what `_parse` gave."""
    from hippo.index.note_groups import as_single

    if isinstance(note, str):
        return Examined(file.stamp, file.digest, (None, True, note, None))
    flaws = list(note.flaws)
    if note.has_credential:
        flaws.append("it holds a credential; take that out")
    problem = f"{note.path}: {'; '.join(flaws)}" if flaws else None
    single = as_single(note, file.digest, folder)
    return Examined(
        file.stamp, file.digest, ("\n".join(single.identities), False, problem, note.to_json()), single
    )


def examine(folder: NoteFolder, change: Change, known: str | None = None) -> Examined:
    """Read a file, and parse it unless its digest is the `known` one."""
    file = _read(folder, change)
    if file.digest == known:
        return Examined(file.stamp, file.digest)
    return _describe(folder, file, _parse(folder, file))


def _examine_together(folder: NoteFolder, changes: Sequence[Change]) -> list[Examined]:
    """Examine files one step at a time, which keeps that step's code in the processor's cache."""
    read = [_read(folder, change) for change in changes]
    notes = [_parse(folder, file) for file in read]
    return [_describe(folder, file, note) for file, note in zip(read, notes, strict=True)]


def examine_new(folder: NoteFolder, changes: Sequence[Change]) -> Generator[Examined, None, None]:
    """Examine these files, and yield the results in order.

    A file that changes after it is read here differs from its stamp, so the next refresh reads it again.
    """
    # A folder of another class reads from git, with what this process has fetched.
    if len(changes) < _MANY or type(folder) not in (NoteFolder, TeamFolder):
        return (examine(folder, change) for change in changes)
    from hippo.parallel import parallel_map

    return parallel_map(partial(_examine_together, folder), changes, size=_CHUNK, least=_MANY)
