"""Chooses the turns of a session that a model is shown."""

from collections.abc import Callable, Sequence

from hippo.agents.turns import Action
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.workspace import DreamWorkspace
from hippo.index.turns.index import IndexedTurn, with_results
from hippo.sessions.format import failures


def _reads_notes(call: IndexedTurn, notes_dir: str) -> bool:
    """Tell whether a tool call reads or searches the notes folder."""
    reads = call.action in (Action.READ, Action.SEARCH) or failures.only_reads(call.text)
    return reads and any(f"{notes_dir}/" in text for text in (call.text, *call.files))


def choose_turns(
    workspace: DreamWorkspace,
    evidence: Evidence,
    turns: Sequence[IndexedTurn],
    score: Callable[[IndexedTurn], float],
    limit: int,
) -> list[EvidencePassage]:
    """Return the turns that score highest, as passages in the order in which they happened."""
    # An old copy of a note would seem to confirm it.
    copies = {
        turn for pair in with_results(turns) if _reads_notes(pair[0], workspace.notes_dir) for turn in pair
    }
    scored = [(score(turn), turn) for turn in turns if turn.text and turn not in copies]
    best = sorted((pair for pair in scored if pair[0] > 0), key=lambda pair: (-pair[0], -pair[1].time))[
        :limit
    ]
    return [
        evidence.turn(turn) for turn in sorted((t for _, t in best), key=lambda turn: (turn.time, turn.n))
    ]
