"""`hippo commit`."""

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain
from hippo.curation.commit import Committed
from hippo.plain import count


def _render(result: Committed) -> None:
    if result.commit:
        output.say(f"Committed {count(len(result.files), 'brain file')} as {result.commit[:12]}")
    else:
        output.say("No brain files to commit.")


@click.command()
@click.option("--message", "-m", help="The commit message.")
@never_asks
@json_option
def commit(message: str | None, as_json: bool) -> None:
    """Commit the pending brain files, and nothing else.

    What you have staged stays staged. Nothing is pushed.

    \b
    Example:
      hippo commit -m "Note the retry rules"
    """
    output.report(open_brain().commit(message), as_json, _render)
