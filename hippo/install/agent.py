"""Installs hippo in an agent's own settings, uninstalls it, and reports its status."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hippo import files
from hippo.agents import hippo_memory
from hippo.agents.interface import Agent, AgentSetup
from hippo.errors import HippoError
from hippo.install import command_hooks, hook_quoting, leftovers, patch_rows, settings_file
from hippo.install.json_settings import JsonSettings
from hippo.install.state import Health, Hook, find_missing_programs

COPY_MARK = b"hippo hooks install"
"""Every file that hippo copies contains this. A file of the same name without it is the user's."""
_PLUGIN_SETTINGS = "hippo/settings.json"
_SUBAGENT_EVENT = "SubagentStart"
"""Earlier releases did not install this event, and the other hooks work without it."""


def hippo_command() -> list[str]:
    """Return the command that runs this hippo.

    It names the interpreter in full, since an agent's PATH may not be the user's. -P keeps a project's own
    `hippo` folder from being imported.
    """
    return [Path(sys.executable).as_posix(), "-P", "-m", "hippo"]


def is_our_copy(path: Path) -> bool:
    """Return whether a file is one that hippo copied, and may replace."""
    return path.is_file() and COPY_MARK in files.read_bytes(path)


def _settings(agent: Agent) -> JsonSettings:
    return JsonSettings(settings_file.read(agent.setup().settings), allows_comments=agent.allows_comments)


def _saved(path: Path, key: str) -> Any:
    """Return one value from a plugin's own settings file."""
    return json.loads(files.normalise_newlines(settings_file.read(path)))[key]


def report_missing_paths(programs: Iterable[str]) -> list[str]:
    """Return a message for each absolute path that does not exist, as after hippo's environment is moved."""
    return [
        f"{name} is gone" for name in sorted(programs) if os.path.isabs(name) and not os.path.exists(name)
    ]


def installed_state(faults: Sequence[str], *advice: str) -> tuple[str, str]:
    """Return the state of an installed integration, which is `edited` if it has faults, and the advice to
    show.
    """
    sentences = [*advice, *(f"{fault}; install it again." for fault in faults)]
    return "edited" if faults else "installed", " ".join(filter(None, sentences))


def _is_misquoted(hooks: command_hooks.Hooks, platform: str) -> bool:
    return any(hook_quoting.is_misquoted(hook, platform) for hook in command_hooks.select_entries(hooks))


def _of_hooks(agent: Agent, template: str, platform: str) -> tuple[str, str]:
    """Return the state and advice for an agent that runs hippo through command hooks."""
    values = _settings(agent).values
    hooks, has_plugin = command_hooks.installed_hooks(values), agent.has_plugin(values)
    running = command_hooks.select_events(hooks)
    if not (running or has_plugin):
        return "absent", ""
    if not agent.asks_for_trust and (hindrance := agent.hook_blocker(values, None)):
        return "manual", hindrance
    if not running:
        if find_missing_programs(["hippo"]):
            return "manual", "hippo's plugin is on, but runs `hippo`, which is not on PATH."
        return "installed", "hippo's plugin runs the hooks. The agent's own commands remove it."
    faults = report_missing_paths(command_hooks.started_programs(hooks))
    missing_events = command_hooks.template_hooks(template).keys() - running
    if needed := sorted(missing_events - {_SUBAGENT_EVENT}):
        faults.insert(0, f"Nothing runs hippo at {', '.join(needed)}")
    if _is_misquoted(hooks, platform):
        faults.append("The hooks are quoted for another shell")
    doubled = "hippo's plugin is on too, so each hook starts twice; uninstall one." if has_plugin else ""
    addition = ""
    if _SUBAGENT_EVENT in missing_events and not faults:
        addition = "Subagents get no notes at their start; install it again to add that hook."
    return installed_state(faults, agent.advice(values), doubled, addition)


def _plugin_code(setup: AgentSetup) -> list[Path]:
    """Return the copied files that a plugin cannot run without, which are all but the skills."""
    return [path for path in setup.copies if path.suffix != ".md"]


def _of_plugin(setup: AgentSetup, plugin: Path) -> tuple[str, str]:
    """Return the state and advice for an agent that runs hippo through a plugin file."""
    if plugin == setup.settings:
        installed = is_our_copy(plugin)
    else:
        installed = patch_rows.has_row(settings_file.read(setup.settings))
    if not installed:
        return "absent", ""
    faults = []
    if not all(path.exists() for path in _plugin_code(setup)):
        faults.append("Some of the plugin's files are gone")
    with suppress(ValueError, LookupError, TypeError):
        faults += report_missing_paths(_saved(plugin.parent / _PLUGIN_SETTINGS, "command")[:1])
    return installed_state(faults)


def status(agent: Agent, platform: str = sys.platform) -> Hook:
    """Return whether hippo is installed in the agent, with advice on faults and leftovers."""
    setup = agent.setup()
    with settings_file.name_file_in_errors(setup.settings):
        state, advice = (
            _of_plugin(setup, setup.plugin) if setup.plugin else _of_hooks(agent, setup.hooks or "", platform)
        )
    leftover_advice = [f"{each.fault}; {each.fix}." for each in leftovers.find_agent_leftovers(agent)]
    return Hook(agent.name, state, str(setup.settings), advice=" ".join([advice, *leftover_advice]).strip())


def check_health(agent: Agent, root: Path | None) -> Health | None:
    """Return whether the agent can run hippo's hooks, or None if they are not installed."""
    setup = agent.setup()
    try:
        if status(agent).state == "absent":
            return None
    except HippoError as error:
        ours = b"hippo" in files.read_bytes(setup.settings)
        advice = f"{error.message.partition(' is left as it is: ')[2]}; correct it in an editor."
        return Health(agent.name, str(setup.settings), hindrance=advice) if ours else None
    if setup.plugin:
        plugin_settings = setup.plugin.parent / _PLUGIN_SETTINGS
        lost = tuple(str(path) for path in _plugin_code(setup) if not path.exists())
        with suppress(ValueError, LookupError, TypeError):
            return Health(
                agent.name,
                str(setup.settings),
                lost + find_missing_programs(_saved(plugin_settings, "command")[:1]),
            )
        return Health(agent.name, str(setup.settings), lost + find_missing_programs(["hippo"]))
    values = _settings(agent).values
    programs = command_hooks.started_programs(command_hooks.installed_hooks(values))
    hindrance = agent.hook_blocker(values, root)
    if _is_misquoted(command_hooks.installed_hooks(values), sys.platform):
        hindrance = f"they are quoted for another shell, so run `hippo hooks install --agent {agent.name}`"
    return Health(
        agent.name,
        str(setup.settings),
        find_missing_programs(programs or ["hippo"]),
        hindrance,
        bool(programs),
    )


def _plugin_settings(path: Path, tools: bool | None) -> str:
    """Return the text of a plugin's own settings file. If `tools` is None, the saved choice is kept."""
    if tools is None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            tools = bool(_saved(path, "tools"))
    return (
        json.dumps(
            {"by": COPY_MARK.decode(), "command": hippo_command(), "tools": tools is not False}, indent=2
        )
        + "\n"
    )


def _is_replaced(hook: object) -> bool:
    return hook_quoting.is_ours(hook) or hippo_memory.is_hook(hook)


def install(agent: Agent, tools: bool | None, platform: str = sys.platform) -> Hook:
    """Add hippo's hooks to the agent, replacing any of hippo-memory's.

    Every change is computed before anything is written.
    """
    setup, old_plugin = agent.setup(), leftovers.plugin_file(agent)
    had_leftovers = bool(old_plugin)
    texts = {path: files.read_template(f"plugins/{template}") for path, template in setup.copies.items()}
    user_files = [path for path in texts if os.path.lexists(path) and not is_our_copy(path)]
    if in_the_way := [path for path in user_files if path in _plugin_code(setup)]:
        raise HippoError(
            f"{in_the_way[0]} is in the way, and hippo did not write it", "move it, and run this again"
        )
    with settings_file.name_file_in_errors(setup.settings):
        if setup.hooks:
            settings = _settings(agent)
            old = command_hooks.installed_hooks(settings.values)
            had_leftovers = bool(command_hooks.select_entries(old, hippo_memory.is_hook))
            if agent.has_plugin(settings.values):
                texts, user_files = {}, []
                new = command_hooks.merge_hooks(old, {}, hippo_memory.is_hook)
            else:
                ours = command_hooks.wanted_hooks(setup.hooks, agent.name, hippo_command(), platform)
                new = command_hooks.merge_hooks(old, ours, _is_replaced)
            if new != old:
                texts[setup.settings] = command_hooks.with_hooks(settings, new, setup.hooks) or "{}\n"
        elif setup.plugin:
            plugin_settings = setup.plugin.parent / _PLUGIN_SETTINGS
            texts[plugin_settings] = _plugin_settings(plugin_settings, tools)
            if setup.plugin != setup.settings:
                texts[setup.settings] = patch_rows.with_row(settings_file.read(setup.settings), setup.plugin)
    changed = [
        path for path, text in texts.items() if path not in user_files and settings_file.write(path, text)
    ]
    if old_plugin:
        old_plugin.unlink()
    after = status(agent, platform)
    advice = " ".join([after.advice, *(f"{path} is yours, and was left as it is." for path in user_files)])
    if had_leftovers:
        advice += " hippo-memory's hooks were taken out."
    if find_missing_programs(["hippo"]):
        advice += " The skill tells the model to run `hippo`, which is not on PATH."
    return Hook(agent.name, after.state, after.path, bool(changed) or had_leftovers, advice.strip())


def uninstall(agent: Agent) -> Hook:
    """Remove hippo's hooks and files from the agent, and delete a settings file that held nothing else."""
    setup, rest = agent.setup(), None
    with settings_file.name_file_in_errors(setup.settings):
        if setup.hooks:
            settings = _settings(agent)
            old = command_hooks.installed_hooks(settings.values)
            if command_hooks.select_events(old):
                rest = command_hooks.with_hooks(settings, command_hooks.merge_hooks(old, {}), setup.hooks)
        elif setup.plugin != setup.settings and patch_rows.has_row(settings_file.read(setup.settings)):
            rest = patch_rows.remove_row(settings_file.read(setup.settings))
    if rest is not None and not rest.strip(settings_file.BLANKS):
        settings_file.discard(setup.settings, "{}\n" if setup.hooks else rest)
    elif rest is not None:
        settings_file.write(setup.settings, rest)
    copies = [*setup.copies, *([setup.plugin.parent / _PLUGIN_SETTINGS] if setup.plugin else [])]
    ours = list(filter(is_our_copy, copies))
    for path in ours:
        path.unlink()
        with suppress(OSError):
            if path.parent.name.startswith("hippo"):
                path.parent.rmdir()
    after = status(agent)
    state = "absent" if after.state == "absent" else "manual"
    return Hook(agent.name, state, after.path, rest is not None or bool(ours), after.advice)
