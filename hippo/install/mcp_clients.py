"""Runs `hippo mcp install`, `uninstall` and `status` on hippo's entry in a client's MCP servers."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from hippo import agents
from hippo.agents.interface import folder_from_env
from hippo.errors import HippoError, Malformed, NoSuchChoice, describe_error
from hippo.install import agent, portable_commands, settings_file
from hippo.install.manage import Hooks
from hippo.install.mcp_client_specs import (
    CLIENTS,
    PROJECT_PATHS,
    WORKSPACE_VARIABLE,
    ClientSettings,
    McpClient,
)
from hippo.install.state import Health, Hook, find_missing_programs
from hippo.redact import redact

NAMES = ("claude", "claude-desktop", "cursor", "vscode", "codex", "gemini", "opencode", "dsh")
_ALIASES = {
    "vs-code": "vscode",
    "visual-studio-code": "vscode",
    "codex-cli": "codex",
    "open-code": "opencode",
}
_SERVER = "hippo"
# An entry with no other key is told in full by the message that says it was replaced.
_ADDRESS_KEYS = {"type", "transport", "serverName", "url", "httpUrl", "enabled"}
_NOT_ON_PATH = f"It needs {portable_commands.PROGRAM}, which is installed beside hippo; put it on PATH."

Entry = dict[str, Any]


class _Found(NamedTuple):
    """One client's settings file as it was read, with the entry named hippo if it has one."""

    name: str
    client: McpClient
    path: Path
    text: str
    settings: ClientSettings
    entry: Entry | None
    project: bool
    """Whether the file is the repository's, and not the user's."""

    @property
    def is_ours(self) -> bool:
        """Return whether hippo wrote the entry."""
        if self.project:
            return portable_commands.is_server(_words(self.entry or {}))
        return _is_ours(self.entry)

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.client.table, _SERVER)


class _SettingsPlan(NamedTuple):
    """The text that a client's settings file should have, and the state and advice to report."""

    found: _Found
    text: str
    state: str
    advice: str


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turn a parse error or an OS error into a `HippoError` that names the file."""
    try:
        with settings_file.name_file_in_errors(path):
            yield
    except OSError as error:
        raise HippoError(
            f"cannot use {path}: {describe_error(error)}", "correct that, and run this again"
        ) from None


def _entry(client: McpClient, settings: ClientSettings) -> Entry | None:
    """Return the server entry named hippo, or None if there is none."""
    node, keys = settings.values, (*client.table, _SERVER)
    for depth, key in enumerate(keys, 1):
        if key not in node:
            return None
        node = node[key]
        if not isinstance(node, dict):
            raise Malformed(f"its {'.'.join(keys[:depth])} is not an object")
    return node


def _read(name: str, path: Path, *, project: bool) -> _Found:
    client = CLIENTS[name]
    with _naming(path):
        # Claude Code keeps its history of every project in this file.
        text = settings_file.read(path, any_size=not project)
        settings = client.parse(text)
        return _Found(name, client, path, text, settings, _entry(client, settings), project)


def _paths(name: str, root: Path | None) -> list[Path]:
    """Return the client's settings files that exist, or else the one to create.

    They are those of the repository at `root`, or the user's if that is None.
    """
    if root and name not in PROJECT_PATHS:
        raise HippoError(f"{name} has no project settings for MCP servers", "leave out --project")
    if root:
        paths = [settings_file.in_repository(root, path) for path in PROJECT_PATHS[name]]
    else:
        paths = CLIENTS[name].paths()
    return list(filter(os.path.exists, paths)) or paths[-1:]


def _find(name: str, root: Path | None) -> _Found:
    """Return the client's settings file that has an entry named hippo, or else the one that prevails."""
    found = [_read(name, path, project=bool(root)) for path in _paths(name, root)]
    return next((each for each in found if each.entry is not None), found[0])


def _words(entry: Entry) -> list[str]:
    """Return an entry's command and arguments as one list."""
    parts = [entry.get("command", []), entry.get("args", [])]
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def _is_ours(entry: Entry | None) -> bool:
    """Return whether the entry runs `-m hippo mcp`, with any Python.

    A bare `hippo mcp` does not count, since the npm package hippo-memory is also started that way.
    """
    return [word for word in _words(entry or {})[1:] if word != "-P"][:3] == ["-m", "hippo", "mcp"]


def _described(entry: Entry) -> str:
    """Return what an entry runs, redacted, for a message."""
    runs = shlex.join(_words(entry)) or str(entry.get("url") or entry.get("httpUrl") or "")
    return f"`{redact(runs)}`" if runs else "nothing"


def _entry_running(client: McpClient, words: list[str]) -> Entry:
    command = {"command": words[0], "args": words[1:]} if client.has_args else {"command": words}
    return {**client.fixed, **command}


def _wanted(client: McpClient, repo: Path | None) -> Entry:
    """Return the entry that starts this hippo's server in the client."""
    repo_argument = str(repo.expanduser().resolve()) if repo else client.workspace
    words = [*agent.hippo_command(), "mcp", *(["--repo", repo_argument] if repo_argument else [])]
    # Clients pass on few of their variables, and one started from the desktop never had the shell's.
    variables = {name: value for name in ("HIPPO_HOME", "HIPPO_TENANT") if (value := os.environ.get(name))}
    if "HIPPO_HOME" in variables:
        variables["HIPPO_HOME"] = str(folder_from_env("HIPPO_HOME", ""))
    if not all(word.isprintable() for word in (*words, *variables.values())):
        raise HippoError(
            "a path or tenant has a character that settings cannot hold",
            "check --repo, HIPPO_HOME and HIPPO_TENANT",
        )
    return _entry_running(client, words) | ({client.environment: variables} if variables else {})


def _wanted_in_project(client: McpClient) -> Entry:
    """Return the entry that starts the server on any machine. It is never required, as hippo may be missing."""
    repo_arguments = ["--repo", client.workspace] if client.workspace else []
    return _entry_running(client, [*portable_commands.server_command(), *repo_arguments])


def _changes(keys: tuple[str, ...], old: object, new: object) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield the keys and new value of each leaf that differs, so the user's own keys and comments stay."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new:
            yield from _changes((*keys, key), old.get(key), new[key])
    elif old != new:
        yield keys, new


def _hindrances(found: _Found, entry: Entry) -> list[str]:
    """Return a message for each thing that would keep the client from running a correct entry."""
    warnings = []
    if found.project and find_missing_programs([portable_commands.PROGRAM]):
        warnings.append(_NOT_ON_PATH)
    if entry.get("enabled") is False or entry.get("disabled") is True:
        warnings.append("The entry is turned off there.")
    if found.name == "vscode" and WORKSPACE_VARIABLE in _words(entry):
        warnings.append(
            f"VS Code cannot resolve {WORKSPACE_VARIABLE} in an empty or multi-root window; "
            "install it again to drop that."
        )
    projects = found.settings.values.get("projects") if found.name == "claude" else None
    for path, project in projects.items() if isinstance(projects, dict) else ():
        servers = project.get("mcpServers") if isinstance(project, dict) else None
        if isinstance(servers, dict) and isinstance(own := servers.get(_SERVER), dict) and not _is_ours(own):
            warnings.append(
                f"{path} has a hippo entry of its own, which prevails; "
                "run `claude mcp remove hippo --scope local` there."
            )
    servers = found.settings.values
    for key in found.client.table:
        servers = servers.get(key, {})
    for name, other in servers.items():
        if (
            name != _SERVER
            and isinstance(other, dict)
            and re.search(r"\bhippo(?:-memory\b|\S* mcp\b)", " ".join(_words(other)))
        ):
            warnings.append(
                f"The entry {name} runs {_described(other)}, which has the same tools; remove it, keeping any HIPPO_TENANT."
            )
    return warnings


def _status(found: _Found) -> _SettingsPlan:
    if not (entry := found.entry):
        return _SettingsPlan(found, found.text, "absent", "")
    if not found.is_ours:
        advice = f"The entry named hippo runs {_described(entry)}, and hippo did not write it."
        return _SettingsPlan(found, found.text, "absent", advice)
    return _SettingsPlan(
        found,
        found.text,
        *agent.installed_state(agent.report_missing_paths(_words(entry)[:1]), *_hindrances(found, entry)),
    )


def _install(found: _Found, repo: Path | None) -> _SettingsPlan:
    client, old, text, settings = found.client, found.entry, found.text, found.settings
    # The keys of a remote server's entry would make a local one invalid.
    kept = old if old and "command" in old else None
    if old and not kept and (lost := sorted(old.keys() - _ADDRESS_KEYS)):
        raise Malformed(
            f"its entry named hippo is for {_described(old)}, and its {lost[0]} would be lost; rename that entry"
        )
    if not found.project:
        wanted = _wanted(client, repo) | {k: v for k, v in client.defaults.items() if k not in (kept or {})}
    elif old is None or found.is_ours:
        wanted = _wanted_in_project(client)
    else:
        # Uninstalling could not bring it back.
        raise Malformed(f"its entry named hippo runs {_described(old)}, and hippo did not write it")
    for keys, value in _changes(found.keys, kept, wanted):
        text = settings.with_value(keys, value)
        settings = client.parse(text)
    new = _entry(client, settings) or {}
    if any(_changes((), new, wanted)):
        raise Malformed("the entry named hippo is written in a way that cannot be updated")
    advice = _hindrances(found, new)
    if old and not found.is_ours:
        advice.insert(0, f"This replaces an entry that ran {_described(old)}.")
    if "required" in wanted:
        advice.append(
            "It is marked required, so uninstall it before you remove hippo, or Codex will not start."
        )
    if found.project and found.name == "codex":
        advice.append("It is not marked required, so Codex may begin a session before it has the tools.")
    if not repo and client.unbound:
        advice.append(client.unbound)
    return _SettingsPlan(found, text, "installed", " ".join(advice))


def _uninstall(found: _Found) -> _SettingsPlan:
    if not found.is_ours:
        return _status(found)
    rest = found.settings.without(found.keys)
    if _entry(found.client, found.client.parse(rest)) is not None:
        raise Malformed("it has more than one entry named hippo")
    return _SettingsPlan(found, rest, "absent", "")


def _plan(action: str, name: str, repo: Path | None, root: Path | None) -> _SettingsPlan:
    found = _find(name, root)
    with _naming(found.path):
        if action == "install":
            return _install(found, repo)
        return _uninstall(found) if action == "uninstall" else _status(found)


def _carry_out(plan: _SettingsPlan) -> Hook:
    """Write the planned text if it differs, unless another program has changed the file since it was read."""
    found, path = plan.found, plan.found.path
    changed = plan.text != found.text
    if changed:
        with _naming(path):
            if settings_file.read(path, any_size=True) != found.text:
                raise HippoError(f"{path} was changed by another program meanwhile", "run this again")
            is_new = not path.exists()
            if plan.text.strip(settings_file.BLANKS):
                settings_file.write(path, plan.text)
            else:
                settings_file.discard(path, found.client.empty)
                if found.project:
                    with suppress(OSError):
                        path.parent.rmdir()
            if is_new and not found.project:
                # Clients go on to keep keys and logins in these files.
                path.chmod(0o600)
    return Hook(found.name, plan.state, str(path), changed, plan.advice, found.project)


def _surveyed(name: str) -> Hook:
    """Return a client's status. An error becomes advice, so that it does not hide the other clients."""
    try:
        return _carry_out(_plan("status", name, None, None))
    except HippoError as error:
        return Hook(name, "manual", str(_paths(name, None)[0]), advice=error.message)


def _survey_project(root: Path) -> Iterator[Hook]:
    """Yield the status of each client for which the repository's settings have hippo's entry."""
    for name, paths in PROJECT_PATHS.items():
        for path in paths:
            if settings_file.contains(root, path, portable_commands.MARK):
                try:
                    found = _carry_out(_plan("status", name, None, root))
                except HippoError as error:
                    found = Hook(name, "manual", str(root / path), advice=error.message, project=True)
                if found.state != "absent":
                    yield found
                break


def check_project_health(root: Path) -> list[Health]:
    """Return whether each client can start the server that the repository's settings name."""
    return [
        Health(found.target, found.path, hindrance=found.advice, project=True)
        for found in _survey_project(root)
    ]


def check_health(name: str) -> Health | None:
    """Return whether the client can start hippo's server, or None if no entry of hippo's can be read.

    Settings that do not load are left for the client to report.
    """
    try:
        found = _find(name, None)
    except HippoError:
        return None
    if not _is_ours(found.entry):
        return None
    words = _words(found.entry or {})
    repo = next((path for flag, path in pairwise(words) if flag == "--repo"), None)
    return Health(
        name,
        str(found.path),
        find_missing_programs(words[:1]),
        repo=None if repo == WORKSPACE_VARIABLE else repo,
    )


def manage_clients(
    action: str, clients: Sequence[str], repo: Path | None, root: Path | None = None, *, project: bool = False
) -> Hooks:
    """Run `install`, `uninstall` or `status` for each client. `status` with no client reports on all.

    `root` is the current repository, whose own settings `project` chooses. Every client's change is computed
    before any is written.
    """
    if action not in ("install", "uninstall", "status"):
        raise HippoError(f"{action!r} cannot be done to a client", "choose from install, uninstall, status")
    names = {
        typed: _ALIASES.get(agents.normalise_agent_name(typed), agents.normalise_agent_name(typed))
        for typed in clients
    }
    choices = f"choose from {', '.join(NAMES)}"
    if unknown := [typed for typed, name in names.items() if name not in NAMES]:
        raise NoSuchChoice(f"there is no client called {unknown[0]!r}", choices)
    if not names and action != "status":
        raise HippoError(f"cannot {action} without a client", choices)
    if project and repo:
        raise HippoError("a project's settings name no path of this machine", "leave out --repo or --project")
    if not names and not project:
        in_project = _survey_project(root) if root else ()
        return Hooks((*map(_surveyed, NAMES), *in_project))
    chosen = dict.fromkeys(names.values()) or PROJECT_PATHS
    plans = [_plan(action, name, repo, root if project else None) for name in chosen]
    return Hooks(tuple(map(_carry_out, plans)))
