"""`hippo mcp`."""

from pathlib import Path

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain
from hippo.cli.hooks import project_option, render_hooks
from hippo.config import home_folder
from hippo.errors import HippoError

_CLIENTS = "claude, claude-desktop, cursor, vscode, codex, gemini, opencode or dsh"


@click.group(invoke_without_command=True)
@click.option("--repo", metavar="PATH", help="Serve this repository, and not the current folder's.")
@click.pass_context
def mcp(ctx: click.Context, repo: str | None) -> None:
    """Serve the brain to an MCP client, over stdio.

    Outside a repository it serves one that the client has open. With no folder open, it serves your personal
    and shared notes.

    \b
    Example:
      hippo mcp install --client cursor
    """
    if ctx.invoked_subcommand is not None:
        if repo is not None:
            raise click.UsageError("put --repo after `install`")
        return
    # An editor with no folder open passes its variable on as it is.
    folder = None if not repo or "${" in repo else Path(repo).expanduser().absolute()
    if folder and not folder.is_dir():
        raise HippoError(f"{folder} is not a folder", "correct --repo in the client's settings")
    from hippo.server.tools import serve_stdio

    serve_stdio(folder, home_folder())


def _clients(*, required: bool) -> click.Option:
    return click.Option(
        ["--client", "clients"], multiple=True, required=required, help=f"One of {_CLIENTS}. Repeatable."
    )


@mcp.command(params=[_clients(required=True), project_option()])
@click.option(
    "--repo", metavar="PATH", help="Always serve this repository, as a client with no folder needs."
)
@never_asks
@json_option
def install(clients: tuple[str, ...], repo: str | None, project: bool, as_json: bool) -> None:
    """Add hippo to a client's own settings, keeping the rest."""
    output.print_result(
        open_brain().mcp("install", clients, repo=repo, project=project), as_json, render_hooks
    )


@mcp.command(params=[_clients(required=True), project_option()])
@never_asks
@json_option
def uninstall(clients: tuple[str, ...], project: bool, as_json: bool) -> None:
    """Take it out again."""
    output.print_result(open_brain().mcp("uninstall", clients, project=project), as_json, render_hooks)


@mcp.command(params=[_clients(required=False), project_option()])
@json_option
def status(clients: tuple[str, ...], project: bool, as_json: bool) -> None:
    """Show which clients have it."""
    output.print_result(open_brain().mcp("status", clients, project=project), as_json, render_hooks)
