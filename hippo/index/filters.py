"""Defines the filters that narrow a listing or a search."""

from datetime import datetime
from typing import NamedTuple

from hippo import times
from hippo.errors import HippoError
from hippo.notes.format.note import Status
from hippo.store import Store

ACTIVE = (Status.CURRENT, Status.PLANNED)
SEARCHED = (*ACTIVE, Status.REJECTED)
"""What a search finds by default. That something was rejected is worth telling whoever asks about it."""


class Filters(NamedTuple):
    """Holds the conditions that a note, commit or turn must meet to be listed or found."""

    statuses: tuple[Status, ...] = ACTIVE
    tags: tuple[str, ...] = ()
    """A note must have all of them."""
    scope: str | None = None
    type: str | None = None
    pinned: bool = False
    file: str | None = None
    """A file or a folder, from the repository root."""
    since: datetime | None = None

    @property
    def admits_commits(self) -> bool:
        """Return whether commits and turns can match, which they cannot if a filter is for notes only."""
        return not (self.tags or self.scope or self.type or self.pinned)


def parse_filters(
    store: Store,
    statuses: tuple[str, ...],
    tags: tuple[str, ...],
    scope: str | None,
    file: str | None,
    since: str | None,
) -> Filters:
    """Check and parse filters as a user typed them."""
    if unknown := set(statuses) - set(Status):
        raise HippoError(f"{min(unknown)!r} is not a status", f"choose from {', '.join(Status)}")
    return Filters(
        statuses=tuple(map(Status, statuses)),
        tags=tuple(tag.strip() for typed in tags for tag in typed.split(",") if tag.strip()),
        scope=scope,
        file=store.repo_path(file) if file else None,
        since=times.parse_since(since, times.now()) if since else None,
    )


def path_condition(column: str, path: str) -> tuple[str, list[str]]:
    """Return an SQL condition, and its values, for a column that names this path or something below it."""
    # `0` sorts just after `/`.
    return f"({column} = ? OR ({column} > ? AND {column} < ?))", [path, f"{path}/", f"{path}0"]
