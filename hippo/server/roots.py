"""Finds the repository to serve among the folders that an MCP client has open, which are its roots."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from hippo import config
from hippo.default_branch import read_default_branch
from hippo.errors import HippoError
from hippo.git.locate import NoRepository, locate
from hippo.safe_text import shorten

_ANSWER_SECONDS = 10
_REQUEST_KEY = "roots"
_FILE_URI = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/?([A-Za-z])[:|](?:[/\\]|$)")
_NAME_ONE = "or name a repository with `hippo mcp install --client CLIENT --repo PATH`"


class _Root(types.Result):
    """One root. The SDK's own model refuses a whole list for one entry that is not a file URI."""

    uri: str


class _RootList(types.Result):
    """A client's answer to `roots/list`."""

    roots: list[_Root]


def should_ask_for_roots(start: Path) -> bool:
    """Return whether the folder that the server started in says nothing of the user's project.

    Editors start servers in the user's home, so that does not count even if it is a repository of dotfiles.
    """
    if os.path.realpath(start) == os.path.realpath(os.path.expanduser("~")):
        return True
    try:
        locate(start)
    except HippoError as error:
        # Any other failure is of a repository that is here, and each call reports it.
        return isinstance(error, NoRepository)
    return False


async def list_roots(
    ctx: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> list[str] | types.InputRequiredResult:
    """Return the URIs of the client's roots, or a result that asks the client to repeat its call with them.

    From protocol 2026-07-28 on, a server can send no request and hears of no change, so nothing is cached.
    """
    capabilities = ctx.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    if not ctx.session.can_send_request:
        answer = (params.input_responses or {}).get(_REQUEST_KEY)
        if isinstance(answer, types.ListRootsResult):
            return [str(root.uri) for root in answer.roots]
        return types.InputRequiredResult(input_requests={_REQUEST_KEY: types.ListRootsRequest()})
    try:
        listed = await ctx.session.send_request(types.ListRootsRequest(), _RootList, _ANSWER_SECONDS)
    except MCPError as error:
        if error.code == types.METHOD_NOT_FOUND:
            return []
        reason = shorten(error.message, 200)
    except ValueError:
        reason = "its answer is not a list of roots"
    else:
        return [root.uri for root in listed.roots]
    raise HippoError(f"the client did not say which folders it has open: {reason}", f"try again, {_NAME_ONE}")


def path_from_uri(uri: str, *, windows: bool) -> PurePath | None:
    """Return the absolute path that a file URI names, or None if it names none on this machine.

    A plain path is taken too, since some clients send one.
    """
    path = uri
    if match := _FILE_URI.fullmatch(uri):
        host, path = (unquote(part or "", errors="surrogateescape") for part in match.groups())
        if windows and _DRIVE.match(host):
            path = host + path
        elif host.lower() not in ("", "localhost"):
            if not windows:
                return None
            path = f"//{host}{path}"
    if windows and (drive := _DRIVE.match(path)):
        path = f"{drive[1]}:/{path[drive.end() :]}"
    parsed = PureWindowsPath(path) if windows else PurePosixPath(path)
    return parsed if parsed.is_absolute() and "\0" not in path else None


def _folder_from_uri(uri: str) -> Path | None:
    """Return the real folder that a root names, or that holds the file it names. None if there is none."""
    path = path_from_uri(uri, windows=os.name == "nt")
    if path is None or not os.path.exists(path):
        return None
    real = Path(os.path.realpath(path))
    return real if real.is_dir() else real.parent


def _find_brain(folder: Path | None) -> Path:
    """Return the top of the work tree that holds a folder, or raise an error if it has no brain."""
    if folder is None:
        raise HippoError("it is not a folder on this machine", "open one that is")
    repo = locate(folder)
    if not (os.path.isfile(repo.root / config.TEAM_FILE) or read_default_branch(repo).brain):
        raise HippoError(f"it has no {config.TEAM_FILE}", "run `hippo start` there")
    return repo.root


def _choose_repository(repositories: Sequence[Path], wanted: str | None) -> Path:
    """Return the only repository, or the only one with the wanted name or path.

    It never guesses, since a note would go to the wrong team and a check would pass for the wrong change.
    """
    matches = [root for root in repositories if wanted is None or wanted == root.name or Path(wanted) == root]
    if len(matches) == 1:
        return matches[0]
    names = [root.name for root in repositories]
    choices = [root.name if names.count(root.name) == 1 else str(root) for root in repositories]
    message = "several repositories are open"
    if wanted and not matches:
        message = f"no open repository with a brain is called {shorten(wanted, 60)!r}"
    raise HippoError(
        message, f"call again with repo set to one of: {', '.join(choices)}" if choices else "leave out repo"
    )


def choose_folder(uris: Sequence[str], start: Path, wanted: str | None) -> Path:
    """Return the folder to serve one call from. `wanted` is the name or path of a repository, if one was given.

    A client that has no folder open, or none but the one that it started the server in, is served from there.
    """
    folders = {uri: _folder_from_uri(uri) for uri in uris}
    repositories: list[Path] = []
    faults = []
    for uri, folder in folders.items():
        try:
            repositories.append(_find_brain(folder))
        except HippoError as error:
            faults.append(f"{folder or shorten(uri, 200)}: {error.message}")
    if not repositories:
        if set(folders.values()) - {Path(os.path.realpath(start))}:
            raise HippoError(
                f"no folder that the client has open has a brain ({'; '.join(faults[:5])})",
                f"run `hippo start` in the repository, {_NAME_ONE}",
            )
        if wanted is None:
            return start
    return _choose_repository(list(dict.fromkeys(repositories)), wanted)
