"""Brings the commit index up to date with HEAD.

Worktrees share the commits, and each has a reachable set: the ones that its HEAD reaches. A commit that is in
no set is dropped, so what a rebase or force-push removed is neither found nor counted in any score.
"""

import os
import re
import sqlite3
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from hippo import config, files
from hippo.git import log, objects
from hippo.git.diffs import FileDiff, commit_diffs
from hippo.git.locate import Repo
from hippo.git.message import Message, parse_message
from hippo.git.runner import GitError
from hippo.history.format import changelogs, kinds
from hippo.history.format.details import may_have_details
from hippo.history.format.roles import Role, role_of
from hippo.index import tokens
from hippo.index.commit_index import OWN_TRAILER, Commit
from hippo.index.database import Batches, get_meta, set_meta, write_transaction
from hippo.progress import Progress
from hippo.redact import redact

_MAX_MESSAGE_CHARACTERS = 20_000
_MAX_PATHS_SEARCHED = 12
_MAX_PATHS_DETAILED = 40
_BATCH, _CHUNK = 2000, 1000
# With this many new commits, worker processes are faster even counting their start-up (benchmarks/first_index.py).
_MANY = 4000
_TABLES_BY_COMMIT = ("commits", "undetailed", "changes", "reverts", "taken_back", "revert_sizes")
_TEXT_TABLES = ("commit_text", "revert_text")
_BOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|greenkeeper|github-actions|weblate|transifex", re.I)


def refresh(
    db: sqlite3.Connection, repo: Repo, set_name: str, head: str, cut: str, overrides: str, progress: Progress
) -> Generator[None, None, int]:
    """Bring one reachable set up to date with `head`, yielding before each batch, and return the set's id.

    `cut` lists the commits at which a shallow history ends, and `overrides` is what `log.local_overrides` gives.
    """
    # Commits that are saved before the set can move are kept in a set of their own, so that nobody drops them.
    holding_name, shallow = f"{set_name}+", frozenset(cut.split())
    while True:
        with write_transaction(db):
            generation = _start_generation(db, cut, overrides)
            set_id, old_head = _open_set(db, set_name)
            old_head = old_head or _copy_another_set(db, set_id, head)
            if old_head == head:
                return set_id
            moved = log.diverging_commits(repo, old_head, head) if old_head else None
            left, entered = moved or (None, log.rev_list(repo, head))
            new = _unindexed(db, entered)
            if len(new) <= _BATCH:
                _add(db, read_commits(repo, new, shallow))
                dropped = _move_set(db, set_id, head, left, entered)
                if _drop_finished_sets(db, repo, holding_name) or dropped:
                    _drop_unreached(db)
                if new:
                    progress("Indexing history", len(new), len(new))
                return set_id
        yield from _add_many(db, repo, new, shallow, generation, holding_name, progress)


def _add_many(
    db: sqlite3.Connection,
    repo: Repo,
    new: list[str],
    cut: frozenset[str],
    generation: str,
    holding_name: str,
    progress: Progress,
) -> Batches:
    """Index these commits in batches, and stop if another process has emptied the index or joined in."""
    from hippo.parallel import parallel_map

    with closing(parallel_map(partial(read_commits, repo, cut=cut), new, size=_CHUNK, least=_MANY)) as read:
        for start in range(0, len(new), _BATCH):
            yield
            batch = new[start : start + _BATCH]
            with write_transaction(db):
                if get_meta(db, "generation") != generation or _unindexed(db, batch) != batch:
                    return
                _add(db, islice(read, len(batch)))
                _join_set(db, _open_set(db, holding_name)[0], batch)
            progress("Indexing history", start + len(batch), len(new))


def _start_generation(db: sqlite3.Connection, cut: str, overrides: str) -> str:
    """Empty the index if the history was deepened or has other overrides, and return what names its numbering of commits."""
    if get_meta(db, "cut") != cut or get_meta(db, "overrides") != overrides:
        # Either gives old commits new parents and diffs.
        for table in ("views", "reach", *_TABLES_BY_COMMIT, *_TEXT_TABLES):
            db.execute(f"DELETE FROM {table}")
        set_meta(db, "cut", cut)
        set_meta(db, "overrides", overrides)
        set_meta(db, "generation", os.urandom(8).hex())
    return str(get_meta(db, "generation"))


def _open_set(db: sqlite3.Connection, name: str) -> tuple[int, str | None]:
    """Return the id and head of a reachable set, creating it if it is new."""
    db.execute("INSERT OR IGNORE INTO views(name) VALUES (?)", [name])
    set_id, head = db.execute("SELECT view, head FROM views WHERE name = ?", [name]).fetchone()
    return set_id, head


def _copy_another_set(db: sqlite3.Connection, set_id: int, head: str) -> str | None:
    """Start a new set as a copy of another, so that only the difference is read. Return its head, if any."""
    sql = "SELECT view, head FROM views WHERE head IS NOT NULL ORDER BY head = ? DESC, view LIMIT 1"
    if not (other := db.execute(sql, [head]).fetchone()):
        return None
    db.execute("INSERT OR IGNORE INTO reach SELECT ?, n FROM reach WHERE view = ?", [set_id, other[0]])
    db.execute("UPDATE views SET head = ? WHERE view = ?", [other[1], set_id])
    return str(other[1])


def _unindexed(db: sqlite3.Connection, shas: Sequence[str]) -> list[str]:
    return [sha for sha in shas if not db.execute("SELECT 1 FROM commits WHERE sha = ?", [sha]).fetchone()]


def _join_set(db: sqlite3.Connection, set_id: int, shas: Sequence[str]) -> None:
    sql = "INSERT OR IGNORE INTO reach SELECT ?, n FROM commits WHERE sha = ?"
    db.executemany(sql, [(set_id, sha) for sha in shas])


def _move_set(
    db: sqlite3.Connection, set_id: int, head: str, left: Sequence[str] | None, entered: Sequence[str]
) -> bool:
    """Move a set to `head`, and return whether any commit left it. With no `left`, all of them did."""
    if left is None:
        dropped = db.execute("DELETE FROM reach WHERE view = ?", [set_id]).rowcount
    else:
        sql = "DELETE FROM reach WHERE view = ? AND n = (SELECT n FROM commits WHERE sha = ?)"
        dropped = db.executemany(sql, [(set_id, sha) for sha in left]).rowcount
    _join_set(db, set_id, entered)
    db.execute("UPDATE views SET head = ? WHERE view = ?", [head, set_id])
    return dropped > 0


def read_commits(repo: Repo, shas: Sequence[str], cut: frozenset[str]) -> list[tuple[Commit, log.LogEntry]]:
    """Read and classify these commits. Each comes with its log entry, which has the changes that count."""
    described = [describe(entry, cut) for entry in log.read_log(repo, shas)]
    # A partial clone would download the files one commit at a time.
    with_diffs = [] if objects.downloads_on_demand(repo) else described
    evidence = {commit.sha: kinds.evidence_in(commit, entry) for commit, entry in with_diffs}
    logged = _changelog_diffs(
        repo, [entry for _, entry in with_diffs if Role.CHANGELOG in evidence[entry.sha]]
    )
    found = {
        commit.sha: kinds.classify_commit(commit, entry, logged.get(commit.sha, ()))
        for commit, entry in described
    }
    # Comparing source is slow, so a commit is measured only if its size decides.
    undecided = [sha for sha, roles in evidence.items() if Role.TEST in roles and found[sha].fix_if_small]
    for sha, diffs in _read_diffs(repo, undecided):
        if kinds.is_small(diffs):
            found[sha] = kinds.Classification(kinds.CommitKind.FIX)
    return [
        (commit._replace(kind=found[commit.sha].kind or "", security=found[commit.sha].security), entry)
        for commit, entry in described
    ]


def _read_diffs(
    repo: Repo, shas: Sequence[str], context: int = 0, paths: Sequence[str] = ()
) -> Iterator[tuple[str, list[FileDiff]]]:
    """Yield the commits' diffs, as far as git has the files. A copy of a partial clone may lack some."""
    with suppress(GitError):
        yield from commit_diffs(repo, shas, context, objects.literal_pathspecs(paths), attributes=False)


def _changelog_diffs(repo: Repo, entries: Sequence[log.LogEntry]) -> dict[str, list[FileDiff]]:
    """Return the diffs of the changelogs that these commits changed, with context, by commit."""
    changes = [each for entry in entries for each in entry.changes if role_of(each.path) is Role.CHANGELOG]
    paths = sorted({path for each in changes for path in (each.path, each.old_path) if path})
    return dict(_read_diffs(repo, [entry.sha for entry in entries], changelogs.CONTEXT, paths))


def message_of(text: str, *, merge: bool) -> Message:
    """Return a commit's title and description, not yet redacted."""
    return parse_message(text[:_MAX_MESSAGE_CHARACTERS], merge=merge)


def counted_changes(entry: log.LogEntry, cut: frozenset[str]) -> tuple[log.PathChange, ...]:
    """Return the changes that count as a commit's own."""
    # A shallow boundary seems to add every file, and a bare merge repeats what its commits changed.
    if entry.sha in cut or (len(entry.parents) > 1 and not message_of(entry.message, merge=True).title):
        return ()
    return entry.changes


def describe(entry: log.LogEntry, cut: frozenset[str]) -> tuple[Commit, log.LogEntry]:
    """Return a log entry as a commit with no kind yet, and the entry with only the changes that count."""
    message = message_of(entry.message, merge=len(entry.parents) > 1)
    title, body = redact(message.title), redact(message.body)
    changes = counted_changes(entry, cut)
    own = OWN_TRAILER in entry.message or (
        bool(changes) and all(files.is_under(change.path, config.BRAIN_DIR) for change in changes)
    )
    bot = bool(_BOT.search(f"{entry.author} {entry.email.partition('@')[0]}"))
    identity = files.fingerprint("message", f"{entry.authored}\n{entry.message.strip()}")
    commit = Commit(
        0, entry.sha, entry.parents, entry.authored, entry.committed, identity, bot, own, title, body
    )
    return commit, entry._replace(changes=changes)


def _is_product(path: str) -> bool:
    """Tell whether a file is source or builds it, and is no setting of CI or of another tool."""
    return role_of(path) in (Role.CODE, Role.BUILD) and not path.startswith(".")


def _add(db: sqlite3.Connection, commits: Iterable[tuple[Commit, log.LogEntry]]) -> None:
    """Index these commits, which are ordered with parents before their children."""
    path_ids: dict[str, int] = {}

    def path_id(path: str) -> int:
        if path not in path_ids:
            db.execute("INSERT OR IGNORE INTO paths(path) VALUES (?)", [path])
            path_ids[path] = db.execute("SELECT id FROM paths WHERE path = ?", [path]).fetchone()[0]
        return path_ids[path]

    for commit, entry in commits:
        title, body, changes = commit.title, commit.body, entry.changes
        values = [commit.sha, " ".join(commit.parents), *commit[3:]]
        n = db.execute(f"INSERT INTO commits VALUES (NULL{', ?' * len(values)})", values).lastrowid
        db.executemany(
            "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)",
            [(n, path_id(c.path), c.status, c.old_path and path_id(c.old_path)) for c in changes],
        )
        targets = re.findall(r"This reverts commit ([0-9a-f]{40,64})", body)
        db.executemany("INSERT OR IGNORE INTO reverts VALUES (?, ?)", [(target, n) for target in targets])
        if title and not commit.own:
            # A note's file is named after its title, and would draw the note's own searches to the commit.
            code = [change.path for change in changes if not change.path.startswith(f"{config.BRAIN_DIR}/")]
            paths = " ".join(code) if len(code) <= _MAX_PATHS_SEARCHED else ""
            texts = map(tokens.text_for_index, (title, body, paths))
            db.execute("INSERT INTO commit_text(rowid, title, body, extra) VALUES (?, ?, ?, ?)", [n, *texts])
            if len(entry.parents) == 1 and len(code) <= _MAX_PATHS_DETAILED and not commit.bot:
                reverts = commit.kind == kinds.CommitKind.REVERT and any(map(_is_product, code))
                if reverts or may_have_details(code):
                    db.execute("INSERT INTO undetailed VALUES (?, ?)", [n, reverts])


def _drop_finished_sets(db: sqlite3.Connection, repo: Repo, holding_name: str) -> bool:
    """Delete the holding set and those of worktrees that are gone, and return whether there were any."""
    sets = db.execute("SELECT view, name FROM views").fetchall()
    gone = [
        (set_id,)
        for set_id, name in sets
        if name == holding_name or not Path(repo.common_dir, name.rpartition("#")[0]).exists()
    ]
    db.executemany("DELETE FROM reach WHERE view = ?", gone)
    db.executemany("DELETE FROM views WHERE view = ?", gone)
    return bool(gone)


def _drop_unreached(db: sqlite3.Connection) -> None:
    unreached = db.execute("SELECT n FROM commits EXCEPT SELECT n FROM reach").fetchall()
    for table in _TABLES_BY_COMMIT:
        db.executemany(f"DELETE FROM {table} WHERE n = ?", unreached)
    for table in _TEXT_TABLES:
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", unreached)
