"""`hippo share` and `hippo peers`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain
from hippo.safe_text import pluralise

if TYPE_CHECKING:
    from hippo.notes.share import Peers


@click.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Even if it looks specific to this repository.")
@click.option("--undo", is_flag=True, help="Take the copy back.")
@never_asks
@json_option
def share(id: str, force: bool, undo: bool, as_json: bool) -> None:
    """Copy a note to $HIPPO_HOME, for your other projects.

    To give notes to your team, run `hippo commit` and `git push`.
    """
    if force and undo:
        raise click.UsageError("give --force or --undo, not both")
    result = open_brain().share(id, force=force, undo=undo)
    if undo:
        message = f"{result.note} is not shared"
    else:
        message = (
            f"{result.note} is shared with your other projects on this machine, as {result.id}.\n"
            "Your team gets notes by `hippo commit` and `git push`."
        )
    output.print_result(result, as_json, lambda _: output.say(message))


def _render_peers(result: Peers) -> None:
    output.print_table(
        [(peer.project, pluralise(peer.notes, "note"), (peer.latest or "")[:10]) for peer in result.peers]
    )
    if not result.peers:
        output.say("No project has shared a note; `hippo share ID` does that.")


@click.command()
@json_option
def peers(as_json: bool) -> None:
    """List the projects that have shared notes."""
    output.print_result(open_brain().peers(), as_json, _render_peers)
