"""Finds the folder of a transcript that names it only by a hash, by hashing the folders that it could be."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hippo.agents.sources import hash_folder
from hippo.errors import HippoError
from hippo.store import Store


def _by_hash(folders: Iterable[str | Path]) -> dict[str, str]:
    return {hash_folder(folder): str(folder) for folder in folders}


class HashedFolders:
    """Looks a hash up among the folders that hippo knows of. It does no work until it is asked."""

    def __init__(self, db: sqlite3.Connection, store: Store) -> None:
        self._db, self._store = db, store

    def find(self, digest: str | None) -> str | None:
        """Return the folder that has this hash, if there is a hash and the folder is known."""
        return digest and (self._known.get(digest) or self._tracked.get(digest))

    @cached_property
    def _work_trees(self) -> list[Path]:
        # Transcripts are indexed even from inside a repository that cannot be opened.
        with suppress(HippoError):
            if repo := self._store.repo_if_any:
                return repo.work_trees()
        return []

    @cached_property
    def _known(self) -> dict[str, str]:
        """Return this clone's work trees, the excluded roots and the folders of other sessions."""
        rows = self._db.execute("SELECT cwd FROM sessions UNION SELECT root FROM sessions")
        excluded = self._store.user.exclude_roots
        others = [folder for (folder,) in rows if folder]
        return _by_hash([*self._work_trees, *excluded, *map(os.path.realpath, excluded), *others])

    @cached_property
    def _tracked(self) -> dict[str, str]:
        """Return the folders at HEAD in each work tree, since a session may begin in any of them."""
        from hippo.git import runner

        if not self._work_trees:
            return {}
        listed = runner.ask(self._store.repo, "ls-tree", "-r", "-d", "-z", "--name-only", "HEAD") or ""
        names = list(filter(None, listed.split("\0")))
        return _by_hash(os.path.join(root, name) for root in self._work_trees for name in names)
