"""Works out the state of each change from any set of receipts, given in any order."""

from collections import defaultdict
from collections.abc import Iterable

from hippo.dream.format.receipt import REJECT, Receipt, ReceiptKind
from hippo.errors import HippoError

# A chain of reverts that is longer than this can only be a loop that someone typed.
_MAX_CHAIN = 100


class ReceiptLog:
    """Indexes receipts, to tell whether each change was applied, rejected, reverted or withdrawn."""

    def __init__(self, receipts: Iterable[Receipt] = ()) -> None:
        self.by_id: dict[str, Receipt] = {}
        self._about: dict[tuple[str | None, str], list[Receipt]] = defaultdict(list)
        self._by_change: dict[str | None, list[Receipt]] = defaultdict(list)
        for receipt in receipts:
            self.add(receipt)

    def add(self, receipt: Receipt) -> None:
        """Add a receipt, unless another with its id is there already."""
        if self.by_id.setdefault(receipt.id, receipt) is receipt:
            self._about[receipt.of, receipt.kind].append(receipt)
            self._by_change[receipt.change].append(receipt)

    def in_order(self) -> list[Receipt]:
        """Return the receipts, oldest first."""
        return sorted(self.by_id.values(), key=lambda receipt: (receipt.at, receipt.id))

    def about(self, receipt: Receipt, kind: ReceiptKind) -> list[Receipt]:
        """Return the receipts of one kind that refer to this receipt."""
        return self._about.get((receipt.id, kind), [])

    def is_applied(self, receipt: Receipt) -> bool:
        """Tell whether a change was confirmed and not withdrawn. It may have been reverted since."""
        return receipt.changes_note and not self.about(receipt, ReceiptKind.WITHDRAW)

    def reverted_by(self, receipt: Receipt, depth: int = 0) -> Receipt | None:
        """Return the revert that undoes this change, unless that was itself reverted or withdrawn."""
        reverts = self.about(receipt, ReceiptKind.REVERT) if depth < _MAX_CHAIN else []
        return next((r for r in reverts if self.is_applied(r) and not self.reverted_by(r, depth + 1)), None)

    def is_in_effect(self, receipt: Receipt) -> bool:
        """Tell whether a change was applied and has not been reverted."""
        return self.is_applied(receipt) and not self.reverted_by(receipt)

    def state(self, receipt: Receipt) -> str:
        """Return `applied`, `rejected`, `reverted` or `withdrawn`, or `noted` for an approval or a
        withdrawal.
        """
        if not receipt.changes_note:
            return "rejected" if receipt.verdict == REJECT else "noted"
        if self.is_in_effect(receipt):
            return "applied"
        return "reverted" if self.is_applied(receipt) else "withdrawn"

    def refusal(self, change: str | None) -> Receipt | None:
        """Return the rejection or revert that keeps this change from being made again.

        A revert counts even where it found nothing to undo.
        """
        alike = self._by_change.get(change, []) if change else []
        refusals = (
            r
            for r in alike
            if r.verdict == REJECT or (r.kind == ReceiptKind.REVERT and not self.reverted_by(r))
        )
        return next(refusals, None)

    def find_same_change(self, change: str | None, evidence: Iterable[str]) -> Receipt | None:
        """Return the receipt by which this change was already made on this evidence.

        With new evidence it is no duplicate, since the facts may have gone and come back.
        """
        alike = self._by_change.get(change, []) if change else []
        standing = (r for r in alike if r.kind != ReceiptKind.REVERT and self.is_in_effect(r))
        return next((r for r in standing if set(evidence) <= set(r.evidence)), None)

    def fitting(self, typed: str) -> list[Receipt]:
        """Return the receipts that an id, a start of one, or the path of a receipt or a proposal names."""
        name = typed.strip().replace("\\", "/").rpartition("/")[2].partition(".")[0].lower()
        if name in self.by_id:
            return [self.by_id[name]]
        return [
            r for r in self.in_order() if name and r.id.startswith(name) and r.kind != ReceiptKind.WITHDRAW
        ]

    def find(self, typed: str) -> Receipt:
        """Return the one receipt that `fitting` gives, or raise an error."""
        found = self.fitting(typed)
        if not found:
            raise HippoError(
                f"no receipt has the id {typed!r}",
                "`hippo review` lists the waiting ones, `hippo show note PATH` a note's, and `hippo sync` fetches the team's",
            )
        if len(found) > 1:
            choices = ", ".join(receipt.id for receipt in found[:5])
            raise HippoError(
                f"{typed!r} is ambiguous: it fits {len(found)} receipts", f"give more of the id: {choices}"
            )
        return found[0]
