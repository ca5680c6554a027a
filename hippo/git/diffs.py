"""The lines that commits added and removed."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hippo.git import runner
from hippo.git.locate import Repo

_FLAGS = ("-p", "-U0", "-M", "-l1000", "--no-color", "--no-ext-diff", "--no-textconv", "--indent-heuristic")
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_MAX_FILE_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class Hunk:
    old_start: int
    new_start: int
    """With nothing added, the line after which lines were removed. `old_start` likewise."""
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


@dataclass(slots=True)
class FileDiff:
    old_path: str | None
    new_path: str | None
    hunks: list[Hunk] = field(default_factory=list)
    unread: bool = False
    """Binary, or with over 1 MB of changed lines: it has no hunks."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def added(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.added]

    @property
    def removed(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.removed]


def commit_diffs(repo: Repo, shas: Sequence[str]) -> Iterator[tuple[str, list[FileDiff]]]:
    """Each commit against its first parent."""
    if not shas:
        return
    args = ["diff-tree", "--stdin", "-r", "--root", "--always", "--diff-merges=first-parent"]
    listed = "\n".join([*shas, ""]).encode()
    with runner.stream(repo, *args, "--format=commit %H", *_FLAGS, stdin=listed) as output:
        yield from _parse(runner.split(output, b"\n"))


def _parse(lines: Iterable[bytes]) -> Iterator[tuple[str, list[FileDiff]]]:
    sha, diffs = "", list[FileDiff]()
    diff, hunk, size = FileDiff(None, None), None, 0
    for line in lines:
        if hunk is not None and line[:1] in (b"+", b"-"):
            size += len(line)
            if size > _MAX_FILE_BYTES:
                diff.hunks, diff.unread = [], True
            else:
                side = hunk.added if line[:1] == b"+" else hunk.removed
                side.append(runner.text(line[1:]).removesuffix("\r"))
        elif header := _HUNK.match(line):
            hunk = Hunk(int(header[1]), int(header[2]))
            if not diff.unread:
                diff.hunks.append(hunk)
        elif line.startswith(b"commit "):
            if sha:
                yield sha, diffs
            sha, diffs, hunk = runner.text(line[7:]), [], None
        elif line.startswith(b"diff --git "):
            # Both halves name the same path unless it was renamed, which later lines then say.
            names = line[11:]
            path = _unquote(names[len(names) // 2 + 1 :])[2:]
            diff, hunk, size = FileDiff(path, path), None, 0
            diffs.append(diff)
        else:
            _read_file_header(line, diff)
    if sha or diffs:
        yield sha, diffs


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
    return runner.text(name)
