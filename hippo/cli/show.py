"""`hippo show`."""

from __future__ import annotations

from collections.abc import Mapping
from textwrap import indent
from typing import TYPE_CHECKING

import click

from hippo.cli import common, output
from hippo.cli.notes import note_labels
from hippo.cli.proposals_output import render_proposal, render_trail
from hippo.safe_text import pluralise, shorten
from hippo.search.browse import ShownCommit, ShownHandoff, ShownNote

if TYPE_CHECKING:
    from hippo.sessions.day import Day
    from hippo.sessions.show import ShownRecord, ShownSession, ShownTurn

_TOOL_CHARACTERS = 400


def _facts(facts: Mapping[str, str | None]) -> None:
    for name, value in facts.items():
        if value:
            output.say(f"{name}: {value}", dim=True)


def _render_one(shown: ShownNote | ShownCommit | ShownHandoff | ShownTurn) -> None:
    facts = {"time": shown.time, "files": ", ".join(shown.files)}
    if isinstance(shown, ShownNote):
        facts = {
            "path": shown.path,
            "type": ", ".join(note_labels(shown)),
            "superseded by": shown.superseded_by,
            "tags": ", ".join(shown.tags),
            "scope": shown.scope,
            "author": shown.author,
            "time": shown.time,
            "review after": shown.review_after,
            "files": ", ".join(shown.anchors),
            "twins": ", ".join(shown.twins),
        }
    elif not isinstance(shown, ShownCommit):
        facts[shown.agent] = shown.title
    output.say(shown.id, role="accent")
    _facts(facts)
    output.say(f"\n{shown.text}")


def _render_record(record: ShownRecord) -> None:
    who = ", ".join(
        filter(None, [record.agent, record.by, record.branch, output.format_local_time(record.ended)])
    )
    output.say(f"\nRecord of {record.session} ({who})", bold=True)
    _facts(
        {
            "task": record.task,
            "commits": ", ".join(sha[:12] for sha in record.commits),
            "files": ", ".join(record.files),
            "notes": ", ".join(record.notes),
            "recalled": ", ".join(record.recalled),
        }
    )
    if record.handoff:
        heading = "handoff (derived)" if "handoff" in record.derived else "handoff"
        output.say(f"{heading}:\n{indent(record.handoff, '  ')}")


def _render_session(shown: ShownSession) -> None:
    output.say(f"{shown.session} ({shown.agent})", role="accent")
    _facts(
        {
            "project": shown.project,
            "branch": shown.branch,
            "model": shown.model,
            "tokens": f"{shown.tokens:,}" if shown.tokens else None,
            "started by": shown.parent,
            "subagents": ", ".join(shown.subagents),
        }
    )
    for turn in shown.turns:
        output.say(
            f"\n{turn.id.rpartition(':')[2]}. {turn.title}, {output.format_local_time(turn.time)}", bold=True
        )
        text = shorten(turn.text, _TOOL_CHARACTERS) if turn.role == "tool" else turn.text
        if text:
            output.say(indent(text, "  "))
        if turn.role == "tool" and len(turn.text) > _TOOL_CHARACTERS:
            output.say(f"  `hippo show {turn.id}` prints the rest.", dim=True)
    for record in shown.records:
        _render_record(record)


def _render_day(day: Day) -> None:
    output.say(f"{day.date}: {pluralise(len(day.sessions) + len(day.records) + day.omitted, 'session')}")
    for session in day.sessions:
        span = (
            f"{output.format_local_time(session.started)[11:]}-{output.format_local_time(session.ended)[11:]}"
        )
        where = ", ".join(filter(None, [session.agent, session.project, session.branch]))
        output.say(f"\n{span} {session.session} ({where})", bold=True)
        _facts({"  edited": ", ".join(session.files)})
        for turn in session.turns:
            output.say(f"  {turn.title}: {' '.join(turn.text.split())}")
        if session.omitted:
            output.say(f"  and {session.omitted} more; `hippo show session ID` has them all", dim=True)
    for record in day.records:
        _render_record(record)
    if day.omitted:
        output.say(f"\n{day.omitted} more over --budget")


@click.command()
@click.argument("id")
@click.argument("which", required=False)
@common.all_projects_option
@common.number_option("--budget", "The most tokens of a day. Default: 4000.")
@common.json_option
def show(id: str, which: str | None, all_projects: bool, budget: int | None, as_json: bool) -> None:
    """Show a note, commit, handoff, turn, session, day or proposal.

    ID is an id that recall cites, a note's path, or a unique start of either. `show note` adds its
    history, by people and by dreams.

    \b
    Examples:
      hippo show session 19159732
      hippo show day yesterday
      hippo show note .hippo/notes/deploy.md
      hippo show proposal k3v9x0
    """
    brain = common.open_brain()
    if id == "day":
        day = brain.show_day(which or "today", all_projects=all_projects, budget=budget or 4000)
        output.print_result(day, as_json, _render_day)
    elif all_projects or budget:
        raise click.UsageError("--all-projects and --budget are for `hippo show day`")
    elif id == "session" and which is not None:
        output.print_result(brain.show_session(which), as_json, _render_session)
    elif id == "proposal" and which is not None:
        output.print_result(brain.show_proposal(which), as_json, render_proposal)
    elif id == "note" and which is not None:
        output.print_result(brain.show_note(which), as_json, render_trail)
    elif id == "session" or which is not None:
        raise click.UsageError("give one ID, `session ID`, `day [DATE]`, `note PATH` or `proposal ID`")
    else:
        output.print_result(brain.show(id), as_json, _render_one)
