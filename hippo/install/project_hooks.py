"""Installs hippo's hooks in a repository's own agent settings, uninstalls them, and reports their status."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hippo import files
from hippo.agents.interface import Agent
from hippo.errors import HippoError
from hippo.install import command_hooks, portable_commands, settings_file
from hippo.install.agent import COPY_MARK, installed_state, is_our_copy
from hippo.install.json_settings import JsonSettings
from hippo.install.state import Health, Hook, find_missing_programs

PATHS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "opencode": ".opencode/plugins/hippo.js",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/hippo-hooks.json",
}
"""The file that makes each agent run hippo. An agent that is not here reads none from a repository."""
_TRUST = {
    "codex": "Codex runs them once each person has trusted the project, and approved them in /hooks.",
    "gemini": "Gemini runs them only in a trusted folder.",
    "cursor": "Cursor runs them only in a trusted workspace.",
    "copilot": "Copilot runs them only in a trusted folder.",
}


def require_support(agent: Agent) -> None:
    """Raise an error unless the agent reads hooks from a repository."""
    if agent.name not in PATHS:
        raise HippoError(
            f"{agent.title} has no project settings for hooks",
            "leave out --project, or use `hippo hooks install --agents-md`",
        )


def _plugin_files(agent: Agent, root: Path) -> dict[Path, str]:
    """Return the text of each file of an agent's plugin.

    It offers no tools, since the model would see them where hippo is not installed.
    """
    setup, folder = agent.setup(), Path(PATHS[agent.name]).parent
    texts = {
        path.relative_to(setup.settings.parent).as_posix(): files.read_template(f"plugins/{template}")
        for path, template in setup.copies.items()
        if path.is_relative_to(setup.settings.parent)
    }
    settings = {"by": COPY_MARK.decode(), "command": [portable_commands.PROGRAM], "tools": False}
    texts["hippo/settings.json"] = json.dumps(settings, indent=2) + "\n"
    return {settings_file.in_repository(root, folder / name): text for name, text in texts.items()}


def _settings(agent: Agent, path: Path) -> JsonSettings:
    return JsonSettings(settings_file.read(path), allows_comments=agent.allows_comments)


def _faults(agent: Agent, root: Path, path: Path) -> list[str] | None:
    """Return what is wrong with the installed hooks, or None if there are none."""
    if not (template := agent.setup().hooks):
        if not is_our_copy(path):
            return None
        is_whole = all(each.exists() for each in _plugin_files(agent, root))
        return [] if is_whole else ["Some of the plugin's files are gone"]
    hooks = command_hooks.installed_hooks(_settings(agent, path).values)
    if not (running := command_hooks.select_events(hooks, portable_commands.is_hook)):
        return None
    missing = sorted(command_hooks.template_hooks(template).keys() - running)
    return [f"Nothing runs hippo at {', '.join(missing)}"] if missing else []


def _hindrance(agent: Agent, path: Path) -> str:
    """Return why the hooks do nothing on this machine and what to do, or "" if they can run."""
    if find_missing_programs([portable_commands.PROGRAM]):
        return f"They need {portable_commands.PROGRAM}, which is installed beside hippo; put it on PATH."
    if agent.setup().hooks and not agent.asks_for_trust:
        return agent.hook_blocker(_settings(agent, path).values, None)
    return ""


def status(agent: Agent, root: Path, *, changed: bool = False) -> Hook:
    """Return whether the repository's settings make the agent run hippo."""
    path = settings_file.in_repository(root, PATHS[agent.name])
    with settings_file.name_file_in_errors(path):
        if (faults := _faults(agent, root, path)) is None:
            return Hook(agent.name, "absent", str(path), changed, project=True)
        state, advice = installed_state(faults, _hindrance(agent, path), _TRUST.get(agent.name, ""))
    return Hook(agent.name, state, str(path), changed, advice, project=True)


def survey(agent: Agent, root: Path) -> Hook | None:
    """Return the status, or None if the repository has nothing of hippo's for this agent.

    An error becomes advice, so that it does not hide the other targets.
    """
    if agent.name not in PATHS:
        return None
    try:
        found = status(agent, root)
    except HippoError as error:
        if not settings_file.contains(root, PATHS[agent.name], portable_commands.MARK):
            return None
        return Hook(agent.name, "manual", str(root / PATHS[agent.name]), advice=error.message, project=True)
    return None if found.state == "absent" else found


def check_health(agent: Agent, root: Path) -> Health | None:
    """Return whether the agent can run the repository's hooks here, or None if there are none."""
    if not (found := survey(agent, root)):
        return None
    if found.state == "installed":
        hindrance = _hindrance(agent, Path(found.path))
    elif found.state == "edited":
        hindrance = f"some are gone, so run `hippo hooks install --agent {agent.name} --project`"
    else:
        hindrance = found.advice
    return Health(agent.name, found.path, hindrance=hindrance, project=True)


def plan(action: str, agent: Agent, root: Path) -> dict[Path, str]:
    """Return the text that `install` or `uninstall` gives each file, which is "" to delete it."""
    path = settings_file.in_repository(root, PATHS[agent.name])
    if not (template := agent.setup().hooks):
        texts = _plugin_files(agent, root)
        if action == "uninstall":
            return dict.fromkeys(filter(is_our_copy, texts), "")
        if theirs := [each for each in texts if each.exists() and not is_our_copy(each)]:
            raise HippoError(
                f"{theirs[0]} is in the way, and hippo did not write it", "move it, and run this again"
            )
        return texts
    ours = command_hooks.portable_hooks(template) if action == "install" else {}
    with settings_file.name_file_in_errors(path):
        settings = _settings(agent, path)
        old = command_hooks.installed_hooks(settings.values)
        new = command_hooks.merge_hooks(old, ours, portable_commands.is_hook)
        return {} if new == old else {path: command_hooks.with_hooks(settings, new, template)}


def carry_out(texts: Mapping[Path, str], agent: Agent, root: Path) -> Hook:
    """Write and delete the planned files, and return the status afterwards."""
    changed = False
    for path, text in texts.items():
        if text:
            changed |= settings_file.write(path, text)
            continue
        settings_file.discard(path, "{}\n")
        changed = True
        with suppress(OSError):
            for folder in path.relative_to(root).parents[:-1]:
                (root / folder).rmdir()
    return status(agent, root, changed=changed)
