"""A file that nearly always changes with these ones is untouched."""

from collections import Counter
from collections.abc import Iterator

from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message

NAME, LEVEL = "missing-companion", Severity.NOTICE
_LATEST = 60
_SUPPORT = 5
_CONFIDENCE = 0.8
# A commit to more files than this is a sweep, and says nothing about which belong together.
_MAX_FILES = 30


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report the untouched files that changed in most of the recent commits to an edited file."""
    edited = [
        diff
        for diff in change.diffs
        if diff.old_path and diff.new_path and diff.hunks and change.is_guarded(diff.path)
    ]
    if len(edited) > _MAX_FILES or len(change.scope.parents) > 1:
        return
    named = set(change.paths)
    for diff in edited:
        history = change.commits.changed_with(
            str(diff.old_path), _LATEST + len(change.scope.commits), _MAX_FILES
        )
        earlier = {sha: paths for sha, paths in history.items() if sha not in change.scope.commits}
        for other, together in Counter(path for paths in earlier.values() for path in paths).most_common():
            if together < max(_SUPPORT, _CONFIDENCE * len(earlier)):
                break
            if other not in named and change.is_guarded(other) and change.after.has(other):
                named.add(other)
                text = join_message(
                    f"{other} changed with this file in {together} of its last {len(earlier)} commits, but not now.",
                    "Check whether it needs to change too.",
                )
                latest = next(sha for sha, paths in earlier.items() if other in paths)
                yield Finding(NAME, LEVEL, diff.path, max(diff.hunks[0].new_start, 1), text, latest)
