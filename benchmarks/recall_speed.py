"""`hippo recall` as a whole process, against the import floor, at 1,000 and 10,000 notes.

Notes and queries are REPO's commit messages, and its history is searched too.
Usage: python benchmarks/recall_speed.py REPO
"""

import sys
import time
from pathlib import Path

from harness import FLOOR, HIPPO, SETTLING_SECONDS, clone, commit_brain, cost, git, median_seconds, scratch


def main(source: Path) -> None:
    with scratch() as home:
        repo = clone(source, home)
        messages = git(repo, "log", "-z", "--no-merges", "-3000", "--format=%B").strip("\0").split("\0")
        queries = [message.partition("\n")[0] for message in messages[:: len(messages) // 40]][:40]
        print(f"{git(repo, 'rev-list', '--count', 'HEAD')} commits")
        cost([HIPPO, "init"], repo)
        for size in (1_000, 10_000):
            for n in range(size):
                text = (
                    f"---\nid: n{n}\ntags: [t{n % 30}]\n---\n# {messages[n % len(messages)]}\n\nCase {n}.\n"
                )
                (repo / f".hippo/notes/note-{n}.md").write_text(text, encoding="utf-8")
            commit_brain(repo)
            time.sleep(SETTLING_SECONDS)
            first = cost([HIPPO, "recall", "case"], repo)
            pairs = [(cost(FLOOR, repo), cost([HIPPO, "recall", "--", query], repo)) for query in queries]
            floor, recall = (median_seconds(side) for side in zip(*pairs, strict=True))
            print(
                f"{size:,} notes: {recall * 1000:.0f} ms, {recall / floor:.2f}x the floor of {floor * 1000:.0f} ms, "
                f"{max(each.megabytes for _, each in pairs):.0f} MB; first index {first.seconds:.1f} s"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
