"""Tells an agent that the lines which it is replacing were written by a fix."""

from collections import Counter
from collections.abc import Collection, Sequence

from hippo.context.budget import Part
from hippo.context.citations import cite, commit_key, quote_reason
from hippo.context.removed_lines import Removal
from hippo.context.warm_up import HistoryIndexes
from hippo.index.commit_index import Commit
from hippo.safe_text import one_line

_MAX_FIXES = 2
_MAX_TESTS = 2
_REASON_CHARACTERS = 320


def _guarding_tests(indexes: HistoryIndexes, fix: Commit, edited: str) -> str:
    """Return a sentence that names the tests which came with a fix and are still there, or ""."""
    paths = (indexes.commits.later_name(path, fix) for path in indexes.commits.paths(fix))
    tests = [file for file in indexes.code.by_path(paths).values() if file.runnable and file.path != edited][
        :_MAX_TESTS
    ]
    places = []
    for test in tests:
        defined = {name for _, name in indexes.code.definitions(test)}
        names = [name for name in fix.tests.splitlines() if name in defined][:2]
        places.append(f"{test.path} ({', '.join(names)})" if names else test.path)
    return one_line(f"Its test: {', '.join(places)}", 300) if places else ""


def fix_parts(indexes: HistoryIndexes, removals: Sequence[Removal], told: Collection[str]) -> list[Part]:
    """Return a part for each of the one or two fixes that wrote most of the replaced lines, unless it was told."""
    written: Counter[tuple[Commit, str]] = Counter()
    for path, before, positions in removals:
        written.update({(fix, path): n for fix, n in indexes.lines.writers(path, before, positions).items()})
    parts: dict[str, Part] = {}
    for fix, path in sorted(written, key=lambda pair: (-written[pair], -pair[0].authored))[:_MAX_FIXES]:
        edited_key = f"edited:{fix.sha}"
        if edited_key in told:
            continue
        lines = [f"This edit changes lines of {one_line(path)} that a fix wrote: {cite(fix)}"]
        if commit_key(fix.sha) not in told and (reason := quote_reason(fix, _REASON_CHARACTERS)):
            lines.append(f"Its reason: {reason}")
        text = "\n".join(filter(None, [*lines, _guarding_tests(indexes, fix, path)]))
        parts.setdefault(
            fix.sha, Part(f"the fix {fix.sha[:10]}", text, facts=(edited_key, commit_key(fix.sha)))
        )
    return list(parts.values())
