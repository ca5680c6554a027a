"""The methods of `Brain` that dream, answer questions with a model, and decide on its proposals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hippo import times
from hippo.brain.base import Base, as_tuple
from hippo.errors import HippoError

if TYPE_CHECKING:
    from hippo.dream.ask import AskResult
    from hippo.dream.ask_sources import AskSources
    from hippo.dream.change_details import ShownProposal
    from hippo.dream.lessons import DraftDecision, Lessons
    from hippo.dream.prune import Pruned
    from hippo.dream.relay import DreamStep
    from hippo.dream.revert import Reverted
    from hippo.dream.run_log import DreamResult
    from hippo.dream.sync import Synced
    from hippo.dream.waiting import ReviewResult
    from hippo.undo.note_history import NoteHistory


class DreamMethods(Base):
    """Adds the dream methods to `Brain`."""

    def dream(
        self,
        *,
        passes: Sequence[str] = (),
        dry_run: bool = False,
        lessons: bool = True,
        budget: int | None = None,
    ) -> DreamResult:
        """Run a dream, which may send `budget` KB of prompts.

        A model's failure is not raised: the result has `status` "failed" and an `error`.
        """
        from hippo.dream.planning import make_options
        from hippo.dream.run import run_dream

        options = make_options(as_tuple(passes), lessons=lessons, budget_kb=budget)
        return self._run(lambda view: run_dream(view, times.now(), options, dry_run=dry_run))

    def next_dream_job(
        self, *, passes: Sequence[str] = (), lessons: bool = True, budget: int | None = None
    ) -> DreamStep:
        """Return a job for the caller to answer in the model's place, as `hippo dream --next` does."""
        from hippo.dream.planning import make_options
        from hippo.dream.relay import next_job

        options = make_options(as_tuple(passes), lessons=lessons, budget_kb=budget)
        return self._run(lambda view: next_job(view, times.now(), options))

    def reply_to_dream_job(self, id: str, reply: str, *, by: str) -> DreamStep:
        """Answer a job under the name `by` and return the next one, as `hippo dream --reply` does."""
        from hippo.dream.relay import reply_to_job

        return self._run(lambda view: reply_to_job(view, times.now(), id, reply, by))

    def prune_snapshots(self, *, dry_run: bool = False) -> Pruned:
        from hippo.dream.prune import prune

        return self._run(lambda view: prune(view.store, dry_run=dry_run))

    def review(
        self,
        *,
        ok: Sequence[str] = (),
        reject: Sequence[str] = (),
        merge: bool = False,
        no_verify: bool = False,
    ) -> ReviewResult:
        from hippo.dream.review import review

        return self._run(
            lambda view: review(view, as_tuple(ok), as_tuple(reject), merge=merge, verify=not no_verify)
        )

    def revert(
        self,
        receipt: str | None = None,
        *,
        vanished: bool = False,
        force: bool = False,
        no_verify: bool = False,
    ) -> Reverted:
        """`receipt` is the id of a receipt, a note, a commit or something that has vanished.

        With `vanished` in its place, all that has vanished comes back.
        """
        from hippo.undo.revert import revert

        if vanished == (receipt is not None):
            raise HippoError("there must be one thing to revert", "give either an id or vanished=True")
        return self._run(lambda view: revert(view, receipt, times.now(), force=force, verify=not no_verify))

    def sync(self) -> Synced:
        from hippo.dream.sync import sync

        return self._run(lambda view: sync(view.store))

    def show_proposal(self, id: str) -> ShownProposal:
        from hippo.dream.change_details import show_proposal

        return self._run(lambda view: show_proposal(view, id))

    def show_note(self, path: str) -> NoteHistory:
        from hippo.undo.note_history import show_history

        return self._run(lambda view: show_history(view, path))

    def ask(self, question: str, *, limit: int = 10, budget: int = 4000) -> AskResult:
        from hippo.dream.ask import answer_question

        return self._run(lambda view: answer_question(view, question, limit, budget, times.now()))

    def sources(self, question: str, *, limit: int = 10, budget: int = 4000) -> AskSources:
        """`hippo ask --sources-only`."""
        from hippo.dream.ask_sources import find_sources

        return self._run(lambda view: find_sources(view, question, limit, budget, times.now()))

    def lessons(self) -> Lessons:
        from hippo.dream.lessons import list_drafts

        return self._run(list_drafts)

    def scan_lessons(self, *, candidates: bool = False) -> Lessons:
        from hippo.dream.lessons import scan_sessions

        return self._run(lambda view: scan_sessions(view, times.now(), only_candidates=candidates))

    def keep_lesson(self, id: str) -> DraftDecision:
        from hippo.dream.lessons import keep_draft

        return self._run(lambda view: keep_draft(view, id))

    def dismiss_lesson(self, id: str) -> DraftDecision:
        from hippo.dream.lessons import dismiss_draft

        return self._run(lambda view: dismiss_draft(view, id))
