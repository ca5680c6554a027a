"""Describes the searchable rows of an index, so that the indexes need to know nothing of ranking."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hippo.index.database import data_version
from hippo.index.tokens import QueryTerm

Postings = tuple[Sequence[int], Sequence[float]]
"""The rows that hold a term, and the term's BM25 score in each."""

# A row takes 12 bytes, and a term about as much as 30 rows.
_MAX_CACHED_ROWS = 250_000
_ROWS_A_TERM = 30


class PostingsCache:
    """Keeps the postings that searches have read from one table, which a server's later searches reuse."""

    def __init__(self) -> None:
        self.by_term: dict[str, Postings] = {}
        self._rows = 0
        self._version: tuple[int, int] | None = None

    def valid_for(self, db: sqlite3.Connection) -> "PostingsCache":
        """Return the cache, after emptying it if the database has been written to."""
        version = data_version(db), db.total_changes
        if version != self._version:
            self.by_term, self._rows, self._version = {}, 0, version
        return self

    def add(self, term: str, postings: Postings) -> None:
        """Keep a term's postings, and drop the oldest ones if there are too many."""
        self.by_term[term] = postings
        self._rows += len(postings[0]) + _ROWS_A_TERM
        while self._rows > _MAX_CACHED_ROWS:
            rows, _ = self.by_term.pop(next(iter(self.by_term)))
            self._rows -= len(rows) + _ROWS_A_TERM


class Corpus(NamedTuple):
    """A corpus is the rows of one FTS5 table that meet some SQL conditions."""

    db: sqlite3.Connection
    text_table: str
    row_table: str
    """This table has the same row numbers, in its column `n`. `conditions` and `tie_break` call it `r`."""
    tie_break: str
    size: int
    conditions: tuple[str, ...] = ()
    parameters: tuple[object, ...] = ()
    boost: float = 1.0
    part_size: int = 0
    part_frequency: Callable[[QueryTerm], int] | None = None
    """Counts a term in this project's `part_size` rows, for an index that holds other projects' rows too."""
    postings: PostingsCache | None = None
