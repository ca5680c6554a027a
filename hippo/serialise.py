"""Turns a result into JSON."""

import dataclasses
import json
from functools import cache
from typing import Any

from hippo.safe_text import escape_json_for_terminal

OMIT_IF_EMPTY = {"json": "if any"}
"""As a field's metadata, it leaves the key out when it is empty. A hit's keys count against its budget."""


@cache
def _keys(kind: Any) -> list[tuple[str, bool]]:
    """Return the name of each field of a dataclass, and whether it is written even when it is empty."""
    return [(field.name, field.metadata != OMIT_IF_EMPTY) for field in dataclasses.fields(kind)]


def _fields(value: Any) -> dict[str, Any]:
    return {name: held for name, always in _keys(value.__class__) if (held := getattr(value, name)) or always}


def to_json(result: object) -> str:
    """Return a result as JSON, in which each dataclass is an object with the same keys."""
    return escape_json_for_terminal(json.dumps(result, default=_fields, ensure_ascii=False))
