"""Measures how often the prompt hook would suggest `hippo remember` for text that states no lasting rule.

Usage: python benchmarks/suggestions.py [--repos FOLDER...] [--transcripts FOLDER...] [--specstory FOLDER...]

It prints each text that would get the suggestion, so that it can be judged. A commit's subject stands for a
terse task, and its body for a report of a fault. `--specstory` takes clones whose authors committed their chats
with an agent, as SpecStory saves them.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hippo.agents.wrappers import unwrap_prompt
from hippo.context.lasting_rules import find_rule

HERE = Path(__file__).parent
COMMITS = 5000
USER_TURN = re.compile(r"(?ms)^_\*\*User(?: \([^)\n]*\))?\*\*_$(.*?)(?=^---$|^_\*\*|\Z)")


def strings(value: object, *, wanted: bool = False) -> Iterator[str]:
    """Yield the prompts in a JSON value of any agent's format: the texts of whatever is marked as the user's."""
    if isinstance(value, str) and wanted:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, wanted=wanted)
    elif isinstance(value, dict) and value.get("type") != "tool_result":
        marks = {str(value.get(key)).lower() for key in ("role", "type")}
        wanted = wanted or not marks.isdisjoint({"user", "user_message", "user.message", "human"})
        for key, item in value.items():
            is_text = key in ("content", "text", "message", "data", "parts")
            yield from strings(item, wanted=key in ("prompt", "unrelated") or (wanted and is_text))


def prompts_in(folder: Path) -> Iterator[str]:
    """Yield the prompts in a folder's JSON files."""
    for path in filter(Path.is_file, sorted(folder.rglob("*.json*"))):
        text = path.read_text("utf-8", "replace")
        for record in text.splitlines() if path.suffix == ".jsonl" else [text]:
            with suppress(ValueError):
                yield from map(unwrap_prompt, strings(json.loads(record)))


def messages(repos: list[Path], field: str) -> Iterator[str]:
    """Yield one field of the latest commits of each repository."""
    for repo in repos:
        command = ["git", "-C", str(repo), "log", "-z", "--no-merges", f"-{COMMITS}", f"--format={field}"]
        yield from subprocess.check_output(command).decode("utf-8", "replace").split("\0")


def specstory_prompts(repo: Path) -> Iterator[str]:
    """Yield the prompts in the last version of every chat that a repository's history has held."""
    git = ["git", "-C", str(repo), "-c", "core.quotePath=false"]
    options = ["--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM", "--reverse"]
    listed = subprocess.check_output([*git, "log", *options, "--", "*.specstory/history/*.md"], text=True)
    blobs = {line.partition("\t")[2]: line.split()[3] for line in listed.splitlines() if line}
    chats = subprocess.check_output([*git, "cat-file", "--batch"], input="\n".join(blobs.values()).encode())
    yield from map(unwrap_prompt, USER_TURN.findall(chats.decode("utf-8", "replace").replace("\r\n", "\n")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", nargs="*", type=Path, default=[])
    parser.add_argument("--transcripts", nargs="*", type=Path, default=[])
    parser.add_argument("--specstory", nargs="*", type=Path, default=[])
    options = parser.parse_args()
    chatter = (HERE / "history_prompts/chatter-tuning.txt").read_text("utf-8").splitlines()
    sources = {
        "benchmark prompts": [*prompts_in(HERE / "prompts"), *prompts_in(HERE / "history_prompts"), *chatter],
        "transcripts": [text for folder in options.transcripts for text in prompts_in(folder)],
        **{f"chats in {repo}": specstory_prompts(repo) for repo in options.specstory},
        "commit subjects": messages(options.repos, "%s"),
        "commit bodies": messages(options.repos, "%b"),
    }
    for name, found in sources.items():
        texts = set(filter(None, map(str.strip, found)))
        hits = sorted(filter(find_rule, texts))
        print(f"{name}: {len(hits)} of {len(texts):,}")
        for text in hits:
            print(f"    {' '.join(text.split())[:600]}")


if __name__ == "__main__":
    main()
