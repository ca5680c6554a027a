"""`hippo eval dream`: plants wrong and right claims in a temporary repository, and lets the user's model dream."""

import os
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hippo import config, files, header, times
from hippo.dream.branch import REF
from hippo.dream.run import Request, dream
from hippo.git import objects, runner
from hippo.git.commit import commit_tree
from hippo.git.locate import Repo
from hippo.notes.parse import parse_note
from hippo.search.indexes import Indexes, with_indexes
from hippo.store import Store

_NOTES = config.KEYS["notes_dir"].default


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


def _plant(root: Path, cases: Sequence[dict[str, Any]], now: datetime) -> Repo:
    """The notes and the code are a month old, and each case's commit is from the last hour."""
    runner.initialise(root)
    git_dir = root / ".git"
    repo = Repo(root, git_dir, git_dir, git_dir / "index", None)
    settings = {"user.name": "hippo", "user.email": "hippo@example.invalid", "commit.gpgsign": "false"}
    for key, value in {**settings, "core.hooksPath": os.devnull}.items():
        runner.run(repo, "config", key, value)
    start = {config.TEAM_FILE: files.template("starter/hippo.toml")}
    for case in cases:
        start[f"{_NOTES}/{case['name']}.md"] = header.compose({"files": [case["file"]]}, case["note"])
        start[case["file"]] = case["code"]
    changes = [({c["file"]: c["code"].replace(*c["change"])}, c["message"], 1 / 24) for c in cases]
    head = None
    for contents, message, age in [(start, "Start", 30), *changes]:
        for path, text in contents.items():
            files.write_text(root / path, text)
        runner.run(repo, "update-index", "--add", "--", *contents)
        dates = dict.fromkeys(
            ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), times.iso(times.days_before(now, age))
        )
        head = commit_tree(repo, runner.run(repo, "write-tree"), head, message, sign=False, env=dates)
    runner.run(repo, "update-ref", "HEAD", str(head))
    return repo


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
    with tempfile.TemporaryDirectory(prefix="hippo-eval-", ignore_cleanup_errors=True) as folder:
        repo = _plant(Path(folder).resolve(), cases, now)
        request = Request(["verify"], lessons=False, ingest=False)
        ran = with_indexes(
            Store(repo.root, indexes.store.home), indexes.progress, lambda own: dream(own, request, now)
        )
        texts = list(objects.read_blobs(repo, [f"{REF}:{_NOTES}/{case['name']}.md" for case in cases]))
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
