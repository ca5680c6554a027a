"""False conflicts in real documents, and how many planted contradictions are found or shown by `remember`.

Each FOLDER is read twice: as a notes folder, and with its agents' instruction files put through `hippo import`.
Every conflict among the documents is printed, to be read, and counts as false. Then short notes are planted:

- up to 40 sentences drawn from the documents, each followed by a copy with another number or polarity;
- 40 pairs worded alike, and 40 reworded, from a set in `pairs/`. Those are model-written and model-labelled.
  The rules were tuned on `tuning.json`, so its rates flatter them.

Usage: python benchmarks/conflicts.py [--pairs SET] FOLDER...
"""

import argparse
import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from harness import git, scratch

from hippo import Brain
from hippo.notes.format.claims.pairs import find_pairs
from hippo.notes.format.parse import parse_note

PLANTED = 40
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", "*instructions.md", "*.mdc")
SENTENCE = re.compile(r"(?m)(?:^(?:[-*] )?|(?<=\. ))([A-Z][\w ,'`%/-]{25,140})(?:\.(?= |$)|$)")
OPPOSITES = (
    (r"^Always ", "Never "),
    (r"^Never ", "Always "),
    (r"^(?:Do not|Don't) ", "Always "),
    (r"^Use ", "Do not use "),
    (r"\bmust (?!not)", "must not "),
    (r"\benabled\b", "disabled"),
    (r"\bdisabled\b", "enabled"),
)
AMOUNT = re.compile(r"(?<= )\d+(?=%| [a-z]+s\b| [KMG]B\b)")
# Changing a condition, an example or a version makes another claim, and not an opposite one. A sentence that
# starts with a pronoun cannot stand as a note.
NO_CLAIM = re.compile(r"\b(?:[Ii]f|[Ww]hen|[Ff]or example)\b|[A-Z]\w* \d|^(?:It|This|They|These)\b")

TextPair = tuple[str, str]


def new_brain(repo: Path) -> Brain:
    repo.mkdir()
    git(repo, "init", "--quiet", "-b", "main")
    brain = Brain.open(repo)
    brain.init()
    return brain


def report_false(label: str, brain: Brain, totals: Counter[str]) -> None:
    notes, conflicts = len(brain.notes().notes), brain.conflicts().conflicts
    totals.update({f"{label}: notes": notes, f"{label}: conflicts": len(conflicts)})
    print(
        f"  {label}: {len(conflicts)} conflicts in {notes} notes, {100 * len(conflicts) / notes:.2f} per 100"
    )
    for conflict in conflicts:
        print(f"    {conflict.texts[0][:150]}  <>  {conflict.texts[1][:150]}")


def contradict(sentence: str) -> str | None:
    """Return the sentence with one amount or its polarity changed, or None if it has neither."""
    if NO_CLAIM.search(sentence):
        return None
    if AMOUNT.search(sentence):
        return AMOUNT.sub(lambda found: str(2 * int(found[0]) + 1), sentence, count=1)
    for pattern, opposite in OPPOSITES:
        if re.search(pattern, sentence):
            return re.sub(pattern, opposite, sentence, count=1)
    return None


def drawn_pairs(pages: Sequence[Path]) -> list[TextPair]:
    texts = (re.sub(r"(?s)```.*?```", "", page.read_text("utf-8", "replace")) for page in pages)
    sentences = sorted({sentence for text in texts for sentence in SENTENCE.findall(text)})
    random.Random(1).shuffle(sentences)
    pairs = [(sentence, opposite) for sentence in sentences if (opposite := contradict(sentence))]
    # Amounts are rarer than rules, so they go first, and take up to half of the places.
    amounts = [pair for pair in pairs if AMOUNT.search(pair[0])][: PLANTED // 2]
    return [*amounts, *(pair for pair in pairs if not AMOUNT.search(pair[0]))][:PLANTED]


def is_reworded(pair: dict[str, Any]) -> bool:
    """Return a pair's label or, where it has none, whether its two sides share less than 60% of their words."""
    likeness = SequenceMatcher(None, pair["a"].lower().split(), pair["b"].lower().split()).ratio()
    return bool(pair.get("reworded", likeness < 0.6))


def written_pairs(labelled: Sequence[dict[str, Any]], *, reworded: bool) -> list[TextPair]:
    pairs = [(p["a"], p["b"]) for p in labelled if p["conflict"] and is_reworded(p) == reworded]
    return random.Random(1).sample(pairs, min(PLANTED, len(pairs)))


def plant(brain: Brain, pairs: Sequence[TextPair]) -> Iterator[tuple[TextPair, bool, bool]]:
    """Yield each pair, whether its conflict is found, and whether `remember` shows the first note as near."""
    firsts = [brain.remember(first).id for first, _ in pairs]
    for first, pair in zip(firsts, pairs, strict=True):
        result = brain.remember(pair[1])
        found = any(first in conflict.notes for conflict in result.conflicts)
        yield pair, found, any(note.id == first for note in result.nearest)


def measure(folder: Path, home: Path, labelled: Sequence[dict[str, Any]], totals: Counter[str]) -> None:
    print(folder.name, flush=True)
    pages = sorted(page for page in folder.rglob("*.md") if page.is_file())
    brain = new_brain(home / "pages")
    for page in pages:
        copy = home / "pages/.hippo/notes" / page.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, copy)
    report_false("as a notes folder", brain, totals)
    if files := sorted({file for name in INSTRUCTIONS for file in folder.rglob(name) if file.is_file()}):
        imported = new_brain(home / "imported")
        for file in files:
            copy = home / "imported" / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            imported.import_from(shutil.copyfile(file, copy))
        report_false("imported", imported, totals)
    # These are about invented projects, so nothing in the documents should be near them.
    unrelated = random.Random(1).sample([pair["a"] for pair in labelled if not pair["conflict"]], PLANTED)
    noisy = 0
    for text in unrelated:
        result = brain.remember(text)
        noisy += bool(result.nearest)
        (home / "pages" / result.path).unlink()
    totals.update({"unrelated: planted": len(unrelated), "unrelated: near": noisy})
    print(f"  unrelated: {noisy} of {len(unrelated)} are shown any note")
    for label, pairs in (
        ("drawn from the documents", drawn_pairs(pages)),
        ("worded alike", written_pairs(labelled, reworded=False)),
        ("reworded", written_pairs(labelled, reworded=True)),
    ):
        results = list(plant(brain, pairs))
        found, near = (sum(result[column] for result in results) for column in (1, 2))
        totals.update({f"{label}: planted": len(pairs), f"{label}: found": found, f"{label}: near": near})
        print(f"  {label}: {found} of {len(pairs)} found, and {near} among the nearest three", flush=True)


def report_look_alikes(labelled: Sequence[dict[str, Any]]) -> None:
    pairs = [
        [parse_note(p[side], side, f"{side}.md") for side in "ab"] for p in labelled if not p["conflict"]
    ]
    flagged = sum(bool(find_pairs(notes)) for notes in pairs)
    print(f"look-alikes flagged: {flagged} of {len(pairs)}")


def main(folders: Sequence[Path], pairs: Path) -> None:
    labelled, totals = json.loads(pairs.read_text(encoding="utf-8")), Counter[str]()
    for folder in folders:
        with scratch() as home:
            measure(folder, home, labelled, totals)
    print("in all")
    for name, count in sorted(totals.items()):
        print(f"  {name} {count}")
    report_look_alikes(labelled)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--pairs", type=Path, default=Path(__file__).with_name("pairs") / "held-out.json")
    given = parser.parse_args()
    main([folder.resolve() for folder in given.folders], given.pairs)
