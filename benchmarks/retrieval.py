"""Recall@k and MRR of `Brain.recall` on a labelled set.

Each group becomes a history of empty commits or, where it has sessions, transcripts that are ingested.
Usage: python benchmarks/retrieval.py FOLDER    (with corpus.jsonl and queries.jsonl)
"""

import sys
from itertools import groupby
from pathlib import Path
from statistics import mean

from harness import claude_line, history_of, read_jsonl, scratch

from hippo import Brain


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


def main(folder: Path) -> None:
    corpus, queries = read_jsonl(folder / "corpus.jsonl"), read_jsonl(folder / "queries.jsonl")
    store, source = (as_turns, "sessions") if corpus[0].get("speaker") else (as_commits, "history")
    scores = []
    with scratch() as home:
        for number, group in enumerate(sorted({document["group"] for document in corpus})):
            ids = store([document for document in corpus if document["group"] == group], home / str(number))
            brain = Brain.open(home / str(number))
            for query in (query for query in queries if query["group"] == group):
                right = [
                    ids[hit.id] in query["relevant"]
                    for hit in brain.recall(query["text"], sources=source).hits
                ]
                wanted = len(query["relevant"])
                first = 1 / (right.index(True) + 1) if any(right) else 0
                scores.append((sum(right[:5]) / wanted, sum(right) / wanted, first))
    at5, at10, mrr = (100 * mean(column) for column in zip(*scores, strict=True))
    print(f"{len(scores)} queries: recall@5 {at5:.1f}, recall@10 {at10:.1f}, MRR@10 {mrr:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
