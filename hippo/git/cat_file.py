"""Reads objects through `git cat-file`, with one process for a whole command where that is safe."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import IO, NamedTuple

from hippo.git import runner
from hippo.git.locate import Repo

# What such a name stands for never changes, unlike a ref or the index, which a running git may have cached.
_FIXED_NAME = re.compile(r"[0-9a-f]{40,64}(?::.*|\^\{(?:tree|commit)\})?")
# For more names than this, asking for them all at once is quicker than asking for one at a time.
_MAX_SHARED = 100


class GitObject(NamedTuple):
    """Holds an object's id, its type and its content."""

    id: str
    kind: str
    data: bytes


def _read_answer(output: IO[bytes]) -> GitObject | None:
    """Return the next object, or None where git says that there is none. Raises EOFError if git has stopped."""
    if not (header := output.readline().split()):
        raise EOFError
    if not header[-1].isdigit():
        return None
    data = output.read(int(header[-1]))
    if not output.read(1):
        raise EOFError
    return GitObject(header[0].decode(), header[1].decode(), data)


class _SharedProcess:
    """Answers one name at a time, from a process that starts on first use."""

    def __init__(self, repo: Repo, stack: ExitStack) -> None:
        self.repo, self._stack = repo, stack

    @cached_property
    def _process(self) -> "subprocess.Popen[bytes]":
        args = ["cat-file", "--batch"]
        process = runner.start(self.repo, args, None, subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._stack.callback(process.communicate)
        return process

    def read(self, name: str) -> GitObject | None:
        """Return an object, or None if there is none."""
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            return _read_answer(process.stdout)
        except (BrokenPipeError, EOFError):
            # A process of its own fails in the same way, and reports why.
            del self._process
            (found,) = _read_apart(self.repo, [name])
            return found


def _read_apart(repo: Repo, names: Sequence[str]) -> Iterator[GitObject | None]:
    listed = "".join((name if "\n" not in name else "") + "\n" for name in names)
    with (
        runner.stream(repo, "cat-file", "--batch", "--buffer", stdin=listed.encode()) as output,
        suppress(EOFError),
    ):
        while True:
            yield _read_answer(output)


_shared: ContextVar[_SharedProcess | None] = ContextVar("cat-file", default=None)


@contextmanager
def sharing_process(repo: Repo) -> Iterator[None]:
    """Have the block's small reads from this repository share one process."""
    with ExitStack() as stack:
        stack.callback(_shared.reset, _shared.set(_SharedProcess(repo, stack)))
        yield


def read_objects(repo: Repo, names: Sequence[str]) -> Iterator[GitObject | None]:
    """Yield the object that each name stands for, in order, or None where there is none."""
    shared = _shared.get()
    if len(names) > _MAX_SHARED or not all(map(_FIXED_NAME.fullmatch, names)):
        yield from _read_apart(repo, names)
    elif shared and shared.repo.git_dir == repo.git_dir:
        yield from map(shared.read, names)
    else:
        with ExitStack() as stack:
            yield from map(_SharedProcess(repo, stack).read, names)
