"""`hippo` and `hippo start`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from hippo import files
from hippo.brain import Brain
from hippo.cli import output
from hippo.cli.common import json_option, open_brain, yes_option
from hippo.errors import HippoError
from hippo.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from hippo.history.overview import Overview
    from hippo.notes.exchange.documents import Documents

_DOCUMENTS_SHOWN = 6
_LESSONS_SHOWN = 5
_CONSENT = "share_transcript_words"
_OFFER = "create .hippo/ and mine lessons from this repository's history (nothing is committed)"


def greet(ctx: click.Context) -> None:
    """Answer a bare `hippo`: show the status if the brain is set up, and otherwise offer to set it up."""
    if open_brain().is_set_up():
        from hippo.cli.status import status

        ctx.invoke(status)
    elif output.is_interactive() and output.confirm(
        f"hippo is not set up here. Shall it {_OFFER}?", default=True
    ):
        _start(yes=False, transcripts=True, as_json=False)
    else:
        output.say(f"hippo is not set up here. Run `hippo start` to {_OFFER}.")


def ask_consent(brain: Brain) -> None:
    """Ask whether session records may quote transcripts, unless that is already set.

    Only a person at a terminal is asked: --yes never gives this consent.
    """
    if output.is_interactive() and brain.config(_CONSENT).settings[0].source == "default":
        question = (
            "May session records, which you commit for your team, quote your first prompt and the agent's "
            "last reply, redacted? Otherwise those words stay on this machine."
        )
        brain.configure("set", _CONSENT, output.confirm(question, default=False))


def _indexes_transcripts(brain: Brain, *, yes: bool) -> bool:
    """Return whether to index the agents' history: there must be some, and the user must agree."""
    found = [history for history in brain.detect().agents if history.files]
    if not found or yes:
        return bool(found)
    listed = ", ".join(f"{history.title} ({pluralise(history.files, 'file')})" for history in found)
    return output.confirm(f"Index the history of {listed}? The index stays on this machine.", default=True)


@click.command()
@click.option("--no-transcripts", is_flag=True, help="Do not index the agents' history on this machine.")
@yes_option
@json_option
def start(no_transcripts: bool, yes: bool, as_json: bool) -> None:
    """Set up, learn from the history, and connect your agents.

    With --yes it asks nothing, and installs no hook.

    \b
    Example:
      hippo start --yes
    """
    open_brain().is_set_up()  # Outside a repository, say so before asking anything.
    if not yes and not output.is_interactive():
        raise HippoError(f"there is no terminal on which to ask whether to {_OFFER}", "pass --yes")
    if not yes and not output.confirm(f"Shall hippo {_OFFER}?", default=True):
        raise HippoError("nothing was changed", "run `hippo start` when you are ready")
    _start(yes=yes, transcripts=not no_transcripts, as_json=as_json)


def _render_documents(documents: Sequence[Documents]) -> None:
    """Say how to bring in each of the first few decision folders and instruction files."""
    if documents:
        output.say("\nThis repository has documents that hippo can give to agents:", bold=True)
    for each in documents[:_DOCUMENTS_SHOWN]:
        noun = "decision record" if each.kind == "decisions" else "instruction file"
        output.say(f"  hippo import {shlex.quote(each.path)}    # {pluralise(each.files, noun)}")
    if len(documents) > _DOCUMENTS_SHOWN:
        output.say(f"  and {len(documents) - _DOCUMENTS_SHOWN} more, which `hippo start --yes --json` lists")
    if folder := next((each.path for each in documents if each.kind == "decisions"), None):
        output.say(
            "An import is a copy; repeat it when a decision's status changes. To read the records in place instead,"
            f" run `hippo config set notes_dir {shlex.quote(folder)}` and move any notes there."
        )


def _render_overview(overview: Overview) -> None:
    """Print the code that is fixed most, and what was tried and reverted."""
    if overview.most_fixed:
        output.say(f"\nChanged most often by the last {overview.fixes:,} fixes:", bold=True)
    for each in overview.most_fixed:
        output.say(f"  {each.fixes:>4}  {each.path}")
    if overview.reverted:
        output.say("\nTried and reverted:", bold=True)
    for change in overview.reverted:
        output.say(
            f"  {one_line(change.title, 90)} (reverted {change.reverted_at[:10]}, in {change.reverted_by[:12]})"
        )


def _offer_hooks(brain: Brain) -> None:
    """Offer to install the hooks of each agent that is on this machine, and the guard."""
    from hippo.cli.hooks import render_hooks

    found = [
        each for each in brain.detect().agents if os.path.isdir(each.home) or files.find_program(each.agent)
    ]
    questions = {
        each.agent: f"Connect {each.title}? This adds hooks to your own settings for it." for each in found
    }
    questions["git"] = "Stop commits that undo an earlier fix? This adds a commit-msg hook to this clone."
    present = {each.target for each in brain.hooks("status").hooks if each.state != "absent"}
    for target, question in questions.items():
        if target not in present and output.confirm(question, default=True):
            try:
                render_hooks(brain.hooks("install", target))
            except HippoError as error:
                output.say(f"{error.message}; {error.hint}")


def _render_next_steps(task: str | None, *, connects: bool) -> None:
    output.say("\nTry next:", bold=True)
    example = shlex.quote(task or "what you are about to do")
    output.say(f"  hippo context --task {example}    # what an agent is told")
    if connects:
        output.say(
            "  hippo hooks install --git --agent claude    # or codex, gemini, cursor, copilot, opencode, dsh"
        )
    output.say('  hippo remember "something that the next person should know"')
    output.say("  hippo commit    # then push: teammates get it with git pull")


def _start(*, yes: bool, transcripts: bool, as_json: bool) -> None:
    """Set the brain up, show what the history holds and, unless told not to ask, offer the hooks."""
    from hippo.cli.ingest import render_ingested
    from hippo.cli.learn import render_lessons
    from hippo.history.learn import Started

    brain = open_brain()
    transcripts = transcripts and _indexes_transcripts(brain, yes=yes)
    if transcripts and not yes:
        ask_consent(brain)

    def render(result: Started) -> None:
        for path in result.created:
            output.say(f"Created {path}")
        render_lessons(result, most=_LESSONS_SHOWN)
        if result.ingested:
            render_ingested(result.ingested)
        _render_documents(result.documents)
        _render_overview(result.overview)
        if not yes:
            output.say("")
            _offer_hooks(brain)
        _render_next_steps(result.overview.task, connects=yes)

    output.print_result(brain.start(transcripts=transcripts), as_json, render)
