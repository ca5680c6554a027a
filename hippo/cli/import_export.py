"""`hippo import` and `hippo export`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo import files
from hippo.cli import output
from hippo.cli.common import json_option, never_asks, open_brain
from hippo.errors import HippoError, describe_error
from hippo.safe_text import pluralise
from hippo.serialise import to_json

if TYPE_CHECKING:
    from hippo.notes.exchange.importer import Imported


def _render_imported(result: Imported) -> None:
    output.print_table(
        [(note.id, "personal" if note.personal else "team", note.title) for note in result.imported]
    )
    for skipped in result.skipped:
        output.say(f"Skipped {skipped.source}: {skipped.reason}", dim=True)
    for note in result.updated:
        output.say(
            f'{"Would update" if result.dry_run else "Updated"} {note.id} "{note.title}": {note.reason}'
        )
    added = pluralise(len(result.imported), "note")
    if result.records:
        added += f" and {pluralise(result.records, 'record')}"
    output.say(
        f"{'Would import' if result.dry_run else 'Imported'} {added}; skipped {len(result.skipped):,}."
    )
    if not result.dry_run and not all(note.personal for note in result.imported):
        output.say("Read them before `hippo commit` shares them. `hippo conflicts` lists any that disagree.")


@click.command("import")
@click.argument("path", required=False)
@click.option(
    "--agents", is_flag=True, help="Import the agents' own memories of this project, as personal notes."
)
@click.option("--dry-run", is_flag=True, help="List what would come, and write nothing.")
@click.option("--personal", is_flag=True, help="Make every note a personal one.")
@never_asks
@json_option
def import_(path: str | None, agents: bool, dry_run: bool, personal: bool, as_json: bool) -> None:
    """Import memories, agents' instructions or markdown.

    PATH is hippo-memory's JSON export or mirror folder, an export of hippo's, CLAUDE.md, AGENTS.md, an agent's
    folder of rules, or a markdown file or folder. A second import adds nothing.
    """
    if agents == (path is not None):
        raise click.UsageError("give either PATH or --agents")
    output.print_result(
        open_brain().import_from(path, agents=agents, dry_run=dry_run, personal=personal),
        as_json,
        _render_imported,
    )


@click.command()
@click.argument("file", required=False)
@click.option("--personal", is_flag=True, help="Include your personal notes.")
@never_asks
@json_option
def export(file: str | None, personal: bool, as_json: bool) -> None:
    """Write every note and record as JSON, to FILE or to stdout."""
    result = open_brain().export(personal=personal)
    output.warn(result.warnings)
    if file is None or file == "-":
        click.echo(to_json(result))
        return
    try:
        if not Path(file).parent.is_dir():
            raise HippoError(f"there is no folder {Path(file).parent}", "name another file")
        if Path(file).exists() and files.read_bytes(Path(file))[:15] not in (b"", b'{"hippo_export"'):
            raise HippoError(f"{file} is there already, and is not an earlier export", "name another file")
        files.write_bytes(Path(file), to_json(result).encode("utf-8", "replace") + b"\n", private=personal)
    except OSError as error:
        raise HippoError(f"{file} cannot be written: {describe_error(error)}", "name another file") from None
    counts = {"path": file, "notes": len(result.notes), "records": len(result.records)}
    message = f"Wrote {pluralise(len(result.notes), 'note')} and {pluralise(len(result.records), 'record')} to {file}"
    output.print_result(counts, as_json, lambda _: output.say(message))
