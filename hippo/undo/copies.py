"""Keeps a copy of each uncommitted change to the brain, under a local ref that hippo never pushes.

The ref names one commit with no parent, which is replaced at every change. Each file in it is one copy, as JSON
with a random name inside. No other object in the repository can have those bytes, so a copy can be erased.
"""

import json
import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hippo import config, files
from hippo.errors import Malformed
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.notes.pending import kind_of
from hippo.store import Store
from hippo.undo.renames import find_renamed

REF = "refs/hippo/copies"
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


def _listing(repo: Repo) -> dict[str, str]:
    """Return the blob id of each copy, by name."""
    try:
        return objects.tree_files(repo, REF)
    except runner.GitError:
        if runner.ask(repo, "rev-parse", "--quiet", "--verify", REF):
            raise
        return {}


def _has_expired(name: str) -> bool:
    return int(name.partition("-")[0]) < time.time_ns() - KEPT_DAYS * 86_400 * 10**9


def read_copies(store: Store) -> list[Copy]:
    """Return the copies that have not expired, oldest first. Those of a renamed note have its new path."""
    blobs = [blob for name, blob in sorted(_listing(store.repo).items()) if not _has_expired(name)]
    copies = [Copy(**json.loads(data)) for data in objects.read_blobs(store.repo, blobs) if data]
    latest = {copy.path: copy.after for copy in copies if copy.kind == "note"}
    renamed = find_renamed(store, {path: text for path, text in latest.items() if text})
    return [copy._replace(path=renamed.get(copy.path, copy.path)) for copy in copies]


def _write(repo: Repo, kept: Mapping[str, str], new: Sequence[Copy]) -> None:
    """Replace the commit with one that holds the kept blobs and the new copies. The caller holds the lock."""
    if not (kept or new):
        runner.run(repo, "update-ref", "-d", REF, env=runner.without_hooks())
        return
    message = "hippo's copies of uncommitted changes"
    lines = [f"commit {REF}", f"committer hippo <> {int(time.time())} +0000", f"data {len(message)}", message]
    lines += [f"M 100644 {blob} {name}" for name, blob in kept.items()]
    for copy in new:
        text = json.dumps(copy._asdict(), indent=1)
        lines += [f"M 100644 inline {copy.name}", f"data {len(text)}", text]
    # Loose objects can be erased one by one, and those in a pack cannot.
    env = runner.without_hooks("fastimport.unpackLimit=2000000000")
    runner.run(repo, "fast-import", "--quiet", "--force", stdin="\n".join([*lines, ""]), env=env)


def _text(content: bytes | None) -> str | None:
    """Return a file's text without its credentials, which must never become objects of git's."""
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
    if new:
        with store.lock():
            kept = {name: blob for name, blob in _listing(store.repo).items() if not _has_expired(name)}
            _write(store.repo, kept, new)


def drop_copies(store: Store, names: Collection[str]) -> list[str]:
    """Take these copies off the ref, and those that have expired. Return the blob id of each."""
    with store.lock():
        listing = _listing(store.repo)
        kept = {name: blob for name, blob in listing.items() if not (name in names or _has_expired(name))}
        if kept != listing:
            _write(store.repo, kept, [])
    return [blob for name, blob in listing.items() if name not in kept]


def erase_copies(store: Store, names: Collection[str]) -> bool:
    """Drop these copies and delete their objects. Return False if git has packed any, which only it can remove."""
    repo = store.repo
    with store.lock():
        blobs = drop_copies(store, names)
        # Where every ref has a log, that would go on naming the earlier commits.
        runner.ask(repo, "reflog", "expire", "--expire=now", REF)
        folder = repo.root / runner.run(repo, "rev-parse", "--git-path", "objects")
        loose = [file for blob in blobs if (file := folder / blob[:2] / blob[2:]).exists()]
        for file in loose:
            file.chmod(0o600)  # Windows does not delete a read-only file.
            file.unlink()
    return len(loose) == len(blobs)
