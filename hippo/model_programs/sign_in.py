"""Lends the user's sign-in to a program that runs with a temporary home."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hippo import files

# Windows lets few users make symbolic links.
_link = os.link if sys.platform == "win32" else os.symlink


@contextmanager
def lend_sign_in(home: Path, temporary_home: Path, names: Iterable[str]) -> Iterator[None]:
    """Link those of the named files that `home` has into `temporary_home`.

    A token that the program renews must reach the user's own file, since the old one may stop working. It gets there
    through the link or, if the program put a new file in the link's place, by a copy afterwards.
    """
    links = {}
    for name in names:
        if (own := (home / name).resolve()).is_file():
            _link(own, link := temporary_home / name)
            links[link] = own, link.lstat().st_ino
    try:
        yield
    finally:
        for link, (own, inode) in links.items():
            if link.is_file() and link.lstat().st_ino != inode:
                files.write_bytes(own, link.read_bytes(), private=True)
