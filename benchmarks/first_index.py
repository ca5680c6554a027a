"""The first index of a history, and the first `hippo learn`, against `git log --name-only`.

Usage: python benchmarks/first_index.py REPO
"""

import shutil
import sys
from pathlib import Path

from harness import HIPPO, clone, cost, git, median_seconds, scratch


def main(source: Path) -> None:
    with scratch() as home:
        repo = clone(source, home)
        print(f"{git(repo, 'rev-list', '--count', 'HEAD')} commits")
        commands = {
            "git log --name-only": ["git", "log", "--name-only"],
            "first index": [HIPPO, "recall", "x"],
        }
        commands["first index and learn"] = [HIPPO, "learn", "--dry-run"]
        costs = {name: [] for name in commands}
        for _ in range(3):
            for name, command in commands.items():
                shutil.rmtree(repo / ".git/hippo", ignore_errors=True)
                costs[name].append(cost(command, repo))
        baseline = median_seconds(costs["git log --name-only"])
        for name, runs in costs.items():
            seconds, peak = median_seconds(runs), max(run.megabytes for run in runs)
            print(f"{name}: {seconds:.1f} s, {seconds / baseline:.1f}x, {peak:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
