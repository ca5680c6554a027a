"""Stores held changes: those made from a transcript, which stay in this clone until their owner approves.

Each is a file in the clone's git folder, and no git object, so no push can take it. It is never applied to
the notes that a model is shown either, so no other change can be built on it.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from hippo import files
from hippo.dream import edits
from hippo.dream.format.anchor_keys import carry_note_change
from hippo.dream.format.proposal import Citation, Proposal
from hippo.dream.format.receipt import (
    HELD_DIR,
    LAST_REPORT,
    Receipt,
    ReceiptKind,
    format_receipt,
    parse_receipt,
)
from hippo.dream.format.report import parse_report
from hippo.dream.proposed import ProposalRepeated
from hippo.errors import Malformed
from hippo.notes.format import patches
from hippo.notes.format.parse import parse_note
from hippo.notes.format.patches import Overlap
from hippo.store import Store


@dataclass(frozen=True)
class HeldChange:
    """Describes one held change, with the note's whole text before and after it."""

    receipt: Receipt
    before: str | None
    after: str
    reason: str
    evidence: tuple[Citation, ...]
    drawn_from: tuple[str, ...]
    """The ids of the private turns and sessions that a model was shown."""
    outcome: Receipt | None = None
    """Its owner's rejection, or its withdrawal."""

    @property
    def receipts(self) -> list[Receipt]:
        return [self.receipt, self.outcome] if self.outcome else [self.receipt]

    @property
    def is_pending(self) -> bool:
        """Tell whether the reviewer confirmed the change and it still waits for its owner."""
        return self.receipt.changes_note and not self.outcome

    @property
    def proposal(self) -> Proposal:
        return Proposal(patches.diff_texts(self.before or "", self.after), self.reason, self.evidence)

    def applied_to(self, current: str | None) -> str | None:
        """Return the note with this change made, or None if the change does not fit it."""
        if current == self.before:
            return self.after
        if current is None or self.before is None:
            return None
        try:
            # Two additions to the end of one note would overlap as patches.
            if self.receipt.kind == ReceiptKind.APPEND:
                changed = edits.append_to_note(
                    current, files.normalise_newlines(self.after.removeprefix(self.before))
                )
            else:
                changed = carry_note_change(self.before, self.after, current)
            parse_note(changed, self.receipt.note, self.receipt.note)
        except ProposalRepeated:
            return current
        except (Overlap, Malformed):
            return None
        return changed


def _serialised(change: HeldChange) -> bytes:
    outcome = format_receipt(change.outcome) if change.outcome else None
    return json.dumps(
        {**asdict(change), "receipt": format_receipt(change.receipt), "outcome": outcome}
    ).encode()


def _parsed(content: bytes) -> HeldChange:
    saved = json.loads(content)
    return HeldChange(
        parse_receipt(saved["receipt"]),
        saved["before"],
        saved["after"],
        saved["reason"],
        tuple(Citation(**cited) for cited in saved["evidence"]),
        tuple(saved["drawn_from"]),
        parse_receipt(saved["outcome"]) if saved["outcome"] else None,
    )


class HeldChanges:
    """Loads and saves one clone's held changes. A caller that may not see transcripts finds none."""

    def __init__(self, store: Store, committed: Iterable[str] = ()) -> None:
        """Load the held changes, except those whose ids are in `committed`.

        A kill just after an approval leaves the change both committed and held.
        """
        self._folder = store.repo.common_dir / HELD_DIR
        self._visible = store.access.private
        self.warnings: list[str] = []
        self.by_id: dict[str, HeldChange] = {}
        """Changes to this are written by `save`."""
        for path in sorted(self._folder.glob("*.json")) if self._visible else ():
            try:
                change = _parsed(path.read_bytes())
                self.by_id[change.receipt.id] = change
            except FileNotFoundError:
                continue
            except (ValueError, TypeError, KeyError, Malformed):
                self.warnings.append(f"{path} is damaged, and is skipped")
        self._saved = dict(self.by_id)
        for name in committed:
            self.by_id.pop(name, None)

    @property
    def receipts(self) -> list[Receipt]:
        return [receipt for change in self.by_id.values() for receipt in change.receipts]

    def pending(self) -> list[HeldChange]:
        """Return the changes that wait for a decision, oldest first."""
        waiting = [change for change in self.by_id.values() if change.is_pending]
        return sorted(waiting, key=lambda change: (change.receipt.at, change.receipt.id))

    @property
    def has_unsaved(self) -> bool:
        return self.by_id != self._saved

    def save(self) -> None:
        """Write the changes that are new or have been decided."""
        for name, change in self.by_id.items():
            if change != self._saved.get(name):
                files.write_bytes(self._folder / f"{name}.json", _serialised(change), private=True)
                self._saved[name] = change

    def delete_released(self) -> None:
        """Delete the files of the changes that have been taken out of `by_id`."""
        for name in self._saved.keys() - self.by_id.keys():
            (self._folder / f"{name}.json").unlink(missing_ok=True)
            del self._saved[name]

    def save_report(self, text: str) -> None:
        """Keep the whole text of a dream's report, in place of the last one's."""
        files.write_bytes(self._folder / LAST_REPORT, text.encode("utf-8", "replace"), private=True)

    def error_of(self, report_id: str) -> str | None:
        """Return a report's error in the model's own words, if this clone has kept them."""
        if not self._visible:
            return None
        try:
            report = parse_report(files.read_text(self._folder / LAST_REPORT))
        except (FileNotFoundError, Malformed):
            return None
        return report.error if report.id == report_id else None
