"""The prompt hook at 10,000 notes: how often it is right, and its time against the import floor.

A set in `prompts/` has an invented product's notes, and prompts that are model-labelled as related to one or to none.
REPO's commit messages make up the rest of the brain: first as mined lessons, then as written notes.
Usage: python benchmarks/prompt_hook.py REPO SET...
"""

import json
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

from harness import FLOOR, HIPPO, cost, git, history_of, median_seconds, scratch

from hippo import Brain

NOTES = 10_000
HOOK = [HIPPO, "hook", "prompt"]


def build(repo: Path, notes: list[dict], filler: list[str], *, mined: bool) -> None:
    history_of(["Start"], repo)
    cost([HIPPO, "init"], repo)
    for n, message in enumerate(filler[: NOTES - len(notes)]):
        keys = {"id": f"n{n}"} | (
            {"commits": [f"a{n:039x}"], "fingerprints": [f"patch:{n:016x}"]} if mined else {}
        )
        (repo / f".hippo/notes/filler-{n}.md").write_text(
            f"---\n{json.dumps(keys)}\n---\n# {message}\n", encoding="utf-8"
        )
    for n, note in enumerate(notes):
        # The label's name would give the answer away, since hippo searches a file's name too.
        keys = json.dumps({"id": f"wanted{n}", "tags": note.get("tags", []), "files": note.get("files", [])})
        (repo / f".hippo/notes/note-{n}.md").write_text(
            f"---\n{keys}\n---\n{note['text']}\n", encoding="utf-8"
        )
        for path in note.get("files", []):
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).touch()
    time.sleep(2.1)  # Files younger than this are read again by every command.
    cost([HIPPO, "recall", "warm"], repo)


def measure(labelled: dict, repo: Path) -> str:
    names = [note["id"] for note in labelled["notes"]]
    prompts = [*(case["prompt"] for case in labelled["related"]), *labelled["unrelated"]]
    answers, pairs, payload = [], [], repo.parent / "payload.json"
    for n, prompt in enumerate(prompts):
        given = json.dumps({"session_id": f"judged-{n}", "cwd": str(repo), "prompt": prompt})
        answers.append(subprocess.run(HOOK, input=given, capture_output=True, text=True, check=True).stdout)
        payload.write_text(given.replace("judged-", "timed-", 1))
        pairs.append((cost(FLOOR, repo), cost(HOOK, repo, stdin=payload)))
    right = [
        any(f"[wanted{names.index(case['note'])}{end}" in answer for end in "];")
        for case, answer in zip(labelled["related"], answers, strict=False)
    ]
    # What word matching can reach when it never has to stay silent.
    recalled = sum(
        hit.id == f"wanted{names.index(case['note'])}"
        for case in labelled["related"]
        for hit in Brain.open(repo).recall(case["prompt"], sources=["notes"], limit=3).hits
    )
    silent = [not answer for answer in answers[len(right) :]]
    floor, hook = (median_seconds(side) for side in zip(*pairs, strict=True))
    return (
        f"right note for {sum(right)} of {len(right)} (recall's top three: {recalled}), "
        f"silent on {sum(silent)} of {len(silent)}; "
        f"{hook * 1000:.0f} ms, {hook / floor:.2f}x the floor of {floor * 1000:.0f} ms"
    )


def main(source: Path, *sets: Path) -> None:
    messages = git(source, "log", "-z", "--no-merges", f"-{2 * NOTES}", "--format=%B").split("\0")
    with scratch() as home:
        for path, sort in product(sets, ("mined", "written")):
            labelled, repo = json.loads(path.read_text(encoding="utf-8")), home / f"{path.stem}-{sort}"
            build(repo, labelled["notes"], list(dict.fromkeys(filter(None, messages))), mined=sort == "mined")
            print(f"{path.stem}, among {sort} notes: {measure(labelled, repo)}")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
