"""The one way a result becomes JSON."""

import dataclasses
import json
from typing import Any

from hippo.plain import inert_json


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def to_json(result: object) -> str:
    """A dataclass becomes an object with the same keys."""
    return inert_json(json.dumps(result, default=_fields, ensure_ascii=False))
