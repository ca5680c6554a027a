"""The ledger's commands and the hooks at 100,000 committed events, against the import floor.

Usage: python benchmarks/ledger_speed.py [EVENTS]
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import count, islice
from pathlib import Path

from harness import FLOOR, HIPPO, cost, git, history_of, median_seconds, scratch

from hippo import Brain, times
from hippo.ledger.events import Event, event_text, new_event

DAYS, NOTES, RUNS = 1000, 300, 15
AREAS = ("refund", "invoice", "search", "login", "export", "webhook", "cart", "coupon", "ledger", "upload")
PARTS = ("retries", "timeouts", "paging", "cache", "permissions", "migration", "metrics", "validation")
KINDS = ("impl", "bug-hunt", "review", "docs", "tests", "research")
EXECUTORS = ("codex/large/high", "codex/small/low", "claude/large/high", "claude/small/medium")
PROMPT = "why do refund retries run twice under load?"

# Takes an event's type, subject, source and own keys.
Story = Callable[[str, str, str, dict[str, object]], Event]


def delegation(say: Story, rng: random.Random, name: str, task: str, topic: str) -> None:
    keys = {"kind": rng.choice(KINDS), "exec": rng.choice(EXECUTORS), "scope": f"Rework {topic}, with tests"}
    began = {"dispatch": say("dispatch", name, "wrapper", {**keys, "task": task}).id}
    if rng.random() < 0.3:
        say("outcome", name, "executor", {**began, "result": "accepted", "note": "All tests pass"})
    say("dispatch-ended", name, "wrapper", {**began, "exit": 0, "seconds": 400, "tokens": 90_000})
    if rng.random() > 0.005:
        (result,) = rng.choices(("accepted", "revised", "refuted", "no-go", "lost"), (70, 18, 7, 3, 2))
        cause = {} if result == "accepted" else {"attr": rng.choice(("work", "work", "brief", "harness"))}
        say("outcome", name, rng.choice(("cli", "clerk")), {**began, "result": result, **cause})


def upkeep(say: Story, rng: random.Random, n: int) -> None:
    """The events about notes, which share the ledger."""
    note = f"n{rng.randrange(NOTES)}"
    if n % 3 == 0:
        say("rating", note, "cli", {"occasion": f"{n:012x}", rng.choice(("good", "good", "bad")): "1"})
    if n % 10 == 0:
        used = dict.fromkeys((f"n{each}" for each in rng.sample(range(NOTES), 15)), times.iso(times.now()))
        say("used", "notes", "cli", {"notes": used})
    if n % 40 == 0:
        say("prediction", f"p{n}", "cli", {"class": "fix", "text": "Hours to fix", "estimate": "3"})
        say("prediction-closed", f"p{n}", "cli", {"actual": "4"})
    if n % 100 == 0:
        say("tombstone", f"gone{n}", "cli", {"fingerprints": [f"text:{n:016x}"]})
    if n % 500 == 0:
        say("tombstone-lifted", f"gone{n}", "cli", {})
        settled = {"action": "weaken", "kept": note, "lost_text": f"text:{n + 1:016x}"}
        say("resolution", f"conflict:{n:016x}", "cli", settled)


def one_task(say: Story, rng: random.Random, n: int, earlier: Sequence[str], base: str, left: int) -> str:
    """With all that happens around it. `left` is the number of events still to come."""
    topic = f"{rng.choice(AREAS)} {rng.choice(PARTS)}"
    task = f"{rng.choice(('feat', 'fix', 'chore'))}/{topic.replace(' ', '-')}-{n}"
    deps = {"deps": rng.sample(earlier[-20:], 2)} if n > 20 and rng.random() < 0.3 else {}
    say("task", task, "cli", {"title": f"Make {topic} hold up under load", **deps})
    if n % 50 and rng.random() < (0.5 if left < 2000 else 0.005):
        return task
    say("task-set", task, "cli", {"status": "active"})
    for attempt in range(rng.choice((0, 1, 1, 2))):
        delegation(say, rng, f"d{n}-{attempt}", task, topic)
    if n % 5 == 0:
        say("review", f"r{n}", "cli", {"base": base, "where": f"pull request {n}", "findings": n % 7})
        addressed = "full" if rng.random() > 0.01 else "partial"
        say("review-status", f"r{n}", "cli", {"addressed": addressed, "commit": base})
    if n % 50 == 0:
        rule = {"text": f"Ask before changing {topic}", "lifetime": rng.choice(("phase", "durable"))}
        say("directive", f"rule-{n}", "cli", rule)
        if n >= 12 * 50:
            say("directive-withdrawn", f"rule-{n - 12 * 50}", "cli", {})
    upkeep(say, rng, n)
    say("task-set", task, "cli", {"status": "done" if rng.random() > 0.08 else "dropped"})
    return task


def build(repo: Path, total: int) -> None:
    (base,) = history_of(["Start"], repo)
    git(repo, "config", "gc.auto", "0")
    cost([HIPPO, "init"], repo)
    rng, events, tasks, end = random.Random(8), list[Event](), list[str](), times.now()

    def say(kind: str, subject: str, source: str, data: dict[str, object]) -> Event:
        at = end - timedelta(days=DAYS) * (1 - len(events) / total)
        events.append(
            new_event(kind, subject, data, by=f"Dev {len(tasks) % 8}", now=at, seen=(), source=source)
        )
        return events[-1]

    while len(events) < total:
        tasks.append(one_task(say, rng, len(tasks), tasks, base, total - len(events)))
    for event in events[:total]:
        (repo / event.path).parent.mkdir(parents=True, exist_ok=True)
        (repo / event.path).write_text(event_text(event), encoding="utf-8")
    for n in range(NOTES):
        topic = f"{AREAS[n % len(AREAS)]} {rng.choice(PARTS)}"
        text = f"---\nid: n{n}\ncreated: {times.iso(end)}\n---\n# Service {n} owns part of {topic}\n"
        (repo / f".hippo/notes/note-{n}.md").write_text(text, encoding="utf-8")
    # Files as young as git's own index would be read again by every `git status`.
    time.sleep(2.1)
    git(repo, "-c", "core.bigFileThreshold=1", "add", ".")
    git(repo, "commit", "--quiet", "-m", "Work for years")


def payloads(repo: Path) -> Iterator[Path]:
    """Each for a new session, which is the costliest: it has been given nothing."""
    for n in count():
        path = repo.parent / "payload.json"
        path.write_text(json.dumps({"session_id": f"s{n}", "cwd": str(repo), "prompt": PROMPT}))
        yield path


def compare(repo: Path) -> None:
    inputs, names = payloads(repo), (f"feat/new-{n}" for n in count())
    hook = {name: [HIPPO, "hook", name] for name in ("session-start", "prompt")}

    def report(cases: dict[str, Callable[[], list[str]]]) -> None:
        pairs: dict[str, list] = {label: [] for label in cases}
        for _ in range(RUNS):
            for label, command in cases.items():
                pairs[label].append((cost(FLOOR, repo), cost(command(), repo, stdin=next(inputs))))
        for label, measured in pairs.items():
            floor, seconds = (median_seconds(side) for side in zip(*measured, strict=True))
            print(
                f"{label}: {seconds * 1000:.0f} ms, {seconds / floor:.2f}x the floor of {floor * 1000:.0f} ms"
            )

    reads = {name: [HIPPO, name] for name in ("task", "prior", "status", "log")}
    report({label: command.copy for label, command in (reads | hook).items()})
    report(
        {
            "task add": lambda: [HIPPO, "task", "add", next(names), "--title", "One more"],
            "task, after a write": reads["task"].copy,
        }
    )


def cold_hooks(repo: Path, name: str) -> None:
    """Runs the hook until it answers, starting with no index."""
    for path in (repo / ".git/hippo").glob("records.sqlite*"):
        path.unlink()
    spans = []
    for payload in islice(payloads(repo), 100):
        started = time.perf_counter()
        done = subprocess.run(
            [HIPPO, "hook", name], input=payload.read_bytes(), capture_output=True, check=True
        )
        spans.append(time.perf_counter() - started)
        if b"Ask before changing" in done.stdout:
            print(f"{name}, with no index: answers at run {len(spans)}; the longest takes {max(spans):.2f} s")
            return
    sys.exit(f"{name} never answers")


def main(total: int = 100_000) -> None:
    with scratch() as home:
        build(repo := home / "shop", total)
        floor, first = median_seconds(cost(FLOOR, repo) for _ in range(5)), cost([HIPPO, "task"], repo)
        size = sum(path.stat().st_size for path in (repo / ".git/hippo").glob("records.sqlite*")) / (1 << 20)
        print(
            f"first index: {first.seconds:.1f} s, {first.seconds / floor:.0f}x the floor, "
            f"in {first.megabytes:.0f} MB; {size:.0f} MB on disk"
        )
        status = Brain.open(repo).status()
        if faults := [each for each in status.warnings if "is skipped" in each]:
            sys.exit(faults[0])
        print(
            f"{status.events:,} events; open: {status.open_tasks} tasks, {len(status.directives)} directives, "
            f"{status.open_delegations} delegations, {status.open_reviews} reviews"
        )
        compare(repo)
        cold_hooks(repo, "session-start")
        print(f"load average: {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
