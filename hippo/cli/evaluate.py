"""`hippo eval`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, open_brain, stop_children_too
from hippo.cli.dream import fail_with

if TYPE_CHECKING:
    from hippo.health.planted import DreamScore
    from hippo.health.replay.report import HistoryReport

_ROWS = {
    "undone_fixes": "Undone fixes named",
    "renamed_undos": "  with a name changed",
    "reformatted_undos": "  with the file reformatted",
    "buried_undos": "  amid other work",
    "real_reverts": "Real reverts of fixes named",
    "false_alarms": "Ordinary commits stopped",
    "where": "A fix's file in the top 5: where",
    "bm25": "  plain BM25",
}


@click.group()
def eval() -> None:
    """Measure the guard on this repository, or your model's dreaming."""


def _render(report: HistoryReport) -> None:
    for name, label in _ROWS.items():
        tally = getattr(report, name)
        figure = "none to try" if tally.rate is None else f"{tally.rate:6.1%}  {tally.hits} of {tally.tried}"
        output.say(f"{label:34}{figure}")
    if stopped := report.false_alarms.listed:
        output.say(f"\nStopped: {' '.join(sha[:12] for sha in stopped)}")
        output.say(f"`hippo check --range {stopped[-1][:12]}~..{stopped[-1][:12]}` shows why.")


@eval.command()
@click.option(
    "--fixes", type=click.IntRange(min=1), default=100, help="How many of the latest fixes. Default: 100."
)
@click.option(
    "--commits", type=click.IntRange(min=1), default=500, help="How many ordinary commits. Default: 500."
)
@json_option
def history(fixes: int, commits: int, as_json: bool) -> None:
    """Replay the history, to see how the guard and `where` would have done.

    Each answer uses only the commits before it. Nothing in the repository changes.
    """
    output.report(open_brain().eval_history(fixes=fixes, commits=commits), as_json, _render)


def _render_dream(score: DreamScore) -> None:
    if score.error:
        return
    output.table([(c.result, c.note, c.text) for c in score.claims if c.result != "kept"])
    output.say(f"\nWrong claims corrected  {score.corrected} of {score.wrong}")
    output.say(f"Right claims damaged    {score.damaged} of {score.right}")
    output.say(
        f"Model calls: {score.calls}. Refused by code: {len(score.failures)}. Rejected: {score.rejected}."
    )


@eval.command()
@json_option
def dream(as_json: bool) -> None:
    """Plant wrong and right claims, and see what your model does to them.

    It runs the pass verify on ten synthetic notes in a temporary repository, in about 16 model calls.
    """
    stop_children_too()
    score = open_brain().eval_dream()
    output.report(score, as_json, _render_dream)
    fail_with(score.error)
