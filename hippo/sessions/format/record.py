"""Defines the session record: what one period of an agent's work touched, and its handoff."""

import re
from typing import Any, NamedTuple

from hippo import files, times
from hippo.errors import Malformed
from hippo.redact import redact_conversation, redact_credentials
from hippo.safe_text import one_line, shorten, slugify

LOCAL_DIR = "hippo/sessions/records"
"""Holds the records, and the words of records, that never leave this clone."""
WAITING_DIR = "hippo/sessions/waiting"
"""Holds what the team may see of automatic records, until `hippo commit` publishes it."""
DRAFTS_DIR = "hippo/lessons"
"""Holds the rules that were drafted from sessions. Like the other two, it is in the git common folder."""
MAX_HANDOFF = 4000
MAX_LINE = 300
MAX_LISTED = 100
_LISTS = ("change", "derived", "commits", "files", "notes", "recalled")


class Record(NamedTuple):
    """Describes a session's work from its start, or from its previous record, to `ended`."""

    id: str
    session: str
    agent: str
    started: str
    ended: str
    """An ISO time to the millisecond, so that text order is time order."""
    by: str | None = None
    branch: str | None = None
    head: str | None = None
    """The commit at which it ended, where that was on no branch."""
    change: tuple[str, ...] = ()
    """The marks by which `head` is known after it has been rewritten."""
    outcome: str = "unspecified"
    """`notes`, `handoff` or `no-change` if the session declared one."""
    source: str = "cli"
    """What wrote it: `cli`, `hook` or `ingest`."""
    task: str | None = None
    no_change: str | None = None
    derived: tuple[str, ...] = ()
    """Which of `task` and `handoff` are words taken from the transcript."""
    turns: int = 0
    """How many of the session's turns this record and those before it cover."""
    commits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    recalled: tuple[str, ...] = ()
    handoff: str = ""

    @property
    def name(self) -> str:
        """Return the record's path inside a folder of records."""
        return f"{self.ended[:4]}/{self.ended[5:7]}/{self.ended[:10]}-{slugify(self.agent)}-{self.id}.md"

    @property
    def has_changes(self) -> bool:
        """Return whether the session made a commit, or touched a file or a note."""
        return bool(self.commits or self.files or self.notes)

    def without_derived(self) -> "Record":
        """Return a copy without the task or handoff that was taken from the transcript."""
        task = None if "task" in self.derived else self.task
        return self._replace(task=task, handoff="" if "handoff" in self.derived else self.handoff, derived=())


def format_record(record: Record) -> str:
    """Render a record as the text of its file: a YAML header, and the handoff as the body."""
    from hippo import header

    # Indent quoted conflict markers, so that they are not taken for an unresolved merge.
    handoff = re.sub(r"(?m)^(?=[<>]{7} )", " ", record.handoff)
    keys = {
        key: list(value) if isinstance(value, tuple) else value for key, value in record._asdict().items()
    }
    return header.compose({**keys, "handoff": None}, handoff)


def parse_record(text: str) -> Record:
    """Parse a record's file, or raise Malformed.

    The repository is untrusted, so each text is limited in length and has any credential redacted.
    """
    from hippo import header

    text = files.normalise_newlines(text)
    if re.search(r"(?ms)^<{7} .*^>{7} ", text):
        raise Malformed("it holds the markers of an unresolved merge conflict")
    parts = header.split(text)
    given = header.load(parts)
    values: dict[str, Any] = {}
    for key, value in given.items():
        if key in _LISTS:
            listed = value.split(",") if isinstance(value, str) else value
            values[key] = tuple(_line(item) for item in listed if isinstance(item, str) and item.strip())[
                :MAX_LISTED
            ]
        elif key in Record._fields and isinstance(value, str) and value.strip():
            values[key] = _line(value)
    for key in ("id", "session", "agent", "ended"):
        if key not in values:
            raise Malformed(f"it has no {key}")
    for key in ("started", "ended"):
        values[key] = times.iso(times.parse_time(values.get(key, values["ended"])), "milliseconds")
    values["turns"] = int(values["turns"]) if re.fullmatch("[0-9]{1,9}", values.get("turns", "")) else 0
    values["handoff"] = shorten(redact_credentials(parts.body.strip()).text, MAX_HANDOFF)
    for key in {"task", "handoff"}.intersection(values.get("derived", ()), values):
        values[key] = redact_conversation(values[key])
    return Record(**values)


def _line(text: str) -> str:
    return one_line(redact_credentials(text).text, MAX_LINE)
