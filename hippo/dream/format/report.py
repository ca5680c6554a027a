"""Defines the report file of one run: how it went, and what each pass has covered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hippo import config, files, header, times
from hippo.dream.format.fences import fence_code
from hippo.errors import Malformed

_MAX_LINES = 200
OPEN_RUN = "hippo/open-dream.json"
"""The file, in the clone's git folder, of a run that waits for an agent's reply."""
PRIVATE_ERROR = "the model failed on a prompt with a transcript's words, so what it said is not committed"


class PendingJob(NamedTuple):
    """Describes work that a run could not finish, for the next to take up."""

    note: str
    evidence: str
    """The ids of the evidence, separated by spaces."""


class PassCoverage(NamedTuple):
    """Records what one pass covered in a run, and what it left."""

    name: str
    """The name of the pass."""
    status: str
    """`ok` if the report's head stands for all the commits up to it. Otherwise only those in `done` are covered."""
    since: str
    done: frozenset[str] = frozenset()
    """The marks of the commits, session records, turns and pending jobs that it will not be given again."""
    left: tuple[PendingJob, ...] = ()


class Report(NamedTuple):
    """Holds the frontmatter of a run's report."""

    id: str
    command: str
    """`dream`; `tidy` where only passes that need no model were asked for; or `learn`, for better wording."""
    status: str
    at: str
    """When the run began, which is where its window ends."""
    by: str
    head: str
    """The commit of the default branch that it read."""
    error: str | None
    passes: tuple[PassCoverage, ...]
    calls: int = 0
    sent_bytes: int = 0
    """What the run cost. It is written for people, and not read back."""

    @property
    def path(self) -> str:
        """Return the report's path. Its name says all that the start hook needs, so that the hook opens no
        file.
        """
        moment = self.at.replace("-", "").replace(":", "")
        return f"{config.REPORTS_DIR}/{moment}-{self.command}-{self.status}-{self.id}.md"


def format_report(report: Report, sections: Mapping[str, Sequence[str]]) -> str:
    """Return a report as markdown, with at most `_MAX_LINES` lines in each section."""
    passes = [
        {**each._asdict(), "done": " ".join(sorted(each.done)), "left": [e._asdict() for e in each.left]}
        for each in report.passes
    ]
    blocks = [f"# Report of `hippo {report.command}`, {report.at[:10]}"]
    for heading, lines in sections.items():
        shown = list(lines[:_MAX_LINES])
        if len(lines) > _MAX_LINES:
            shown.append(f"and {len(lines) - _MAX_LINES:,} more")
        blocks += [f"## {heading}", fence_code("\n".join(shown)) if shown else "None."]
    keys = {**report._asdict(), "passes": [{key: v for key, v in each.items() if v} for each in passes]}
    return header.compose(keys, "\n\n".join(blocks))


def parse_report(text: str) -> Report:
    """Parse a report's frontmatter, raising Malformed if a required key is missing."""
    given = header.load(header.split(files.normalise_newlines(text)))

    def entries(keys: Mapping[str, object], key: str) -> list[dict[str, object]]:
        listed = keys.get(key)
        return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []

    def value(keys: Mapping[str, object], key: str, default: str | None = None) -> str:
        if not isinstance(found := keys.get(key) or default, str):
            raise Malformed(f"it has no {key}")
        return found

    def moment(keys: Mapping[str, object], key: str) -> str:
        return times.iso(times.parse_time(value(keys, key)), "milliseconds")

    return Report(
        value(given, "id"),
        value(given, "command", "dream"),
        value(given, "status"),
        moment(given, "at"),
        value(given, "by", "unknown"),
        value(given, "head", ""),
        value(given, "error", "") or None,
        tuple(
            PassCoverage(
                value(p, "name"),
                value(p, "status"),
                moment(p, "since"),
                frozenset(value(p, "done", "").split()),
                tuple(PendingJob(value(e, "note", ""), value(e, "evidence", "")) for e in entries(p, "left")),
            )
            for p in entries(given, "passes")
        ),
    )
