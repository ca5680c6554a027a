"""The files of a commit, of the index or of the work tree, behind one interface."""

import os
from collections.abc import Iterable

from hippo import files
from hippo.errors import Malformed
from hippo.git import objects, runner, worktree
from hippo.git.locate import Repo

STAGED = ""
"""Stands for a commit id: git reads `:path` from the index."""
WORK_TREE = "work tree"


class Version:
    def __init__(self, repo: Repo, name: str | None) -> None:
        """`name` is a commit id, STAGED or WORK_TREE. None is the nothing that comes before a first commit."""
        self.repo, self.name = repo, name
        self._read: dict[str, bytes | None] = {}

    def prefetch(self, paths: Iterable[str]) -> None:
        """One process for them all, and not one each."""
        wanted = [path for path in dict.fromkeys(paths) if path not in self._read]
        self._read.update(dict.fromkeys(wanted))
        if self.name == WORK_TREE:
            self._read.update((path, self._from_disk(path)) for path in wanted)
            # What a sparse checkout leaves out is as the index has it.
            sparse = (self.repo.git_dir / "info" / "sparse-checkout").exists()
            wanted = [path for path in wanted if sparse and self._read[path] is None and self._left_out(path)]
        if self.name is not None and wanted:
            prefix = ":0" if self.name in (STAGED, WORK_TREE) else self.name
            self._read.update(
                zip(
                    wanted,
                    objects.read_blobs(self.repo, [f"{prefix}:{path}" for path in wanted]),
                    strict=True,
                )
            )

    def _left_out(self, path: str) -> bool:
        return worktree.left_out(self.repo, path)

    def _from_disk(self, path: str) -> bytes | None:
        try:
            file = files.inside(self.repo.root, path)
            return file.read_bytes() if file.is_file() else None
        except (Malformed, OSError):
            return None

    def read(self, path: str) -> bytes | None:
        if path not in self._read:
            self.prefetch([path])
        return self._read[path]

    def lines(self, path: str) -> list[str] | None:
        content = self.read(path)
        return None if content is None else objects.lines_of(content)

    def has(self, path: str) -> bool:
        """A file or a folder."""
        if self.name == WORK_TREE:
            return os.path.exists(self.repo.root / path) or self._has_folder(path)
        return self.read(path) is not None or self._has_folder(path)

    def _has_folder(self, path: str) -> bool:
        if self.name == WORK_TREE:
            return (self.repo.git_dir / "info" / "sparse-checkout").exists() and self._left_out(path)
        listing = ["ls-files"] if self.name == STAGED else ["ls-tree", str(self.name)]
        return self.name is not None and bool(runner.run(self.repo, *listing, "--", path))
