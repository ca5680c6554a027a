"""`hippo eval`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from hippo.cli import output
from hippo.cli.common import json_option, number_option, open_brain, stop_children_too
from hippo.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from hippo.reports.evaluation.planted import DreamScore
    from hippo.reports.evaluation.run import Evaluation
    from hippo.reports.evaluation.scores import RecallScore, Share
    from hippo.reports.replay.guard import Tally
    from hippo.reports.replay.report import HistoryReport

_ROWS = {
    "undone_fixes": "Undone fixes named",
    "renamed_undos": "  with a name changed",
    "reformatted_undos": "  with the file reformatted",
    "buried_undos": "  amid other work",
    "partial_undos": "  one hunk of several, at any level",
    "worded_fixes": 'Undone commits that say "fix" named',
    "real_reverts": "Real reverts of fixes named",
    "false_alarms": "Ordinary commits stopped",
    "warned_commits": "  let through with a warning",
    "where": "A fix's file in the top 5: where",
    "bm25": "  plain BM25",
    "suspects": "A regression's cause in the top 5",
    "prompt_files": "Prompt hook: the fix's file named",
    "prompt_tests": "  its test named",
    "prompt_reverts": "  a reverted change named",
    "chatter": "  spoke on chatter",
    "edited_fixes": "Edit hook: the lines' fix named",
    "other_edits": "  a fix cited on other edits",
}


class _SetOrCommand(click.Group):
    """A group whose first word is either a subcommand or a set's path, which it leaves in `ctx.args`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if next((arg for arg in args if not arg.startswith("-")), None) in self.commands:
            return super().parse_args(ctx, args)
        ctx.allow_interspersed_args = True
        return click.Command.parse_args(self, ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        offered = super().shell_complete(ctx, incomplete)
        return offered if offered or incomplete.startswith("-") else [CompletionItem(incomplete, type="file")]


def _say_share(label: str, share: Share | Tally) -> None:
    figure = "none to try" if share.rate is None else f"{share.rate:6.1%}  {share.hits} of {share.tried}"
    output.say(f"{label:34}{figure}")


def _render_recall(title: str, score: RecallScore) -> None:
    output.say(f"\n{title:24}queries   hit@1   hit@5  hit@20    MRR", bold=True)
    for kind, each in [*score.kinds.items(), ("all", score)]:
        rates = "".join(f"{rate:8.1%}" for rate in (each.hit_at_1, each.hit_at_5, each.hit_at_20))
        output.say(f"  {one_line(kind, 21):22}{each.queries:7}{rates}{each.mrr:7.3f}")


def _say_model(score: DreamScore, indent: str = "") -> None:
    output.say(f"{indent}Wrong claims corrected  {score.corrected} of {score.wrong}")
    output.say(f"{indent}Right claims damaged    {score.damaged} of {score.right}")
    output.say(
        f"{indent}Model calls: {score.calls}. Refused by code: {len(score.failures)}. Rejected: {score.rejected}."
    )


def _render_set(result: Evaluation) -> None:
    output.say(f"Set: {result.set}{' (synthetic)' if result.synthetic else ''}", bold=True)
    if result.description:
        output.say(result.description)
    if result.own_brain:
        output.say("It was put to a copy of this repository's brain.")
    if context := result.context:
        output.say(f"\nContext, for {pluralise(context.tasks, 'task')}", bold=True)
        for name in ("found", "precision", "quiet"):
            _say_share(f"  {name}", getattr(context, name))
    if result.recall:
        _render_recall("Recall", result.recall)
    if result.meaning:
        _render_recall("Recall with meaning", result.meaning)
    if result.tidy or result.checks:
        output.say("\nDreaming, by code alone: this says nothing of a model's judgement", bold=True)
    if result.tidy:
        _say_share("  tidy did as expected", result.tidy)
    if result.checks:
        _say_share("  scripted good proposals passed", result.checks.good_passed)
        _say_share("  scripted bad proposals refused", result.checks.bad_refused)
    if result.model and not result.model.error:
        output.say("\nDreaming, with your model", bold=True)
        _say_model(result.model, "  ")
    if result.misses:
        output.say("\nMisses", bold=True)
        output.print_table([(each.part, one_line(each.case, 100), each.problem) for each in result.misses])


def _fail_with(score: DreamScore | None) -> None:
    if score and score.error:
        output.fail(score.error, "check the model with `hippo doctor --model`", 1)


@click.group(cls=_SetOrCommand, invoke_without_command=True, subcommand_metavar="[SET | COMMAND [ARGS]...]")
@click.option("--with-model", is_flag=True, help="Also try your model on the set's dreaming cases.")
@click.option("--meaning", is_flag=True, help="Also ask the queries with search by meaning.")
@json_option
@click.pass_context
def eval(ctx: click.Context, with_model: bool, meaning: bool, as_json: bool) -> None:
    """Measure context, recall and dreaming, and list the misses.

    SET is a .toml file or a folder; by default it is a small synthetic set. One that has only queries and
    tasks is put to a copy of this repository's brain. Nothing of yours changes, and no transcript is read.
    """
    if ctx.invoked_subcommand:
        if with_model or meaning:
            flag = "--with-model" if with_model else "--meaning"
            raise click.UsageError(f"{flag} does not go with {ctx.invoked_subcommand}")
        return
    if len(ctx.args) > 1:
        raise click.UsageError("give one set; a folder can hold several files")
    stop_children_too()
    result = open_brain().eval(*ctx.args, with_model=with_model, meaning=meaning)
    output.print_result(result, as_json, _render_set)
    _fail_with(result.model)


def _render(report: HistoryReport) -> None:
    for name, label in _ROWS.items():
        _say_share(label, getattr(report, name))
    if stopped := report.false_alarms.listed:
        output.say(f"\nStopped: {' '.join(sha[:12] for sha in stopped)}")
        output.say(f"`hippo check --range {stopped[-1][:12]}~..{stopped[-1][:12]}` shows why.")


@eval.command()
@number_option("--fixes", "How many of the latest fixes.", 100)
@number_option("--commits", "How many ordinary commits.", 500)
@json_option
def history(fixes: int, commits: int, as_json: bool) -> None:
    """Replay the history, to try the hooks, the guard and `where`.

    Each answer uses only the commits before it. Nothing in the repository changes.
    """
    stop_children_too()
    output.print_result(open_brain().eval_history(fixes=fixes, commits=commits), as_json, _render)


def _render_dream(score: DreamScore) -> None:
    if score.error:
        return
    output.print_table([(c.result, c.note, c.text) for c in score.claims if c.result != "kept"])
    output.say()
    _say_model(score)


@eval.command()
@json_option
def dream(as_json: bool) -> None:
    """See what your model does to wrong and right claims.

    It runs the pass verify on ten synthetic notes in a temporary repository, in about 16 model calls.
    """
    stop_children_too()
    score = open_brain().eval_dream()
    output.print_result(score, as_json, _render_dream)
    _fail_with(score)
