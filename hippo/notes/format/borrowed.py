"""Presents the default branch's notes on a branch from before hippo."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from hippo.default_branch import BorrowedBrain
from hippo.errors import HippoError
from hippo.git import objects
from hippo.git.locate import Repo
from hippo.git.versions import Version
from hippo.notes.format.folder import NoteFolder, Stamp


class BorrowedFolder(NoteFolder):
    """Lays the default branch's notes, which it only reads, over a folder of the work tree, which takes new ones.

    A copy of one of those notes in the work tree would stop `git switch`, or conflict in a merge.
    """

    checked_out = False

    def __init__(
        self, own: NoteFolder, repo: Repo, brain: BorrowedBrain, blobs: Mapping[str, str | None]
    ) -> None:
        """Set up the folder. `blobs` has each note's blob id by path, or None for one that has been deleted."""
        self._version = Version(repo, brain.tip.sha)
        super().__init__(own.root, own.directory, own.prefix, own.repo and repo._replace(head=brain.tip.sha))
        self._own, self._brain, self._blobs = own, brain, blobs

    def scan(self) -> dict[str, Stamp]:
        own = {
            name: stamp for name, stamp in self._own.scan().items() if self.prefix + name not in self._blobs
        }
        return own | {self.name_of(path): (0, 0, int(blob, 16)) for path, blob in self._blobs.items() if blob}

    @cached_property
    def _contents(self) -> dict[str, bytes | None]:
        """Return every note's bytes by blob id, since one git process for all costs less than one for each."""
        blobs = list(filter(None, self._blobs.values()))
        objects.download_blobs(self._version.repo, blobs)
        return dict(zip(blobs, objects.read_blobs(self._version.repo, blobs), strict=True))

    def read(self, name: str) -> bytes:
        if blob := self._blobs.get(self.prefix + name):
            return self._contents[blob] or b""
        return self._own.read(name)

    def exists(self, path: str) -> bool:
        return self._own.exists(path) or self._version.has(path)

    def all_paths(self) -> list[str]:
        return [*self._own.all_paths(), *objects.tree_files(self._version.repo, self._brain.tip.sha)]

    def file(self, path: str) -> Path:
        """Return the file for a note of this branch's own. Callers ask for one in order to change it."""
        if path in self._blobs:
            raise HippoError(f"{path} cannot be changed here: {self._brain.reason}", self._brain.remedy)
        return self._own.file(path)
