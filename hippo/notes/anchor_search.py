"""Follows an anchor to where its code has gone: down the file, to a new name, or into another file."""

from collections.abc import Iterator, Sequence

from hippo.git.diffs import FileDiff
from hippo.git.versions import Version
from hippo.index.commit_index import CommitIndex
from hippo.notes.format.anchors import Anchor, anchor_to
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import find_occurrences, locate_anchor, map_span

_COMMITS_SEARCHED = 30
_FILES_SEARCHED = 100
# Shorter code than this turns up in other files by chance.
_DISTINCTIVE_CHARACTERS = 24


class AnchorTracer:
    """Finds where cited code has gone between two versions of the repository."""

    def __init__(
        self, commits: CommitIndex, before: Version, after: Version, diffs: Sequence[FileDiff]
    ) -> None:
        """Set up the search. `diffs` lead from `before` to `after`, and may be later than any commit."""
        self._commits, self._before, self._after = commits, before, after
        self._diffs = {diff.old_path: diff for diff in diffs if diff.old_path}
        self._grown = [diff.path for diff in diffs if diff.added]

    def pin(self, note: Note, anchor: Anchor) -> Anchor:
        """Give a hash to an anchor that was typed by hand without one.

        Its line numbers mean what they did when the note was last committed.
        """
        if anchor.hash or not anchor.lines or note.path in self._diffs:
            return anchor
        for commit in self._commits.touching(note.path, 1):
            lines = Version(self._commits.repo, commit.sha).lines(anchor.path) or []
            if anchor.lines[1] <= len(lines):
                return anchor_to(anchor.path, lines, anchor.lines)
        return anchor

    def _name_now(self, path: str) -> str:
        """Return the path of a file or folder after any renames."""
        if self._after.has(path):
            return path
        name = path if path in self._diffs else self._commits.later_name(path)
        if name in self._diffs:
            return self._diffs[name].path
        return name if name != path else self._folder_now(path)

    def _folder_now(self, folder: str) -> str:
        """Return where a folder is now. It has moved if its files have, all to one place."""
        moves = {old: diff.path for old, diff in self._diffs.items()}
        for commit in self._commits.touching(folder, 3):
            moves |= {
                path: self._name_now(path)
                for path in self._commits.paths(commit)
                if path.startswith(f"{folder}/")
            }
        tails = {old[len(folder) :]: new for old, new in moves.items() if old.startswith(f"{folder}/")}
        found = {
            new.removesuffix(tail)
            for tail, new in tails.items()
            if new.endswith(tail) and self._after.has(new)
        }
        return found.pop() if len(found) == 1 else folder

    def _edited(self, anchor: Anchor, found: Anchor) -> bool:
        """Return whether the change rewrote the cited lines, and `found` is a copy that was there before."""
        diff = self._diffs.get(anchor.path)
        was = locate_anchor(anchor, self._before) if diff else None
        if not (diff and was and was.lines and diff.touches(*was.lines)):
            return False
        before, after = self._before.lines(anchor.path) or [], self._after.lines(found.path) or []
        return len(find_occurrences(anchor, after)) < len(find_occurrences(anchor, before))

    def follow(self, anchor: Anchor) -> Anchor | None:
        """Return where the same code is now, or None if it has changed or is gone."""
        if anchor.is_glob:
            return anchor
        found = locate_anchor(anchor._replace(path=self._name_now(anchor.path)), self._after)
        if found and not self._edited(anchor, found):
            return found
        if found or not anchor.hash:
            return None
        recent = self._commits.touching(anchor.path, _COMMITS_SEARCHED)
        neighbours = [*self._grown, *(path for commit in recent for path in self._commits.paths(commit))]
        suffix = anchor.path.rpartition(".")[2]
        paths = [path for path in dict.fromkeys(neighbours) if path.endswith(suffix)][:_FILES_SEARCHED]
        self._after.prefetch(paths)
        candidates = [
            Anchor(path, span, anchor.hash)
            for path in paths
            if (lines := self._after.lines(path))
            for span in find_occurrences(anchor, lines)
            if len("".join("".join(lines[span[0] - 1 : span[1]]).split())) >= _DISTINCTIVE_CHARACTERS
        ]
        return candidates[0] if len(candidates) == 1 and not self._was_there(anchor, candidates[0]) else None

    def relocate(self, note: Note, anchor: Anchor) -> Anchor:
        """Return the anchor, with a new path and line numbers if its code has moved. The hash stays."""
        return (self.follow(self.pin(note, anchor)) or anchor)._replace(hash=anchor.hash)

    def _was_there(self, anchor: Anchor, copy: Anchor) -> bool:
        """Return whether the copy already stood beside the cited lines, and so is not where they went."""
        return any(locate_anchor(copy, version) for version, _ in self._last_seen(anchor))

    def _last_seen(self, anchor: Anchor) -> Iterator[tuple[Version, Anchor]]:
        """Yield the latest version that had the cited lines, and their anchor there, if one is found."""
        recent = self._commits.touching(anchor.path, _COMMITS_SEARCHED)
        older = (Version(self._commits.repo, sha) for commit in recent for sha in commit.parents[:1])
        for version in (self._before, *older):
            if was := locate_anchor(anchor, version):
                yield version, was
                return

    def renew(self, anchor: Anchor) -> Anchor | None:
        """Return an anchor to the code that now stands in the cited code's place, or None if the file is
        gone.
        """
        found = self.follow(anchor)
        path = found.path if found else self._name_now(anchor.path)
        if not anchor.lines or (lines := self._after.lines(path)) is None:
            return found
        span = found.lines if found else anchor.lines
        if not found:
            for version, was in self._last_seen(anchor):
                span = map_span(was.lines or anchor.lines, version.lines(was.path) or [], lines)
        if span and span[0] <= len(lines):
            return anchor_to(path, lines, (span[0], min(span[1], len(lines))))
        return Anchor(path)
