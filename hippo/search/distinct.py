"""Merges the matches that are the same hit."""

from collections.abc import Iterator, Sequence

from hippo.index.commit_index import Commit
from hippo.index.filters import Filters
from hippo.index.note_index import NoteIndex
from hippo.index.view import View
from hippo.notes.format.note import Note, Status
from hippo.search.ranking import Match


def drop_duplicates(
    view: View,
    note_indexes: Sequence[NoteIndex],
    matches: Sequence[Match],
    note_filters: Filters | None,
) -> Iterator[tuple[Match, Note | Commit | None]]:
    """Yield each distinct match with its note or commit, or with None for a turn or a handoff.

    A lesson stands in for its commit, and a merge that repeats its commit's title is the same hit.
    """
    seen: set[str] = set()
    checked_out = view.notes if note_indexes else []
    for match in matches:
        found: Note | Commit
        if match.corpus.row_table in ("turns", "handoffs"):
            yield match, None
            continue
        if match.corpus.row_table == "notes":
            holder = next(index for index in note_indexes if index.db is match.corpus.db)
            found = holder.at(match.row)
            if (found.shared or found.pack or holder not in checked_out) and _team_has(view, found):
                continue  # The team has it too, as after its branch was squashed.
            if note_filters and _is_withheld(view, found, note_filters):
                continue
        else:
            found = view.commits.at(match.row)
            if note_filters:
                found = _lesson_of(view, found, note_filters) or found
        names = checks = list(found.identities if isinstance(found, Commit) else found.twin_keys)
        if isinstance(found, Commit):
            title = f"{found.title.partition(' (#')[0]} {view.commits.paths(found)}"
            names = [*names, f"{found.is_merge} {title}"]
            checks = [*checks, f"{not found.is_merge} {title}"]
        if seen.isdisjoint(checks):
            yield match, found
        seen.update(names)


def _team_has(view: View, note: Note) -> bool:
    """Return whether the team's notes include a twin of this note or, for a shared or pack note, a copy."""
    if (note.shared or note.pack) and view.team.with_key("content", [note.content_key]):
        return True
    return bool(view.team.with_key("identity", note.twin_keys))


def _lesson_of(view: View, commit: Commit, filters: Filters) -> Note | None:
    """Return the lesson that was mined from this commit, if one passes the filters."""
    # The commit has passed the filters on file and time already.
    filters = filters._replace(file=None, since=None)
    lessons = view.team.with_key("identity", commit.identities, filters)
    lessons = lessons or view.team.with_key("commit", [commit.sha], filters)
    return next((lesson for lesson in lessons if not _is_withheld(view, lesson, filters)), None)


def _is_withheld(view: View, note: Note, filters: Filters) -> bool:
    """Return whether a note is a lapsed lesson, which is found only where retired notes are."""
    return Status.RETIRED not in filters.statuses and view.has_lapsed(note)
