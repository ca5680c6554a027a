"""Finds the files that held some code before it moved to where a change now edits it."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from hippo.git import log, objects
from hippo.git.diffs import FileDiff
from hippo.index.commit_outline import CommitOutline

# Less text than this turns up in other files by chance.
_LINE_BYTES, _PASSAGE_BYTES = 10, 24
# How many moves, one after another, are followed.
_MAX_MOVES = 3

Place = tuple[str, str]
"""A commit's id and a path."""


class _Passage(NamedTuple):
    """Some lines of code, and a commit and file that have them."""

    lines: frozenset[bytes]
    commit: str
    path: str

    def is_in(self, content: set[bytes]) -> bool:
        """Tell whether a file, given as its stripped lines, has at least half of these."""
        return 2 * len(self.lines & content) >= len(self.lines)


def _passages(diffs: Iterable[FileDiff], base: str) -> set[_Passage]:
    """Return the old lines of each region, and by themselves those that each hunk removes."""
    found = set()
    for diff in diffs:
        regions = [[line[1:] for line in region.lines if line[0] != "+"] for region in diff.regions]
        for lines in [*regions, *(hunk.removed for hunk in diff.hunks)]:
            stripped = (line.strip().encode() for line in lines)
            kept = frozenset(line for line in stripped if len(line) >= _LINE_BYTES)
            if diff.old_path and sum(map(len, kept)) >= _PASSAGE_BYTES:
                found.add(_Passage(kept, base, diff.old_path))
    return found


def _found_at(
    commits: CommitOutline, places: dict[_Passage, Collection[Place]]
) -> dict[_Passage, list[Place]]:
    """Return, for each passage, those of its places that have it. Each file is read once."""
    sought: dict[Place, list[_Passage]] = {}
    for passage, own in places.items():
        for place in own:
            sought.setdefault(place, []).append(passage)
    found: dict[_Passage, list[Place]] = {passage: [] for passage in places}
    contents = objects.read_blobs(commits.repo, [f"{sha}:{path}" for sha, path in sought])
    for content, (place, passages) in zip(contents, sought.items(), strict=True):
        lines = set(map(bytes.strip, (content or b"").split(b"\n")))
        for passage in passages:
            if passage.is_in(lines):
                found[passage].append(place)
    return found


def _arrivals(commits: CommitOutline, passages: Collection[_Passage]) -> dict[_Passage, str]:
    """Return the commit that brought each passage into its file, by bisecting the line of first parents."""
    names = {path: commits.all_names([path]) for path in {passage.path for passage in passages}}
    lines = {sha: commits.first_parents(sha) for sha in {passage.commit for passage in passages}}
    every_name = sorted(set().union(*names.values()))
    if objects.downloads_on_demand(commits.repo):
        shas = list({*commits.changing(every_name)}.union(*lines.values()))
        objects.download_changes(commits.repo, shas, objects.literal_pathspecs(every_name))
    spans = {passage: range(len(lines[passage.commit])) for passage in passages}
    while middles := {passage: (len(span) - 1) // 2 for passage, span in spans.items() if len(span) > 1}:
        places: dict[_Passage, Collection[Place]] = {
            passage: [(lines[passage.commit][spans[passage][middle]], name) for name in names[passage.path]]
            for passage, middle in middles.items()
        }
        for passage, found in _found_at(commits, places).items():
            split = middles[passage] + 1
            spans[passage] = spans[passage][:split] if found else spans[passage][split:]
    return {passage: lines[passage.commit][span[0]] for passage, span in spans.items() if span}


def _sources(commits: CommitOutline, passages: Collection[_Passage], deleted: list[Place]) -> set[_Passage]:
    """Return the passages as they stood in other files: any that changed as they arrived, and the `deleted`."""
    arrivals = _arrivals(commits, passages)
    changed = {
        entry.sha: [(entry.parents[0], each.old_path or each.path) for each in entry.changes]
        for entry in log.read_log(commits.repo, list(set(arrivals.values())))
        if entry.parents
    }
    places: dict[_Passage, Collection[Place]] = {}
    for passage, sha in arrivals.items():
        suffix = PurePosixPath(passage.path).suffix
        # C and its relatives keep code in headers too.
        suffixes = (suffix, ".h") if suffix.startswith(".c") else (suffix,)
        others = [*changed.get(sha, ()), *deleted]
        places[passage] = [
            (at, path) for at, path in others if path.endswith(suffixes) and path != passage.path
        ]
    found = _found_at(commits, places)
    return {_Passage(passage.lines, *place) for passage in found for place in found[passage]}


def former_files(commits: CommitOutline, base: str, diffs: Sequence[FileDiff]) -> set[str]:
    """Return the paths of the files that once had the code which these diffs edit, and have lost it by `base`."""
    passages, deleted, paths = _passages(diffs, base), commits.deleted_files(), set[str]()
    for _ in range(_MAX_MOVES):
        if not passages:
            break
        sources = _sources(commits, passages, deleted)
        kept = _found_at(commits, {source: [(base, commits.later_name(source.path))] for source in sources})
        passages = {source for source in sources if not kept[source]}
        paths.update(passage.path for passage in passages)
        deleted = []
    return paths
