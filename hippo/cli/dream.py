"""`hippo dream` and `hippo sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain, stop_children_too
from hippo.safe_text import pluralise

if TYPE_CHECKING:
    from hippo.dream.prune import Pruned
    from hippo.dream.run_log import DreamResult
    from hippo.dream.sync import Synced

_MAX_LISTED = 10


def render_dream(result: DreamResult) -> None:
    """Print a dream's receipts, what it refused or left out, and what to do next."""
    if result.dry_run:
        output.say(f"{result.text}\nThis was a dry run, so no ref has moved.")
        return
    output.print_table([(r.id, r.verdict, r.pass_name or "", r.kind, r.note) for r in result.receipts])
    for heading, lines in {"Refused by code:": result.failures, "Left out:": result.omissions}.items():
        if lines:
            output.say(heading, dim=True)
        for line in lines[:_MAX_LISTED]:
            output.say(f"  {line}", dim=True)
    changed = sum(receipt.changes_note for receipt in result.receipts)
    output.say(
        f"{pluralise(changed, 'change')} and {pluralise(len(result.receipts) - changed, 'rejection')},"
        f" from {pluralise(result.calls, 'model call')}. The report is `git show {result.branch}:{result.report}`."
    )
    held = [r.id for r in result.receipts if r.changes_note and r.id in result.held]
    if changed > len(held):
        output.say("`hippo review` shows the changes, and `hippo sync` shares them.")
    if held:
        output.say(
            f"Held in this clone for drawing on your transcripts, until approved in `hippo review`: {', '.join(held)}."
        )
    if result.drafts:
        output.say(f"`hippo lessons` has {pluralise(result.drafts, 'new rule')} for you to keep or dismiss.")


def fail_with(error: str | None) -> None:
    """Exit with status 1 if the model failed, that is, if there is an error."""
    if error:
        hint = "check the model with `hippo config show model_command`; what failed is tried again next time"
        output.fail(error, hint, 1)


def _render_pruned(result: Pruned) -> None:
    for ref in result.snapshots:
        output.say(ref)
    verb = "Would remove" if result.dry_run else "Removed"
    output.say(f"{verb} {pluralise(len(result.snapshots), 'snapshot')} with no receipt.")


@click.command()
@click.option("--pass", "passes", multiple=True, metavar="NAME", help="Run only this pass. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Ask the model and print the report, but move no ref.")
@click.option("--no-lessons", is_flag=True, help="Do not scan the sessions for rules afterwards.")
@click.option("--prune", is_flag=True, help="Only remove the snapshots that have no receipt.")
@never_asks
@json_option
def dream(passes: tuple[str, ...], dry_run: bool, no_lessons: bool, prune: bool, as_json: bool) -> None:
    """Check the notes, and propose corrections and new lessons.

    Each is checked by code, judged by a reviewer and committed to the branch hippo-dream. Your branch, index
    and files stay as they are. Notes, commits and this repository's transcripts go to your model_command.

    \b
    Examples:
      hippo dream
      hippo dream --pass tidy --pass learn    # these need no model
    """
    if prune and (passes or no_lessons):
        raise click.UsageError("--prune runs no pass, so it takes neither --pass nor --no-lessons")
    if prune:
        output.print_result(open_brain().prune_snapshots(dry_run=dry_run), as_json, _render_pruned)
        return
    stop_children_too()
    result = open_brain().dream(passes=passes, dry_run=dry_run, lessons=not no_lessons)
    output.print_result(result, as_json, render_dream)
    fail_with(result.error)


def _render_synced(result: Synced) -> None:
    fetched = f"{pluralise(result.fetched, 'commit')} and {pluralise(result.snapshots_fetched, 'snapshot')}"
    pushed = pluralise(result.snapshots_pushed, "snapshot")
    if result.pushed:
        pushed = f"{result.branch} and {pushed}"
    output.say(f"Fetched {fetched} from {result.remote}. Pushed {pushed}.")
    if result.held:
        output.say(
            f"`hippo review` shows {pluralise(result.held, 'change')} held in this clone for your approval."
        )


@click.command()
@never_asks
@json_option
def sync(as_json: bool) -> None:
    """Fetch and push hippo-dream and its snapshots, and nothing else.

    Teammates' runs are combined, and no commit is overwritten unseen.
    """
    output.print_result(open_brain().sync(), as_json, _render_synced)
