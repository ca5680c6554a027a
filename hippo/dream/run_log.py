"""Collects the log of a dream run, and commits it as the run's report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hippo.dream.branch import NAME
from hippo.dream.format.receipt import Receipt
from hippo.dream.format.report import PRIVATE_ERROR, PassCoverage, Report, format_report
from hippo.dream.workspace import DreamWorkspace
from hippo.model import ModelError
from hippo.safe_text import escape_for_terminal, one_line

ERRORS, INPUTS, OMISSIONS = "Errors", "Inputs", "Omissions"
PROPOSALS, FAILURES, VERDICTS = "Proposals", "Validation failures", "Verdicts"
OK, FAILED = "ok", "failed"
_PRIVATE_LINE = "what the model made of a transcript's words is not committed"


class PrivateModelError(ModelError):
    """Signals a failure on a prompt that held a transcript's words, which the message may repeat."""


@dataclass(frozen=True)
class DreamResult:
    """Describes the outcome of a dream run."""

    status: str
    branch: str
    receipts: tuple[Receipt, ...]
    error: str | None
    report: str
    """The report's path on the branch."""
    text: str
    """The report's text, including the lines that draw on a transcript, which the committed one lacks."""
    calls: int
    failures: tuple[str, ...]
    """The proposals that code refused."""
    omissions: tuple[str, ...]
    drafts: int
    """The number of new drafts in the inbox of `hippo lessons`."""
    dry_run: bool
    warnings: tuple[str, ...]
    held: tuple[str, ...] = ()
    """The ids of those receipts that draw on a transcript, and so stay in this clone."""
    sent_bytes: int = 0
    """The size of all the prompts."""
    left: int = 0
    """The number of jobs that the next run takes up."""
    mined: int = 0
    """The number of lessons that were mined."""
    anchored: int = 0
    """The number of notes whose anchors alone were updated."""


def _sections() -> dict[str, list[str]]:
    return {name: [] for name in (ERRORS, INPUTS, OMISSIONS, PROPOSALS, FAILURES)}


@dataclass
class LogEntries:
    """Holds a run's cost, and its report's lines in two versions: the whole one, and the one that may be committed."""

    lines: dict[str, list[str]] = field(default_factory=_sections)
    committed: dict[str, list[str]] = field(default_factory=_sections)
    calls: int = 0
    sent_bytes: int = 0


def _text(report: Report, lines: Mapping[str, Sequence[str]], receipts: Iterable[Receipt]) -> str:
    sections = {name: each for name, each in lines.items() if each or name != ERRORS}
    verdicts = [f"{r.pass_name}: {r.id} {r.verdict} {r.kind} {r.note}" for r in receipts]
    error = next(iter(lines[ERRORS]), None)
    return format_report(report._replace(error=error), {**sections, VERDICTS: verdicts})


class RunLog:
    """Collects what a run's report says."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self.entries = LogEntries()
        self.covered: list[PassCoverage] = []

    @property
    def lines(self) -> dict[str, list[str]]:
        return self.entries.lines

    def spend(self, sent_bytes: int) -> None:
        """Count one call to a model, with a prompt of this size."""
        self.entries.calls += 1
        self.entries.sent_bytes += sent_bytes

    def add(self, section: str, pass_name: str, text: str, *, private: bool = False) -> None:
        """Add a line to the report. A `private` one, from a model that was shown a transcript, is not committed."""
        line = escape_for_terminal(one_line(self._clean(text), 500))
        stand_in = PRIVATE_ERROR if section == ERRORS else _PRIVATE_LINE
        for lines, entry in ((self.lines, line), (self.entries.committed, stand_in if private else line)):
            lines[section] = list(dict.fromkeys([*lines[section], f"{pass_name}: {entry}"]))

    def add_error(self, pass_name: str, error: ModelError) -> None:
        self.add(ERRORS, pass_name, error.message, private=isinstance(error, PrivateModelError))

    @property
    def error(self) -> str | None:
        """Return the run's first error, if it had any."""
        return next(iter(self.lines[ERRORS]), None)

    def close(self, workspace: DreamWorkspace, report: Report) -> DreamResult:
        """Fill in the report, commit it and return the run's result. Only then does the window count as covered."""
        status, calls, sent_bytes = FAILED if self.error else OK, self.entries.calls, self.entries.sent_bytes
        report = report._replace(
            status=status, passes=tuple(self.covered), calls=calls, sent_bytes=sent_bytes
        )
        held = tuple(receipt.id for receipt in workspace.written if receipt.id in workspace.held.by_id)
        text = _text(report, self.lines, workspace.written)
        committed = _text(report, self.entries.committed, (r for r in workspace.written if r.id not in held))
        if text != committed and not workspace.dry_run:
            workspace.held.save_report(text)
        workspace.commit(
            {report.path: committed}, f"hippo: report of {report.command} on {report.at[:10]}, {status}"
        )
        workspace.publish()
        return DreamResult(
            status=status,
            branch=NAME,
            receipts=tuple(workspace.written),
            error=self.error,
            report=report.path,
            text=text,
            calls=calls,
            failures=tuple(self.lines[FAILURES]),
            omissions=tuple(self.lines[OMISSIONS]),
            drafts=0,
            dry_run=workspace.dry_run,
            warnings=tuple(dict.fromkeys(workspace.warnings)),
            held=held,
            sent_bytes=sent_bytes,
        )
