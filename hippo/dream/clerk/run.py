"""Runs the clerk on every queued session, from the turn where it last stopped."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from hippo import files, model, times
from hippo.agents import executors
from hippo.agents.turns import TurnKind
from hippo.crash_log import log_crash
from hippo.dream.clerk import backend, replies
from hippo.dream.clerk.state import ClerkState, QueuedSession
from hippo.errors import HippoError
from hippo.index.turns.index import IndexedTurn
from hippo.index.view import View, run_with_view
from hippo.ledger import lines, open_work, summaries
from hippo.ledger.format import work
from hippo.ledger.format.delegations import Dispatch
from hippo.ledger.writer import LedgerWriter, NothingChanged
from hippo.progress import ignore_progress
from hippo.redact import redact, redact_ends
from hippo.safe_text import one_line
from hippo.sessions.format.journal import Journal
from hippo.sessions.record_writer import make_cleaner
from hippo.sessions.unrecorded_turns import index_session, may_keep_words
from hippo.store import Store

_CALL_CHARACTERS = 60_000
_TURN_CHARACTERS = {TurnKind.PROMPT: 8000, TurnKind.REPLY: 4000, TurnKind.CALL: 1000, TurnKind.RESULT: 600}
_MAX_ITEMS = 30
_INDEX_SECONDS = 120
_EARLIER = 1000


def _block(turn: IndexedTurn) -> str:
    who = "the user" if turn.kind is TurnKind.PROMPT else f"the agent's {turn.label}"
    return model.quote_untrusted(turn.id, f"({who})\n{redact_ends(turn.text, _TURN_CHARACTERS[turn.kind])}")


def _stretches(turns: Sequence[IndexedTurn]) -> Iterator[list[IndexedTurn]]:
    """Split turns into batches that each fit one model call."""
    batch, used = list[IndexedTurn](), 0
    for turn in (turn for turn in turns if turn.kind in _TURN_CHARACTERS and turn.text):
        size = len(_block(turn))
        used += size
        if used > _CALL_CHARACTERS:
            yield batch
            batch, used = [], size
        batch.append(turn)
    if batch:
        yield batch


def _prompt(ledger: LedgerWriter, batch: Sequence[IndexedTurn]) -> str:
    """Build the prompt from the ledger's current state and the new turns."""
    status, _ = open_work.work_status(ledger)
    dispatches = ledger.states.all_states(Dispatch, times.iso(times.days_before(ledger.now, 30)))
    known = [
        *(f"task {lines.format_task(each)}" for each in status.tasks),
        *(f"directive {lines.format_directive(each)}" for each in status.directives),
        *(
            f"dispatch {lines.format_dispatch(each)}"
            for each in dict.fromkeys([*status.delegations, *dispatches[-10:]])
        ),
        *(f"review {lines.format_review(each)}" for each in status.reviews),
    ]
    listing = model.quote_untrusted("ledger", "\n".join(known) or "It is empty.")
    return "\n\n".join(["# The ledger now", listing, "# The new turns", *map(_block, batch)]) + "\n"


def _ask(state: ClerkState, ledger: LedgerWriter, batch: Sequence[IndexedTurn]) -> list[object]:
    """Return the model's items for a batch of turns. The call's cost is counted even if it fails."""
    clerk_model = backend.choose_backend(ledger.store.user)
    persona = f"{files.read_template('prompts/clerk.md')}\n{files.read_template('prompts/untrusted.md')}"
    try:
        reply = clerk_model.ask("clerk", persona, _prompt(ledger, batch))
    finally:
        spent, totals = executors.parse_cost(*clerk_model.output), state.account
        tokens, dollars = totals.tokens + (spent.tokens or 0), round(totals.dollars + (spent.dollars or 0), 6)
        state.keep(
            replace(
                totals,
                backend=clerk_model.name,
                calls=totals.calls + clerk_model.calls,
                tokens=tokens,
                dollars=dollars,
            )
        )
    if not isinstance(items := model.parse_reply(reply), list):
        raise model.ModelError(f"{clerk_model.name} did not reply with a JSON array")
    return items[:_MAX_ITEMS]


def _record(state: ClerkState, view: View, batch: Sequence[IndexedTurn], items: Sequence[object]) -> None:
    """Write the model's items to the ledger, and count those recorded and refused.

    An item is skipped if its turn already has an event of that type: a run that was killed before it saved
    its position is repeated, and may then name the same things differently.
    """
    shown, clean = {turn.id: turn for turn in batch}, make_cleaner(view)
    earlier = summaries.recent_events(
        LedgerWriter(view, times.now()), source=work.CLERK, limit=_EARLIER
    ).events
    spent = {(event.type, event.data.get("turn")) for event in earlier}
    recorded, refusals = 0, []
    for item in items:
        try:
            turn = replies.find_cited_turn(item, shown)
            if isinstance(item, dict) and (item["event"], turn.id) not in spent:
                replies.apply_reply(
                    LedgerWriter(view, times.now(), source=work.CLERK, turn=turn.id), item, clean
                )
                recorded += 1
        except NothingChanged:
            continue
        except HippoError as error:
            refusals.append(one_line(redact(error.message)))
    totals = state.account
    state.keep(
        replace(
            totals,
            recorded=totals.recorded + recorded,
            refused=totals.refused + len(refusals),
            refusals=(*totals.refusals, *refusals),
            failing=None,
        )
    )


def _read(state: ClerkState, job: QueuedSession, view: View) -> None:
    """Index a queued session, then record the events in its unread turns."""
    store = view.store
    if not (store.is_set_up and store.user.clerk and may_keep_words(store, job.session)):
        return
    if not index_session(
        view, Journal(store.repo.common_dir, job.agent, job.session), job.transcript, _INDEX_SECONDS
    ):
        raise HippoError(
            "the transcript could not be indexed in time", "it is tried again after the next turn"
        )
    for session in view.turns.sessions(store.repo, job.agent):
        # A subagent's prompts are an agent's words, and not the user's.
        if session.id == job.session and not session.parent:
            for batch in _stretches(
                view.turns.turns(session, after=state.read_up_to(job.agent, job.session))
            ):
                _record(state, view, batch, _ask(state, LedgerWriter(view, times.now()), batch))
                state.advance(job.agent, job.session, batch[-1].ordinal)


def _work_off(state: ClerkState, home: Path, tried: set[Path]) -> None:
    """Process the queued sessions, newest first.

    A failure ends the round, so a lasting one costs no more than one call a turn.
    """
    while jobs := [job for job in state.waiting() if job.path not in tried]:
        job = jobs[-1]
        try:
            if Path(job.root).is_dir():
                run_with_view(Store(Path(job.root), home), ignore_progress, partial(_read, state, job))
        except Exception as error:
            # Nobody sees this process's output, so the error is saved for `hippo status`.
            log_crash(home, "the clerk", error)
            why = one_line(redact(str(error) or repr(error)), 300)
            state.keep(replace(state.account, failures=state.account.failures + 1, failing=why))
            tried.update(each.path for each in jobs)
            return
        for each in (each for each in jobs if (each.agent, each.session) == (job.agent, job.session)):
            each.path.unlink(missing_ok=True)


def process_queue(store: Store) -> None:
    """Process the queue, unless another clerk holds the lock.

    That clerk checks the queue again after it releases the lock, so no session is missed.
    """
    state, tried = ClerkState(store), set[Path]()
    with suppress(Timeout):
        while any(job.path not in tried for job in state.waiting()):
            with FileLock(state.folder / "lock", timeout=0):
                _work_off(state, store.home, tried)
