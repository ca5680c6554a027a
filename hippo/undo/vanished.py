"""Finds the changes that hippo acknowledged, and that are now in no work tree, commit or stash."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hippo import files, times
from hippo.errors import HippoError, Malformed
from hippo.git import log, objects, runner
from hippo.git.cat_file import sharing_process
from hippo.git.locate import Repo
from hippo.ledger.format.events import parse_event
from hippo.ledger.format.strength import USED
from hippo.safe_text import one_line
from hippo.sessions.format.record import parse_record
from hippo.store import Store
from hippo.undo.copies import Copy, drop_copies, read_copies

# More would make too long a command line, so git is then asked about their top folders.
_MAX_PATHS_NAMED = 50


@dataclass(frozen=True)
class Vanished:
    """A note, task, handoff or other record whose only copy is hippo's. `hippo revert ID` brings it back."""

    id: str
    kind: str
    """`note`, `session`, `brief` or `settings`, or the type of an event, such as `task`."""
    title: str
    path: str
    at: str
    edit: bool
    """Whether the file is still there, and only a change to it has gone."""


class Lost(NamedTuple):
    """What has vanished, with the file's text before the first lost change and after the last."""

    shown: Vanished
    before: str | None
    after: str
    was_deleted: bool
    """Whether hippo deleted the file itself, and so left a tombstone."""


def _holds(text: str | None, before: str | None, after: str | None) -> bool:
    """Return whether a file's text has a change, or a later edit of the same sentences."""
    from hippo.notes.format import patches

    if text is None or after is None:
        return text == after
    if before is None:
        return True
    try:
        return patches.carry_change(before, after, text) == text
    except patches.Overlap:
        return True


def _decoded(content: bytes | None) -> str | None:
    return None if content is None else runner.decode_output(content)


def _read_texts(repo: Repo, blobs: Mapping[str, Sequence[str | None]]) -> dict[str, list[str | None]]:
    """Replace each blob id in these lists with its text."""
    wanted = sorted({blob for listed in blobs.values() for blob in listed if blob})
    texts = dict(zip(wanted, map(_decoded, objects.read_blobs(repo, wanted)), strict=True))
    return {name: [texts[blob] if blob else None for blob in listed] for name, listed in blobs.items()}


def _committed_in_head(repo: Repo, copies: Sequence[Copy]) -> dict[str, list[str | None]]:
    """Return, by each copy's name, its file's text in HEAD if that has changed, and a deleted file's last one."""
    names = [f"{commit}:{copy.path}" for copy in copies for commit in (copy.head, repo.head)]
    found = list(map(_decoded, objects.read_blobs(repo, names)))
    texts: dict[str, list[str | None]] = {copy.name: [] for copy in copies}
    for copy, then, now in zip(copies, found[::2], found[1::2], strict=True):
        if then != now:
            texts[copy.name].append(now)
        if copy.after is None and then is not None:
            texts[copy.name].append(then)
    return texts


def _committed_since(repo: Repo, copies: Sequence[Copy]) -> dict[str, list[str | None]]:
    """Return, by each copy's name, the texts that commits on any branch have given its file since it was saved."""
    age = f"--max-age={copies[0].saved_ns // 10**9}"
    revisions = [age, "--full-history", "--exclude=refs/stash", "--exclude=refs/hippo/*", "--all"]
    changes: dict[str, list[log.BlobChange]] = {}
    paths = {copy.path for copy in copies}
    if len(paths) > _MAX_PATHS_NAMED:
        paths = {path.partition("/")[0] for path in paths}
    for change in log.read_blob_changes(repo, revisions, sorted(paths)):
        changes.setdefault(change.path, []).append(change)

    @cache
    def changes_in(head: str | None) -> set[tuple[str, int, str | None]]:
        """Return the recent changes that a commit has, in a form that a rebase keeps."""
        options = [age, "--full-history", "--ignore-missing"]
        listed = log.read_blob_changes(repo, [*options, head], sorted(paths)) if head else ()
        return {(each.path, each.authored, each.after) for each in listed}

    blobs = {}
    for copy in copies:
        later = (each for each in changes.get(copy.path, ()) if each.authored >= copy.saved_ns // 10**9)
        blobs[copy.name] = [
            e.after for e in later if (e.path, e.authored, e.after) not in changes_in(copy.head)
        ]
    return _read_texts(repo, blobs)


def _by_path(copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    grouped: dict[str, list[Copy]] = {}
    for copy in copies:
        grouped.setdefault(copy.path, []).append(copy)
    return grouped


def _is_committed(copy: Copy, texts: Sequence[str | None]) -> bool:
    """Return whether git has all that a copy does. Of a deleted file, that is its last text."""
    if copy.after is None:
        from hippo.undo import reversal

        return any(text is not None and reversal.is_same(text, copy.before) for text in texts)
    return any(_holds(text, copy.before, copy.after) for text in texts)


def split_committed(store: Store) -> tuple[list[Copy], list[Copy]]:
    """Return the copies whose change has been committed, and the others, each oldest first."""
    repo, committed, waiting = store.repo, list[Copy](), read_copies(store)
    # HEAD is quick to look at and settles most copies, even where a commit's date is wrong.
    for find_texts in (_committed_in_head, _committed_since):
        if not (repo.head and waiting):
            break
        texts, by_path, waiting = find_texts(repo, waiting), _by_path(waiting), []
        for copies in by_path.values():
            done = max(
                (n + 1 for n, copy in enumerate(copies) if _is_committed(copy, texts[copy.name])), default=0
            )
            committed += copies[:done]
            waiting += copies[done:]
        waiting.sort()
    return committed, waiting


def release_committed(store: Store) -> None:
    """Drop the copies that git now has."""
    # Under the lock, one listing of the copies serves both steps. Only the last command changes anything.
    with store.lock(), runner.reusing_answers():
        committed, _ = split_committed(store)
        drop_copies(store, {copy.name for copy in committed})


def describe(store: Store, copy: Copy, text: str) -> tuple[str, str, str]:
    """Return the id, kind and title of what a copied file holds."""
    with suppress(Malformed):
        if copy.kind == "event":
            event = parse_event(text)
            return (
                event.subject,
                event.type,
                event.text("title") or event.text("text") or event.text("status"),
            )
        if copy.kind == "session":
            record = parse_record(text)
            return record.id, copy.kind, one_line(record.handoff or record.task or "", 100)
        if copy.kind == "note":
            from hippo.notes.format.parse import parse_note

            note = parse_note(text, copy.path, copy.path.removeprefix(f"{store.settings.notes_dir}/"))
            return note.id, copy.kind, note.title
    return copy.path, copy.kind, ""


def stashed_texts(repo: Repo, paths: Sequence[str]) -> dict[str, list[str | None]]:
    """Return each file's text in every stash that has it, whether it was tracked or not."""
    stashes = (
        (runner.ask(repo, "rev-list", "--walk-reflogs", "refs/stash", "--") or "").split() if paths else []
    )
    names = [
        (path, f"{stash}{parent}:{path}") for path in paths for stash in stashes for parent in ("", "^3")
    ]
    texts: dict[str, list[str | None]] = {path: [] for path in paths}
    for (path, _), content in zip(names, objects.read_blobs(repo, [name for _, name in names]), strict=True):
        if content is not None:
            texts[path].append(_decoded(content))
    return texts


def find_lost(store: Store, waiting: Sequence[Copy]) -> list[Lost]:
    """Return what has vanished of the `waiting` copies' changes, oldest first."""
    repo, by_path = store.repo, _by_path(waiting)
    roots, spans = repo.work_trees(), {}
    for path, copies in by_path.items():
        before, after = copies[0].before, copies[-1].after
        if after is None:
            # What a deletion loses is the file's last text.
            before, after = None, copies[-1].before
        texts = [text for root in roots if (text := _decoded(files.read_if_present(root / path))) is not None]
        if before is None and texts and copies[-1].after is not None:
            # The file is there, so what may have gone is an edit since it was written.
            before = next(copy.after for copy in reversed(copies) if copy.before is None)
        if after is not None and before != after and not any(_holds(text, before, after) for text in texts):
            spans[path] = before, after
    lost = []
    for path, stashed in stashed_texts(repo, list(spans)).items():
        (before, after), last = spans[path], by_path[path][-1]
        name, kind, title = describe(store, last, after)
        if kind != USED and not any(_holds(text, before, after) for text in stashed):
            is_edit = before is not None and (repo.root / path).exists()
            at = times.iso_from_epoch(last.saved_ns // 10**9)
            shown = Vanished(name, kind, title, path, at, is_edit)
            lost.append(Lost(shown, before, after, was_deleted=last.after is None))
    return lost


def find_vanished(store: Store) -> tuple[Vanished, ...]:
    """Return what has vanished, for `hippo status`."""
    if not store.repo_if_any:
        return ()
    with sharing_process(store.repo):
        return tuple(each.shown for each in find_lost(store, split_committed(store)[1]))


def refuse_vanished(store: Store, typed: str) -> None:
    """Raise an error that says how to get a note back, if one with this id, path or start of an id has vanished."""
    typed = typed.strip()
    for each in find_vanished(store):
        if each.kind == "note" and (
            typed in (each.id, each.path) or (len(typed) > 3 and each.id.startswith(typed))
        ):
            raise HippoError(
                f"{each.id} vanished before it was committed", f"`hippo revert {each.id}` brings it back"
            )
