"""Time and peak memory of everyday commands at 100,000 notes and 1,000,000 turns, and at a tenth of each.

Notes, prompts and replies are made of REPO's commit messages, and tool output of its files. Its history is searched too.
Usage: python benchmarks/scale.py REPO [--notes N] [--turns N] [--keep FOLDER]
"""

import argparse
import json
import random
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from harness import (
    HIPPO,
    SETTLING_SECONDS,
    Case,
    against_floor,
    apart,
    claude_line,
    clone,
    commit_brain,
    cost,
    git,
    hook,
    scratch,
)

RUNS = 7
SESSION_TURNS, SESSIONS_A_DAY, CALLS_A_PROMPT = 500, 10, 4
PULLED = 50
QUESTION = "why does the request fail when the file has no data"


class Material:
    def __init__(self, repo: Path, seed: int = 0, depth: int = 40_000) -> None:
        self.repo, self.dice = repo, random.Random(seed)
        listed = git(repo, "log", "-z", "--no-merges", f"-{depth}", "--format=%B").strip("\0").split("\0")
        self.messages = [message for message in listed if "\n\n" in message.strip()]
        names = git(repo, "ls-files", "-z", "--", ":!.hippo").split("\0")
        self.names = [name for name in names if (repo / name).is_file()]

    def message(self) -> str:
        """One commit's title over another's body, so that there are more than the history has."""
        one, other = self.dice.choices(self.messages, k=2)
        return one.partition("\n")[0] + "\n" + other.partition("\n")[2]

    def write_note(self, name: str) -> None:
        """All have a date and a tag, one in four cites a file, and one in five is a mined lesson."""
        dice, keys = self.dice, dict[str, object](id=name)
        keys["created"] = f"{datetime.now(UTC) - timedelta(days=dice.uniform(0, 1000)):%FT%TZ}"
        keys["tags"] = [f"t{dice.randrange(30)}"]
        if dice.random() < 0.25:
            keys["files"] = [dice.choice(self.names)]
        if dice.random() < 0.2:
            keys["commits"], keys["fingerprints"] = [dice.randbytes(20).hex()], [f"patch:{name}"]
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        path = self.repo / f".hippo/notes/note-{name}.md"
        path.write_text(f"---\n{lines}---\n# {self.message()}\n", encoding="utf-8")

    def turns(self) -> Iterator[tuple[str, object]]:
        """Each one's role and content."""
        while True:
            yield "user", self.message()
            for name in self.dice.sample(self.names, CALLS_A_PROMPT):
                call, path = f"toolu_{self.dice.randbytes(12).hex()}", self.repo / name
                with path.open("rb") as file:
                    file.seek(self.dice.randrange(path.stat().st_size // 2 + 1))
                    output = file.read(self.dice.randrange(100, 1500)).decode("utf-8", "replace")
                asked = {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": str(path)}}
                yield "assistant", [asked]
                yield "user", [{"type": "tool_result", "tool_use_id": call, "content": output}]
            yield "assistant", [{"type": "text", "text": self.message()}]

    def write_session(self, name: str, end: datetime) -> None:
        path = Path.home() / f".claude/projects/project/{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for left, (role, content) in zip(range(SESSION_TURNS, 0, -1), self.turns(), strict=False):
                file.write(
                    claude_line(name, self.repo, f"{end - timedelta(seconds=left):%FT%TZ}", role, content)
                )


def build(source: Path, home: Path, notes: int, turns: int) -> None:
    repo = clone(source, home)
    git(repo, "config", "gc.auto", "0")
    cost([HIPPO, "init"], repo)
    material = Material(repo)
    for n in range(notes):
        material.write_note(f"n{n}")
    for n in range(turns // SESSION_TURNS):
        material.write_session(f"session-{n}", datetime.now(UTC) - timedelta(days=n / SESSIONS_A_DAY))
    commit_brain(repo)


def pull(repo: Path) -> None:
    """What a pull leaves: new notes, and a new commit."""
    material = Material(repo, time.time_ns(), 2000)
    for _ in range(PULLED):
        material.write_note(f"p{material.dice.randbytes(6).hex()}")
    commit_brain(repo)


def work_on(repo: Path) -> None:
    Material(repo, time.time_ns(), 2000).write_session(f"new-{time.time_ns()}", datetime.now(UTC))


def subject(repo: Path) -> tuple[str, str]:
    """The title of a typical commit, and a file that it changed."""
    for skipped in count(500):
        shown = git(repo, "log", "-1", f"--skip={skipped}", "--no-merges", "--format=%s", "--name-only")
        title, *paths = filter(None, shown.split("\n"))
        if len(title.split()) > 5 and paths and (repo / paths[0]).is_file():
            break
    return title, paths[0]


def with_notes(repo: Path) -> None:
    title, path = subject(repo)
    recall, prompt = Case(["recall", "--", title]), hook("prompt", repo, title)
    # The history has benchmarks of its own, so its indexes are built beforehand.
    cost([HIPPO, "context", "--task", title], repo)
    for file in repo.glob(".git/hippo/records.sqlite*"):
        file.unlink()
    first = {"first index": Case(["context"]), "first recall": recall}
    against_floor(first, repo, 1)
    print(f"indexes on disk: {megabytes(repo / '.git/hippo', 'records')}")
    reads = {"recall": recall, "context": Case(["context", "--task", title]), "prompt hook": prompt}
    against_floor({**reads, "start hook": hook("session-start", repo)}, repo, RUNS)
    with (repo / path).open("a", encoding="utf-8") as file:
        file.write("\nOne more line.\n")
    git(repo, "add", path)
    cost([HIPPO, "check", "--staged"], repo)
    against_floor({"check --staged": Case(["check", "--staged"])}, repo, RUNS)
    git(repo, "checkout", "--quiet", "HEAD", "--", path)
    # A real commit message can hold an example password, which doctor reports.
    doctor = Case(["doctor"], allowed=(0, 1))
    against_floor(
        {**{name: Case([name]) for name in ("status", "notes", "conflicts")}, "doctor": doctor}, repo, 3
    )
    against_floor({"dashboard": Case(["dashboard", "--out", str(repo.parent / "page.html")])}, repo, 1)
    changes = {
        "remember": Case(["remember", "The job {n} is retried three times"]),
        f"recall after a pull of {PULLED} notes": recall._replace(before=lambda: apart(pull, repo)),
        "prompt hook after such a pull": prompt._replace(before=lambda: apart(pull, repo)),
    }
    against_floor(changes, repo, 3)


def with_turns(repo: Path) -> None:
    title, _ = subject(repo)
    home = repo.parent
    for file in home.glob(".hippo/index.sqlite*"):
        file.unlink()
    git(repo, "clean", "--quiet", "-fd", ".hippo/sessions")
    shutil.rmtree(repo / ".git/hippo", ignore_errors=True)
    against_floor({"first ingest": Case(["ingest"])}, repo, 1)
    size = sum(file.stat().st_size for file in home.glob(".claude/projects/*/*")) / 1e6
    print(f"transcripts: {size:.0f} MB; on disk: {megabytes(home / '.hippo', 'index')}")
    time.sleep(SETTLING_SECONDS)
    cost([HIPPO, "status"], repo)
    cost([HIPPO, "context", "--task", title], repo)
    cases = {
        "ingest with nothing new": Case(["ingest"]),
        "recall in sessions": Case(["recall", "--in", "sessions", "--", title]),
        "recall of a question in common words": Case(["recall", "--in", "sessions", QUESTION]),
        "start hook": hook("session-start", repo),
        "fleet": Case(["fleet"]),
        "show day": Case(["show", "day"]),
        "ingest of one new session": Case(["ingest"], before=lambda: apart(work_on, repo)),
    }
    against_floor(cases, repo, RUNS)
    against_floor({"doctor": Case(["doctor"])}, repo, 3)


def megabytes(folder: Path, *names: str) -> str:
    sizes = {name: sum(file.stat().st_size for file in folder.glob(f"{name}.sqlite*")) for name in names}
    return ", ".join(f"{name}.sqlite {size / 1e6:.0f} MB" for name, size in sizes.items())


def main(source: Path, notes: int, turns: int, kept: Path | None) -> None:
    for label, sizes, timing in (
        *((f"{n}-notes", (n, 0), with_notes) for n in (notes // 10, notes)),
        *((f"{n}-turns", (0, n), with_turns) for n in (turns // 10, turns)),
    ):
        if any(sizes):
            print(f"{max(sizes):,} {label.partition('-')[2]}", flush=True)
            with scratch(kept and kept / label) as home:
                if not (home / source.name).exists():
                    apart(build, source, home, *sizes)
                timing(home / source.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repo", type=Path)
    parser.add_argument("--notes", type=int, default=100_000, help="0 leaves that part out")
    parser.add_argument("--turns", type=int, default=1_000_000, help="0 leaves that part out")
    parser.add_argument("--keep", type=Path, help="build the brains in this folder, or use those that it has")
    given = parser.parse_args()
    main(given.repo.resolve(), given.notes, given.turns, given.keep)
