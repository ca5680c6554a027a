"""Brings back what has vanished, and erases its copies on request. Nothing here commits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo import config, files
from hippo.dream.revert import Reverted
from hippo.errors import HippoError
from hippo.git import runner, worktree
from hippo.index.view import View
from hippo.ledger.event_writer import write_event
from hippo.ledger.format.events import Event
from hippo.notes.changes import describe_files
from hippo.notes.lifecycle import forget
from hippo.search.lookup import find_note
from hippo.setup import ensure_set_up
from hippo.store import Store
from hippo.undo import reversal
from hippo.undo.copies import erase_copies, read_copies
from hippo.undo.vanished import Lost, describe, find_lost, split_committed, stashed_texts


@dataclass(frozen=True)
class Erased:
    """The result of `hippo forget --erase`."""

    deleted: tuple[str, ...]
    """The files that were removed from the work tree."""
    copies: int
    warnings: tuple[str, ...]


def write_uncommitted(view: View, texts: reversal.Texts, events: Sequence[Event], name: str) -> Reverted:
    """Write these texts and events to the work tree, as the reversal of something called `name`."""
    store = view.store
    reversal.require_readable(store, texts)
    pairs = {path: (reversal.read_current(store, path), text) for path, text in texts.items()}
    for path, text in texts.items():
        if text is None:
            files.delete(store.path(path))
        else:
            files.write_text(store.path(path), text)
    store.reread_settings()
    warnings = ensure_set_up(store)
    for event in events:
        write_event(store, event)
    branch = worktree.current_branch(store.repo)
    return Reverted(
        name, name, next(iter(texts)), branch, None, False, tuple(warnings), describe_files(view, pairs)
    )


def select_lost(lost: Sequence[Lost], typed: str) -> list[Lost]:
    """Return what has vanished under this id or path, or under the only id that starts so."""
    exact = [each for each in lost if typed in (each.shown.id, each.shown.path)]
    starting = [each for each in lost if len(typed) > 3 and each.shown.id.startswith(typed)]
    return exact or (starting if len({each.shown.id for each in starting}) == 1 else [])


def restore_lost(
    view: View, chosen: Sequence[Lost], lost: Sequence[Lost], now: datetime, *, force: bool
) -> Reverted:
    """Bring back the chosen ones of the lost changes. The settings come too if they have gone, or defaults would."""
    store, texts = view.store, reversal.Texts()
    for each in (
        *chosen,
        *(each for each in lost if each.shown.path == config.TEAM_FILE and not each.shown.edit),
    ):
        path, current = each.shown.path, reversal.read_current(store, each.shown.path)
        texts[path] = (
            each.after
            if current is None
            else reversal.carry(path, each.before, each.after, current, force=force)
        )
    names = list(dict.fromkeys(each.shown.id for each in chosen))
    # A note that git removed left no tombstone, so one that covers it is a teammate's decision, and stands.
    deleted = {each.shown.path: texts[each.shown.path] for each in chosen if each.was_deleted}
    events = reversal.lifting_events(view, deleted, now)
    return write_uncommitted(view, texts, events, names[0] if len(names) == 1 else "")


def _unstage_new_files(store: Store, paths: Sequence[str]) -> bool:
    """Take those of these files that only the index has out of it, or the next commit would publish them.

    Returns whether there were any.
    """
    status = worktree.read_status(store.repo, *paths)
    staged = [each.path for each in status if (each.staged, each.unstaged) == ("A", "D")]
    if staged:
        runner.run(store.repo, "update-index", "--force-remove", "--", *staged)
    return bool(staged)


def _other_holders(view: View, paths: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each place that still has one of these files, and that is not hippo's to erase."""
    repo = view.store.repo
    if repo.head and any(view.commits.touching(path, 1) for path in paths):
        yield "it has been committed, and stays in git's history"
        return
    if any(stashed_texts(repo, paths).values()):
        yield "a stash still has it; see `git stash list`"
    for root in repo.work_trees():
        if root != repo.root and any((root / path).exists() for path in paths):
            yield f"the worktree {root} still has it; run the same command there"


def erase(view: View, typed: str | None, now: datetime) -> Erased:
    """Delete a note and erase its copies, or those of anything else with this id; with None, of all that vanished."""
    store, warnings = view.store, []
    deleted: tuple[str, ...] = ()
    lost = find_lost(store, split_committed(store)[1]) if store.repo_if_any else []
    paths = {each.shown.path for each in (lost if typed is None else select_lost(lost, typed))}
    copies = read_copies(store)
    if typed is not None and not paths:
        named = {
            copy.path for copy in copies if describe(store, copy, copy.after or copy.before or "")[0] == typed
        }
        paths = {path for path in named if not (store.repo.root / path).exists()}
    if typed is not None and (not paths or any((store.repo.root / path).exists() for path in paths)):
        note = find_note(view, typed)
        # No copy is to be made of this deletion.
        with files.watch_changes():
            change = forget(view, note.path, now, delete=True)
        deleted, warnings = change.deleted, list(change.warnings)
        paths |= set(deleted)
    names = {copy.name for copy in copies if copy.path in paths}
    if not (names or deleted):
        raise HippoError("nothing has vanished, so there is no copy to erase", "name a note by its id")
    if not erase_copies(store, names):
        warnings.append("git has packed a copy since; `git gc --prune=now` removes it from the disk")
    # A personal note's path is outside the repository.
    in_git = sorted(path for path in paths if not path.startswith("$"))
    if in_git and _unstage_new_files(store, in_git):
        warnings.append(
            "it was staged, and is no longer; `git gc --prune=now` removes git's copy from the disk"
        )
    warnings += _other_holders(view, in_git)
    view.reread()
    view.team.refresh()
    return Erased(deleted, len(names), tuple(warnings))
