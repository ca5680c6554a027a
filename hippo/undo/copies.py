"""Keeps a copy of each uncommitted change to the brain, as a JSON file in the git folder.

A copy is no object of git's, so no push can take it, and deleting its file erases it.
"""

import json
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo import config, files
from hippo.errors import Malformed
from hippo.git.locate import Repo
from hippo.notes.pending import kind_of
from hippo.store import Store

COPIES_DIR = "hippo/copies"
KEPT_DAYS = 90
_KINDS = ("note", "event", "session", "brief")


class Copy(NamedTuple):
    """One change to one file. A text is None where there was no such file."""

    name: str
    """The time in nanoseconds, which the copies of one command share, and then a random part."""
    path: str
    kind: str
    head: str | None
    """The commit that was checked out."""
    before: str | None
    after: str | None

    @property
    def saved_ns(self) -> int:
        return int(self.name.partition("-")[0])


def _listing(repo: Repo) -> list[Path]:
    """Return the file of each copy, oldest first."""
    return sorted((repo.common_dir / COPIES_DIR).glob("[0-9]*-*.json"))


def _has_expired(name: str) -> bool:
    return int(name.partition("-")[0]) < time.time_ns() - KEPT_DAYS * 86_400 * 10**9


def read_copies(repo: Repo) -> list[Copy]:
    """Return the copies that have not expired, oldest first."""
    copies = []
    for file in _listing(repo):
        # Another command may have dropped it since it was listed.
        with suppress(FileNotFoundError):
            if not _has_expired(file.stem):
                copies.append(Copy(**json.loads(file.read_bytes())))
    return copies


def _text(content: bytes | None) -> str | None:
    """Return a file's text without its credentials."""
    from hippo.header import redact_note

    return None if content is None else redact_note(files.decode(content)).text


def _path_in_clone(store: Store, file: Path) -> str | None:
    """Return a file's path in the work tree that holds it, or None if that is none of this clone's."""
    roots = [root for root in store.repo.work_trees() if file.is_relative_to(root)]
    if not roots or file.is_relative_to(store.home):
        return None
    return file.relative_to(max(roots, key=lambda root: len(root.parts))).as_posix()


def save_copies(store: Store, changed: Mapping[Path, bytes | None]) -> None:
    """Keep a copy of each change to a file of the brain. `changed` gives each file's content before it."""
    if not store.repo_if_any:
        return
    now, new = time.time_ns(), []
    for file, before in changed.items():
        path = _path_in_clone(store, file)
        kind = kind_of(path, store.settings.notes_dir) if path else None
        if path and kind and (kind in _KINDS or path == config.TEAM_FILE):
            after = files.read_if_present(file)
            with suppress(Malformed):
                if after != before:
                    new.append(
                        Copy(
                            f"{now}-{os.urandom(8).hex()}",
                            path,
                            kind,
                            store.repo.head,
                            _text(before),
                            _text(after),
                        )
                    )
    for copy in new:
        file = store.repo.common_dir / COPIES_DIR / f"{copy.name}.json"
        files.write_text(file, json.dumps(copy._asdict(), indent=1))
    if new:
        drop_copies(store, ())


def drop_copies(store: Store, names: Collection[str]) -> None:
    """Delete these copies, and those that have expired."""
    for file in _listing(store.repo):
        if file.stem in names or _has_expired(file.stem):
            file.unlink(missing_ok=True)
