"""Times as hippo stores them (ISO 8601, UTC) and as people type them."""

import re
from datetime import UTC, datetime, timedelta

from hippo.errors import HippoError, Malformed

_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


def now() -> datetime:
    """Return the current time in UTC."""
    return datetime.now(UTC)


def iso(time: datetime, precision: str = "seconds") -> str:
    """Format a time as hippo stores it: ISO 8601 in UTC, ending in Z."""
    return time.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def iso_from_epoch(seconds: float) -> str:
    """Format seconds since 1970 as hippo stores a time."""
    # git accepts commit dates that no calendar has.
    return iso(datetime.fromtimestamp(min(max(seconds, 0), 32_000_000_000), UTC))


def parse_time(text: str) -> datetime:
    """Parse a date or time that starts with its year. One with no zone is UTC."""
    typed = re.sub(
        r"^(?!\d{4}-\d\d-\d\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)",
        lambda match: f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}",
        text.strip().upper(),
    )
    try:
        time = datetime.fromisoformat(typed)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Malformed(f"{text!r} is not a date in the form YYYY-MM-DD") from None


def days_before(time: datetime, days: float) -> datetime:
    """Return the time so many days earlier, but never one before 1970."""
    return time - timedelta(days=min(days, time.timestamp() / 86400))


def parse_since(text: str, today: datetime) -> datetime:
    """Parse a date, or an age such as `30d` or `2 weeks ago`, as a time."""
    pattern = r"(\d{1,9})\s*(h|d|w|m|y|(?:hour|day|week|month|year)s?)(?:\s+ago)?"
    if age := re.fullmatch(pattern, text.strip().lower()):
        return days_before(today, int(age[1]) * _DAYS[age[2][0]])
    try:
        return parse_time(text)
    except Malformed as error:
        raise HippoError(str(error), "give a date such as 2026-01-31, or an age such as 30d") from None
