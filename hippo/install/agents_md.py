"""Adds to AGENTS.md the block that tells any agent where the notes are, and takes it out again."""

from dataclasses import replace
from pathlib import Path

from hippo import files
from hippo.errors import HippoError, Malformed
from hippo.install import settings_file
from hippo.install.state import Hook
from hippo.notes.exchange.instructions import OWN_BLOCK, OWN_MARKERS
from hippo.store import Store

TARGET = "agents-md"
_NAME = "AGENTS.md"


def _block(store: Store, newline: str) -> str:
    """Return the block. Only the folder of the notes varies, so two branches that add it write the same."""
    text = files.read_template("starter/agents-block.md").replace("{notes_dir}", store.settings.notes_dir)
    return newline.join([OWN_MARKERS[0], *text.splitlines(), OWN_MARKERS[1]])


def _find_block(text: str) -> tuple[int, int] | None:
    """Return the offsets of the block, or None if the text has none."""
    counts = [sum(line.strip("\ufeff \t") == marker for line in text.splitlines()) for marker in OWN_MARKERS]
    if not any(counts):
        return None
    if counts != [1, 1] or not (block := OWN_BLOCK.search(text)):
        raise Malformed(f"it must have the line {OWN_MARKERS[0]} once, and {OWN_MARKERS[1]} once after it")
    return block.span()


def _added(text: str | None, block: str, newline: str) -> str:
    """Return the text with the block at its end. `text` is None if there is no file.

    An existing file always gets a line end before the block, and ends as it did, so that `_removed` can tell
    what it was.
    """
    if text is None:
        return block + newline
    if text.endswith("\n"):
        return text + newline + block + newline
    return text + newline + newline + block


def _removed(text: str, start: int, end: int) -> str | None:
    """Return the text without the block and the line ends that came with it, or None to delete the file."""
    before, after = text[:start], text[end:]
    newline = settings_file.newline_of(text[start:end])

    def without_line_end(part: str) -> str:
        return part.removesuffix(newline)

    if not after:
        return without_line_end(without_line_end(before))
    after = after.partition("\n")[2]
    if not before:
        return after or None
    # The blank line stays if it is all that now parts two paragraphs.
    if without_line_end(before).endswith("\n") and not after.partition("\n")[0].strip():
        before = without_line_end(before)
    return before + after


def _status(store: Store, path: Path) -> Hook:
    text = settings_file.read(path)
    if not (span := _find_block(text)):
        return Hook(TARGET, "absent", str(path), project=True)
    if files.normalise_newlines(text[span[0] : span[1]]) != _block(store, "\n"):
        advice = "The block is not what hippo would write now; install it again to replace it."
        return Hook(TARGET, "edited", str(path), advice=advice, project=True)
    return Hook(TARGET, "installed", str(path), project=True)


def apply_action(store: Store, action: str) -> Hook:
    """Run `install`, `uninstall` or `status`, and return the state afterwards."""
    path = settings_file.in_repository(store.repo.root, _NAME)
    with settings_file.name_file_in_errors(path):
        before = _status(store, path)
        if action == "status" or before.state == ("installed" if action == "install" else "absent"):
            return before
        text = settings_file.read(path)
        span, newline = _find_block(text), settings_file.newline_of(text)
        if not span:
            settings_file.write(
                path, _added(text if path.exists() else None, _block(store, newline), newline)
            )
        elif action == "install":
            settings_file.write(path, text[: span[0]] + _block(store, newline) + text[span[1] :])
        elif (rest := _removed(text, *span)) is None:
            settings_file.discard(path, "")
        else:
            settings_file.write(path, rest)
        return replace(_status(store, path), changed=True)


def survey(store: Store) -> Hook | None:
    """Return the status, or None if there is no block. An error becomes advice."""
    if not any(settings_file.contains(store.repo.root, _NAME, marker) for marker in OWN_MARKERS):
        return None
    try:
        return apply_action(store, "status")
    except HippoError as error:
        return Hook(TARGET, "manual", str(store.repo.root / _NAME), advice=error.message, project=True)
