"""Reads a pack's files, following no link."""

import os
from pathlib import Path
from typing import NamedTuple

from hippo import files
from hippo.errors import HippoError, Malformed

MAX_FILE_BYTES = 64 * 1024
MAX_FILES = 500


class PackFile(NamedTuple):
    shown: str
    """Its path, for messages."""
    text: str


def refusal(shown: str, problem: object) -> HippoError:
    return HippoError(f"{shown} is refused: {problem}", "correct the file, or remove it")


def read_pack(root: Path, directory: str) -> dict[str, PackFile]:
    """Its markdown and TOML files, by their path inside it; none where there is no such folder."""
    parts = directory.split("/")
    for depth in range(1, len(parts) + 1):
        if root.joinpath(*parts[:depth]).is_symlink():
            raise refusal("/".join(parts[:depth]), "it is a symbolic link")
    found: dict[str, PackFile] = {}
    for folder, folders, names in os.walk(root / directory):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in (*folders, *sorted(name for name in names if not name.startswith("."))):
            path = Path(folder, name)
            shown = path.relative_to(root).as_posix()
            if path.is_symlink():
                raise refusal(shown, "it is a symbolic link")
            if not (path.is_file() and name.lower().endswith((".md", ".toml"))):
                continue
            if path.stat().st_size > MAX_FILE_BYTES:
                raise refusal(shown, f"it is larger than {MAX_FILE_BYTES // 1024} KiB")
            if len(found) == MAX_FILES:
                raise refusal(directory, f"it holds more than {MAX_FILES} files")
            try:
                found[shown.removeprefix(f"{directory}/")] = PackFile(shown, files.lf(files.read_text(path)))
            except Malformed as error:
                raise refusal(shown, error) from None
    return found
