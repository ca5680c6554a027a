"""Handles the stop hook: tells the agent, once, what the guard finds in its own change. Only an error blocks."""

from collections.abc import Sequence
from contextlib import suppress

from hippo import times
from hippo.agents.payload import TAKES_ADVICE_AT_STOP, Answer
from hippo.cli.agent_hooks.advice import keep_advice
from hippo.cli.agent_hooks.hook_call import HookCall
from hippo.cli.agent_hooks.suggestions import solved_in_transcript_parts
from hippo.context.budget import Part, fit_parts
from hippo.git import reflog, worktree
from hippo.guard.finding import Finding, Severity
from hippo.index.turns import redaction
from hippo.safe_text import one_line
from hippo.sessions.format import lanes
from hippo.sessions.format.journal import Entry, filter_by_type
from hippo.sessions.format.turn_directives import TurnDirectives
from hippo.sessions.unrecorded_turns import index_session, may_keep_words

_RUN_TESTS = "run-tests"
_NOTICE_RULES = ("missing-companion", _RUN_TESTS)
"""The only rules whose notices are worth giving at a stop."""
_UNDO_RULES = ("undoes-fix", "repeats-revert", "drops-test")
_OTHER_RULES = ("secret", "lint", "stale-anchor", "contradiction", *_NOTICE_RULES)
_REFRESH_SECONDS = 10
_MAX_FINDINGS = 10
_MAX_REPLY = 1000
_INDEX_SECONDS = 2
_ERROR_LEAD = "hippo checked your change. Fix each of these, or tell the user why it should stay."
_ADVICE_LEAD = "hippo has advice on your change. It blocks nothing, so act only on what applies."
_TESTS_LEAD = "These tests cover the change, and hippo has seen no run of them since the last edit:"


def _own(hook: HookCall, findings: Sequence[Finding], base: str | None, baseline: Entry) -> list[Finding]:
    """Return the findings that are in the agent's own change.

    That leaves out what was uncommitted when the session began, and what somebody else has changed since.
    """
    from hippo.git.changes import diff_version
    from hippo.git.versions import WORK_TREE
    from hippo.history.format.roles import Role, role_of
    from hippo.sessions.authorship import Authorship, opened_here

    repo = hook.store.repo
    authorship = Authorship(repo, hook.journal, opened_here(repo, baseline["at"]), baseline["at"])
    diffs = {diff.path: diff for diff in diff_version(repo, base, WORK_TREE)}

    def has_own_source() -> bool:
        return any(
            role_of(path) is Role.CODE
            and any(hunk.mark(path) not in baseline.get("marks", ()) for hunk in diff.hunks)
            and authorship.owns(path)
            for path, diff in diffs.items()
        )

    def is_own(finding: Finding) -> bool:
        if finding.rule == _RUN_TESTS:
            # Its path is the test's, which the change need not touch.
            return has_own_source()
        if not authorship.owns(finding.path):
            return False
        hunks = diffs[finding.path].hunks if finding.path in diffs else []
        nearest = min(
            hunks,
            key=lambda h: max(h.new_start - finding.line, finding.line - h.new_start - len(h.added), 0),
            default=None,
        )
        return nearest is None or nearest.mark(finding.path) not in baseline.get("marks", ())

    return list(filter(is_own, findings))


def _is_worth_saying(finding: Finding) -> bool:
    """Return whether a finding deserves the agent's attention at a stop."""
    return finding.severity is not Severity.NOTICE or finding.rule in _NOTICE_RULES


def _key(finding: Finding) -> str:
    """Return the key by which a finding is known to have been reported already."""
    if finding.rule == _RUN_TESTS:
        return f"{finding.rule} {finding.path}"
    return f"{finding.rule} {finding.commit or finding.note or finding.path}"


def _without_tests_that_ran(hook: HookCall, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, less the tests that the agent has run since its last edit."""
    others = [finding for finding in findings if finding.rule != _RUN_TESTS]
    tests = [finding for finding in findings if finding.rule == _RUN_TESTS]
    if not tests:
        return others
    from hippo.context.unrun_tests import find_unrun_tests, read_last_turns

    turns = read_last_turns(hook.journal.agent, hook.journal.session, hook.payload.transcript)
    return [*others, *find_unrun_tests(tests, turns, hook.store.repo.root)]


def _rules_that_are_ready(hook: HookCall) -> Sequence[str]:
    """Return the rules whose indexes are up to date, or get so in good time."""
    from hippo.context.warm_up import FOR_CHECKS, HistoryIndexes

    indexes = HistoryIndexes(hook.view)
    if indexes.refresh_within(FOR_CHECKS, _REFRESH_SECONDS):
        return (*_UNDO_RULES, *_OTHER_RULES)
    return _OTHER_RULES if indexes.are_fresh("commits", "code") else ("secret",)


def _new_findings(hook: HookCall) -> list[Finding]:
    """Check the session's commits and the work tree, and return the agent's own unreported findings."""
    repo, now, entries = hook.store.repo, times.now(), hook.journal.entries
    baseline = next(reversed(filter_by_type(entries, "start", "baseline")), None)
    made = []
    if baseline and baseline["head"] != repo.head:
        made = reflog.commits_made(reflog.read_moves(repo), baseline["at"], now.timestamp(), baseline["head"])
    if not (made or worktree.read_status(repo)):
        return []
    from hippo.guard import scope
    from hippo.guard.check import check

    chosen = scope.session_scope(repo, made)
    rules = _rules_that_are_ready(hook)
    reported = {key for entry in filter_by_type(entries, "reported") for key in entry["keys"]}
    found = [
        finding
        for finding in check(hook.view, now, only=rules, given_scope=chosen).findings
        if _key(finding) not in reported and _is_worth_saying(finding)
    ]
    if baseline and found:
        found = _own(hook, found, chosen.base, baseline)
    return sorted(_without_tests_that_ran(hook, found), key=lambda finding: finding.severity.rank)


def _parts(lead: str, findings: Sequence[Finding]) -> list[Part]:
    """Return the lead, a part for each finding and one part for all the tests; or nothing for no findings."""
    parts = [
        Part(f"{f.path}:{f.line}", f"{f.path}:{f.line}: {f.severity}: {f.rule}\n{f.message}")
        for f in findings
        if f.rule != _RUN_TESTS
    ]
    if tests := [f"- {one_line(f'{f.path}: {f.message}', 400)}" for f in findings if f.rule == _RUN_TESTS]:
        parts.append(Part("the tests to run (`hippo check`)", "\n".join([_TESTS_LEAD, *tests])))
    return [Part("the lead", lead), *parts] if parts else []


def _report(hook: HookCall, findings: Sequence[Finding], suggestions: Sequence[Part]) -> Answer:
    """Record the findings as reported, and return the answer that delivers them and the suggestions."""
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    others = [finding for finding in findings if finding.severity is not Severity.ERROR]
    hook.record("reported", keys=list(map(_key, findings)), advice_only=not errors)
    parts = [*_parts(_ERROR_LEAD, errors), *_parts(_ADVICE_LEAD, others), *suggestions]
    if errors or hook.journal.agent in TAKES_ADVICE_AT_STOP:
        return Answer(hook.give(parts), blocks=bool(errors))
    text = fit_parts(parts, hook.room).text
    keep_advice(hook, text)
    return Answer(text)


def _follows_advice(hook: HookCall) -> bool:
    """Return whether the last thing that a stop told the agent in this turn was only advice."""
    reports = filter_by_type(hook.journal.since("asked"), "reported")
    return bool(reports and reports[-1].get("advice_only"))


def respond(hook: HookCall) -> Answer:
    """End the turn, index it, and return the findings that the agent has not been told of."""
    journal, payload = hook.journal, hook.payload
    hook.record("stopped")
    if journal.session and not (payload.lane or payload.kept_going):
        TurnDirectives(hook.store.repo).end_turn(journal.session)
    if may_keep_words(hook.store, journal.session):
        hook.note_words("reply", payload.reply, _MAX_REPLY)
        # Indexing at each stop leaves the end hook little to read, and lets other agents recall this turn.
        index_session(hook.view, journal, payload.transcript, _INDEX_SECONDS)
        hook.view.uses_turns = True
        redaction.advance(hook.store.home)
        if hook.store.user.clerk and journal.session and not (payload.lane or lanes.current_lane(hook.store)):
            from hippo.dream.clerk.state import start_clerk

            # If the clerk cannot start, the check below still runs, and the next turn tries again.
            with suppress(OSError):
                start_clerk(hook.store, journal, payload.transcript)
    if payload.kept_going and not _follows_advice(hook):
        return Answer("")
    findings = _new_findings(hook)
    if payload.kept_going:
        # What the agent did about the advice is checked too, but only an error keeps it going again.
        findings = [finding for finding in findings if finding.severity is Severity.ERROR]
    suggestions = [] if payload.kept_going else solved_in_transcript_parts(hook)
    return _report(hook, findings[:_MAX_FINDINGS], suggestions) if findings or suggestions else Answer("")
