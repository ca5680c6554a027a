"""Redacts diffs for quoting, with the whole of each file in view.

A hunk alone may not show that a line is secret: the name of a password, or the first line of a private key,
can lie outside it.
"""

from collections.abc import Sequence

from hippo.git import objects
from hippo.git.diffs import FileDiff, Region
from hippo.git.locate import Repo
from hippo.redact import redact_lines


def redact_diffs(repo: Repo, sha: str, diffs: Sequence[FileDiff], start: str | None = None) -> list[FileDiff]:
    """Return copies of diffs in which each line is as it reads in the redacted file.

    They lead to the commit `sha` from the commit `start`, which is by default its parent.
    """
    start = start or f"{sha}^"
    readable = [diff for diff in diffs if diff.regions]
    names = [name for diff in readable for name in (f"{start}:{diff.old_path or ''}", f"{sha}:{diff.path}")]
    blobs = iter(list(objects.read_blobs(repo, names)))
    copies = []
    for diff in diffs:
        copy = FileDiff(diff.old_path, diff.new_path)
        if diff.regions:
            old = redact_lines(objects.decode_lines(next(blobs) or b""))
            new = redact_lines(objects.decode_lines(next(blobs) or b""))
            copy.regions = [_with_lines_from(region, old, new) for region in diff.regions]
        copies.append(copy)
    return copies


def _with_lines_from(region: Region, old: Sequence[str], new: Sequence[str]) -> Region:
    old_lines, new_lines = iter(old[region.old_start - 1 :]), iter(new[region.new_start - 1 :])
    lines = []
    for line in region.lines:
        sign = line[0]
        before = "" if sign == "+" else next(old_lines, "")
        after = "" if sign == "-" else next(new_lines, "")
        # An unchanged line may be known for a secret on one side only.
        lines.append(sign + (before if sign == "-" or "[redacted:" in before else after))
    return region._replace(lines=lines)
