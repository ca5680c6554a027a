"""`hippo serve`."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output
from hippo.cli.common import json_option, never_asks, number_option
from hippo.config import home_folder
from hippo.errors import HippoError, describe_error
from hippo.safe_text import escape_for_terminal

if TYPE_CHECKING:
    from hippo.server.http_server import Serving


class _Inert(logging.Formatter):
    """Formats log records so that their text cannot control the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return escape_for_terminal(f"{record.levelname.lower()}: {super().format(record)}")


def _render_serving(result: Serving) -> None:
    output.say(f"Serving MCP at {result.url}/mcp, and JSON under {result.url}/v1")
    for project in result.projects:
        output.say(f"The key to {project.name} is in {project.key_file}")


@click.command()
@click.argument("repositories", nargs=-1, metavar="[[NAME=]REPO]...")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
@number_option("--port", "0 takes a free one.", 6789, least=0, most=65535)
@click.option(
    "--shared", is_flag=True, help="Serve each REPO to the keys that are bound to it, and nothing private."
)
@click.option(
    "--sync", metavar="BRANCH", help="Commit writes, and exchange them with this branch of the remote."
)
@click.option("--tls-cert", metavar="FILE", help="A certificate in PEM form.")
@click.option("--tls-key", metavar="FILE", help="Its private key.")
@click.option("--allow-cleartext", is_flag=True, help="Listen off loopback with no TLS, as behind a proxy.")
@click.option(
    "--allow-host",
    "allow_hosts",
    multiple=True,
    metavar="NAME",
    help="A name that clients reach it by. Repeatable.",
)
@never_asks
@json_option
def serve(as_json: bool, **options: Any) -> None:
    """Serve MCP and JSON over HTTP.

    Every request needs a key: the one in .hippo/server.key, or one from `hippo auth create`.
    """
    from hippo.server import http_server

    handler = logging.StreamHandler()
    handler.setFormatter(_Inert())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    try:
        http_server.serve(
            http_server.ServerOptions(**options),
            home_folder(),
            lambda ready: output.print_result(ready, as_json, _render_serving),
        )
    except OSError as error:
        raise HippoError(
            f"{error.filename}: {describe_error(error)}", "check the path and its permissions"
        ) from None
