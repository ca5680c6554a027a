"""`hippo lessons`."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain, stop_children_too
from hippo.config import DREAM_BRANCH

if TYPE_CHECKING:
    from hippo.dream.lessons import DraftDecision, Lessons


def _render(result: Lessons, empty_message: str) -> None:
    for draft in result.drafts:
        output.say(f"{draft.id}  {draft.note}", bold=True)
        output.say(indent(draft.text.strip(), "  "))
        output.say(f"  [{', '.join(draft.evidence)}]\n", role="accent")
    output.print_table(
        [(each.kind, f"{each.count}x", each.turns[0], each.text) for each in result.candidates]
    )
    if result.drafts:
        output.say(
            "`hippo lessons keep ID` shares one with the team, and `hippo lessons dismiss ID` drops it."
        )
    elif not result.candidates:
        output.say(empty_message)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def lessons(ctx: click.Context, as_json: bool) -> None:
    """List the rules drafted from corrections and repeated failures.

    They stay in this clone until you keep one. For lessons mined from commits, see `hippo notes --type lesson`.
    """
    if ctx.invoked_subcommand is None:
        empty_message = (
            "The lessons mined from commits are listed by `hippo notes --type lesson`.\n"
            "This command lists rules drafted from your corrections to an agent, and none is waiting."
            " `hippo lessons scan` drafts some, as each dream does."
        )
        output.print_result(open_brain().lessons(), as_json, lambda result: _render(result, empty_message))


@lessons.command()
@click.option("--candidates", is_flag=True, help="List what a model would be shown, and ask none.")
@never_asks
@json_option
def scan(candidates: bool, as_json: bool) -> None:
    """Draft rules from the last 30 days of this repository's sessions."""
    stop_children_too()
    empty_message = (
        "No new correction or repeated failure was found." if candidates else "No new rule was drafted."
    )
    output.print_result(
        open_brain().scan_lessons(candidates=candidates), as_json, lambda r: _render(r, empty_message)
    )


def _render_decided(result: DraftDecision) -> None:
    if result.receipt:
        output.say(
            f"Committed {result.receipt.note} to {DREAM_BRANCH}, with the receipt {result.receipt.id}."
        )
        output.say("`hippo review --merge` lands it here.")
    else:
        output.say(f"Dismissed {result.draft.id}: {result.draft.title}")


@lessons.command()
@click.argument("id")
@never_asks
@json_option
def keep(id: str, as_json: bool) -> None:
    """Commit a rule to hippo-dream as a note. `hippo revert` can undo that."""
    output.print_result(open_brain().keep_lesson(id), as_json, _render_decided)


@lessons.command()
@click.argument("id")
@never_asks
@json_option
def dismiss(id: str, as_json: bool) -> None:
    """Drop a rule. It is not drafted again."""
    output.print_result(open_brain().dismiss_lesson(id), as_json, _render_decided)
