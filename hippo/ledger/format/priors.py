"""Computes how often each executor's work on each kind of task was accepted at the first try."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hippo.ledger.format.delegations import Dispatch

MIN_JUDGED = 4
_Z = 1.96


@dataclass(frozen=True)
class ExecutorStats:
    """The counts of first verdicts for one executor on one kind of task."""

    kind: str
    exec: str
    judged: int
    accepted: int
    revised: int
    refuted: int
    rate: float | None
    interval: tuple[float, float] | None
    """The 95% Wilson interval of the rate."""
    no_go: int
    lost: int
    brief: int
    harness: int
    """With `brief`, this counts the failures that were not the work's own."""
    open: int

    @property
    def score(self) -> str:
        """Return the acceptance rate as text, with its counts and interval."""
        if self.rate is None or not self.interval:
            return f"no rate ({self.judged} judged)"
        return f"{self.rate:.0%} ({self.accepted} of {self.judged}; {self.interval[0]:.0%} to {self.interval[1]:.0%})"


def _wilson(accepted: int, judged: int) -> tuple[float, float]:
    middle = (accepted + _Z**2 / 2) / (judged + _Z**2)
    spread = _Z * math.sqrt(accepted * (judged - accepted) / judged + _Z**2 / 4) / (judged + _Z**2)
    return round(max(middle - spread, 0.0), 4), round(min(middle + spread, 1.0), 4)


def _column(dispatch: Dispatch) -> str:
    """Return what a dispatch counts as: its first verdict, the cause that excuses a failure, or `open`."""
    excused = dispatch.first_verdict in ("revised", "refuted") and dispatch.attr in ("brief", "harness")
    return (dispatch.attr if excused else dispatch.first_verdict) or "open"


def compute_statistics(dispatches: Iterable[Dispatch]) -> list[ExecutorStats]:
    """Return the statistics for each kind of task and executor, sorted by both."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each in dispatches:
        counts[each.kind, each.exec][_column(each)] += 1
    found = []
    for key, n in sorted(counts.items()):
        tried = (n["accepted"], n["revised"], n["refuted"])
        judged = sum(tried)
        rated = judged >= MIN_JUDGED
        rate, interval = (tried[0] / judged, _wilson(tried[0], judged)) if rated else (None, None)
        found.append(
            ExecutorStats(
                *key,
                judged,
                *tried,
                rate,
                interval,
                n["no-go"],
                n["lost"],
                n["brief"],
                n["harness"],
                n["open"],
            )
        )
    return found


def advise(table: Sequence[ExecutorStats]) -> Iterator[str]:
    """Yield a line of advice for each kind. An executor is preferred only where intervals do not overlap."""
    for kind in dict.fromkeys(cell.kind for cell in table):
        own = [cell for cell in table if cell.kind == kind]
        rated = sorted(
            ((cell.interval, cell) for cell in own if cell.interval), key=lambda pair: pair[0], reverse=True
        )
        named = [f"{cell.exec}, {cell.score}" for _, cell in rated]
        worse = [
            name for name, (interval, _) in zip(named, rated, strict=True) if interval[1] < rated[0][0][0]
        ]
        if not rated:
            line = f"too few verdicts to advise; an executor needs {MIN_JUDGED}, and the most is {max(cell.judged for cell in own)}"
        elif len(rated) == 1:
            line = f"only one executor has a rate: {named[0]}"
        elif len(worse) == len(rated) - 1:
            line = f"prefer {named[0]}, to {' and '.join(worse)}"
        else:
            line = f"no clear difference between {' and '.join(name for name in named if name not in worse)}"
            if worse:
                line += f"; avoid {' and '.join(worse)}"
        excused = [
            f"{n} on the {cause}"
            for cause in ("brief", "harness")
            if (n := sum(getattr(cell, cause) for cell in own))
        ]
        if excused:
            line += f". Failures that no other executor would fix: {' and '.join(excused)}"
        yield f"{kind}: {line}."
