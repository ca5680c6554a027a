"""Runs one round of `hippo serve --sync`: commit, merge the remote's branch, and push.

It never rebases, since a rebase would take acknowledged notes out of the work tree while others read it.
"""

import os
from contextlib import suppress

from hippo import files
from hippo.errors import HippoError, Malformed
from hippo.git import index, log, objects, refs, remotes, runner, series, worktree
from hippo.git.commit import require_identity
from hippo.git.hooks import HookRefused, commit_hooks
from hippo.git.locate import Repo
from hippo.git.pending_commit import merge_heads
from hippo.index.commit_index import OWN_TRAILER
from hippo.index.view import View
from hippo.notes.commit import commit, credential_error
from hippo.notes.format.folder import is_note
from hippo.notes.format.key_merge import with_their_keys
from hippo.notes.pending import kind_of
from hippo.store import Store

_MESSAGE = f"hippo: merge another replica's records\n\n{OWN_TRAILER}"


def _remote(repo: Repo) -> str:
    names = remotes.list_remotes(repo)
    if "origin" not in names and len(names) != 1:
        raise HippoError("--sync needs the remote origin", "add it with `git remote add origin URL`")
    return "origin" if "origin" in names else names[0]


def prepare(store: Store, branch: str) -> None:
    """Get a clone ready to sync: refuse one that someone works in, and undo what a killed server left."""
    repo = store.repo
    _remote(repo)
    require_identity(repo)
    if branch.startswith("-") or runner.ask(repo, "check-ref-format", f"refs/heads/{branch}") is None:
        raise HippoError(f"{branch!r} cannot be the name of a branch", "give one such as hippo-memory")
    message = repo.git_dir / "MERGE_MSG"
    if (
        worktree.operation_in_progress(repo) == "merge"
        and message.exists()
        and OWN_TRAILER.encode() in message.read_bytes()
    ):
        runner.run(repo, "merge", "--abort")
    edited = (each.path for each in worktree.read_status(repo) if each.staged != "?")
    work = next((path for path in edited if not kind_of(path, store.settings.notes_dir)), None)
    if problem := worktree.operation_in_progress(repo) or work:
        raise HippoError(
            f"this clone has work in progress ({problem}), and --sync merges into it",
            "run the server in a clone of its own",
        )
    # A server that was killed in a commit has left its files staged.
    runner.run(repo, "reset", "--quiet")


def _keep_their_keys(store: Store, theirs: str) -> None:
    """Give each note that both sides changed the keys, such as a pin or a tag, that lost only by their place."""
    repo, notes_dir = store.repo, store.settings.notes_dir
    head, bases = repo.require_head(), runner.run(repo, "merge-base", "--all", "HEAD", theirs).split()
    args = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", bases[0]]
    here, there = (set(runner.run(repo, *args, tip, "--", notes_dir).split("\0")) for tip in (head, theirs))
    for path in (path for path in here & there if is_note(path, notes_dir)):
        contents = objects.read_blobs(repo, [f"{sha}:{path}" for sha in (*bases, head, theirs)])
        with suppress(Malformed):
            *earlier, our_text, their_text = (files.decode(content or b"") for content in contents)
            file = files.resolve_inside(repo.root, path)
            merged = files.read_text(file)
            if (text := with_their_keys(merged, earlier, our_text, their_text)) != merged:
                files.write_text(file, text)
                runner.run(repo, "update-index", "--", path)


def _merge(store: Store, theirs: str) -> None:
    """Merge the remote's branch, with the hooks by which `git merge` lets a repository refuse.

    Where both changed the same lines of a note, ours stand and theirs stay in the history. An edit beats a deletion.
    """
    # git's own run of the hooks would make one that calls hippo wait for the lock that this process holds.
    repo, env = store.repo, runner.without_hooks()
    options = ["--ff", "--no-commit", "--no-log", "--no-autostash", "-X", "ours", "-X", "no-renames"]
    try:
        runner.run(repo, "merge", *options, "-m", _MESSAGE, theirs, env=env)
    except runner.GitError as error:
        if not (unmerged := runner.run(repo, "diff-files", "-z", "--name-only", "--diff-filter=U")):
            runner.ask(repo, "merge", "--abort")
            raise HippoError(
                f"git could not merge: {error.reason}", "check the server's clone with `git status`"
            ) from None
        runner.run(repo, "update-index", "--add", "--remove", "-z", "--stdin", stdin=unmerged)
    if not merge_heads(repo):
        return
    try:
        _keep_their_keys(store, theirs)
        with commit_hooks(repo) as hooks:
            tree = runner.run(repo, "write-tree", "--missing-ok")
            hooks.check_tree(tree, [], "pre-merge-commit")
            message = hooks.check_message(_MESSAGE, "merge")
        # Even with --no-verify, git would run prepare-commit-msg a second time.
        args = ["-c", f"core.hooksPath={os.devnull}", "-c", "i18n.commitEncoding=UTF-8"]
        args += ["commit", "--quiet", "--no-verify", "--cleanup=whitespace"]
        runner.run(repo, *args, "-F", "-", stdin=message, env=env)
    except HippoError:
        index.refresh(repo)
        runner.ask(repo, "merge", "--abort")
        raise


def _commit_pending(view: View) -> HippoError | None:
    """Commit what can be committed, and return why anything else was not."""
    try:
        held_back = commit(view, None).held_back
    except HookRefused as refusal:
        return HippoError(refusal.message, "fix what it reports in the server's clone")
    return credential_error(held_back, "the other files are in sync") if held_back else None


def sync_replica(view: View, branch: str) -> None:
    """Commit, merge and push. What a credential or a hook keeps back is raised once the rest is exchanged."""
    # First, so that writes are committed while the remote cannot be reached too.
    left = _commit_pending(view)
    _merge_and_push(view, branch)
    if left:
        raise left


def _merge_and_push(view: View, branch: str) -> None:
    store, ref = view.store, f"refs/heads/{branch}"
    remote = _remote(store.repo)
    tracking, theirs = (
        f"refs/remotes/{remote}/{branch}",
        remotes.list_remote_refs(store.repo, remote, ref).get(ref),
    )
    if theirs and theirs != refs.list_refs(store.repo, tracking).get(tracking):
        remotes.fetch(store.repo, remote, [f"+{ref}:{tracking}"])
        theirs = refs.list_refs(store.repo, tracking)[tracking]
    with store.lock():
        store.reread_head()
        if theirs and not log.is_ancestor(store.repo, theirs, store.repo.require_head()):
            _commit_pending(view)
            store.reread_head()
            _merge(store, theirs)
            store.reread_head()
    if (head := store.repo.require_head()) == theirs:
        return
    for step in series.read_series(
        store.repo, head, refs.list_refs(store.repo, f"refs/remotes/{remote}").values()
    ):
        if path := next((path for path in step.changes if not kind_of(path, store.settings.notes_dir)), None):
            raise HippoError(
                f"commit {step.sha[:12]} changes {path} and is not on {remote}, so nothing is pushed",
                "push or drop that commit yourself",
            )
    remotes.push(store.repo, remote, [f"{head}:{ref}"])
