"""Hook commands in the form that each agent's shell needs, with the platform given as a value."""

import base64
import json
import re
import shlex
import sys

import pytest

from hippo import agents
from hippo.agents import tools
from hippo.agents.turns import Action
from hippo.install import agent, command_hooks, hook_quoting
from tests.install.test_agents import settings

ODD = "C:/Users/O'Neil & Co/$HOME 100%PATH%/it\u2019s/python.exe"
QUOTED = "('C:/Users/O''Neil & Co/$' + 'HOME 100%PATH%/it\u2019\u2019s/python.exe')"
ARGUMENTS = "-P -m hippo hook stop --agent"


def stop_hook(name):
    hooks = json.loads(settings(name).read_text())["hooks"]
    return hooks["AfterAgent" if name == "gemini" else "Stop"][0]["hooks"][0]


def install(monkeypatch, name, python, platform):
    monkeypatch.setattr(sys, "executable", python)
    return agent.install(agents.get_agent(name), None, platform)


def test_each_agent_gets_its_own_form_on_windows(monkeypatch):
    for name in ("claude", "codex", "gemini"):
        install(monkeypatch, name, ODD, "win32")
    assert (stop_hook("claude")["command"], stop_hook("claude")["args"]) == (
        ODD,
        [*ARGUMENTS.split(), "claude"],
    )
    assert stop_hook("gemini")["command"] == f"& {QUOTED} {ARGUMENTS} gemini"
    line = stop_hook("codex")["commandWindows"]
    assert re.fullmatch(r"C:/Windows/\S+/powershell\.exe [\w +/=-]+", line)
    assert base64.b64decode(line.split()[-1]).decode("utf-16-le") == f"& {QUOTED} {ARGUMENTS} codex"
    install(monkeypatch, "codex", "C:/Python312/python.exe", "win32")
    assert stop_hook("codex")["commandWindows"] == f"C:/Python312/python.exe {ARGUMENTS} codex"


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
@pytest.mark.parametrize("python", [ODD, "C:/Program Files/Python/python.exe"])
def test_posix_quoting_on_windows_is_seen_replaced_and_uninstalled(monkeypatch, name, python):
    found = agents.get_agent(name)
    hooks = command_hooks.template_hooks(found.setup().hooks)
    for hook in command_hooks.select_entries(hooks):
        hook["command"] = f"{shlex.quote(python)} -P -m {hook['command']}"
    path = settings(name, json.dumps({"hooks": hooks}, indent=2) + "\n")
    assert "another shell" in agent.status(found, "win32").advice
    results = [install(monkeypatch, name, python, "win32") for _ in range(2)]
    assert [(each.state, each.changed) for each in results] == [("installed", True), ("installed", False)]
    written = json.loads(path.read_text())["hooks"]
    assert [len(groups) for groups in written.values()] == [1] * len(hooks)
    assert command_hooks.started_programs(written) == {python}
    assert (agent.uninstall(found).state, path.exists()) == ("absent", False)


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_an_odd_path_stays_text_in_a_posix_shell(plain, monkeypatch, name):
    python = plain.write("O'Neil & Co/$HOME 100%/python", '#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    assert install(monkeypatch, name, str(python), "linux").state == "installed"
    line = stop_hook(name)["command"]
    assert plain.run("sh", "-c", line).stdout == f"{ARGUMENTS} {name}\n"
    assert ("$HOME" in line) == (name == "claude")


def test_a_users_own_command_is_not_taken_for_ours():
    assert not hook_quoting.is_ours({"command": f"& 'python' {ARGUMENTS} gemini; & 'other'"})
    assert not hook_quoting.is_ours({"command": "python", "args": ["mine.py", "hook", "stop"]})


def test_powershell_is_a_shell_tool(repo):
    (group,) = command_hooks.template_hooks("claude/hooks/hooks.json")["PostToolUseFailure"]
    assert "PowerShell" in group["matcher"].split("|")
    repo.brain.remember("ECONNREFUSED from redis means that the cache container is down", error=True)
    payload = {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "PowerShell",
        "tool_input": {"command": "npm test"},
        "error": "Exit code 1\nError: ECONNREFUSED from redis cache",
    }
    assert "container is down" in repo.hippo("hook", "tool", stdin=json.dumps(payload)).stdout
    for own in ("& 'C:\\Program Files\\hippo.exe' recall x", '& "C:\\A B\\python.exe" -m hippo recall x'):
        assert tools.describe_call("PowerShell", {"command": own}).action is Action.HIPPO
