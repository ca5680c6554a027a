"""Finds the notes that cite a name which has left the code, and marks them as doubtful. It needs no model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hippo import header
from hippo.dream.code_base import CodeBase
from hippo.dream.evidence import Evidence
from hippo.dream.format.receipt import BY_CODE, CONFIRM, ReceiptKind
from hippo.dream.run_log import OMISSIONS, PROPOSALS, RunLog
from hippo.dream.terms import names_in, paths_in, tokens_in
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange, change_key
from hippo.errors import Malformed
from hippo.git.diffs import commit_diffs
from hippo.history.format.lines import is_comment
from hippo.history.format.roles import Role, role_of
from hippo.index.commit_index import Commit
from hippo.notes.format.note import Note
from hippo.packs.format.passes import TIDY

Doubts = dict[str, dict[str, str]]
"""By each note's path, its names that have left the code, with the id of the commit that removed each."""
_SHORTEST_NAME = 4


def _removals(
    workspace: DreamWorkspace, evidence: Evidence, commits: Sequence[Commit]
) -> Iterator[tuple[str, set[str]]]:
    """Yield each commit's id with the names that it takes out of code, and the paths that it deletes or renames."""
    shas = [commit.sha for commit in commits if commit.sha not in workspace.commits.cut and not commit.own]
    for sha, diffs in commit_diffs(workspace.repo, shas):
        diffs = [diff for diff in diffs if evidence.is_code(diff.path)]
        sources = [diff for diff in diffs if role_of(diff.path) in (Role.CODE, Role.BUILD)]
        lines = (line for diff in sources for line in diff.removed if not is_comment(line.strip()))
        gone = (
            diff.old_path.split("/") for diff in diffs if diff.old_path and diff.old_path != diff.new_path
        )
        endings = {"/".join(parts[start:]) for parts in gone for start in range(len(parts))}
        yield sha, tokens_in("\n".join(lines)) | endings


def find_doubts(
    workspace: DreamWorkspace, evidence: Evidence, notes: Sequence[Note], commits: Sequence[Commit]
) -> Doubts:
    """Return the names that these commits removed, and that the code still had when their note was last edited."""
    citing: dict[str, list[Note]] = defaultdict(list)
    for note in (note for note in notes if not note.mined and not note.has_credential):
        for name in {*names_in(note.body), *paths_in(note.body)}.difference(note.doubtful):
            if len(name) >= _SHORTEST_NAME:
                citing[name].append(note)
    removed_by: dict[str, str] = {}
    for sha, names in _removals(workspace, evidence, commits if citing else []):
        removed_by |= dict.fromkeys(names & citing.keys(), sha)
    doubts: Doubts = defaultdict(dict)
    for name, sha in sorted(removed_by.items()):
        for note in [] if evidence.code.has(name) else citing[name]:
            edits = workspace.commits.touching(note.path, 1)
            if edits and CodeBase(workspace.repo, edits[0].sha, evidence.is_code).has(name):
                doubts[note.path][name] = sha
    return dict(doubts)


def mark_doubtful(
    workspace: DreamWorkspace, evidence: Evidence, log: RunLog, path: str, names: Mapping[str, str]
) -> None:
    """List under the note's key `doubtful` those of the names that it still cites."""
    before = workspace.text(path)
    if before is None:
        return
    note = workspace.parse(path, before)
    names = {name: sha for name, sha in names.items() if name in note._replace(doubtful=(name,)).doubts}
    if not (names and note.status.active):
        return
    try:
        after = header.with_keys(before, {"doubtful": sorted({*note.doubts, *names})})
    except Malformed as error:
        log.add(OMISSIONS, TIDY, f"{path}: {error}")
        return
    key = change_key(note.id, before, after)
    if after == before or workspace.trail.refusal(key):
        return
    reason = " ".join(f"`{name}` left the code in {sha[:12]}." for name, sha in names.items())
    commits = workspace.commits.by_sha(list(names.values()))
    cited = tuple(evidence.commit(commit, diff=False).to_citation() for commit in commits)
    log.add(PROPOSALS, TIDY, f"{ReceiptKind.REPLACE} {path}: {reason}")
    workspace.write(
        PlannedChange(ReceiptKind.REPLACE, path, before, after, key, TIDY, reason, cited),
        ChangeVerdict(CONFIRM, BY_CODE),
    )
