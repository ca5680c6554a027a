"""What the benchmarks share: a scratch home, throwaway repositories, and whole-process timing."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

HIPPO = str(Path(sysconfig.get_path("scripts"), "hippo"))
FLOOR = [sys.executable, "-c", "import click, sqlite3"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, which is also the home of this process and its children from now on."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path)
        Path(folder, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        yield Path(folder)


def git(repo: Path, *args: str, stdin: bytes = b"") -> str:
    done = subprocess.run(["git", *args], cwd=repo, input=stdin, capture_output=True, check=True)
    return done.stdout.decode("utf-8", "replace").rstrip("\n")


def clone(source: Path, folder: Path) -> Path:
    git(folder, "clone", "--quiet", str(source.resolve()), source.resolve().name)
    return folder / source.resolve().name


def history_of(messages: Iterable[str], repo: Path) -> list[str]:
    """Makes a repository of empty commits, and returns their ids in order."""
    repo.mkdir()
    git(repo, "init", "--quiet", "-b", "main")
    stream = b"".join(
        b"commit refs/heads/main\ncommitter B <b@example.com> %d +0000\ndata %d\n%s\n"
        % (1_600_000_000 + n, len(data), data)
        for n, data in enumerate(message.encode() for message in messages)
    )
    git(repo, "fast-import", "--quiet", stdin=stream)
    return git(repo, "rev-list", "--reverse", "HEAD").split()


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def claude_line(session: str, cwd: Path, when: str, role: str, content: object, **more: object) -> str:
    """One record of a Claude Code transcript, with the envelope that the real program writes."""
    ids = {"uuid": str(uuid.uuid4()), "parentUuid": str(uuid.uuid4()), "sessionId": session}
    place = {"cwd": str(cwd), "gitBranch": "main", "isSidechain": False, "version": "2.1.358"}
    message: dict[str, object] = {"role": role, "content": content}
    if role == "assistant":
        usage = {"input_tokens": 12, "cache_read_input_tokens": 9000, "output_tokens": 80}
        message |= {"id": f"msg_{uuid.uuid4().hex}", "model": "model", "usage": usage}
    return json.dumps({"type": role, "timestamp": when, **ids, **place, "message": message, **more}) + "\n"


def cost(command: Sequence[str], cwd: Path, allowed: Sequence[int] = (0,), stdin: Path | None = None) -> Cost:
    """Wall time, and the peak memory of the largest process among the command and its children."""
    with open(stdin or os.devnull, "rb") as source:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in allowed:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def median_seconds(costs: Iterable[Cost]) -> float:
    return statistics.median(each.seconds for each in costs)
