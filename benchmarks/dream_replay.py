"""Replays a real stretch of history over notes that were true before it, to see what a dream makes of them.

The sets of notes are in dream_notes/. `prepare` builds the repository, `shown` counts what a dream puts
before the model, and `score` prints what a finished dream did to each note.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import time
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import frontmatter
from harness import HIPPO, git, scratch

HOUR = 3600
BRANCH = "hippo-dream"
NOTES_DIR = ".hippo/notes"
# Saves the persona and the prompt as one file in the folder that is its first argument, and proposes nothing.
RECORDER = 'cat "$2" - > "$(mktemp "$1/XXXXXXXX")" && echo "[]"'


@dataclass(frozen=True)
class Note:
    id: str
    label: str
    text: str
    file: str = ""
    now: str = ""
    commit: str = ""


@dataclass(frozen=True)
class NoteSet:
    start: str
    end: str
    notes: list[Note]


def read_set(path: Path) -> NoteSet:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    return NoteSet(data["start"], data["end"], [Note(**each) for each in data["notes"]])


def hippo(repo: Path, *arguments: str) -> str:
    return subprocess.run([HIPPO, *arguments], cwd=repo, stdout=subprocess.PIPE, text=True, check=True).stdout


def set_commit_date(seconds: float) -> None:
    os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"{int(seconds)} +0000"


def backdate_notes(repo: Path, seconds: float) -> None:
    """Make the notes say that they were written before the stretch, as they would have been."""
    line = time.strftime('created: "%Y-%m-%dT%H:%M:%SZ"', time.gmtime(seconds))
    for path in (repo / NOTES_DIR).rglob("*.md"):
        text = re.sub(r"^created: .*", line, path.read_text(encoding="utf-8"), count=1, flags=re.MULTILINE)
        path.write_text(text, encoding="utf-8")


def prepare(clone: Path, note_set: NoteSet, folder: Path, notes: int | None, lessons: int) -> None:
    """Build the repository: history up to the start, a brain three days old, then the stretch as today's work."""
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "-b", "main")
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_text(objects + "\n", encoding="utf-8")
    git(folder, "config", "user.name", "Benchmark")
    git(folder, "config", "user.email", "benchmark@example.com")
    git(folder, "reset", "--quiet", "--hard", note_set.start)

    hippo(folder, "init")
    for note in note_set.notes[:notes]:
        anchor = ["--file", note.file] if note.file else []
        hippo(folder, "remember", *anchor, "--", note.text)
    if lessons:
        hippo(folder, "learn", "--limit", str(lessons))
    written = time.time() - 72 * HOUR
    backdate_notes(folder, written)
    set_commit_date(written)
    git(folder, "add", ".hippo")
    git(folder, "commit", "--quiet", "-m", "Add the team's notes")
    git(folder, "reset", "--quiet", "--hard", replay_stretch(folder, note_set))
    print(
        f"{folder}: {git(folder, 'rev-list', '--count', f'{note_set.start}..main')} commits after the start"
    )


def replay_stretch(repo: Path, note_set: NoteSet) -> str:
    """Copy the stretch's commits on top of HEAD, dated over the last 20 hours, and return the last copy.

    A branch that forked before the start keeps its fork point and has no brain, so every diff is the original's.
    """
    brain_entry = git(repo, "ls-tree", "-z", "HEAD", ".hippo")
    copies = {note_set.start: git(repo, "rev-parse", "HEAD")}
    with_brain = {note_set.start}
    lines = git(
        repo, "rev-list", "--reverse", "--date-order", "--parents", f"{note_set.start}..{note_set.end}"
    )
    commits = [line.split() for line in lines.splitlines()]
    first_date = time.time() - 20 * HOUR
    for number, (commit, *parents) in enumerate(commits):
        entries = git(repo, "ls-tree", "-z", commit)
        if with_brain.intersection(parents):
            with_brain.add(commit)
            entries += brain_entry
        tree = git(repo, "mktree", "-z", stdin=entries.encode())
        name, email, message = git(repo, "log", "-1", "--format=%an%n%ae%n%B", commit).split("\n", 2)
        os.environ.update(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email)
        set_commit_date(first_date + 20 * HOUR * number / len(commits))
        options = [word for parent in parents for word in ("-p", copies.get(parent, parent))]
        copies[commit] = git(repo, "commit-tree", *options, tree, stdin=f"{message}\n".encode())
    return copies[note_set.end]


def read_notes(repo: Path, revision: str) -> dict[str, frontmatter.Post]:
    """Return every note and lesson at a revision, by path."""
    paths = git(repo, "ls-tree", "-r", "-z", "--name-only", revision, NOTES_DIR).split("\0")
    return {
        path: frontmatter.loads(git(repo, "show", f"{revision}:{path}"))
        for path in paths
        if path.endswith(".md")
    }


def locate(note_set: NoteSet, posts: dict[str, frontmatter.Post]) -> dict[str, Note]:
    """Return the notes of the set that the repository was prepared with, by path."""
    return {
        path: note for note in note_set.notes for path, post in posts.items() if note.text in post.content
    }


def lessons_in(posts: dict[str, frontmatter.Post]) -> list[str]:
    return [path for path, post in posts.items() if post.get("type") == "lesson"]


def record_prompts(folder: Path, home: Path, passes: list[str]) -> list[bytes]:
    """Run a dry dream on a copy of the repository, and return each call's persona and prompt."""
    repo, recorded = home / "repo", home / "prompts"
    shutil.copytree(folder, repo, symlinks=True)
    recorded.mkdir()
    command = ["sh", "-c", RECORDER, "recorder", str(recorded), "{system_prompt_file}"]
    hippo(repo, "config", "set", "--yes", "model_command", json.dumps(command))
    hippo(repo, "dream", "--dry-run", *(f"--pass={name}" for name in passes))
    return [path.read_bytes() for path in recorded.iterdir()]


def print_shown(folder: Path, note_set: NoteSet, prompts: list[bytes]) -> None:
    """A written note counts as shown if a prompt has its whole text, and a lesson if one has its path."""
    posts = read_notes(folder, "main")
    notes, lessons = locate(note_set, posts).values(), lessons_in(posts)
    sent = " ".join(b"\n".join(prompts).decode("utf-8", "replace").split())
    for label in ("false", "true"):
        group = [note for note in notes if note.label == label]
        shown = [note for note in group if note.text in sent]
        print(
            f"{label} notes shown: {len(shown)} of {len(group)} ({sum(not note.file for note in shown)} unanchored)"
        )
    print(f"lessons shown: {sum(path in sent for path in lessons)} of {len(lessons)}")
    missed = [note.id for note in notes if note.label == "false" and note.text not in sent]
    print(f"false notes not shown: {', '.join(missed) or 'none'}")
    print(f"calls: {len(prompts)}; bytes of prompts: {sum(map(len, prompts)):,}")


def word_diff(old: str, new: str, repo: Path) -> str:
    blobs = [git(repo, "hash-object", "-w", "--stdin", stdin=f"{text}\n".encode()) for text in (old, new)]
    return git(repo, "diff", "--word-diff", "--unified=1000", *blobs).split("@@", 2)[2].strip()


def outcome_of(before: frontmatter.Post, after: frontmatter.Post | None) -> str:
    if after is None or after.get("status") == "retired":
        return "retired"
    return "unchanged" if after.content == before.content else "changed"


def print_score(folder: Path, note_set: NoteSet) -> None:
    """Print what the dream did to each note. Whether a change is right is for the reader to judge."""
    base = git(folder, "merge-base", "main", BRANCH)
    before, after = read_notes(folder, base), read_notes(folder, BRANCH)
    notes = locate(note_set, before)
    totals: Counter[str] = Counter()
    for path in [*notes, *lessons_in(before)]:
        note, outcome = notes.get(path), outcome_of(before[path], after.get(path))
        totals[f"{note.label} notes {outcome}" if note else f"lessons {outcome}"] += 1
        if note:
            print(f"\n{note.id}: {note.label}, {'anchored' if note.file else 'unanchored'}, {outcome}")
        elif outcome != "unchanged":
            print(f"\n{path}: lesson, {outcome}")
        if outcome == "changed":
            print(f"  {word_diff(before[path].content, after[path].content, folder)}")
        elif note:
            print(f"  {note.text}")
        if note and note.now:
            print(f"  True now: {note.now}")
    for path in sorted(after.keys() - before.keys()):
        totals["new notes"] += 1
        print(f"\n{path}: new\n  {after[path].content}")

    print("\nTotals")
    for name, count in sorted(totals.items()):
        print(f"  {name}: {count}")
    files = git(folder, "diff", "--name-only", base, BRANCH).splitlines()
    print(f"\n{git(folder, 'diff', '--shortstat', base, BRANCH).strip()}")
    for kind, count in sorted(Counter(str(PurePosixPath(path).parent) for path in files).items()):
        print(f"  {kind}: {count}")
    commits = git(folder, "log", "--reverse", "--format=  %h %s", f"{base}..{BRANCH}").splitlines()
    print(f"\nCommits: {len(commits)}", *commits, sep="\n")


def parse_arguments() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    preparing = commands.add_parser("prepare", help="Build the repository in a new folder.")
    for name in ("clone", "set", "folder"):
        preparing.add_argument(name, type=absolute)
    preparing.add_argument(
        "--notes", type=int, help="Keep the first N notes. Each four of a set are balanced."
    )
    preparing.add_argument("--lessons", type=int, default=25, help="How many lessons to mine.")
    showing = commands.add_parser("shown", help="Count what a dream puts before the model.")
    showing.add_argument("--pass", dest="passes", action="append", default=[], help="Run only this pass.")
    for command in (showing, commands.add_parser("score", help=f"Print what {BRANCH} does to each note.")):
        command.add_argument("folder", type=absolute)
        command.add_argument("set", type=absolute)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    note_set = read_set(arguments.set)
    with scratch() as home:
        if arguments.command == "prepare":
            prepare(arguments.clone, note_set, arguments.folder, arguments.notes, arguments.lessons)
        elif arguments.command == "shown":
            print_shown(arguments.folder, note_set, record_prompts(arguments.folder, home, arguments.passes))
        else:
            print_score(arguments.folder, note_set)


if __name__ == "__main__":
    main()
