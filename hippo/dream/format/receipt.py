"""Defines the receipt file, which records one verdict on one change to one note and is never edited."""

import re
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from typing import Any

from hippo import config, files, times, yamltext
from hippo.errors import Malformed

CONFIRM, REJECT = "confirm", "reject"
BY_CODE, BY_PERSON = "code", "person"
SNAPSHOTS = "refs/hippo/snapshots/"
HELD_DIR = "hippo/held"
"""The folder, in the clone's git folder, for held changes and the unabridged `LAST_REPORT`."""
LAST_REPORT = "last-report.md"


class ReceiptKind(StrEnum):
    """Lists what a receipt can record."""

    REPLACE = "replace"
    APPEND = "append"
    CREATE = "create"
    RETIRE = "retire"
    CONFLICT = "conflict"
    """The note records that it contradicts the one in `evidence`."""
    REVERT = "revert"
    APPROVE = "approve"
    """A person has read the change that `of` names."""
    WITHDRAW = "withdraw"
    """The change that `of` names stopped fitting its note, and was left out."""
    MINE = "mine"
    """A run mined a lesson from each commit in `evidence`, into the folder that `note` names."""


@dataclass(frozen=True)
class Receipt:
    """Records one verdict on one change to one note."""

    id: str
    kind: str
    verdict: str
    note: str
    at: str
    by: str
    reviewer: str
    """`code`, `person`, or a persona and the program that played it."""
    pass_name: str | None = None
    of: str | None = None
    before: str | None = None
    after: str | None = None
    """`before` and `after` are hashes of the note's text, or None where the note is absent."""
    change: str | None = None
    """The fingerprint by which the same change is recognised when it is proposed again."""
    evidence: tuple[str, ...] = ()
    notes: str = ""
    contents: tuple[str, ...] = ()
    """Hashes of the note before and after that leave out its anchors, which move without a receipt."""

    @property
    def path(self) -> str:
        return f"{config.RECEIPTS_DIR}/{self.id}.yaml"

    @property
    def proposal_path(self) -> str:
        return f"{config.PROPOSALS_DIR}/{self.id}.md"

    @property
    def snapshot(self) -> str:
        """Return the name of the ref that holds the note as it was before the change."""
        return SNAPSHOTS + self.id

    @property
    def changes_note(self) -> bool:
        """Tell whether this is a confirmed edit, and not a rejection or a record of something else."""
        records = (ReceiptKind.APPROVE, ReceiptKind.WITHDRAW, ReceiptKind.MINE)
        return self.verdict == CONFIRM and self.kind not in records


def format_receipt(receipt: Receipt) -> str:
    """Return a receipt as YAML, leaving out empty fields."""
    keys = {key.removesuffix("_name"): value for key, value in asdict(receipt).items()}
    keys |= {"evidence": list(receipt.evidence), "contents": list(receipt.contents)}
    if receipt.changes_note:
        keys["snapshot"] = receipt.snapshot
    return yamltext.dump({key: value for key, value in keys.items() if value}) + "\n"


def parse_receipt(text: str) -> Receipt:
    """Parse a receipt's YAML, raising Malformed if a required field is missing or invalid."""
    given = yamltext.load(files.normalise_newlines(text))
    if not isinstance(given, dict):
        raise Malformed("it is not a set of `key: value` lines")
    texts = {field.name: given.get(field.name.removesuffix("_name")) for field in fields(Receipt)}
    values: dict[str, Any] = {key: value for key, value in texts.items() if isinstance(value, str) and value}
    for key in ("id", "kind", "verdict", "note", "at"):
        if key not in values:
            raise Malformed(f"it has no {key}")
    # The id becomes part of a path and of a ref.
    if not re.fullmatch("[0-9a-z][0-9a-z-]{0,63}", values["id"]):
        raise Malformed("its id is not letters, digits and hyphens")
    for key in ("evidence", "contents"):
        items = given[key] if isinstance(given.get(key), list) else []
        values[key] = tuple(item for item in items if isinstance(item, str))
    values["note"] = files.relative_path(values["note"])
    values["at"] = times.iso(times.parse_time(values["at"]), "milliseconds")
    return Receipt(**{"by": "unknown", "reviewer": "unknown", **values})
