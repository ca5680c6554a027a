"""Reads dreaming's records from the work tree, the default branch and the dream branch."""

from contextlib import suppress
from functools import cached_property

from hippo import config, files
from hippo.dream.branch import DreamBranch
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.receipt import parse_receipt
from hippo.dream.records import FOLDERS, RecordReader, is_receipt, is_record
from hippo.errors import Malformed
from hippo.git import objects, refs
from hippo.git.versions import WORK_TREE, Version
from hippo.store import Store


class DreamRecords:
    """Dreaming's records wherever they are, each part read on first use."""

    def __init__(self, store: Store) -> None:
        self._store, self._repo = store, store.repo
        self.work_tree = Version(self._repo, WORK_TREE)

    @cached_property
    def here(self) -> set[str]:
        """Return the paths of the records in the work tree."""
        found = (file for folder in FOLDERS for file in self._store.path(folder).glob("[!.]*"))
        return {file.relative_to(self._repo.root).as_posix() for file in found}

    @cached_property
    def branch(self) -> DreamBranch | None:
        """Return the dream branch, or None if nothing has been dreamed, in which case no default branch is
        needed.
        """
        tips = (f"refs/heads/{config.DREAM_BRANCH}", f"refs/remotes/*/{config.DREAM_BRANCH}")
        return (
            DreamBranch(self._store)
            if self._repo.head and (self.here or refs.list_refs(self._repo, *tips))
            else None
        )

    @cached_property
    def elsewhere(self) -> RecordReader:
        """Return the records at the branch tips other than HEAD, which the work tree stands for."""
        tips = self.branch.everywhere if self.branch else []
        return RecordReader(self._repo, [tip for tip in tips if tip != self._repo.head])

    @cached_property
    def waiting(self) -> dict[str, Version]:
        """Return each file that the dream branch wrote and that has not landed, with where to read it."""
        found: dict[str, Version] = {}
        if not (branch := self.branch):
            return found
        notes_dir = self._store.settings.notes_dir
        for tip in filter(None, (branch.incoming, branch.local)):
            changed = (path for step in branch.own_commits(tip) for path in step.changes)
            written = {path for path in changed if is_record(path) or files.is_under(path, notes_dir)}
            folders = {path.rpartition("/")[0] for path in written}
            landed = set(objects.folder_files(self._repo, branch.landed, folders))
            held = set(objects.folder_files(self._repo, [tip], folders)) - landed
            paths = [path for path, _ in held if path in written]
            version = Version(self._repo, tip)
            version.prefetch(paths)
            found |= dict.fromkeys(paths, version)
        return found

    @cached_property
    def trail(self) -> ReceiptLog:
        """Return the history of all the receipts. One that does not parse is left to the linter."""
        trail = self.elsewhere.trail
        for path in filter(is_receipt, self.here - self.elsewhere.blobs.keys()):
            with suppress(Malformed):
                trail.add(parse_receipt(files.decode(self.work_tree.read(path) or b"")))
        return trail
