"""`hippo review` and `hippo revert`."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, no_verify_option, open_brain
from hippo.cli.proposals_output import render_changed_note, render_proposal
from hippo.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from hippo.dream.revert import Reverted
    from hippo.dream.waiting import ReviewResult

_EVIDENCE_LINES = 16


class _ManyReceipts(click.Command):
    """A command that reads `--ok A B` as `--ok A --ok B`, and --reject likewise.

    click has no option that takes any number of values.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded, option = list[str](), None
        for arg in args:
            if arg.startswith("-"):
                option = next((name for name in ("--ok", "--reject") if arg.partition("=")[0] == name), None)
            elif option and expanded[-1] != option:
                expanded.append(option)
            expanded.append(arg)
        return super().parse_args(ctx, expanded)


def _render_held(result: ReviewResult) -> None:
    if held := [change.id for change in result.changes if change.held]:
        output.say(
            f"{pluralise(len(held), 'change')} held in this clone for drawing on your transcripts: {', '.join(held)}."
        )
        output.say(
            f"`hippo review --ok RECEIPT` puts one on {result.branch} for the team to see, and `--reject` refuses it."
        )


def _count_waiting(result: ReviewResult) -> str:
    counts = [pluralise(sum(not change.held for change in result.changes), "change")]
    if result.lessons:
        counts.append(pluralise(len(result.lessons), "lesson"))
    return f"{' and '.join(counts)} waiting on {result.branch}."


def _render_markdown(result: ReviewResult) -> None:
    from hippo.dream.review_text import format_pull_request

    if body := format_pull_request(result):
        output.say(body)


def _render_waiting(result: ReviewResult) -> None:
    from hippo.dream.review_text import changes_of, describe_anchors

    if result.error:
        output.say(f"The last dream failed: {result.error}\n", role="bad")
    for note in result.notes:
        render_changed_note(note, changes_of(note, result))
        output.say()
    # Approving a held change publishes it, so its owner is shown all of it.
    for change in result.changes:
        if change.held:
            render_proposal(change, _EVIDENCE_LINES)
            output.say()
    for other in result.other_commits:
        output.say(f"{other.commit[:12]}  by {other.author}, with no receipt: {other.title}", bold=True)
        output.say(f"It changes {', '.join(other.files[:5])}. `git show {other.commit[:12]}` prints it.\n")
    if result.lessons:
        output.say(f"{pluralise(len(result.lessons), 'lesson')} mined from the history:", bold=True)
        for lesson in result.lessons:
            output.say(f"  {one_line(lesson.id)}  {one_line(lesson.title, 100)}")
        output.say()
    if result.anchors:
        output.say(f"{describe_anchors(result.anchors)}\n")
    if result.notes or result.lessons:
        output.say(_count_waiting(result))
        output.say("`hippo review --reject ID` takes one off, and `hippo review --merge` lands the rest.")
    elif result.anchors:
        output.say("`hippo review --merge` lands that. No other change is waiting.")
    else:
        output.say(f"No change is waiting on {result.branch}.")
    _render_held(result)


def _render_decided(result: ReviewResult) -> None:
    if result.approved:
        output.say(f"Marked as right: {', '.join(result.approved)}")
    if result.rejected:
        output.say(f"Rejected: {', '.join(result.rejected)}")
    if result.rejected and not result.commit:
        output.say(
            f"Unless the change was held, that is a record on {result.branch}, so sync or merge it before you delete it."
        )
    if result.commit:
        changed = pluralise(result.landed_notes, "note")
        output.say(f"Landed {result.branch}, which adds or changes {changed}. HEAD is {result.commit[:12]}.")
    output.say(_count_waiting(result))
    _render_held(result)


@click.command(cls=_ManyReceipts)
@click.option(
    "--ok",
    multiple=True,
    metavar="RECEIPT...",
    help="Mark these as read and right. This lets a held one be shared.",
)
@click.option(
    "--reject",
    multiple=True,
    metavar="ID...",
    help="Take these changes or mined lessons off the branch, for good.",
)
@click.option("--merge", is_flag=True, help="Land the rest on the current branch, but for held ones.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="markdown is a pull request's body, without held changes. It is empty if nothing is waiting.",
)
@no_verify_option
@never_asks
@json_option
def review(
    ok: tuple[str, ...], reject: tuple[str, ...], merge: bool, form: str, no_verify: bool, as_json: bool
) -> None:
    """Show the changes that wait on hippo-dream, and decide on them.

    \b
    Examples:
      hippo review
      hippo review --reject k3v9x0 --merge
      hippo review --format markdown
    """
    if as_json and form != "text":
        raise click.UsageError("give either --format or --json")
    result = open_brain().review(ok=ok, reject=reject, merge=merge, no_verify=no_verify)
    as_text = _render_decided if ok or reject or merge else _render_waiting
    output.print_result(result, as_json, _render_markdown if form == "markdown" else as_text)


def _render_reverted(result: Reverted) -> None:
    place = f"as {result.commit[:12]} on {result.branch or 'HEAD'}" if result.commit else ""
    if not result.changes:
        output.say(f"Reverted {result.reverted} in {result.note}, {place}.")
        output.say(f"`hippo revert {result.id}` brings the change back.")
        return
    from hippo.notes.change_text import as_text

    output.say(f"{as_text(result.changes)}\n")
    output.say(
        f"Reverted {result.reverted}, {place}." if place else "That is in the work tree, for `hippo commit`."
    )
    if result.commit or result.id in (note.id for note in result.changes.notes):
        output.say(f"`hippo revert {shlex.quote(result.id)}` undoes this.")


@click.command()
@click.argument("id", required=False)
@click.option("--vanished", is_flag=True, help="Bring back all that `hippo status` lists as vanished.")
@click.option("--force", is_flag=True, help="Write over later edits to the same text.")
@no_verify_option
@never_asks
@json_option
def revert(id: str | None, vanished: bool, force: bool, no_verify: bool, as_json: bool) -> None:
    """Undo a change to the brain, or bring back what has vanished.

    ID is a note, whose last change is undone; a commit that changed only the brain; a dream's receipt; or
    something that `hippo status` lists as vanished. Later edits elsewhere in a note stay. What was committed is
    undone by a new commit.

    \b
    Examples:
      hippo revert k3v9x0q2mh
      hippo revert HEAD
    """
    if vanished == (id is not None):
        raise click.UsageError("give either ID or --vanished")
    result = open_brain().revert(id, vanished=vanished, force=force, no_verify=no_verify)
    output.print_result(result, as_json, _render_reverted)
