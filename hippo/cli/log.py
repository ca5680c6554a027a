"""`hippo log`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import choice_option, json_option, never_asks, number_option, open_brain, since_filter
from hippo.ledger import lines
from hippo.ledger.format import work
from hippo.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from hippo.ledger.summaries import EventLog, Logged
    from hippo.sessions.session_log import SessionLog

_UNSAID = ("dispatch", "review", "replaces", "turn")


def event_row(event: Logged) -> tuple[str, ...]:
    """Return an event's table row: its time, type, subject, details and author."""
    values = (
        (key, ",".join(map(str, value)) if isinstance(value, list) else str(value))
        for key, value in event.data.items()
    )
    details = "; ".join(
        f"{key} {value[:12] if key in ('base', 'commit') else value}"
        for key, value in values
        if key not in _UNSAID
    )
    if event.source == "cli":
        who = event.by
    elif event.source == "executor":
        who = f"{event.by} (a claim)"
    else:
        source = " at ".join(filter(None, [event.source, str(event.data.get("turn", ""))]))
        who = f"{event.by} ({source})"
    return output.format_local_time(event.at), event.type, event.subject, one_line(details, 300), who


def _render(result: EventLog) -> None:
    output.print_table(list(map(event_row, result.events)))
    if not result.events:
        output.say(
            "No record of a task, directive or delegation matches. `hippo log --help` shows what can be recorded."
        )
        output.say("For what happened to notes, see `hippo diff A..B` and `hippo show note ID`.")


@click.group(invoke_without_command=True)
@click.option("--type", "types", multiple=True, help="Only events of this type, such as outcome. Repeatable.")
@click.option("--ref", metavar="ID", help="Only those about this id. A task's include its dispatches'.")
@click.option("--source", help="Only those from cli, mcp, http, wrapper, executor or clerk.")
@click.option("--by", metavar="NAME", help="Only those whose author's name holds this.")
@since_filter
@number_option("--limit", "The most records. Default: 20.")
@json_option
@click.pass_context
def log(ctx: click.Context, /, as_json: bool, **filters: Any) -> None:
    """Record delegations and reviews; alone, show recent records.

    For what happened to notes, see `hippo diff A..B` and `hippo show note ID`.

    \b
    Examples:
      hippo log dispatch --id d7 --kind impl --exec codex/gpt-5/high --scope "Retry refunds"
      hippo log outcome --ref d7 --result revised --attr brief
    """
    given = {key: value for key, value in filters.items() if value}
    if ctx.invoked_subcommand is None:
        output.print_result(open_brain().log(**given), as_json, _render)
    elif given:
        raise click.UsageError(
            f"filters are for `hippo log` alone; put options after `{ctx.invoked_subcommand}`", ctx
        )


@log.command()
@click.option("--id", required=True, help="A name of your own for it.")
@click.option(
    "--kind", required=True, metavar="TAG", help="The sort of work, such as impl. Priors are by kind."
)
@click.option("--exec", required=True, metavar="EXECUTOR/MODEL/EFFORT", help="Who does it.")
@click.option("--scope", required=True, metavar="LINE", help="What it is to do.")
@click.option("--task", help="The task that it serves.")
@never_asks
@json_option
def dispatch(as_json: bool, **options: Any) -> None:
    """Record work that you have handed to another agent."""
    output.print_result(
        open_brain().log_dispatch(**options), as_json, lambda it: output.say(lines.format_dispatch(it))
    )


@log.command()
@click.option("--ref", metavar="ID|task:TASK", help="The dispatch. In a lane, its own by default.")
@choice_option("--result", work.RESULTS, "What became of the work.", required=True)
@choice_option("--attr", work.CAUSES, "What a failure is due to. Default: the work.")
@click.option("--note", help="What was checked, or what was wrong.")
@never_asks
@json_option
def outcome(as_json: bool, **options: Any) -> None:
    """Record the verdict on a dispatch. From a lane, it is a claim."""
    output.print_result(
        open_brain().log_outcome(**options), as_json, lambda it: output.say(lines.format_dispatch(it))
    )


@log.command()
@click.option("--id", required=True, help="A name of your own for it.")
@click.option("--base", required=True, metavar="SHA", help="The commit that was reviewed.")
@click.option("--source", required=True, metavar="WHERE", help="Who or what reviewed it.")
@click.option("--findings", required=True, type=int, metavar="N", help="How many it raised.")
@never_asks
@json_option
def review(as_json: bool, **options: Any) -> None:
    """Record a review that has come in."""
    output.print_result(
        open_brain().log_review(**options), as_json, lambda it: output.say(lines.format_review(it))
    )


@log.command("review-status")
@click.option("--ref", required=True, metavar="ID", help="The review.")
@choice_option("--addressed", work.ADDRESSED, "How many of its findings.", required=True)
@click.option("--at", metavar="SHA", help="The commit that addresses it.")
@never_asks
@json_option
def review_status(as_json: bool, **options: Any) -> None:
    """Record how far a review has been dealt with."""
    output.print_result(
        open_brain().log_review_status(**options), as_json, lambda it: output.say(lines.format_review(it))
    )


def _render_log(result: SessionLog) -> None:
    output.say(
        f"Wrote {pluralise(result.records, 'record')} to {result.path}"
        if result.path
        else result.text.rstrip()
    )


@log.command()
@click.option("--stdout", is_flag=True, help="Print it, and write nothing.")
@never_asks
@json_option
def sessions(stdout: bool, as_json: bool) -> None:
    """Write every session record to log_path, which git ignores."""
    output.print_result(open_brain().session_log(write=not stdout), as_json, _render_log)
