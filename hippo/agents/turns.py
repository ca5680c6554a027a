"""Defines a transcript's content in a form that is the same for every agent."""

from enum import StrEnum
from typing import NamedTuple


class TurnKind(StrEnum):
    """Names what a turn is."""

    PROMPT = "prompt"
    REPLY = "reply"
    CALL = "call"
    RESULT = "result"
    ERROR = "error"
    """The model's API failed."""
    USAGE = "usage"
    """The turn only counts tokens."""
    REWOUND = "rewound"
    """The user took back the turn that has this key."""
    INJECTED = "injected"
    """The message that has this key holds no new words of the user's, though it is stored as theirs."""

    @property
    def role(self) -> str:
        """Return who speaks in this kind of turn: `user`, `tool` or `assistant`."""
        if self == "prompt":
            return "user"
        return "tool" if self in ("call", "result") else "assistant"


class Action(StrEnum):
    """Names what a tool does."""

    SHELL = "shell"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    HIPPO = "hippo"
    OTHER = "other"


class Session(NamedTuple):
    """Identifies an agent's session and where it ran."""

    id: str
    parent: str | None = None
    """For a subagent, the id of the session that started it."""
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None


class Turn(NamedTuple):
    """Holds one step of a session, such as a prompt, a reply, a tool call or its result."""

    key: str
    """Unique among one agent's transcripts, except that every copy of this turn has the same key."""
    session: Session
    kind: TurnKind
    time: float
    text: str = ""
    tool: str | None = None
    action: Action | None = None
    failed: bool = False
    files: tuple[str, ...] = ()
    tokens: int = 0


RESULT_MARK = "="
"""A result's key is its call's key followed by this."""
