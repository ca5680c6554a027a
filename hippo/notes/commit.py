"""Commits the pending brain files, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hippo import config, times
from hippo.errors import HippoError
from hippo.git import index, objects, runner, worktree
from hippo.git.commit import (
    DraftTree,
    add_trailer,
    changed_paths,
    commit_to_head,
    draft_tree,
    verify_draft,
)
from hippo.git.locate import Repo
from hippo.index.commit_index import OWN_TRAILER
from hippo.index.view import View
from hippo.notes.change_text import commit_message
from hippo.notes.changes import describe_files, read_texts
from hippo.notes.pending import hiding_rule, ignored_pack_files, pending_files
from hippo.notes.ratings import publish_use
from hippo.notes.waiting import publish_waiting, publish_waiting_events
from hippo.redact import find_credentials, redact_credentials
from hippo.safe_text import pluralise
from hippo.setup import ignored_warning
from hippo.store import Store

_MAX_NAMED = 10
CREDENTIAL_HINT = (
    "take the credential out or, if it is none, put `hippo:allow` on its line"
    " (as in `<!-- hippo:allow -->` or `# hippo:allow`)"
)


@dataclass(frozen=True)
class Credential:
    """A place where a file holds what looks like a credential."""

    path: str
    line: int
    """0 for a credential in the file's name, which `path` then gives redacted."""
    kind: str

    def __str__(self) -> str:
        if not self.line:
            return f"the name of {self.path}"
        return f"{self.path}:{self.line} ({self.kind})"


@dataclass(frozen=True)
class Committed:
    """The result of `hippo commit`."""

    commit: str | None
    """None when there was nothing to commit."""
    files: tuple[str, ...]
    warnings: tuple[str, ...]
    held_back: tuple[Credential, ...] = ()
    """The credentials for which files were left out."""
    hook_output: str = ""
    """What the repository's hooks printed."""


def commit(view: View, message: str | None, *, verify: bool = True) -> Committed:
    """Commit the pending brain files that hold no credential. With `verify`, the repository's hooks run."""
    store = view.store
    if not store.is_set_up:
        raise HippoError("hippo is not set up in this repository", "run `hippo start`")
    hidden = hiding_rule(store)
    if hidden and (ignored := ignored_warning(store)):
        raise HippoError(ignored[0], f"`git check-ignore -v {config.TEAM_FILE}` shows the rule")
    if store.repo.in_own_hook:
        return Committed(None, (), ("hippo is committing already, so its hook's `hippo commit` did nothing",))
    with store.lock():
        store.reread_head()
        if operation := worktree.operation_in_progress(store.repo):
            raise HippoError(f"a {operation} is in progress", "finish or abort it, then run `hippo commit`")
        publish_use(view, times.now())
        with publish_waiting_events(view), publish_waiting(view):
            paths, warnings = _committable(view)
            change, held_back = _draft_without_credentials(store, paths)
            result = _commit_draft(view, change, message, verify) if change else Committed(None, (), ())
    if hidden:
        warnings.append(
            f"git ignores new files in {hidden[0]}/, so none is committed; remove or narrow the rule {hidden[1]}"
        )
    warnings += [f"{each} holds a credential; the file was not committed" for each in held_back]
    if result.commit and worktree.current_branch(store.repo) is None:
        warnings.append("HEAD is detached, so the commit is on no branch; `git switch -c NAME` keeps it")
    return replace(result, warnings=tuple(warnings), held_back=tuple(held_back))


def _draft_without_credentials(
    store: Store, paths: Sequence[str]
) -> tuple[DraftTree | None, list[Credential]]:
    """Draft a commit of the files that hold no credential, if there are any, and list what the others hold."""
    # Scanned on disk first, so that a credential does not even become a loose object.
    present = [path for path in paths if store.path(path).is_file()]
    named = _credentials_in_names(present)
    paths = [path for path in paths if path not in named]
    present = [path for path in present if path not in named]
    found = [*named.values(), *_credentials(present, [store.path(path).read_bytes() for path in present])]
    while True:
        held = {each.path for each in found}
        clean = [path for path in paths if path not in held]
        if not clean:
            return None, found
        change = draft_tree(store.repo, clean)
        # What is committed is what git stored, after any filter and any edit since the first scan.
        stored = _credentials(*_stored_files(store.repo, change))
        if not stored:
            return change, found
        found += stored


def _commit_draft(view: View, change: DraftTree, typed: str | None, verify: bool) -> Committed:
    """Commit a draft, after running the repository's hooks on it if `verify` is set."""
    repo, output = view.store.repo, ""
    paths = changed_paths(repo, change)
    subject = redact_credentials((typed or "").strip(), waivers=False).text
    message = subject or commit_message(describe_files(view, read_texts(repo, repo.head, change.tree, paths)))
    message = add_trailer(repo, message, OWN_TRAILER)
    if verify:
        drafted = change
        change, message, output = verify_draft(repo, drafted, message)
        if change != drafted:
            refuse_credentials(*_stored_files(repo, change))
            paths = changed_paths(repo, change)
        message = add_trailer(repo, message, OWN_TRAILER)
    if not paths:
        # A hook has undone every edit.
        index.write_entries(repo, change.entries, len(change.tree))
        return Committed(None, (), (), hook_output=output)
    return Committed(commit_to_head(repo, change, message), tuple(paths), (), hook_output=output)


def _committable(view: View) -> tuple[list[str], list[str]]:
    """Return the pending paths that can be committed, and warnings about the rest."""
    store = view.store
    problems = {**view.team.broken(), **view.events.broken(), **view.sessions.shared.broken()}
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
    return paths, [*warnings, *_ignored_in_packs(view)]


def _ignored_in_packs(view: View) -> list[str]:
    if not (paths := ignored_pack_files(view.store)):
        return []
    named = ", ".join(paths[:_MAX_NAMED])
    if len(paths) > _MAX_NAMED:
        named += f" and {len(paths) - _MAX_NAMED:,} more"
    return [
        f"git ignores {pluralise(len(paths), 'pack file')}, which teammates will not get: {named};"
        " `git add -f` them, or change the rule that `git check-ignore -v` shows"
    ]


def _stored_files(repo: Repo, change: DraftTree) -> tuple[list[str], list[bytes | None]]:
    """Return the paths of a draft's files, and their contents."""
    blobs = {path: entry[1] for path, entry in change.entries.items() if entry}
    return list(blobs), list(objects.read_blobs(repo, list(blobs.values())))


def _credentials(paths: Sequence[str], contents: Sequence[bytes | None]) -> list[Credential]:
    return [
        Credential(path, line, kind)
        for path, content in zip(paths, contents, strict=True)
        for line, kind in find_credentials(runner.decode_output(content or b""))
    ]


def _credentials_in_names(paths: Sequence[str]) -> dict[str, Credential]:
    redacted = {path: redact_credentials(path, waivers=False) for path in paths}
    return {path: Credential(name.text, 0, name.kinds[0]) for path, name in redacted.items() if name.kinds}


def credential_hint(found: Sequence[Credential]) -> str:
    """Return what to do about these credentials."""
    hints = (CREDENTIAL_HINT if each.line else "rename a file whose name holds one" for each in found)
    return "; ".join(dict.fromkeys(hints))


def credential_error(found: Sequence[Credential], outcome: str) -> HippoError:
    """Return the error that names these credentials. `outcome` says what became of their files."""
    named = ", ".join(map(str, found[:_MAX_NAMED]))
    return HippoError(f"a brain file holds a credential: {named}", f"{credential_hint(found)}; {outcome}")


def refuse_credentials(paths: Sequence[str], contents: Sequence[bytes | None]) -> None:
    """Raise if any of these files holds a credential. It is for files that make sense only together."""
    present = [path for path, content in zip(paths, contents, strict=True) if content is not None]
    if found := list(_credentials_in_names(present).values()) or _credentials(paths, contents):
        raise credential_error(found, "nothing was committed")
