"""Indexes the brain of a given commit in memory, with nothing checked out."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git import log, objects, runner, worktree
from hippo.git.versions import Version
from hippo.index import database, note_listing, note_refresh, registry
from hippo.index.commit_index import CommitIndex
from hippo.index.note_index import NoteIndex
from hippo.index.view import View, cached_until_reread
from hippo.ledger.format import tombstones
from hippo.ledger.format.events import parse_event
from hippo.notes.format.folder import NoteFolder, Stamp, is_note
from hippo.notes.format.note import PACK_NOTE


class _CommittedFolder(NoteFolder):
    """Reads a notes folder from a commit's blobs."""

    checked_out = False

    def __init__(self, version: Version, directory: str, blobs: Mapping[str, str]) -> None:
        repo = version.repo._replace(head=version.name)
        super().__init__(repo.root, directory, f"{directory}/", repo)
        self.version, self.blobs = version, blobs
        self._fetched: dict[str, bytes | None] = {}

    def prefetch(self, paths: Sequence[str]) -> None:
        """Read these notes with one git process. By their ids, git need not search a large tree for each."""
        if paths := [path for path in paths if path in self.blobs]:
            contents = objects.read_blobs(self.version.repo, [self.blobs[path] for path in paths])
            self._fetched.update(zip(paths, contents, strict=True))

    def scan(self) -> dict[str, Stamp]:
        return {self.name_of(path): blob for path, blob in self.blobs.items()}

    def read(self, name: str) -> bytes:
        path = self.prefix + name
        return (self._fetched[path] if path in self._fetched else self.version.read(path)) or b""

    def exists(self, path: str) -> bool:
        return self.version.has(path)

    def all_paths(self) -> list[str]:
        return list(objects.tree_files(self.version.repo, str(self.version.name)))


def _start_from_work_tree(view: View, db: sqlite3.Connection, notes: Mapping[str, str]) -> bool:
    """Fill an empty index from the work tree's, if most notes are the same in both. Return whether it did."""
    if len(notes) < note_listing.LARGE or db.execute("SELECT 1 FROM files").fetchone():
        return False
    source = view.connect(registry.RECORDS)
    stamps = dict(source.execute("SELECT path, stamp FROM files"))
    if 2 * len(stamps.items() & notes.items()) <= len(stamps):
        return False
    database.refill(db, source)
    note_refresh.forget_work_tree(db)
    return True


def index_of(
    view: View,
    version: Version,
    directory: str,
    blobs: Mapping[str, str],
    db: sqlite3.Connection | None = None,
) -> NoteIndex:
    """Index the notes among these blobs. If `db` holds another commit's, only the difference is read."""
    excludes = view.store.settings.excludes_note
    notes = {path: blob for path, blob in blobs.items() if is_note(path, directory) and not excludes(path)}
    folder = _CommittedFolder(version, directory, notes)
    db = db or view.scratch(registry.note_schema())
    is_copy = _start_from_work_tree(view, db, notes)
    folder.prefetch(note_refresh.find_unread_paths(db, folder))
    index = NoteIndex(db, folder, view.tombstoned, view.progress).refreshed()
    if is_copy:
        # The words of uncommitted notes, which may yet be erased, stay in the full-text index until this.
        db.execute("INSERT INTO note_text(note_text) VALUES ('optimize')")
    return index


class ViewAt(View):
    """Shows the notes, tombstones and history of one commit. It has no personal notes, which have no past."""

    def __init__(self, present: View, sha: str) -> None:
        super().__init__(present.store, present.progress, present.connections)
        self._present, self._sha = present, sha

    @cached_property
    def code(self) -> Version:
        return Version(self.store.repo, self._sha)

    @property
    @cached_until_reread
    def tombstoned(self) -> frozenset[str]:
        """Return the identities that this commit's tombstones name."""
        events = []
        blobs = objects.tree_files(self.store.repo, self._sha, config.LEDGER_DIR)
        for content in objects.read_blobs(self.store.repo, list(blobs.values())):
            with suppress(Malformed):
                if content and re.search(b"tombstone|resolution", content):
                    events.append(parse_event(files.decode(content)))
        return tombstones.tombstone_marks(events)

    @property
    @cached_until_reread
    def team(self) -> NoteIndex:
        """Return the team's notes, from the folder that this commit's settings name."""
        text = runner.decode_output(self.code.read(config.TEAM_FILE) or b"")
        table = config.parse_table(lambda: text, f"{config.TEAM_FILE} at {self._sha[:12]}")
        directory = config.team_settings(table).notes_dir
        return index_of(self, self.code, directory, objects.tree_files(self.store.repo, self._sha, directory))

    @property
    @cached_until_reread
    def packed(self) -> NoteIndex | None:
        """Return the notes of the packs that this commit has installed, if any."""
        tree_blobs = objects.tree_files(self.store.repo, self._sha, config.PACKS_DIR)
        blobs = {path: blob for path, blob in tree_blobs.items() if re.fullmatch(PACK_NOTE, path)}
        return index_of(self, self.code, config.PACKS_DIR, blobs) if blobs else None

    @property
    def personal(self) -> NoteIndex | None:
        return None

    @property
    def shared(self) -> NoteIndex | None:
        return None

    @cached_property
    def commits(self) -> CommitIndex:
        return self._present.commits_at(self._sha)

    def problems(self) -> list[str]:
        return self.team.problems()


def _branch_notes(view: View) -> Mapping[str, NoteIndex]:
    """Index the notes that each unmerged branch has added or changed."""
    repo, directory = view.store.repo, view.store.settings.notes_dir
    tips = log.unmerged_branches(repo) if repo.head else {}
    trees = objects.object_ids(repo, [f"{sha}:{directory}" for sha in ("HEAD", *tips.values())])
    found, seen = {}, {None, trees[0]}
    for (name, sha), tree in zip(tips.items(), trees[1:], strict=True):
        if tree not in seen:
            seen.add(tree)
            tree_blobs = objects.tree_files(repo, sha, directory)
            if paths := tree_blobs.keys() & worktree.changed_since(repo, "HEAD", sha, directory):
                found[name] = index_of(
                    view, Version(repo, sha), directory, {p: tree_blobs[p] for p in sorted(paths)}
                )
    return found


def view_of_other_commits(
    view: View, at: str | None, *, branches: bool
) -> tuple[View, Mapping[str, NoteIndex]]:
    """Return the view to search for `recall --at` or `--branches`, and any further notes by branch."""
    if at is None:
        return view, _branch_notes(view)
    if branches:
        raise HippoError("a past commit has no unmerged branches", "ask for one or the other")
    return ViewAt(view, log.require_commit(view.store.repo, at)), {}
