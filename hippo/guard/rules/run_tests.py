"""A test covers the changed code."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator

from hippo.git.diffs import FileDiff
from hippo.guard.change import GuardedChange
from hippo.guard.finding import Finding, Severity, join_message
from hippo.history.evidence import substantive_hunks
from hippo.history.format.roles import Role, is_test_case, role_of, stem_of
from hippo.history.format.symbols import enclosing_names
from hippo.history.likely_files import changed_together
from hippo.index import tokens

NAME, LEVEL = "run-tests", Severity.NOTICE
_MAX_TESTS = 3
# For a sweep, the answer is the whole suite.
_MAX_FILES = 30
# Tuned with `benchmarks/history_hooks.py`. A test needs `_ENOUGH` evidence, and half as much as the best.
_CHANGED, _TWIN, _TOGETHER, _NAMES_IT, _ENOUGH = 3.0, 2.0, 2.8, 2.0, 1.3
_MAX_NAMING = 6

Evidence = tuple[str, float, str]
"""A test's path, the weight of one reason to run it, and that reason."""


def _twins(change: GuardedChange, diff: FileDiff) -> Iterator[Evidence]:
    """Yield the tests that are named after the file. Among several, those nearest to it count."""
    tests = [file.path for file in change.files.with_stems([stem_of(diff.path)]) if file.runnable]
    folders = set(os.path.dirname(diff.path).split("/"))
    nearness = {test: len(folders.intersection(test.split("/"))) for test in tests}
    nearest = [test for test in tests if nearness[test] == max(nearness.values())]
    for test in nearest:
        yield test, _TWIN / math.sqrt(len(nearest)), f"Run this test, which is named after {diff.path}."


def _companions(change: GuardedChange, diff: FileDiff) -> Iterator[Evidence]:
    """Yield the tests that the team has changed together with the file."""
    shares = changed_together(change.commits, change.files, diff.old_path or diff.path, least=3)
    for test, share in shares.items():
        yield (
            test.path,
            _TOGETHER * math.sqrt(share),
            f"Run this test, which is often changed with {diff.path}.",
        )


def _callers(change: GuardedChange, diff: FileDiff) -> Iterator[Evidence]:
    """Yield the tests that use the name of a changed function or class, if only a few do."""
    lines = change.after.lines(diff.path) or []
    names = {name for hunk in substantive_hunks(diff)[:20] for name in enclosing_names(lines, hunk.new_start)}
    for name in sorted(names):
        word = tokens.fold(name).replace("_", "")
        # A name of one short word, such as `run`, is in tests for other reasons.
        if word.isalnum() and (len(word) > 7 or len(tokens.distinct_words(name)) > 1):
            tests = change.files.tests_with_word(word, _MAX_NAMING + 1)
            for test in tests if len(tests) <= _MAX_NAMING else []:
                yield (
                    test,
                    _NAMES_IT / math.sqrt(len(tests)),
                    f"Run this test, which uses the changed {name}.",
                )


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report the few tests that most surely cover the changed source files, each with its best reason."""
    diffs = [diff for diff in change.diffs if diff.new_path and change.is_guarded(diff.path)]
    sources = [diff for diff in diffs if role_of(diff.path) is Role.CODE and substantive_hunks(diff)]
    if not sources or len(sources) > _MAX_FILES or len(change.scope.parents) > 1 or not change.repo.head:
        return
    evidence = [
        (diff.path, _CHANGED, "Run this test, which is part of this change.")
        for diff in diffs
        if is_test_case(diff.path)
    ]
    for diff in sources:
        evidence += [*_twins(change, diff), *_callers(change, diff), *_companions(change, diff)]
    reasons: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for test, weight, reason in evidence:
        reasons[test].append((weight, reason))
    # Many weak reasons, from a change to many files, do not add up to a strong one.
    scores = {test: math.hypot(*(weight for weight, _ in found)) for test, found in reasons.items()}
    bar = max(_ENOUGH, max(scores.values(), default=0) / 2)
    best = sorted((test for test in scores if scores[test] >= bar), key=lambda test: (-scores[test], test))
    for test in [test for test in best if change.after.has(test)][:_MAX_TESTS]:
        yield Finding(
            NAME,
            LEVEL,
            test,
            1,
            join_message(max(reasons[test], key=lambda found: min(found[0], _ENOUGH))[1]),
        )
