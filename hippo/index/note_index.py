"""Queries the index of one notes folder."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

from hippo import globs, times
from hippo.index import note_refresh, stray_edits
from hippo.index.corpus import Corpus, PostingsCache
from hippo.index.database import Batches, Index, UnreadableRow
from hippo.index.filters import Filters, path_condition
from hippo.notes.format.folder import NoteFolder
from hippo.notes.format.note import Note
from hippo.progress import Progress, ignore_progress

if TYPE_CHECKING:
    from hippo.notes.format.merge_faults import StrayEdit
    from hippo.notes.format.staleness import Citation

# Someone chose to keep a note, so it goes ahead of a commit that matches equally well.
_NOTE_BOOST = 1.25
_HAS_KEY = "r.n IN (SELECT n FROM note_keys WHERE kind = '{}' AND {})"
# A note that is just as its file has it is not stored a second time.
_DATA = (
    "coalesce((SELECT data FROM folded_notes WHERE n = r.n), (SELECT data FROM files WHERE path = r.path))"
)


class WrittenNote(NamedTuple):
    """Holds what it takes to rank a note that somebody wrote, without loading the note."""

    row: int
    path: str
    time: str | None
    pinned: bool
    error: bool
    """Whether it has the type or the tag `error`."""


class NoteFacts(NamedTuple):
    """Holds what it takes to find a note's strength and staleness, without loading the note."""

    row: int
    path: str
    pinned: int
    id: str
    text_key: str
    twin_key: str
    twins: int
    created: str | None
    error: int
    cites: str | None
    """Its `Citation` as JSON, or None if it cites no code."""


def _matching_globs(db: sqlite3.Connection, paths: Collection[str]) -> list[str]:
    """Return the patterns among the notes' anchors that match any of the paths."""
    patterns = db.execute("SELECT DISTINCT value FROM note_keys WHERE kind = 'glob'")
    return [pattern for (pattern,) in patterns if any(globs.matches(pattern, path) for path in paths)]


def _conditions(db: sqlite3.Connection, filters: Filters) -> tuple[list[str], list[object]]:
    """Return the SQL conditions for the filters, and their values."""
    conditions = [f"r.status IN ({','.join('?' * len(filters.statuses))})"]
    values: list[object] = list(filters.statuses)
    for tag in filters.tags:
        conditions.append(_HAS_KEY.format("tag", "value = ?"))
        values.append(tag.casefold().removeprefix("#"))
    if filters.file:
        condition, paths = path_condition("value", filters.file)
        conditions.append(
            _HAS_KEY.format("file", f"({condition} OR value IN (SELECT value FROM json_each(?)))")
        )
        values += [*paths, json.dumps(_matching_globs(db, [filters.file]))]
    compared = {
        _HAS_KEY.format("scope", "value = ?"): filters.scope and filters.scope.casefold(),
        "r.type = ?": filters.type and filters.type.lower(),
        "r.pinned = ?": filters.pinned,
        "r.time >= ?": filters.since and times.iso(filters.since),
    }
    given = {condition: value for condition, value in compared.items() if value}
    return [*conditions, *given], [*values, *given.values()]


class NoteIndex(Index):
    """Answers questions about the notes of one folder. Twins count as one note."""

    def __init__(
        self,
        db: sqlite3.Connection,
        folder: NoteFolder,
        tombstoned: Collection[str] = (),
        progress: Progress = ignore_progress,
        meanwhile: note_refresh.Meanwhile = nullcontext,
    ) -> None:
        """Open the index. `tombstoned` holds the identities that tombstones name."""
        self.db, self.folder = db, folder
        self._tombstoned, self._progress, self._meanwhile = tombstoned, progress, meanwhile
        self._postings = PostingsCache()

    def _update(self) -> Batches:
        return note_refresh.update(self.db, self.folder, self._tombstoned, self._progress, self._meanwhile)

    def _each(self, conditions: Sequence[str], values: Sequence[object]) -> Iterator[Note]:
        conditions, values = self._narrowed(list(conditions), list(values))
        sql = f"SELECT {_DATA} FROM notes r WHERE {' AND '.join(conditions)}"
        rows = self.db.execute(f"{sql} ORDER BY r.path", values)
        try:
            yield from (Note.from_json(data) for (data,) in rows)
        except (ValueError, TypeError, LookupError) as error:
            raise UnreadableRow(self.db, "a note's row is damaged") from error

    def _where(self, conditions: Sequence[str], values: Sequence[object]) -> list[Note]:
        return list(self._each(conditions, values))

    def iterate(self, filters: Filters) -> Iterator[Note]:
        """Yield the notes that pass the filters, one at a time. The index must not be written meanwhile."""
        return self._each(*_conditions(self.db, filters))

    def select(self, filters: Filters) -> list[Note]:
        """Return the notes that pass the filters, sorted by path."""
        return self._where(*_conditions(self.db, filters))

    def at(self, row: int) -> Note:
        """Return the note with this row number."""
        found = self._where(["r.n = ?"], [row])
        if not found:
            raise UnreadableRow(self.db, "indexed text has no note")
        return found[0]

    def at_rows(self, rows: Iterable[int]) -> list[Note]:
        """Return the notes with these row numbers, sorted by path."""
        return self._where(["r.n IN (SELECT value FROM json_each(?))"], [json.dumps(list(rows))])

    def with_key(self, kind: str, keys: Iterable[str], filters: Filters | None = None) -> list[Note]:
        """Return the notes that have any of these keys.

        `kind` is id, name, target, identity, content, commit, scope, tag, file, glob, link, source or contradicts.
        """
        conditions, values = _conditions(self.db, filters) if filters else ([], [])
        listed = _HAS_KEY.format(kind, "value IN (SELECT value FROM json_each(?))")
        return self._where([listed, *conditions], [json.dumps(list(keys)), *values])

    def find_by_prefix(self, kind: str, prefix: str) -> list[Note]:
        """Return the notes that have a key of this kind that starts with `prefix`."""
        return self._where(
            [_HAS_KEY.format(kind, "value >= ? AND value < ?")], [prefix, f"{prefix}\U0010ffff"]
        )

    def ids(self, note: Note) -> list[str]:
        """Return the ids of a note and of its twins."""
        sql = "SELECT value FROM note_keys WHERE kind = 'id' AND n IN (SELECT n FROM note_keys WHERE kind = 'name' AND value = ?)"
        return [value for (value,) in self.db.execute(sql, [note.path])] if note.twins else [note.id]

    def lessons(self) -> list[Note]:
        """Return the mined notes, whatever their status."""
        return self._where(["r.mined"], [])

    def mining_runs(self) -> dict[str, str]:
        """Map each commit at which lessons were mined to the date of the last of them by path, or to ""."""
        sql = "SELECT mined_at, created FROM notes JOIN note_facts USING (n) WHERE mined = 1 ORDER BY path"
        return {sha: date or "" for sha, date in self.db.execute(sql) if sha}

    def mined_rows(self) -> set[int]:
        """Return the row numbers of the mined notes."""
        return set(
            json.loads(self.db.execute("SELECT json_group_array(n) FROM notes WHERE mined").fetchone()[0])
        )

    def _written(self, leaving_out: Collection[str]) -> tuple[str, list[object]]:
        """Return the SQL condition for an active note that was not mined and holds no credential, and its values."""
        (is_active,), values = _conditions(self.db, Filters())
        is_wanted = "path NOT IN (SELECT value FROM json_each(?))"
        return f"NOT mined AND NOT has_credential AND {is_active} AND {is_wanted}", [
            *values,
            json.dumps(list(leaving_out)),
        ]

    def count_written(self, leaving_out: Collection[str]) -> int:
        """Count the active notes that were not mined and hold no credential, apart from those at some paths."""
        condition, values = self._written(leaving_out)
        return int(self.db.execute(f"SELECT count(*) FROM notes r WHERE {condition}", values).fetchone()[0])

    def written(self, leaving_out: Collection[str], rows: Collection[int], limit: int) -> list[WrittenNote]:
        """Return, newest first, those of the notes that `count_written` counts that may be the strongest.

        They are the notes in `rows`, the pinned and undated ones, the errors, and the newest `limit` of the rest.
        """
        condition, values = self._written(leaving_out)
        is_error = f"""(type = 'error' OR {_HAS_KEY.format("tag", "value = 'error'")})"""
        is_special = f"(pinned OR time IS NULL OR {is_error} OR n IN (SELECT value FROM json_each(?)))"
        select = f"SELECT n, path, time, pinned, {is_error} FROM notes r WHERE {condition}"
        order = "ORDER BY time DESC, path"
        sql = f"{select} AND {is_special} UNION ALL SELECT * FROM ({select} AND NOT {is_special} {order} LIMIT ?) {order}"
        values.append(json.dumps(list(rows)))
        return list(map(WrittenNote._make, self.db.execute(sql, [*values, *values, limit])))

    def _narrowed(self, conditions: list[str], values: list[object]) -> tuple[list[str], list[object]]:
        """Add the conditions that leave out the rows which this object does not show."""
        return conditions, values

    def facts(self) -> Iterator[NoteFacts]:
        """Yield the facts of the active notes. The index must not be written meanwhile."""
        conditions, values = self._narrowed(*_conditions(self.db, Filters()))
        sql = (
            "SELECT n, path, pinned, id, text_key, twin_key, twins, created, error, cites"
            f" FROM notes r JOIN note_facts USING (n) WHERE {' AND '.join(conditions)}"
        )
        return map(NoteFacts._make, self.db.execute(sql, values))

    def citation(self, cites: str) -> "Citation":
        """Load the `cites` of a note's facts."""
        from hippo.notes.format.staleness import Citation

        try:
            return Citation.from_json(cites)
        except (ValueError, TypeError, LookupError) as error:
            raise UnreadableRow(self.db, "a note's citation is damaged") from error

    def rows_named(self, names: Iterable[str]) -> list[tuple[str, int]]:
        """Pair each of these ids or identities with the row number of every note that has it."""
        sql = (
            "SELECT value, n FROM note_keys"
            " WHERE kind IN ('id', 'identity') AND value IN (SELECT value FROM json_each(?))"
        )
        return self.db.execute(sql, [json.dumps(list(names))]).fetchall()

    def anchored(self, paths: Iterable[str] | None = None) -> list[Note]:
        """Return the active notes with an anchor that covers any of these files; with None, with any anchor."""
        if paths is not None:
            paths = list(paths)
            paths_and_folders = {
                path.rsplit("/", depth)[0] for path in paths for depth in range(path.count("/") + 1)
            }
            return self.with_key("file", [*paths_and_folders, *_matching_globs(self.db, paths)], Filters())
        conditions, values = _conditions(self.db, Filters())
        return self._where([_HAS_KEY.format("file", "1"), *conditions], values)

    def shared_ids(self) -> list[str]:
        """Return each id that more than one note has."""
        sql = "SELECT value FROM note_keys WHERE kind = 'id' GROUP BY 1 HAVING count(*) > 1"
        return [value for (value,) in self.db.execute(sql)]

    def overdue(self, today: str) -> list[Note]:
        """Return the active notes whose review date has passed."""
        conditions, values = _conditions(self.db, Filters())
        return self._where(["r.review_after < ?", *conditions], [today, *values])

    def dangling_links(self) -> list[tuple[str, str]]:
        """Return each link in an active note that leads nowhere, as the note's path and the link."""
        from hippo.notes.format.links import find_dangling, link_name

        conditions, values = _conditions(self.db, Filters())
        sql = f"SELECT r.path, value FROM note_keys JOIN notes r USING (n) WHERE kind = 'link' AND {conditions[0]}"
        links = sorted(self.db.execute(sql, values))
        wanted = [link_name(link[2:-2]) for _, link in links if link.startswith("[[")]
        sql = (
            "SELECT value FROM note_keys WHERE kind = 'target' AND value IN (SELECT value FROM json_each(?))"
        )
        names = {name for (name,) in self.db.execute(sql, [json.dumps(wanted)])}
        return find_dangling(links, self.folder, names)

    def counts(self) -> list[tuple[str, bool, bool, int]]:
        """Count the notes for each combination of status, mined and pinned."""
        return self.db.execute(
            "SELECT status, mined, pinned, count(*) FROM notes GROUP BY 1, 2, 3"
        ).fetchall()

    def problems(self) -> list[str]:
        """Return a message for each file that has a problem, sorted by path."""
        sql = "SELECT problem FROM files WHERE problem IS NOT NULL ORDER BY path"
        return [problem for (problem,) in self.db.execute(sql)]

    def paths_with_problems(self) -> set[str]:
        """Return the path of each file that has any problem."""
        return {path for (path,) in self.db.execute("SELECT path FROM files WHERE problem IS NOT NULL")}

    def broken(self) -> dict[str, str]:
        """Map the path of each file that cannot be read as a note to the reason."""
        return dict(self.db.execute("SELECT path, problem FROM files WHERE problem IS NOT NULL AND broken"))

    def stray_edits(self) -> "list[StrayEdit]":
        """Return the edits that git merged into the wrong note, whether or not they are still there."""
        from hippo.notes.format.merge_faults import StrayEdit

        return [StrayEdit(*edit) for edit in stray_edits.refresh(self.db, self.folder)]

    def corpus(self, filters: Filters) -> Corpus:
        """Return the searchable notes that pass the filters."""
        conditions, values = _conditions(self.db, filters)
        size = self.db.execute("SELECT count(*) FROM note_text_docsize").fetchone()[0]
        return Corpus(
            self.db,
            "note_text",
            "notes",
            "r.path",
            size,
            tuple(conditions),
            tuple(values),
            _NOTE_BOOST,
            postings=self._postings.valid_for(self.db),
        )


class PartOfIndex(NoteIndex):
    """Shows only the notes whose path starts with one of `prefixes`.

    Those under `excluded_prefix`, and those with an identity in `tombstoned`, are left out.
    """

    def __init__(
        self, whole: NoteIndex, prefixes: Sequence[str], excluded_prefix: str, tombstoned: Iterable[str]
    ) -> None:
        super().__init__(whole.db, whole.folder, whole._tombstoned, whole._progress)
        self._prefixes = tuple(prefixes)
        self._conditions = (
            "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(r.path, value) = 1)",
            "instr(r.path, ?) != 1",
            "NOT " + _HAS_KEY.format("identity", "value IN (SELECT value FROM json_each(?))"),
        )
        self._values = (json.dumps(self._prefixes), excluded_prefix, json.dumps(list(tombstoned)))

    def _narrowed(self, conditions: list[str], values: list[object]) -> tuple[list[str], list[object]]:
        return [*conditions, *self._conditions], [*values, *self._values]

    def corpus(self, filters: Filters) -> Corpus:
        """Return the searchable notes of this subset that pass the filters."""
        whole = super().corpus(filters)
        return whole._replace(
            conditions=whole.conditions + self._conditions, parameters=whole.parameters + self._values
        )

    def problems(self) -> list[str]:
        return [problem for problem in super().problems() if problem.startswith(self._prefixes)]

    def broken(self) -> dict[str, str]:
        """Map the path of each unreadable file in this subset to the reason."""
        return {
            path: problem for path, problem in super().broken().items() if path.startswith(self._prefixes)
        }
