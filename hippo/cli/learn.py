"""`hippo learn`."""

import shlex
from functools import partial
from typing import Any

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, number_option, open_brain, stop_children_too
from hippo.cli.dream import fail_with, render_dream
from hippo.history.learn import Learned
from hippo.safe_text import pluralise


def render_lessons(result: Learned, path: str | None = None, most: int | None = None) -> None:
    """Print the lessons that were mined, or the first `most`, those retired or restored, and how to get more."""
    verb = "would write" if result.dry_run else "wrote"
    output.say(
        f"Read {pluralise(result.scanned, 'commit')} and {verb} {pluralise(len(result.lessons), 'new lesson')}."
    )
    output.print_table(
        [(lesson.id or lesson.commit[:12], lesson.kind, lesson.title) for lesson in result.lessons[:most]]
    )
    if most and len(result.lessons) > most:
        output.say(f"and {len(result.lessons) - most} more, which `hippo notes --type lesson` lists.")
    if result.rewritten:
        verb = "Would rewrite" if result.dry_run else "Rewrote"
        output.say(f"{verb} {pluralise(len(result.rewritten), 'lesson')}.")
    if result.withdrawn:
        verb = "Would retire" if result.dry_run else "Retired"
        output.say(f"{verb}, as they would not be mined today: {', '.join(result.withdrawn)}")
    if result.retired:
        output.say(f"Retired, as the commit was reverted: {', '.join(result.retired)}")
    if result.restored:
        output.say(f"Restored, as the commit was applied again: {', '.join(result.restored)}")
    if result.more:
        folder = f" --path {shlex.quote(path)}" if path else ""
        output.say(f"`hippo learn{folder} --limit {result.known + 25}` or `--all` digs deeper.")
    elif not result.known:
        output.say("A lesson needs a fix, revert or refactor that its message or diff explains.")


@click.command()
@number_option("--days", "Only commits of the last N days.")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Look through the whole history; with no --limit, write every lesson.",
)
@number_option("--limit", "How many lessons to aim for. Default: 25.")
@click.option("--path", metavar="DIR", help="Only changes to this folder, which gets a limit of its own.")
@click.option("--refresh", is_flag=True, help="First mine again the lessons that nobody has edited.")
@click.option("--dry-run", is_flag=True, help="List the lessons and write nothing.")
@click.option(
    "--with-model",
    is_flag=True,
    help="Then have your model explain terse fixes and reword lessons, on hippo-dream.",
)
@never_asks
@json_option
def learn(days: int | None, everything: bool, as_json: bool, **options: Any) -> None:
    """Mine lessons from fixes, reverts and explained refactors.

    The first run writes the best 25 of the whole history. A later one adds lessons from new commits.

    \b
    Examples:
      hippo learn --days 90 --dry-run
      hippo learn --limit 100
      hippo learn --path packages/api
    """
    if days and everything:
        raise click.UsageError("give --days or --all, not both")
    stop_children_too()
    result = open_brain().learn(days=days, all=everything, **options)
    output.print_result(result, as_json, partial(render_lessons, path=options["path"]))
    if wording := getattr(result, "wording", None):
        if not as_json:
            render_dream(wording)
        fail_with(wording.error)
