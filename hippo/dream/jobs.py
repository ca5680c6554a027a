"""Plans the jobs of a pass in which a window's commits and sessions share calls."""

from collections.abc import Iterable, Iterator, Sequence

from hippo.agents.turns import TurnKind
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.format.report import PendingJob
from hippo.dream.note_jobs import touched_by_sessions
from hippo.dream.prompts import ModelJob, format_block, passage_size
from hippo.dream.suspects import find_suspects
from hippo.dream.turn_choice import choose_cued_turns, choose_turns
from hippo.dream.window import Episode, Window, commit_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.index.filters import Filters
from hippo.index.turns.index import IndexedTurn
from hippo.notes.format.note import Note
from hippo.packs.format.passes import Pass
from hippo.search.retrieve import retrieve

_RELATED_NOTES = 5
_MAX_TURNS = 40
_LEADS_SHARE = 0.3


def find_related_notes(workspace: DreamWorkspace, pass_: Pass, text: str) -> list[Note]:
    """Return the notes that best match the text, among those that the pass may change."""
    notes = workspace.notes
    matches = retrieve([notes.corpus(Filters())], text).matches
    found = (notes.at(match.row) for match in matches)
    return [note for note in found if pass_.covers(workspace.name_of(note.path), note.type)][:_RELATED_NOTES]


def batch_jobs(groups: Iterable[ModelJob], pass_: Pass) -> Iterator[ModelJob]:
    """Join small jobs so that they share a call. The first passage of each has first claim on the budget."""
    batch, used = list[ModelJob](), 0

    def joined() -> ModelJob:
        ranked = [(rank, path) for job in batch for rank, path in enumerate(job.notes)]
        passages = [(min(rank, 1), each) for job in batch for rank, each in enumerate(job.passages)]
        return ModelJob(
            list(dict.fromkeys(path for _, path in sorted(ranked, key=lambda pair: pair[0]))),
            list(dict.fromkeys(each for _, each in sorted(passages, key=lambda pair: pair[0]))),
            marks=[mark for job in batch for mark in job.marks],
        )

    for job in groups:
        needed = (
            sum(passage_size(format_block(each)) for each in job.passages) or pass_.input_budget_bytes // 20
        )
        if batch and used + needed > pass_.input_budget_bytes * _LEADS_SHARE:
            yield joined()
            batch, used = [], 0
        batch.append(job)
        used += needed
    if batch:
        yield joined()


def _score_turn(turn: IndexedTurn) -> int:
    """Score a turn for a job with no single note: prompts rank first, then replies and failures."""
    score = 3 if turn.kind is TurnKind.PROMPT else 1
    if turn.kind is TurnKind.REPLY or turn.failed:
        score += 1
    return score


class BatchPlanner:
    """Chooses the evidence for each of a pass's calls, and the notes that are nearest to it."""

    def __init__(
        self, workspace: DreamWorkspace, evidence: Evidence, pass_: Pass, notes: Sequence[Note]
    ) -> None:
        self._workspace, self._evidence, self._pass = workspace, evidence, pass_
        self._notes = {note.path: note for note in notes}

    def plan(self, window: Window) -> list[ModelJob]:
        """Return the jobs that earlier runs left, and then the window's. Each has the marks of what it covers."""
        older = [
            self._resume(pending)._replace(marks=[mark]) for mark, pending in window.pending_jobs.items()
        ]
        return [*older, *batch_jobs(self._groups(window), self._pass)]

    def _resume(self, pending: PendingJob) -> ModelJob:
        """Rebuild a job from the ids of its evidence."""
        path = (
            pending.note if pending.note in self._notes else self._workspace.commits.later_name(pending.note)
        )
        note = self._notes.get(path)
        looked_up = (
            self._evidence.find(name, (), self._pass.reads, note) for name in pending.evidence.split()
        )
        found = list(dict.fromkeys(filter(None, looked_up)))
        passages = [each for each in found if each.source != "notes"]
        cited = self._workspace.notes.with_key("id", [each.id for each in found if each.source == "notes"])
        paths = [each.path for each in (*filter(None, [note]), *cited)]
        return ModelJob([*paths, *self._with_notes(passages, ()).notes], passages)

    def _with_notes(self, passages: Sequence[EvidencePassage], paths: Sequence[str]) -> ModelJob:
        """Build a job from passages, with the notes that match their text or are anchored to `paths`."""
        anchored = [n for n in self._workspace.notes.anchored(paths) if n.path in self._notes and not n.mined]
        found = find_related_notes(self._workspace, self._pass, "\n".join(each.text for each in passages))
        if self._pass.pack and (self._pass.note_types or self._pass.note_paths):
            # A log that is still empty shares no word with anything.
            found = list(dict.fromkeys([*found, *self._notes.values()]))[:_RELATED_NOTES]
        return ModelJob([note.path for note in (*found, *anchored[:_RELATED_NOTES])], passages)

    def _touched_notes(self, window: Window) -> Iterator[ModelJob]:
        """Yield a job with no evidence for each note that the window's commits or sessions bear on."""
        suspects = find_suspects(self._workspace, self._evidence, list(self._notes.values()), window.commits)
        for path, suspect in suspects.items():
            yield ModelJob([path], [], marks=list(map(commit_mark, suspect.commits)))
        for path, episodes in touched_by_sessions(self._workspace, window.episodes).items():
            if path in self._notes and path not in suspects:
                yield ModelJob([path], [], marks=[mark for each in episodes for mark in each.marks])

    def _session(self, episode: Episode) -> list[EvidencePassage]:
        """Return what the pass is shown of a session, which is nothing if that lacks what the pass looks for."""
        workspace, evidence, pass_ = self._workspace, self._evidence, self._pass
        turns = episode.turns if "turns" in pass_.reads else []
        records = episode.records if "sessions" in pass_.reads else []
        handoffs = [evidence.session(records)] if any(record.handoff for record in records) else []
        if not pass_.looks_for:
            return [*handoffs, *choose_turns(workspace, evidence, turns, _score_turn, _MAX_TURNS)]
        chosen = choose_cued_turns(workspace, evidence, turns, pass_)
        # Someone wrote such a handoff so that it would be read, and it may be in any language.
        is_deliberate = not pass_.pack and any(record.without_derived().handoff for record in records)
        if chosen or is_deliberate or any(pass_.cues.search(each.text) for each in handoffs):
            return [*handoffs, *chosen]
        return []

    def _groups(self, window: Window) -> Iterator[ModelJob]:
        """Yield a job for each session, commit or note of the window that the pass reads, for batching.

        Sessions come first, so that a day of many commits does not spend the budget before them.
        """
        reads, evidence = self._pass.reads, self._evidence
        if {"commits", "sessions", "turns"}.isdisjoint(reads):
            yield from self._touched_notes(window)
        for episode in window.episodes:
            if passages := self._session(episode):
                edited = [path for record in episode.records for path in record.files]
                yield self._with_notes(passages, edited)._replace(marks=sorted(episode.marks))
        for commit in window.commits if "commits" in reads else ():
            if paths := evidence.code_of(commit):
                yield self._with_notes([evidence.commit(commit)], paths)._replace(marks=[commit_mark(commit)])
