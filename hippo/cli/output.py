"""Everything that hippo prints goes through here, so stored text cannot drive the terminal."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import click

from hippo import times
from hippo.plain import inert
from hippo.serialise import to_json

Result = TypeVar("Result")


def styled(text: str, **style: Any) -> str:
    return inert(text) if os.environ.get("NO_COLOR") else click.style(inert(text), **style)


def say(text: str = "", **style: Any) -> None:
    click.echo(styled(text, **style) if style else inert(text))


def warn(messages: Sequence[str]) -> None:
    for message in messages:
        click.echo(inert(f"warning: {' '.join(message.splitlines())}"), err=True)


def fail(message: str, hint: str, status: int) -> NoReturn:
    click.echo(inert(f"error: {message}\nhint: {hint}"), err=True)
    sys.exit(status)


def report(result: Result, as_json: bool, render: Callable[[Result], None]) -> None:
    """Warnings go to stderr either way, and are in the JSON too."""
    warn(getattr(result, "warnings", ()))
    if as_json:
        click.echo(to_json(result))
    else:
        render(result)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns on a terminal, and tab-separated ones in a pipe."""
    if not sys.stdout.isatty():
        for row in rows:
            say("\t".join(row))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, show_header=False, pad_edge=False)
    grid.add_column(style="cyan", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(inert(cell)) for cell in row))
    Console().print(grid)


def local_time(iso: str) -> str:
    return f"{times.parse_time(iso).astimezone():%Y-%m-%d %H:%M}"


def interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def confirm(question: str, *, default: bool) -> bool:
    return click.confirm(inert(question), default=default, err=True)
