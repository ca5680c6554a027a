"""`hippo status`."""

import click

from hippo.cli import output
from hippo.cli.common import json_option, open_brain
from hippo.health.status import BrainStatus
from hippo.plain import count

_MAX_LISTED = 10


def _list(heading: str, entries: tuple[str, ...]) -> None:
    if entries:
        output.say(f"\n{heading}", bold=True)
        for entry in entries[:_MAX_LISTED]:
            output.say(f"  {entry}")
        if len(entries) > _MAX_LISTED:
            output.say(f"  and {len(entries) - _MAX_LISTED} more (--json lists all)")


def _render(result: BrainStatus) -> None:
    if not result.set_up:
        output.say("hippo is not set up here; `hippo start` does that.")
    output.say(f"{count(result.notes, 'note')} in {result.notes_dir}/, {result.lessons:,} mined from history")
    others = {
        name: getattr(result, name) for name in ("pinned", "retired", "superseded", "personal", "shared")
    }
    if listed := ", ".join(f"{number:,} {name}" for name, number in others.items() if number):
        output.say(listed)
    output.say(f"{count(result.commits, 'commit')} indexed, {count(result.events, 'event')} in the ledger")
    if result.sessions:
        output.say(count(result.sessions, "session record"))
    if result.mean_strength is not None:
        output.say(
            f"Strength {result.mean_strength:.2f} on average: {result.strong:,} strong, {result.weak:,} fading"
        )
    if result.open_conflicts:
        output.say(f"{count(result.open_conflicts, 'open conflict')}; see `hippo conflicts`")
    if dream := result.last_dream:
        output.say(f"Last dream: {output.local_time(dream.at)}, {dream.status}")
    _list("Fading:", tuple(f"{each.strength:.2f}  {each.id}  {each.title}" for each in result.fading))
    _list("Overdue for review:", result.overdue)
    _list("Dangling links:", result.dangling_links)
    _list(f"{count(len(result.uncommitted), 'uncommitted file')}, for `hippo commit`:", result.uncommitted)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show counts, strengths, problems and uncommitted brain files."""
    output.report(open_brain().status(), as_json, _render)
