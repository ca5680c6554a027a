"""Puts hippo into an agent's own settings, and takes it out again."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hippo import files
from hippo.agents.interface import Agent, Setup
from hippo.errors import HippoError
from hippo.installers import command_hooks, patch_rows, settings_file
from hippo.installers.json_settings import JsonSettings
from hippo.installers.state import Fitness, Hook, missing

_MARK = b"hippo hooks install"
"""Every file that hippo copies says this. A file of the same name that does not is the user's."""
_PLUGIN_SETTINGS = "hippo/settings.json"


def command() -> list[str]:
    """An agent's PATH may not be the user's. -P keeps a project's own `hippo` folder from being imported."""
    return [Path(sys.executable).as_posix(), "-P", "-m", "hippo"]


def _is_ours(path: Path) -> bool:
    return path.is_file() and _MARK in files.read_bytes(path)


def _settings(agent: Agent) -> JsonSettings:
    return JsonSettings(settings_file.read(agent.setup().settings), allows_comments=agent.allows_comments)


def _saved(path: Path, key: str) -> Any:
    """From a plugin's own settings."""
    return json.loads(files.lf(settings_file.read(path)))[key]


def gone(programs: Iterable[str]) -> list[str]:
    """As after the environment that held hippo is moved or deleted."""
    return [
        f"{name} is gone" for name in sorted(programs) if os.path.isabs(name) and not os.path.exists(name)
    ]


def standing(faults: Sequence[str], *advice: str) -> tuple[str, str]:
    said = [*advice, *(f"{fault}; install it again." for fault in faults)]
    return "edited" if faults else "installed", " ".join(filter(None, said))


def _of_hooks(agent: Agent, template: str) -> tuple[str, str]:
    values = _settings(agent).values
    hooks, doubled = command_hooks.present(values), agent.has_plugin(values)
    if not (running := command_hooks.events(hooks)):
        by_plugin = "hippo's plugin runs the hooks. The agent's own commands remove it."
        return ("installed", by_plugin) if doubled else ("absent", "")
    idle = ", ".join(sorted(command_hooks.wanted(template, "hippo").keys() - running))
    return standing(
        [*[f"Nothing runs hippo at {idle}"] * bool(idle), *gone(command_hooks.programs(hooks))],
        agent.advice(values),
        "hippo's plugin is on too, so hooks run twice; uninstall one." * doubled,
    )


def _of_plugin(setup: Setup, plugin: Path) -> tuple[str, str]:
    if not (
        _is_ours(plugin)
        if plugin == setup.settings
        else patch_rows.has_row(settings_file.read(setup.settings))
    ):
        return "absent", ""
    faults = ["Some of the plugin's files are gone"] * (not all(path.exists() for path in setup.copies))
    with suppress(ValueError, LookupError, TypeError):
        faults += gone(_saved(plugin.parent / _PLUGIN_SETTINGS, "command")[:1])
    return standing(faults)


def status(agent: Agent) -> Hook:
    setup = agent.setup()
    with settings_file.naming(setup.settings):
        state, advice = (
            _of_plugin(setup, setup.plugin) if setup.plugin else _of_hooks(agent, setup.hooks or "")
        )
    return Hook(agent.name, state, str(setup.settings), advice=advice)


def fitness(agent: Agent, root: Path | None) -> Fitness | None:
    """None where hippo is not installed in it."""
    setup = agent.setup()
    try:
        if status(agent).state == "absent":
            return None
    except HippoError as error:
        ours = b"hippo" in files.read_bytes(setup.settings)
        advice = f"{error.message.partition(' is left as it is: ')[2]}; correct it in an editor."
        return Fitness(agent.name, str(setup.settings), hindrance=advice) if ours else None
    if setup.plugin:
        own = setup.plugin.parent / _PLUGIN_SETTINGS
        lost = tuple(str(path) for path in setup.copies if not path.exists())
        with suppress(ValueError, LookupError, TypeError):
            return Fitness(agent.name, str(setup.settings), lost + missing(_saved(own, "command")[:1]))
        return Fitness(agent.name, str(setup.settings), lost + missing(["hippo"]))
    values = _settings(agent).values
    programs = command_hooks.programs(command_hooks.present(values))
    hindrance = agent.hindrance(values, root)
    return Fitness(agent.name, str(setup.settings), missing(programs or ["hippo"]), hindrance, bool(programs))


def _plugin_settings(path: Path, tools: bool | None) -> str:
    if tools is None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            tools = bool(_saved(path, "tools"))
    return (
        json.dumps({"by": _MARK.decode(), "command": command(), "tools": tools is not False}, indent=2) + "\n"
    )


def install(agent: Agent, tools: bool | None) -> Hook:
    """Everything is worked out before anything is written."""
    setup, before = agent.setup(), status(agent)
    texts = {path: files.template(f"plugins/{template}") for path, template in setup.copies.items()}
    theirs = [path for path in texts if os.path.lexists(path) and not _is_ours(path)]
    if setup.plugin and theirs:
        raise HippoError(
            f"{theirs[0]} is in the way, and hippo did not write it", "move it, and run this again"
        )
    with settings_file.naming(setup.settings):
        if setup.hooks:
            settings = _settings(agent)
            old = command_hooks.present(settings.values)
            if agent.has_plugin(settings.values):
                return before
            new = command_hooks.merged(old, command_hooks.wanted(setup.hooks, shlex.join(command())))
            texts |= {setup.settings: settings.with_hooks(new)} if new != old else {}
        elif setup.plugin:
            own = setup.plugin.parent / _PLUGIN_SETTINGS
            texts[own] = _plugin_settings(own, tools)
            if setup.plugin != setup.settings:
                texts[setup.settings] = patch_rows.with_row(settings_file.read(setup.settings), setup.plugin)
    changed = [path for path, text in texts.items() if path not in theirs and settings_file.write(path, text)]
    after = status(agent)
    advice = " ".join([after.advice, *(f"{path} is yours, and was left as it is." for path in theirs)])
    if setup.hooks and setup.copies and not shutil.which("hippo"):
        advice += " The skill tells the model to run `hippo`, which is not on PATH."
    return Hook(agent.name, after.state, after.path, bool(changed), advice.strip())


def uninstall(agent: Agent) -> Hook:
    setup, rest = agent.setup(), None
    with settings_file.naming(setup.settings):
        if setup.hooks:
            settings = _settings(agent)
            if command_hooks.events(old := command_hooks.present(settings.values)):
                rest = settings.with_hooks(command_hooks.merged(old, {}))
        elif setup.plugin != setup.settings and patch_rows.has_row(settings_file.read(setup.settings)):
            rest = patch_rows.without_row(settings_file.read(setup.settings))
    if rest is not None and rest.strip() in ("", "{}"):
        settings_file.discard(setup.settings, rest)
    elif rest is not None:
        settings_file.write(setup.settings, rest)
    copies = [*setup.copies, *([setup.plugin.parent / _PLUGIN_SETTINGS] if setup.plugin else [])]
    ours = list(filter(_is_ours, copies))
    for path in ours:
        path.unlink()
        with suppress(OSError):
            if path.parent.name == "hippo":
                path.parent.rmdir()
    after = status(agent)
    state = "absent" if after.state == "absent" else "manual"
    return Hook(agent.name, state, after.path, rest is not None or bool(ours), after.advice)
