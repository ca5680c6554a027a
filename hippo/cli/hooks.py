"""`hippo hooks`, and `hippo hook`, whose work is done in `agent_hooks`."""

from __future__ import annotations

import os
import sys
import threading
from typing import TYPE_CHECKING

import click

from hippo import agents
from hippo.cli import output
from hippo.cli.check import render_findings
from hippo.cli.common import json_option, never_asks, open_brain, run_default_subcommand, yes_option

if TYPE_CHECKING:
    from hippo.guard.check import CheckResult
    from hippo.install.manage import Hooks

_TARGETS = {
    "git": "The commit-msg hook.",
    "github": "A GitHub Actions workflow.",
    "gitlab": "A GitLab CI job.",
    "agents-md": "A block in AGENTS.md that says where the notes are.",
}
_DEADLINE_SECONDS = 20
_STOPPED = 3


@click.group(invoke_without_command=True)
@json_option
def hooks(as_json: bool) -> None:
    """Put hippo into git, CI or an agent.

    \b
    Examples:
      hippo hooks install --git
      hippo hooks install --agent claude
      hippo hooks install --agent claude --project --agents-md
      hippo hooks status
    """
    run_default_subcommand("status")


def render_hooks(result: Hooks) -> None:
    """Print each target's state and path, and any step that is left to the user."""
    for each in result.hooks:
        labels = {"absent": "removed" if each.changed else "not installed", "manual": "needs a step by hand"}
        name = f"{each.target} (project)" if each.project and each.target != "agents-md" else each.target
        output.say(f"{name}: {labels.get(each.state, each.state)} ({each.path})")
        if each.advice:
            output.say(each.advice)


def project_option() -> click.Option:
    """Return the option that chooses the repository's agent settings over the user's."""
    return click.Option(
        ["--project"],
        is_flag=True,
        help="Use the repository's own settings, which you commit, and not yours.",
    )


def _agents(ctx: click.Context, option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(agents.get_agent(name).name for name in names)


def _add_action(action: str, summary: str) -> None:
    """Add the subcommand install, uninstall or status to `hippo hooks`."""

    def run(
        as_json: bool,
        agent_names: tuple[str, ...],
        source: str | None = None,
        tools: bool | None = None,
        yes: bool = False,
        project: bool = False,
        **chosen: bool,
    ) -> None:
        targets = [*(target for target in _TARGETS if chosen[target.replace("-", "_")]), *agent_names]
        if not targets and action != "status":
            raise click.UsageError("give --git, --github, --gitlab, --agents-md or --agent")
        brain = open_brain()
        result = brain.hooks(action, targets, source=source, tools=tools, project=project)
        if action == "install" and agent_names and not yes:
            from hippo.cli.start import ask_consent

            ask_consent(brain)
        output.print_result(result, as_json, render_hooks)

    params: list[click.Parameter] = [
        click.Option([f"--{name}"], is_flag=True, help=text) for name, text in _TARGETS.items()
    ]
    params.append(
        click.Option(
            ["--agent", "agent_names"],
            multiple=True,
            callback=_agents,
            metavar="A",
            help=f"One of {', '.join(agents.NAMES)}. Repeatable.",
        )
    )
    params.append(project_option())
    if action == "install":
        params.append(
            click.Option(
                ["--tools/--no-tools"], default=None, help="Whether a plugin offers hippo_ask and hippo_day."
            )
        )
        params.append(
            click.Option(["--source"], metavar="URL", help="What the CI job gives to pip to install hippo.")
        )
        run = yes_option(run)
    elif action == "uninstall":
        run = never_asks(run)
    hooks.command(action, help=summary, params=params)(json_option(run))


_add_action("install", "Add hippo, keeping what is there.")
_add_action("uninstall", "Take hippo out, leaving all else as it was.")
_add_action("status", "Show what is installed.")


def _give_up() -> None:
    """Warn that the check ran out of time, and exit 0 so that the commit goes through."""
    output.warn(
        [
            f"hippo took over {_DEADLINE_SECONDS} s, so this commit was not checked; `hippo check --staged` finishes its index"
        ]
    )
    os._exit(0)


def _render_verdict(result: CheckResult, message_file: str) -> None:
    """Print the findings on a commit, and say so if it is stopped.

    A stopped commit shows only errors, because lesser findings would bury the reason.
    """
    render_findings([each for each in result.findings if result.passed or each.severity == "error"])
    if not result.passed:
        output.say(f"hippo stopped the commit. Your message is kept in {message_file}.", bold=True)


@hooks.command()
@click.argument("message_file")
@json_option
def run(message_file: str, as_json: bool) -> None:
    """Check what is staged, as git's commit-msg hook.

    It exits 3 to stop the commit. After a fault of its own it warns and exits 0.
    """
    deadline = threading.Timer(_DEADLINE_SECONDS, _give_up)
    deadline.daemon = True
    deadline.start()
    try:
        result = open_brain().check_commit(message_file)
    except Exception as error:
        from hippo.config import home_folder
        from hippo.crash_log import log_crash

        output.warn([f"hippo did not check this commit: {error}"])
        if log := log_crash(home_folder(), "hippo hooks run", error):
            output.warn([f"this is a fault in hippo; its traceback is in {log}"])
        return
    finally:
        deadline.cancel()
    output.print_result(result, as_json, lambda _: _render_verdict(result, message_file))
    sys.exit(0 if result.passed else _STOPPED)


@click.command(context_settings={"ignore_unknown_options": True}, options_metavar="")
@click.argument("arguments", nargs=-1, metavar="session-start|prompt|tool|stop|session-end [--agent A]")
def hook(arguments: tuple[str, ...]) -> None:
    """Answer an agent's hook.

    The agent gives JSON on stdin. It is Claude Code unless --agent names another.
    `hippo hooks install --agent A` sets this up. It always exits 0.
    """
    from hippo.cli.agent_hooks.main import main

    main(arguments)
