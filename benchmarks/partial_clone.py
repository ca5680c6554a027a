"""How often commands fetch from the remote in a blobless clone, each in a new one.

Usage: python benchmarks/partial_clone.py REPO
"""

import shutil
import sys
from pathlib import Path

from harness import HIPPO, clone, cost, git, scratch


def packs(repo: Path) -> int:
    """Each fetch leaves a pack."""
    return len(list(repo.glob(".git/objects/pack/*.promisor")))


def main(source: Path) -> None:
    with scratch() as home:
        git(home, "config", "--global", "gc.auto", "0")
        git(home, "config", "--global", "uploadpack.allowFilter", "true")
        origin = clone(source, home)
        git(home, "clone", "--quiet", "--filter=blob:none", origin.as_uri(), "blobless")
        cost([HIPPO, "init"], home / "blobless")
        cost([HIPPO, "commit"], home / "blobless")
        fix = git(origin, "rev-list", "-1", "--no-merges", "-i", "--grep=^fix", "HEAD", "--", "src", "lib")
        path = git(origin, "diff", "--name-only", f"{fix}~", fix, "--", "src", "lib").splitlines()[0]
        check = ["check", "--range", f"{fix}~..{fix}"]
        cases = {
            "hooks install --git, and a check": [["hooks", "install", "--git"], check],
            "a cold check": [check],
            "learn": [["learn"]],
            "recall": [["recall", "crash"]],
            "why": [["why", f"{path}:1-20"]],
        }
        for label, commands in cases.items():
            repo = shutil.copytree(home / "blobless", home / "copy", symlinks=True)
            before = packs(repo)
            costs = [cost([HIPPO, *arguments], repo) for arguments in commands]
            print(
                f"{label}: {packs(repo) - before} fetches; "
                f"{sum(each.seconds for each in costs):.1f} s, {max(each.megabytes for each in costs):.0f} MB",
                flush=True,
            )
            shutil.rmtree(repo)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
