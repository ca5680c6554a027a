"""What a run has to say for itself, and the report that it becomes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from hippo import times
from hippo.dream import words
from hippo.dream.branch import NAME
from hippo.dream.desk import Desk
from hippo.notes.note import new_id
from hippo.plain import inert, one_line
from hippo.trail.receipt import Receipt
from hippo.trail.report import Coverage, Report, report_text

ERRORS, INPUTS, OMISSIONS = "Errors", "Inputs", "Omissions"
PROPOSALS, FAILURES, VERDICTS = "Proposals", "Validation failures", "Verdicts"
OK, FAILED = "ok", "failed"


@dataclass(frozen=True)
class Dreamed:
    status: str
    branch: str
    receipts: tuple[Receipt, ...]
    error: str | None
    report: str
    """Its path on the branch."""
    text: str
    calls: int
    failures: tuple[str, ...]
    """The proposals that code refused."""
    omissions: tuple[str, ...]
    drafts: int
    """New in the inbox of `hippo lessons`."""
    dry_run: bool
    warnings: tuple[str, ...]


class Log:
    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self.lines: dict[str, list[str]] = {
            name: [] for name in (ERRORS, INPUTS, OMISSIONS, PROPOSALS, FAILURES)
        }
        self.covered: list[Coverage] = []

    def add(self, section: str, pass_name: str, text: str, private: Iterable[str] = ()) -> None:
        """`text` may hold a model's words, and through them those of the `private` passages."""
        line = inert(one_line(words.without_quotes(self._clean(text), private), 500))
        self.lines[section] = list(dict.fromkeys([*self.lines[section], f"{pass_name}: {line}"]))

    @property
    def error(self) -> str | None:
        return next(iter(self.lines[ERRORS]), None)

    def close(self, desk: Desk, command: str, now: datetime, calls: int, drafts: int = 0) -> Dreamed:
        """Commits the report, which is what makes the window count as covered."""
        status, at = FAILED if self.error else OK, times.iso(now, "milliseconds")
        report = Report(new_id(), command, status, at, desk.by, desk.base, self.error, tuple(self.covered))
        verdicts = [f"{r.pass_name}: {r.id} {r.verdict} {r.kind} {r.note}" for r in desk.written]
        sections = {name: lines for name, lines in self.lines.items() if lines or name != ERRORS}
        text = report_text(report, {**sections, VERDICTS: verdicts})
        desk.commit({report.path: text}, f"hippo: report of {command} on {at[:10]}, {status}")
        desk.publish()
        lists = (tuple(self.lines[FAILURES]), tuple(self.lines[OMISSIONS]))
        facts = (tuple(desk.written), self.error, report.path, text, calls, *lists, drafts)
        return Dreamed(status, NAME, *facts, desk.dry_run, tuple(dict.fromkeys(desk.warnings)))
