"""Has a model write the lesson of a fix whose message says too little for mining, from its diff and its test."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from hippo import header, times
from hippo.dream.commit_parts import quote_parts, quoted_size, read_parts
from hippo.dream.diff_parts import DiffPart
from hippo.dream.evidence import EvidencePassage
from hippo.dream.format.receipt import ReceiptKind
from hippo.dream.pipeline import JobOutcome, ProposalPipeline
from hippo.dream.prompts import ModelJob
from hippo.dream.proposed import ProposalRefused
from hippo.dream.window import commit_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import PlannedChange
from hippo.history.candidates import CandidateJudge, LessonCandidate, Study
from hippo.history.format.kinds import CommitKind
from hippo.history.graph import CommitGraph
from hippo.history.learn import LearnOptions
from hippo.history.lesson_text import lesson_facts, lesson_keys
from hippo.history.mined import mined_by_dreams
from hippo.history.provenance import gather_provenance
from hippo.history.selection import Selection
from hippo.notes.format.folder import file_name
from hippo.notes.format.note import new_id
from hippo.packs.format.passes import EXPLAIN

_FIX_CHARACTERS, _TEST_CHARACTERS, _MESSAGE_CHARACTERS = 4000, 2000, 600
_MAX_LESSON = 1200
# Without a test, nothing but the fix itself shows what went wrong.
_UNTESTED = 0.3


def _fitting(parts: Sequence[DiffPart], paths: Sequence[str], room: int) -> list[DiffPart]:
    """Return as many parts as there is room for, in the order of these paths."""
    kept: list[DiffPart] = []
    for part in (part for path in paths for part in parts if part.diff.path == path):
        if not kept or quoted_size(part) <= room:
            kept.append(part)
            room -= quoted_size(part)
    return kept


def _taken(workspace: DreamWorkspace) -> set[str]:
    """Return the identities of the commits that have or had a lesson, here, on the dream branch or on another."""
    lessons = [*workspace.notes.lessons(), *workspace.view.team.lessons()]
    shas = mined_by_dreams(workspace.repo).commits.union(*(lesson.commits for lesson in lessons))
    judged = (receipt.evidence for receipt in workspace.trail.by_id.values() if receipt.pass_name == EXPLAIN)
    return {f"commit:{sha}" for sha in shas}.union(
        workspace.view.tombstoned, *judged, *(lesson.identities for lesson in lessons)
    )


class TerseFixes:
    """Chooses the terse fixes of the default branch that most need a lesson, and has each written."""

    def __init__(self, pipeline: ProposalPipeline, options: LearnOptions, now: datetime) -> None:
        self._pipeline, self._workspace, self._now = pipeline, pipeline.desk, now
        self._commits = pipeline.desk.commits
        self._graph = CommitGraph(self._commits.all())
        self._folder = pipeline.desk.view.store.repo_path(options.path) if options.path else None
        self._since = times.days_before(now, options.days).timestamp() if options.days else None
        self._judge = CandidateJudge(self._commits, self._graph, self._folder, terse=True)
        self._draft_path = f"{pipeline.desk.notes_dir}/lessons/new-lesson.md"

    def _study(self, batch: Sequence[LessonCandidate]) -> Iterator[Study]:
        for study in self._judge.study(batch):
            yield study if study.tests else study._replace(worth=study.worth * _UNTESTED)

    def choose(self, done: set[str], limit: int) -> list[Study]:
        """Return the best fixes whose marks are not in `done`: severe, tested and recent ones, over many files."""
        commits = (
            commit
            for commit in self._graph.commits
            if commit.kind == CommitKind.FIX
            and commit_mark(commit) not in done
            and commit.sha not in self._commits.cut
            and (self._since is None or commit.committed >= self._since)
        )
        lessons = [each for each in self._workspace.notes.lessons() if each.paths and each.status.active]
        selection = Selection(self._study, _taken(self._workspace), [each.paths[0] for each in lessons])
        return list(selection.best(filter(None, map(self._judge.score, commits)), limit))

    def _evidence(self, study: Study) -> EvidencePassage:
        """Return the commit's message with its fix and its tests, each of which has room of its own."""
        repo, sha = self._workspace.repo, study.commit.sha
        fixed = [diff.path for diff in study.core]
        tested = [diff.path for diff, _ in study.tests if diff.path not in fixed]
        ((_, parts),) = read_parts(repo, [sha], {*fixed, *tested}.__contains__)
        kept = [*_fitting(parts, fixed, _FIX_CHARACTERS), *_fitting(parts, tested, _TEST_CHARACTERS)]
        quoted = quote_parts(repo, kept, sha)
        if len(kept) < len(parts):
            quoted.append(f"[{len(parts) - len(kept)} more parts of the diff are left out]")
        return self._pipeline.evidence.quote_commit(study.commit, quoted, _MESSAGE_CHARACTERS)

    def _as_lesson(self, change: PlannedChange, study: Study) -> PlannedChange:
        """Give the model's words the name, the frontmatter and the list of facts that a mined lesson has."""
        workspace, note_id = self._workspace, new_id()
        draft = workspace.parse(change.path, change.after or "")
        origin = gather_provenance(self._commits.repo, study, self._graph, self._commits.cut)
        body = f"{draft.body}\n\n{lesson_facts(study, origin)}"
        keys = {"id": note_id, "type": "lesson", **lesson_keys(study, origin, body)}
        # With its text's fingerprint it would pass for mined words, which `learn --refresh` retires.
        keys |= {"fingerprints": [study.commit.fingerprint, study.patch], "created": times.iso(self._now)}
        path = f"{workspace.notes_dir}/lessons/{file_name(draft.title, note_id)}"
        return change._replace(path=path, after=header.compose(keys, body))

    def explain(self, study: Study) -> JobOutcome:
        """Have one fix's lesson proposed, checked and reviewed, and write it with its verdict."""
        passage = self._evidence(study)

        def admit(change: PlannedChange) -> None:
            if change.kind is not ReceiptKind.CREATE or change.path != self._draft_path:
                raise ProposalRefused(f"the lesson must be created as {self._draft_path}")
            if [cited.id for cited in change.evidence] != [passage.id]:
                raise ProposalRefused("the lesson must cite its commit, and nothing else")
            body = header.split(change.after or "").body
            if not body.startswith("# ") or len(body) > _MAX_LESSON:
                raise ProposalRefused(f"a lesson has a `# ` heading, and at most {_MAX_LESSON:,} characters")

        job = ModelJob([], [passage])
        outcome = self._pipeline.apply(self._pipeline.core.explain, job, "lessons", admit, write=False)
        for judged in outcome.judged[:1]:
            self._workspace.write(self._as_lesson(judged.checked.change, study), judged.verdict)
        return outcome
