"""Lets a running agent be the model: `hippo dream --next` hands out a question, and `--reply` takes the answer.

A job is run again from its start for each answer, with the answers so far, until it needs no more. So it goes through
the very code of an unattended run, and nothing of it is kept before its last answer.
"""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta

from hippo import files, times
from hippo.dream.branch import lock_branch
from hippo.dream.format.report import OPEN_RUN
from hippo.dream.pipeline import ProposalPipeline
from hippo.dream.planning import DreamOptions, start_run
from hippo.dream.questions import REVIEWER, Answer, Question
from hippo.dream.run import DreamRun
from hippo.dream.run_log import DreamResult
from hippo.dream.run_state import RunState
from hippo.dream.workspace import DreamWorkspace
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.model import ModelError
from hippo.notes.format.note import new_id
from hippo.redact import redact
from hippo.safe_text import escape_for_terminal, one_line, shorten

_LONGEST_WAIT = timedelta(days=1)
_MAX_NAME = 60
_ASK_AGAIN = "run `hippo dream --next`, and answer the job that it gives"


@dataclass(frozen=True)
class DreamJob:
    """Holds one question for the agent."""

    id: str
    role: str
    """`proposer`, `lessons` or `reviewer`. A reviewer must not have seen the proposal being made."""
    persona: str
    prompt: str
    waiting: int
    """The number of jobs after this one, apart from reviews."""
    refused: tuple[str, ...] = ()
    """Where this is the second and last try at a job, why code refused each proposal of the first."""


@dataclass(frozen=True)
class DreamStep:
    """Holds the next job or, once there is none, the result of the run."""

    job: DreamJob | None
    result: DreamResult | None
    warnings: tuple[str, ...] = ()


@dataclass
class _OpenRun:
    """Holds a run that waits for an answer."""

    options: str
    state: str
    """The run as it was before its current job."""
    answers: list[list[str]] = field(default_factory=list)
    """The subject, text and author of each answer to that job so far."""
    job_id: str = ""
    subject: str = ""
    """The id and the subject of the question that was handed out last."""


class _AnswerNeeded(Exception):
    """Signals that a job has come to a question with no answer yet."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.role)
        self.question = question


class _Relay:
    """Takes an open run as far as its answers go."""

    def __init__(self, view: View) -> None:
        self._file = view.store.repo.common_dir / OPEN_RUN
        self.pipeline = ProposalPipeline(DreamWorkspace(view), self._answer)
        self.open = _OpenRun("", "")
        self.outdated = False
        """Whether answers were dropped, since what they were about has changed."""
        self._asked = 0

    def load(self, now: datetime) -> bool:
        """Read the open run, and tell whether there is one to go on with."""
        try:
            self.open = _OpenRun(**json.loads(self._file.read_bytes()))
            state = RunState.from_json(self.open.state)
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            # Nothing is lost with the file, since no report has covered its jobs.
            return False
        is_finished = any(report.id == state.id for report in self.pipeline.desk.records.reports)
        return not is_finished and now - times.parse_time(state.at) < _LONGEST_WAIT

    def _answer(self, question: Question) -> Answer:
        answers = self.open.answers
        if self._asked < len(answers) and answers[self._asked][0] != question.subject:
            del answers[self._asked :]
            self.outdated = True
        if self._asked == len(answers):
            raise _AnswerNeeded(question)
        _, text, by = answers[self._asked]
        if question.role == REVIEWER and by.casefold() == answers[0][2].casefold():
            raise HippoError(
                f"{by} made this proposal, and so cannot review it",
                "have a fresh subagent run `hippo dream --next` and reply under a name of its own",
            )
        self._asked += 1
        return Answer(text, by)

    def advance(self) -> DreamStep:
        """Run jobs until one needs an answer, or finish the run."""
        run = DreamRun(self.pipeline, RunState.from_json(self.open.state))
        while run.has_work:
            self._asked = 0
            try:
                run.take_job()
            except _AnswerNeeded as needed:
                return self._hand_out(needed.question, len(run.state.queue) - 1)
            self.outdated |= self._asked < len(self.open.answers)
            self.open = _OpenRun(self.open.options, run.state.to_json())
            self._save()
        result = run.finish()
        self._file.unlink(missing_ok=True)
        return DreamStep(None, result, result.warnings)

    def _hand_out(self, question: Question, waiting: int) -> DreamStep:
        if question.subject != self.open.subject:
            self.open.job_id, self.open.subject = new_id(), question.subject
        self._save()
        role, persona, prompt, _, refused = question
        return DreamStep(DreamJob(self.open.job_id, role, persona, prompt, waiting, refused), None)

    def _save(self) -> None:
        files.write_bytes(self._file, json.dumps(asdict(self.open)).encode(), private=True)


def next_job(view: View, now: datetime, options: DreamOptions) -> DreamStep:
    """Return the open run's question, which is the same until it is answered. With no such run, start one.

    Options other than the open run's start a new run in its place.
    """
    with lock_branch(view.store):
        relay, given = _Relay(view), json.dumps(options)
        if not relay.load(now) or given not in (relay.open.options, json.dumps(DreamOptions())):
            run = DreamRun(relay.pipeline, start_run(relay.pipeline, now, options, None))
            relay.open = _OpenRun(given, run.state.to_json())
        return relay.advance()


def reply_to_job(view: View, now: datetime, job_id: str, reply: str, by: str) -> DreamStep:
    """Take the answer to the open question, and return the next one. An unusable answer leaves it open."""
    name = escape_for_terminal(one_line(redact(by), _MAX_NAME))
    if not name:
        raise HippoError("the reply does not say who gave it", "add your name, as in `--by claude`")
    if len(reply.encode("utf-8", "replace")) > files.MAX_BYTES:
        raise HippoError("the reply is over 1 MB", "send only the JSON that the job asks for")
    with lock_branch(view.store):
        relay = _Relay(view)
        if not (relay.load(now) and job_id and relay.open.job_id == job_id):
            raise HippoError(f"job {shorten(job_id, 40)!r} is unknown or finished", _ASK_AGAIN)
        relay.open.answers.append([relay.open.subject, reply, name])
        try:
            step = relay.advance()
        except ModelError as error:
            raise HippoError(
                error.message, f"job {job_id} is still open; send the JSON that it asks for"
            ) from None
        if relay.outdated:
            raise HippoError(f"job {job_id} is outdated, as its note or its evidence has changed", _ASK_AGAIN)
        return step
