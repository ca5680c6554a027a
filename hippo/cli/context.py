"""`hippo context` and `hippo brief`."""

import click

from hippo.cli import output
from hippo.cli.common import json_option, number_option, open_brain
from hippo.context.block import Context

_budget_option = number_option("--budget", "The most tokens, at 4 bytes each.")


def _render(result: Context) -> None:
    if result.text:
        output.say(result.text.removesuffix("\n"))


@click.command()
@click.option("--task", help="The work in hand. Default: the branch and its changed files.")
@_budget_option
@json_option
def context(task: str | None, budget: int | None, as_json: bool) -> None:
    """Print the notes and history that are relevant to a task.

    It stays within budget_bytes, and prints nothing when nothing is relevant.

    \b
    Example:
      hippo context --task "make refunds retry"
    """
    output.print_result(open_brain().context(task=task, budget=budget), as_json, _render)


@click.command()
@click.option("--task", required=True, help="The work that the new agent is given.")
@_budget_option
@json_option
def brief(task: str, budget: int | None, as_json: bool) -> None:
    """Print a new agent's start block, with the task's history.

    It stays within twice budget_bytes.

    \b
    Example:
      hippo brief --task "make refunds retry"
    """
    output.print_result(open_brain().brief(task, budget=budget), as_json, _render)
