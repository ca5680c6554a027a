"""The change deletes or skips the test that came with a fix, while the fix's code remains."""

from collections.abc import Iterator

from hippo.guard import undos
from hippo.guard.change import GuardedChange
from hippo.guard.dropped_tests import find_dropped_tests
from hippo.guard.finding import Finding, Severity
from hippo.history.format.roles import is_test_case
from hippo.safe_text import one_line

NAME, LEVEL = "drops-test", Severity.WARNING


def examine(change: GuardedChange) -> Iterator[Finding]:
    """Report each fix that loses its test. A merge is passed over, since its sides were checked."""
    if len(change.scope.parents) != 1 or not any(map(is_test_case, change.paths)):
        return
    for test in find_dropped_tests(
        change.diffs, change.fixes, change.commits, undos.Base(change.before), change.after.lines
    ):
        if change.is_guarded(test.path) and not change.acknowledges([test.commit]):
            what = f"This {'skips' if test.skipped else 'deletes'} {one_line(test.name, 80)}, the test of the fix"
            message = undos.describe(
                test.commit, what, "The fix's code is still there, so keep a test for it."
            )
            yield Finding(NAME, LEVEL, test.path, test.line, message, test.commit.sha)
