"""Folds estimates and their actual values, and computes base rates from them."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from hippo.ledger.format.events import Event, fold
from hippo.redact import redact_credentials

PREDICTED, CLOSED = "prediction", "prediction-closed"
TYPES = (PREDICTED, CLOSED)
# Within these, no ratio or sum can overflow.
SMALLEST, LARGEST = 1e-9, 1e15


@dataclass(frozen=True)
class Prediction:
    """An estimate, with its actual value once it is closed."""

    id: str
    class_tag: str
    text: str
    estimate: float
    unit: str | None
    at: str
    by: str
    actual: float | None = None


@dataclass(frozen=True)
class BaseRate:
    """A summary of how the estimates of one class compared with their actual values."""

    class_tag: str
    count: int
    """The number of closed predictions."""
    open: int
    unit: str | None
    mean_ratio: float | None
    median_ratio: float | None
    """Both ratios are of the actual value to the estimate."""
    mean_absolute_error: float | None
    warnings: tuple[str, ...]


def _number(text: str) -> float | None:
    with suppress(ValueError):
        value = float(text)
        return value if math.isfinite(value) and 0 <= value <= LARGEST else None
    return None


def _predicted(before: Prediction | None, event: Event) -> Prediction | None:
    if before or (estimate := _number(event.text("estimate"))) is None or estimate < SMALLEST:
        return before
    text = redact_credentials(event.text("text")).text
    fields = (event.text("class"), text, estimate, event.text("unit") or None)
    return Prediction(event.subject, *fields, event.at, event.by)


def _closed(before: Prediction | None, event: Event) -> Prediction | None:
    actual = _number(event.text("actual"))
    return replace(before, actual=actual) if before and actual is not None else before


def fold_predictions(events: Iterable[Event]) -> list[Prediction]:
    """Return the predictions, oldest first. One that is closed twice has the later value."""
    return sorted(fold(events, {PREDICTED: _predicted, CLOSED: _closed}).values(), key=lambda p: (p.at, p.id))


def base_rate(class_tag: str, among: Sequence[Prediction]) -> BaseRate:
    """Compute the base rate of one class.

    A ratio has no unit, but errors in different units cannot be averaged, so mixed units give no mean error.
    """
    name = class_tag.strip().casefold()
    own = [each for each in among if each.class_tag == name]
    closed = [(each.estimate, each.actual) for each in own if each.actual is not None]
    units = sorted({each.unit for each in own if each.unit})
    ratios = [actual / estimate for estimate, actual in closed]
    errors = [abs(actual - estimate) for estimate, actual in closed if len(units) < 2]
    warnings = []
    if len(units) > 1:
        warnings.append(f"{name} has estimates in {' and '.join(units)}, so it has no mean error")
    if among and not own:
        others = ", ".join(sorted({each.class_tag for each in among})[:20])
        warnings.append(f"no prediction has the class {name!r}; there are {others}")
    import statistics

    return BaseRate(
        name,
        len(closed),
        len(own) - len(closed),
        units[0] if len(units) == 1 else None,
        round(statistics.fmean(ratios), 4) if ratios else None,
        round(statistics.median(ratios), 4) if ratios else None,
        round(statistics.fmean(errors), 4) if errors else None,
        tuple(warnings),
    )
