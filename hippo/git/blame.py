"""Finds the commits that last changed given lines."""

import re
from collections import Counter
from collections.abc import Iterable

from hippo.git import runner
from hippo.git.diffs import download_file_history
from hippo.git.locate import Repo


def blame(
    repo: Repo,
    commit: str,
    path: str,
    spans: Iterable[tuple[int, int]],
    ignored: Iterable[str] = (),
    *,
    follow_moves: bool = False,
) -> Counter[str]:
    """Count the lines in these spans that each commit wrote, skipping whitespace and `ignored` commits.

    With `follow_moves`, a line that a commit moved, even from another file, counts for the one that wrote it.
    """
    download_file_history(repo, commit, path, whole_commits=True)
    # The user's own list of revisions to ignore is cleared, since it may name a file that this clone lacks.
    args = ["blame", "--incremental", "-w", "--no-textconv", "--no-ignore-revs-file"]
    args += [f"-L{first},{last}" for first, last in spans]
    args += [f"--ignore-rev={sha}" for sha in ignored]
    if follow_moves:
        # By default git wants 40 letters in common, which a single line seldom has.
        args += ["-M", "-C20"]
    lines: Counter[str] = Counter()
    output = runner.ask(repo, *args, commit, "--", path) or ""
    for sha, number in re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ \d+ (\d+)$", output):
        lines[sha] += int(number)
    return lines
