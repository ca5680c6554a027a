"""Runs the user's own git.

git hands its environment and its `-c` options on to hooks. So a command runs from the root of the work tree,
in the user's environment, and only the commands that read get settings of ours.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from hippo.errors import HippoError
from hippo.git.locate import Repo, git_program, unlocated_environment

# The read-only commands: they change no ref and no index, and we parse what they print.
_READERS = frozenset(
    {"blame", "cat-file", "diff", "diff-files", "diff-index", "diff-tree", "for-each-ref", "grep", "log"}
    | {"ls-files", "ls-tree", "rev-list", "show", "status"}
)
_READER_OPTIONS = (
    "--literal-pathspecs",
    "--no-optional-locks",
    *("-c", "core.quotepath=false"),
    *("-c", "i18n.logOutputEncoding=UTF-8"),
    *("-c", f"diff.orderFile={os.devnull}"),
    # Over the threshold, git takes a file for binary and does not work out its diff.
    *("-c", "core.bigFileThreshold=1m"),
)
_READER_ENVIRONMENT = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_DIFF_OPTS": "", "GIT_FLUSH": "0"}

# core.hooksPath does not reach the hooks that are defined in git's config, so these are switched off by name.
_INCIDENTAL_HOOKS = (
    "post-index-change",
    "reference-transaction",
    "pre-auto-gc",
    "post-merge",
    "prepare-commit-msg",
    "post-commit",
)

_answers: ContextVar[dict[object, "bytes | GitError"] | None] = ContextVar("answers", default=None)


class GitError(HippoError):
    """A git command failed. `stderr` is its error output, and `reason` the main line of that."""

    def __init__(self, command: str, reason: str) -> None:
        lines = [line for line in reason.splitlines() if line.startswith(("fatal:", "error:"))]
        self.stderr = reason
        self.reason = (lines or reason.splitlines() or ["no reason given"])[0].split(": ", 1)[-1]
        checker = "fsck" if self.reason.startswith("unable to read") else "status"
        super().__init__(f"git {command} failed: {self.reason}", f"check the repository with `git {checker}`")


class DownloadError(GitError):
    """A partial clone lacks files that a command needs, and git could not download them."""

    def __init__(self, stderr: str, count: int | None = None) -> None:
        from hippo.redact import redact_credentials

        super().__init__("fetch", redact_credentials(stderr).text)
        what = f"{count} of the file versions that are" if count else "a file version that is"
        HippoError.__init__(
            self,
            f"this partial clone lacks {what} needed, and the download failed: {self.reason}",
            "run this again when `git fetch` works, or use a full clone",
        )


def _failure(repo: Repo, args: Sequence[str], stderr: str) -> GitError:
    """Return the error for a command that failed with this output."""
    # git 2.34 says only that it cannot read the object which it failed to download.
    if "from promisor remote" in stderr or ("fatal: unable to read " in stderr and repo.is_partial()):
        return DownloadError(stderr)
    return GitError(_command_name(args), stderr)


def without_hooks(*settings: str) -> dict[str, str]:
    """Return the environment that switches the user's hooks off, for a step that is internal to hippo.

    Any further `key=value` settings apply too, as do those that git passed down to us.
    """
    disabled = (f"hook.{event}.enabled=false" for event in _INCIDENTAL_HOOKS)
    ours = (f"'{each}'" for each in (f"core.hooksPath={os.devnull}", *disabled, *settings))
    return {"GIT_CONFIG_PARAMETERS": " ".join([os.environ.get("GIT_CONFIG_PARAMETERS", ""), *ours]).strip()}


def environment(repo: Repo) -> dict[str, str]:
    """Return the user's environment, naming the repository only where git could not find it from its root."""
    env = unlocated_environment() | dict(repo.locating_variables)
    if repo.index_file != repo.git_dir / "index":
        env["GIT_INDEX_FILE"] = str(repo.index_file)
    return env


def initialise(root: Path, object_format: str = "sha1") -> Repo:
    """Make a repository for hippo's own use, in which none of the user's hooks run."""
    git_dir = root / ".git"
    git_dir.mkdir(parents=True, exist_ok=True)
    repo = Repo(root, git_dir, git_dir, git_dir / "index", None)
    args = ["init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={object_format}"]
    run(repo, *args, env=without_hooks())
    with (git_dir / "config").open("a", encoding="utf-8") as config:
        config.write(f"[core]\n\thooksPath = {os.devnull}\n")
        config.writelines(f'[hook "{event}"]\n\tenabled = false\n' for event in _INCIDENTAL_HOOKS)
    return repo


def _command_name(args: Sequence[str]) -> str:
    """Return the subcommand, which follows git's own options."""
    words = iter(args)
    for word in words:
        if word in ("-c", "-C", "--git-dir"):
            next(words)
        elif not word.startswith("-"):
            return word
    return args[0]


def start(
    repo: Repo,
    args: Sequence[str],
    env: Mapping[str, str] | None,
    stdin: IO[bytes] | int,
    stdout: IO[bytes] | int = subprocess.PIPE,
    stderr: IO[bytes] | int = subprocess.PIPE,
    *,
    new_session: bool = False,
) -> "subprocess.Popen[bytes]":
    """Start git at the root of the work tree, adding our own settings if the command is read-only."""
    base_env = environment(repo)
    if _command_name(args) in _READERS:
        args = [*_READER_OPTIONS, *args]
        base_env |= _READER_ENVIRONMENT
    return subprocess.Popen(
        [git_program(), *args],
        cwd=repo.root,
        env=base_env | dict(env or {}),
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=new_session,
    )


@contextmanager
def stream(
    repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> Iterator[IO[bytes]]:
    """Yield git's output as it comes. The caller reads to the end; a failure is raised after that."""
    import tempfile

    # Only the output is a pipe, so that neither side can block on a full one.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(stdin)
        source.seek(0)
        with start(repo, args, env, source, stderr=errors) as process:
            assert process.stdout
            try:
                yield process.stdout
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise _failure(repo, args, read_back(errors))


@contextmanager
def reusing_answers() -> Iterator[None]:
    """Run each distinct command only once in this block, which must change nothing in any repository."""
    token = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(token)


def run_bytes(repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git and return its output as bytes. Raises GitError if it fails."""
    answers = _answers.get()
    # An environment may name a private index, which can be written even where the repository is not.
    if answers is None or env:
        return _communicate(repo, args, stdin, env)
    key = (repo, args, stdin)
    if key not in answers:
        try:
            answers[key] = _communicate(repo, args, stdin, env)
        except GitError as error:
            answers[key] = error
    if isinstance(answer := answers[key], GitError):
        raise answer
    return answer


def _communicate(repo: Repo, args: Sequence[str], stdin: bytes, env: Mapping[str, str] | None) -> bytes:
    with start(repo, args, env, subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(stdin)
        except BaseException:
            # Asked to end, git removes its lock files.
            process.terminate()
            raise
    if process.returncode:
        raise _failure(repo, args, decode_output(errors))
    return output


def run(repo: Repo, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Run git and return its output as text, without the final newline. Raises GitError if it fails."""
    return decode_output(run_bytes(repo, *args, stdin=stdin.encode("utf-8"), env=env)).removesuffix("\n")


def run_over_network(
    repo: Repo, *args: str, seconds: float, unattended: Mapping[str, str] | None = None
) -> str:
    """Run git as `run` does, but stop it after so long, and do not let it ask for credentials.

    With `unattended`, which adds to its environment, ssh has no terminal to ask on either.
    """
    import tempfile

    from hippo.redact import redact_credentials

    env = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    detached = unattended is not None
    if unattended is not None:
        env |= {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", **unattended}
    # Files, since ssh may outlive git and would hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with start(repo, args, env, subprocess.DEVNULL, output, errors, new_session=detached) as process:
            try:
                process.wait(seconds)
            except subprocess.TimeoutExpired:
                raise GitError(args[0], f"fatal: it did not complete in {seconds:g} seconds") from None
            finally:
                if process.returncode is None:
                    _stop(process, with_group=detached)
        if process.returncode:
            reason = re.sub(r"(?m)^ ! ", "error: ", read_back(errors))
            raise GitError(args[0], redact_credentials(reason).text)
        return read_back(output).removesuffix("\n")


def _stop(process: "subprocess.Popen[bytes]", *, with_group: bool) -> None:
    if with_group and sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
    else:
        process.terminate()


def ask(repo: Repo, *args: str) -> str | None:
    """Run git as `run` does, but return None if it fails."""
    try:
        return run(repo, *args)
    except GitError:
        return None


def decode_output(data: bytes) -> str:
    """Decode bytes as UTF-8, replacing any that are invalid."""
    return data.decode("utf-8", "replace")


def read_back(file: IO[bytes]) -> str:
    """Return all that a process wrote to this file."""
    file.seek(0)
    return decode_output(file.read())


def split(output: IO[bytes], separator: bytes) -> Iterator[bytes]:
    """Yield the pieces between one-byte separators, without holding the whole output."""
    rest = b""
    while chunk := output.read(1 << 16):
        *pieces, rest = (rest + chunk).split(separator)
        yield from pieces
    if rest:
        yield rest
