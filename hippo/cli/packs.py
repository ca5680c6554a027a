"""`hippo add` and `hippo packs`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from hippo.cli import output, packs_output
from hippo.cli.common import (
    json_option,
    never_asks,
    open_brain,
    run_default_subcommand,
    stop_children_too,
    yes_option,
)
from hippo.errors import HippoError
from hippo.safe_text import escape_for_terminal

if TYPE_CHECKING:
    from hippo.packs.author import Written

_review_option = click.option(
    "--no-review",
    "review",
    flag_value=False,
    default=True,
    help="Do not have the model review it. The record says so.",
)
_registry_option = click.option(
    "--registry", metavar="URL", help="A registry's repository. Default: the setting registry."
)
_ref_option = click.option("--ref", help="A tag, branch or commit. Default: the one that it was added at.")


class _Dialogue:
    """Shows what is about to happen, and asks unless --yes was given. With --json, it prints on stderr."""

    def __init__(self, yes: bool, as_json: bool, *, changes: bool = True) -> None:
        self._yes, self.as_json, self._warned = yes, as_json, tuple[str, ...]()
        if changes and not (yes or output.is_interactive()):
            raise HippoError("there is no terminal on which to confirm a change to the packs", "pass --yes")
        stop_children_too()

    def ask(self, question: str, lines: Iterable[str] = (), warnings: tuple[str, ...] = ()) -> bool:
        """Print the lines and warnings, and return whether to go on.

        With --yes or with no terminal, it goes on without asking.
        """
        for line in lines:
            click.echo(escape_for_terminal(line), err=self.as_json)
        output.warn(warnings)
        self._warned += warnings
        return self._yes or not output.is_interactive() or output.confirm(question, default=False)

    def contact(self, source: str) -> bool:
        """Name the address that is about to be fetched, and return whether to go on."""
        click.echo(escape_for_terminal(f"Fetching from {source}"), err=True)
        return self.ask("That address comes from the pack's origin.yaml. Go on?")

    def report(self, result: Any, render: Any) -> None:
        """Print the result, without repeating the warnings that were shown with a question."""
        output.print_result(result, self.as_json, render, warned=self._warned)


@click.command()
@click.argument("source")
@_registry_option
@click.option("--name", help="For another repository's notes. Default: that repository's name.")
@click.option("--dry-run", is_flag=True, help="Validate it and show what it holds, and stop there.")
@_review_option
@yes_option
@json_option
def add(source: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Install a pack, or another repository's notes.

    SOURCE is a git URL with optional //folder and @ref, a folder, a first-party pack or a name in a registry.
    To add a note, use `hippo remember` or `hippo import`.

    \b
    Examples:
      hippo add decision-log
      hippo add https://git.example.com/platform/packs.git//python@v2
    """
    dialogue = _Dialogue(yes, as_json, changes=not options["dry_run"])
    result = open_brain().add_pack(
        source,
        confirm=lambda it: dialogue.ask(f"Add {it.name}?", packs_output.describe_offer(it), it.warnings),
        **options,
    )
    dialogue.report(result, packs_output.print_added)


@click.group(invoke_without_command=True)
@json_option
def packs(as_json: bool) -> None:
    """List, update, write and publish packs.

    \b
    Examples:
      hippo packs update platform --ref v2
      hippo packs new platform && hippo packs test platform
    """
    run_default_subcommand("list")


@packs.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show each pack's version, state, source and commit."""
    output.print_result(open_brain().packs(), as_json, packs_output.print_installed)


@packs.command()
@click.argument("name")
@_ref_option
@yes_option
@json_option
def diff(name: str, ref: str | None, yes: bool, as_json: bool) -> None:
    """Show what an update would change."""
    dialogue = _Dialogue(yes, as_json, changes=False)
    dialogue.report(open_brain().diff_pack(name, ref=ref, contact=dialogue.contact), packs_output.print_diff)


@packs.command()
@click.argument("name")
@_ref_option
@click.option("--keep-local", is_flag=True, help="In a conflict, keep the team's side.")
@click.option("--accept-reads", is_flag=True, help="Allow a pass to read more than it did.")
@_review_option
@yes_option
@json_option
def update(name: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Merge the source's changes with the team's edits."""
    dialogue = _Dialogue(yes, as_json)
    result = open_brain().update_pack(
        name,
        contact=dialogue.contact,
        confirm=lambda it: dialogue.ask(f"Update {name}?", packs_output.print_plan(it), it.warnings),
        **options,
    )
    dialogue.report(result, packs_output.print_updated)


@packs.command()
@click.argument("name")
@yes_option
@json_option
def remove(name: str, yes: bool, as_json: bool) -> None:
    """Remove a pack's files, remote and refs."""
    dialogue = _Dialogue(yes, as_json)
    dialogue.report(
        open_brain().remove_pack(name, confirm=lambda it: dialogue.ask(f"Remove {name}?")),
        packs_output.print_removed,
    )


def _render_written(result: Written) -> None:
    for path in result.files:
        output.say(f"Wrote {path}")


@packs.command()
@click.argument("name")
@click.argument("template", required=False)
@click.option("--to", metavar="NOTE", help="The new note's name. Default: the template's.")
@never_asks
@json_option
def template(name: str, template: str | None, to: str | None, as_json: bool) -> None:
    """Start notes from a pack's templates."""
    output.print_result(open_brain().pack_template(name, template, to=to), as_json, _render_written)


@packs.command()
@click.argument("name")
@never_asks
@json_option
def new(name: str, as_json: bool) -> None:
    """Start a pack in a new folder of that name."""
    output.print_result(open_brain().new_pack(name), as_json, _render_written)


@packs.command()
@click.argument("folder", metavar="[DIR]", default=".")
@json_option
def check(folder: str, as_json: bool) -> None:
    """Validate a pack. It needs no repository and no model."""
    result = open_brain().check_pack(folder)
    output.print_result(
        result,
        as_json,
        lambda pack: output.say("\n".join([*packs_output.describe_pack(pack), "It is valid."])),
    )


@packs.command()
@click.argument("folder", metavar="[DIR]", default=".")
@json_option
def test(folder: str, as_json: bool) -> None:
    """Run a pack's cases through dreaming, with their scripted replies."""
    result = open_brain().test_pack(folder)
    output.print_result(result, as_json, packs_output.print_test_results)
    if failed := [case.name for case in result.cases if not case.passed]:
        raise HippoError(
            f"not every case passed: {', '.join(failed)}", "correct the pack, or the case in its tests/"
        )


@packs.command()
@click.argument("sources", metavar="[URL]...", nargs=-1)
@never_asks
@json_option
def index(sources: tuple[str, ...], as_json: bool) -> None:
    """Make this repository a registry, by writing index.toml.

    It pins the packs that are committed here, those at each URL, and those that it lists already.
    """
    output.print_result(open_brain().index_packs(sources), as_json, packs_output.print_registry)


@packs.command()
@click.argument("words", metavar="[WORD]...", nargs=-1)
@_registry_option
@json_option
def search(words: tuple[str, ...], registry: str | None, as_json: bool) -> None:
    """Find packs by name or description."""
    output.print_result(
        open_brain().search_packs(" ".join(words), registry=registry),
        as_json,
        packs_output.print_search_results,
    )
