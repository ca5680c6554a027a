"""Plans the jobs of a pass that makes one call for each note."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hippo import files
from hippo.agents.turns import TurnKind
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.format.report import PendingJob
from hippo.dream.prompts import ModelJob
from hippo.dream.suspects import MAX_COMMITS, find_suspects
from hippo.dream.terms import words_in
from hippo.dream.turn_choice import choose_cued_turns, choose_turns
from hippo.dream.window import Episode, Window, make_mark
from hippo.dream.workspace import DreamWorkspace
from hippo.index.tokens import both_ends
from hippo.index.turns.index import IndexedTurn
from hippo.notes.format.note import Note
from hippo.notes.format.staleness import is_stale, locate_anchor
from hippo.packs.format.passes import VERIFY, Pass

_MAX_TURNS = 12
_SHARED_WORDS = 2
_COMMITS_SEARCHED = 50


def touched_by_sessions(workspace: DreamWorkspace, episodes: Iterable[Episode]) -> dict[str, list[Episode]]:
    """Return the sessions that read, recalled or edited each note, or edited its files, by the note's path."""
    notes, found = workspace.notes, defaultdict(list)
    for episode in episodes:
        edited = [path for record in episode.records for path in record.files]
        named = [name for record in episode.records for name in (*record.notes, *record.recalled)]
        named += [*edited, *(path for turn in episode.turns for path in turn.files)]
        paths = [name for name in named if files.is_under(name, workspace.notes_dir)]
        anchored = (note for note in notes.anchored(edited) if not note.unowned)
        for note in {*anchored, *notes.with_key("id", named), *notes.with_key("name", paths)}:
            found[note.path].append(episode)
    return dict(sorted(found.items()))


def _take_turns(*queues: Sequence[ModelJob]) -> list[ModelJob]:
    """Return the first job of each queue, then the second of each, and so on."""
    ranked = ((rank, job) for queue in queues for rank, job in enumerate(queue))
    return [job for _, job in sorted(ranked, key=lambda pair: pair[0])]


def _job_mark(job: ModelJob, window: Window) -> str:
    """Return the mark of a note's check against this evidence, in this window."""
    return make_mark(
        window.since, *job.notes, *sorted(job.commits or ()), *(each.id for each in job.passages)
    )


class NoteJobPlanner:
    """Chooses the notes that a pass is to check. Their diffs and code are read only when a job is taken."""

    def __init__(
        self, workspace: DreamWorkspace, evidence: Evidence, pass_: Pass, notes: Sequence[Note]
    ) -> None:
        self._workspace, self._evidence, self._pass = workspace, evidence, pass_
        self._notes = {note.path: note for note in notes}

    def plan(self, window: Window, doubts: Mapping[str, Mapping[str, str]]) -> list[ModelJob]:
        """Return one job for each note, the likeliest to be false first. Earlier runs' jobs get every other turn."""
        suspects = find_suspects(self._workspace, self._evidence, list(self._notes.values()), window.commits)
        ranked = sorted(suspects, key=lambda path: (self._notes[path].unowned, -suspects[path].score, path))
        fresh = [ModelJob([path], [], [commit.sha for commit in suspects[path].commits]) for path in ranked]
        older = [self._resume(job)._replace(marks=[mark]) for mark, job in window.pending_jobs.items()]
        if self._pass.name == VERIFY:
            fresh[:0] = [ModelJob([path], [], list(names.values())) for path, names in doubts.items()]
            older += self._stale(window.done)
        for path, episodes in touched_by_sessions(self._workspace, window.episodes).items():
            if path in self._notes and (passages := self._sessions(self._notes[path], episodes)):
                fresh.append(ModelJob([path], passages, []))
        # A run that left too many jobs to list has its window planned again, without those that it did.
        fresh = [
            job._replace(marks=[mark]) for job in fresh if (mark := _job_mark(job, window)) not in window.done
        ]
        joined: dict[str, ModelJob] = {}
        for job in _take_turns(fresh, older):
            if (path := job.notes[0]) in self._notes:
                first = joined.get(path, ModelJob([path], [], []))
                joined[path] = ModelJob(
                    [path],
                    list({each.id: each for each in (*first.passages, *job.passages)}.values()),
                    list(dict.fromkeys([*(first.commits or ()), *(job.commits or ())])),
                    [*first.marks, *job.marks],
                )
        return list(joined.values())

    def _resume(self, pending: PendingJob) -> ModelJob:
        """Rebuild a job that an earlier run left."""
        path = (
            pending.note if pending.note in self._notes else self._workspace.commits.later_name(pending.note)
        )
        names = pending.evidence.split()
        commits = filter(None, map(self._evidence.find_commit, names))
        said = (name for name in names if name.startswith(("session:", "turn:")))
        passages = filter(None, (self._evidence.find(name, (), self._pass.reads, None) for name in said))
        return ModelJob([path], list(passages), [commit.sha for commit in commits])

    def _stale(self, done: frozenset[str]) -> list[ModelJob]:
        """Return a job for each written note that is stale or doubtful, once for each wording of it."""
        code, commits, jobs = self._evidence.code.version, self._workspace.commits, []
        written = [note for note in self._notes.values() if not note.unowned and (note.files or note.doubts)]
        code.prefetch(path for note in written for path in note.paths)
        for note in written:
            mark = make_mark(
                note.id, note.text_key, *note.doubts, *(each.hash or each.path for each in note.files)
            )
            if mark not in done and (
                note.doubts or is_stale(note, lambda anchor: locate_anchor(anchor, code))
            ):
                edited = max((commit.n for commit in commits.touching(note.path, 1)), default=0)
                since = {
                    c
                    for path in note.paths
                    for c in commits.touching(path, _COMMITS_SEARCHED)
                    if c.n > edited
                }
                jobs.append(ModelJob([note.path], [], [c.sha for c in sorted(since)[:MAX_COMMITS]], [mark]))
        return jobs

    def _sessions(self, note: Note, episodes: Sequence[Episode]) -> list[EvidencePassage]:
        """Return these sessions with their turns that share words with the note, or nothing if none speaks of it."""
        wanted = words_in(note.body)

        def score(turn: IndexedTurn) -> int:
            shared = len(wanted & words_in(both_ends(turn.text, 2000)))
            if self._pass.pack:
                return shared + 1
            # A user's correction can be terse.
            return shared if shared >= _SHARED_WORDS or turn.kind is TurnKind.PROMPT else 0

        sessions = [self._evidence.session(episode.records) for episode in episodes]
        turns = (
            [turn for episode in episodes for turn in episode.turns] if "turns" in self._pass.reads else []
        )
        if self._pass.looks_for:
            chosen = choose_cued_turns(self._workspace, self._evidence, turns, self._pass)
            return [*(each for each in sessions if chosen or self._pass.cues.search(each.text)), *chosen]
        chosen = choose_turns(self._workspace, self._evidence, turns, score, _MAX_TURNS)
        if (
            chosen
            or self._pass.pack
            or any(len(wanted & words_in(s.text)) >= _SHARED_WORDS for s in sessions)
        ):
            return [*sessions, *chosen]
        return []
