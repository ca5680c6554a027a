"""Reads the details of a commit: the tests that it added, and what it reverted."""

import math
import re
from collections.abc import Iterator, Sequence

from hippo.git.diffs import FileDiff
from hippo.history.format.roles import Role, is_test_case, role_of
from hippo.history.format.symbols import defined_name

PATH_WORDS = ("test", "spec", "e2e", "change", "history", "news", "release")
"""The path of a test or a changelog contains one of these, so git need not compare the other files."""
_MAX_TESTS = 6
_MAX_REVERTED_LINES = 300
_REVERTED_ID = re.compile(r"(?i)\breverts? (?:[a-z]+ ){0,3}([0-9a-f]{7,64})\b")
_REVERTED_REQUEST = re.compile(r"(?i)\breverts?:? (?:[a-z]+ ){0,3}(?:[\w./-]*#|https://\S+/pull/)(\d+)")
_TEST_DEFINITION = re.compile(
    r"\s*(?:it|test|specify|TEST(?:_[FP])?|\((?:\w+/)?deftest)\b(?!\.describe)"
    r"|.*\b(?:def|func|fn|fun|function|void) (?!Benchmark).*\b[Tt]est"
)
_TEST_ATTRIBUTE = re.compile(r"\s*(?:#\[[\w:]*test|@(?:Parameterized)?Test\b|\[(?:Test|Fact|Theory)\b)")


def reverted_ids(message: str) -> list[str]:
    """Return the ids, perhaps abbreviated, of the commits that a message says it reverts."""
    return _REVERTED_ID.findall(message) if "evert" in message else []


def reverted_requests(message: str) -> list[str]:
    """Return the numbers of the pull requests that a message says it reverts."""
    return _REVERTED_REQUEST.findall(message) if "evert" in message else []


def reverted_words(diffs: Sequence[FileDiff]) -> str:
    """Return the changed lines and paths by which a revert is found, with those of the code first."""
    ordered = [diff for diff in diffs if role_of(diff.path) not in (Role.GENERATED, Role.BRAIN)]
    ordered.sort(key=lambda diff: role_of(diff.path) is not Role.CODE)
    lines = [line[:200] for diff in ordered for line in diff.removed + diff.added]
    return "\n".join(lines[:_MAX_REVERTED_LINES] + [diff.path for diff in ordered[:10]])


def may_have_details(paths: Sequence[str]) -> bool:
    """Tell whether a commit to these files may have added a changelog entry or a named test."""
    return any(
        role_of(path) is Role.CHANGELOG or ("." in path and is_test_case(path))
        for path in paths
        if any(word in path.lower() for word in PATH_WORDS)
    )


def _defined_tests(lines: Sequence[str]) -> Iterator[str]:
    """Yield the names of the tests that these lines define. One that is inside another is that test's data."""
    marked, test_indent = False, math.inf
    for line in filter(str.strip, lines):
        indent = len(line) - len(line.lstrip())
        if indent > test_indent or line.lstrip().startswith(")"):
            continue
        test_indent = math.inf
        marked = marked or bool(_TEST_ATTRIBUTE.match(line))
        name = defined_name(line)
        if _TEST_DEFINITION.match(line) or (marked and name):
            marked, test_indent = False, indent
            if name:
                yield name


def added_test_names(diffs: Sequence[FileDiff]) -> list[str]:
    """Return the names of the first few tests that the commit added."""
    names: list[str] = []
    for diff in diffs:
        if role_of(diff.path) is Role.TEST or any(map(_TEST_ATTRIBUTE.match, diff.added)):
            old_names = set(map(defined_name, diff.removed))
            names += [
                name for hunk in diff.hunks for name in _defined_tests(hunk.added) if name not in old_names
            ]
    return list(dict.fromkeys(names))[:_MAX_TESTS]
