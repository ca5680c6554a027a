"""Prints text, tables, JSON and errors.

All output goes through here, so that stored text cannot drive the terminal.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NoReturn, TextIO, TypeVar

import click

from hippo import times
from hippo.safe_text import escape_for_terminal
from hippo.serialise import to_json

if TYPE_CHECKING:
    from hippo.packs.format.theme import Role, Terminal

Result = TypeVar("Result")


@cache
def _theme() -> Terminal:
    """Return the terminal styles of the user's theme, printing its warnings the first time."""
    from hippo.config import home_folder
    from hippo.packs.format.theme_choice import chosen_theme
    from hippo.store import Store

    chosen = chosen_theme(Store(None, home_folder()))
    warn(chosen.warnings)
    return chosen.theme.terminal


def _themed(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def style_text(text: str, *, role: Role | None = None, bold: bool = False, dim: bool = False) -> str:
    """Return the text made safe for standard output, and styled by the theme if that is a terminal.

    `bold` and `dim` stand for the roles `heading` and `muted`; `role` is laid over them.
    """
    roles = []
    if bold:
        roles.append("heading")
    if dim:
        roles.append("muted")
    if role:
        roles.append(role)
    if not (roles and _themed(sys.stdout)):
        return escape_for_terminal(text)
    from hippo.packs.format.theme import parse_rgb

    styles = [getattr(_theme(), each) for each in roles]
    colour = next((style.colour for style in reversed(styles) if style.colour != "default"), None)
    # An indent stays outside the style, or it would be underlined.
    whole = escape_for_terminal(text)
    words = whole.lstrip() if whole.startswith(("\n", "  ")) else whole
    # Pass None and not False, for which click writes a code that turns off both bold and dim.
    return whole.removesuffix(words) + click.style(
        words,
        fg=parse_rgb(colour) if colour and colour.startswith("#") else colour,
        bold=any(style.bold for style in styles) or None,
        dim=any(style.dim for style in styles) or None,
        underline=any(style.underline for style in styles) or None,
        reverse=any(style.reverse for style in styles) or None,
    )


def rich_style(role: Role, stream: TextIO) -> str:
    """Return the role's style in rich's syntax, for what rich draws on that stream."""
    if not _themed(stream):
        return "none"
    flags = getattr(_theme(), role)._asdict()
    return " ".join([flags.pop("colour"), *(name for name, on in flags.items() if on)])


def say(text: str = "", *, role: Role | None = None, bold: bool = False, dim: bool = False) -> None:
    """Print a line of safe, styled text on standard output."""
    click.echo(style_text(text, role=role, bold=bold, dim=dim))


def warn(messages: Sequence[str]) -> None:
    """Print each message as a one-line warning on stderr."""
    for message in messages:
        click.echo(escape_for_terminal(f"warning: {' '.join(message.splitlines())}"), err=True)


def fail(message: str, hint: str, status: int) -> NoReturn:
    """Print an error and its hint on stderr, and exit with the status."""
    click.echo(escape_for_terminal(f"error: {message}\nhint: {hint}"), err=True)
    sys.exit(status)


def print_result(
    result: Result, as_json: bool, render: Callable[[Result], None], warned: Sequence[str] = ()
) -> None:
    """Print a command's result, as JSON or with `render`.

    Either way its warnings go to stderr, except those already in `warned`. The JSON holds them all.
    """
    warn([each for each in getattr(result, "warnings", ()) if each not in warned])
    if as_json:
        click.echo(to_json(result))
    else:
        render(result)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows as aligned columns on a terminal, and as tab-separated ones in a pipe."""
    if not sys.stdout.isatty():
        for row in rows:
            say("\t".join(row))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    gap = _theme().row_gap if _themed(sys.stdout) else 0
    accent = rich_style("accent", sys.stdout)
    grid = Table(box=None, show_header=False, pad_edge=False, padding=(0, 1, gap, 1))
    grid.add_column(overflow="fold")
    for first, *rest in rows:
        # Style the words and not the column, whose padding would be underlined too.
        grid.add_row(
            Text.assemble((escape_for_terminal(first), accent)),
            *(Text(escape_for_terminal(cell)) for cell in rest),
        )
    Console().print(grid)


def format_local_time(iso: str) -> str:
    """Format an ISO timestamp in the local time zone, to the minute."""
    return f"{times.parse_time(iso).astimezone():%Y-%m-%d %H:%M}"


def is_interactive() -> bool:
    """Return whether a person can be asked a question: stdin and stderr are both terminals."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def confirm(question: str, *, default: bool) -> bool:
    """Ask a yes-or-no question on stderr, and return the answer."""
    return click.confirm(escape_for_terminal(question), default=default, err=True)
