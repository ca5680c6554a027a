"""`hippo assemble` and `hippo drill`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import json_option, open_brain

if TYPE_CHECKING:
    from hippo.insights.assembling import Assembled
    from hippo.insights.drilling import Drilled

_budget = click.option(
    "--budget", type=click.IntRange(min=1), default=4000, help="The most tokens. Default: 4000."
)


def _render(result: Assembled | Drilled) -> None:
    for item in result.items:
        output.say(f"[{item.id}] {item.title}", role="accent")
        output.say(f"{item.text}\n")
    if result.omitted:
        output.say(f"{result.omitted} more did not fit")


@click.command()
@click.argument("session")
@_budget
@click.option("--tail", type=click.IntRange(min=0), help="The most turns to give whole. Default: what fits.")
@click.option(
    "--summarize/--no-summarize", default=True, help="Whether older turns are summarised or left out."
)
@click.option("--scope", help="Only the exchanges that name this word or path.")
@json_option
def assemble(session: str, as_json: bool, **options: Any) -> None:
    """Fit a session to a budget, summarising its older turns."""
    output.report(open_brain().assemble(session, **options), as_json, _render)


@click.command()
@click.argument("id")
@click.option("--depth", type=click.IntRange(1, 10), default=1, help="How many levels to open. Default: 1.")
@click.option("--limit", type=click.IntRange(min=1), default=50, help="The most items. Default: 50.")
@_budget
@json_option
def drill(id: str, as_json: bool, **options: Any) -> None:
    """Expand a summary, or a joined note, into what it stands for."""
    output.report(open_brain().drill(id, **options), as_json, _render)
