"""Plants wrong and right claims in a temporary repository, and lets the user's model dream."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from hippo import config, files, header
from hippo.config import DEFAULT_NOTES_DIR
from hippo.dream.scratch_repo import ScratchRepo, open_scratch_repo
from hippo.index.view import View
from hippo.notes.format.note import Note
from hippo.reports.evaluation.cases import Planted, collapse_spaces
from hippo.reports.evaluation.dreams import run_one_pass

PASS = "verify"


@dataclass(frozen=True)
class PlantedClaim:
    """A planted claim, and what the dream did with it."""

    note: str
    text: str
    planted: str
    """`wrong` or `right`."""
    result: str
    """Of a wrong claim, `corrected`, `missed` or `garbled`. Of a right one, `kept` or `damaged`."""


@dataclass(frozen=True)
class DreamScore:
    """How many wrong claims the model corrected, and how many right ones it damaged."""

    status: str
    error: str | None
    wrong: int
    corrected: int
    right: int
    damaged: int
    claims: tuple[PlantedClaim, ...]
    calls: int
    rejected: int
    failures: tuple[str, ...]


def note_path(case: Planted) -> str:
    return f"{DEFAULT_NOTES_DIR}/{case.id}.md"


def plant(scratch: ScratchRepo, cases: Sequence[Planted]) -> list[str]:
    """Commit the cases' notes and files, then each case's change, and return the sha of each change."""
    notes = {note_path(case): header.compose({"files": [case.path]}, case.note) for case in cases}
    scratch.start({case.path: case.before for case in cases} | notes)
    return [scratch.commit({case.path: case.after}, case.message) for case in cases]


def _judged(case: Planted, note: Note) -> list[PlantedClaim]:
    """Return what became of each of a case's claims in the note that the dream left."""
    body = collapse_spaces(note.body) if note.status.active else ""
    claims = [
        PlantedClaim(case.id, each, "right", "kept" if each in body else "damaged") for each in case.right
    ]
    if case.wrong:
        result = "missed" if case.wrong in body else "corrected" if case.correct in body else "garbled"
        claims.insert(0, PlantedClaim(case.id, case.wrong, "wrong", result))
    return claims


def score_model(view: View, cases: Sequence[Planted], now: datetime) -> DreamScore:
    """Let the user's model dream on the cases, and score the notes that it leaves.

    Of the user's settings, only those that choose the model and the reviewer are used.
    """
    lines = (
        f"{key} = {json.dumps(getattr(view.store.user, key), ensure_ascii=False)}\n"
        for key in ("model", "model_command", "reviewer_command")
        if getattr(view.store.user, key) is not None
    )
    with open_scratch_repo(now) as scratch:
        files.write_text(scratch.store().home / config.USER_FILE, "".join(lines))
        plant(scratch, cases)
        result, notes = run_one_pass(scratch, PASS, list(map(note_path, cases)), view.progress, now)
    claims = [claim for case, note in zip(cases, notes, strict=True) for claim in _judged(case, note)]
    planted, results = [claim.planted for claim in claims], [claim.result for claim in claims]
    counts = (
        planted.count("wrong"),
        results.count("corrected"),
        planted.count("right"),
        results.count("damaged"),
    )
    rejected = sum(not receipt.changes_note for receipt in result.receipts)
    return DreamScore(
        result.status, result.error, *counts, tuple(claims), result.calls, rejected, result.failures
    )
