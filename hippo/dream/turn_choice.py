"""Chooses the turns of a session that a model is shown."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from hippo.agents.turns import Action, TurnKind
from hippo.dream.evidence import Evidence, EvidencePassage
from hippo.dream.workspace import DreamWorkspace
from hippo.index.turns.index import IndexedTurn, with_results
from hippo.packs.format.passes import Pass
from hippo.redact import redact, redact_ends
from hippo.safe_text import shorten
from hippo.sessions.format import failures

_SAID = (TurnKind.PROMPT, TurnKind.REPLY)
_MAX_MOMENTS = 6
_SESSION_CHARACTERS, _SAID_CHARACTERS, _TOOL_CHARACTERS = 9000, 1000, 500
# About what the markers and the label around a turn take.
_OVERHEAD = 200


def _reads_notes(call: IndexedTurn, notes_dir: str) -> bool:
    """Tell whether a tool call reads or searches the notes folder."""
    reads = call.action in (Action.READ, Action.SEARCH) or failures.only_reads(call.text)
    return reads and any(f"{notes_dir}/" in text for text in (call.text, *call.files))


def _usable(turns: Sequence[IndexedTurn], notes_dir: str) -> list[IndexedTurn]:
    """Leave out empty turns, and those that read the notes, since an old copy of a note would seem to confirm it."""
    copies = {turn for pair in with_results(turns) if _reads_notes(pair[0], notes_dir) for turn in pair}
    return [turn for turn in turns if turn.text and turn not in copies]


def _in_order(evidence: Evidence, turns: Iterable[IndexedTurn]) -> list[EvidencePassage]:
    return [evidence.turn(turn) for turn in sorted(turns, key=lambda turn: (turn.time, turn.n))]


def choose_turns(
    workspace: DreamWorkspace,
    evidence: Evidence,
    turns: Sequence[IndexedTurn],
    score: Callable[[IndexedTurn], float],
    limit: int,
) -> list[EvidencePassage]:
    """Return the turns that score highest, as passages in the order in which they happened."""
    scored = [(score(turn), turn) for turn in _usable(turns, workspace.notes_dir)]
    best = sorted((pair for pair in scored if pair[0] > 0), key=lambda pair: (-pair[0], -pair[1].time))
    return _in_order(evidence, (turn for _, turn in best[:limit]))


def _moments(turns: Sequence[IndexedTurn]) -> Iterator[list[IndexedTurn]]:
    """Yield each turn in which a cue would count, followed by the turns that explain it.

    A cue counts in what was said, in a command and in a failure. Files and other output hold any word by chance.
    """
    said = [turn for turn in turns if turn.kind in _SAID]
    runs = [
        (call, result)
        for call, result in with_results(turns)
        if result and call.action is Action.SHELL and not failures.only_reads(call.text)
    ]
    for at, turn in enumerate(said):
        # What the agent has found, it mostly found by the last command.
        ran = bisect_left(runs, turn.n, key=lambda run: run[0].n)
        is_finding = turn.kind is TurnKind.REPLY and ran and at and runs[ran - 1][0].n > said[at - 1].n
        before = runs[ran - 1] if is_finding else said[max(at - 1, 0) : at]
        # A prompt is followed by its answer, and by what the user made of that.
        yield [turn, *before, *said[at + 1 : at + (3 if turn.kind is TurnKind.PROMPT else 2)]]
    next_success: dict[str, int] = {}
    for at, (call, result) in reversed(list(enumerate(runs))):
        yield [call, result]
        if not result.failed:
            next_success[call.text] = at
            continue
        spoken = bisect_left(said, result.n, key=lambda turn: turn.n)
        # The same command's next success shows that the failure was fixed, and the command before that may show how.
        end = next_success.get(call.text, at + 1)
        later = runs[max(end - 1, at + 1) : end + 1]
        yield [result, call, *said[spoken : spoken + 1], *(turn for run in later for turn in run)]


def _cut(turn: IndexedTurn, cues: re.Pattern[str]) -> IndexedTurn:
    """Return a turn, redacted and cut to the text around its first cue or, with none, to its two ends."""
    room = _SAID_CHARACTERS if turn.kind in _SAID else _TOOL_CHARACTERS
    if len(turn.text) <= room:
        return turn
    text = redact(turn.text)
    if turn.kind not in _SAID or not (cue := cues.search(text)):
        return turn._replace(text=redact_ends(text, room))
    start = max(min(cue.start() - room // 3, len(text) - room), 0)
    return turn._replace(text=("…" if start else "") + shorten(text[start:], room))


def choose_cued_turns(
    workspace: DreamWorkspace, evidence: Evidence, turns: Sequence[IndexedTurn], pass_: Pass
) -> list[EvidencePassage]:
    """Return the turns that hold what a pass looks for, with those that explain them, as many as there is room for.

    What was said goes before what was run, and then the turn with more different cues, or else the later one.
    """
    by_session: dict[str, list[IndexedTurn]] = defaultdict(list)
    for turn in sorted(_usable(turns, workspace.notes_dir), key=lambda turn: turn.n):
        by_session[turn.session].append(turn)
    ranked = []
    for moment in (moment for own in by_session.values() for moment in _moments(own)):
        lead = moment[0]
        if found := {cue.lower() for cue in pass_.cues.findall(lead.text)}:
            ranked.append(((lead.kind in _SAID, len(found), lead.time, lead.n), moment))
    distinct: dict[str, list[IndexedTurn]] = {}
    for _, moment in sorted(ranked, key=lambda pair: pair[0], reverse=True):
        distinct.setdefault(moment[0].text, moment)
    best_moments = list(distinct.values())[:_MAX_MOMENTS]
    chosen, room = dict[str, IndexedTurn](), _SESSION_CHARACTERS
    # Every cue has its place before any turn that only explains one.
    for turn in (*(each[0] for each in best_moments), *(turn for each in best_moments for turn in each[1:])):
        if turn.id not in chosen and len((short := _cut(turn, pass_.cues)).text) + _OVERHEAD <= room:
            chosen[turn.id] = short
            room -= len(short.text) + _OVERHEAD
    return _in_order(evidence, chosen.values())
