"""Defines and validates the events about tasks, directives, delegations and reviews.

Typed commands, the clerk's replies and files that arrive by a pull all pass through `validate_event`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from hippo import files
from hippo.errors import Malformed
from hippo.ledger.format.events import Event, parse_event
from hippo.safe_text import one_line

State = TypeVar("State")

TASK, TASK_SET = "task", "task-set"
DIRECTIVE, WITHDRAWN = "directive", "directive-withdrawn"
DISPATCH, ENDED, OUTCOME = "dispatch", "dispatch-ended", "outcome"
REVIEW, REVIEW_STATUS = "review", "review-status"
FAMILIES = {
    TASK: (TASK, TASK_SET),
    DIRECTIVE: (DIRECTIVE, WITHDRAWN),
    DISPATCH: (DISPATCH, ENDED, OUTCOME),
    REVIEW: (REVIEW, REVIEW_STATUS),
}
FAMILY_OF = {kind: family for family, kinds in FAMILIES.items() for kind in kinds}

CLERK, EXECUTOR, WRAPPER = "clerk", "executor", "wrapper"
STATUSES = ("open", "active", "done", "dropped")
LIFETIMES = ("turn", "phase", "durable")
AUDIENCES = ("main", "executor", "all")
RESULTS = ("accepted", "revised", "refuted", "no-go", "lost")
CAUSES = ("work", "brief", "harness")
ADDRESSED = ("full", "partial", "none")
MAX_TEXT = 1000
_MAX_ID = 80
_MAX_LISTED = 100

_Parser = Callable[[Any], Any]


class Folded(NamedTuple, Generic[State]):
    """The states and problems that one subject's events give.

    A subject has several states where a merge brought two of one id, or a directive also has a proposal.
    """

    states: Sequence[State] = ()
    problems: Sequence[str] = ()


class Unknown(Malformed):
    """Raised for a missing or bad value in an event, with a hint for the user."""

    def __init__(self, problem: str, hint: str) -> None:
        super().__init__(problem)
        self.hint = hint


def _line(value: Any) -> str:
    from hippo.redact import redact_credentials

    if not isinstance(value, str):
        raise Unknown("is not one text", "give one line of text")
    if len(line := " ".join(value.split())) > MAX_TEXT:
        raise Unknown(
            f"is longer than {MAX_TEXT:,} characters", "shorten it, and put the rest in a note or a brief"
        )
    return one_line(redact_credentials(line).text, MAX_TEXT)


def _shaped(pattern: str, shape: str, *, lower: bool = False) -> _Parser:
    """Return a parser for a short text that matches `pattern`. `shape` describes it in errors."""

    def parse(value: Any) -> str:
        text = _line(value).lower() if lower else _line(value)
        if len(text) > _MAX_ID or not re.fullmatch(pattern, text, re.ASCII):
            raise Unknown(f"is {one_line(text, 100)!r}", f"give {shape}, in up to {_MAX_ID} characters")
        return text

    return parse


def _choice(choices: Sequence[str]) -> _Parser:
    def parse(value: Any) -> str:
        if (text := _line(value).lower()) not in choices:
            raise Unknown(f"is {one_line(text, 100)!r}", f"choose from {', '.join(choices)}")
        return text

    return parse


def _number(value: Any) -> int:
    if not re.fullmatch("[0-9]{1,15}", str(value)):
        raise Unknown(f"is {one_line(str(value), 100)}", "give a whole number, 0 or more")
    return int(value)


def _listed(item: _Parser) -> _Parser:
    """Return a parser for a list or a comma-separated string, which drops repeated items."""

    def parse(value: Any) -> list[str]:
        parts = [
            part for each in (value if isinstance(value, list | tuple) else [value]) for part in _split(each)
        ]
        if len(parts) > _MAX_LISTED:
            raise Unknown(f"has more than {_MAX_LISTED} items", "give fewer")
        return list(dict.fromkeys(map(item, parts)))

    return parse


def _split(value: Any) -> list[Any]:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else [value]


_task = _shaped(
    r"[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9._-]*", "a type and a slug in lower case, such as fix/refund-retry"
)
_name = _shaped(r"[A-Za-z0-9][\w./-]*", "letters, digits, dots and hyphens")
_sha = _shaped("[0-9a-f]{40}|[0-9a-f]{64}", "a whole commit id")
_SUBJECTS = {
    TASK: _task,
    DIRECTIVE: _shaped(
        "[a-z0-9]+(?:-[a-z0-9]+)*", "lower-case ASCII letters and digits, with hyphens between words"
    ),
    DISPATCH: _name,
    REVIEW: _name,
}
# A key that ends in ? is optional.
_KEYS: dict[str, Mapping[str, _Parser]] = {
    TASK: {"title": _line, "deps?": _listed(_task)},
    TASK_SET: {"title?": _line, "deps?": _listed(_task), "status?": _choice(STATUSES), "note?": _line},
    DIRECTIVE: {
        "text": _line,
        "lifetime": _choice(LIFETIMES),
        "audience?": _choice(AUDIENCES),
        "replaces?": _name,
    },
    WITHDRAWN: {"proposal?": _name},
    DISPATCH: {
        "kind": _shaped(r"[a-z0-9][\w./-]*", "a tag such as impl or bug-hunt", lower=True),
        "exec": _shaped(
            r"[\w.-]+/[!-.0-~]+(?:/[!-.0-~]+)+", "executor/model/effort, such as codex/gpt-5/high", lower=True
        ),
        "scope": _line,
        "task?": _task,
        "parent?": _name,
        "briefs?": _listed(_line),
    },
    ENDED: {"dispatch?": _name, "exit": _number, "seconds?": _number, "tokens?": _number},
    OUTCOME: {"dispatch?": _name, "result": _choice(RESULTS), "attr?": _choice(CAUSES), "note?": _line},
    REVIEW: {"base": _sha, "where": _line, "findings": _number},
    REVIEW_STATUS: {"review?": _name, "addressed": _choice(ADDRESSED), "commit?": _sha},
}


def _parsed(key: str, parse: _Parser, value: Any) -> Any:
    """Parse a value, naming its key in any error."""
    try:
        return parse(value)
    except Unknown as error:
        raise Unknown(f"its {key} {error}", error.hint) from None


def validate_event(event: Event) -> Event:
    """Return the event with each value checked and normalised. Raises InvalidValue for a bad one.

    Other types of event, and unknown keys, stay as they are.
    """
    if event.type not in _KEYS:
        return event
    data = dict(event.data)
    for key, parse in _KEYS[event.type].items():
        name, given = key.rstrip("?"), data.pop(key.rstrip("?"), None)
        blank = given is None or (isinstance(given, str) and not given.strip())
        if not blank:
            data[name] = _parsed(name, parse, given)
        elif name == key:
            raise Unknown(f"it has no {name}", "give one")
    subject = _parsed("id", _SUBJECTS[FAMILY_OF[event.type]], event.subject)
    return event._replace(subject=subject, by=one_line(event.by, 100), data=data)


def parse_shared_event(content: bytes | None) -> Event | None:
    """Return the event in a file from another branch if it is valid and about a task or a directive."""
    # Each such type starts with one of these words, which spares parsing most other files.
    if not content or not re.search(b"(?i)task|directive", content):
        return None
    try:
        event = validate_event(parse_event(files.decode(content)))
    except Malformed:
        return None
    return event if FAMILY_OF.get(event.type) in (TASK, DIRECTIVE) else None


def opening_events(events: Sequence[Event], kind: str, keys: Sequence[str]) -> list[Event]:
    """Return the events that start a subject, without those that repeat another's `keys`.

    What the clerk inferred gives way to what anyone else recorded.
    """
    found = [event for event in events if event.type == kind]
    distinct: dict[str, Event] = {}
    for event in [event for event in found if event.source != CLERK] or found[:1]:
        distinct.setdefault(repr([event.data.get(key) or None for key in keys]), event)
    return list(distinct.values())


def explicit_last(events: Sequence[Event], kind: str) -> list[Event]:
    """Return the events of one type with the clerk's first, so that an explicit value overrides them."""
    return sorted((event for event in events if event.type == kind), key=lambda event: event.source != CLERK)


def warn_of_duplicates(noun: str, events: Sequence[Event], key: str) -> list[str]:
    """Return a warning if there are several opening events for one id. `key` describes each."""
    each = " and ".join(f'"{one_line(event.text(key), 60)}" ({event.by}, {event.id})' for event in events[:3])
    return [f"a merge has given the {noun} id {events[0].subject} to {each}"] if len(events) > 1 else []
