"""Commits the pending brain files, and nothing else."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hippo import config, times
from hippo.curation.pending import COUNTED, hiding_rule, ignored_pack_files, kind_of, pending_files
from hippo.curation.rating import publish_use
from hippo.curation.setup import ignored_warning
from hippo.errors import HippoError
from hippo.git import objects, runner, worktree
from hippo.git.commit import Draft, commit_to_head, draft, require_identity
from hippo.git.locate import Repo
from hippo.plain import count
from hippo.redact import find_credentials, redact_credentials
from hippo.search.commit_index import OWN_TRAILER
from hippo.search.indexes import Indexes

_MAX_NAMED = 10


@dataclass(frozen=True)
class Committed:
    commit: str | None
    """None when nothing was pending."""
    files: tuple[str, ...]
    warnings: tuple[str, ...]


def commit(indexes: Indexes, message: str | None) -> Committed:
    store = indexes.store
    if not store.set_up:
        raise HippoError("hippo is not set up in this repository", "run `hippo start`")
    if ignored := ignored_warning(store):
        raise HippoError(ignored[0], f"`git check-ignore -v {config.TEAM_FILE}` shows the rule")
    with store.lock():
        store.reread_head()
        repo = store.repo
        if operation := worktree.operation_in_progress(repo):
            raise HippoError(f"a {operation} is in progress", "finish or abort it, then run `hippo commit`")
        publish_use(indexes, times.now())
        paths, warnings = _committable(indexes)
        if not paths:
            return Committed(None, (), tuple(warnings))
        require_identity(repo)
        # Scanned on disk first, so that a credential does not even become a loose object.
        present = [path for path in paths if store.path(path).is_file()]
        refuse_credentials(present, [store.path(path).read_bytes() for path in present])
        change = draft(repo, paths)
        _scan_draft(repo, change)
        subject = redact_credentials((message or "").strip()).text or _subject(
            paths, store.settings.notes_dir
        )
        sha = commit_to_head(repo, change, f"{subject}\n\n{OWN_TRAILER}")
    if worktree.branch(repo) is None:
        warnings.append("HEAD is detached, so the commit is on no branch; `git switch -c NAME` keeps it")
    return Committed(sha, tuple(paths), tuple(warnings))


def _committable(indexes: Indexes) -> tuple[list[str], list[str]]:
    store = indexes.store
    problems = {**indexes.team.broken(), **indexes.events.broken(), **indexes.sessions.shared.broken()}
    paths, warnings = list[str](), list[str]()
    for entry in pending_files(store):
        if entry.path in problems:
            warnings.append(f"{problems[entry.path]}; it was not committed")
        elif (store.repo.root / entry.path).is_symlink():
            warnings.append(f"{entry.path} is a symbolic link; it was not committed")
        elif entry.partly_staged or (entry.staged == "D" and (store.repo.root / entry.path).exists()):
            warnings.append(f"{entry.path} differs from what you staged; `git add` it to have it committed")
        elif not paths or paths[-1] != entry.path:
            paths.append(entry.path)
    if hidden := hiding_rule(store):
        warnings.append(
            f"git ignores new files in {hidden[0]}/, so none is committed; remove or narrow the rule {hidden[1]}"
        )
    return paths, [*warnings, *_ignored_in_packs(indexes)]


def _ignored_in_packs(indexes: Indexes) -> list[str]:
    if not (paths := ignored_pack_files(indexes.store)):
        return []
    named = ", ".join(paths[:_MAX_NAMED]) + f" and {len(paths) - _MAX_NAMED:,} more" * (
        len(paths) > _MAX_NAMED
    )
    return [
        f"git ignores {count(len(paths), 'pack file')}, which teammates will not get: {named};"
        " `git add -f` them, or change the rule that `git check-ignore -v` shows"
    ]


def _scan_draft(repo: Repo, change: Draft) -> None:
    """What is committed is what git stored, after any filter and any edit since the first scan."""
    blobs = {path: entry[1] for path, entry in change.entries.items() if entry}
    refuse_credentials(list(blobs), list(objects.read_blobs(repo, list(blobs.values()))))


def refuse_credentials(paths: Sequence[str], contents: Sequence[bytes | None]) -> None:
    found = [
        f"{path}:{line} ({kind})"
        for path, content in zip(paths, contents, strict=True)
        for line, kind in find_credentials(runner.text(content or b""))
    ]
    if found:
        raise HippoError(
            f"a brain file holds a credential: {', '.join(found[:10])}",
            "take it out, then run this again; nothing was committed",
        )


def _subject(paths: Sequence[str], notes_dir: str) -> str:
    kinds = Counter(kind_of(path, notes_dir) for path in paths)
    parts = [count(kinds[kind], kind) for kind in COUNTED if kinds[kind]]
    return f"hippo: update {', '.join(parts + ['settings'] * bool(kinds['settings']))}"
