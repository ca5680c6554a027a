"""Runs the benchmarks behind docs/benchmarks.md, one at a time, and ends with those that failed or were skipped.

FOLDER holds the inputs, each under the name that the table below gives it: clones, retrieval sets and an embedding model.
A benchmark whose input is not there is skipped. Each runs in a scratch home. The exit status is 1 if one failed.
"""

import argparse
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from harness import HIPPO, scratch

HERE = Path(__file__).resolve().parent
HELD_OUT_UNDOS = str(HERE / "undos/held-out.json")
HELD_OUT_PROMPTS = str(HERE / "prompts/held-out.json")


class Input(str):
    """Names a folder inside FOLDER."""


class Benchmark(NamedTuple):
    name: str
    arguments: tuple[str, ...] = ()
    small: tuple[str, ...] = ()
    """The further arguments that --small adds."""
    needs: tuple[str, ...] = ()
    """The inputs that no argument names."""


CURL, CLICK, MODEL = Input("curl"), Input("click"), Input("all-MiniLM-L6-v2")
DOCUMENTS = {"govuk-aws": "docs", "jabref": "docs", "mdBook": "guide/src", "mkdocs": "docs"}

COUNTS = (
    Benchmark("eval"),
    Benchmark("redaction"),
    Benchmark("redaction", tuple(map(Input, ("BookStack", "restic", "cli")))),
    Benchmark("suggestions", ("--specstory", Input("gryag"), Input("focuslab"))),
    Benchmark("commit_kinds", ("held-out", Input(".")), needs=("vitest", "docs", "ec-cube")),
    Benchmark("partial_clone", (CLICK,)),
    *(
        Benchmark("documents", (Input(name), docs, "--subjects", Input("puma")))
        for name, docs in DOCUMENTS.items()
    ),
    Benchmark("conflicts", tuple(map(Input, ("govuk-aws", "hugoDocs", "obsidian-developer-docs")))),
    *(
        Benchmark(
            "history_hooks", (Input(name), "subjects", "symptoms", "chatter", "edits", "reverts", "suspects")
        )
        for name in ("tokio", "puma")
    ),
    *(
        Benchmark("guard", (Input(name),), ("--fixes", "5", "--commits", "20"))
        for name in ("starlight", "joanie", "mybatis-plus")
    ),
    *(
        Benchmark("real_undos", (Input(name), HELD_OUT_UNDOS))
        for name in ("curl", "caddy", "vite", "pytest", "urllib3", "hutool", "les-emplois")
    ),
)
# These need a machine that does nothing else.
TIMES = (
    *(Benchmark("retrieval", (Input(name), MODEL)) for name in ("locomo", "curl-links")),
    Benchmark("prompt_hook", (CURL, HELD_OUT_PROMPTS)),
    Benchmark("history_hooks", (CURL, "speed")),
    Benchmark("recall_speed", (CLICK,)),
    Benchmark("silent_hook", (CLICK,)),
    Benchmark("served_recall", (CLICK,)),
    Benchmark("new_clone", (CLICK,), ("--notes", "500")),
    Benchmark("first_index", (CURL,)),
    Benchmark("check_speed", (CURL,)),
    *(Benchmark("cold_check", (Input(name),), ("--commits", "1")) for name in ("curl", "redis")),
    Benchmark("dream_speed", (CLICK,)),
    Benchmark("server_load", (CLICK,), ("10",)),
    Benchmark("ingest_speed", (CURL, "200")),
    Benchmark("ledger_speed", (), ("--events", "2000")),
    Benchmark("scale", (CURL,), ("--notes", "500", "--turns", "5000")),
)
BENCHMARKS = (*COUNTS, *TIMES)


def command_for(benchmark: Benchmark, folder: Path, *, small: bool) -> list[str]:
    name = benchmark.name
    program = [HIPPO, name] if name == "eval" else [sys.executable, "-u", str(HERE / f"{name}.py")]
    arguments = [str(folder / each) if isinstance(each, Input) else each for each in benchmark.arguments]
    return [*program, *arguments, *(benchmark.small if small else ())]


def passes(command: list[str]) -> bool:
    print(f"\n$ {shlex.join(command)}", flush=True)
    started = time.monotonic()
    with scratch() as home:
        status = subprocess.run(command, cwd=home, check=False).returncode
    print(f"({time.monotonic() - started:.0f} s)", flush=True)
    return status == 0


def main(folder: Path, only: list[str] | None, *, small: bool) -> int:
    ran, failed, skipped = 0, [], []
    for benchmark in (each for each in BENCHMARKS if not only or each.name in only):
        inputs = [*benchmark.needs, *(each for each in benchmark.arguments if isinstance(each, Input))]
        if missing := [each for each in inputs if not (folder / each).is_dir()]:
            skipped.append(f"{benchmark.name}, for lack of {' and '.join(missing)}")
            continue
        ran += 1
        if not passes(command := command_for(benchmark, folder, small=small)):
            failed.append(shlex.join(command))
    print(f"\n{ran} run, {len(failed)} failed, {len(skipped)} skipped")
    for line in skipped:
        print(f"skipped: {line}")
    for line in failed:
        print(f"failed: {line}")
    return 1 if failed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=list(dict.fromkeys(each.name for each in BENCHMARKS)))
    parser.add_argument("--small", action="store_true", help="shrink the long ones, to see that all work")
    given = parser.parse_args()
    if not given.folder.is_dir():
        parser.error(f"{given.folder} is not a folder")
    sys.exit(main(given.folder.resolve(), given.only, small=given.small))
