"""Recall@k and MRR of `Brain.recall` on a labelled set, each group made into a history of empty commits.

Usage: python benchmarks/retrieval.py FOLDER    (with corpus.jsonl and queries.jsonl)
"""

import sys
from pathlib import Path
from statistics import mean

from harness import history_of, read_jsonl, scratch

from hippo import Brain


def main(folder: Path) -> None:
    corpus, queries = read_jsonl(folder / "corpus.jsonl"), read_jsonl(folder / "queries.jsonl")
    scores = []
    with scratch() as home:
        for number, group in enumerate(sorted({document["group"] for document in corpus})):
            documents = [document for document in corpus if document["group"] == group]
            shas = history_of((document["text"] for document in documents), home / str(number))
            ids = {sha: document["id"] for sha, document in zip(shas, documents, strict=True)}
            brain = Brain.open(home / str(number))
            for query in (query for query in queries if query["group"] == group):
                right = [ids[hit.commit] in query["relevant"] for hit in brain.recall(query["text"]).hits]
                wanted = len(query["relevant"])
                first = 1 / (right.index(True) + 1) if any(right) else 0
                scores.append((sum(right[:5]) / wanted, sum(right) / wanted, first))
    at5, at10, mrr = (100 * mean(column) for column in zip(*scores, strict=True))
    print(f"{len(scores)} queries: recall@5 {at5:.1f}, recall@10 {at10:.1f}, MRR@10 {mrr:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
