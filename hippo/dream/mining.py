"""Runs the learn pass, which needs no model. It mines what `hippo learn` would, onto the dream branch."""

from datetime import datetime

from hippo import times
from hippo.dream.evidence import Evidence
from hippo.dream.format.receipt import BY_CODE, CONFIRM, Receipt, ReceiptKind, format_receipt
from hippo.dream.format.report import PassCoverage
from hippo.dream.run_log import INPUTS, OK, OMISSIONS, PROPOSALS, RunLog
from hippo.dream.workspace import DreamWorkspace
from hippo.history.format.lessons import LEARN
from hippo.history.learn import draft_lessons
from hippo.history.mined import MinedElsewhere, mined_by_dreams
from hippo.index.committed import ViewAt
from hippo.index.note_index import NoteIndex
from hippo.notes.format.note import new_id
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
    """Create a lesson for each of the best commits that have none, all in one commit.

    Its one receipt names those commits, so that a lesson which is rejected or deleted is not mined again.
    """
    lessons, cited, at = {}, [], times.iso(now, "milliseconds")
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
        log.add(PROPOSALS, LEARN, f"{ReceiptKind.CREATE} {path}: from commit {draft.commit.sha[:12]}")
        lessons[path] = draft.text
        cited.append(evidence.commit(draft.commit, diff=False).to_citation().id)
    if lessons:
        folder = f"{workspace.notes_dir}/lessons"
        receipt = Receipt(
            new_id(),
            ReceiptKind.MINE.value,
            CONFIRM,
            folder,
            at,
            workspace.by,
            BY_CODE,
            LEARN,
            evidence=tuple(cited),
        )
        subject = f"hippo: mine {pluralise(len(lessons), 'lesson')} ({receipt.id})"
        workspace.commit({**lessons, receipt.path: format_receipt(receipt)}, subject)
    log.covered.append(PassCoverage(LEARN, OK, at))
