"""Classifies tool calls in the same way for every agent, whatever the agent calls its tools."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hippo.agents.turns import Action

_NAMES = {
    Action.SHELL: (
        "bash shell exec_command shell_command local_shell run_shell_command powershell pwsh run_in_terminal"
    ),
    Action.EDIT: (
        "edit multiedit write notebookedit apply_patch patch replace write_file strreplace applypatch create "
        "create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file editfiles"
    ),
    Action.READ: "read read_file read_many_files readfile view",
    Action.SEARCH: "grep rg glob file_search grep_search search_file_content websearch web_search google_web_search",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_OWN_TOOL = r"(?:mcp_+(?:plugin_hippo_)?|MCP:)?(?:hippo-)?hippo[_.]"
_OWN_COMMAND = (
    r"(?m)(?:^|[;&|(`])\s*(?:\w+=\S*\s+|(?:env|uv run|poetry run|pipx run|timeout \S+|do|then)\s+)*"
    r"(?:[\"'][^\"'\n]*[/\\]|[\"']?(?:\S*[/\\])?)"
    r"(?:git[ -]|python[\d.]*(?:\.exe)?[\"']?(?: -\w)* -m )?hippo(?:\.exe)?[\"']?(?:\s|$)"
)
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
# As Gemini, dsh, Codex and Copilot report a command's status within its output.
_EXIT = (
    r"(?m)^(?:Exit Code: |\[exit code: |Exit code: |(?:Process|Command) exited with code "
    r"|<(?:shellId: \S+ completed|exited) with exit code )(-?\d+)[\]>]?$"
)


class ToolCall(NamedTuple):
    """Describes a tool call: what kind of thing it does, its text and the files that it reads or edits."""

    action: Action
    text: str
    files: tuple[str, ...]


def _command(arguments: Mapping[str, Any]) -> str:
    """Return a shell tool's command line, without a wrapper such as `bash -lc`."""
    command = arguments.get("command") or arguments.get("cmd") or ""
    if isinstance(command, list):
        wrapped = len(command) == 3 and re.fullmatch(r"-l?c|-Command", str(command[1]))
        return str(command[2]) if wrapped else " ".join(map(str, command))
    return str(command)


def _spelt(value: object) -> str:
    """Render arguments as unescaped text, so that redaction and search see them as they were written."""
    if isinstance(value, Mapping):
        return "\n".join(f"{key}: {_spelt(item)}" for key, item in value.items())
    return "\n".join(map(_spelt, value)) if isinstance(value, list) else str(value)


def parse_arguments(arguments: object) -> Mapping[str, Any]:
    """Parse a call's arguments: a mapping, a mapping as JSON, or the one text that a free-form tool takes."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            arguments = {"command": arguments}
    return arguments if isinstance(arguments, Mapping) else {}


def _listed_files(given: Mapping[str, Any]) -> list[str]:
    """Return the paths in a call of one of VS Code's tools that edit several files."""
    listed = given.get("replacements") or given.get("files")
    paths = (
        item.get("filePath") if isinstance(item, Mapping) else item
        for item in (listed if isinstance(listed, list) else ())
    )
    return [path for path in paths if isinstance(path, str)]


def describe_call(tool: str, arguments: object) -> ToolCall:
    """Classify a tool call and extract its text and files."""
    given = parse_arguments(arguments)
    action = Action.HIPPO if re.match(_OWN_TOOL, tool) else _ACTIONS.get(tool.lower(), Action.OTHER)
    text = _command(given) if action is Action.SHELL else _spelt(given)
    if action is Action.SHELL and "hippo" in text and re.search(_OWN_COMMAND, text):
        return ToolCall(Action.HIPPO, text, ())
    patch = action is Action.EDIT or (action is Action.SHELL and "apply_patch" in text[:200])
    named = [given[key] for key in _PATH_KEYS if isinstance(given.get(key), str)]
    if patch and not named and (patched := re.findall(_PATCHED, text) or _listed_files(given)):
        return ToolCall(Action.EDIT, text, tuple(dict.fromkeys(patched)))
    return ToolCall(action, text, tuple(named[:1]) if action in (Action.EDIT, Action.READ) else ())


def exited_badly(output: str) -> bool:
    """Return whether a command's output reports a non-zero exit status.

    Only the two ends are searched, since the agent's status line is at one and the rest is the command's.
    """
    status = re.findall(_EXIT, output[-300:]) or re.findall(_EXIT, output[:200])[:1]
    return bool(status) and status[-1] != "0"
