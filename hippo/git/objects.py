"""Reads the files of a commit from git's object store."""

from collections.abc import Iterator, Sequence

from hippo.git import runner
from hippo.git.locate import Repo


def tree_files(repo: Repo, commit: str, *folders: str) -> dict[str, str]:
    """Return the blob id of each regular file, by path. Links and submodules are left out."""
    entries = runner.run(repo, "ls-tree", "-r", "-z", "--full-tree", commit, "--", *folders).split("\0")
    listed = (entry.split("\t", 1) for entry in entries if entry.startswith("100"))
    return {path: info.split()[2] for info, path in listed}


def read_blobs(repo: Repo, names: Sequence[str]) -> Iterator[bytes | None]:
    """Yield the bytes of each blob id or `commit:path`, in order, or None for one that is not a file."""
    if not names:
        return
    listed = "".join((name if "\n" not in name else "") + "\n" for name in names)
    with runner.stream(repo, "cat-file", "--batch", "--buffer", stdin=listed.encode()) as output:
        while header := output.readline().split():
            data = output.read(int(header[-1]) + 1)[:-1] if header[-1].isdigit() else None
            yield data if data is not None and header[-2] == b"blob" else None


def decode_lines(data: bytes) -> list[str]:
    """Decode a file and split it into lines as git numbers them."""
    content = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return content.removesuffix("\n").split("\n") if content else []


def object_ids(repo: Repo, names: Sequence[str]) -> list[str | None]:
    """Return the object id of each name, such as `commit:path`, or None where there is no such object."""
    listed = runner.run(repo, "cat-file", "--batch-check=%(objectname)", stdin="\n".join([*names, ""]))
    return [None if " " in line else line for line in listed.splitlines()]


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
    if blobs and repo.is_partial():
        # pack-objects is the one command that takes a list of objects and asks for them together.
        args = ["pack-objects", "--stdout", "--quiet", "--window=0"]
        runner.run(repo, *args, stdin="\n".join([*blobs, ""]), env={"GIT_TERMINAL_PROMPT": "0"})


def downloads_on_demand(repo: Repo) -> bool:
    """Tell whether git would download a file that this clone lacks, one commit at a time."""
    settings = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    return repo.is_partial() and bool(runner.ask(repo, "config", "--get-regexp", settings))


def downloads_trees(repo: Repo) -> bool:
    """Tell whether git would have to download even the lists of files of old commits."""
    settings = r"^remote\..*\.partialclonefilter$"
    return repo.is_partial() and "tree:" in (runner.ask(repo, "config", "--get-regexp", settings) or "")
