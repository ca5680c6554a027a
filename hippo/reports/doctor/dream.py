"""Checks dreaming's runs, and the records that they leave."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from hippo import config, files, times
from hippo.dream.format import run_history
from hippo.dream.format.anchor_keys import content_hash
from hippo.dream.format.receipt import SNAPSHOTS, Receipt, ReceiptKind
from hippo.dream.format.report import parse_report
from hippo.dream.held import HeldChanges
from hippo.dream.prune import find_orphan_snapshots
from hippo.errors import Malformed
from hippo.git import objects, refs, runner
from hippo.git.versions import Version
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.schedule import overdue_verdict
from hippo.reports.doctor.verdict import Verdict, join_verdicts, list_first_few, ok, problem, unset, warn
from hippo.safe_text import one_line, pluralise

_DREAM = "`hippo dream` checks the notes against what happened"
_AGAIN = "`hippo doctor --model` tries the model; once it answers, run `hippo dream`"
_FRESH = timedelta(hours=24)


def _error_of(ctx: DoctorContext, run: run_history.DreamRun) -> str:
    """Return a failed run's error, or a pointer to its report if none can be read."""
    dreams = ctx.dreams
    content = dreams.work_tree.read(run.report) or dreams.elsewhere.content(run.report)
    with suppress(Malformed):
        report = parse_report(files.decode(content or b""))
        if error := HeldChanges(ctx.store).error_of(report.id) or report.error:
            return one_line(error, 300)
    return f"see {run.report}"


def _newest_dream(ctx: DoctorContext) -> run_history.DreamRun | None:
    """Return the latest `dream` run. Tidying alone does not show that the model works again."""
    return next((run for run in reversed(ctx.runs) if run.command == "dream"), None)


def check_last_report(ctx: DoctorContext) -> Verdict:
    """Check that the latest dream, or else the latest run of any kind, did not fail."""
    if not (run := _newest_dream(ctx) or next(reversed(ctx.runs), None)):
        return unset(_DREAM)
    if run.status == "failed":
        return problem(f"the {run.command} of {times.iso(run.at)} failed: {_error_of(ctx, run)}", _AGAIN)
    return ok(run.report)


def check_last_success(ctx: DoctorContext) -> Verdict:
    """Check that dreaming has succeeded recently."""
    if not ctx.runs:
        return unset(_DREAM)
    newest = _newest_dream(ctx)
    failing = newest is not None and newest.status == "failed"
    good = [run for run in ctx.runs if run.status == "ok" and (run.command == "dream" or not failing)]
    if not good:
        return problem(f"no dream has succeeded, in {pluralise(len(ctx.runs), 'report')}", _AGAIN)
    if (age := ctx.now - good[-1].at) > run_history.LATE:
        return overdue_verdict(
            ctx, "dream", f"dreaming last succeeded {age // timedelta(hours=1):,} hours ago"
        )
    return ok(times.iso(good[-1].at))


def _hashes(receipts: Sequence[Receipt]) -> set[str]:
    """Return the hashes of the texts before and after these receipts' changes."""
    return {digest for receipt in receipts for digest in (receipt.before, receipt.after) if digest}


def _only_anchors_differ(ctx: DoctorContext, text: str, receipts: Sequence[Receipt]) -> bool:
    """Tell whether a note is as one of these receipts has it, but for its anchors, which move with no receipt."""
    known = set[str | None]().union(*(receipt.contents for receipt in receipts))
    # The texts of a receipt that has no `contents` are looked for in the history.
    repo, note = ctx.store.repo, receipts[0].note
    commits = runner.run(repo, "rev-list", "--max-count=20", "HEAD", "--", note).split()
    for content in objects.read_blobs(repo, [f"{sha}:{note}" for sha in commits]):
        if files.stored_hash(earlier := runner.decode_output(content or b"")) in _hashes(receipts):
            known.add(content_hash(earlier))
    return content_hash(text) in known - {None}


def _edited(ctx: DoctorContext, changes: Sequence[Receipt], *, up_to_date: bool) -> Receipt | None:
    """Return the receipt that a note's text does not match, given its changes in order.

    A note that is gone is no mismatch.
    """
    dreams, note = ctx.dreams, changes[0].note
    approvals = [each for change in changes for each in dreams.trail.about(change, ReceiptKind.APPROVE)]
    landed = [r for r in changes if r.path in dreams.here]
    waiting = [r for r in changes if r.path in dreams.waiting]
    # A checkout that is behind lacks the later changes, so it has an earlier text.
    in_work_tree = landed[-1:] + waiting if up_to_date else landed[-1:]
    versions: list[tuple[Version, list[Receipt]]] = [(dreams.work_tree, in_work_tree)]
    if waiting:
        versions.append((dreams.waiting[waiting[-1].path], waiting[-1:]))
    for version, expected in versions:
        if not expected or (content := version.read(note)) is None:
            continue
        last = next((r for r in reversed(expected) if dreams.trail.is_in_effect(r)), None)
        # Once a person has approved an edit of their own, the note is theirs until its next change.
        adopted = _hashes(dreams.trail.about(last, ReceiptKind.APPROVE)) - _hashes(changes) if last else set()
        text = runner.decode_output(content)
        if adopted or files.stored_hash(text) in _hashes([*expected, *approvals]):
            continue
        if not _only_anchors_differ(ctx, text, expected):
            return last
    return None


def check_receipts(ctx: DoctorContext) -> Verdict:
    """Check that each note that dreaming changed matches its receipt. After a day, a mismatch only warns."""
    dreams, by_note = ctx.dreams, defaultdict(list)
    if not (dreams.branch and dreams.trail.by_id):
        return unset("no dream has proposed a change")
    for receipt in filter(dreams.trail.is_applied, dreams.trail.in_order()):
        by_note[receipt.note].append(receipt)
    up_to_date = dreams.branch.contains(ctx.store.repo.require_head(), dreams.branch.base)
    mismatched = [r for changes in by_note.values() if (r := _edited(ctx, changes, up_to_date=up_to_date))]
    fresh = [r for r in mismatched if ctx.now - times.parse_time(r.at) <= _FRESH]
    faults = []
    for verdict, group in ((problem, fresh), (warn, [r for r in mismatched if r not in fresh])):
        if group:
            listed = list_first_few([f"{r.note} matches neither hash of the receipt {r.id}" for r in group])
            fix = f"undo the edit with git or, if it is right, run `hippo review --ok {' '.join(r.id for r in group[:10])}`"
            if any(r.path in dreams.waiting for r in group):
                fix += " (`hippo dream --pass tidy` withdraws a waiting change that no longer fits)"
            faults.append(verdict(listed, fix))
    return join_verdicts(
        faults,
        ok(f"{pluralise(len(dreams.trail.by_id), 'receipt')}, {pluralise(len(by_note), 'changed note')}"),
    )


def check_snapshots(ctx: DoctorContext) -> Verdict:
    """Check that a receipt names each snapshot ref."""
    if not (held := refs.list_refs(ctx.store.repo, SNAPSHOTS)):
        return unset("no dream has changed a note in this clone")
    if orphaned := sorted(find_orphan_snapshots(ctx.store)):
        return problem(f"no receipt names {list_first_few(orphaned)}", "run `hippo dream --prune`")
    return ok(f"{pluralise(len(held), 'snapshot')}, each with its receipt")


def check_proposals(ctx: DoctorContext) -> Verdict:
    """Check that each proposal has a receipt."""
    dreams = ctx.dreams
    paths = sorted(
        path
        for path in {*dreams.here, *dreams.waiting}
        if files.is_under(path, config.PROPOSALS_DIR) and path.endswith(".md")
    )
    if not paths:
        return unset("no dream has proposed a change")
    known = {*dreams.here, *dreams.elsewhere.blobs}
    orphaned = [
        path if path in dreams.here else f"{path} on {config.DREAM_BRANCH}"
        for path in paths
        if f"{config.RECEIPTS_DIR}/{path.rpartition('/')[2][:-3]}.yaml" not in known
    ]
    if orphaned:
        fix = f"restore its file in {config.RECEIPTS_DIR}/ with git, or delete the proposal"
        return warn(f"there is no receipt for {list_first_few(orphaned)}", fix)
    return ok(f"{pluralise(len(paths), 'proposal')}, each with its receipt")
