"""`hippo status`."""

from collections.abc import Sequence

import click

from hippo.cli import output
from hippo.cli.common import json_option, open_brain
from hippo.ledger import lines
from hippo.reports.status import BrainStatus
from hippo.safe_text import pluralise

_MAX_LISTED = 10


def _list(heading: str, entries: Sequence[str], total: int = 0, hint: str = "--json lists all") -> None:
    """Print a heading and the first few entries, then how many more there are. No entries print nothing."""
    if entries:
        output.say(f"\n{heading}", bold=True)
        for entry in entries[:_MAX_LISTED]:
            output.say(f"  {entry}")
        more = max(total, len(entries)) - len(entries[:_MAX_LISTED])
        if more > 0:
            output.say(f"  and {more:,} more ({hint})")


def _render_work(result: BrainStatus) -> None:
    if clerk := result.clerk:
        cost = f"{pluralise(clerk.calls, 'call')}, {pluralise(clerk.tokens, 'token')}"
        if clerk.dollars:
            cost += f", ${clerk.dollars:.2f}"
        done = f"{pluralise(clerk.recorded, 'event')} recorded, {clerk.refused:,} refused, {pluralise(clerk.failures, 'failure')}"
        output.say(f"Clerk{'' if clerk.on else ' (off)'}: {cost}; {done}")
        if clerk.failing:
            output.say(
                f"  Its last try failed, and is repeated after the next turn: {clerk.failing}", role="warning"
            )
    _list("Directives:", list(map(lines.format_directive, result.directives)))
    _list("Directives that lanes propose:", list(map(lines.format_directive, result.proposed_directives)))
    _list("Tasks:", list(map(lines.format_task, result.tasks)), result.open_tasks, "`hippo task` lists all")
    _list(
        "Delegations with no verdict:",
        list(map(lines.format_dispatch, result.delegations[::-1])),
        result.open_delegations,
        "see `hippo log`",
    )
    _list(
        "Open reviews:",
        list(map(lines.format_review, result.reviews[::-1])),
        result.open_reviews,
        "see `hippo log`",
    )


def _render(result: BrainStatus) -> None:
    if not result.set_up:
        output.say("hippo is not set up here; `hippo start` does that.")
    output.say(
        f"{pluralise(result.notes, 'note')} in {result.notes_dir}/, {result.lessons:,} mined from history"
    )
    others = {
        name: getattr(result, name) for name in ("pinned", "retired", "superseded", "personal", "shared")
    }
    if listed := ", ".join(f"{number:,} {name}" for name, number in others.items() if number):
        output.say(listed)
    output.say(
        f"{pluralise(result.commits, 'commit')} indexed, {pluralise(result.events, 'event')} in the ledger"
    )
    if result.waiting_events:
        output.say(f"{pluralise(result.waiting_events, 'event')} from the clerk waiting for `hippo commit`")
    if result.unmined:
        output.say(f"{pluralise(result.unmined, 'commit')} to learn from; run `hippo learn`")
    if result.sessions:
        waiting = f", {result.waiting_records:,} waiting for `hippo commit`" if result.waiting_records else ""
        output.say(pluralise(result.sessions, "session record") + waiting)
    if result.mean_strength is not None:
        output.say(
            f"Strength {result.mean_strength:.2f} on average: {result.strong:,} strong, {result.weak:,} fading"
        )
    if result.stale:
        lapsed = f" ({result.lapsed:,} mined, and no longer served)" if result.lapsed else ""
        output.say(f"{pluralise(result.stale, 'stale note')}{lapsed}; see `hippo notes --stale`")
    if result.open_conflicts:
        output.say(f"{pluralise(result.open_conflicts, 'open conflict')}; see `hippo conflicts`")
    if dream := result.last_dream:
        output.say(f"Last dream: {output.format_local_time(dream.at)}, {dream.status}")
    _list(
        "Vanished before it was committed (`hippo revert ID` brings one back, and `hippo forget --erase ID` erases it):",
        [
            f"{each.id}  {'a change to the ' if each.edit else ''}{each.kind}  {each.title}"
            for each in result.vanished
        ],
        hint="`hippo revert --vanished` brings back all",
    )
    _render_work(result)
    _list("Fading:", tuple(f"{each.strength:.2f}  {each.id}  {each.title}" for each in result.fading))
    _list("Overdue for review:", result.overdue)
    _list("Dangling links:", result.dangling_links)
    _list(
        f"{pluralise(len(result.uncommitted), 'uncommitted file')}, for `hippo commit`:", result.uncommitted
    )


@click.command()
@click.option("--inject", is_flag=True, help="Only what is open in the ledger, in a few lines for an agent.")
@json_option
def status(inject: bool, as_json: bool) -> None:
    """Show counts, open work, problems and uncommitted brain files."""
    if inject:
        output.print_result(
            open_brain().capsule(), as_json, lambda capsule: click.echo(capsule.text, nl=False)
        )
    else:
        output.print_result(open_brain().status(), as_json, _render)
