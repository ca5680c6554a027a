"""`hippo init`."""

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain
from hippo.setup import Initialised


def _render_init(result: Initialised) -> None:
    for path in result.created:
        output.say(f"Created {path}")
    output.say(f"{'Notes go in' if result.created else 'Already set up; notes are in'} {result.notes_dir}/")


@click.command()
@click.option("--notes-dir", metavar="DIR", help="Keep notes in this folder, not in .hippo/notes.")
@click.option("--entry-note", metavar="FILE", help="The note whose opening every agent reads first.")
@never_asks
@json_option
def init(notes_dir: str | None, entry_note: str | None, as_json: bool) -> None:
    """Create .hippo/, overwriting nothing.

    \b
    Example:
      hippo init --notes-dir docs/notes --entry-note README.md
    """
    output.print_result(open_brain().init(notes_dir=notes_dir, entry_note=entry_note), as_json, _render_init)
