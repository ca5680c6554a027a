"""Builds commits with no checkout and no index: trees in memory, then one pack for git to store."""

import io
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dulwich.object_format import SHA1, SHA256
from dulwich.objects import Blob, ObjectID, ShaFile, Tree, parse_tree
from dulwich.pack import write_pack_objects

from hippo.git import objects, runner
from hippo.git.cat_file import read_objects
from hippo.git.commit import commit_tree, is_signing_enabled
from hippo.git.locate import Repo

_FOLDER, _FILE = 0o040000, 0o100644


class TreeEntry(NamedTuple):
    """The mode and object id of one entry in a git tree."""

    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        """Tell whether this is a regular file, and not a folder, a symbolic link or a submodule."""
        return self.mode >> 12 == _FILE >> 12

    @property
    def is_folder(self) -> bool:
        return self.mode == _FOLDER


class Author(NamedTuple):
    """A commit's author and author date, as the GIT_AUTHOR_* variables take them."""

    name: str
    email: str
    date: str


Content = bytes | TreeEntry | None
"""What to put at a path: new bytes, an object that git already has, or None to delete it."""


class CommitBuilder:
    """Reads the trees of existing commits, and builds new commits from them in memory."""

    def __init__(self, repo: Repo, *, sign: bool = True) -> None:
        """Create a builder. With `sign`, commits are signed if the user's own would be."""
        self.repo = repo
        self._sign = sign and is_signing_enabled(repo)
        self._format = SHA256 if len(repo.require_head()) == 64 else SHA1
        self._blobs: dict[str, bytes | None] = {}
        self._files: dict[tuple[str, TreeEntry | None], dict[str, str]] = {}
        """The last answer of `files`."""
        self._roots: dict[str, str] = {}
        self._trees: dict[str, dict[bytes, TreeEntry]] = {}

    def _root(self, commit: str) -> str:
        if commit not in self._roots:
            self._roots[commit] = self._read_tree(commit)
        return self._roots[commit]

    def _read_tree(self, name: str) -> str:
        """Read a tree, or the tree of a commit, into the cache, and return its id."""
        (tree,) = read_objects(self.repo, [f"{name}^{{tree}}"])
        if not tree:
            raise runner.GitError("cat-file", f"fatal: {name} is missing")
        parsed = parse_tree(tree.data, len(tree.id) // 2)
        self._trees[tree.id] = {file: TreeEntry(mode, sha.decode()) for file, mode, sha in parsed}
        return tree.id

    def _listing(self, tree: str) -> dict[bytes, TreeEntry]:
        if tree not in self._trees:
            self._read_tree(tree)
        return self._trees[tree]

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        """Return the tree entry at this path in a commit, or None if there is none."""
        found: TreeEntry | None = TreeEntry(_FOLDER, self._root(commit))
        for name in filter(None, _names(path)):
            found = self._listing(found.id).get(name) if found and found.is_folder else None
        return found

    def files(self, commit: str, folder: str) -> Mapping[str, str]:
        """Return the blob id of each regular file under a folder of a commit, by path."""
        key = (folder, self.entry(commit, folder))
        if key not in self._files:
            self._files = {key: objects.tree_files(self.repo, commit, folder)}
        return self._files[key]

    def obstacle(self, commit: str, path: str) -> str | None:
        """Return the path of a file, link or submodule that sits where this path needs a folder."""
        for parent in (path[:at] for at, character in enumerate(path) if character == "/"):
            entry = self.entry(commit, parent)
            if entry and not entry.is_folder:
                return parent
        return None

    def names_in(self, commit: str, folder: str) -> list[str]:
        """Return the names of the entries directly inside a folder of a commit."""
        entry = self.entry(commit, folder)
        return list(map(runner.decode_output, self._listing(entry.id))) if entry and entry.is_folder else []

    def prefetch(self, entries: Iterable[TreeEntry | None]) -> None:
        """Read these files' blobs into the cache with a single git process."""
        wanted = list({each.id for each in entries if each and each.is_file} - self._blobs.keys())
        self._blobs.update(zip(wanted, objects.read_blobs(self.repo, wanted), strict=True))

    def read(self, entry: TreeEntry | None) -> bytes | None:
        """Return a file's bytes, or None if the entry is not a regular file."""
        self.prefetch([entry])
        return self._blobs[entry.id] if entry and entry.is_file else None

    def commit(
        self, parent: str | None, contents: Mapping[str, Content], message: str, author: Author | None = None
    ) -> str:
        """Commit the parent's tree with these paths changed, and return the new id. No ref moves."""
        new_objects: list[ShaFile] = []
        changes = {tuple(_names(path)): content for path, content in contents.items()}
        tree = self._changed(self._root(parent) if parent else None, changes, new_objects)
        pack = io.BytesIO()
        write_pack_objects(pack, new_objects, self._format)
        runner.run_bytes(self.repo, "unpack-objects", "-q", stdin=pack.getvalue())
        env = (
            {f"GIT_AUTHOR_{key.upper()}": value for key, value in author._asdict().items()} if author else {}
        )
        sha = commit_tree(self.repo, tree, parent, message, sign=self._sign, env=env)
        self._roots[sha] = tree
        return sha

    def _stored(self, new_objects: list[ShaFile], new: ShaFile) -> str:
        """Add an object to those that will be packed, and return its id."""
        new_objects.append(new)
        return new.get_id(self._format).decode()

    def _changed(
        self, tree: str | None, changes: Mapping[tuple[bytes, ...], Content], new_objects: list[ShaFile]
    ) -> str:
        """Apply the changes to a tree, dropping folders that become empty, and return the new tree's id."""
        listing = dict(self._listing(tree)) if tree else {}
        for name in {path[0] for path in changes}:
            old = listing.pop(name, None)
            if below := {path[1:]: new for path, new in changes.items() if path[0] == name and path[1:]}:
                folder = self._changed(old.id if old and old.is_folder else None, below, new_objects)
                if self._trees[folder]:
                    listing[name] = TreeEntry(_FOLDER, folder)
            elif isinstance(content := changes[(name,)], bytes):
                mode = old.mode if old and old.is_file else _FILE
                listing[name] = TreeEntry(mode, self._stored(new_objects, Blob.from_string(content)))
            elif content:
                listing[name] = content
        built = Tree()
        for name, entry in listing.items():
            built.add(name, entry.mode, ObjectID(entry.id.encode()))
        new_id = self._stored(new_objects, built)
        self._trees[new_id] = listing
        return new_id


def _names(path: str) -> list[bytes]:
    return path.encode("utf-8", "surrogateescape").split(b"/")
