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
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

HIPPO = str(Path(sysconfig.get_path("scripts"), "hippo"))
FLOOR = [sys.executable, "-c", "import click, sqlite3"]
# Files younger than this are read again by every command.
SETTLING_SECONDS = 2.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Case(NamedTuple):
    arguments: Sequence[str]
    """hippo's. `{n}` becomes a word that is new at each run, here and in `stdin`."""
    stdin: str = ""
    before: Callable[[], object] = tuple
    """Not timed."""
    allowed: Sequence[int] = (0,)
    """The exit statuses that are no failure."""


@contextmanager
def scratch(kept: Path | None = None) -> Iterator[Path]:
    """A folder, temporary unless it is `kept`, which is also the home of this process and its children from now on."""
    # A hook's background process may still be writing an index at the end.
    place = (
        nullcontext(str(kept.resolve())) if kept else tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    )
    with place as folder:
        os.makedirs(folder, exist_ok=True)
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path)
        Path(folder, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        yield Path(folder)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In another process. A command's peak memory starts at its parent's, so this one has to stay small."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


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


def commit_brain(repo: Path) -> None:
    # Files as young as git's own index would be read again by every `git status`.
    time.sleep(SETTLING_SECONDS)
    git(repo, "-c", "core.bigFileThreshold=1", "add", ".hippo")
    git(repo, "commit", "--quiet", "-m", "Add to the brain")


def hook(event: str, repo: Path, prompt: str = "") -> Case:
    """For a new session, which is the costliest: it has been given nothing."""
    return Case(["hook", event], json.dumps({"session_id": "{n}", "cwd": str(repo), "prompt": prompt}))


def measure(case: Case, repo: Path) -> tuple[Cost, Cost]:
    """The floor's cost, and the case's."""
    case.before()
    word, stdin = uuid.uuid4().hex[:8], repo.parent / "stdin"
    stdin.write_text(case.stdin.replace("{n}", word), encoding="utf-8")
    command = [HIPPO, *(each.replace("{n}", word) for each in case.arguments)]
    return cost(FLOOR, repo), cost(command, repo, case.allowed, stdin)


def against_floor(cases: Mapping[str, Case], repo: Path, runs: int) -> None:
    """Prints each case's median time and its peak memory. The floor runs before every run of a case."""
    for label, case in cases.items():
        floors, costs = zip(*(measure(case, repo) for _ in range(runs)), strict=True)
        floor, seconds = median_seconds(floors), median_seconds(costs)
        print(
            f"{label}: {seconds:.2f} s, {seconds / floor:.1f}x the floor of {floor * 1000:.0f} ms; "
            f"{max(each.megabytes for each in costs):.0f} MB",
            flush=True,
        )
