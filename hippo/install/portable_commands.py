"""Writes and recognises the commands in a repository's own agent settings, which must run on any machine.

An agent may hand a command to sh, PowerShell or cmd, and they share no way to ask whether a program exists.
They do read a double-quoted word alike, and git runs an alias in sh on every system. So each command is a git
alias that is defined on the spot. It runs `git-hippo`, since `hippo` may be the npm package hippo-memory.
"""

import re
from collections.abc import Sequence

PROGRAM = "git-hippo"
MARK = "alias.run-hippo="
"""Every one of these commands contains this."""

_ALIAS = f"{MARK}!command -v {PROGRAM} >/dev/null || {{otherwise}}; exec {PROGRAM}"
# The input is read even so, since an agent may report a broken pipe.
_HOOK_START = f'git -c "{_ALIAS.format(otherwise="exec cat >/dev/null")}" run-hippo'
_HOOK_LINE = re.compile(rf'git -c "{re.escape(MARK)}[^"]*" run-hippo hook [a-z-]+ --agent \w+')


def hook_line(arguments: Sequence[str]) -> str:
    """Return a line that runs hippo with these plain words, or does nothing where hippo is not on PATH."""
    return " ".join([_HOOK_START, *arguments])


def is_hook(hook: object) -> bool:
    """Return whether an entry in an agent's settings runs such a line, and does nothing else."""
    return isinstance(hook, dict) and bool(_HOOK_LINE.fullmatch(str(hook.get("command"))))


def server_command() -> list[str]:
    """Return the words that start hippo's MCP server, or exit 0 where hippo is not on PATH."""
    return ["git", "-c", _ALIAS.format(otherwise="exit 0"), "run-hippo", "mcp"]


def is_server(words: Sequence[str]) -> bool:
    """Return whether an MCP entry's words start the server in that way."""
    return list(words[:2]) == ["git", "-c"] and list(words[3:5]) == ["run-hippo", "mcp"]
