"""Reads the diffs of commits as parts, and quotes those that a prompt has room for."""

from collections.abc import Callable, Iterator, Sequence

from hippo.dream.diff_parts import DiffPart, split_diffs
from hippo.dream.evidence import is_key_file
from hippo.git.diffs import FileDiff, commit_diffs
from hippo.git.locate import Repo
from hippo.git.versions import Version
from hippo.history.redacted_diffs import redact_diffs
from hippo.safe_text import shorten

LINE_CHARACTERS = 240
_MAX_FILES = 200


def read_parts(
    repo: Repo, shas: Sequence[str], is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, list[DiffPart]]]:
    """Yield each commit's id with the parts of its changes to the wanted paths. A key file is never wanted."""
    for sha, diffs in commit_diffs(repo, shas, context=3):
        wanted = [diff for diff in diffs if is_wanted(diff.path) and not is_key_file(diff.path)]
        yield sha, list(split_diffs(wanted[:_MAX_FILES], Version(repo, sha)))


def _heading(part: DiffPart) -> str:
    return f"@@ {part.diff.title}, in {'.'.join(part.inside)}" if part.inside else f"@@ {part.diff.title}"


def quoted_size(part: DiffPart) -> int:
    """Return how many characters a part takes when it is quoted, unless redaction changes it."""
    return len(_heading(part)) + 1 + sum(min(len(line), LINE_CHARACTERS) + 1 for line in part.region.lines)


def quote_parts(repo: Repo, parts: Sequence[DiffPart], sha: str, start: str | None = None) -> list[str]:
    """Return each part as redacted text, under a line that names its file, in the order of the diff.

    The diff leads to the commit `sha` from the commit `start`, which is by default its parent.
    """
    diffs: dict[str, FileDiff] = {}
    parts = sorted(parts, key=lambda part: (part.diff.path, part.region.old_start, part.region.new_start))
    for part in parts:
        diff = diffs.setdefault(part.diff.path, FileDiff(part.diff.old_path, part.diff.new_path))
        diff.regions.append(part.region)
    regions = (r for diff in redact_diffs(repo, sha, list(diffs.values()), start) for r in diff.regions)
    return [
        "\n".join([_heading(part), *(shorten(line, LINE_CHARACTERS) for line in region.lines)])
        for part, region in zip(parts, regions, strict=True)
    ]
