"""`hippo diff`."""

import click

from hippo.cli import output
from hippo.cli.common import json_option, open_brain
from hippo.notes.change_text import as_markdown, as_text


@click.command()
@click.argument("commits", metavar="[A..B]", required=False)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="How to print it.",
)
@json_option
def diff(commits: str | None, output_format: str, as_json: bool) -> None:
    """Say what a range, or the work tree, does to the brain.

    A range is read as a pull request shows it: what B has changed since it left A.

    \b
    Example:
      hippo diff main..HEAD --format markdown
    """
    if as_json and output_format != "text":
        raise click.UsageError("give --json or --format, not both")
    render = as_markdown if output_format == "markdown" else as_text
    output.print_result(open_brain().diff(commits), as_json, lambda changes: output.say(render(changes)))
