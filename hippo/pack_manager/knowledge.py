"""Another repository's brain as a pack: its current notes, and nothing else."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hippo import config, files, header
from hippo.errors import Malformed
from hippo.ledger import tombstones
from hippo.ledger.events import parse_event
from hippo.notes.folder import Folder, Stamp, is_note
from hippo.notes.note import Status
from hippo.packs.contents import (
    MANIFEST,
    NOTES,
    README,
    Contents,
    Invalid,
    PackFile,
    has_folder,
    listing,
    require_within_limits,
    texts,
)
from hippo.packs.trees import FILE, Item, Tree, joined
from hippo.search import note_refresh
from hippo.search.filters import Filters
from hippo.search.indexes import Indexes
from hippo.search.note_index import NoteIndex

_MAX_EVENT_BYTES = 20_000


class _Held(Folder):
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        super().__init__(Path(), "", "")
        self._contents = contents

    def scan(self) -> dict[str, Stamp]:
        return dict.fromkeys(self._contents, (0, 0, 0))

    def read(self, name: str) -> bytes:
        return self._contents[name]


def is_brain(tree: Tree, folder: str) -> bool:
    return (
        tree.kind(joined(folder, MANIFEST)) is None
        and tree.kind(joined(folder, config.TEAM_FILE)) is not None
    )


def _notes_dir(tree: Tree, folder: str) -> str:
    brain = joined(folder, config.BRAIN_DIR)
    has_folder(tree, brain)
    path = joined(folder, config.TEAM_FILE)
    if (item := tree.item(path)) is None or item.kind != FILE:
        raise Invalid(tree.shown(path), f"it is {tree.kind(path)}")
    (file,) = texts(tree, {path: item}).values()
    return config.team_settings(config.parse_table(lambda: file.text, file.shown)).notes_dir


def _buried(tree: Tree, folder: str) -> frozenset[str]:
    """What that team has forgotten or rejected, though a twin of it still says `current`."""
    ledger = joined(folder, config.LEDGER_DIR)
    items: list[Item] = [
        item
        for item in (tree.below(ledger) if has_folder(tree, ledger) else ())
        if item.kind == FILE and item.size <= _MAX_EVENT_BYTES
    ]
    events = []
    for content in tree.read(items):
        with suppress(Malformed):
            events += (
                [parse_event(files.decode(content))]
                if content and re.search(b"tombstone|resolution", content)
                else []
            )
    return tombstones.marks(events)


def read_brain(indexes: Indexes, tree: Tree, folder: str, name: str) -> tuple[Contents, list[str]]:
    """Each note gains a `project`, which says that its anchors are not to this code. Returns warnings too."""
    import tomlkit

    directory = joined(folder, _notes_dir(tree, folder))
    items = {each: item for each, item in listing(tree, directory) if is_note(f"n/{each}", "n")}
    require_within_limits((NOTES, tree.shown(item.path), item.size) for item in items.values())
    raw = {each: content or b"" for each, content in zip(items, tree.read(list(items.values())), strict=True)}
    index = NoteIndex(indexes.scratch(note_refresh.SCHEMA), _Held(raw))
    note_refresh.refresh(index.db, index.folder, _buried(tree, folder), indexes.progress)
    held, warnings = {}, list(index.broken().values())
    for note in index.select(Filters((Status.CURRENT,))):
        try:
            if note.has_credential:
                raise Malformed("it holds a credential")
            text = header.with_keys(files.lf(files.decode(raw[note.path])), {"project": note.project or name})
            held[NOTES + note.path] = PackFile(tree.shown(items[note.path].path), text)
        except Malformed as error:
            warnings.append(f"{note.path} is skipped: {error}")
    manifest = {
        "name": name,
        "version": "notes",
        "description": f"The current notes of the repository {name}.",
    }
    held[MANIFEST] = PackFile(MANIFEST, tomlkit.dumps(manifest))
    held[README] = PackFile(README, files.template("starter/knowledge.md").replace("$name", name))
    return Contents(held), warnings
