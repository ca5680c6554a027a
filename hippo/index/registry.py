"""Lists every SQLite file that hippo keeps: where it is, which tables it has, and whether it is disposable.

A disposable file is emptied whenever the text of its schema changes. Each schema therefore starts with a comment
that names what else decides its rows, such as a digest of the code that parses notes.
"""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from hippo import redact, sentences
from hippo.history import format as history_format
from hippo.index.database import source_digest, text_table
from hippo.index.early_check import RECORDS_FILE
from hippo.ledger import format as ledger_format
from hippo.notes import format as note_format
from hippo.notes.format import claims
from hippo.sessions import format as session_format
from hippo.store import MEANING_DIR, Store

VERSION = 3
"""Raise this when the same files give other rows because of a change to code that no schema below has a digest of."""

_NOTE_TABLES = f"""
CREATE TABLE files(
    path TEXT PRIMARY KEY, stamp TEXT, digest TEXT, identities TEXT, broken INT, problem TEXT, data TEXT);
CREATE INDEX files_with_stamps ON files(path, stamp);
CREATE INDEX files_unsettled ON files(path) WHERE stamp IS NULL;
CREATE INDEX files_with_problems ON files(path) WHERE problem IS NOT NULL;
CREATE TABLE file_identities(identity TEXT, path TEXT, PRIMARY KEY(identity, path)) WITHOUT ROWID;
CREATE TABLE notes(
    n INTEGER PRIMARY KEY, path TEXT, status TEXT, type TEXT, pinned INT, mined INT,
    time TEXT, review_after TEXT, signature TEXT, has_credential INT);
CREATE INDEX notes_mined ON notes(mined);
CREATE INDEX notes_pinned ON notes(pinned);
CREATE INDEX notes_to_review ON notes(review_after) WHERE review_after IS NOT NULL;
CREATE TABLE folded_notes(n INTEGER PRIMARY KEY, data TEXT);
CREATE TABLE note_facts(
    n INTEGER PRIMARY KEY, id TEXT, text_key TEXT, twin_key TEXT, twins INT, created TEXT, error INT, cites TEXT,
    mined_at TEXT);
CREATE TABLE note_claims(n INT, frame TEXT, value TEXT);
CREATE INDEX claims_by_note ON note_claims(n);
CREATE INDEX claims_by_frame ON note_claims(frame, value);
CREATE TABLE note_keys(kind TEXT, value TEXT, n INT, PRIMARY KEY(kind, value, n)) WITHOUT ROWID;
CREATE INDEX note_keys_by_note ON note_keys(n);
{text_table("note_text")}
"""
_RECORD_TABLES = """
CREATE TABLE months(shelf TEXT, month TEXT, stamp TEXT, PRIMARY KEY(shelf, month));
CREATE TABLE records(
    shelf TEXT, month TEXT, name TEXT, stamp TEXT, digest TEXT, key TEXT, subject TEXT, at TEXT, problem TEXT,
    data TEXT, UNIQUE(shelf, month, name));
CREATE INDEX records_by_key ON records(shelf, key);
CREATE INDEX records_by_subject ON records(subject) WHERE subject IS NOT NULL;
CREATE INDEX records_by_time ON records(shelf, at);
CREATE TABLE unfolded(subject TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE states(family TEXT, subject TEXT, open INT, at TEXT, data TEXT);
CREATE INDEX states_by_subject ON states(subject);
CREATE INDEX states_by_time ON states(family, open, at);
CREATE TABLE state_problems(subject TEXT, family TEXT, problem TEXT, PRIMARY KEY(subject, family, problem)) WITHOUT ROWID;
CREATE TABLE branch_commits(sha TEXT PRIMARY KEY, events TEXT) WITHOUT ROWID;
CREATE TABLE standings(name TEXT PRIMARY KEY, used TEXT, good INT, bad INT, losses INT) WITHOUT ROWID
"""
# Every record of the team's has a row. Only one with a real handoff has data and text.
_HANDOFF_TABLES = f"""
CREATE TABLE handoffs(
    n INTEGER PRIMARY KEY, month TEXT, name TEXT, digest TEXT, id TEXT, agent TEXT, ended TEXT,
    derived_from TEXT, data TEXT);
CREATE INDEX handoffs_by_file ON handoffs(month, name, digest);
{text_table("handoff_text")}
"""
_COMMIT_TABLES = f"""
CREATE TABLE commits(
    n INTEGER PRIMARY KEY AUTOINCREMENT, sha TEXT UNIQUE, parents TEXT, authored INT, committed INT, fingerprint TEXT,
    bot INT, own INT, title TEXT, body TEXT, kind TEXT, security INT, changelog TEXT, tests TEXT);
CREATE TABLE undetailed(n INTEGER PRIMARY KEY, is_revert INT);
CREATE TABLE paths(id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE changes(n INT, path INT, status TEXT, old_path INT, PRIMARY KEY(n, path)) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes(path);
CREATE INDEX renames ON changes(old_path) WHERE old_path IS NOT NULL;
CREATE TABLE reverts(target TEXT, n INT, PRIMARY KEY(target, n)) WITHOUT ROWID;
CREATE TABLE views(view INTEGER PRIMARY KEY, name TEXT UNIQUE, head TEXT);
CREATE TABLE reach(view INT, n INT, PRIMARY KEY(view, n)) WITHOUT ROWID;
CREATE TABLE taken_back(target INT, n INT, PRIMARY KEY(target, n)) WITHOUT ROWID;
CREATE TABLE revert_sizes(n INTEGER PRIMARY KEY, words INT);
{text_table("commit_text")};
{text_table("revert_text")}
"""
_CODE_TABLES = f"""
CREATE TABLE files(
    n INTEGER PRIMARY KEY, path TEXT, name TEXT, blob TEXT, role TEXT, runnable INT, stem TEXT, UNIQUE(path, blob));
CREATE INDEX files_by_name ON files(name);
CREATE INDEX files_by_stem ON files(stem);
CREATE TABLE definitions(n INTEGER PRIMARY KEY, data TEXT);
CREATE TABLE trees(tree INTEGER PRIMARY KEY, name TEXT UNIQUE, head TEXT);
CREATE TABLE present(tree INT, n INT, PRIMARY KEY(tree, n)) WITHOUT ROWID;
{text_table("source_text")};
{text_table("test_text")}
"""
_FIX_TABLES = """
CREATE TABLE fixes(id INTEGER PRIMARY KEY, sha TEXT UNIQUE, kind TEXT, edits BLOB);
CREATE TABLE fix_keys(key INT, id INT, PRIMARY KEY(key, id)) WITHOUT ROWID
"""
_LINE_TABLES = """
CREATE TABLE fixes(id INTEGER PRIMARY KEY, sha TEXT UNIQUE);
CREATE TABLE lines(key INT, id INT, above INT, below INT, PRIMARY KEY(key, id, above, below)) WITHOUT ROWID
"""
# An item that must not be embedded has one part, with no digest.
_VECTOR_TABLES = """
CREATE TABLE parts(key TEXT, part INT, digest INT, signs BLOB, PRIMARY KEY(key, part)) WITHOUT ROWID;
CREATE TABLE vectors(digest INTEGER PRIMARY KEY, vector BLOB)
"""


def _versioned(tables: str, *code: ModuleType) -> str:
    """Prefix the tables with a comment that changes with the versions and with the source of `code`."""
    return f"-- {VERSION} {redact.VERSION} {' '.join(map(source_digest, code))}\n{tables}"


def note_schema() -> str:
    """Return the schema for the notes of one folder."""
    return _versioned(_NOTE_TABLES, note_format, claims, sentences)


def record_schema() -> str:
    """Return the schema for events, session records and the ledger's states."""
    return _versioned(_RECORD_TABLES, ledger_format, session_format)


def commit_schema() -> str:
    """Return the schema for the commit history."""
    return _versioned(_COMMIT_TABLES, history_format)


def code_schema() -> str:
    """Return the schema for the paths, definitions and words of today's files."""
    return _versioned(_CODE_TABLES, history_format)


def fix_schema() -> str:
    """Return the schema for the edits that fixes made."""
    return _versioned(_FIX_TABLES)


def line_schema() -> str:
    """Return the schema for the lines that fixes wrote."""
    return _versioned(_LINE_TABLES, history_format)


def vector_schema() -> str:
    """Return the tables with no version. Vectors are costly to make, and are found by their text's digest."""
    return _VECTOR_TABLES


def _worktree(store: Store) -> Path:
    return store.repo.git_dir / "hippo"


def _clone(store: Store) -> Path:
    return store.repo.common_dir / "hippo"


def _tenant(store: Store) -> Path:
    return store.tenant_folder


def _home(store: Store) -> Path:
    return store.home


def _clone_or_tenant(store: Store) -> Path:
    return store.vectors_folder.parent


class IndexFile(NamedTuple):
    """Describes one SQLite file."""

    folder: Callable[[Store], Path]
    name: str
    schema: Callable[[], str] | None
    """None for a file that may hold the only copy of its rows, and so is migrated and salvaged instead."""

    @property
    def disposable(self) -> bool:
        return self.schema is not None

    def path(self, store: Store) -> Path:
        return self.folder(store) / self.name


RECORDS = IndexFile(_worktree, RECORDS_FILE, lambda: f"{note_schema()};{record_schema()};{_HANDOFF_TABLES}")
PACKS = IndexFile(_worktree, "packs.sqlite", note_schema)
COMMITS = IndexFile(_clone, "commits.sqlite", commit_schema)
CODE = IndexFile(_clone, "code.sqlite", code_schema)
FIXES = IndexFile(_clone, "fixes.sqlite", fix_schema)
LINES = IndexFile(_clone, "lines.sqlite", line_schema)
DREAM = IndexFile(_clone, "dream.sqlite", note_schema)
PERSONAL = IndexFile(_tenant, "personal.sqlite", note_schema)
SHARED = IndexFile(_tenant, "shared.sqlite", note_schema)
PERSONAL_LEDGER = IndexFile(_tenant, "ledger.sqlite", record_schema)
TRANSCRIPTS = IndexFile(_home, "index.sqlite", None)
NOTE_VECTORS = IndexFile(_clone_or_tenant, f"{MEANING_DIR}/notes.sqlite", vector_schema)
PACK_VECTORS = IndexFile(_clone_or_tenant, f"{MEANING_DIR}/packs.sqlite", vector_schema)
COMMIT_VECTORS = IndexFile(_clone_or_tenant, f"{MEANING_DIR}/commits.sqlite", vector_schema)
PERSONAL_VECTORS = IndexFile(_tenant, f"{MEANING_DIR}/personal.sqlite", vector_schema)
SHARED_VECTORS = IndexFile(_tenant, f"{MEANING_DIR}/shared.sqlite", vector_schema)
TURN_VECTORS = IndexFile(_home, f"{MEANING_DIR}/turns.sqlite", vector_schema)

ALL = (
    RECORDS,
    PACKS,
    COMMITS,
    CODE,
    FIXES,
    LINES,
    DREAM,
    PERSONAL,
    SHARED,
    PERSONAL_LEDGER,
    TRANSCRIPTS,
    NOTE_VECTORS,
    PACK_VECTORS,
    COMMIT_VECTORS,
    PERSONAL_VECTORS,
    SHARED_VECTORS,
    TURN_VECTORS,
)
