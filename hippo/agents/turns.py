"""A transcript's content, the same for every agent."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    PROMPT = "prompt"
    REPLY = "reply"
    CALL = "call"
    RESULT = "result"
    ERROR = "error"
    """The model's API failed."""
    USAGE = "usage"
    """Only counts tokens."""
    REWOUND = "rewound"
    """The user took back the turn that has this key."""

    @property
    def role(self) -> str:
        return "user" if self == "prompt" else "tool" if self in ("call", "result") else "assistant"


class Action(StrEnum):
    """What a tool does."""

    SHELL = "shell"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    HIPPO = "hippo"
    OTHER = "other"


class Session(NamedTuple):
    id: str
    parent: str | None = None
    """Of a subagent."""
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None


class Turn(NamedTuple):
    key: str
    """Among one agent's transcripts, the same for every copy of this turn and for nothing else."""
    session: Session
    kind: Kind
    time: float
    text: str = ""
    tool: str | None = None
    action: Action | None = None
    failed: bool = False
    files: tuple[str, ...] = ()
    tokens: int = 0


RESULT_MARK = "="
"""A result's key is its call's, and this."""
