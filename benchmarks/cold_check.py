"""`hippo check --range` of one commit in a clone that has no index, as in CI, against `git log --name-only`.

Usage: python benchmarks/cold_check.py REPO [--commits N] [--compare N]

It times the latest commits that change source, each as a whole process. With `--compare`, it instead sets the
findings beside those of a clone with every index, on N each of: commits spread over the history, its reverts
with their messages taken away, and its fixes reversed on HEAD where they still apply.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from harness import HIPPO, clone, cost, git, scratch

from hippo.history.format.roles import Role, main_role


def commits(repo: Path, *options: str) -> list[str]:
    return git(repo, "rev-list", "--no-merges", "--min-parents=1", *options, "HEAD").split()


def changes_source(repo: Path, sha: str) -> bool:
    return main_role(git(repo, "diff", "--name-only", f"{sha}~", sha).splitlines()) is Role.CODE


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def measure(repo: Path, count: int) -> None:
    wall, cpu, peak = [], [], 0.0
    for sha in islice((sha for sha in commits(repo) if changes_source(repo, sha)), count):
        shutil.rmtree(repo / ".git" / "hippo", ignore_errors=True)
        started = cpu_seconds()
        floor = cost(["git", "log", "--name-only"], repo)
        between = cpu_seconds()
        check = cost([HIPPO, "check", "--range", f"{sha}~..{sha}"], repo, allowed=(0, 1))
        wall.append(check.seconds / floor.seconds)
        cpu.append((cpu_seconds() - between) / (between - started))
        peak = max(peak, check.megabytes)
        print(f"{sha[:12]}: {check.seconds:.1f} s, {wall[-1]:.1f}x; {cpu[-1]:.1f}x by CPU time", flush=True)
    print(
        f"median {statistics.median(wall):.1f}x `git log --name-only` ({statistics.median(cpu):.1f}x by CPU time), "
        f"slowest {max(wall):.1f}x; {peak:.0f} MB"
    )


def shuffled(shas: list[str]) -> list[str]:
    return random.Random(0).sample(shas, len(shas))


def unexplained_reverts(repo: Path) -> Iterator[str]:
    for sha in shuffled(commits(repo, "-i", "--grep=^revert")):
        yield git(repo, "commit-tree", "-p", f"{sha}~", "-m", "Tidy up", f"{sha}^{{tree}}")


def reversed_fixes(repo: Path) -> Iterator[str]:
    for sha in shuffled(commits(repo, "-i", "--grep=fix")):
        # Changelogs and documents would seldom apply.
        paths = [
            path
            for path in git(repo, "diff", "--name-only", f"{sha}~", sha).splitlines()
            if main_role([path])
        ]
        patch = git(repo, "diff", sha, f"{sha}~", "--", *paths) if paths else ""
        git(repo, "read-tree", "HEAD")
        with suppress(subprocess.CalledProcessError):
            git(repo, "apply", "--cached", stdin=f"{patch}\n".encode())
            yield git(repo, "commit-tree", "-p", "HEAD", "-m", "Tidy up", git(repo, "write-tree"))


def findings(repo: Path, sha: str) -> list[dict[str, object]]:
    command = [HIPPO, "check", "--json", "--range", f"{sha}~..{sha}"]
    return json.loads(subprocess.run(command, cwd=repo, capture_output=True, check=False).stdout)["findings"]


def compare(cold: Path, count: int) -> None:
    warm = cold.with_name("warm")
    git(cold, "clone", "--quiet", "--shared", ".", str(warm))
    cost([HIPPO, "init"], warm)
    cost([HIPPO, "hooks", "install", "--git"], warm)
    samples = {
        "commits": shuffled(commits(cold)),
        "reverts": unexplained_reverts(cold),
        "reversed fixes": reversed_fixes(cold),
    }
    for label, shas in samples.items():
        pairs = {sha: (findings(warm, sha), findings(cold, sha)) for sha in islice(shas, count)}
        differing = {sha: pair for sha, pair in pairs.items() if pair[0] != pair[1]}
        undos = sum(each["severity"] != "notice" for found, _ in pairs.values() for each in found)
        print(
            f"{label}: {len(pairs) - len(differing)} of {len(pairs)} equal, with {undos} errors and warnings"
        )
        for sha, (expected, got) in differing.items():
            print(
                f"  on {git(cold, 'rev-parse', f'{sha}~')}, tree {git(cold, 'rev-parse', f'{sha}^{{tree}}')}"
            )
            print(f"    warm only: {[each for each in expected if each not in got]}")
            print(f"    cold only: {[each for each in got if each not in expected]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("repo", type=Path)
    parser.add_argument("--commits", type=int, default=7)
    parser.add_argument("--compare", type=int)
    options = parser.parse_args()
    with scratch() as home:
        copy = clone(options.repo, home)
        # hippo would take a copy of a partial clone for one, and skip the search for renames, which is slow.
        for marker in copy.glob(".git/objects/pack/*.promisor"):
            marker.unlink()
        print(f"{git(copy, 'rev-list', '--count', 'HEAD')} commits")
        if options.compare:
            compare(copy, options.compare)
        else:
            measure(copy, options.commits)
