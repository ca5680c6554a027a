"""Reads the files of a commit from git's object store."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from hippo.git import runner
from hippo.git.cat_file import GitObject, read_objects
from hippo.git.locate import Repo


def tree_files(repo: Repo, commit: str, *folders: str) -> dict[str, str]:
    """Return the blob id of each regular file, by path. Links and submodules are left out."""
    entries = runner.run(repo, "ls-tree", "-r", "-z", "--full-tree", commit, "--", *folders).split("\0")
    listed = (entry.split("\t", 1) for entry in entries if entry.startswith("100"))
    return {path: info.split()[2] for info, path in listed}


def empty_tree(repo: Repo) -> str:
    """Return the id of the tree that holds nothing."""
    return runner.run(repo, "hash-object", "-t", "tree", "--stdin")


def tree_files_outside(repo: Repo, commit: str, folder: str) -> dict[str, str]:
    """Return what `tree_files` does, without reading one folder. `ls-tree` cannot leave one out."""
    args = ["--no-literal-pathspecs", "diff-tree", "-r", "-z", "--no-renames", empty_tree(repo), commit]
    fields = runner.run(repo, *args, "--", f":(exclude,literal){folder}").split("\0")
    listed = zip(map(str.split, fields[::2]), fields[1::2], strict=False)
    return {path: blob for (_, mode, _, blob, _), path in listed if mode.startswith("100")}


def read_blobs(repo: Repo, names: Sequence[str]) -> Iterator[bytes | None]:
    """Yield the bytes of each blob id or `commit:path`, in order, or None for one that is not a file."""
    if len(names) > 1 and downloads_on_demand(repo):
        download_blobs(repo, _blob_ids(repo, names))
    for found in read_objects(repo, names):
        yield found.data if found and found.kind == "blob" else None


def folder_files(repo: Repo, commits: Iterable[str], folders: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the path and blob id of each regular file directly in these folders, for one commit after another.

    One process reads them all, where `tree_files` starts one for each commit.
    """
    places = list(product(commits, folders))
    trees = read_objects(repo, [f"{commit}:{folder}" for commit, folder in places])
    for (_, folder), tree in zip(places, trees, strict=True):
        yield from ((f"{folder}/{name}", blob) for name, blob in _files_of(tree).items())


def _files_of(tree: GitObject | None) -> dict[str, str]:
    """Return the blob id of each regular file in a tree, by name. Any other object has none."""
    if not tree or tree.kind != "tree":
        return {}
    entries = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree.id) // 2), tree.data)
    return {runner.decode_output(name): blob.hex() for mode, name, blob in entries if mode.startswith(b"100")}


def _blob_ids(repo: Repo, names: Sequence[str]) -> list[str]:
    """Return the ids of the blobs that these names stand for, leaving out names in the index.

    They are looked up in their folders' trees, since git would download each blob that it is asked about.
    """
    found = [name for name in names if re.fullmatch("[0-9a-f]{40,64}", name)]
    folders: dict[str, set[str]] = {}
    for name in names:
        commit, _, path = name.partition(":")
        if commit and path:
            folder, _, file = path.rpartition("/")
            folders.setdefault(f"{commit}:{folder}", set()).add(file)
    for tree, wanted in zip(read_objects(repo, list(folders)), folders.values(), strict=True):
        found += [blob for file, blob in _files_of(tree).items() if file in wanted]
    return found


def decode_lines(data: bytes) -> list[str]:
    """Decode a file and split it into lines as git numbers them."""
    content = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return content.removesuffix("\n").split("\n") if content else []


def object_ids(repo: Repo, names: Sequence[str]) -> list[str | None]:
    """Return the object id of each name, such as `commit:path`, or None where there is no such object."""
    listed = runner.run(repo, "cat-file", "--batch-check=%(objectname)", stdin="\n".join([*names, ""]))
    return [None if " " in line else line for line in listed.splitlines()]


def existing_commits(repo: Repo, shas: Iterable[str]) -> list[str]:
    """Return those of these texts that are the full id of a commit in this repository, in order."""
    names = [f"{sha}^{{commit}}" for sha in shas if re.fullmatch("[0-9a-f]{40,64}", sha)]
    return [found.id for found in read_objects(repo, names) if found]


def blob_sizes(repo: Repo, blobs: Sequence[str]) -> list[int]:
    """Return the size of each blob in bytes, or 0 where there is no such object."""
    listed = runner.run(repo, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join([*blobs, ""]))
    return [int(line) if line.isdigit() else 0 for line in listed.splitlines()]


def absent_blobs(repo: Repo, commit: str) -> set[str]:
    """Return the ids of a commit's files that a partial clone has not downloaded."""
    if not repo.is_partial():
        return set()
    listed = runner.run(repo, "rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
    return {line[1:] for line in listed.splitlines() if line.startswith("?")}


def download_blobs(repo: Repo, blobs: Sequence[str]) -> None:
    """In a partial clone, download those of the blobs that are absent, in one request and not one for each."""
    if not (blobs and downloads_on_demand(repo)):
        return
    # With --missing, git downloads nothing, and lists only the objects that it has.
    args = ["rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"]
    absent = set(blobs).difference(runner.run(repo, *args, stdin="\n".join([*blobs, ""])).split())
    if not absent:
        return
    # pack-objects is the one command that takes a list of objects and asks for them together.
    args = ["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0"]
    listed = "\n".join([*absent, ""]).encode()
    try:
        with runner.stream(repo, *args, stdin=listed, env={"GIT_TERMINAL_PROMPT": "0"}) as pack:
            while pack.read(1 << 16):
                pass
    except runner.GitError as error:
        raise runner.DownloadError(error.stderr, len(absent)) from None


def download_changes(repo: Repo, shas: Sequence[str], pathspecs: Sequence[str] = ()) -> None:
    """In a partial clone, download both versions of each file that these commits changed, in one request."""
    if not (shas and downloads_on_demand(repo)):
        return
    args = ["--no-literal-pathspecs", "diff-tree", "--stdin", "-r", "--root", "--raw", "--no-renames"]
    args += ["--no-commit-id", "--diff-merges=first-parent", "--", *pathspecs]
    blobs: set[str] = set()
    for line in runner.run(repo, *args, stdin="\n".join([*shas, ""])).split("\n"):
        if line.startswith(":"):
            fields = line[1:].split()
            sides = zip(fields[:2], fields[2:4], strict=True)
            # The other modes are those of a submodule, and of no file.
            blobs.update(blob for mode, blob in sides if mode.startswith(("100", "120")))
    download_blobs(repo, list(blobs))


def literal_pathspecs(paths: Sequence[str]) -> list[str]:
    """Return the pathspecs that match just these paths, whatever characters they hold."""
    return [f":(literal){path}" for path in paths]


def downloads_on_demand(repo: Repo) -> bool:
    """Tell whether git would download a file that this clone lacks, one commit at a time."""
    return repo.is_partial() and _has_promisor(repo, (repo.common_dir / "config").stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _has_promisor(repo: Repo, _config_time: int) -> bool:
    """Tell whether a remote has promised the absent objects. The answer is kept until git's config changes."""
    settings = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    return bool(runner.ask(repo, "config", "--get-regexp", settings))


def downloads_trees(repo: Repo) -> bool:
    """Tell whether git would have to download even the lists of files of old commits."""
    settings = r"^remote\..*\.partialclonefilter$"
    return repo.is_partial() and "tree:" in (runner.ask(repo, "config", "--get-regexp", settings) or "")
