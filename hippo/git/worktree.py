"""Reports the state of the checkout: its branch, uncommitted and ignored files, and unfinished operations."""

from collections.abc import Sequence
from typing import NamedTuple

from hippo.git import runner
from hippo.git.default_refs import find_default_refs
from hippo.git.locate import Repo

_OPERATION_FILES = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "BISECT_LOG": "bisect",
}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class FileStatus(NamedTuple):
    """A path with uncommitted changes."""

    path: str
    staged: str
    """The first status letter of `git status --porcelain`. `unstaged` is the second."""
    unstaged: str

    @property
    def partly_staged(self) -> bool:
        """Tell whether the index holds a version that is neither HEAD's nor the work tree's."""
        return self.staged not in " ?" and self.unstaged != " "


def read_status(repo: Repo, *paths: str, with_ignored: bool = False) -> list[FileStatus]:
    """Return the status of each changed or untracked file under these paths. That of an ignored one is `!`."""
    args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"]
    if with_ignored:
        args.append("--ignored=matching")
    entries = runner.run(repo, *args, "--", *paths).split("\0")
    return [FileStatus(entry[3:], entry[0], entry[1]) for entry in entries if entry]


def current_branch(repo: Repo) -> str | None:
    """Return the name of the current branch, or None if HEAD is detached."""
    ref = runner.ask(repo, "symbolic-ref", "--quiet", "HEAD")
    return ref.removeprefix("refs/heads/") if ref else None


def default_branch(repo: Repo) -> str | None:
    """Return the full ref of the branch that work is merged into, as far as this clone can tell."""
    return next((ref for ref, sha in find_default_refs(repo).items() if sha), None)


def changed_since(repo: Repo, ref: str, tip: str = "HEAD", *folders: str) -> list[str]:
    """Return the paths that `tip` has changed since it diverged from `ref`."""
    args = ["diff-tree", "-r", "-z", "--name-only", "--merge-base", ref, tip, "--", *folders]
    return [path for path in (runner.ask(repo, *args) or "").split("\0") if path]


def read_root_ref(repo: Repo, name: str) -> str | None:
    """Return the commit of a ref such as REVERT_HEAD, which is a file unless the repository uses reftable."""
    if (repo.git_dir / name).exists() or (repo.git_dir / "reftable").exists():
        return runner.ask(repo, "rev-parse", "--quiet", "--verify", name)
    return None


def operation_in_progress(repo: Repo) -> str | None:
    """Return the name of the git operation that has stopped halfway, if there is one."""
    for marker, name in _OPERATION_FILES.items():
        if (repo.git_dir / marker).exists():
            return name
    for ref, name in _OPERATION_REFS.items():
        if read_root_ref(repo, ref):
            return name
    # Between two commits of a series, only the list of what is left shows it.
    if (todo := repo.git_dir / "sequencer" / "todo").is_file():
        return "revert" if todo.read_bytes().startswith(b"revert") else "cherry-pick"
    return None


def is_ignored(repo: Repo, path: str) -> bool:
    """Tell whether git ignores this path."""
    try:
        # check-ignore takes plain paths, and refuses to be told so.
        runner.run(repo, "check-ignore", "--quiet", "--", path, env={"GIT_LITERAL_PATHSPECS": "0"})
    except runner.GitError:
        return False
    return True


def ignoring_rules(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """Return the rule that ignores each ignored path as `file:line:pattern`, whether or not it exists or is tracked."""
    args = ["check-ignore", "--verbose", "--no-index", "-z", "--stdin"]
    listed = "".join(f"{path}\0" for path in paths)
    try:
        fields = runner.run(repo, *args, stdin=listed, env={"GIT_LITERAL_PATHSPECS": "0"}).split("\0")
    except runner.GitError:
        return {}
    rules = {fields[n + 3]: fields[n : n + 3] for n in range(0, len(fields) - 3, 4)}
    return {path: ":".join(rule) for path, rule in rules.items() if not rule[2].startswith("!")}


def filter_ignored(repo: Repo, paths: Sequence[str], *, whole_folders: bool = False) -> set[str]:
    """Return those of the paths that are untracked and ignored.

    With `whole_folders`, an ignored folder is not entered, and comes with a slash at its end.
    """
    options = ["--directory"] if whole_folders else []
    args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", *options, "--", *paths]
    return set((runner.ask(repo, *args) or "").split("\0")) if paths else set()


def is_sparse_in(repo: Repo, folder: str) -> bool:
    """Tell whether a sparse checkout omits any tracked file in the folder."""
    entries = (runner.ask(repo, "ls-files", "-t", "-z", "--", folder) or "").split("\0")
    return any(entry.startswith("S ") and not (repo.root / entry[2:]).exists() for entry in entries)


def user_name(repo: Repo) -> str | None:
    """Return the author's name as records give it, without any credential that was pasted into it."""
    # Imported here to keep it out of the hooks' start-up.
    from hippo.redact import redact_credentials

    ident = runner.ask(repo, "var", "GIT_AUTHOR_IDENT")
    return redact_credentials(ident.partition(" <")[0], waivers=False).text if ident else None
