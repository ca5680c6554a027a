"""Reads receipts, proposals and reports out of commits."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from hippo import config, files
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.proposal import Proposal, parse_proposal
from hippo.dream.format.receipt import Receipt, parse_receipt
from hippo.dream.format.report import Report, parse_report
from hippo.errors import Malformed
from hippo.git import objects
from hippo.git.locate import Repo

Parsed = TypeVar("Parsed")

FOLDERS = (config.RECEIPTS_DIR, config.PROPOSALS_DIR, config.REPORTS_DIR)


def is_record(path: str) -> bool:
    """Tell whether a path is directly in the folder of receipts, proposals or reports."""
    return path.rpartition("/")[0] in FOLDERS


def is_receipt(path: str) -> bool:
    """Tell whether a path is that of a receipt."""
    return path.rpartition("/")[0] == config.RECEIPTS_DIR and path.endswith(".yaml")


class RecordReader:
    """Reads the records that any of several commits hold. Where two have the same path, the first wins."""

    def __init__(self, repo: Repo, commits: Iterable[str]) -> None:
        self._repo = repo
        self.blobs = dict(objects.folder_files(repo, reversed(list(commits)), FOLDERS))
        self.warnings: list[str] = []
        self._read: dict[str, bytes | None] = {}

    def prefetch(self, paths: Iterable[str]) -> None:
        """Read several records in one call to git, and cache them."""
        wanted = [path for path in paths if path in self.blobs and path not in self._read]
        self._read.update(
            zip(wanted, objects.read_blobs(self._repo, [self.blobs[p] for p in wanted]), strict=True)
        )

    def content(self, path: str) -> bytes | None:
        self.prefetch([path])
        return self._read.get(path)

    def _parsed(self, paths: Sequence[str], parse: Callable[[str], Parsed]) -> list[Parsed]:
        """Parse records, skipping each malformed one with a warning."""
        self.prefetch(paths)
        found = []
        for path in paths:
            try:
                found.append(parse(files.decode(self._read[path] or b"")))
            except Malformed as error:
                self.warnings.append(f"{path} is skipped: {error}")
        return found

    @cached_property
    def trail(self) -> ReceiptLog:
        return ReceiptLog(self._parsed(list(filter(is_receipt, self.blobs)), parse_receipt))

    @cached_property
    def reports(self) -> list[Report]:
        """Return the reports, oldest first."""
        paths = [
            path for path in self.blobs if path.startswith(f"{config.REPORTS_DIR}/") and path.endswith(".md")
        ]
        return sorted(self._parsed(paths, parse_report), key=lambda report: (report.at, report.id))

    def has(self, receipt: Receipt) -> bool:
        return receipt.path in self.blobs

    def proposal(self, receipt: Receipt) -> Proposal | None:
        """Return a receipt's proposal, or None if it is missing or malformed."""
        with suppress(KeyError, IndexError):
            return self._parsed([receipt.proposal_path], lambda text: parse_proposal(text, receipt))[0]
        return None
