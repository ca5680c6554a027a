"""Publishes the records and events that hooks, ingest and the clerk left waiting in the clone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hippo import config, files, times
from hippo.git import lineage, refs, runner, worktree
from hippo.git.locate import Repo
from hippo.index.checkout import Checkout
from hippo.index.session_index import load_record
from hippo.index.view import View
from hippo.ledger.format.events import parse_event
from hippo.ledger.format.waiting import recorded_branch, stop_waiting, subjects_built_on, waiting_events
from hippo.redact import redact
from hippo.sessions.format.record import LOCAL_DIR, WAITING_DIR, Record, format_record


def _recent_history(repo: Repo, since: str) -> tuple[set[str], dict[str, int]]:
    """Return HEAD's commits since a time, and when each path that they touch was last changed."""
    args = ["log", "-z", "--no-show-signature", "--no-renames", "--name-only", "--format=%x01%H %ct"]
    listed = runner.ask(repo, *args, f"--since={since[:19]}Z", "HEAD", "--") or ""
    shas, changed = set(), defaultdict[str, int](int)
    for entry in listed.split("\x01")[1:]:
        head, *paths = (field.strip("\n") for field in entry.split("\0"))
        sha, _, time = head.partition(" ")
        if time.isdigit():
            shas.add(sha)
            changed.update({path: max(changed[path], int(time)) for path in paths})
    return shas, changed


def _merged(repo: Repo, records: Sequence[Record]) -> list[Record]:
    """Return the records of other branches whose work has reached HEAD.

    A squash leaves no commit to go by. There the branch must be gone, and its files changed here since.
    """
    shas, changed = _recent_history(repo, min(record.started for record in records))
    branches = [lineage.branch_name(ref) for ref in refs.list_refs(repo, "refs/heads")]
    unclaimed = {record.branch for record in records} - {redact(name) for name in branches}
    if unclaimed - {None}:
        unclaimed -= {redact(name) for branch in branches for name in lineage.former_names(repo, branch)}

    def has_arrived(record: Record) -> bool:
        if record.commits and shas.issuperset(record.commits):
            return True
        started, paths = int(times.parse_time(record.started).timestamp()), record.files + record.notes
        arrived = sum(changed[path] >= started for path in paths)
        return record.branch in unclaimed and 2 * arrived > len(paths)

    return list(filter(has_arrived, records))


def waiting_records(view: View) -> list[Record]:
    """Return the records that `hippo commit` would publish here, oldest first, as the team would see them.

    They are those of the checked-out work and, on the default branch, of work that was merged into it.
    """
    store = view.store
    if not store.settings.share_sessions or store.sparse_gap:
        return []
    records = [record for record in map(load_record, view.sessions.waiting.data()) if record.has_changes]
    if not records:
        return []
    checkout = Checkout(view)
    own = {record.id for record in checkout.records}
    others = [record for record in records if record.id not in own]
    own.update(record.id for record in others if record.branch in checkout.names)
    if others and checkout.is_trunk:
        own.update(record.id for record in _merged(store.repo, others))
    return [
        record if store.user.share_transcript_words else record.without_derived()
        for record in sorted(records, key=lambda record: (record.ended, record.id))
        if record.id in own
    ]


def events_to_publish(repo: Repo) -> dict[str, Path]:
    """Return the clerk's events that `hippo commit` would publish here, as `waiting_events` does.

    Those of a branch with work that HEAD lacks wait for that branch, unless one of the others builds on them.
    """
    waiting = waiting_events(repo)
    if not (waiting and repo.head):
        return waiting
    unmerged = runner.run(repo, "for-each-ref", "--no-merged=HEAD", "--format=%(refname)", "refs/heads")
    elsewhere = set(map(lineage.branch_name, unmerged.splitlines()))
    if trunk := worktree.default_branch(repo):
        elsewhere.discard(lineage.branch_name(trunk))
    held = {path for path, file in waiting.items() if recorded_branch(file) in elsewhere}
    if not held:
        return waiting
    needed, chosen = set[str](), {}
    # An event's path sorts by its time, and it builds only on earlier ones.
    for path, file in sorted(waiting.items(), reverse=True):
        event = parse_event(files.read_text(file))
        if path not in held or event.subject in needed:
            needed.update(subjects_built_on(event))
            chosen[path] = file
    return chosen


@contextmanager
def publish_waiting_events(view: View) -> Iterator[None]:
    """Put the clerk's events in the work tree for a commit. Any that git does not take goes on waiting.

    The caller holds the store's lock.
    """
    store = view.store
    waiting = {} if store.sparse_gap else events_to_publish(store.repo)
    written = []
    try:
        for path, file in waiting.items():
            if not store.path(path).exists():
                files.write_bytes(store.path(path), file.read_bytes())
                written.append(path)
        yield
    finally:
        tracked = runner.run(store.repo, "ls-files", "-z", "--", config.LEDGER_DIR) if waiting else ""
        taken = set(tracked.split("\0"))
        for path, file in waiting.items():
            if path in taken:
                stop_waiting(file)
            elif path in written:
                store.path(path).unlink(missing_ok=True)
        view.reread()


@contextmanager
def publish_waiting(view: View) -> Iterator[None]:
    """Put the waiting records in the work tree for a commit. Any that git does not take goes on waiting.

    The caller holds the store's lock.
    """
    store, common_dir = view.store, view.store.repo.common_dir
    view.reread()
    records = {f"{config.SESSIONS_DIR}/{record.name}": record for record in waiting_records(view)}
    written = []
    try:
        for path, record in records.items():
            # A commit that was killed may have left the file, and a record in git never changes.
            if not store.path(path).exists():
                files.write_text(store.path(path), format_record(record))
            written.append(path)
        view.reread()
        yield
    finally:
        status = worktree.read_status(store.repo, config.SESSIONS_DIR) if written else []
        untracked = {entry.path for entry in status if entry.staged == "?"}
        for path in written:
            waiting, local = (common_dir / folder / records[path].name for folder in (WAITING_DIR, LOCAL_DIR))
            if path in untracked:
                store.path(path).unlink()
                continue
            with suppress(FileNotFoundError):
                # Words that the user has stopped sharing since still have to reach their next session.
                if not local.exists() and (text := files.read_text(waiting)) != format_record(records[path]):
                    files.write_text(local, text)
                waiting.unlink()
        view.reread()
