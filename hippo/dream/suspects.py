"""Chooses the notes that some commits may have made false, the likeliest first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hippo.dream.diff_parts import split_diffs
from hippo.dream.evidence import Evidence
from hippo.dream.matching import RELEVANT, NoteMatcher
from hippo.dream.workspace import DreamWorkspace
from hippo.git.diffs import commit_diffs
from hippo.git.versions import Version
from hippo.index.commit_index import Commit
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import locate_anchor

MAX_COMMITS = 6
_NEAREST = 3
_OWN_LINES = 3 * RELEVANT


class Suspect(NamedTuple):
    """Says how likely a note is to need a correction, and which commits are the reason."""

    score: float
    commits: list[Commit]


def _text_scores(
    workspace: DreamWorkspace, evidence: Evidence, notes: Sequence[Note], commits: Sequence[Commit]
) -> dict[str, dict[Commit, float]]:
    """Return the commits whose message or diff matches each note, with their scores, by the note's path.

    A note in plain words shares little with any diff, so the few that are nearest to a commit need only half the score.
    """
    matcher, by_sha = NoteMatcher(notes, evidence.code), {commit.sha: commit for commit in commits}
    found: dict[str, dict[Commit, float]] = defaultdict(dict)
    for sha, diffs in commit_diffs(workspace.repo, list(by_sha) if notes else [], context=0):
        commit = by_sha[sha]
        parts = split_diffs(
            [diff for diff in diffs if evidence.is_code(diff.path)], Version(workspace.repo, sha)
        )
        best: dict[int, float] = {}
        for scores in (matcher.score_message(commit), *map(matcher.score_part, parts)):
            best |= {at: score for at, score in scores.items() if score > best.get(at, 0.0)}
        for rank, at in enumerate(sorted(best, key=lambda at: -best[at])):
            if best[at] >= (RELEVANT / 2 if rank < _NEAREST else RELEVANT):
                found[notes[at].path][commit] = best[at]
    return found


def _broke(anchor: Anchor, first: Commit, workspace: DreamWorkspace, evidence: Evidence) -> bool:
    """Tell whether an anchor's lines were there before the commit `first`, and are not now."""
    now = anchor._replace(path=workspace.commits.later_name(anchor.path))
    if locate_anchor(now, evidence.code.version):
        return False
    before = Version(workspace.repo, first.parents[0])
    return any(
        locate_anchor(anchor._replace(path=path), before)
        for path in workspace.commits.earlier_names(now.path)
    )


def find_suspects(
    workspace: DreamWorkspace, evidence: Evidence, notes: Sequence[Note], commits: Sequence[Commit]
) -> dict[str, Suspect]:
    """Return the notes that these commits bear on, by path. The commits are given parents first.

    A lesson that nobody has edited tells of the past, so it is chosen only when its own lines change.
    """
    commits = [c for c in commits if c.parents and c.sha not in workspace.commits.cut and evidence.code_of(c)]
    scores = _text_scores(workspace, evidence, [note for note in notes if not note.unowned], commits)
    touching: dict[str, list[Commit]] = defaultdict(list)
    paths = {commit: [*evidence.code_of(commit), *workspace.commits.old_paths(commit)] for commit in commits}
    for commit in commits:
        for note in workspace.notes.anchored(paths[commit]):
            touching[note.path].append(commit)
    suspects = {}
    for note in notes:
        own = {
            commit: score
            for commit, score in scores.get(note.path, {}).items()
            if commit.sha not in note.commits
        }
        chosen = dict(own)
        for anchor in note.files:
            changed = [
                commit
                for commit in touching[note.path]
                if commit.sha not in note.commits and any(map(anchor.covers, paths[commit]))
            ]
            if changed and anchor.hash:
                if _broke(anchor, changed[0], workspace, evidence):
                    # The first comes first, so that the net diff starts before it.
                    chosen |= {commit: own.get(commit, 0.0) for commit in changed if commit not in chosen}
                    chosen[changed[0]] += RELEVANT if note.unowned else _OWN_LINES
            elif not note.unowned:
                chosen |= {commit: own.get(commit, 0.0) for commit in changed}
        if chosen:
            best = sorted(chosen, key=lambda commit: (-chosen[commit], -commit.committed, commit.sha))
            suspects[note.path] = Suspect(chosen[best[0]], best[:MAX_COMMITS])
    return suspects
