"""Holds a dream that is under way, in a form that can wait on disk between two commands."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from hippo.dream.evidence import EvidencePassage
from hippo.dream.prompts import ModelJob
from hippo.dream.run_log import LogEntries


class QueuedJob(NamedTuple):
    """Pairs a job with the name of its pass."""

    pass_name: str
    job: ModelJob


class PassPlan(NamedTuple):
    """Holds the window that a pass's jobs were planned for."""

    name: str
    since: str
    marks: list[str]
    """The marks of the sessions and the earlier jobs in it."""
    commit_marks: list[str]
    job_marks: Sequence[str] = ()
    """The marks that its jobs carry, apart from those of commits."""


@dataclass
class RunState:
    """Holds what a dream has still to do, and what it must report at the end."""

    id: str
    command: str
    at: str
    head: str
    """The commit of the default branch that the jobs were planned for."""
    start: str
    """The tip of the dream branch before the run."""
    budget_kb: int
    plans: list[PassPlan] = field(default_factory=list)
    queue: list[QueuedJob] = field(default_factory=list)
    unfinished: list[QueuedJob] = field(default_factory=list)
    """The jobs that were taken, and must be done again."""
    doubts: dict[str, dict[str, str]] = field(default_factory=dict)
    still_true: dict[str, list[str]] = field(default_factory=dict)
    """The text that was checked and the one with renewed anchors, by the note's path."""
    mines: bool = False
    receipts: list[str] = field(default_factory=list)
    drafts: int = 0
    warnings: list[str] = field(default_factory=list)
    log: LogEntries = field(default_factory=LogEntries)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "RunState":
        """Rebuild a state from what `to_json` returned."""
        saved = json.loads(text)
        for key in ("queue", "unfinished"):
            saved[key] = [
                QueuedJob(name, ModelJob(notes, [EvidencePassage(*each) for each in passages], *rest))
                for name, (notes, passages, *rest) in saved[key]
            ]
        saved["plans"] = [PassPlan(*each) for each in saved["plans"]]
        return cls(**{**saved, "log": LogEntries(**saved["log"])})
