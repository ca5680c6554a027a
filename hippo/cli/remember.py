"""`hippo remember`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import TextCommand, json_option, never_asks, open_brain, read_text

if TYPE_CHECKING:
    from hippo.notes.remember import Remembered


def _render(result: Remembered) -> None:
    if result.created:
        output.say(f"Remembered {result.id} in {result.path}")
    else:
        updated = f"; updated its {', '.join(result.updated)}" if result.updated else ""
        output.say(f"Already remembered as {result.id} in {result.path}{updated}")
    if result.hint:
        output.say("The nearest notes:")
        for note in result.nearest:
            output.say(f"  {note.id}  {note.text}")
        output.say(result.hint)


@click.command(cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
@click.option("--title", help="A heading. Without one, the first line is the title.")
@click.option("--tag", "tags", multiple=True, help="A tag. Repeatable.")
@click.option(
    "--file",
    "files",
    multiple=True,
    metavar="PATH[:A-B]",
    help="The code it is about, or a pattern. Repeatable.",
)
@click.option("--error", is_flag=True, help="It records something that went wrong.")
@click.option("--pin", is_flag=True, help="Put it in every context.")
@click.option("--scope", help="The part of the project that it applies to.")
@click.option("--personal", is_flag=True, help="Keep it in $HIPPO_HOME, for you alone.")
@never_asks
@json_option
def remember(text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Write one note. With "-" the text comes from standard input.

    Credentials are redacted. Nothing is committed until `hippo commit`.

    \b
    Example:
      hippo remember "Refunds must be idempotent: the gateway retries" --file pay/refund.py:40-52
    """
    body = read_text("-") if text == ("-",) else " ".join(text)
    output.print_result(open_brain().remember(body, **options), as_json, _render)
