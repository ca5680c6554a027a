"""Finds the commits that may hold a lesson, and scores them.

A message is cheap to judge and a diff is not, so each commit gets a first score from its message, and only
the most promising have their diffs read. The weights are judgement, not fitted to any history.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hippo import files
from hippo.git.diffs import FileDiff, commit_diffs
from hippo.history import evidence, prose
from hippo.history.format import cues, symbols
from hippo.history.format.changelogs import changelog_entry
from hippo.history.format.kinds import CommitKind, is_noise
from hippo.history.format.roles import Role, main_role, role_of
from hippo.history.format.titles import parse_title
from hippo.history.graph import CommitGraph
from hippo.history.prose import Statement
from hippo.history.survival import HeadFiles
from hippo.index.commit_index import Commit, CommitIndex
from hippo.notes.format.anchors import Anchor

# A commit over these limits, which count source alone, holds many changes and makes no single lesson.
_MAX_FILES = 20
_MAX_LINES = 800
_MAX_MERGED = 20
# A change is taught while this share of what it added is there, and no more of what it removed is back.
_MIN_KEPT = 0.6
_MAX_RESTORED = 0.5
_DESCRIPTION_CHARACTERS = 1100
_YEAR = 365 * 86400
_ROLE_WEIGHT = {Role.CODE: 1.0, Role.BUILD: 0.3}
_KIND_WEIGHT = {CommitKind.FIX: 1.0, CommitKind.REVERT: 1.0, CommitKind.REFACTOR: 0.4}
# The code holds no trace of what was backed out, so its reason is worth more than the best account of a fix.
_EXPLAINED_REVERT = 1.0
_OTHER_REVERT = 0.15


class LessonCandidate(NamedTuple):
    """A commit that may hold a lesson. `promise` is its score before its diff is read."""

    commit: Commit
    kind: CommitKind
    statements: list[Statement]
    promise: float


class Study(NamedTuple):
    """A candidate whose diff has been read and that has something to teach. `worth` is its final score."""

    commit: Commit
    kind: CommitKind
    statements: list[Statement]
    merged: list[Commit]
    core: list[FileDiff]
    quotable: list[FileDiff]
    """All of `core` or its main file, if that is short and all that it added is still there."""
    tests: list[tuple[FileDiff, str | None]]
    """The diff of each test, with the file's path at HEAD."""
    changelog: str
    anchors: list[Anchor]
    places: dict[str, list[str]]
    """The definitions that hold the change at HEAD, by path."""
    patch: str
    words: set[str]
    """The telling words of its title and description."""
    worth: float

    @property
    def identities(self) -> set[str]:
        """Return the keys by which a lesson from this change, or from a copy of it, is recognised."""
        return {self.patch, *(name for commit in (self.commit, *self.merged) for name in commit.identities)}


def _depth(text: str, enough: int) -> float:
    """Score a text from 0 to about 1 by its length, up to `enough` words, and by the cues in it."""
    if not text:
        return 0
    return (
        0.35 * min(cues.word_count(text), enough) / enough
        + 0.08 * min(cues.PROBLEM.count(text), 3)
        + 0.11 * min(cues.REASON.count(text), 3)
        + 0.05 * min(cues.RULE.count(text), 2)
    )


def gives_reason(description: str) -> bool:
    """Tell whether a description says what was wrong."""
    return cues.word_count(description) >= 5 and (
        cues.REASON.search(description) or cues.PROBLEM.search(description)
    )


def _novelty(text: str, known: str) -> float:
    """Return the share of a text's words that another text lacks."""
    words = evidence.telling_words(text)
    return len(words - evidence.telling_words(known)) / max(len(words), 1)


def _is_common(name: str, lines: Sequence[str]) -> bool:
    """Tell whether a file defines a name so often that it points nowhere."""
    return sum(name in line and symbols.defined_name(line) == name for line in lines) > 2


class CandidateJudge:
    """Judges the commits of one history as lessons. With a `folder`, only their changes to it count.

    With `terse`, it keeps the commits that explain too little to be mined, and not the others.
    """

    def __init__(
        self, commits: CommitIndex, graph: CommitGraph, folder: str | None = None, *, terse: bool = False
    ) -> None:
        self._commits, self._graph, self._folder, self._terse = commits, graph, folder, terse
        self._head = HeadFiles(commits)

    def _is_wanted(self, path: str, commit: Commit) -> bool:
        """Tell whether one of a commit's files still exists, in the folder that is mined."""
        now = self._head.name_now(path, commit)
        return now is not None and (not self._folder or files.is_under(now, self._folder))

    def concerns(self, commit: Commit) -> bool:
        """Tell whether a commit changed a file that is now in the folder."""
        return any(self._is_wanted(path, commit) for path in self._commits.paths(commit))

    def _weight(self, commit: Commit, kind: CommitKind, role: Role, description: str) -> float:
        """Return a multiplier for a commit's score from its kind, file role, age and severity."""
        oldest, newest = self._graph.commits[0].authored, self._graph.commits[-1].committed
        recency = 1 - min(max((newest - commit.authored) / max(newest - oldest, _YEAR), 0), 1)
        severe = commit.security or cues.SEVERE.search(f"{commit.title} {description}")
        subject = parse_title(commit.title).subject
        slight = cues.COSMETIC.search(subject) or cues.TOOLING.search(subject) or cues.FEATURE.leads(subject)
        weight = _ROLE_WEIGHT[role] * _KIND_WEIGHT[kind] * (0.7 + 0.3 * recency)
        return weight * (1.2 if severe else 1) * (0.5 if slight else 1)

    def _revert_bonus(self, commit: Commit, description: str) -> float:
        """Return what a revert gains over a fix. One that names no commit is often a detour within a review."""
        if commit.kind != CommitKind.REVERT or not gives_reason(description):
            return 0
        return _EXPLAINED_REVERT if commit.sha in self._graph.reverts else _OTHER_REVERT

    def score(self, commit: Commit) -> LessonCandidate | None:
        """Score a commit by its message and paths, or return None if it cannot hold a lesson."""
        if not commit.kind or commit.sha in self._graph.reverted_by:
            return None
        kind, paths = CommitKind(commit.kind), self._commits.paths(commit)
        role = main_role(paths)
        sources = [path for path in paths if role_of(path) is role]
        if role not in _ROLE_WEIGHT or len(sources) > _MAX_FILES:
            return None
        if not any(self._is_wanted(path, commit) for path in sources):
            return None
        # Taking back a revert, or a version bump, is not an approach that failed.
        targets = self._graph.reverts.get(commit.sha, []) if kind is CommitKind.REVERT else []
        if targets and all(target.kind == CommitKind.REVERT or is_noise(target) for target in targets):
            return None
        found = prose.split_statements(commit.title, commit.body)
        if _novelty(prose.join_prose(found), commit.title) < 0.25:
            found = [each for each in found if each.quoted]
        statements = prose.leading_statements(found, _DESCRIPTION_CHARACTERS)
        description = prose.join_prose(statements)
        # Most work on the build is a chore, which teaches nothing unless its author saw a need to explain it.
        if role is Role.BUILD and not gives_reason(description):
            return None
        promise = 0.05 + _depth(description, 70) + self._revert_bonus(commit, description)
        roles = set(map(role_of, paths))
        promise += (0.2 if Role.CHANGELOG in roles else 0) + (0.1 if Role.TEST in roles else 0)
        promise *= self._weight(commit, kind, role, description) / (1 + len(sources) / 10)
        return LessonCandidate(commit, kind, statements, promise)

    def study(self, batch: Sequence[LessonCandidate]) -> Iterator[Study]:
        """Read the diffs of these candidates, and yield those that have something to teach."""
        diffs = dict(commit_diffs(self._commits.repo, [each.commit.sha for each in batch]))
        cores = {sha: evidence.core_diffs(changed) for sha, changed in diffs.items()}
        self._head.load((each.commit, diff.path) for each in batch for diff in cores[each.commit.sha])
        for each in batch:
            core = [
                diff
                for diff in cores[each.commit.sha]
                if not self._head.changes_only_docstrings(each.commit, diff)
            ]
            core.sort(key=lambda diff: not self._is_wanted(diff.path, each.commit))
            if not (core and self._is_wanted(core[0].path, each.commit)):
                continue
            if study := self._study(each, diffs[each.commit.sha], core):
                yield study

    def _still_holds(
        self, each: LessonCandidate, core: list[FileDiff], text: str, merged: list[Commit]
    ) -> bool:
        """Tell whether a change, and the names that `text` uses for it, are part of today's code."""
        commit, reverted_by = each.commit, self._graph.reverted_by
        if any(part.sha in reverted_by and reverted_by[part.sha] not in merged for part in merged):
            return False
        survival = self._head.survival(commit, core)
        if survival.kept < _MIN_KEPT or survival.restored >= _MAX_RESTORED:
            return False
        return not self._head.lost_names(commit, core, text)

    def _study(self, each: LessonCandidate, diffs: list[FileDiff], core: list[FileDiff]) -> Study | None:
        """Score one candidate by its diff, or return None if it is too large, outdated or unexplained."""
        commit, lines = each.commit, sum(map(evidence.count_changed_lines, core))
        merged = self._graph.brought_by(commit)
        if lines > _MAX_LINES or len(merged) > _MAX_MERGED:
            return None
        description, is_revert = prose.join_prose(each.statements), each.kind is CommitKind.REVERT
        # A commit that only adds source files has repaired something else, such as a test.
        if not is_revert and not any(diff.old_path for diff in core):
            return None
        changelog = changelog_entry(diffs)
        # An entry that comes with a full description mostly repeats it.
        if (
            is_revert
            or cues.word_count(description) >= 40
            or _novelty(changelog, f"{commit.title} {description}") < 0.3
        ):
            changelog = ""
        if not self._still_holds(each, core, f"{commit.title} {description} {changelog}", merged):
            return None
        tests = [] if is_revert else evidence.guarding_tests(diffs)
        quotable = next((part for part in (core, core[:1]) if self._is_quotable(commit, part)), [])
        comments = " ".join(evidence.added_comments(core))
        speaks = bool(quotable) and (bool(tests) or cues.word_count(comments) >= 10)
        if self._says_enough(each, f"{description} {changelog}", diff_speaks=speaks) == self._terse:
            return None

        # What the change's own comments say, a reader of the code is told anyway.
        told = (_depth(description, 70) + 0.5 * _depth(changelog, 30)) * _novelty(
            f"{description} {changelog}", comments
        ) ** 2
        # A description whose names are not in the diff may be of an earlier draft of the change.
        told *= 0.3 + 0.7 * evidence.share_in_diff(evidence.code_names(description), diffs)
        if prose.OMISSION in each.statements:
            told *= 0.8 if quotable else 0.5
        shown = 0.3 * _depth(parse_title(commit.title).subject, 14) + 0.2 * _depth(comments, 35)
        worth = 0.03 + told + shown + (0.1 if tests else 0) + (0.05 if quotable else 0)
        worth += self._revert_bonus(commit, description)
        worth *= self._weight(commit, each.kind, role_of(core[0].path), description)
        worth /= 1 + lines / 250 + (len(core) - 1) / 15
        # Where a merge and its commit say as much, the commit is the better thing to cite.
        worth *= (0.95 if merged else 1) * (0.5 if commit.sha in self._graph.corrected_by else 1)
        anchors = self._head.anchors(commit, core)
        return Study(
            commit=commit,
            kind=each.kind,
            statements=each.statements,
            merged=merged,
            core=core,
            quotable=quotable,
            tests=[(diff, self._head.name_now(diff.path, commit)) for diff in tests],
            changelog=changelog,
            anchors=anchors,
            places=self._places(anchors),
            patch=evidence.patch_fingerprint(diffs),
            words=evidence.telling_words(f"{commit.title} {description}"),
            worth=worth if anchors[0].lines else 0.4 * worth,
        )

    def _is_quotable(self, commit: Commit, diffs: list[FileDiff]) -> bool:
        return evidence.is_short(diffs) and self._head.survival(commit, diffs).kept == 1

    def _places(self, anchors: Sequence[Anchor]) -> dict[str, list[str]]:
        """Return the names of the definitions around these anchors, by path."""
        places: dict[str, list[str]] = {anchor.path: [] for anchor in anchors}
        for path, span, _ in anchors:
            if span:
                first, last = (symbols.enclosing_names(self._head.lines(path), number) for number in span)
                # Lines that cross from one definition to another are in neither.
                shared = [name for name, other in zip(first, last, strict=False) if name == other]
                name = ".".join(shared[:2])
                if name and name not in places[path] and not _is_common(name, self._head.lines(path)):
                    places[path].append(name)
        return places

    def _says_enough(self, each: LessonCandidate, text: str, *, diff_speaks: bool) -> bool:
        """Tell whether a commit explains enough to make a lesson. A subject line alone does not.

        A change that is short enough to quote, with a test or a comment, can say what a terse author did not.
        """
        if each.kind is CommitKind.REFACTOR:
            return cues.word_count(text) >= 10
        if each.kind is CommitKind.REVERT:
            return each.commit.sha in self._graph.reverts or cues.word_count(text) >= 3
        subject = parse_title(each.commit.title).subject
        return cues.word_count(text) >= 5 or (diff_speaks and cues.word_count(subject) >= 5)
