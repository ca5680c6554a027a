"""Compares a commit, the index or the work tree with an earlier commit."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hippo.git import objects, runner
from hippo.git.diffs import FileDiff, read_diff
from hippo.git.index import private_index_environment
from hippo.git.locate import Repo
from hippo.git.versions import STAGED, WORK_TREE


def diff_version(repo: Repo, base: str | None, version: str) -> list[FileDiff]:
    """Return the diff of each file between `base` and `version`.

    `version` is a commit id, STAGED or WORK_TREE, which includes untracked files. With no `base`, every file
    is new.
    """
    tree = base or objects.empty_tree(repo)
    if version == STAGED:
        return read_diff(repo, "diff-index", "--cached", "--ita-invisible-in-index", tree, "--")
    if version != WORK_TREE:
        return read_diff(repo, "diff-tree", tree, version, "--")
    new = [path for path in list_files(repo, "--others") if not path.endswith("/")]
    if not new:
        return read_diff(repo, "diff-index", tree, "--")
    # In a copy of the index, untracked files get entries that can never be up to date. git then reads them
    # from the work tree, and sees a file that was moved without `git mv` as renamed.
    with tempfile.TemporaryDirectory() as folder:
        env = private_index_environment(Path(folder, "index"))
        if repo.index_file.exists():
            shutil.copy2(repo.index_file, env["GIT_INDEX_FILE"])
        entries = "".join(f"100644 {'1' * len(tree)}\t{path}\0" for path in new)
        runner.run(repo, "update-index", "-z", "--index-info", stdin=entries, env=env)
        return read_diff(repo, "diff-index", tree, "--", env=env)


def list_files(repo: Repo, *options: str, folders: Sequence[str] = ()) -> list[str]:
    """Return the paths that `git ls-files` lists with these options, leaving out ignored files."""
    listed = runner.run(repo, "ls-files", "-z", "--exclude-standard", *options, "--", *folders)
    return list(dict.fromkeys(filter(None, listed.split("\0"))))


def with_attribute(repo: Repo, paths: Sequence[str], *names: str) -> set[str]:
    """Return the paths for which .gitattributes sets any of these attributes."""
    if not paths:
        return set()
    output = runner.run(repo, "check-attr", "-z", "--stdin", *names, stdin="\0".join([*paths, ""]))
    fields = output.split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}
