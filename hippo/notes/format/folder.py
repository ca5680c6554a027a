"""Lists, reads and changes the files in a folder of notes."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git import worktree
from hippo.git.locate import Repo
from hippo.notes.format.note import PERSONAL_PREFIX, RANDOM_ID, SUFFIXES
from hippo.store import Store

Stamp = tuple[int, int, int] | str
"""Modification time, change time and size, or else the id of the blob that the file is known to hold."""

_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "skill.md")
_WRITTEN_BY_HIPPO = rf"(?:lessons|imported)/|(?:lessons/|imported/)?[a-z0-9-]+-{RANDOM_ID}\.md"
_MAX_PATH = 180
_UNPORTABLE = r'(?i)[<>:"|?*\n\t]|[. ](?:/|$)|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)[./]'


class NoteFolder:
    """A folder of notes, which reads and writes nothing outside `root`.

    A note's name is its path inside the folder. Its path is `prefix` followed by its name.
    """

    checked_out = True
    """False for a folder that is read from a commit."""

    def __init__(self, root: Path, directory: str, prefix: str, repo: Repo | None = None) -> None:
        """Set up the folder. With `repo`, notes are also checked against the history of its HEAD."""
        self.root, self.directory, self.prefix, self.repo = root, directory, prefix, repo

    def name_of(self, path: str) -> str:
        return path.removeprefix(self.prefix)

    def locate(self, name: str) -> Path:
        """Return the real file for a note's name. Raises Malformed for a link that must not be followed."""
        real = files.resolve_inside(self.root, f"{self.directory}/{name}")
        if not real.name.lower().endswith(SUFFIXES):
            raise Malformed("it is a symbolic link to something other than a markdown file")
        return real

    def file(self, path: str) -> Path:
        """Return the real file for a note's path. Raises HippoError for a link that must not be followed."""
        try:
            return self.locate(self.name_of(path))
        except Malformed as error:
            raise HippoError(f"{path}: {error}", "replace the link with a real file or folder") from None

    def read(self, name: str) -> bytes:
        return files.read_bytes(self.locate(name))

    def read_tracked(self, name: str) -> bytes:
        """Read a note that was listed with a blob id."""
        return self.read(name)

    def exists(self, path: str) -> bool:
        """Return whether a path exists under the root, whether or not it is a note."""
        return files.resolve_inside(self.root, path).exists()

    def all_paths(self) -> list[str]:
        """Return the path of every file that a link may lead to, whether or not it is a note."""
        from hippo.git.changes import list_files

        return list_files(self.repo, "--cached", "--others") if self.repo else []

    def scan(self) -> dict[str, Stamp]:
        """Return the stamp of every note by name.

        This runs before each read, so it does one `stat` a file and little else.
        """
        return self._scan(lambda subfolder: False, {})[0]

    def _scan(
        self, skips: Callable[[str], bool], blobs: Mapping[str, str]
    ) -> tuple[dict[str, Stamp], list[str]]:
        """Return the stamps, and the subfolders that were read, of which the first is the folder itself."""
        found: dict[str, Stamp] = {}
        to_scan, scanned = [""], []
        while to_scan:
            subfolder = to_scan.pop()
            if skips(subfolder):
                continue
            scanned.append(subfolder)
            try:
                _scan_one(f"{self.root}/{self.directory}/{subfolder}", subfolder, blobs, found, to_scan)
            except (FileNotFoundError, NotADirectoryError):
                continue
        return found, scanned

    def create(self, name: str, text: str) -> str:
        """Write a note under this name, and return its path."""
        files.write_text(self.file(self.prefix + name), text)
        return self.prefix + name

    def keys(self, path: str) -> dict[str, Any]:
        """Return a note's frontmatter as typed, including values that hippo cannot use."""
        from hippo import header

        return header.load(header.split(files.decode(self.read(self.name_of(path)))))

    def set_keys(self, path: str, changes: Mapping[str, object]) -> None:
        """Change keys in a note's frontmatter, keeping the rest of the file."""
        from hippo import header

        self.rewrite(path, lambda text: header.with_keys(text, changes))

    def rewrite(self, path: str, change: Callable[[str], str]) -> None:
        """Pass a note's text through `change`, and save the result if it differs."""
        file = self.file(path)
        try:
            text = files.read_text(file)
            if (changed := change(text)) != text:
                files.write_text(file, changed)
        except Malformed as error:
            raise HippoError(f"{path} was not changed: {error}", "edit the file by hand") from None

    def delete(self, path: str) -> None:
        """Delete a note's file."""
        self.file(path)  # Raises for a path that leads outside the root.
        # For a symbolic link, this removes the link and keeps its target.
        (self.root / self.directory / self.name_of(path)).unlink()


class TeamFolder(NoteFolder):
    """The folder of the team's notes, without what git ignores and what `notes_exclude` names."""

    def __init__(self, repo: Repo, settings: config.Settings) -> None:
        super().__init__(repo.root, settings.notes_dir, f"{settings.notes_dir}/", repo)
        self._repo, self.settings = repo, settings

    def read_tracked(self, name: str) -> bytes:
        """Read a note that git has just found to be a regular file, so that there is no link to look for."""
        return files.read_bytes(f"{self.root}/{self.prefix}{name}")

    def _ignored(self) -> set[str]:
        """Return the names of the files and subfolders that git ignores. A subfolder's ends with a slash.

        A rule that was written for code, such as `*secret*`, must not hide a note that hippo has acknowledged.
        """
        paths = worktree.filter_ignored(self._repo, [self.directory], whole_folders=True)
        names = {self.name_of(path) for path in paths if path.lower().endswith((*SUFFIXES, "/"))}
        if not names or worktree.ignoring_rules(self._repo, [f"{self.prefix}a.md"]):
            return set()
        return {name for name in names if name and not re.fullmatch(_WRITTEN_BY_HIPPO, name)}

    def scan(self) -> dict[str, Stamp]:
        return self.scan_with({})[0]

    def scan_with(self, blobs: Mapping[str, str]) -> tuple[dict[str, Stamp], list[str], set[str]]:
        """Return the stamps, the subfolders that were read and the ignored names. A name in `blobs` has that stamp."""
        ignored, excludes = self._ignored(), self.settings.excludes_note
        found, subfolders = self._scan(ignored.__contains__, blobs)
        for name in ignored:
            found.pop(name, None)
        if self.settings.notes_exclude:
            found = {name: stamp for name, stamp in found.items() if not excludes(self.prefix + name)}
        return found, subfolders, ignored


def _scan_one(
    directory: str, subfolder: str, blobs: Mapping[str, str], found: dict[str, Stamp], to_scan: list[str]
) -> None:
    """Add one directory's notes to `found`, and its subfolders to `to_scan`."""
    # From a descriptor, `stat` looks up one name and not a whole path: a third less time.
    handle = os.open(directory, os.O_RDONLY) if os.scandir in os.supports_fd else None
    try:
        for entry in os.scandir(directory if handle is None else handle):
            name = entry.name
            if name[0] == ".":
                continue
            if (blob := blobs.get(subfolder + name)) and name.lower().endswith(SUFFIXES):
                found[subfolder + name] = blob
                continue
            if entry.is_dir(follow_symlinks=False):
                to_scan.append(f"{subfolder}{name}/")
                continue
            try:
                if (name.lower().endswith(SUFFIXES) and entry.is_file()) or _is_odd_link(entry):
                    found[subfolder + name] = _stamp_of(entry)
            except OSError:
                found[subfolder + name] = (0, 0, 0)
    finally:
        if handle is not None:
            os.close(handle)


def _stamp_of(entry: os.DirEntry[str]) -> Stamp:
    stat = entry.stat()
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size


def _is_odd_link(entry: os.DirEntry[str]) -> bool:
    """Return whether this is a link to a folder, or a link with a note's suffix that may lead nowhere.

    Such a link is listed, so that reading it fails and it is reported.
    """
    return entry.is_symlink() and (entry.is_dir() or entry.name.lower().endswith(SUFFIXES))


def team_folder(store: Store) -> NoteFolder:
    """Return the folder of the team's notes."""
    directory = store.settings.notes_dir
    if store.path(directory).is_file():
        raise HippoError(
            f"notes_dir is {directory}, which is a file", "set it to a folder with `hippo config`"
        )
    return TeamFolder(store.repo, store.settings)


def is_note(path: str, notes_dir: str) -> bool:
    """Return whether a repository path is a markdown file under `notes_dir` with no hidden part."""
    visible = "/." not in path[len(notes_dir) :]
    return files.is_under(path, notes_dir) and visible and path.lower().endswith(SUFFIXES)


def _own_folder(store: Store, name: str) -> NoteFolder:
    directory = (store.tenant_folder / name).relative_to(store.home).as_posix()
    return NoteFolder(store.home, directory, f"{PERSONAL_PREFIX}{directory}/")


def personal_folder(store: Store) -> NoteFolder:
    """Return the folder of the user's personal notes. Raises HippoError if the caller may not see them."""
    if not store.access.private:
        raise HippoError("personal notes are not served to this key", "leave out personal")
    return _own_folder(store, "personal")


def shared_folder(store: Store) -> NoteFolder:
    """Return the folder of the notes that the user's projects have shared with each other."""
    return _own_folder(store, "shared")


def shared_prefix(store: Store) -> str:
    """Return the prefix of the names of the notes that this clone has shared.

    It includes a checksum of the clone's path, since two projects may have one name.
    """
    import zlib

    return f"{project_folder(store.project)}/{zlib.crc32(os.fsencode(store.repo.common_dir)):08x}-"


def project_folder(project: str) -> str:
    """Return a project's name, escaped for use as a folder name."""
    return re.sub(r"^\.|[^\w.-]", lambda odd: f"%{ord(odd[0]):02x}", project)


def file_name(title: str, note_id: str) -> str:
    """Return a note's file name, which is readable, valid on every file system and unique through the id."""
    import unicodedata

    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters))
    slug = slug if len(slug) <= 48 else slug[:49].rpartition("-")[0]
    return f"{slug}-{note_id}.md" if slug else f"{note_id}.md"


def explain_bad_name(name: str) -> str | None:
    """Return why hippo may not write a file at this path for a model or a pack, or None if it may."""
    if len(name.encode("utf-8", "replace")) > _MAX_PATH or re.search(_UNPORTABLE, name):
        return "its path is not valid on every system"
    if name.rpartition("/")[2].lower() in _INSTRUCTIONS:
        return "agents take a file of that name for their instructions"
    return None


def normalise_file_name(name: str) -> str:
    """Normalise a name, so that two names are equal if some file system takes them for one."""
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()
