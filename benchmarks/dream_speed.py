"""hippo's own share of a dream, as whole processes against the import floor. The model is a script.

The history's latest 50 commits are made again as today's, on a brain of 25 lessons and a note for each file
that they change. The script adds a sentence to every note that it is shown, and confirms it. The branch is
then squashed, each note is edited by hand, and every change is reverted, half of them with no snapshot.
Usage: python benchmarks/dream_speed.py REPO [OTHER_NOTES]
"""

import json
import sys
import time
from pathlib import Path

from harness import FLOOR, HIPPO, clone, cost, git, median_seconds, scratch

MODEL = """
import json, os, re, sys
prompt = sys.stdin.read()
note, commit = (re.search(f"<<<UNTRUSTED ({start}.*)>>>", prompt) for start in (".hippo", "commit:"))
changes = [dict(note=note[1], kind="append", new="Dreamed.", evidence=[commit[1]])] if note and commit else []
print(json.dumps(changes if os.environ["HIPPO_MODEL_ROLE"] == "proposer" else dict(verdict="confirm")))
"""


def prepare(repo: Path, others: int) -> None:
    start, *shas = git(repo, "rev-list", "--first-parent", "--reverse", "-51", "HEAD").split()
    messages = git(repo, "log", "--no-merges", "--format=%B%x00", f"-{others}").split("\0")[:others]
    git(repo, "remote", "remove", "origin")
    git(repo, "checkout", "--quiet", "-B", "main", start)
    cost([HIPPO, "learn"], repo)
    paths = git(repo, "diff", "--name-only", "--diff-filter=M", start, shas[-1]).split("\n")
    texts = [f"---\nfiles: [{json.dumps(path)}]\n---\n# {path}\n\nTake care here.\n" for path in paths]
    for number, text in enumerate([*texts, *(f"# Note {n}\n\n{m}" for n, m in enumerate(messages))]):
        (repo / f".hippo/notes/{number}.md").write_text(text, encoding="utf-8")
    git(repo, "add", ".hippo")
    git(repo, "-c", "gc.auto=0", "commit", "--quiet", "-m", "Add notes")
    cost([HIPPO, "dream", "--pass", "consolidate", "--pass", "tidy"], repo)
    for sha in shas:
        git(repo, "checkout", "--quiet", "--no-overlay", sha, "--", ".", ":!.hippo")
        git(repo, "-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--reset-author", "-C", sha)


def main(source: Path, others: int) -> None:
    with scratch() as home:
        (home / ".hippo").mkdir()
        command = json.dumps([sys.executable, "-IS", "-c", MODEL])
        (home / ".hippo/config.toml").write_text(f"model_command = {command}\n")
        repo = clone(source, home)
        prepare(repo, others)
        time.sleep(2.1)  # Notes younger than this are read again by every command.
        floor = median_seconds(cost(FLOOR, repo) for _ in range(9))
        busy, review = cost([HIPPO, "dream"], repo), cost([HIPPO, "review"], repo)
        changes = len(
            git(repo, "diff", "--name-only", "main", "hippo-dream", "--", ".hippo/receipts").split()
        )
        while "the next run takes up" in git(repo, "show", "hippo-dream"):
            cost([HIPPO, "dream"], repo)
        quiet = cost([HIPPO, "dream"], repo)
        git(repo, "merge", "--quiet", "--squash", "hippo-dream")
        names = [path.stem for path in repo.glob(".hippo/receipts/*") if "pass: verify" in path.read_text()]
        notes = [path for path in repo.glob(".hippo/notes/**/*.md") if b"\nDreamed.\n" in path.read_bytes()]
        for path in notes:
            path.write_bytes(path.read_bytes().replace(b"\nDreamed.\n", b"\nDreamed.\nBy hand.\n"))
        git(repo, "-c", "gc.auto=0", "commit", "--quiet", "-am", "Land the dream, and edit the notes")
        for name in names[::2]:
            git(repo, "update-ref", "-d", f"refs/hippo/snapshots/{name}")
        revert = median_seconds(cost([HIPPO, "revert", name], repo) for name in names)
        right = sum(b"Dreamed." not in (text := path.read_bytes()) and b"By hand." in text for path in notes)
        print(f"floor: {floor * 1000:.0f} ms; changes in the first dream: {changes}")
        for label, each in {"dream": busy, "dream with no new commit": quiet, "review": review}.items():
            print(f"{label}: {each.seconds / floor:.0f}x ({each.seconds:.1f} s), {each.megabytes:.0f} MB")
        print(f"revert: {revert / floor:.1f}x; {right} of {len(names)} undone with the later edit kept")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
