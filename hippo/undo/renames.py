"""Finds a note that has been renamed by its id, since git knows nothing of a file that was never committed."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hippo import files
from hippo.errors import Malformed
from hippo.git import runner
from hippo.notes.format.folder import is_note
from hippo.store import Store


def _own_id(text: str) -> str | None:
    """Return the id in a note's frontmatter, or None if it has none or does not parse."""
    from hippo import header

    with suppress(Malformed):
        if isinstance(found := header.load(header.split(text)).get("id"), str):
            return found
    return None


def _notes_with_ids(store: Store, root: Path, ids: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the id and path of each note in a work tree that has one of these ids."""
    notes_dir = store.settings.notes_dir
    args = ["-C", str(root), "grep", "--no-index", "--no-color", "-l", "-z", "-F", "-f", "-", "--", notes_dir]
    try:
        listed = runner.run(store.repo, *args, stdin="\n".join(ids))
    except runner.GitError:
        return  # That is also how git says that no file matches.
    for path in listed.split("\0"):
        with suppress(Malformed, OSError):
            if is_note(path, notes_dir) and (found := _own_id(files.read_text(root / path))) and found in ids:
                yield found, path


def find_renamed(store: Store, texts: Mapping[str, str]) -> dict[str, str]:
    """Return the new path of each of these notes whose file is in no work tree, while another file has its id."""
    roots = store.repo.work_trees()
    gone = (path for path in texts if not any((root / path).exists() for root in roots))
    old_paths = {name: path for path in gone if (name := _own_id(texts[path]))}
    if not old_paths:
        return {}
    return {old_paths[name]: path for root in roots for name, path in _notes_with_ids(store, root, old_paths)}
