"""Runs the learn pass, which needs no model. It mines what `hippo learn` would, onto the dream branch."""

from datetime import datetime

from hippo import times
from hippo.dream.evidence import Evidence
from hippo.dream.format.receipt import BY_CODE, CONFIRM, ReceiptKind
from hippo.dream.format.report import PassCoverage
from hippo.dream.run_log import INPUTS, OK, OMISSIONS, PROPOSALS, RunLog
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange, change_key
from hippo.history.learn import draft_lessons
from hippo.history.mined import MinedElsewhere, mined_by_dreams
from hippo.index.committed import ViewAt
from hippo.index.note_index import NoteIndex
from hippo.packs.format.passes import LEARN
from hippo.redact import find_credentials
from hippo.safe_text import pluralise


class _BranchView(ViewAt):
    """Shows the default branch's code and history, with the notes as the dream branch has them."""

    def __init__(self, workspace: DreamWorkspace) -> None:
        super().__init__(workspace.view, workspace.base)
        self._workspace = workspace

    @property
    def team(self) -> NoteIndex:
        return self._workspace.notes

    @property
    def tombstoned(self) -> frozenset[str]:
        return super().tombstoned | self._workspace.view.tombstoned


def _mined_elsewhere(workspace: DreamWorkspace) -> MinedElsewhere:
    """Return what earlier dreams mined, and what `hippo learn` did in this work tree and has not merged."""
    dreamed, merged = mined_by_dreams(workspace.repo), {lesson.id for lesson in workspace.notes.lessons()}
    own = [lesson for lesson in workspace.view.team.lessons() if lesson.id not in merged]
    return MinedElsewhere(
        dreamed.commits.union(*(lesson.commits[:1] for lesson in own)),
        dreamed.heads.union(lesson.mined_at for lesson in own if lesson.mined_at),
    )


def mine(workspace: DreamWorkspace, evidence: Evidence, log: RunLog, now: datetime) -> None:
    """Create a lesson for each of the best commits that have none. Code confirms them, as git is their source."""
    log.add(INPUTS, LEARN, pluralise(workspace.commits.count(), "commit"))
    for draft in draft_lessons(_BranchView(workspace), _mined_elsewhere(workspace), now):
        path = f"{workspace.notes_dir}/{draft.name}"
        if workspace.builder.obstacle(workspace.tip, path) or workspace.view.store.settings.excludes_note(
            path
        ):
            log.add(OMISSIONS, LEARN, f"{path}: no note can be kept there")
            continue
        if find_credentials(draft.text):
            log.add(OMISSIONS, LEARN, f"commit {draft.commit.sha[:12]}: its lesson would hold a credential")
            continue
        reason = f"It is mined from commit {draft.commit.sha[:12]}."
        cited = (evidence.commit(draft.commit, diff=False).to_citation(),)
        key = change_key("", "", workspace.parse(path, draft.text).body)
        log.add(PROPOSALS, LEARN, f"{ReceiptKind.CREATE} {path}: {reason}")
        workspace.write(
            PlannedChange(ReceiptKind.CREATE, path, None, draft.text, key, LEARN, reason, cited),
            ChangeVerdict(CONFIRM, BY_CODE),
        )
    log.covered.append(PassCoverage(LEARN, OK, times.iso(now, "milliseconds")))
