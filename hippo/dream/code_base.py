"""Answers questions about the code of one commit: how rare a term is in it, and which files have a name."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from hippo.dream.terms import is_path
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.git.versions import Version
from hippo.history.format.roles import Role, role_of
from hippo.index.tokens import rough_stem

_SAMPLED_FILES = 600
_SAMPLED_BYTES = 200_000
# In a handful of files every term would seem common.
_FEWEST_FILES = 50
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else ord(" ") for b in range(256))
_PROSE = (Role.DOCS, Role.CHANGELOG)


class CodeBase:
    """Reads the files of one commit, apart from the brain's."""

    def __init__(self, repo: Repo, commit: str, is_code: Callable[[str], bool]) -> None:
        self._repo, self._commit, self._is_code = repo, commit, is_code
        self.version = Version(repo, commit)
        self._holders: dict[str, list[str]] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        """Return each file's blob id, by its path."""
        listed = objects.tree_files(self._repo, self._commit)
        return {path: blob for path, blob in listed.items() if self._is_code(path)}

    def find_path(self, typed: str) -> str | None:
        """Return the one file whose path is, or ends in, what a note calls it."""
        if typed in self.files:
            return typed
        found = [path for path in self.files if path.endswith(f"/{typed}")]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _counts(self) -> tuple[int, Counter[str]]:
        """Return the size of an even sample of the files, and how many of them have each name and word."""
        blobs = [blob for path, blob in self.files.items() if role_of(path) is not Role.GENERATED]
        blobs = blobs[:: len(blobs) // _SAMPLED_FILES + 1]
        counts: Counter[str] = Counter()
        stems: dict[str, str] = {}
        for content in objects.read_blobs(self._repo, blobs):
            text = (content or b"")[:_SAMPLED_BYTES].translate(_SEPARATORS).decode("utf-8", "replace")
            names = set(text.split())
            words = set(" ".join(names).lower().replace("_", " ").split())
            stems.update((word, rough_stem(word)) for word in words - stems.keys())
            counts.update(names.union(map(stems.__getitem__, words)))
        return max(len(blobs), _FEWEST_FILES), counts

    def rarity(self, term: str) -> float:
        """Return 1 for a name or word that is in one file at most, falling to 0 for one that is in all."""
        size, counts = self._counts
        return math.log(size / max(counts[term], 1)) / math.log(size)

    def files_with(self, name: str) -> list[str]:
        """Return the files that hold this name. Documents do not count, since they tell of names that are gone."""
        if name not in self._holders:
            found = runner.ask(self._repo, "grep", "-lzIwF", "--no-color", "-e", name, self._commit, "--")
            paths = (each.partition(":")[2] for each in (found or "").split("\0") if each)
            self._holders[name] = [p for p in paths if self._is_code(p) and role_of(p) not in _PROSE]
        return self._holders[name]

    def has(self, name: str) -> bool:
        """Tell whether the code has this name or, for a path, a file whose path ends so."""
        if is_path(name):
            return any(f"/{path}".endswith(f"/{name}") for path in self.files)
        return bool(self.files_with(name))
