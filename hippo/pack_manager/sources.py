"""From what someone typed, or an origin recorded, to a valid pack that is not installed yet."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.git import log, runner
from hippo.git.foreign import Foreign, foreign
from hippo.pack_manager.knowledge import is_brain, read_brain
from hippo.packs.address import FIRST_PARTY, FOLDER, GIT, Address, git_address, parse_address
from hippo.packs.contents import NOTES, Contents, Invalid, TooLarge, has_folder, read_contents, texts
from hippo.packs.pack import MAX_NAME, Pack, parse_pack, require_name
from hippo.packs.registry import INDEX, Entry, parse_index
from hippo.packs.shelf import first_party
from hippo.packs.trees import FILE, CommitTree, FolderTree, Tree, joined
from hippo.search.indexes import Indexes
from hippo.store import Store

_REFUSED = "the source is refused: "
_FORMS = (
    "give a URL with optional //folder and @ref, a folder such as ./pack, or a name from `hippo packs search`"
)


class Source(NamedTuple):
    """It can be read until its `with` block ends."""

    address: Address
    tree: Tree
    folder: str
    git: Foreign | None = None
    commit: str | None = None


def typed_address(typed: str, cwd: Path) -> Address | None:
    try:
        return parse_address(typed, cwd)
    except Malformed as error:
        raise HippoError(f"{_REFUSED}{error}", _FORMS) from None


def repository_address(typed: str, cwd: Path) -> Address:
    """Where only commits will do, a folder stands for its repository."""
    address = typed_address(typed, cwd) or typed_address(f"./{typed}", cwd)
    return (
        address
        if address and address.kind == GIT
        else git_address(Path(address.url if address else typed).as_uri())
    )


@contextmanager
def _naming_setting(typed: str | None) -> Iterator[None]:
    """Someone who typed no registry may have forgotten that they have one."""
    try:
        yield
    except HippoError as error:
        if typed is not None:
            raise
        hint = "it comes from your setting registry: correct that, or run `hippo config unset registry`"
        raise HippoError(error.message, hint) from None


def chosen_registry(store: Store, typed: str | None) -> Address | None:
    if typed is None and not store.user.registry:
        return None
    place, cwd = (store.user.registry or "", Path.home()) if typed is None else (typed, store.cwd)
    with _naming_setting(typed):
        try:
            return repository_address(place, cwd)
        except HippoError as error:
            problem = error.message.removeprefix(_REFUSED)
            raise HippoError(
                f"the registry is refused: {problem}", "give its repository's URL or folder"
            ) from None


def index_in(tree: Tree, folder: str, shown: str) -> dict[str, Entry] | None:
    if not (item := tree.item(joined(folder, INDEX))):
        return None
    try:
        if item.kind != FILE:
            raise Malformed(f"it is {item.kind}")
        # It may be as large as a note.
        return parse_index(texts(tree, {NOTES: item})[NOTES].text)
    except Malformed as error:
        raise Invalid(shown, error, f"correct {INDEX} in the registry, and commit it") from None


def _entries(store: Store, address: Address) -> dict[str, Entry]:
    try:
        with opened(store, address) as source:
            entries = index_in(source.tree, source.folder, f"{INDEX} of {address}")
    except HippoError as error:
        raise HippoError(f"the registry {address} cannot be read: {error.message}", error.hint) from None
    if entries is None:
        raise HippoError(
            f"{address} has no committed {INDEX}, so it is no registry",
            "run `hippo packs index` there, and commit",
        )
    return entries


def read_registry(store: Store, address: Address, typed: str | None = "") -> dict[str, Entry]:
    """`typed` is None where the address is the user's setting."""
    with _naming_setting(typed):
        return _entries(store, address)


def in_registry(store: Store, registry: Address, name: str, typed: str | None = "") -> Address:
    if name not in (entries := read_registry(store, registry, typed)):
        raise HippoError(
            f"the registry {registry} has no pack called {name}",
            f"choose from {', '.join(list(entries)[:30]) or 'nothing: it is empty'}",
        )
    return entries[name].address(registry)


def locate(store: Store, typed: str, registry: str | None) -> tuple[Address, Address | None]:
    """The pack's address, and the registry that gave it. A bare name is hippo's own pack before it is a folder."""
    name = typed.strip()
    versioned = re.fullmatch(r"(\w[\w-]*)@(\w[\w./-]*)", name)
    if versioned and (
        registry is not None or not any(os.path.isdir(store.cwd / each) for each in (name, versioned[1]))
    ):
        raise HippoError(
            f"{versioned[1]} is a name, which takes no @ref: a registry pins one commit of each pack",
            f"leave out @{versioned[2]}, or give the pack's URL with it",
        )
    if address := typed_address(typed, store.cwd):
        if registry is not None:
            raise HippoError(
                "a registry is searched by name, and this source is not one", "leave out --registry"
            )
        return address, None
    if registry is None and name in first_party():
        return Address(FIRST_PARTY, name), None
    if registry is None and os.path.isdir(store.cwd / name):
        return locate(store, f"./{name}", None)
    if found := chosen_registry(store, registry):
        return in_registry(store, found, name, registry), found
    raise HippoError(
        f"there is no first-party pack or folder called {name}",
        f"choose from {', '.join(first_party())}; or pass --registry",
    )


def _root_of(folder: Address) -> Path:
    path = Path(os.path.realpath(folder.url))
    return path.parent if path.name == config.BRAIN_DIR else path


@contextmanager
def opened(store: Store, address: Address, earlier: str | None = None) -> Iterator[Source]:
    """`earlier` starts the names of this repository's refs that hold what was fetched before."""
    if address.kind == FIRST_PARTY:
        yield Source(address, FolderTree(files.templates().resolve() / "packs"), address.url)
    elif address.kind == FOLDER:
        if not os.path.isdir(address.url):
            raise HippoError(
                f"the pack's source, {address.url}, is not a folder on this machine",
                "update it where that folder is",
            )
        yield Source(address, FolderTree(_root_of(address)), "")
    else:
        with foreign(address.url, host := store.repo_if_any) as git:
            if host and earlier:
                git.borrow(host, earlier)
            commit = git.fetch(address.ref)
            tree, folder = CommitTree(git.repo, commit), re.sub(r"(?:^|/)\.hippo$", "", address.dir)
            if not has_folder(tree, folder):
                raise HippoError(
                    f"{address.public_url} has no folder {folder} in commit {commit[:12]}",
                    "check what follows //",
                )
            yield Source(address, tree, folder, git, commit)


def _brain_name(source: Source) -> str:
    place = joined(source.address.public_url.replace("\\", "/").rstrip("/"), source.folder)
    last = re.split("[/:]", re.sub(r"(?:/?\.git|/\.hippo)$", "", place))[-1]
    name = "-".join(re.findall("[a-z0-9]+", last.lower()))[:MAX_NAME].strip("-")
    try:
        require_name(name)
    except Malformed as error:
        raise HippoError(
            f"the pack would be named for its repository, but {error}", "give another with --name"
        ) from None
    return name


def contents_of(indexes: Indexes, source: Source, name: str | None = None) -> tuple[Contents, list[str]]:
    """`name` is for another repository's brain, which has none of its own. Returns warnings too."""
    if not is_brain(source.tree, source.folder):
        return read_contents(source.tree, source.folder), []
    contents, skipped = read_brain(indexes, source.tree, source.folder, name or _brain_name(source))
    return contents, [f"{each.name} of {source.address} is skipped: {each.problem}" for each in skipped]


def pack_of(indexes: Indexes, source: Source, name: str | None) -> tuple[Pack, list[str]]:
    """A path in a refusal would read like one of the user's own, so the hint says whose it is."""
    try:
        contents, warnings = contents_of(indexes, source, name)
        return parse_pack(contents, str(source.address), indexes.store.settings.notes_dir, {}), warnings
    except Invalid as error:
        advice = "have its authors correct it, or choose another ref" if source.git else "correct it there"
        if isinstance(error, TooLarge):
            advice = error.hint
        raise HippoError(error.message, f"that is in the source, {source.address}: {advice}") from None


def is_own_brain(store: Store, source: Source) -> bool:
    """This repository, another work tree or clone of it, or its `origin`."""
    repo = store.repo
    if source.folder or not is_brain(source.tree, ""):
        return False
    commit = source.commit
    if source.git:
        ours = (runner.ask(repo, "remote", "get-url", "origin") or "", repo.root.as_uri())
        plain = [
            re.sub(r"^file://|/?(?:\.git)?/?$", "", Address(GIT, url).public_url)
            for url in (source.address.url, *ours)
        ]
        if plain[0] in plain[1:]:
            return True
    elif (root := _root_of(source.address)) == repo.root:
        return True
    elif (root / ".git").exists():
        commit = runner.ask(repo, "--git-dir", str(root / ".git"), "rev-parse", "--quiet", "--verify", "HEAD")
    return bool(commit and repo.head and log.is_ancestor(repo, commit, repo.head))
