"""Reruns every benchmark, one at a time, and ends with those that failed or were skipped for lack of an input.

Each runs in a scratch home and on its own clones. The exit status is 1 if one failed.
"""

import argparse
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import HIPPO, scratch

HERE = Path(__file__).resolve().parent
PROMPTS, UNDOS = (tuple(map(str, sorted(HERE.glob(f"{folder}/*.json")))) for folder in ("prompts", "undos"))


class Benchmark(NamedTuple):
    name: str
    needs: str = ""
    """The option that gives its first argument."""
    arguments: tuple[str, ...] = ()
    small: tuple[str, ...] | None = None
    """In their place, with --small."""
    once: bool = False
    """A history is only its raw material, so the first will do."""


BENCHMARKS = (
    # These count, and do not mind a busy machine.
    Benchmark("eval"),
    Benchmark("redaction"),
    Benchmark("redaction", "repo"),
    Benchmark("retrieval", "set"),
    Benchmark("partial_clone", "repo"),
    Benchmark("guard", "repo", small=("--fixes", "5", "--commits", "20")),
    Benchmark("real_undos", "repo", UNDOS),
    Benchmark("conflicts", "repo"),
    # These take times too.
    Benchmark("history_hooks", "repo", small=("suspects", "speed")),
    Benchmark("prompt_hook", "repo", PROMPTS, PROMPTS[:1], once=True),
    Benchmark("dream_speed", "repo"),
    Benchmark("recall_speed", "repo"),
    Benchmark("silent_hook", "repo", once=True),
    Benchmark("served_recall", "repo", once=True),
    Benchmark("new_clone", "repo", small=("--notes", "500"), once=True),
    Benchmark("first_index", "repo"),
    Benchmark("check_speed", "repo"),
    Benchmark("cold_check", "repo"),
    Benchmark("scale", "repo", small=("--notes", "500", "--turns", "5000"), once=True),
    Benchmark("server_load", "repo", small=("10",), once=True),
    Benchmark("ingest_speed", "repo", small=("20",), once=True),
    Benchmark("ledger_speed", small=("--events", "2000")),
    Benchmark("dream_speed", "repo", ("10000",), ("100",), once=True),
)


def commands(benchmark: Benchmark, given: argparse.Namespace) -> Iterator[list[str]]:
    name, needs = benchmark.name, benchmark.needs
    program = [HIPPO, name] if name == "eval" else [sys.executable, "-u", str(HERE / f"{name}.py")]
    rest = [*((given.small and benchmark.small) or benchmark.arguments)]
    rest += [given.model] if name == "retrieval" and given.model else []
    inputs = [[path] for path in getattr(given, needs)] if needs else [[]]
    for first in inputs[:1] if benchmark.once else inputs:
        yield [*program, *first, *rest]


def passes(command: list[str]) -> bool:
    print(f"\n$ {shlex.join(command)}", flush=True)
    started = time.monotonic()
    with scratch() as home:
        status = subprocess.run(command, cwd=home, check=False).returncode
    print(f"({time.monotonic() - started:.0f} s)", flush=True)
    return status == 0


def main(given: argparse.Namespace) -> int:
    ran, failed, skipped = 0, list[str](), dict[str, str]()
    for benchmark in (each for each in BENCHMARKS if not given.only or each.name in given.only):
        planned = list(commands(benchmark, given))
        if not planned:
            skipped[benchmark.name] = benchmark.needs
        elif benchmark.name == "retrieval" and not given.model:
            skipped["retrieval by meaning"] = "model"
        ran += len(planned)
        failed += [shlex.join(command) for command in planned if not passes(command)]
    print(f"\n{ran} run, {len(failed)} failed, {len(skipped)} skipped")
    for option in dict.fromkeys(skipped.values()):
        print(f"skipped for lack of --{option}: {', '.join(n for n in skipped if skipped[n] == option)}")
    for command in failed:
        print(f"failed: {command}")
    return 1 if failed else 0


def folder(typed: str) -> str:
    if not Path(typed).is_dir():
        raise argparse.ArgumentTypeError(f"{typed} is not a folder")
    return str(Path(typed).resolve())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    folders = {"type": folder, "nargs": "+", "action": "extend", "default": [], "metavar": "FOLDER"}
    parser.add_argument("--repo", **folders, help="clones of real repositories, the largest first")
    parser.add_argument("--set", **folders, help="retrieval sets, each with corpus.jsonl and queries.jsonl")
    parser.add_argument("--model", type=folder, metavar="FOLDER", help="an embedding model")
    parser.add_argument("--only", nargs="+", choices=list(dict.fromkeys(each.name for each in BENCHMARKS)))
    parser.add_argument("--small", action="store_true", help="shrink the long ones, to see that all work")
    sys.exit(main(parser.parse_args()))
