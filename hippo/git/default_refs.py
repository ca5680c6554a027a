"""Finds the refs of the branch that work is merged into, and tells without git whether refs have moved."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hippo import files
from hippo.git.locate import Repo
from hippo.git.refs import Ref, read_refs

_USUAL_NAMES = ("main", "master", "trunk")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


def _remote_default(refs: dict[str, Ref]) -> str | None:
    """Return the default branch of `origin` or of the only remote. Any other remote may be a stranger's."""
    remotes = {name.split("/")[2] for name in refs if name.startswith(_REMOTE)}
    remote = remotes.pop() if len(remotes) == 1 else "origin"
    names = (f"{_REMOTE}{remote}/{name}" for name in ("HEAD", *_USUAL_NAMES))
    return next((refs[name].target or name for name in names if name in refs), None)


def find_default_refs(repo: Repo) -> dict[str, str | None]:
    """Return the commit of each copy of the default branch by its ref, or None for one that does not exist.

    The copies are the remote's, the branch that the local one follows, and the local one, in that order.
    """
    usual = [_LOCAL + name for name in _USUAL_NAMES]
    refs = read_refs(repo, *usual, *(f"{_REMOTE}*/{name}" for name in ("HEAD", *_USUAL_NAMES)))
    remote = _remote_default(refs)
    local = _LOCAL + remote.split("/", 3)[-1] if remote else next((r for r in usual if r in refs), None)
    if local is None:
        return {}
    if remote and local not in usual:
        refs |= read_refs(repo, remote, local)
    upstream = refs[local].upstream if local in refs else ""
    if upstream and upstream not in refs:
        refs |= read_refs(repo, upstream)
    return {name: refs[name].sha if name in refs else None for name in (remote, upstream, local) if name}


def short_name(ref: str) -> str:
    """Return a branch's name as people write it, such as `origin/main`."""
    return ref.removeprefix(_LOCAL).removeprefix(_REMOTE)


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def refs_stamp(repo: Repo, found: Iterable[str]) -> str | None:
    """Return a value that changes whenever the answer of `find_default_refs`, or the history's depth, can.

    `found` holds the refs of its last answer. A ref is a file of its own, a line of `packed-refs` or a record in
    one of the tables that `tables.list` names, and none is parsed here. Returns None just after refs were packed,
    when a further change could keep that file's times.
    """
    common, names = repo.common_dir, {*found, *(_LOCAL + name for name in _USUAL_NAMES)}
    with suppress(OSError):
        for remote in os.listdir(common / _REMOTE):
            names.update(f"{_REMOTE}{remote}/{name}" for name in ("HEAD", *_USUAL_NAMES))
    paths = (*sorted(names), "reftable/tables.list", "shallow")
    parts: list[object] = [(path, _content(common / path)) for path in paths]
    # The config may hold a credential, and packed-refs may be long.
    parts.append(zlib.crc32(_content(common / "config") or b""))
    with suppress(FileNotFoundError):
        packed = (common / "packed-refs").stat()
        if not files.is_settled(packed.st_mtime_ns, packed.st_ctime_ns):
            return None
        parts.append((packed.st_mtime_ns, packed.st_ctime_ns, packed.st_size))
    return ascii(parts)
