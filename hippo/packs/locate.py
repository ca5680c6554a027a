"""Resolves what the user typed to a pack's address, looking names up in a registry."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hippo.errors import HippoError, Malformed
from hippo.packs.format.address import FIRST_PARTY, GIT, Address, git_address, parse_address
from hippo.packs.format.contents import NOTES, InvalidPack, read_texts
from hippo.packs.format.installed import first_party_names
from hippo.packs.format.registry import INDEX, RegistryEntry, parse_index
from hippo.packs.format.trees import FILE, Tree, join_path
from hippo.packs.sources import open_source
from hippo.store import Store

_REFUSED = "the source is refused: "
_NOT_A_PACK = (
    "`hippo remember TEXT` adds a note, `hippo import FILE` brings one in, and `hippo commit` commits them"
)
_FORMS = (
    "give a URL with optional //folder and @ref, a folder such as ./pack, or a name from `hippo packs search`"
)


def parse_typed_address(typed: str, cwd: Path) -> Address | None:
    """Parse an address that the user typed. Return None for a bare name."""
    try:
        return parse_address(typed, cwd)
    except Malformed as error:
        raise HippoError(f"{_REFUSED}{error}", _FORMS) from None


def repository_address(typed: str, cwd: Path) -> Address:
    """Parse an address that must be in git, taking a folder to mean the repository there."""
    address = parse_typed_address(typed, cwd) or parse_typed_address(f"./{typed}", cwd)
    return (
        address
        if address and address.kind == GIT
        else git_address(Path(address.url if address else typed).as_uri())
    )


@contextmanager
def _naming_setting(typed: str | None) -> Iterator[None]:
    """Point an error's hint at the `registry` setting if `typed` is None.

    A user who typed no registry may have forgotten that one is set.
    """
    try:
        yield
    except HippoError as error:
        if typed is not None:
            raise
        hint = "it comes from your setting registry: correct that, or run `hippo config unset registry`"
        raise HippoError(error.message, hint) from None


def chosen_registry(store: Store, typed: str | None) -> Address | None:
    """Return the address of the registry that was typed, else of the one in the user's settings, if any."""
    if typed is None and not store.user.registry:
        return None
    location, cwd = (store.user.registry or "", Path.home()) if typed is None else (typed, store.cwd)
    with _naming_setting(typed):
        try:
            return repository_address(location, cwd)
        except HippoError as error:
            problem = error.message.removeprefix(_REFUSED)
            raise HippoError(
                f"the registry is refused: {problem}", "give its repository's URL or folder"
            ) from None


def index_in(tree: Tree, folder: str, shown: str) -> dict[str, RegistryEntry] | None:
    """Return the entries of the folder's `index.toml` by name, or None if it has no such file."""
    if not (item := tree.item(join_path(folder, INDEX))):
        return None
    try:
        if item.kind != FILE:
            raise Malformed(f"it is {item.kind}")
        # Read it under the name of a note, to get the notes' larger size limit.
        return parse_index(read_texts(tree, {NOTES: item})[NOTES].text)
    except Malformed as error:
        raise InvalidPack(shown, error, f"correct {INDEX} in the registry, and commit it") from None


def _entries(store: Store, address: Address) -> dict[str, RegistryEntry]:
    try:
        with open_source(store, address) as source:
            entries = index_in(source.tree, source.folder, f"{INDEX} of {address}")
    except HippoError as error:
        raise HippoError(f"the registry {address} cannot be read: {error.message}", error.hint) from None
    if entries is None:
        raise HippoError(
            f"{address} has no committed {INDEX}, so it is no registry",
            "run `hippo packs index` there, and commit",
        )
    return entries


def read_registry(store: Store, address: Address, typed: str | None = "") -> dict[str, RegistryEntry]:
    """Fetch a registry's entries by name. `typed` is None if the address came from the user's settings."""
    with _naming_setting(typed):
        return _entries(store, address)


def find_in_registry(store: Store, registry: Address, name: str, typed: str | None = "") -> Address:
    """Return the address that a registry gives for a pack's name."""
    entries = read_registry(store, registry, typed)
    if name not in entries:
        raise HippoError(
            f"the registry {registry} has no pack called {name}",
            f"choose from {', '.join(list(entries)[:30]) or 'nothing: it is empty'}",
        )
    return entries[name].address(registry)


def locate(store: Store, typed: str, registry: str | None) -> tuple[Address, Address | None]:
    """Return the pack's address, and the registry that gave it, if any.

    Unless `registry` is given, a bare name means a first-party pack, else a folder, else a pack in the user's
    registry.
    """
    name = typed.strip()
    if os.path.isfile(store.cwd / name) or (
        re.fullmatch(r"\w+ [^/@]*", name) and not os.path.isdir(store.cwd / name)
    ):
        raise HippoError(f"`hippo add` installs a pack, and {name!r} is none", _NOT_A_PACK)
    versioned = re.fullmatch(r"(\w[\w-]*)@(\w[\w./-]*)", name)
    if versioned and (
        registry is not None or not any(os.path.isdir(store.cwd / each) for each in (name, versioned[1]))
    ):
        raise HippoError(
            f"{versioned[1]} is a name, which takes no @ref: a registry pins one commit of each pack",
            f"leave out @{versioned[2]}, or give the pack's URL with it",
        )
    if address := parse_typed_address(typed, store.cwd):
        if registry is not None:
            raise HippoError(
                "a registry is searched by name, and this source is not one", "leave out --registry"
            )
        return address, None
    if registry is None and name in first_party_names():
        return Address(FIRST_PARTY, name), None
    if registry is None and os.path.isdir(store.cwd / name):
        return locate(store, f"./{name}", None)
    if found := chosen_registry(store, registry):
        return find_in_registry(store, found, name, registry), found
    raise HippoError(
        f"there is no first-party pack or folder called {name}",
        f"choose from {', '.join(first_party_names())}; or pass --registry",
    )
