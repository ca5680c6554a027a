"""Creates a new pack, validates one that is not installed, and creates notes from a pack's templates."""

import os
from dataclasses import dataclass
from pathlib import Path

from hippo import files
from hippo.config import DEFAULT_NOTES_DIR
from hippo.errors import HippoError, Malformed
from hippo.notes.format.folder import team_folder
from hippo.notes.format.note import SUFFIXES
from hippo.packs.format.contents import MANIFEST, Contents, files_under, read_contents
from hippo.packs.format.installed import InstalledPacks, core_passes
from hippo.packs.format.pack import Pack, parse_pack, require_name
from hippo.packs.format.passes import load_core
from hippo.packs.format.trees import FolderTree
from hippo.packs.summary import require_installed
from hippo.setup import ensure_set_up
from hippo.store import Store


@dataclass(frozen=True)
class Written:
    """Lists the files created for a new pack, or from a pack's templates."""

    name: str
    files: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def validate_alone(contents: Contents, where: str) -> Pack:
    """Validate a pack as if it were in a repository with no other pack."""
    return parse_pack(contents, where, DEFAULT_NOTES_DIR, core_passes(load_core(None, DEFAULT_NOTES_DIR)))


def load_alone(folder: Path, shown: str) -> Pack:
    """Read and validate the pack in a folder. `shown` names the folder in messages."""
    if not folder.is_dir():
        raise HippoError(f"{shown} is not a folder", f"name the folder that holds {MANIFEST}")
    tree = FolderTree(Path(os.path.realpath(folder)), "" if shown == "." else shown.rstrip("/"))
    return validate_alone(read_contents(tree, ""), shown)


def scaffold(cwd: Path, typed: str) -> Written:
    """Create a new pack from the starter files. `typed` is its name, or a path that ends in its name."""
    target = Path(os.path.normpath(cwd / typed))
    name = target.name
    try:
        require_name(name)
        if name in load_core(None, DEFAULT_NOTES_DIR).names:
            raise Malformed(f"the name {name} is taken by a pass of the core")
    except Malformed as error:
        raise HippoError(str(error), "choose a name such as platform-rules") from None
    if os.path.lexists(target) and not (target.is_dir() and not any(target.glob("[!.]*"))):
        raise HippoError(f"{typed} exists already", "choose another name, or empty that folder")
    starter = read_contents(FolderTree(files.templates_folder().resolve()), "starter/pack").files
    written = {path.replace("NAME", name): file.text.replace("$name", name) for path, file in starter.items()}
    for path, text in written.items():
        files.write_text(target / path, text)
    return Written(name, tuple(f"{typed.rstrip('/')}/{path}" for path in written))


def from_templates(store: Store, name: str, template: str | None, to: str | None) -> Written:
    """Create notes from one or all of an installed pack's templates, without overwriting any note."""
    installed, folder = InstalledPacks(store.repo.root, store.settings.notes_dir), team_folder(store)
    require_installed(installed, name)
    offered = dict(files_under(installed.load(name, {}, notes=False).files, "templates"))
    chosen = {
        each: file for each, file in offered.items() if template in (None, each, each.rpartition(".")[0])
    }
    if not offered:
        raise HippoError(f"the pack {name} has no template", "write a note with `hippo remember`")
    if not chosen or (to and len(chosen) > 1):
        raise HippoError(f"name one template of {name}", f"choose from {', '.join(offered)}")
    if to:
        try:
            target = files.relative_path(to).removeprefix(folder.prefix)
        except Malformed as error:
            raise HippoError(str(error), "name a note inside the notes folder") from None
        chosen = {
            target if target.lower().endswith(SUFFIXES) else f"{target}.md": next(iter(chosen.values()))
        }
    store.require_whole_brain()
    warnings, paths = ensure_set_up(store), []
    with store.lock():
        for each, file in chosen.items():
            if folder.file(folder.prefix + each).exists():
                warnings.append(
                    f"{folder.prefix}{each} is there already, and is left alone; --to gives another name"
                )
            else:
                paths.append(folder.create(each, file.text))
    return Written(name, tuple(paths), tuple(warnings))
