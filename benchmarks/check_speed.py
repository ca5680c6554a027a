"""`hippo check --staged` as a whole process, against the import floor, on each of the latest 100 commits.

Each commit is staged on its parent, with 25 lessons in the brain. The parent is new to the index, as it
is when someone commits twice in a row.
Usage: python benchmarks/check_speed.py REPO
"""

import sys
import time
from pathlib import Path

from harness import FLOOR, HIPPO, clone, cost, git, median_seconds, scratch


def main(source: Path) -> None:
    with scratch() as home:
        repo = clone(source, home)
        print(f"{git(repo, 'rev-list', '--count', 'HEAD')} commits")
        shas = git(repo, "rev-list", "--first-parent", "--reverse", "-100", "HEAD").split()
        git(repo, "checkout", "--quiet", f"{shas[0]}~")
        cost([HIPPO, "learn"], repo)
        first = cost([HIPPO, "hooks", "install", "--git"], repo)
        time.sleep(2.1)  # Notes younger than this are read again by every command.
        floors, checks = [], {}
        for sha in shas:
            git(repo, "checkout", "--quiet", "--force", sha)
            git(repo, "reset", "--quiet", "--soft", f"{sha}~")
            floors.append(cost(FLOOR, repo))
            checks[sha] = cost([HIPPO, "check", "--staged"], repo, allowed=(0, 1))
        floor, typical, slowest = (
            median_seconds(floors),
            median_seconds(checks.values()),
            max(checks, key=checks.get),
        )
        print(f"first index of fixes: {first.seconds:.0f} s, {first.megabytes:.0f} MB")
        print(f"median: {typical * 1000:.0f} ms, {typical / floor:.1f}x the floor of {floor * 1000:.0f} ms")
        size = git(repo, "diff", "--shortstat", f"{slowest}~", slowest).strip()
        print(f"slowest: {checks[slowest].seconds / floor:.1f}x, at {slowest[:12]} ({size})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
