"""Which commits last wrote some lines."""

import re
from collections import Counter
from collections.abc import Iterable

from hippo.git import runner
from hippo.git.locate import Repo


def blame(
    repo: Repo, commit: str, path: str, spans: Iterable[tuple[int, int]], passed: Iterable[str] = ()
) -> Counter[str]:
    """How many of the lines each commit wrote, looking past changes of white space and the `passed` commits."""
    # The empty name clears the user's own list, which may name a file that this clone lacks.
    args = ["blame", "--incremental", "-w", "--no-textconv", "--no-ignore-revs-file"]
    args += [f"-L{first},{last}" for first, last in spans]
    args += [f"--ignore-rev={sha}" for sha in passed]
    lines: Counter[str] = Counter()
    output = runner.ask(repo, *args, commit, "--", path) or ""
    for sha, number in re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ \d+ (\d+)$", output):
        lines[sha] += int(number)
    return lines
