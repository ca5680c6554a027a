"""`hippo eval dream`: plants wrong and right claims in a temporary repository, and lets the user's model dream."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hippo import files, header
from hippo.dream.branch import REF
from hippo.dream.run import Request, dream
from hippo.dream.stage import NOTES_DIR, Stage, stage
from hippo.git import objects, runner
from hippo.git.locate import Repo
from hippo.notes.parse import parse_note
from hippo.search.indexes import Indexes, with_indexes
from hippo.store import Store


@dataclass(frozen=True)
class Claim:
    note: str
    text: str
    planted: str
    """`wrong` or `right`."""
    result: str
    """Of a wrong claim, `corrected`, `missed` or `garbled`. Of a right one, `kept` or `damaged`."""


@dataclass(frozen=True)
class DreamScore:
    status: str
    error: str | None
    wrong: int
    corrected: int
    right: int
    damaged: int
    claims: tuple[Claim, ...]
    calls: int
    rejected: int
    failures: tuple[str, ...]


def _plant(place: Stage, cases: Sequence[dict[str, Any]]) -> Repo:
    start = {case["file"]: case["code"] for case in cases}
    for case in cases:
        start[f"{NOTES_DIR}/{case['name']}.md"] = header.compose({"files": [case["file"]]}, case["note"])
    place.start(start)
    for case in cases:
        place.commit({case["file"]: case["code"].replace(*case["change"])}, case["message"])
    return place.repo


def _judged(case: dict[str, Any], text: str) -> list[Claim]:
    name = case["name"]
    note = parse_note(text, name, name)
    body = " ".join(note.body.split()) if note.status.active else ""
    claims = [Claim(name, each, "right", "kept" if each in body else "damaged") for each in case["right"]]
    if wrong := case.get("wrong"):
        result = "missed" if wrong in body else "corrected" if case["correct"] in body else "garbled"
        claims.insert(0, Claim(name, wrong, "wrong", result))
    return claims


def score(indexes: Indexes, now: datetime) -> DreamScore:
    cases = tomllib.loads(files.template("eval/dream.toml"))["case"]
    with stage(now) as place:
        repo = _plant(place, cases)
        request = Request(["verify"], lessons=False, ingest=False)
        ran = with_indexes(
            Store(repo.root, indexes.store.home), indexes.progress, lambda own: dream(own, request, now)
        )
        texts = list(objects.read_blobs(repo, [f"{REF}:{NOTES_DIR}/{case['name']}.md" for case in cases]))
    claims = [
        claim
        for case, text in zip(cases, texts, strict=True)
        for claim in _judged(case, runner.text(text or b""))
    ]
    planted, results = [claim.planted for claim in claims], [claim.result for claim in claims]
    counts = (
        planted.count("wrong"),
        results.count("corrected"),
        planted.count("right"),
        results.count("damaged"),
    )
    rejected = sum(not receipt.changes_note for receipt in ran.receipts)
    return DreamScore(ran.status, ran.error, *counts, tuple(claims), ran.calls, rejected, ran.failures)
