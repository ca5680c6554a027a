"""Works out what a file or folder is, and reads it. Nothing is written here."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hippo import agents, files, header
from hippo.errors import HippoError, Malformed, describe_error
from hippo.git import worktree
from hippo.git.locate import Repo, locate
from hippo.notes.exchange import exporter, hippo_memory, instruction_files, instructions
from hippo.notes.exchange.entry import ImportEntry, ImportSource, SkippedEntry
from hippo.notes.format.note import SUFFIXES

MAX_JSON_BYTES = 200_000_000
MAX_FILES = 100_000
_AGENT_FOLDERS = instruction_files.AGENT_FOLDERS
_NOT_ENTERED = ("node_modules", "vendor", "__pycache__")


def _refusal(path: Path, problem: object) -> HippoError:
    return HippoError(
        f"{path} cannot be imported: {problem}", "correct it, and run this again; nothing was imported"
    )


def _is_readable(name: str) -> bool:
    return name.lower() in instruction_files.NAMES or name.lower().endswith((*SUFFIXES, ".mdc"))


def _place_in(repository: Path, folder: Path) -> Path:
    """Return a folder's path from the root of the repository.

    For one outside it, that is its path from an agent's folder such as `.claude`, or else an empty path.
    """
    folder = folder.resolve()
    if folder.is_relative_to(repository):
        return folder.relative_to(repository)
    near = [folder, *folder.parents][:2]
    return next((folder.relative_to(each.parent) for each in near if each.name in _AGENT_FOLDERS), Path())


def _read_text(
    text: str, repo_folder: Path, name: str, target: str, tenant: str, reading: ImportSource
) -> None:
    """Read the file `name`, which is below `repo_folder`. A plain markdown file is imported as `target`."""
    if instruction_files.is_instruction_file(path := (repo_folder / name).as_posix()):
        instructions.from_instructions(text, path, reading)
    elif hippo_memory.is_memory(text):
        reading.entries.append(hippo_memory.from_mirror_file(text, name, tenant))
    else:
        header.load(header.split(text))
        # Hidden folders hold no notes.
        reading.entries.append(
            ImportEntry(name, text, "/".join(part.lstrip(".") for part in f"imported/{target}".split("/")))
        )


def _ignored(root: Path) -> set[Path]:
    """Return the files below a folder that git ignores, and that so were not meant for the team.

    A folder that is itself ignored was asked for by name, so nothing in it counts.
    """
    with suppress(HippoError):
        repo = locate(root.absolute())
        folder = root.resolve().relative_to(repo.root).as_posix()
        if folder == "." or not worktree.is_ignored(repo, folder):
            return {
                repo.root / path
                for path in worktree.filter_ignored(repo, [folder])
                if _is_readable(Path(path).name)
            }
    return set()


def _is_wanted(path: Path, *, is_folder: bool) -> bool:
    """Return whether an import takes a file or enters a folder. `path` starts with the imported folder's name.

    In an agent's own folder, only instructions are wanted.
    """
    if not _AGENT_FOLDERS.isdisjoint(path.parts[:-1]):
        test = instruction_files.may_hold_instructions if is_folder else instruction_files.is_instruction_file
        return test(path.as_posix())
    if is_folder:
        return path.name in _AGENT_FOLDERS or not (path.name.startswith(".") or path.name in _NOT_ENTERED)
    return _is_readable(path.name)


def _walk(root: Path, notes: Path) -> Iterator[Path]:
    """Yield the importable files below `root`, leaving out the brain's own `notes` folder."""
    mirror = hippo_memory.is_mirror(root)
    for folder, folders, names in os.walk(root):
        here = Path(root.resolve().name, os.path.relpath(folder, root))
        # A mirror shares .hippo/ with our own records.
        if mirror and folder == str(root):
            folders[:] = sorted(name for name in folders if name in (*hippo_memory.LAYERS, "conflicts"))
            continue
        entered = (name for name in folders if _is_wanted(here / name, is_folder=True))
        folders[:] = sorted(name for name in entered if Path(folder, name).resolve() != notes)
        yield from (Path(folder, name) for name in sorted(names) if _is_wanted(here / name, is_folder=False))


def _folder(root: Path, repo_folder: Path, notes: Path, tenant: str) -> ImportSource:
    mirror, paths = hippo_memory.is_mirror(root), []
    for path in _walk(root, notes):
        paths.append(path)
        if len(paths) > MAX_FILES:
            raise _refusal(root, f"it holds more than {MAX_FILES:,} markdown files")
    reading, mirrored = ImportSource("markdown"), {}
    ignored = set() if mirror else _ignored(root)
    for path in paths:
        name = path.relative_to(root).as_posix()
        try:
            if path.is_symlink() or not path.is_file():
                raise Malformed("it is a symbolic link, or not a regular file")
            if path.resolve() in ignored and path.name.lower() not in instruction_files.PERSONAL:
                raise Malformed("git ignores it; name the file itself to import it")
            text = files.read_text(path)
            if mirror and not hippo_memory.is_memory(text):
                hint = (
                    "; `hippo conflicts` finds the conflicts again" if name.startswith("conflicts/") else ""
                )
                raise Malformed(f"it is not a memory{hint}")
            if mirror:
                mirrored[name] = hippo_memory.parse_mirror_file(text)
            else:
                _read_text(text, repo_folder, name, f"{root.resolve().name}/{name}", tenant, reading)
        except (Malformed, OSError) as error:
            reading.skipped.append(
                SkippedEntry(ascii(name)[1:-1] if not name.isprintable() else name, describe_error(error))
            )
    if mirror:
        unread, reading = reading.skipped, hippo_memory.from_mirror(root, mirrored, tenant)
        reading.skipped += unread
    return reading


def _json(path: Path, tenant: str) -> ImportSource:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise Malformed(f"it is larger than {MAX_JSON_BYTES // 10**6} MB")
    try:
        given: Any = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not valid JSON: {error}") from None
    if isinstance(given, dict) and "hippo_export" in given:
        return exporter.from_export(given)
    if not isinstance(given, list) or (
        given and not any(isinstance(each, dict) and "content" in each for each in given)
    ):
        raise Malformed("it is neither an export of hippo's nor hippo-memory's list of memories")
    return hippo_memory.from_export(given, tenant)


def read_import_source(path: Path, repository: Path, notes: Path, tenant: str) -> ImportSource:
    """Read a file or folder in whichever format it has.

    `notes` is the brain's own folder, which is never imported into itself.
    """
    if not path.exists():
        raise _refusal(path, "there is no such file or folder")
    if path.resolve().is_relative_to(notes):
        raise _refusal(path, "it is among the notes already")
    if path.is_dir():
        reading = _folder(path, _place_in(repository, path), notes, tenant)
        if not (reading.entries or reading.skipped):
            raise _refusal(path, "it holds no markdown file")
        return reading
    try:
        if path.suffix == ".db":
            raise Malformed(
                "hippo does not import hippo-memory's database; give the folder that it is in, or its JSON export"
            )
        if not _is_readable(path.name):
            return _json(path, tenant)
        reading, repo_folder = ImportSource("markdown"), _place_in(repository, path.parent)
        _read_text(files.read_text(path), repo_folder, path.name, path.name, tenant, reading)
        return reading
    except Malformed as error:
        raise _refusal(path, error) from None


def read_agent_memories(repo: Repo, project: str) -> ImportSource:
    """Read the memories that the agents on this machine keep for a repository."""
    reading = ImportSource("agents")
    for agent in map(agents.get_agent, agents.NAMES):
        for path in agent.memory_files(repo):
            name = f"{agent.name}:{path.name}"
            try:
                instructions.from_agent_memory(files.read_text(path), name, project, reading)
            except (Malformed, OSError) as error:
                reading.skipped.append(SkippedEntry(name, describe_error(error)))
    if not (reading.entries or reading.skipped):
        reading.warnings.append("neither Claude Code nor Gemini CLI keeps a memory of this repository here")
    return reading
