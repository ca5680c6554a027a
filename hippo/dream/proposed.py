"""Parses one item of a proposer's reply, with the checks that do not depend on the notes."""

import re
from typing import Any, NamedTuple

from hippo import files, model
from hippo.dream.format.receipt import ReceiptKind
from hippo.redact import find_credentials
from hippo.safe_text import find_hidden_character, shorten

MAX_NEW_BYTES = 8192
MAX_EVIDENCE = 8
_KINDS = (
    ReceiptKind.REPLACE,
    ReceiptKind.APPEND,
    ReceiptKind.CREATE,
    ReceiptKind.RETIRE,
    ReceiptKind.CONFLICT,
)
_MAX_REASON = 1000


class ProposalRefused(Exception):
    """Signals that a proposal breaks a rule. The message says which."""


class ProposalRepeated(ProposalRefused):
    """Signals that a proposal was made or refused before."""


class ProposedChange(NamedTuple):
    """Holds one well-formed item of a proposer's reply."""

    note: str
    kind: ReceiptKind
    old: str
    new: str
    evidence: tuple[str, ...]
    reason: str


def parse_proposed(item: Any) -> ProposedChange:
    """Parse an item of the reply, raising ProposalRefused if it is malformed, too large or unsafe."""
    if not isinstance(item, dict):
        raise ProposalRefused("it is not an object")
    texts = {
        key: "" if item.get(key) is None else item[key] for key in ("note", "kind", "old", "new", "reason")
    }
    if wrong := [key for key, value in texts.items() if not isinstance(value, str)]:
        raise ProposalRefused(f"its {wrong[0]} is not text")
    if texts["kind"] not in _KINDS:
        raise ProposalRefused(f"its kind is not one of {', '.join(_KINDS)}")
    cited = item.get("evidence")
    if not isinstance(cited, list) or not cited or not all(isinstance(each, str) for each in cited):
        raise ProposalRefused("it cites no evidence, as a list of ids")
    if len(set(cited)) > MAX_EVIDENCE:
        raise ProposalRefused(f"it cites more than {MAX_EVIDENCE} pieces of evidence")
    if texts["kind"] == ReceiptKind.REPLACE and item.get("new") is None:
        raise ProposalRefused("it has no new text; to delete, that is an empty one")
    old, new = (model.restore_brackets(files.normalise_newlines(texts[key])) for key in ("old", "new"))
    if len(new.encode("utf-8", "replace")) > MAX_NEW_BYTES:
        raise ProposalRefused(f"its new text is over {MAX_NEW_BYTES:,} bytes")
    if find_hidden_character(" ".join([new, texts["note"], *cited])) is not None:
        raise ProposalRefused("it holds control or invisible characters")
    if model.has_marker(new) or re.search(r"(?m)^[<>]{7} ", new):
        raise ProposalRefused("its new text holds a quotation marker or a conflict marker")
    written = "\n".join([new, texts["note"], texts["reason"][: 10 * _MAX_REASON]])
    if found := find_credentials(written, waivers=False):
        raise ProposalRefused(f"it holds a credential ({found[0][1]})")
    reason = shorten(texts["reason"].encode("utf-8", "replace").decode().strip(), _MAX_REASON)
    return ProposedChange(
        texts["note"],
        ReceiptKind(texts["kind"]),
        old,
        new,
        tuple(dict.fromkeys(c.strip() for c in cited)),
        reason,
    )
