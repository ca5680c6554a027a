"""The first recall in a new clone and in a new worktree, against the floor, with 10,000 notes and REPO's history.

Usage: python benchmarks/new_clone.py REPO [--notes N] [--keep FOLDER]
"""

import argparse
import shutil
import time
from pathlib import Path

from harness import HIPPO, SETTLING_SECONDS, Case, against_floor, apart, cost, git, scratch
from scale import build, subject

RUNS = 3


def main(source: Path, notes: int, kept: Path | None) -> None:
    with scratch(kept) as home:
        origin, repo, worktree = home / source.name, home / "new-clone", home / "new-worktree"
        if not origin.exists():
            apart(build, source, home, notes, 0)
        for folder in (repo, worktree):
            shutil.rmtree(folder, ignore_errors=True)
        git(home, "clone", "--quiet", str(origin), str(repo))
        title, _ = subject(repo)
        recall = Case(["recall", "--", title])
        print(f"{notes:,} notes and {int(git(repo, 'rev-list', '--count', 'HEAD')):,} commits", flush=True)

        def remove_indexes(pattern: str) -> None:
            for file in repo.glob(f".git/hippo/{pattern}"):
                file.unlink()

        def add_worktree() -> None:
            if worktree.exists():
                git(repo, "worktree", "remove", "--force", str(worktree))
            # A worktree of the same name would find the last one's commits in the index.
            added = str(home / f"worktree-{time.time_ns()}")
            git(repo, "worktree", "add", "--quiet", "--detach", added)
            git(repo, "worktree", "move", added, str(worktree))

        cases = {
            "first recall in a new clone": recall._replace(before=lambda: remove_indexes("*.sqlite*")),
            "the notes' share of it": recall._replace(before=lambda: remove_indexes("records.sqlite*")),
        }
        against_floor(cases, repo, RUNS)
        against_floor(
            {"first recall in a new worktree": recall._replace(before=add_worktree)}, worktree, RUNS
        )
        time.sleep(SETTLING_SECONDS)
        cost([HIPPO, *recall.arguments], repo)
        against_floor({"recall --at": Case(["recall", "--at", "HEAD", "--", title])}, repo, RUNS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repo", type=Path)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument(
        "--keep", type=Path, help="build the brain in this folder, or use the one that it has"
    )
    given = parser.parse_args()
    main(given.repo.resolve(), given.notes, given.keep)
