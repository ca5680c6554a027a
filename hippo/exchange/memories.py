"""Reads the JSON export and the markdown mirror of the npm package hippo-memory."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hippo import files, header, times
from hippo.errors import Malformed
from hippo.exchange.entry import Entry, Reading, Skipped
from hippo.ledger.strength import Standing
from hippo.notes.parse import items
from hippo.plain import one_line
from hippo.store import DEFAULT_TENANT

LAYERS = ("episodic", "semantic", "buffer", "trace")
_PRIVATE = re.compile(r"(?i)(?:^|:)(?:private|personal)(?::|$)|^unknown:legacy$")
# Without it, a copy that was consolidated from a memory is that memory's twin.
_BANNER = re.compile(r"\A\[Consolidated [^\]\n]*\]\s+")


def _text(memory: Mapping[str, Any], key: str) -> str:
    value = memory.get(key)
    if isinstance(value, list | dict):
        raise Malformed(f"its {key} is not one value")
    return "" if value in (None, "null") else str(value).strip()


def _time(memory: Mapping[str, Any], key: str) -> str:
    return times.iso(times.parse_time(text)) if (text := _text(memory, key)) else ""


def _count(memory: Mapping[str, Any], key: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,6})(?:\.0*)?", _text(memory, key) or "0")):
        raise Malformed(f"its {key} is not a count")
    return int(match[1])


def _entry(memory: Any, source: str, tenant: str) -> Entry:
    if (
        not isinstance(memory, dict)
        or not isinstance(content := memory.get("content"), str)
        or not content.strip()
    ):
        raise Malformed("it has no content")
    if (
        theirs := _text(memory, "tenantId")
        or _text(memory, "tenantid")
        or _text(memory, "tenant_id")
        or DEFAULT_TENANT
    ) not in (
        tenant,
        DEFAULT_TENANT,
    ):
        raise Malformed(f"it is of the tenant {theirs}; import it with HIPPO_TENANT set to that")
    tags, scope = [str(tag) for tag in items(memory.get("tags") or [])], _text(memory, "scope")
    body, successor, kind = (
        files.lf(content).strip("\n").rstrip(),
        _text(memory, "superseded_by"),
        _text(memory, "kind"),
    )
    body = _BANNER.sub("", body) or body
    keys = {
        "id": _text(memory, "id") or f"i{files.stored_hash(body)[7:16]}",
        "status": "superseded" if successor or kind == "superseded" else "retired" * (kind == "archived"),
        "superseded_by": successor,
        "type": "error" * ("error" in tags),
        "tags": tags,
        # Its command line stores --scope as a tag.
        "scope": scope or next((tag[6:] for tag in tags if tag.startswith("scope:")), None),
        "pinned": _text(memory, "pinned").lower() in ("true", "1"),
        "created": _time(memory, "created"),
    }
    used = _time(memory, "last_retrieved")
    ratings = (_count(memory, "outcome_positive"), _count(memory, "outcome_negative"))
    private = _PRIVATE.search(str(keys["scope"] or "")) or "private" in tags or theirs != DEFAULT_TENANT
    return Entry(
        source,
        header.compose(keys, body),
        None,
        bool(private),
        Standing(used * (used != keys["created"]), *ratings),
    )


def from_export(memories: Sequence[Any], tenant: str) -> Reading:
    reading = Reading("hippo-memory")
    for number, memory in enumerate(memories, 1):
        source = (
            one_line(str(memory.get("id") or "") if isinstance(memory, dict) else "", 80) or f"entry {number}"
        )
        try:
            reading.entries.append(_entry(memory, source, tenant))
        except Malformed as error:
            reading.skipped.append(Skipped(source, str(error)))
    listed = [memory for memory in memories if isinstance(memory, dict)]
    # What was drawn from a private memory is private. It comes after its parents.
    private = {entry.source for entry in reading.entries if entry.personal}
    for memory in listed:
        parents = [*items(memory.get("parents") or []), memory.get("extracted_from")]
        private |= {str(memory.get("id"))} if private.intersection(map(str, parents)) else set()
    reading.entries = [entry._replace(personal=entry.source in private) for entry in reading.entries]
    if len(projects := sorted({str(m["origin_project"]) for m in listed if m.get("origin_project")})) > 1:
        reading.warnings.append(
            f"these memories are from several projects ({one_line(', '.join(projects))}); --personal keeps them from the team"
        )
    return reading


def is_memory(text: str) -> bool:
    """Whether a markdown file is one of a mirror's."""
    keys = header.split(files.lf(text)).header
    return all(re.search(rf"(?m)^{key}:", keys) for key in ("id", "layer", "last_retrieved"))


def from_mirror_file(text: str, source: str, tenant: str) -> Entry:
    parts = header.split(files.lf(text))
    return _entry({**header.load(parts), "content": parts.body}, source, tenant)


def is_mirror(folder: Path) -> bool:
    return any((folder / name).is_dir() for name in LAYERS[:2])
