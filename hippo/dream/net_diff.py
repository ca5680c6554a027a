"""Builds the evidence for checking one note: the net change to what it is about, and that code as it is today."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hippo.dream.commit_parts import LINE_CHARACTERS, quote_parts
from hippo.dream.current_code import quote_current_code
from hippo.dream.diff_parts import DiffPart, changes_of, split_diffs
from hippo.dream.evidence import Evidence, EvidencePassage, is_key_file
from hippo.dream.matching import RELEVANT, NoteMatcher
from hippo.dream.workspace import DreamWorkspace
from hippo.git import log
from hippo.git.diffs import commit_diffs, read_diff
from hippo.git.versions import Version
from hippo.index.commit_index import Commit
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import is_stale, locate_anchor

_DIFF_CHARACTERS = 4000
_MESSAGE_CHARACTERS = 600
_OWN_LINES = 10 * RELEVANT
# A part is quoted if it scores this share of the best one's score.
_SHARE_OF_BEST = 0.45
_MAX_PATHS = 200
_COMMITS_SEARCHED = 40
_MAX_PARTS = 8
_FILES_NAMED = 6
_MESSAGES_ALONE = 2
_NET = "; the diff leads to today's default branch, and other commits may have a share in it"


class NetDiff:
    """Holds what has become of the files that some commits changed, from before the first of them until today."""

    def __init__(self, workspace: DreamWorkspace, evidence: Evidence, commits: Sequence[Commit]) -> None:
        self._workspace, self._evidence, index = workspace, evidence, workspace.commits
        self._commits = commits
        self._start = min(commits, key=lambda commit: commit.n).parents[0]
        paths = {path for commit in commits for path in (*evidence.code_of(commit), *index.old_paths(commit))}
        paths |= set(map(index.later_name, paths)) if len(paths) <= _MAX_PATHS else set()
        limit = sorted(paths) if len(paths) <= _MAX_PATHS else []
        diffs = read_diff(workspace.repo, "diff-tree", self._start, workspace.base, "--", *limit)
        wanted = [diff for diff in diffs if evidence.is_code(diff.path) and not is_key_file(diff.path)]
        self.parts = list(split_diffs(wanted, evidence.code.version))

    def choose(self, note: Note, matcher: NoteMatcher) -> list[DiffPart]:
        """Return the parts that bear most on a note, best first, as many as there is room for."""
        before = Version(self._workspace.repo, self._start)
        spans = [found for each in note.files if each.lines and (found := locate_anchor(each, before))]
        scores = [matcher.score_part(part).get(0, 0.0) for part in self.parts]
        enough = max(_SHARE_OF_BEST * max(scores, default=0.0), RELEVANT / 3)
        ranked = []
        for part, score in zip(self.parts, scores, strict=True):
            if any(
                each.lines and each.path == part.diff.old_path and part.touches(*each.lines) for each in spans
            ):
                ranked.append((score + _OWN_LINES, part))
            elif score >= enough and not note.unowned:
                ranked.append((score, part))
        if not ranked:
            in_own_files = zip(scores, self.parts, strict=True)
            ranked = [
                (s, part) for s, part in in_own_files if note.covers(part.diff.old_path or part.diff.path)
            ]
        chosen, room = list[DiffPart](), _DIFF_CHARACTERS
        for _, part in sorted(ranked, key=lambda pair: -pair[0]):
            size = sum(min(len(line), LINE_CHARACTERS) + 1 for line in part.region.lines) + len(
                part.diff.path
            )
            if (size <= room and len(chosen) < _MAX_PARTS) or not chosen:
                chosen.append(part)
                room -= size
        return chosen

    def by_commit(self, parts: Sequence[DiffPart]) -> dict[Commit, list[DiffPart]]:
        """Give each part to the commit that made most of it, or else to the last that changed its file."""
        workspace = self._workspace
        in_range = set(log.rev_list(workspace.repo, workspace.base, f"^{self._start}"))
        makers = {
            path: [c for c in workspace.commits.touching(path, _COMMITS_SEARCHED) if c.sha in in_range]
            for path in {part.diff.path for part in parts}
        }
        shas = {c.sha for commits in (self._commits, *makers.values()) for c in commits if not c.is_merge}
        made = {sha: changes_of(diffs) for sha, diffs in commit_diffs(workspace.repo, sorted(shas))}
        found: dict[Commit, list[DiffPart]] = defaultdict(list)
        for part in parts:
            lines, commits = part.signatures(), [*makers[part.diff.path], *self._commits]
            maker = max(
                commits, key=lambda commit: (len(lines & made.get(commit.sha, set())), not commit.is_merge)
            )
            found[maker].append(part)
        return found

    def quote(self, parts: Sequence[DiffPart]) -> list[str]:
        """Return each part as redacted text, under a line that names its file, in the order of the diff."""
        return quote_parts(self._workspace.repo, parts, self._workspace.base, self._start)


def _by_message(commits: Sequence[Commit], matcher: NoteMatcher) -> list[Commit]:
    """Return the few commits whose message alone bears on the note."""
    scores: Mapping[Commit, float] = {commit: matcher.score_message(commit).get(0, 0.0) for commit in commits}
    return sorted((c for c in commits if scores[c] >= RELEVANT / 2), key=lambda c: -scores[c])[
        :_MESSAGES_ALONE
    ]


def _file_list(evidence: Evidence, commit: Commit) -> str:
    paths = evidence.code_of(commit)
    more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
    return f"It changed {', '.join(paths[:_FILES_NAMED])}{more}."


def gather_evidence(
    workspace: DreamWorkspace, evidence: Evidence, note: Note, commits: Sequence[Commit]
) -> list[EvidencePassage]:
    """Return the commits, each with its share of the net diff, and then today's code."""
    commits = [commit for commit in commits if commit.parents and commit.sha not in workspace.commits.cut]
    passages, parts = [], list[DiffPart]()
    if commits:
        diff, matcher = NetDiff(workspace, evidence, commits), NoteMatcher([note], evidence.code)
        parts = diff.choose(note, matcher)
        shares = diff.by_commit(parts) if parts else {}
        named = dict.fromkeys([*shares, *([] if note.unowned else _by_message(commits, matcher))])
        for commit in sorted(named, key=lambda commit: (commit.committed, commit.n)):
            quoted = diff.quote(shares[commit]) if commit in shares else [_file_list(evidence, commit)]
            passage = evidence.quote_commit(commit, quoted, _MESSAGE_CHARACTERS)
            passages.append(passage._replace(about=passage.about + _NET) if commit in shares else passage)
        # What these commits did to the note's subject has been undone since.
        if not (
            passages or note.doubts or is_stale(note, lambda each: locate_anchor(each, evidence.code.version))
        ):
            return []
    return [*passages, *quote_current_code(workspace, evidence, note, parts)]
