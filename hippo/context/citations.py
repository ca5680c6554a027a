"""Cites commits to an agent. What an author wrote stays in quotation marks, on one line."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import TYPE_CHECKING

from hippo import times
from hippo.agents import injected
from hippo.notes.format.note import Note
from hippo.safe_text import one_line

if TYPE_CHECKING:
    from hippo.index.commit_index import Commit

_TITLE_CHARACTERS = 110


def commit_key(sha: str) -> str:
    """Return the key by which a session knows that it has been told of a commit."""
    return f"commit:{sha}"


def is_lesson_of(note: Note, keys: Collection[str]) -> bool:
    """Tell whether a note is the mined lesson of a commit that one of these keys names."""
    return note.mined and any(commit_key(sha) in keys for sha in note.commits)


def quote(text: str, limit: int) -> str:
    """Return the text on one line, in quotation marks. It can close neither them nor a frame around them."""
    return json.dumps(injected.disarm(one_line(text, limit)).replace('"', "'"), ensure_ascii=False)


def cite(commit: Commit, characters: int = _TITLE_CHARACTERS) -> str:
    """Return a commit's short id, date and title."""
    return f"{commit.sha[:10]} {times.iso_from_epoch(commit.authored)[:10]} {quote(commit.title, characters)}"


def quote_reason(commit: Commit, limit: int) -> str:
    """Return what a commit's description or changelog entry says beyond its title, or "" if they say nothing."""
    if not (limit and (commit.body or commit.changelog)):
        return ""
    from hippo.history.prose import extract_reason

    reason = extract_reason(commit.title, commit.body, limit) or extract_reason(
        commit.title, commit.changelog, limit
    )
    return quote(reason, limit) if reason else ""
