"""Classifies a commit as a fix, a revert, a refactor or none of these, in any style of message.

What an author declares decides: a title's prefix, or the section of the changelog that the commit added to.
Without either, the signs of a fix are weighed. The commit index stores the answer for every feature.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from hippo.git.diffs import FileDiff
from hippo.git.log import LogEntry
from hippo.history.format import cues
from hippo.history.format.changelogs import changelog_entry, declared_in_changelog
from hippo.history.format.request_forms import without_form
from hippo.history.format.roles import Role, main_role, role_of
from hippo.history.format.titles import Declared, parse_title


class Described(Protocol):
    """The parts of a commit by which it is classified."""

    @property
    def title(self) -> str: ...

    @property
    def body(self) -> str: ...

    @property
    def bot(self) -> bool: ...

    @property
    def own(self) -> bool: ...


class CommitKind(StrEnum):
    """The kinds of commit that can hold a lesson."""

    FIX = "fix"
    REVERT = "revert"
    REFACTOR = "refactor"


class Classification(NamedTuple):
    """What a commit is."""

    kind: CommitKind | None = None
    security: bool = False
    fix_if_small: bool = False
    """Whether it would be a fix after all, if it proved to be a small change with a test."""


_VERSION = r"v?\d+\.\d+[\w.+-]*"
_NOISE = re.compile(
    r"\btypos?\b|\b(?:mis)?spelling\b|\b(?:grammar|wording)\b|\bcopyright\b|\bchange ?log\b|\brelease[- ]notes\b|\bautoupdate\b"
    rf"|^(?:bump|bumped|upgrade|upgraded|update|updated|pin|unpin)\b.*(?:\b(?:to|from) {_VERSION}|\bto v?\d+$|@\d)"
    r"|^bump\b|^(?:upgrade|update)d? (?:\w+ )?(?:deps|dependenc|requirements|lock ?file|submodule|pre-commit)"
    rf"|^(?:prepare |start |cut )?(?:for )?(?:the )?(?:release|version)(?: version)?:? {_VERSION}|^{_VERSION}$"
    r"|^prepare (?:for )?(?:the |a )?(?:next )?release\b|^(?:wip|fixup!|squash!|amend!)"
    r"|^(?:fix(?:e[sd])? (?:up )?|apply |run )?(?:the |some |code |trailing )*(?:re)?"
    r"(?:format(?:ting)?|whitespace|indent(?:ation)?|style|lint(?:ing)?|pep ?8|flake8)"
    r"(?: (?:code|issues?|errors?|fix(?:es)?|only|changes?|nits?|clean-?up))*(?: (?:with|using) \w+)?\.?$"
    r"|^reformat\b|\b(?:gofmt|rustfmt|cargo fmt|clang-format|isort|pyupgrade)\b|\b(?:run|apply|with) (?:black|prettier|ruff)\b",
    re.IGNORECASE,
)
_CONSEQUENCE = re.compile(
    r"(?i)\b(?:crash|segfault|panic|deadlock|hangs?\b|corrupt|data loss|broke\b|breaks\b|caus(?:e[sd]|ing))"
)
_ADVISORY = re.compile(r"\b(?:CVE-\d{4}-\d+|GHSA(?:-\w{4}){3}|RUSTSEC-\d{4})|\AMerge commit from fork\b")
_NAMES_CAUSE = re.compile(
    r"(?im)^fixes: *[0-9a-f]{7,}|\bregress(?:ion|ed)\b(?! tests?)|^bug: |\b(?:broken?|bug introduced) (?:in|by|since)\b"
)
_FIXES_ISSUE = re.compile(
    r"(?i)\b(?:bug)?fix(?:e[sd])?:? +(?:issue +)?(?:\S*#\w|https?://\S+/issues/\d|(?-i:[A-Z]+-\d))"
)
_CREDITS_REPORTER = re.compile(
    r"(?im)^\W*(?:reported|found|detected|spotted|pointed out)(?:-and-\w+)?[- ](?:by|in)\b"
)
_CASE = re.compile(
    r"(?i)\b(?:when|if|unless|only|after|before|again|not|empty|nil|null|none|windows)\b|場合|時に|时"
)
_SAYS_REVERTS = re.compile(
    r"(?im)^(?:this (?:\w+ ){0,2}|partially )?reverts?:? (?:[a-z]+ ){0,3}(?:[0-9a-f]{7,64}\b|\S*(?:#|/pull/)\d)"
)
_SPEED = re.compile(r"(?i)\b(?:benchmarks?|faster|speeds? up|speed-?up|perf|allocations?|micro-?optimi\w+)\b")
_RESTORES = re.compile(r"(?i)^re-?(?:apply|land)\b|\brevert\W+(?:\w+: )?(?:the )?revert\b")
REVERT_TITLE = re.compile(
    r"(?i)(?:partial(?:ly)? )?(?:revert(?:s|ed|ing)?|back(?:ed)?[ -]?out|roll(?:ed)?[ -]?back)\b"
)
# A commit to more source files than this is a sweep, whatever else it says.
_MAX_FILES = 60
_MAX_FILES_READ = 12
_SMALL_FILES = 2
_SMALL_LINES = 15
# Tuned with `benchmarks/commit_kinds.py`. A commit is a fix where the sum reaches `_FIX_SCORE`.
_WEIGHTS = {
    "title says fix": 3.0,
    "title is severe": 2.0,
    "title corrects": 1.5,
    "title names a problem": 1.0,
    "title names a case": 0.5,
    "names a cause": 1.5,
    "fixes an issue": 1.5,
    "credits a reporter": 1.5,
    "description says fix": 1.0,
    "description names problems": 0.5,
    "description gives a consequence": 1.0,
    "small with a test": 1.0,
    "adds a feature": -1.5,
    "reshapes": -1.5,
    "speeds up": -1.0,
    "cosmetic": -2.5,
    "many source files": -1.0,
    "upkeep": -1.0,
}
_FIX_SCORE = 1.5


def is_noise(commit: Described) -> bool:
    """Tell whether a commit is a typo fix, release, dependency bump or reformat, or is by a bot or hippo."""
    if commit.bot or commit.own or not commit.title:
        return True
    declared, subject = parse_title(commit.title)
    # A typo can break authentication, and a timeout can be updated to 2.5.
    return declared is Declared.NOISE or (bool(_NOISE.search(subject)) and not _CONSEQUENCE.search(subject))


def evidence_in(commit: Described, entry: LogEntry) -> set[Role]:
    """Return which of a changelog and a test the commit changed, if its diff could change what it is taken for."""
    roles = [role_of(change.path) for change in entry.changes]
    if Role.CODE not in roles or len(roles) > _MAX_FILES_READ:
        return set()
    has_evidence = Role.CHANGELOG in roles or (Role.TEST in roles and roles.count(Role.CODE) <= _SMALL_FILES)
    if (
        not has_evidence
        or parse_title(commit.title).declared not in (None, Declared.UPKEEP)
        or is_noise(commit)
    ):
        return set()
    return {Role.CHANGELOG, Role.TEST}.intersection(roles)


def is_small(diffs: Sequence[FileDiff]) -> bool:
    """Tell whether a commit changes only a few lines of source."""
    lines = sum(len(diff.added) + len(diff.removed) for diff in diffs if role_of(diff.path) is Role.CODE)
    return 0 < lines <= _SMALL_LINES


def classify_commit(commit: Described, entry: LogEntry, diffs: Sequence[FileDiff] = ()) -> Classification:
    """Classify a commit. `diffs` are those of its changelogs, with `changelogs.CONTEXT`."""
    paths = [change.path for change in entry.changes]
    role = main_role(paths)
    if role is None or commit.bot or commit.own or not commit.title or not entry.parents:
        return Classification()
    declared, subject = parse_title(commit.title)
    # Reverting a revert restores the first commit, which counts in its own right.
    if _RESTORES.search(commit.title):
        return Classification()
    if _is_revert(commit, declared, subject):
        return Classification(CommitKind.REVERT)
    if sum(role_of(path) is role for path in paths) > _MAX_FILES or is_noise(commit):
        return Classification()
    # It took a fix out on purpose, and putting that back is no fault.
    if "hippo-ack:" in commit.body.lower() and not cues.FIX.search(commit.title):
        return Classification()

    logged = changelog_entry(diffs)
    if logged and declared in (None, Declared.UPKEEP):
        declared = declared_in_changelog(diffs, logged) or declared
    advisory = bool(_ADVISORY.search(f"{entry.message}\n{logged}")) and role is Role.CODE
    if declared is Declared.SECURITY or (advisory and declared is not Declared.FEATURE):
        return Classification(CommitKind.FIX, security=True)
    if declared is Declared.FIX:
        return Classification(None if _is_cosmetic_fix(subject) else CommitKind.FIX)
    if declared in (Declared.FEATURE, Declared.NOISE):
        return Classification()
    if declared is Declared.REFACTOR:
        return Classification(CommitKind.REFACTOR if commit.body else None)
    signs = fix_signs(commit, entry, logged)
    score = sum(_WEIGHTS[name] * value for name, value in signs.items())
    if score >= _FIX_SCORE:
        return Classification(CommitKind.FIX)
    return Classification(
        CommitKind.REFACTOR if signs["reshapes"] and cues.REASON.search(commit.body) else None,
        fix_if_small=score + _WEIGHTS["small with a test"] >= _FIX_SCORE,
    )


def may_be_revert(title: str, body: str) -> bool:
    """Tell from a message alone whether `classify_commit` could take its commit for a revert."""
    declared, subject = parse_title(title)
    return declared is Declared.REVERT or cues.REVERT.leads(subject) or bool(_SAYS_REVERTS.search(body))


def _is_revert(commit: Described, declared: Declared | None, subject: str) -> bool:
    """Tell whether taking an earlier change back is what a commit is for."""
    # The word is as often about the product: "Add a button to revert the form", "fix: revert the form on Esc".
    names_target = bool(re.search(r'["#]|[0-9a-f]{7}', subject)) or declared is not Declared.FIX
    if declared is Declared.REVERT or (cues.REVERT.leads(subject) and names_target):
        return True
    says_so = bool(_SAYS_REVERTS.search(commit.body))
    return says_so and declared is not Declared.FEATURE and not _is_squashed(commit.body)


def _is_squashed(body: str) -> bool:
    """Tell whether a description lists the commits of a branch, which may have reverted or fixed each other."""
    return body.startswith("* ") and "\n\n* " in body


def _is_cosmetic_fix(subject: str) -> bool:
    """Tell whether a short title names only something like a comment or a lint error as what was fixed."""
    return cues.word_count(subject) <= 4 and cues.COSMETIC.search(subject) and not cues.SEVERE.search(subject)


def fix_signs(commit: Described, entry: LogEntry, added_entry: str) -> dict[str, float]:
    """Return the signs for and against a commit being a fix, by the names that `_WEIGHTS` gives them.

    `added_entry` is what it added to a changelog.
    """
    declared, subject = parse_title(commit.title)
    # Names in code say nothing of the change: "Document `fix_imports`".
    subject = re.sub(r"`[^`]*`", "_", subject)
    body = without_form(commit.body)[:2000]
    if _is_squashed(body):
        body = re.sub(r"(?m)^\* .*", "", body)
    description = f"{body}\n{added_entry}"
    sources = [change for change in entry.changes if role_of(change.path) is Role.CODE]
    says_fix = (
        cues.FIX.search(_FIXES_ISSUE.sub("", subject))
        or cues.FIX.leads(subject)
        or cues.FIX.leads(added_entry)
    )
    return {
        "title says fix": says_fix,
        "title is severe": cues.SEVERE.search(subject),
        "title corrects": cues.CORRECTION.search(subject) or cues.CORRECTION.leads(added_entry),
        "title names a problem": cues.PROBLEM.search(subject),
        "title names a case": bool(_CASE.search(subject)),
        "names a cause": bool(_NAMES_CAUSE.search(description)),
        "fixes an issue": bool(_FIXES_ISSUE.search(f"{subject}\n{commit.body}")),
        "credits a reporter": bool(_CREDITS_REPORTER.search(entry.message)),
        "description says fix": cues.FIX.search(_FIXES_ISSUE.sub("", description)),
        "description names problems": min(
            cues.PROBLEM.count(description) + cues.SEVERE.count(description), 2
        ),
        "description gives a consequence": "otherwise" in description.lower(),
        "adds a feature": cues.FEATURE.leads(subject) or cues.FEATURE.leads(added_entry),
        "reshapes": cues.REFACTOR.leads(subject),
        "speeds up": bool(_SPEED.search(f"{subject} {description}")),
        "cosmetic": cues.COSMETIC.search(subject),
        "many source files": len(sources) > 4,
        "upkeep": declared is Declared.UPKEEP or not sources,
    }
