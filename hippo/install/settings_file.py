"""Reads and writes a settings file that belongs to another program."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hippo import files
from hippo.errors import HippoError, Malformed

BLANKS = "\ufeff \t\r\n"


@contextmanager
def name_file_in_errors(path: Path) -> Iterator[None]:
    """Turn `Malformed` into a `HippoError` that names the file."""
    try:
        yield
    except Malformed as error:
        raise HippoError(f"{path} is left as it is: {error}", "correct it, and run this again") from None


def in_repository(root: Path, relative: str | Path) -> Path:
    """Return the path of a repository's file, or raise an error if a symbolic link leads out of it."""
    try:
        files.resolve_inside(root, Path(relative).as_posix())
    except Malformed as error:
        raise HippoError(str(error), "replace the link with a file or folder, and run this again") from None
    return root / relative


def contains(root: Path, relative: str, text: str) -> bool:
    """Return whether a repository's file can be read, and has this text in it."""
    try:
        return text.encode() in files.read_bytes(files.resolve_inside(root, relative))
    except (Malformed, OSError):
        return False


def read(path: Path, *, any_size: bool = False) -> str:
    """Return the file's text, or "" if it does not exist. `any_size` lifts the usual limit on its size."""
    if not path.exists():
        return ""
    if not any_size or path.stat().st_size <= files.MAX_BYTES:
        return files.read_text(path)
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise Malformed("it is not UTF-8 text; save the file as UTF-8") from None


def write(path: Path, text: str) -> bool:
    """Write the text if it differs, and return whether it did.

    A symbolic link is followed, since people keep such files among their dotfiles. A blank file keeps its bytes
    and gains a line end before the text, which is how `discard` knows that it was the user's.
    """
    if path.is_file() and text.strip(BLANKS) and not (old := read(path, any_size=True)).strip(BLANKS):
        text = old + newline_of(old) + text.lstrip(BLANKS)
    changed = not path.exists() or path.read_bytes() != text.encode()
    if changed:
        files.write_text(path.resolve(), text)
    return changed


def discard(path: Path, empty: str) -> None:
    """Delete a file that held nothing but hippo's part.

    One that was blank before is made so again. A symbolic link is the user's, so it stays, and its target gets
    the text `empty`.
    """
    text = read(path, any_size=True)
    start = text[: len(text) - len(text.lstrip(BLANKS))]
    if start.endswith("\n"):
        write(path, start.removesuffix(newline_of(start)))
    elif path.is_symlink():
        write(path, empty)
    else:
        path.unlink()


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def append_lines(text: str, lines: list[str]) -> str:
    """Return the text with these lines at its end.

    A file with no final line end still has none, so that `remove_lines` can undo this to the byte.
    """
    newline = newline_of(text)
    added = newline.join(lines)
    return text + added + newline if text[-1:] in "\n\ufeff" else text + newline + added


def cut_lines(text: str, start: int, end: int) -> str:
    """Return the text without the whole lines between these offsets."""
    if text[end - 1] == "\n":
        return text[:start] + text[end:]
    return text[:start].removesuffix("\n").removesuffix("\r")
