"""Runs git's diff commands and parses their patches into files, regions and hunks."""

import codecs
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import IO, NamedTuple

from hippo.git import objects, runner
from hippo.git.locate import Repo

PATCH_FLAGS = (
    "-p",
    "-M",
    "-l1000",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--indent-heuristic",
    "--ignore-submodules",
)
CONTEXT = 3
_BOUNDARY = re.compile(rb"\n(?=commit |diff --git |\* Unmerged path )")
_MAX_FILE_BYTES = 1_000_000


class Hunk(NamedTuple):
    """One run of changed lines."""

    old_start: int
    new_start: int
    """The first added line, or with none the line before the removal. `old_start` works the same way."""
    removed: list[str]
    added: list[str]

    def mark(self, path: str) -> int:
        """Return a checksum of the hunk that stays the same when lines change elsewhere in the file."""
        return zlib.crc32(ascii((path, self.removed, self.added)).encode())


class Region(NamedTuple):
    """Hunks that lie close together, with the unchanged lines around them."""

    old_start: int
    new_start: int
    lines: list[str]
    """Each starts with a space, + or -."""

    def hunks(self) -> Iterator[Hunk]:
        """Yield each run of changed lines in the region."""
        old, new = self.old_start, self.new_start
        for unchanged, run in groupby(self.lines, lambda line: line[0] == " "):
            lines = list(run)
            removed = [line[1:] for line in lines if line[0] != "+"]
            added = [line[1:] for line in lines if line[0] != "-"]
            if not unchanged:
                yield Hunk(old if removed else old - 1, new if added else new - 1, removed, added)
            old, new = old + len(removed), new + len(added)


class FileDiff:
    """The changes to one file. `old_path` is None for a new file, and `new_path` for a deleted one."""

    def __init__(self, old_path: str | None, new_path: str | None) -> None:
        self.old_path, self.new_path = old_path, new_path
        self.regions: list[Region] = []
        self.unread = False
        """Whether the file is binary or larger than 1 MB, in which case it has no regions."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def title(self) -> str:
        """Return the path or, for a file that was added, deleted or renamed, what it was and what it became."""
        if self.old_path == self.new_path:
            return self.path
        return f"{self.old_path or 'nothing'} -> {self.new_path or 'deleted'}"

    @cached_property
    def hunks(self) -> list[Hunk]:
        return [hunk for region in self.regions for hunk in region.hunks()]

    def touches(self, first: int, last: int) -> Hunk | None:
        """Return the first hunk that changes these lines of the old file, or adds lines between them."""
        for hunk in self.hunks:
            if hunk.removed:
                if hunk.old_start <= last and hunk.old_start + len(hunk.removed) > first:
                    return hunk
            elif first <= hunk.old_start < last:
                return hunk
        return None

    @property
    def added(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.added]

    @property
    def removed(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.removed]


def commit_diffs(
    repo: Repo,
    shas: Sequence[str],
    context: int = 0,
    pathspecs: Sequence[str] = (),
    *,
    attributes: bool = True,
) -> Iterator[tuple[str, list[FileDiff]]]:
    """Yield each commit's id with its diff against its first parent.

    With `pathspecs`, only the files that match one are compared. A partial clone first downloads what it lacks.
    Without `attributes`, content alone makes a file binary, so that an index holds on every branch.
    """
    if not shas:
        return
    objects.download_changes(repo, shas, pathspecs)
    args = ["--no-literal-pathspecs", "diff-tree", "--stdin", "-r", "--root", "--always"]
    args += [
        "--diff-merges=first-parent",
        "--format=commit %H",
        f"-U{context}",
        *PATCH_FLAGS,
        "--",
        *pathspecs,
    ]
    env = {}
    if not attributes:
        # Before git 2.40, only a work tree and an index that hold no attributes keep it from reading them.
        folder = str(repo.git_dir)
        args = ["-C", folder, "-c", f"core.attributesFile={os.devnull}", *args]
        env = {
            "GIT_DIR": folder,
            "GIT_WORK_TREE": folder,
            "GIT_INDEX_FILE": "no-index",
            "GIT_ATTR_NOSYSTEM": "1",
        }
    with runner.stream(repo, *args, stdin="\n".join([*shas, ""]).encode(), env=env) as output:
        yield from _parse(output)


def download_file_history(repo: Repo, commit: str, path: str, *, whole_commits: bool = False) -> None:
    """In a partial clone, download every version of a file up to a commit, with one request for each of its names.

    With `whole_commits`, the other files that changed along with it are downloaded too.
    """
    if not objects.downloads_on_demand(repo):
        return
    shas = runner.run(repo, "rev-list", "--topo-order", "--full-history", commit, "--", path).split()
    objects.download_changes(repo, shas, [] if whole_commits else objects.literal_pathspecs([path]))
    for first, diffs in list(commit_diffs(repo, shas[-1:])):
        for diff in diffs:
            if diff.new_path == path and diff.old_path not in (None, path):
                download_file_history(repo, f"{first}^", str(diff.old_path), whole_commits=whole_commits)


def read_diff(repo: Repo, command: str, *args: str, env: Mapping[str, str] | None = None) -> list[FileDiff]:
    """Run `diff-tree` or `diff-index` with context lines, and return the parsed diff."""
    with runner.stream(repo, command, "-r", f"-U{CONTEXT}", *PATCH_FLAGS, *args, env=env) as output:
        return [diff for _, diffs in _parse(output) for diff in diffs]


def uncommitted_marks(repo: Repo, but: Iterable[str]) -> list[int]:
    """Return the checksum of each uncommitted hunk in tracked files, outside the folders in `but`."""
    command = ["--no-literal-pathspecs", "diff-index", f"-U{CONTEXT}", *PATCH_FLAGS, "HEAD", "--"]
    patch = runner.ask(repo, *command, *(f":(exclude,literal){folder}" for folder in but)) or ""
    parsed = _parse(io.BytesIO(patch.encode()))
    return [hunk.mark(diff.path) for _, diffs in parsed for diff in diffs for hunk in diff.hunks]


def _split_patch(output: IO[bytes]) -> Iterator[bytes]:
    """Yield the line that names each commit, and each file's patch, without holding the whole output."""
    rest = b""
    # Reading as much as is held already keeps a huge patch from being searched again and again.
    while chunk := output.read(max(len(rest), 1 << 16)):
        *pieces, rest = _BOUNDARY.split(rest + chunk)
        yield from pieces
    if rest:
        yield rest.removesuffix(b"\n")


def _parse(output: IO[bytes]) -> Iterator[tuple[str, list[FileDiff]]]:
    """Parse patch output into each commit's id and diffs. The id is empty if the output names no commit."""
    sha, diffs = "", list[FileDiff]()
    for piece in _split_patch(output):
        if piece.startswith(b"diff --git "):
            diffs.append(_parse_file(piece))
        elif piece.startswith(b"commit "):
            if sha:
                yield sha, diffs
            sha, diffs = runner.decode_output(piece[7:]).strip(), []
    if sha or diffs:
        yield sha, diffs


def _parse_file(patch: bytes) -> FileDiff:
    header, *regions = patch.split(b"\n@@ ")
    first, *others = header.split(b"\n")
    # Both halves name the same path unless it was renamed, which later lines then say.
    names = first.removeprefix(b"diff --git ")
    path = _unquote(names[len(names) // 2 + 1 :])[2:]
    diff = FileDiff(path, path)
    for line in others:
        _read_file_header(line, diff)
    if len(patch) > _MAX_FILE_BYTES:
        diff.unread = True
    else:
        diff.regions = [_parse_region(runner.decode_output(region)) for region in regions]
    return diff


def _parse_region(text: str) -> Region:
    header, *lines = text.split("\n")
    old, new = header.split(" ")[:2]
    if "\r" in text or "\n\\" in text or "" in lines:
        # With diff.suppressBlankEmpty, git leaves the space off an empty line of context.
        lines = [line.removesuffix("\r") or " " for line in lines if not line.startswith("\\")]
    return Region(_first_line(old), _first_line(new), lines)


def _first_line(span: str) -> int:
    """Return where a span such as `+12,3` starts. For an empty one, git gives the line before it."""
    start, _, count = span[1:].partition(",")
    return int(start) + 1 if count == "0" else int(start)


def _read_file_header(line: bytes, diff: FileDiff) -> None:
    if line.startswith(b"rename from "):
        diff.old_path = _unquote(line[12:])
    elif line.startswith(b"rename to "):
        diff.new_path = _unquote(line[10:])
    elif line.startswith(b"new file mode"):
        diff.old_path = None
    elif line.startswith(b"deleted file mode"):
        diff.new_path = None
    elif line.startswith(b"Binary files "):
        diff.unread = True


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return runner.decode_output(name)
