"""Describes where each MCP client keeps the user's servers, and the format of an entry."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from hippo import agents
from hippo.agents.interface import application_data, folder_from_env, vscode_user_folder
from hippo.install.json_settings import JsonSettings
from hippo.install.server_rows import ServerRows
from hippo.install.toml_settings import TomlSettings

WORKSPACE_VARIABLE = "${workspaceFolder}"


class ClientSettings(Protocol):
    """A parsed settings file in any format. Its editing methods return the new text."""

    values: dict[str, Any]

    def with_value(self, keys: Sequence[str], value: Any) -> str: ...

    def without(self, keys: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class McpClient:
    """One MCP client's settings files, and the shape of a server entry in them."""

    paths: Callable[[], list[Path]]
    """The files that it reads, the one that prevails first. The last is made if none exists."""
    parse: Callable[[str], ClientSettings]
    table: tuple[str, ...] = ("mcpServers",)
    fixed: Mapping[str, str] = field(default_factory=dict)
    """The members that an entry for a local program must have."""
    environment: str = "env"
    has_args: bool = True
    """Whether an entry has `args`. If not, `command` is a list that holds them."""
    workspace: str | None = None
    """The variable that the client replaces with the open folder, if it may start a server somewhere else."""
    unbound: str = ""
    """The advice to show for an entry that names no repository."""
    empty: str = "{}\n"
    defaults: Mapping[str, object] = field(default_factory=dict)
    """The members that an entry gets unless the user has set them."""


def _claude_desktop() -> list[Path]:
    # Windows gives the packaged app a private copy of %APPDATA%.
    packages = folder_from_env("LOCALAPPDATA", "~/AppData/Local") / "Packages"
    private = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if sys.platform == "win32" else []
    return [
        directory / "claude_desktop_config.json" for directory in private or [application_data() / "Claude"]
    ]


def _opencode() -> list[Path]:
    """Return OpenCode's settings files. It merges them all, so the usual ones count whatever the variables
    say.
    """
    names = ("opencode.jsonc", "opencode.json")
    usual = folder_from_env("XDG_CONFIG_HOME", "~/.config") / "opencode"
    return [
        *(
            folder_from_env("OPENCODE_CONFIG_DIR", str(usual)) / n
            for n in names
            if os.environ.get("OPENCODE_CONFIG_DIR")
        ),
        *([folder_from_env("OPENCODE_CONFIG", "")] if os.environ.get("OPENCODE_CONFIG") else []),
        *(usual / name for name in names),
    ]


_JSON = partial(JsonSettings, allows_comments=False)
_JSONC = partial(JsonSettings, allows_comments=True, allows_trailing_commas=True)
_STDIO = {"type": "stdio"}

PROJECT_PATHS = {
    "claude": (".mcp.json",),
    "cursor": (".cursor/mcp.json",),
    "vscode": (".vscode/mcp.json",),
    "codex": (".codex/config.toml",),
    "gemini": (".gemini/settings.json",),
    "opencode": ("opencode.jsonc", "opencode.json"),
}
"""The files that each client reads from a repository, in the order of `McpClient.paths`."""

CLIENTS = {
    "claude": McpClient(
        lambda: [folder_from_env("CLAUDE_CONFIG_DIR", "~") / ".claude.json"], _JSON, fixed=_STDIO
    ),
    "claude-desktop": McpClient(
        _claude_desktop,
        _JSON,
        unbound="Claude Desktop has no open folder, so for a repository's notes install with --repo.",
    ),
    "cursor": McpClient(
        lambda: [Path.home() / ".cursor/mcp.json"], _JSONC, fixed=_STDIO, workspace=WORKSPACE_VARIABLE
    ),
    # VS Code gives its folders as roots. With the variable, it starts no server in an empty or multi-root window.
    "vscode": McpClient(lambda: [vscode_user_folder() / "mcp.json"], _JSONC, ("servers",), _STDIO),
    "codex": McpClient(
        lambda: [agents.get_agent("codex").home() / "config.toml"],
        TomlSettings,
        ("mcp_servers",),
        empty="",
        # Otherwise Codex waits one second, which is too short, and then silently goes on without the tools.
        defaults={"required": True},
    ),
    "gemini": McpClient(
        lambda: [agents.get_agent("gemini").setup().settings], partial(JsonSettings, allows_comments=True)
    ),
    "opencode": McpClient(_opencode, _JSONC, ("mcp",), {"type": "local"}, "environment", has_args=False),
    "dsh": McpClient(
        lambda: [agents.get_agent("dsh").setup().settings], ServerRows, (), {"transport": "stdio"}, empty=""
    ),
}
