"""`hippo task`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import choice_option, json_option, never_asks, open_brain
from hippo.ledger import lines
from hippo.ledger.format import work

if TYPE_CHECKING:
    from hippo.ledger.summaries import ShownTask
    from hippo.ledger.tasks import ChangedTask, Tasks

_deps_option = click.option("--deps", metavar="A,B", help="The tasks that must be finished first.")
_note_option = click.option("--note", help="A remark to keep with it.")


def _render_all(result: Tasks) -> None:
    rows = [(each.id, each.status, each.title, lines.task_remarks(each)) for each in result.tasks]
    rows += [
        (each.id, each.status, each.title, lines.unmerged_place(each.branch, each.changed_by))
        for each in result.unmerged
    ]
    output.print_table(rows)
    if not rows:
        output.say("No task is open. `hippo task add fix/a-slug --title T` adds one.")


def _render(result: ChangedTask) -> None:
    output.say(lines.format_task(result))
    if result.unblocked:
        output.say(f"Can start now: {', '.join(result.unblocked)}")


def _render_shown(result: ShownTask) -> None:
    from hippo.cli.log import event_row

    output.say(f"{result.id}: {result.title}", bold=True)
    facts = {
        "status": result.status,
        "depends on": ", ".join(result.deps),
        "blocks": ", ".join(result.blocks),
        "note": result.note,
    }
    for key, value in facts.items():
        if value:
            output.say(f"{key}: {value}")
    if remarks := lines.task_remarks(result):
        output.say(remarks)
    for each in result.dispatches:
        output.say(f"dispatch {lines.format_dispatch(each)}")
    output.say()
    output.print_table(list(map(event_row, result.events)))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def task(ctx: click.Context, as_json: bool) -> None:
    """Plan work; alone, show what can start now.

    \b
    Examples:
      hippo task add feat/refunds --title "Retry refunds" --deps fix/timeouts
      hippo task done fix/timeouts
    """
    if ctx.invoked_subcommand is None:
        output.print_result(open_brain().tasks(), as_json, _render_all)


@task.command("list")
@click.option("--all", "everything", is_flag=True, help="Include those that are done or dropped.")
@json_option
def list_(everything: bool, as_json: bool) -> None:
    """List the open tasks."""
    output.print_result(open_brain().tasks(all=everything), as_json, _render_all)


@task.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one task, with its dispatches and its history."""
    output.print_result(open_brain().show_task(id), as_json, _render_shown)


@task.command()
@click.argument("id", metavar="[TYPE/]SLUG")
@click.option("--title", help="What is to be done, in one line. Default: the slug.")
@_deps_option
@never_asks
@json_option
def add(id: str, title: str | None, deps: str | None, as_json: bool) -> None:
    """Add a task, such as fix/refund-retry. With no type, its type is `task`."""
    output.print_result(open_brain().add_task(id, title=title, deps=deps or ()), as_json, _render)


@task.command("set")
@click.argument("id")
@click.option("--title", help="A new title.")
@_deps_option
@choice_option("--status", work.STATUSES, "How it stands.")
@_note_option
@never_asks
@json_option
def set_(id: str, as_json: bool, **changes: Any) -> None:
    """Change a task. --deps "" clears its dependencies."""
    output.print_result(open_brain().set_task(id, **changes), as_json, _render)


def _add_ending(name: str, status: str, summary: str) -> None:
    """Add a subcommand to `hippo task` that ends a task with the given status."""

    @task.command(name, help=summary)
    @click.argument("id")
    @_note_option
    @never_asks
    @json_option
    def end(id: str, note: str | None, as_json: bool) -> None:
        output.print_result(open_brain().set_task(id, status=status, note=note), as_json, _render)


_add_ending("done", "done", "Mark a task as done.")
_add_ending("drop", "dropped", "Give a task up. Nothing waits on it any more.")
