"""`hippo dream` and `hippo sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, number_option, open_brain, read_text, stop_children_too
from hippo.safe_text import pluralise

if TYPE_CHECKING:
    from hippo.dream.prune import Pruned
    from hippo.dream.relay import DreamStep
    from hippo.dream.run_log import DreamResult
    from hippo.dream.sync import Synced

_MAX_LISTED = 10


def render_dream(result: DreamResult) -> None:
    """Print a dream's receipts, what it refused or left out, and what to do next."""
    if result.dry_run:
        output.say(f"{result.text}\nThis was a dry run, so no ref has moved.")
        return
    output.print_table([(r.id, r.verdict, r.pass_name or "", r.kind, r.note) for r in result.receipts])
    for heading, lines in {"Refused by code:": result.failures, "Left out:": result.omissions}.items():
        if lines:
            output.say(heading, dim=True)
        for line in lines[:_MAX_LISTED]:
            output.say(f"  {line}", dim=True)
    changed = sum(receipt.changes_note for receipt in result.receipts)
    output.say(
        f"{pluralise(changed, 'change')} and {pluralise(len(result.receipts) - changed, 'rejection')},"
        f" from {pluralise(result.calls, 'model call')} and {result.sent_bytes / 1000:,.0f} KB of prompts."
        f" The report is `git show {result.branch}:{result.report}`."
    )
    if result.mined:
        output.say(f"It mined {pluralise(result.mined, 'lesson')}.")
    if result.anchored:
        output.say(f"It updated the anchors of {pluralise(result.anchored, 'note')}.")
    if result.left:
        output.say(f"The next run takes up {pluralise(result.left, 'job')}.")
    held = [r.id for r in result.receipts if r.changes_note and r.id in result.held]
    if changed > len(held) or result.mined or result.anchored:
        output.say("`hippo review` shows the changes, and `hippo sync` shares them.")
    if held:
        output.say(
            f"Held in this clone for drawing on your transcripts, until approved in `hippo review`: {', '.join(held)}."
        )
    if result.drafts:
        output.say(f"`hippo lessons` has {pluralise(result.drafts, 'new rule')} for you to keep or dismiss.")


def fail_with(error: str | None) -> None:
    """Exit with status 1 if the model failed, that is, if there is an error."""
    if error:
        hint = "check the model with `hippo doctor --model`; what failed is tried again next time"
        output.fail(error, hint, 1)


def _render_pruned(result: Pruned) -> None:
    for ref in result.snapshots:
        output.say(ref)
    verb = "Would remove" if result.dry_run else "Removed"
    output.say(f"{verb} {pluralise(len(result.snapshots), 'snapshot')} with no receipt.")


def _render_job(step: DreamStep) -> None:
    """Print a job with its prompt and how to answer it, or the result if the run is over."""
    if not step.job:
        _render_progress(step)
        return
    job = step.job
    output.say(f"Job {job.id}, for the {job.role}. {pluralise(job.waiting, 'more job')} after it.")
    if job.role == "reviewer":
        output.say("If you made this proposal, stop reading: a fresh subagent must do this one.")
    output.say(f"\n{job.persona.strip()}\n\n{job.prompt.strip()}\n")
    output.say(f"Send the JSON on stdin to `hippo dream --reply {job.id} --by YOUR_NAME`.")


def _render_progress(step: DreamStep) -> None:
    """Print who must answer next, without the prompt, which a proposer must not see if it is a review's."""
    if step.result:
        render_dream(step.result)
        output.say("The dream is finished.")
    elif step.job and step.job.refused:
        for reason in step.job.refused:
            output.say(f"Code refused {reason}")
        output.say("The proposer has one more try at this job, from `hippo dream --next`.")
    elif step.job and step.job.role == "reviewer":
        output.say(
            "The next job is a review. Have a fresh subagent run `hippo dream --next`, and answer that one job."
        )
    else:
        output.say("The next job is for the proposer, who runs `hippo dream --next`.")


def _check_usage(modes: dict[str, object], run_options: dict[str, object], by: str | None) -> None:
    """Raise a usage error for options that do not go together."""
    chosen = [name for name, value in modes.items() if value]
    if len(chosen) > 1 and chosen != ["--dry-run", "--prune"]:
        raise click.UsageError(f"{' and '.join(chosen)} do not go together")
    for mode in ("--prune", "--reply"):
        if mode in chosen and (extra := [name for name, value in run_options.items() if value]):
            raise click.UsageError(f"{mode} starts no run, so it does not take {extra[0]}")
    if ("--reply" in chosen) != (by is not None):
        raise click.UsageError("--reply and --by go together: the receipt says who answered")


@click.command()
@click.option("--pass", "passes", multiple=True, metavar="NAME", help="Run only this pass. Repeatable.")
@number_option("--budget", "Start no job after this many KB of prompts. Default: dream_budget_kb.")
@click.option("--dry-run", is_flag=True, help="Ask the model and print the report, but move no ref.")
@click.option("--no-lessons", is_flag=True, help="Do not scan the sessions for rules.")
@click.option(
    "--next", "hand_out", is_flag=True, help="Print a job for the running agent, and start no model."
)
@click.option("--reply", "job", metavar="JOB", help="Take the answer to that job from stdin.")
@click.option("--by", metavar="NAME", help="With --reply, who answered.")
@click.option("--prune", is_flag=True, help="Only remove the snapshots that have no receipt.")
@never_asks
@json_option
def dream(
    passes: tuple[str, ...],
    budget: int | None,
    dry_run: bool,
    no_lessons: bool,
    hand_out: bool,
    job: str | None,
    by: str | None,
    prune: bool,
    as_json: bool,
) -> None:
    """Check the notes, and propose corrections and new lessons.

    Each is checked by code, judged by a reviewer and committed to the branch hippo-dream. Your branch, index
    and files stay as they are. Notes, code and this repository's transcripts go to your model.

    \b
    Examples:
      hippo dream
      hippo dream --pass tidy --pass learn    # these need no model
      hippo dream --next                      # the running agent is the model
      echo '[]' | hippo dream --reply k3v9x0m7w2 --by claude
    """
    modes = {"--dry-run": dry_run, "--prune": prune, "--next": hand_out, "--reply": job is not None}
    _check_usage(dict(modes), {"--pass": passes, "--budget": budget, "--no-lessons": no_lessons}, by)
    brain = open_brain()
    if prune:
        output.print_result(brain.prune_snapshots(dry_run=dry_run), as_json, _render_pruned)
    elif hand_out:
        step = brain.next_dream_job(passes=passes, lessons=not no_lessons, budget=budget)
        output.print_result(step, as_json, _render_job)
    elif job is not None:
        step = brain.reply_to_dream_job(job, read_text("-"), by=by or "")
        output.print_result(step, as_json, _render_progress)
    else:
        stop_children_too()
        result = brain.dream(passes=passes, dry_run=dry_run, lessons=not no_lessons, budget=budget)
        output.print_result(result, as_json, render_dream)
        fail_with(result.error)


def _render_synced(result: Synced) -> None:
    fetched = f"{pluralise(result.fetched, 'commit')} and {pluralise(result.snapshots_fetched, 'snapshot')}"
    pushed = pluralise(result.snapshots_pushed, "snapshot")
    if result.pushed:
        pushed = f"{result.branch} and {pushed}"
    output.say(f"Fetched {fetched} from {result.remote}. Pushed {pushed}.")
    output.say(
        "That is only what dreams propose. Your own notes travel by `hippo commit`, `git push` and `git pull`.",
        dim=True,
    )
    if result.held:
        output.say(
            f"`hippo review` shows {pluralise(result.held, 'change')} held in this clone for your approval."
        )


@click.command()
@never_asks
@json_option
def sync(as_json: bool) -> None:
    """Fetch and push hippo-dream and its snapshots, and nothing else.

    Teammates' runs are combined, and no commit is overwritten unseen. Your own notes travel by `hippo commit`,
    `git push` and `git pull`.
    """
    output.print_result(open_brain().sync(), as_json, _render_synced)
