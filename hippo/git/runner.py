"""Runs the user's own git through GitPython, with an environment that names one repository."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from hippo.errors import HippoError
from hippo.git.locate import Repo
from hippo.redact import redact_credentials

# Over the threshold, git takes a file for binary and does not work out its diff.
_OPTIONS = ("-c", "core.quotepath=false", "-c", "core.bigFileThreshold=1m")


class GitError(HippoError):
    def __init__(self, command: str, reason: str) -> None:
        lines = [line for line in reason.splitlines() if line.startswith(("fatal:", "error:"))]
        self.said = reason
        self.reason = (lines or reason.splitlines() or ["no reason given"])[0].split(": ", 1)[-1]
        super().__init__(f"git {command} failed: {self.reason}", "check the repository with `git status`")


def _environment(repo: Repo) -> dict[str, str]:
    # GitPython can add to the inherited environment but not remove from it, so each is set outright.
    return {
        "GIT_DIR": str(repo.git_dir),
        "GIT_WORK_TREE": str(repo.root),
        "GIT_COMMON_DIR": str(repo.common_dir),
        "GIT_OBJECT_DIRECTORY": str(repo.common_dir / "objects"),
        "GIT_INDEX_FILE": str(repo.index_file),
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_DIFF_OPTS": "",
        "GIT_FLUSH": "0",
    }


def initialise(root: Path, object_format: str = "sha1") -> Repo:
    """A new repository, with none of the user's template hooks."""
    git_dir = root / ".git"
    git_dir.mkdir(parents=True, exist_ok=True)
    repo = Repo(root, git_dir, git_dir, git_dir / "index", None)
    run(repo, "init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={object_format}")
    return repo


def quick(repo: Repo, *args: str) -> str | None:
    """As `ask`, for what a start or prompt hook runs: importing GitPython would double its time."""
    done = subprocess.run(
        ["git", *_OPTIONS, *args],
        cwd=repo.root,
        env={**os.environ, **_environment(repo)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return None if done.returncode else text(done.stdout).removesuffix("\n")


@lru_cache(maxsize=16)
def _git(root: Path) -> Any:
    from git.cmd import Git

    return Git(root)


def _start(repo: Repo, args: Sequence[str], source: IO[bytes] | int, env: Mapping[str, str] | None) -> Any:
    """GitPython stops the process when this handle is dropped."""
    whole = {**_environment(repo), **(env or {})}
    return _git(repo.root).execute(["git", *_OPTIONS, *args], istream=source, as_process=True, env=whole)


@contextmanager
def stream(
    repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> Iterator[IO[bytes]]:
    """git's output as it comes. The caller reads to the end; a failure is raised after that."""
    import tempfile

    # Input comes from a file, so that neither side can block on a full pipe.
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        handle = _start(repo, args, source, env)
        with handle.proc as process, _collected(process.stderr) as complaints:
            try:
                yield process.stdout
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise GitError(args[0], text(b"".join(complaints)))


@contextmanager
def _collected(pipe: IO[bytes]) -> Iterator[list[bytes]]:
    """Drains a pipe in the background: a long log can warn more than a pipe holds."""
    import threading

    chunks: list[bytes] = []
    reader = threading.Thread(target=lambda: chunks.append(pipe.read()), daemon=True)
    reader.start()
    try:
        yield chunks
    finally:
        reader.join()


def run_bytes(repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    handle = _start(repo, args, subprocess.PIPE, env)
    with handle.proc as process:
        try:
            output, complaints = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise GitError(args[0], text(complaints))
    return bytes(output)


def run(repo: Repo, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    return text(run_bytes(repo, *args, stdin=stdin.encode("utf-8"), env=env)).removesuffix("\n")


def over_network(repo: Repo, *args: str, seconds: float, unattended: Mapping[str, str] | None = None) -> str:
    """As `run`, but git is stopped after so long, and opens no dialog to ask for credentials.

    With `unattended`, which adds to its environment, ssh has no terminal to ask on either.
    """
    asks = {} if unattended is None else {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", **unattended}
    status, output, complaints = _git(repo.root).execute(
        ["git", *_OPTIONS, *args],
        with_extended_output=True,
        with_exceptions=False,
        # GitPython has no deadline on Windows.
        kill_after_timeout=seconds if os.name == "posix" else None,
        env={**_environment(repo), "GCM_INTERACTIVE": "never", **asks},
        start_new_session=bool(asks),
    )
    if status:
        raise GitError(args[0], redact_credentials(re.sub(r"(?m)^ ! ", "error: ", complaints)).text)
    return str(output)


def ask(repo: Repo, *args: str) -> str | None:
    """The answer to a question that git may answer with a failure."""
    try:
        return run(repo, *args)
    except GitError:
        return None


def text(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def split(output: IO[bytes], separator: bytes) -> Iterator[bytes]:
    """The pieces between one-byte separators, without holding the whole output."""
    rest = b""
    while chunk := output.read(1 << 16):
        *pieces, rest = (rest + chunk).split(separator)
        yield from pieces
    if rest:
        yield rest
