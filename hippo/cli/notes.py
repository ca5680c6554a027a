"""`hippo notes`, `edit`, `verify`, `forget` and `supersede`."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hippo.cli import common, output
from hippo.cli.common import json_option, never_asks, open_brain, yes_option
from hippo.errors import HippoError
from hippo.safe_text import pluralise
from hippo.search.browse import Listing

if TYPE_CHECKING:
    from hippo.notes.anchor_updates import Verified
    from hippo.notes.lifecycle import NoteChange
    from hippo.sessions.forget import Forgotten


def note_labels(note: Any) -> list[str]:
    """Return a note's type, followed by whatever sets it apart, such as retired, pinned or personal."""
    names = [note.type]
    if note.status != "current":
        names.append(note.status)
    if note.pack:
        names.append(f"pack {note.pack}")
    if note.pinned:
        names.append("pinned")
    if note.personal:
        names.append("shared" if note.shared else "personal")
    return names


def _render_listing(result: Listing) -> None:
    output.print_table([(n.id, (n.time or "")[:10], ",".join(note_labels(n)), n.title) for n in result.notes])
    if not result.notes:
        output.say("No notes match. `hippo remember` writes one, and `hippo learn` mines them from history.")


@click.command()
@common.tag_filter
@common.scope_filter
@common.file_filter
@common.since_filter
@click.option("--type", help="Only this type, such as lesson or error.")
@click.option("--status", multiple=True, type=click.Choice(common.STATUSES), help="Only this status.")
@click.option("--pinned", is_flag=True, help="Only pinned notes.")
@click.option("--personal", is_flag=True, help="Only your personal notes.")
@click.option("--stale", is_flag=True, help="Only notes whose code has changed or is gone.")
@common.all_option
@json_option
def notes(status: tuple[str, ...], everything: bool, as_json: bool, **filters: Any) -> None:
    """List notes, newest first.

    \b
    Example:
      hippo notes --type lesson --file src/parser.py
    """
    if status and everything:
        raise click.UsageError("give --status or --all, not both")
    listing = open_brain().notes(statuses=status or common.selected_statuses(everything), **filters)
    if filters["stale"] and not (listing.notes or as_json):
        output.say("No stale notes match.")
    else:
        output.print_result(listing, as_json, _render_listing)


def _render_change(change: NoteChange) -> None:
    by = f" by {change.superseded_by}" if change.superseded_by else ""
    output.say(f"{change.id} is {change.status}{by} ({', '.join(change.deleted) or change.path})")


def _open_editor(file: Path) -> None:
    if not (output.is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise HippoError("there is no terminal for an editor", f"set EDITOR, or edit {file} directly")
    import shlex
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    # The editor is a shell command, as it is for git. The path comes from the repository, so it is quoted.
    quoted = f'"{file}"' if os.name == "nt" else shlex.quote(str(file))
    # Without this variable, cmd.exe looks for the editor in the current folder first.
    env = {**os.environ, "NoDefaultCurrentDirectoryInExePath": "1"}
    status = subprocess.run(f"{editor} {quoted}", shell=True, env=env, check=False).returncode
    if status:
        raise HippoError(f"the editor {editor!r} ended with status {status}", "check VISUAL and EDITOR")


@click.command()
@click.argument("id")
@never_asks
@json_option
def edit(id: str, as_json: bool) -> None:
    """Open a note in $VISUAL or $EDITOR."""
    output.print_result(open_brain().edit(id, _open_editor), as_json, _render_change)


def _render_forgotten(result: Forgotten) -> None:
    subagents = f" and {pluralise(result.subagents, 'subagent')}" if result.subagents else ""
    output.say(
        f"Forgot {result.session}{subagents}: {pluralise(result.turns, 'turn')}. It will not be indexed again."
    )


def _forget_session(id: str, yes: bool, as_json: bool) -> None:
    if (
        not yes
        and output.is_interactive()
        and not output.confirm(f"Forget the session {id} for good?", default=False)
    ):
        raise HippoError("nothing was forgotten", f"`hippo show session {id}` prints it")
    output.print_result(open_brain().forget_session(id), as_json, _render_forgotten)


def _erase(id: str | None, yes: bool, as_json: bool) -> None:
    question = f"Erase {id or 'all that has vanished'}, for good?"
    if not yes and output.is_interactive() and not output.confirm(question, default=False):
        raise HippoError("nothing was erased", "--delete keeps a copy")
    result = open_brain().erase(id, vanished=id is None)
    deleted = f"Deleted {', '.join(result.deleted)}. " if result.deleted else ""
    copies = "1 copy" if result.copies == 1 else f"{result.copies:,} copies"
    output.print_result(result, as_json, lambda _: output.say(f"{deleted}Erased {copies}."))


@click.command()
@click.argument("id", required=False)
@click.option("--delete", is_flag=True, help="Remove the file too. `hippo revert ID` brings it back.")
@click.option("--erase", is_flag=True, help="Remove the file and hippo's copies of it, for good.")
@click.option("--vanished", is_flag=True, help="With --erase and no ID: the copies of all that has vanished.")
@click.option("--undo", is_flag=True, help="Make a retired or superseded note current again.")
@click.option("--session", is_flag=True, help="ID is a session: take its turns out of the index, for good.")
@yes_option
@json_option
def forget(
    id: str | None,
    delete: bool,
    erase: bool,
    vanished: bool,
    undo: bool,
    session: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Retire a note, so that it leaves recall and context.

    A forgotten lesson is never mined again, in any clone.
    """
    if sum([delete, erase, undo, session]) > 1:
        raise click.UsageError("give only one of --delete, --erase, --undo and --session")
    if vanished == (id is not None) or (vanished and not erase):
        raise click.UsageError("give an ID, or --erase --vanished")
    if erase or id is None:
        _erase(id, yes, as_json)
        return
    if session:
        _forget_session(id, yes, as_json)
        return
    brain = open_brain()
    if delete and not yes and output.is_interactive():
        title = id
        # A broken note has no title to show, and can be deleted all the same.
        with suppress(HippoError):
            title = brain.show(id).title
        if not output.confirm(f"Delete {title!r}?", default=False):
            raise HippoError("nothing was deleted", "without --delete the note is retired and its file stays")
    output.print_result(
        brain.restore(id) if undo else brain.forget(id, delete=delete), as_json, _render_change
    )


@click.command()
@click.argument("old")
@click.argument("new")
@never_asks
@json_option
def supersede(old: str, new: str, as_json: bool) -> None:
    """Mark the note OLD as replaced by the note NEW."""
    output.print_result(open_brain().supersede(old, new), as_json, _render_change)


def _render_verified(result: Verified) -> None:
    output.say(f"Verified {result.id} ({result.path})")
    for anchor in result.anchors:
        output.say(f"  cites {anchor}")


@click.command()
@click.argument("id")
@click.option("--file", "files", multiple=True, metavar="PATH[:A-B]", help="Cite this instead. Repeatable.")
@never_asks
@json_option
def verify(id: str, files: tuple[str, ...], as_json: bool) -> None:
    """Record that a stale note still holds for today's code.

    Its anchors move to the code that now stands in the cited code's place.
    """
    output.print_result(open_brain().verify(id, files=files), as_json, _render_verified)
