"""Writes every change to a note: a snapshot, then one commit with the change, proposal and receipt."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hippo import files, header, times
from hippo.dream.branch import BASE_TRAILER, SCREENED_TRAILER
from hippo.dream.format.anchor_keys import content_hash
from hippo.dream.format.proposal import Citation, Proposal, format_proposal
from hippo.dream.format.receipt import CONFIRM, Receipt, ReceiptKind, format_receipt
from hippo.git import refs
from hippo.git.builder import CommitBuilder
from hippo.git.commit import require_identity
from hippo.index.commit_index import OWN_TRAILER
from hippo.notes.commit import refuse_credentials
from hippo.notes.format import patches
from hippo.notes.format.note import new_id
from hippo.safe_text import one_line


class PlannedChange(NamedTuple):
    """Describes a change to one note that is ready to be written."""

    kind: ReceiptKind
    path: str
    before: str | None
    after: str | None
    """The note exactly as saved; None where there is none."""
    key: str | None
    pass_name: str | None = None
    reason: str = ""
    evidence: tuple[Citation, ...] = ()
    of: str | None = None
    drawn_from: tuple[str, ...] = ()
    """The ids of the private passages that the proposer or the reviewer was shown. With any, the change is held."""


class ChangeVerdict(NamedTuple):
    """Holds a decision to confirm or reject a change, and who made it."""

    verdict: str
    reviewer: str
    notes: str = ""


def change_key(note_id: str, before: str, after: str) -> str:
    """Return a fingerprint of a change that ignores the text around it, its case and most punctuation."""
    removed, added = (
        re.findall(r"\w+|[-+<>=!*/]", " ".join(side).casefold())
        for side in patches.sentence_difference(before, after)
    )
    return files.fingerprint("change", "\n".join([note_id, " ".join(removed), " ".join(added)]))


def lesson_key(text: str) -> str:
    """Return a fingerprint of a mined lesson that is the same in every clone that mines it."""
    return change_key("", "", header.split(text).body)


class ChangeWriter:
    """Adds commits to `tip`. No ref names them until the caller saves the snapshots and moves a branch."""

    def __init__(self, builder: CommitBuilder, base: str, tip: str) -> None:
        self.builder, self.base, self.tip = builder, base, tip
        self.by = require_identity(builder.repo) or "unknown"
        self.snapshots: dict[str, str] = {}

    def commit(
        self,
        contents: Mapping[str, str | None],
        subject: str,
        body: Sequence[str] = (),
        trailers: Sequence[str] = (),
    ) -> None:
        """Add a commit with these files and hippo's trailers, refusing credentials. None deletes a file."""
        encoded = {path: None if text is None else text.encode() for path, text in contents.items()}
        refuse_credentials(list(encoded), list(encoded.values()))
        footer = [*trailers, f"{BASE_TRAILER}: {self.base}", SCREENED_TRAILER, OWN_TRAILER]
        message = "\n\n".join("\n".join(lines) for lines in ([one_line(subject)], body, footer) if lines)
        self.tip = self.builder.commit(self.tip, encoded, message)

    def receipt(
        self, change: PlannedChange, verdict: ChangeVerdict, receipt_id: str | None = None
    ) -> Receipt:
        """Return the receipt for a verdict on a change, without writing it."""
        before, after = (
            None if text is None else files.stored_hash(text) for text in (change.before, change.after)
        )
        texts = (change.before, change.after) if verdict.verdict == CONFIRM else ()
        return Receipt(
            receipt_id or new_id(),
            change.kind.value,
            verdict.verdict,
            change.path,
            times.iso(times.now(), "milliseconds"),
            self.by,
            verdict.reviewer,
            change.pass_name,
            change.of,
            before,
            after if verdict.verdict == CONFIRM else before,
            change.key,
            tuple(cited.id for cited in change.evidence),
            verdict.notes,
            tuple(filter(None, (content_hash(text) for text in texts if text is not None))),
        )

    def write(self, change: PlannedChange, verdict: ChangeVerdict, receipt_id: str | None = None) -> Receipt:
        """Commit a change's receipt and proposal. If it is confirmed, also snapshot and change the note."""
        receipt = self.receipt(change, verdict, receipt_id)
        diff = patches.diff_texts(change.before or "", change.after or "")
        proposal = Proposal(diff, change.reason, change.evidence)
        contents: dict[str, str | None] = {receipt.path: format_receipt(receipt)}
        contents[receipt.proposal_path] = format_proposal(proposal, receipt)
        if receipt.changes_note:
            kept = {} if change.before is None else {change.path: change.before.encode()}
            refuse_credentials(list(kept), list(kept.values()))
            message = f"hippo: snapshot for {receipt.id}\n\n{OWN_TRAILER}"
            self.snapshots[receipt.snapshot] = self.builder.commit(None, kept, message)
            contents[change.path] = change.after
        verb = change.kind.value if receipt.changes_note else f"reject {change.kind.value}"
        self.commit(contents, f"hippo: {verb} {change.path} ({receipt.id})")
        return receipt

    def keep_snapshots(self) -> None:
        """Create the refs for the snapshots made so far."""
        refs.move_ref(
            self.builder.repo, {ref: (None, sha) for ref, sha in self.snapshots.items()}, "hippo: snapshot"
        )
        self.snapshots.clear()
