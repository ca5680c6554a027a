"""Checks where a note's links lead."""

import posixpath
import re
from collections.abc import Container, Iterable
from pathlib import PurePath

from hippo import files
from hippo.errors import Malformed
from hippo.notes.format.folder import NoteFolder, normalise_file_name
from hippo.notes.format.note import SUFFIXES

# Site generators have their own signs for the root, such as `@/` and `{{site.baseurl}}/`.
_ROOT = re.compile(r"^(?:(?:[.@~$%{][^/]*)?/)+")
# Other tools put queries, variables and positions between double brackets.
_OTHER_SYNTAX = re.compile(r"[$^{}=@\"<>]")
_TEMPLATE = re.compile(r"(?i)(?:^|[/_ -])templates?(?:/|\.\w+$)")


def link_name(text: str) -> str:
    """Return the form in which a wiki link is compared with a note's id, name and title."""
    name = normalise_file_name(text.strip())
    return name.rpartition(".")[0] if name.endswith(SUFFIXES) else name


def _exists_beside(link: str, path: str, folder: NoteFolder) -> bool:
    """Return whether a link leads to a file from the note's own folder or, after a slash, from the root."""
    source = posixpath.dirname(f"{folder.directory}/{folder.name_of(path)}")
    target = posixpath.normpath(link[1:] if link.startswith("/") else f"{source}/{link}")
    try:
        return folder.exists(files.relative_path(target))
    except (Malformed, OSError):
        return False


def _path_endings(paths: Iterable[str], last_names: Container[str]) -> set[str]:
    """Return every way to write the paths that end in one of `last_names`, from the whole to the name alone."""
    named = (link_name(path) for path in paths if link_name(posixpath.basename(path)) in last_names)
    return {path.split("/", depth)[-1] for path in named for depth in range(path.count("/") + 1)}


def _is_vault(folder: NoteFolder) -> bool:
    """Return whether the folder is, or is in, an Obsidian vault."""
    return any(
        (folder.root / each / ".obsidian").is_dir() for each in PurePath(folder.directory, "a").parents
    )


def find_dangling(
    links: Iterable[tuple[str, str]], folder: NoteFolder, names: Container[str]
) -> list[tuple[str, str]]:
    """Return those of the links, each with its note's path, that lead nowhere.

    `names` holds the `link_name` of every id, name and title that notes are known by. A wiki link may also name
    any file of the repository by the end of its path, as one to an attachment does. So may any link in a vault,
    and one that may start at a site's root, or is in an imported copy. A template's links are placeholders.
    """
    unknown: dict[tuple[str, str], str | None] = {}
    for path, link in links:
        is_wiki = link.startswith("[[")
        name = link_name(link[2:-2] if is_wiki else link)
        if _TEMPLATE.search(folder.name_of(path)) or (is_wiki and _OTHER_SYNTAX.search(name)):
            continue
        if (is_wiki and name in names) or (not is_wiki and _exists_beside(link, path, folder)):
            continue
        may_start_at_root = "/" in link and not link.startswith(".")
        is_copy = folder.name_of(path).startswith("imported/")
        by_ending = is_wiki or may_start_at_root or is_copy or _is_vault(folder)
        unknown[path, link] = _ROOT.sub("", name) if by_ending else None
    last_names = {posixpath.basename(ending) for ending in unknown.values() if ending}
    endings = _path_endings(folder.all_paths(), last_names) if last_names else set()
    return [place for place, ending in unknown.items() if ending not in endings]
