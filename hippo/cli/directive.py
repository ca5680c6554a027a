"""`hippo directive`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import choice_option, json_option, never_asks, open_brain
from hippo.ledger import lines
from hippo.ledger.format import work

if TYPE_CHECKING:
    from hippo.ledger.directives import ChangedDirective, Directives


def _render_all(result: Directives) -> None:
    for each in result.directives:
        output.say(lines.format_directive(each))
    if not result.directives:
        output.say("No directive is live.")
    if result.proposed:
        output.say("\nProposed by lanes, for `hippo directive accept` or `reject`:", bold=True)
    for each in result.proposed:
        output.say(f"  {lines.format_directive(each)}")
    if result.unmerged:
        output.say("\nOn other branches, and without effect until they are merged:", bold=True)
    for each in result.unmerged:
        place = lines.unmerged_place(each.branch, each.changed_by)
        output.say(f"  {each.state} {place}: {lines.format_directive(each)}")


def _render(result: ChangedDirective) -> None:
    verbs = {
        "live": "Updated" if result.updated else "Added",
        "proposed": "Proposed, and not live",
        "withdrawn": "Withdrawn",
    }
    output.say(f"{verbs[result.state]}: {lines.format_directive(result)}")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def directive(ctx: click.Context, as_json: bool) -> None:
    """Keep instructions in every context; alone, list the live ones.

    \b
    Example:
      hippo directive add --text "Do not touch the billing schema" --lifetime phase
    """
    if ctx.invoked_subcommand is None:
        output.print_result(open_brain().directives(), as_json, _render_all)


@directive.command()
@click.option("--text", required=True, help="The instruction, in one line.")
@choice_option(
    "--lifetime",
    work.LIFETIMES,
    "A turn's stays in this clone. The others last until withdrawn.",
    required=True,
)
@choice_option("--audience", work.AUDIENCES, "Default: all, or in an update what it was.")
@click.option("--id", help="In lower-case kebab ASCII. Default: from the text.")
@click.option("--session", metavar="ID", help="Whose turn it is for, where several sessions are live.")
@never_asks
@json_option
def add(as_json: bool, **options: Any) -> None:
    """Add a directive, or update the one with its id. From a lane, it is a proposal."""
    output.print_result(open_brain().add_directive(**options), as_json, _render)


@directive.command()
@click.argument("id")
@never_asks
@json_option
def withdraw(id: str, as_json: bool) -> None:
    """End a directive, and any proposal of its id."""
    output.print_result(open_brain().withdraw_directive(id), as_json, _render)


@directive.command()
@click.argument("id")
@never_asks
@json_option
def accept(id: str, as_json: bool) -> None:
    """Make a lane's proposal live."""
    output.print_result(open_brain().accept_directive(id), as_json, _render)


@directive.command()
@click.argument("id")
@never_asks
@json_option
def reject(id: str, as_json: bool) -> None:
    """Turn down a lane's proposal. A live directive of that id stays."""
    output.print_result(open_brain().reject_directive(id), as_json, _render)
