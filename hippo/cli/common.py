"""Holds what the commands share: common options, input handling, and opening the brain."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import click

from hippo import files
from hippo.brain import Brain
from hippo.errors import HippoError, Malformed, describe_error
from hippo.progress import ignore_progress

Callback = TypeVar("Callback", bound=Callable[..., Any])


class _WholeNumber(click.types.IntParamType):
    """Accepts a whole number within bounds.

    click's own `IntRange` would put `INTEGER RANGE` and `[x>=1]` into the help.
    """

    name = "n"

    def __init__(self, least: int, most: int | None) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(ValueError):
            number = int(value)
            if number >= self._least and (self._most is None or number <= self._most):
                return number
        allowed = (
            f"of {self._least:,} or more" if self._most is None else f"from {self._least:,} to {self._most:,}"
        )
        return self.fail(f"{value!r} is not a whole number {allowed}", param, ctx)


def number_option(
    name: str, text: str, default: int | None = None, *, least: int = 1, most: int | None = None
) -> Callable[[Callback], Callback]:
    """Return an option that takes a whole number within bounds, and whose help names its default."""
    help_text = text if default is None else f"{text} Default: {default}."
    return click.option(name, type=_WholeNumber(least, most), default=default, help=help_text)


def choice_option(
    name: str, choices: Sequence[str], text: str, **attributes: Any
) -> Callable[[Callback], Callback]:
    """Return an option that takes one of the choices, in any case."""
    return click.option(name, type=click.Choice(choices, case_sensitive=False), help=text, **attributes)


def _json_here_or_before(ctx: click.Context, option: click.Parameter, given: bool) -> bool:
    """Return whether --json was given to this command or to its group."""
    return given or bool(ctx.parent and ctx.parent.params.get("as_json"))


def run_default_subcommand(subcommand: str) -> None:
    """Run the named subcommand if the current group was called without one."""
    ctx = click.get_current_context()
    if ctx.invoked_subcommand is None and isinstance(ctx.command, click.Group):
        command = ctx.command.commands[subcommand]
        with command.make_context(subcommand, [], parent=ctx) as sub_ctx:
            command.invoke(sub_ctx)


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_json_here_or_before, help="Print one JSON object."
)
budget_option = number_option("--budget", "The most tokens.", 4000)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
# Scripts may pass --yes to every command that writes, whether or not it has a question.
never_asks = click.option("--yes", "-y", is_flag=True, expose_value=False, hidden=True)
no_verify_option = click.option("--no-verify", is_flag=True, help="Skip the repository's commit hooks.")
tag_filter = click.option("--tag", "tags", multiple=True, help="Only notes with this tag. Repeatable.")
scope_filter = click.option("--scope", help="Only notes with this scope.")
file_filter = click.option("--file", metavar="PATH", help="Only what concerns this file or folder.")
since_filter = click.option("--since", metavar="WHEN", help="From this date (2026-01-31) or age (30d).")
all_option = click.option(
    "--all", "everything", is_flag=True, help="Include retired, superseded and rejected notes."
)
all_projects_option = click.option(
    "--all-projects", is_flag=True, help="The sessions of every project on this machine."
)

STATUSES = ("current", "planned", "superseded", "retired", "rejected")


def selected_statuses(everything: bool) -> tuple[str, ...]:
    """Return the note statuses to include: all with --all, otherwise current and planned."""
    return STATUSES if everything else STATUSES[:2]


class TextCommand(click.Command):
    """A command that takes free text, which may start with a dash, as `-O2 breaks the build` does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Separate the known options from the text, and pass the text on after `--`."""
        options = {
            name: option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in (*option.opts, *option.secondary_opts)
        }
        flags, text = list[str](), list[str]()
        rest = iter(args)
        for arg in rest:
            name = arg.partition("=")[0]
            if arg == "--":
                text += rest
            elif name in options:
                flags.append(arg)
                if name == arg and not options[name].is_flag:
                    value = next(rest, None)
                    if value is None:
                        return super().parse_args(ctx, flags)
                    flags.append(value)
            elif arg.startswith("--") and arg[2:3].isalpha() and " " not in arg:
                raise click.UsageError(f"there is no option {name}; if it is text, put -- before it", ctx)
            else:
                text.append(arg)
        return super().parse_args(ctx, [*flags, "--", *text])


def read_text(name: str) -> str:
    """Return the text of the named file, or of standard input if the name is `-`."""
    try:
        with click.open_file(name, "rb") as file:
            return files.decode(file.read(files.MAX_BYTES + 1))
    except (Malformed, OSError) as error:
        what = "the input" if name == "-" else name
        raise HippoError(f"{what} cannot be read: {describe_error(error)}", "nothing was written") from None


def stop_children_too() -> None:
    """Turn SIGTERM and SIGHUP into an orderly exit.

    A model runs in its own process group, which only an orderly exit stops.
    """
    import signal

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))


def open_brain() -> Brain:
    """Open the brain of the current folder, with a progress bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        return Brain.open(progress=ignore_progress)
    from hippo.cli.progress_bar import ProgressBar

    bar = ProgressBar()
    click.get_current_context().call_on_close(bar.close)
    return Brain.open(progress=bar)
