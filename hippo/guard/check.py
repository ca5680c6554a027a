"""Runs the rules over a change, at the levels that the team has set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from hippo import config
from hippo.errors import HippoError
from hippo.git import log
from hippo.guard import scope
from hippo.guard.change import MAX_COMMITS, GuardedChange
from hippo.guard.finding import Finding, Severity
from hippo.guard.rules import (
    contradiction,
    drops_test,
    lint,
    missing_companion,
    relevant_note,
    repeats_revert,
    run_tests,
    secret,
    stale_anchor,
    undoes_fix,
)
from hippo.guard.scope import Scope
from hippo.index.view import View

if TYPE_CHECKING:
    from hippo.notes.anchor_updates import Moved

RULES = (
    undoes_fix,
    repeats_revert,
    drops_test,
    secret,
    lint,
    stale_anchor,
    contradiction,
    missing_companion,
    run_tests,
    relevant_note,
)


@dataclass(frozen=True)
class SkippedFile:
    """A changed file that was not checked, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class CheckResult:
    """The result of `hippo check`."""

    passed: bool
    findings: tuple[Finding, ...]
    files: int
    """The number of files that the change touches."""
    skipped: tuple[SkippedFile, ...]
    fixed: "tuple[Moved, ...]"
    warnings: tuple[str, ...]


def _at_level(finding: Finding, usual: Severity, chosen: Severity) -> Finding:
    """Apply the team's level for a rule to one of its findings.

    A rule's milder findings stay mild, unless the team has raised the rule above its usual level.
    """
    raised = chosen.rank < usual.rank
    return replace(finding, severity=chosen) if raised or chosen.rank > finding.severity.rank else finding


def _settings_warnings(view: View, *, fix: bool) -> list[str]:
    """Return the warnings about the settings, and fall back to the defaults if they do not load.

    Broken settings must not switch the guard off.
    """
    try:
        return view.store.warnings()
    except HippoError as error:
        if fix or isinstance(error, config.NewerFormat):
            raise
        view.store.settings = config.team_settings({})
        return [f"{error.message}; the default settings were used"]


def check(
    view: View,
    now: datetime,
    *,
    staged: bool = False,
    range: str | None = None,
    strict: bool = False,
    fix: bool = False,
    only: Sequence[str] = (),
    message_file: Path | None = None,
    given_scope: Scope | None = None,
) -> CheckResult:
    """Check a change against the rules. `given_scope` takes the place of `staged`, `range` and `message_file`."""
    repo = view.store.repo
    if staged and range is not None:
        raise HippoError("a check is of what is staged or of a range, not both", "leave one of them out")
    if unknown := set(only) - set(config.RULES):
        raise HippoError(
            f"there is no rule called {min(unknown)!r}", f"choose from {', '.join(config.RULES)}"
        )
    warnings = _settings_warnings(view, fix=fix)
    target = None
    if given_scope:
        chosen = given_scope
    elif range is None:
        chosen = scope.uncommitted_scope(repo, staged=staged, message_file=message_file)
    else:
        chosen = scope.range_scope(repo, range)
        target = log.require_commit(repo, range.partition("..")[0] or "HEAD")
    fixed = []
    if fix:
        from hippo.notes.anchor_updates import follow_anchors

        fixed = follow_anchors(view)
        if fixed and staged:
            warnings.append("the notes that were changed are not staged; `git add` them")
    change = GuardedChange(view, chosen, now, target)
    findings = []
    for rule in RULES:
        level = change.settings.check_levels.get(rule.NAME, rule.LEVEL)
        if rule.NAME in (only or config.RULES) and level != "off":
            for finding in rule.examine(change):
                if not change.is_excluded(finding.path):
                    findings.append(_at_level(finding, rule.LEVEL, Severity(level)))
    findings.sort(key=lambda finding: (finding.severity.rank, finding.path, finding.line))
    if repo.shallow_commits():
        warnings.append(
            "this clone is shallow, so the change was not checked against older fixes and reverts; "
            "run `git fetch --unshallow` to get them"
        )
    if len(chosen.commits) > MAX_COMMITS:
        warnings.append(
            f"the range was checked as a whole, and only its last {MAX_COMMITS} commits one by one"
        )
    failing = Severity.WARNING if strict else Severity.ERROR
    return CheckResult(
        passed=all(finding.severity.rank > failing.rank for finding in findings),
        findings=tuple(dict.fromkeys(findings)),
        files=len(change.diffs),
        skipped=tuple(SkippedFile(*pair) for pair in change.skipped.items()),
        fixed=tuple(fixed),
        warnings=tuple(warnings),
    )
