"""The `hippo` command: finds a subcommand, imports it alone, and reports failures."""

import io
import os
import sys
from importlib import import_module

import click

from hippo import __version__
from hippo.cli import output, stray_hooks
from hippo.errors import HippoError, NoSuchChoice
from hippo.safe_text import one_line

# The sections of `hippo --help-all`. Each maps a command's name to the module in this package that defines it.
JOBS = {
    "Set up": {
        "start": "start",
        "init": "setup",
        "config": "config",
        "embed": "embed",
        "completion": "completion",
    },
    "See how it stands": {"status": "status", "diff": "diff", "doctor": "doctor", "dashboard": "dashboard"},
    "Find what is known": {
        "recall": "recall",
        "ask": "ask",
        "context": "context",
        "brief": "context",
        "why": "history",
        "where": "history",
    },
    "Add to it": {"learn": "learn", "remember": "remember", "commit": "commit", "predict": "predict"},
    "Move it about": {
        "import": "import_export",
        "export": "import_export",
        "share": "share",
        "peers": "share",
    },
    "Use packs": {"add": "packs", "packs": "packs"},
    "Guard the code": {"check": "check", "hooks": "hooks", "eval": "eval"},
    "Look after notes": {
        "notes": "notes",
        "show": "show",
        "edit": "notes",
        "verify": "notes",
        "forget": "notes",
        "supersede": "notes",
    },
    "Keep notes true": {
        "outcome": "outcome",
        "conflicts": "conflicts",
        "resolve": "conflicts",
        "dream": "dream",
        "sync": "dream",
        "review": "review",
        "revert": "review",
        "lessons": "lessons",
        "schedule": "schedule",
    },
    "Work with agents": {"detect": "ingest", "ingest": "ingest", "session": "session", "hook": "hooks"},
    "Plan and delegate": {
        "task": "task",
        "directive": "directive",
        "dispatch": "dispatch",
        "log": "log",
        "prior": "prior",
    },
    "Serve any client": {"mcp": "mcp", "serve": "serve", "auth": "auth"},
    "See what agents did": {
        "fleet": "session_reports",
        "resume": "session_reports",
        "xray": "session_reports",
        "incidents": "session_reports",
        "assemble": "assemble",
        "drill": "assemble",
    },
}
_EVERYDAY = (
    *("start", "status", "recall", "context", "why", "remember"),
    *("commit", "revert", "check", "hooks", "dream", "doctor"),
)
_MODULES = {name: module for group in JOBS.values() for name, module in group.items()}


class _Hippo(click.Group):
    """The top-level group, which imports a command's module only when that command is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the named command, or None if there is no such command."""
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"hippo.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, "import_" if cmd_name == "import" else cmd_name)
        if ctx.resilient_parsing:
            from hippo.cli.completion import add_completions

            add_completions(command, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the command that the first argument names, suggesting a close match for a typo."""
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            suggestion = "".join(
                f"; did you mean {name!r}?" for name in get_close_matches(args[0], _MODULES, 1)
            )
            raise click.UsageError(f"there is no command {args[0]!r}{suggestion}", ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the everyday commands or, for --help-all, every command by section."""
        sections = JOBS if ctx.meta.get("help_all") else {"Everyday commands": _EVERYDAY}
        for section, names in sections.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(section):
                formatter.write_dl([(f"{n:10}", c.get_short_help_str(65)) for n, c in commands.items() if c])


def _show_all_help(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given and not ctx.resilient_parsing:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    cls=_Hippo, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all_help,
    help=f"List all {len(_MODULES)} commands.",
)
@click.version_option(__version__, prog_name="hippo")
@click.pass_context
def hippo(ctx: click.Context) -> None:
    """A team's memory for coding agents, in git. To begin, run `hippo start`."""
    if ctx.invoked_subcommand is None:
        from hippo.cli.start import greet

        greet(ctx)


def _fail_usage(message: str, hint: str) -> None:
    """Report a usage error. In an agent's hook the status is 1, because 2 would block the agent."""
    output.fail(message, hint, 1 if stray_hooks.calling_event() else 2)


def _fail_unexpectedly(error: Exception) -> None:
    """Say where the error's traceback is kept, or let Python print it if it cannot be kept."""
    from hippo.config import home_folder
    from hippo.crash_log import log_crash
    from hippo.redact import redact

    command = next((word for word in sys.argv[1:2] if word in _MODULES), "")
    log = log_crash(home_folder(), f"hippo {command}", error)
    if not log:
        raise error
    output.fail(
        f"unexpected {type(error).__name__}: {one_line(redact(str(error)), 300)}",
        f"this is a fault in hippo; its traceback is in {log}",
        1,
    )


def run() -> None:
    """Run the command line, and turn each failure into a message, a hint and an exit status."""
    if stray_hooks.is_stray(sys.argv[1:]):
        sys.exit(0)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(hippo.main(prog_name="hippo", standalone_mode=False))
    except NoSuchChoice as error:
        _fail_usage(error.message, error.hint)
    except HippoError as error:
        output.fail(error.message, error.hint, 1)
    except click.exceptions.NoArgsIsHelpError as error:
        names = " or ".join(getattr(error.ctx.command, "commands", ()))
        _fail_usage(f"give {names}", f"see `{error.ctx.command_path} --help`")
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "hippo"
        _fail_usage(error.format_message(), f"see `{command} --help`")
    except click.Abort:
        output.fail("stopped", "run the command again to finish", 1)
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        _fail_unexpectedly(error)
