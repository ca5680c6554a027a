"""Reads the files of a commit, of the index or of the work tree through one interface."""

import os
from collections.abc import Iterable

from hippo import files
from hippo.errors import Malformed
from hippo.git import objects, runner, worktree
from hippo.git.locate import Repo

STAGED = ""
"""Names the index where a commit id is expected. It is empty because git reads `:path` from the index."""
WORK_TREE = "work tree"


class Version:
    """A cached reader of the files in a commit, the index or the work tree."""

    def __init__(self, repo: Repo, name: str | None) -> None:
        """Create a reader for a commit id, STAGED or WORK_TREE. None is the empty state before a first
        commit.
        """
        self.repo, self.name = repo, name
        self._cache: dict[str, bytes | None] = {}

    def prefetch(self, paths: Iterable[str]) -> None:
        """Read these files into the cache with a single git process."""
        wanted = [path for path in dict.fromkeys(paths) if path not in self._cache]
        self._cache.update(dict.fromkeys(wanted))
        if self.name == WORK_TREE:
            self._cache.update((path, self._from_disk(path)) for path in wanted)
            # What a sparse checkout leaves out is as the index has it.
            wanted = [path for path in wanted if self._cache[path] is None and self._left_out(path)]
        if self.name is not None and wanted:
            prefix = ":0" if self.name in (STAGED, WORK_TREE) else self.name
            blobs = objects.read_blobs(self.repo, [f"{prefix}:{path}" for path in wanted])
            self._cache.update(zip(wanted, blobs, strict=True))

    def _left_out(self, path: str) -> bool:
        sparse = (self.repo.git_dir / "info" / "sparse-checkout").exists()
        return sparse and worktree.is_sparse_in(self.repo, path)

    def _from_disk(self, path: str) -> bytes | None:
        try:
            file = files.resolve_inside(self.repo.root, path)
            return file.read_bytes() if file.is_file() else None
        except (Malformed, OSError):
            return None

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        if path not in self._cache:
            self.prefetch([path])
        return self._cache[path]

    def lines(self, path: str) -> list[str] | None:
        """Return a file's lines, or None if there is no such file."""
        content = self.read(path)
        return None if content is None else objects.decode_lines(content)

    def has(self, path: str) -> bool:
        """Tell whether there is a file or a folder at this path."""
        if self.name == WORK_TREE:
            return os.path.exists(os.path.join(self.repo.root, path)) or self._has_folder(path)
        return self.read(path) is not None or self._has_folder(path)

    def _has_folder(self, path: str) -> bool:
        if self.name == WORK_TREE:
            return self._left_out(path)
        listing = ["ls-files"] if self.name == STAGED else ["ls-tree", str(self.name)]
        return self.name is not None and bool(runner.run(self.repo, *listing, "--", path))
