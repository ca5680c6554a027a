"""Makes commits on HEAD that go through the repository's hooks and hold none of the user's staged work."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hippo.errors import HippoError
from hippo.git import index, runner
from hippo.git.hooks import MESSAGE_HOOKS, commit_hooks
from hippo.git.locate import Repo
from hippo.git.worktree import user_name


class DraftTree(NamedTuple):
    """A tree that is in the object store, and that no ref or index names yet."""

    tree: str
    entries: index.Entries
    """The index entries of the paths to commit."""


class VerifiedDraft(NamedTuple):
    """A draft and its message as the hooks left them, and what the hooks printed."""

    change: DraftTree
    message: str
    output: str


def require_identity(repo: Repo) -> str:
    """Return the author's name, or raise an error unless git knows who both the author and the committer are."""
    author = user_name(repo)
    if author is None or not runner.ask(repo, "var", "GIT_COMMITTER_IDENT"):
        raise HippoError(
            "git does not know who you are",
            "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`",
        )
    return author


def draft_tree(repo: Repo, paths: Sequence[str]) -> DraftTree:
    """Return HEAD's tree with these paths as they are in the work tree, built in a private index."""
    with index.private_index(repo, repo.head) as env:
        listed = "".join(f"{path}\0" for path in paths)
        runner.run(repo, "update-index", "--add", "--remove", "-z", "--stdin", stdin=listed, env=env)
        tree = runner.run(repo, "write-tree", "--missing-ok", env=env)
        return DraftTree(tree, index.read_entries(repo, paths, env))


def add_trailer(repo: Repo, message: str, trailer: str) -> str:
    """Return the message with this trailer after its others. git reads trailers only in the last paragraph."""
    if trailer in message.splitlines():
        return message
    message = message.rstrip()
    args = ["interpret-trailers", "--parse", "--no-divider"]
    # A title is never a trailer.
    others = runner.run(repo, *args, stdin=f"{message}\n") if "\n" in message else ""
    return f"{message}\n{trailer}" if others else f"{message}\n\n{trailer}"


def verify_draft(repo: Repo, change: DraftTree, message: str) -> VerifiedDraft:
    """Run the commit hooks. They may rewrite the message and the draft's own files, and add no others."""
    with commit_hooks(repo) as hooks:
        if not hooks.has("pre-commit", *MESSAGE_HOOKS):
            return VerifiedDraft(change, message, "")
        entries = hooks.check_tree(change.tree, change.entries)
        message = hooks.check_message(message)
    if entries != change.entries:
        with index.private_index(repo, change.tree) as env:
            index.write_entries(repo, entries, len(change.tree), env)
            change = DraftTree(runner.run(repo, "write-tree", "--missing-ok", env=env), entries)
    return VerifiedDraft(change, message, "\n".join(hooks.output))


def changed_paths(repo: Repo, change: DraftTree) -> list[str]:
    """Return the paths in which the draft differs from HEAD."""
    if repo.head is None:
        return [path for path, entry in change.entries.items() if entry]
    listed = runner.run(repo, "diff-tree", "-r", "-z", "--name-only", repo.head, change.tree)
    return [path for path in listed.split("\0") if path]


def is_signing_enabled(repo: Repo) -> bool:
    """Tell whether commit.gpgsign is set, which `git commit-tree` does not check for itself."""
    return runner.ask(repo, "config", "--type=bool", "commit.gpgsign") == "true"


def commit_tree(
    repo: Repo,
    tree: str,
    parent: str | None,
    message: str,
    *,
    sign: bool,
    env: Mapping[str, str] | None = None,
) -> str:
    """Write a commit object for a tree and return its id. No ref moves and no hook runs."""
    # The message is in UTF-8, and git would label it with whatever encoding the user types in.
    args = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree]
    if parent:
        args += ["-p", parent]
    if sign:
        args.append("-S")
    try:
        return runner.run(repo, *args, stdin=message.rstrip("\n") + "\n", env=env)
    except runner.GitError as error:
        require_identity(repo)
        raise HippoError(
            f"git could not write or sign the commit: {error.reason}",
            "check that `git commit` works here; nothing was committed",
        ) from None


def advance_head(repo: Repo, sha: str, reason: str, *, verify: bool = True) -> str:
    """Move HEAD to a descendant, with the index and work tree following for the paths that differ, and no others.

    With `verify`, the repository's hooks judge the new commits first. Returns the new HEAD, which is not `sha`
    if a hook rewrote a file or a message. The caller makes sure that the commits' files have no edits.
    """
    # Imported here because that module imports this one, and loads dulwich.
    from hippo.git.series_hooks import check_series

    head = repo.require_head()
    with commit_hooks(repo) as hooks:
        # The files go first, for the hooks to read, and for the reason given in `commit_to_head`.
        _switch_files(repo, head, sha)
        try:
            if verify and hooks.has("pre-commit", *MESSAGE_HOOKS):
                sha = check_series(repo, hooks, sha)
        except BaseException:
            _switch_files(repo, sha, head)
            raise
    try:
        _move_head(repo, sha, reason)
    except HippoError:
        _switch_files(repo, sha, head)
        raise
    return sha


def _switch_files(repo: Repo, old: str, new: str) -> None:
    """Update the index and work tree from one commit to another, without moving HEAD."""
    index.refresh(repo)
    runner.run(repo, "read-tree", "-m", "-u", "--no-recurse-submodules", old, new)


def _move_head(repo: Repo, sha: str, reason: str) -> None:
    """Point HEAD at a commit, failing if it has moved since `repo` was read."""
    try:
        runner.run(repo, "update-ref", "-m", reason, "HEAD", sha, repo.head or "")
    except runner.GitError as error:
        raise HippoError(
            f"the branch could not be moved: {error.reason}", "run this again; nothing was committed"
        ) from None


def commit_to_head(repo: Repo, change: DraftTree, message: str) -> str:
    """Commit a draft, signed as `git commit` would sign it. Fails if HEAD has moved since `repo` was read."""
    sha = commit_tree(repo, change.tree, repo.head, message, sign=is_signing_enabled(repo))
    # The index goes first. Stopped between the two steps, hippo leaves its files staged; the other
    # way round, the user's next commit would delete them.
    before = index.read_entries(repo, change.entries)
    index.write_entries(repo, change.entries, len(sha))
    try:
        subject = message.partition("\n")[0]
        _move_head(repo, sha, f"hippo commit: {subject}")
    except HippoError:
        index.write_entries(repo, before, len(sha))
        raise
    index.refresh(repo)
    return sha
