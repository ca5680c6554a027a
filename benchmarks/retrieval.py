"""Recall@k and MRR of `Brain.recall` on a labelled set.

Each group becomes a history of empty commits or, where it has sessions, transcripts that are ingested.
With a model's folder, it measures again with search by meaning, and gives the cost of that.
Usage: python benchmarks/retrieval.py FOLDER [MODEL]    (FOLDER has corpus.jsonl and queries.jsonl)
"""

import os
import sys
from itertools import groupby
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from harness import HIPPO, apart, claude_line, cost, history_of, median_seconds, read_jsonl, scratch

from hippo import Brain

TIMED_QUERIES = 15


class Score(NamedTuple):
    at5: float
    at10: float
    reciprocal_rank: float


class Group(NamedTuple):
    repo: Path
    source: str
    ids: dict[str, str]
    """The set's id for each of hippo's."""
    queries: list[dict]


def as_commits(documents: list[dict], repo: Path) -> dict[str, str]:
    shas = history_of((document["text"] for document in documents), repo)
    return {f"commit:{sha}": document["id"] for sha, document in zip(shas, documents, strict=True)}


def as_turns(documents: list[dict], repo: Path) -> dict[str, str]:
    """The first speaker is the user. As in the set's baselines, a turn starts with its speaker's name."""
    history_of(["Start"], repo)
    folder, ids = Path.home() / ".claude/projects" / repo.name, {}
    folder.mkdir(parents=True)
    for number, (_, turns) in enumerate(groupby(documents, lambda document: document["session"])):
        session = f"{repo.name}-{number}"
        with (folder / f"{session}.jsonl").open("w", encoding="utf-8") as file:
            for ordinal, turn in enumerate(turns, 1):
                role = "user" if turn["speaker"] == documents[0]["speaker"] else "assistant"
                file.write(
                    claude_line(session, repo, turn["time"], role, f"{turn['speaker']}: {turn['text']}")
                )
                ids[f"turn:{session}:{ordinal}"] = turn["id"]
    Brain.open(repo).ingest()
    return ids


def groups_of(folder: Path, home: Path) -> list[Group]:
    corpus, queries = read_jsonl(folder / "corpus.jsonl"), read_jsonl(folder / "queries.jsonl")
    store, source = (as_turns, "sessions") if corpus[0].get("speaker") else (as_commits, "history")
    groups = []
    for number, name in enumerate(sorted({document["group"] for document in corpus})):
        ids = store([document for document in corpus if document["group"] == name], home / str(number))
        groups.append(Group(home / str(number), source, ids, [q for q in queries if q["group"] == name]))
    return groups


def scores_of(groups: list[Group], meaning: bool) -> list[Score]:
    scores = []
    for group in groups:
        brain = Brain.open(group.repo)
        for query in group.queries:
            hits = brain.recall(query["text"], sources=group.source, meaning=meaning).hits
            right, wanted = [group.ids[hit.id] in query["relevant"] for hit in hits], len(query["relevant"])
            first = 1 / (right.index(True) + 1) if any(right) else 0
            scores.append(Score(sum(right[:5]) / wanted, sum(right) / wanted, first))
    return scores


def report(label: str, scores: list[Score]) -> None:
    at5, at10, mrr = (100 * mean(column) for column in zip(*scores, strict=True))
    print(f"{label}, {len(scores)} queries: recall@5 {at5:.1f}, recall@10 {at10:.1f}, MRR@10 {mrr:.1f}")


def report_gain(before: list[Score], after: list[Score]) -> None:
    gains = [100 * (new.at10 - old.at10) for old, new in zip(before, after, strict=True)]
    print(
        f"Recall@10 gains {mean(gains):.1f} ± {1.96 * stdev(gains) / len(gains) ** 0.5:.1f} (95%): "
        f"{sum(gain > 0 for gain in gains)} queries are better, and {sum(gain < 0 for gain in gains)} worse"
    )


def megabytes(home: Path, *patterns: str) -> float:
    return sum(path.stat().st_size for pattern in patterns for path in home.glob(pattern)) / 1e6


def processor_seconds() -> float:
    """Of the commands that have ended. The model runs on one core."""
    spent = os.times()
    return spent.children_user + spent.children_system


def embed(groups: list[Group], model: Path, home: Path) -> None:
    started = processor_seconds()
    costs = [cost([HIPPO, "embed", "--model", str(model), "--in", g.source], g.repo) for g in groups]
    items, seconds = sum(len(group.ids) for group in groups), processor_seconds() - started
    vectors = megabytes(home, ".hippo/meaning/*", "*/.git/hippo/meaning/*")
    words = megabytes(home, ".hippo/index.sqlite", "*/.git/hippo/commits.sqlite")
    print(
        f"Embedding {items} items: {seconds:.0f} s of CPU, {items / seconds:.0f} a second, "
        f"{max(each.megabytes for each in costs):.0f} MB of memory; "
        f"{vectors:.1f} MB of vectors, beside {words:.1f} MB of index"
    )


def time_recall(group: Group) -> None:
    """Whole processes, by turns."""
    pairs = [
        [
            cost([HIPPO, "recall", flag, "--in", group.source, "--", query["text"]], group.repo)
            for flag in ("--no-meaning", "--meaning")
        ]
        for query in group.queries[:TIMED_QUERIES]
    ]
    words, meaning = zip(*pairs, strict=True)
    before, after = median_seconds(words), median_seconds(meaning)
    print(
        f"A recall among {len(group.ids)}: {after:.2f} s, {after / before:.1f}x the {before:.2f} s of words alone; "
        f"{max(each.megabytes for each in meaning):.0f} MB"
    )


def main(folder: Path, model: Path | None = None) -> None:
    with scratch() as home:
        groups = apart(groups_of, folder, home)
        report("Words", words := apart(scores_of, groups, False))
        if model:
            embed(groups, model, home)
            report("With meaning", both := apart(scores_of, groups, True))
            report_gain(words, both)
            time_recall(groups[0])


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
