"""Logs in a live session's journal what the session asked of hippo."""

from collections.abc import Iterable
from contextlib import suppress

from hippo.safe_text import one_line
from hippo.store import Store


def note_use(
    store: Store, kind: str, team_notes: Iterable[str], query: str | None = None, session: str | None = None
) -> None:
    """Add a query or a reading of notes to the calling session's journal, if that session is clear."""
    with suppress(OSError):
        if (
            store.access.private
            and (repo := store.repo_if_any)
            and any((repo.common_dir / "hippo/sessions/live").iterdir())
        ):
            from hippo.redact import redact_conversation
            from hippo.sessions.format.journal import find_calling_sessions, read_journals

            if session:
                asking = [
                    each for each in read_journals(repo.common_dir, live=True) if each.session == session
                ]
            else:
                asking = find_calling_sessions(repo.common_dir, repo.root)
            if len(asking) == 1:
                notes = [{"id": name} for name in team_notes]
                asking[0].add(kind, notes=notes, query=query and one_line(redact_conversation(query[:2000])))
