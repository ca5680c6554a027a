"""Rebases the dream branch's commits onto another base, applying each only once.

This one mechanism follows the default branch, starts clean after a merge or squash, joins teammates' runs and
lands them. A commit is identified by the records that it adds, which no rebase or squash changes. A
commit that only updates anchors has an id instead, and whatever in it no longer fits is dropped without a word.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from hippo import config, files, times
from hippo.dream.branch import BASE_TRAILER, NAME, DreamBranch
from hippo.dream.format.anchor_keys import carry_anchor_update, carry_note_change, content_hash
from hippo.dream.format.anchor_message import AnchorUpdate, anchor_commit_id, parse_updates
from hippo.dream.format.change_states import ReceiptLog
from hippo.dream.format.receipt import BY_CODE, CONFIRM, Receipt, ReceiptKind, format_receipt, parse_receipt
from hippo.dream.records import RecordReader, is_receipt, is_record
from hippo.dream.write_path import lesson_key
from hippo.errors import HippoError, Malformed
from hippo.git import runner
from hippo.git.builder import CommitBuilder, Content, TreeEntry
from hippo.git.series import SeriesCommit
from hippo.notes.format.note import SUFFIXES, new_id
from hippo.notes.format.parse import parse_note
from hippo.notes.format.patches import Overlap

Key = frozenset[str]

EDITED = "its note has been edited or moved since"
"""The one reason for a withdrawal after which the next dream looks at the note again."""
REDUNDANT = "the note has that change already"
_WITHDRAWAL = re.compile(r".*/\w+-\w+\.yaml")


def _added_records(step: SeriesCommit) -> list[str]:
    return [path for path, (old, new) in step.changes.items() if new and not old and is_record(path)]


def own_records(step: SeriesCommit) -> Key:
    """Return the paths of the records that a commit adds, except withdrawals.

    One clone's copy of the commit may have a withdrawal that another's lacks.
    """
    return frozenset(path for path in _added_records(step) if not _WITHDRAWAL.fullmatch(path))


def commit_identity(step: SeriesCommit) -> Key:
    """Return what identifies a commit across rebases: its records, its id, or else its author and message."""
    if not own_records(step) and (name := anchor_commit_id(step.message)):
        return frozenset([name])
    return own_records(step) or frozenset([*step.author, step.message.strip()])


def read_added_receipts(builder: CommitBuilder, step: SeriesCommit) -> Iterator[Receipt]:
    """Yield the receipts that a commit adds, skipping malformed ones."""
    for path in filter(is_receipt, _added_records(step)):
        with suppress(Malformed):
            yield parse_receipt(files.decode(builder.read(step.changes[path][1]) or b""))


def is_mining_commit(builder: CommitBuilder, step: SeriesCommit) -> bool:
    """Tell whether a commit adds the lessons that a run mined."""
    return any(receipt.kind == ReceiptKind.MINE for receipt in read_added_receipts(builder, step))


def read_anchor_updates(builder: CommitBuilder, step: SeriesCommit) -> dict[str, AnchorUpdate]:
    """Return a commit's anchor updates by note, or none if it changes anything else, whatever its message says."""
    if not anchor_commit_id(step.message):
        return {}
    listed = parse_updates(step.message)
    builder.prefetch(entry for pair in step.changes.values() for entry in pair)
    for path, pair in step.changes.items():
        old, new = (
            content_hash(runner.decode_output(text)) if (text := builder.read(e)) else None for e in pair
        )
        if path not in listed or not old or old != new:
            return {}
    return {path: listed[path] for path in step.changes}


def withdrawal_receipt(receipt: Receipt, reason: str) -> Receipt:
    """Return the receipt which says that a waiting change was left out, and why."""
    at = max(times.iso(times.now(), "milliseconds"), receipt.at)
    return Receipt(
        id=f"{receipt.id}-{new_id()}",
        kind=ReceiptKind.WITHDRAW.value,
        verdict=CONFIRM,
        note=receipt.note,
        at=at,
        by="hippo",
        reviewer=BY_CODE,
        of=receipt.id,
        notes=reason,
    )


class Rebaser:
    """Applies commits one by one on top of a base, skipping those that are there already."""

    def __init__(self, builder: CommitBuilder, base: str, notes_dir: str, *, strict: bool = False) -> None:
        """Start at `base`.

        With `strict`, a change that conflicts is an error. Otherwise it is withdrawn, and its records stay.
        """
        self._builder, self._base, self._notes_dir, self._strict = builder, base, notes_dir, strict
        self.tip = base
        self.warnings: list[str] = []
        self._done: set[Key] = set()
        self._trail: ReceiptLog | None = None

    def has(self, step: SeriesCommit) -> bool:
        """Tell whether a commit has been applied, or the tip already has all of its records."""
        records = own_records(step)
        return commit_identity(step) in self._done or (
            bool(records) and all(self._builder.entry(self.tip, p) for p in records)
        )

    def _landed_with_records(self, steps: Sequence[SeriesCommit]) -> int:
        """Count the leading commits that have landed in a squash, including a person's own commits among
        them.
        """
        count = 0
        for number, step in enumerate(steps, 1):
            if own_records(step) and not self.has(step):
                break
            if own_records(step):
                count = number
        return count

    def take(self, tip: str, steps: Sequence[SeriesCommit], discarded: Collection[Key] = ()) -> None:
        """Apply the commits of `tip` that are not present or discarded, fast-forwarding if possible."""
        later = steps[self._landed_with_records(steps) :]
        self._done.update(commit_identity(step) for step in steps[: len(steps) - len(later)])
        wanted = [step for step in later if not self.has(step) and commit_identity(step) not in discarded]
        if wanted and self._leads_to(tip, wanted):
            self.tip, self._trail = tip, None
        else:
            self._builder.prefetch(
                step.changes[path][1] for step in wanted for path in own_records(step) if is_receipt(path)
            )
            for step in wanted:
                self._replay(step, tip)
        self._done.update(map(commit_identity, wanted))

    def _leads_to(self, tip: str, steps: Sequence[SeriesCommit]) -> bool:
        """Tell whether these commits are all that `tip` adds, merges apart. It may also hold a base that we
        lack.
        """
        listed = runner.run(self._builder.repo, "rev-list", "--parents", f"{self.tip}..{tip}")
        parents = {sha: rest for sha, *rest in map(str.split, listed.splitlines())}
        added = {sha for sha, own in parents.items() if len(own) < 2}
        return added == {step.sha for step in steps} and any(self.tip in own for own in parents.values())

    def _replay(self, step: SeriesCommit, source: str) -> None:
        """Apply one commit. If its change must be withdrawn, commit only its records and the withdrawal."""
        receipts = list(read_added_receipts(self._builder, step))
        own = ReceiptLog(receipts)
        changing = [receipt for receipt in receipts if own.is_applied(receipt)]
        if step.parent == self.tip:
            self.tip = step.sha
        elif updates := read_anchor_updates(self._builder, step):
            self._commit(step, self._carried_anchors(step, updates))
        else:
            contents, conflicts = self._carried(step)
            if any(receipt.kind == ReceiptKind.MINE for receipt in receipts):
                unwanted = set(self._unwanted_lessons(step))
                contents = {path: new for path, new in contents.items() if path not in unwanted}
                conflicts = []
            if conflicts and (self._strict or not changing):
                self._refuse(step, conflicts, changing, source)
            reasons = (self._objection(receipt, contents, conflicts) for receipt in changing)
            if reason := next(filter(None, reasons), None):
                withdrawals = [self._withdrawal(receipt, reason) for receipt in changing]
                contents = {path: content for path, content in contents.items() if is_record(path)}
                contents |= {each.path: format_receipt(each).encode() for each in withdrawals}
                receipts += withdrawals
            self._commit(step, contents)
        if self._trail:
            for receipt in receipts:
                self._trail.add(receipt)

    def _commit(self, step: SeriesCommit, contents: Mapping[str, Content]) -> None:
        """Commit these contents, if there are any, with a commit's author and message."""
        if contents:
            message = re.sub(rf"(?m)^({BASE_TRAILER}: )\w+$", rf"\g<1>{self._base}", step.message)
            self.tip = self._builder.commit(self.tip, contents, message, step.author)

    def _carried_anchors(self, step: SeriesCommit, updates: Mapping[str, AnchorUpdate]) -> dict[str, Content]:
        """Return the new contents of the notes that an anchor commit's updates still fit."""
        contents: dict[str, Content] = {}
        self._builder.prefetch(self._builder.entry(self.tip, path) for path in updates)
        for path, update in updates.items():
            with suppress(Overlap, Malformed):
                old, new, current = map(
                    self._text, (*step.changes[path], self._builder.entry(self.tip, path))
                )
                if (merged := carry_anchor_update(old, new, current, checked=update.checked)) != current:
                    contents[path] = merged.encode()
        return contents

    def _unwanted_lessons(self, step: SeriesCommit) -> Iterator[str]:
        """Yield the paths of a mining commit's lessons that another clone rejected, or mined first."""
        mining = (each for each in self.trail.by_id.values() if each.kind == ReceiptKind.MINE)
        mined = {name.removeprefix("commit:") for receipt in mining for name in receipt.evidence}
        for path in (path for path in step.changes if not is_record(path)):
            with suppress(Overlap, Malformed):
                text = self._text(step.changes[path][1])
                if self.trail.refusal(lesson_key(text)) or mined & set(
                    parse_note(text, path, path).commits[:1]
                ):
                    yield path

    @property
    def trail(self) -> ReceiptLog:
        """Return the receipts at the current tip."""
        self._trail = self._trail or RecordReader(self._builder.repo, [self.tip]).trail
        return self._trail

    def _text(self, entry: TreeEntry | None) -> str:
        """Return a file's text, treating a missing file as a conflict."""
        if (content := self._builder.read(entry)) is None:
            raise Overlap
        return files.decode(content)

    def _carried(self, step: SeriesCommit) -> tuple[dict[str, Content], list[str]]:
        """Return the contents that a commit gives its files at the tip, and the paths that conflict."""
        contents: dict[str, Content] = {}
        conflicts = []
        for path, (old, new) in step.changes.items():
            now = self._builder.entry(self.tip, path)
            if now == old and not self._builder.obstacle(self.tip, path):
                contents[path] = new
            elif now != new:
                try:
                    current = self._text(now)
                    merged = carry_note_change(self._text(old), self._text(new), current)
                    if files.is_under(path, self._notes_dir) and path.lower().endswith(SUFFIXES):
                        parse_note(merged, path, path)
                    if merged != current:
                        contents[path] = merged.encode()
                except (Overlap, Malformed):
                    conflicts.append(path)
        return contents, conflicts

    def _refuse(
        self, step: SeriesCommit, conflicts: Sequence[str], changing: Sequence[Receipt], source: str
    ) -> None:
        """Raise the error for a commit that conflicts.

        A person's commit is let through if it landed in a squash and the base has built on it since.
        """
        if changing:
            raise HippoError(
                f"{changing[0].id} does not fit {conflicts[0]} as it is on this branch",
                f"bring this branch up to date, or run `hippo review --reject {changing[0].id}`; nothing was merged",
            )
        for path in conflicts:
            last = self._builder.entry(source, path)
            blob = last.id if last else None
            args = ["log", "-1", "--format=%H", f"--find-object={blob}", self._base, "--", path]
            if not runner.ask(self._builder.repo, *args):
                raise HippoError(
                    f"commit {step.sha[:12]} on {NAME}, by {step.author.name}, conflicts with later edits to {path}",
                    f"rebase {NAME} with git to settle that, or delete the branch here and on the remote; nothing was changed",
                )

    def _objection(
        self, receipt: Receipt, contents: Collection[str], conflicts: Collection[str]
    ) -> str | None:
        """Return the reason why a change must be withdrawn, or None if it can be applied."""
        if conflicts:
            return EDITED
        if receipt.note not in contents:
            return REDUNDANT
        if receipt.kind == ReceiptKind.REVERT:
            return None
        if refusal := self.trail.refusal(receipt.change):
            return f"the same change was refused in {refusal.id}"
        if receipt.reviewer != BY_CODE and (
            made := self.trail.find_same_change(receipt.change, receipt.evidence)
        ):
            return f"the same change was made in {made.id}"
        if receipt.kind == ReceiptKind.RETIRE and self._retired_for(receipt):
            return "the note that was to stay in its place has been retired in its favour"
        return None

    def _retired_for(self, receipt: Receipt) -> bool:
        """Tell whether the note that would stay has itself been retired in favour of this one.

        Two runs may each retire a different one of two notes.
        """

        def note_id(path: str) -> str | None:
            with suppress(Overlap, Malformed):
                name = path.removeprefix(f"{self._notes_dir}/")
                return parse_note(self._text(self._builder.entry(self.tip, path)), path, name).id
            return None

        own = note_id(receipt.note)
        others = (r for r in self.trail.by_id.values() if r.kind == ReceiptKind.RETIRE and own in r.evidence)
        return any(self.trail.is_in_effect(r) and note_id(r.note) in receipt.evidence for r in others)

    def _withdrawal(self, receipt: Receipt, reason: str) -> Receipt:
        """Return a withdrawal receipt and warn of it, unless the change is a revert with nothing left to
        undo.
        """
        if receipt.kind != ReceiptKind.REVERT or reason == EDITED:
            self.warnings.append(f"{receipt.id} for {receipt.note} was withdrawn: {reason}")
        return withdrawal_receipt(receipt, reason)


def find_dropped_commits(branch: DreamBranch, earlier_tips: Collection[str | None]) -> set[Key]:
    """Return the keys of the commits that the remote's branch had at earlier tips and has dropped."""
    earlier = {commit_identity(step) for tip in earlier_tips for step in branch.own_commits(tip)}
    return earlier - set(map(commit_identity, branch.own_commits(branch.published)))


def reconcile(
    branch: DreamBranch,
    builder: CommitBuilder,
    notes_dir: str,
    theirs: str | None,
    discarded: Collection[Key],
) -> Rebaser:
    """Combine the remote's and the local commits on the current base, without moving a ref.

    The remote's commits go first, so that every clone finds the same order.
    """
    replay = Rebaser(builder, branch.base, notes_dir)
    own = branch.own_commits(branch.local)
    known = set(map(commit_identity, own))
    # An anchor commit that was synced and is gone from the local branch has been replaced or dropped there.
    synced = {commit_identity(step): step for step in branch.own_commits(branch.synced)} if theirs else {}
    replaced = {key for key, step in synced.items() if anchor_commit_id(step.message)} - known
    if known.isdisjoint(synced):
        replaced.clear()
    has_new_commits = any(
        commit_identity(step) not in known | replaced and not replay.has(step)
        for step in branch.own_commits(theirs)
    )
    # If the remote has nothing new and an older base, keep the local commits instead of rebasing its copies again.
    if theirs and (
        has_new_commits
        or (branch.contains(theirs, branch.base) and not (replaced and theirs == branch.synced))
    ):
        replay.take(theirs, branch.own_commits(theirs), replaced)
    # A person's refusal outlives the branch that it was made on.
    taken = [step for step in own if commit_identity(step) in discarded and not replay.has(step)]
    anchors = [step for step in taken if anchor_commit_id(step.message)]
    lost = [
        s
        for s in taken
        if s not in anchors and not any(r.kind == ReceiptKind.REVERT for r in read_added_receipts(builder, s))
    ]
    if lost:
        replay.warnings.append(
            f"{len(lost)} of the commits on {NAME} were discarded on {branch.remote}, and so are dropped here;"
            f" {lost[-1].sha[:12]} still holds them"
        )
        # A later report would claim that their window has been covered.
        lost += [
            s
            for s in own[own.index(lost[0]) :]
            if any(p.startswith(f"{config.REPORTS_DIR}/") for p in own_records(s))
        ]
    if branch.local:
        replay.take(branch.local, own, set(map(commit_identity, [*lost, *anchors])))
    return replay
