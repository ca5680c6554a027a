"""Finds and merges hippo's entries among the command hooks in an agent's settings.

An event has a list of groups, each with its entries. In Cursor and Copilot, an entry stands in place of a group.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from hippo import files
from hippo.errors import Malformed
from hippo.install import hook_quoting, portable_commands
from hippo.install.hook_quoting import is_ours
from hippo.install.json_settings import JsonSettings

Hooks = dict[str, Any]
Selector = Callable[[object], bool]


def _template(name: str) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(files.read_template(f"plugins/{name}"))
    return settings


def template_hooks(template: str) -> Hooks:
    """Return the hooks of one of hippo's plugin templates, by event."""
    hooks: Hooks = _template(template)["hooks"]
    return hooks


def wanted_hooks(template: str, agent: str, program: Sequence[str], platform: str) -> Hooks:
    """Return the template's hooks, each starting `program` in the way that this agent needs on that platform."""
    hooks = template_hooks(template)
    for hook in select_entries(hooks):
        hook.update(hook_quoting.command_fields(agent, [*program, *hook["command"].split()[1:]], platform))
    return hooks


def portable_hooks(template: str) -> Hooks:
    """Return the template's hooks, each in the form that runs on any machine."""
    hooks = template_hooks(template)
    for hook in select_entries(hooks):
        hook["command"] = portable_commands.hook_line(hook["command"].split()[1:])
    return hooks


def installed_hooks(settings: dict[str, Any]) -> Hooks:
    """Return the hooks in an agent's settings, by event."""
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise Malformed("its hooks are not an object")
    return hooks


def _in_group(group: object, select: Selector) -> list[Any]:
    listed = group.get("hooks", [group]) if isinstance(group, dict) else None
    return list(filter(select, listed)) if isinstance(listed, list) else []


def _in_event(groups: object, select: Selector) -> list[Any]:
    return [hook for group in groups for hook in _in_group(group, select)] if isinstance(groups, list) else []


def select_entries(hooks: Hooks, select: Selector = is_ours) -> list[Any]:
    """Return the selected entries of every event."""
    return [hook for groups in hooks.values() for hook in _in_event(groups, select)]


def select_events(hooks: Hooks, select: Selector = is_ours) -> set[str]:
    """Return the events that have a selected entry."""
    return {event for event, groups in hooks.items() if _in_event(groups, select)}


def started_programs(hooks: Hooks) -> set[str]:
    """Return the programs that hippo's entries start."""
    try:
        return set(map(hook_quoting.started_program, select_entries(hooks)))
    except ValueError:
        raise Malformed("a command that runs hippo has a quotation that is not closed") from None


def _is_any_of_ours(hook: object) -> bool:
    return is_ours(hook) or portable_commands.is_hook(hook)


def _keep_raised_timeout(group: Any, earlier: list[Any]) -> Any:
    """Return the group with each timeout raised to the highest that hippo's earlier entries had."""
    raised = [
        hook["timeout"] for hook in _in_event(earlier, _is_any_of_ours) if type(hook.get("timeout")) is int
    ]
    entries = [{**hook, "timeout": max([hook["timeout"], *raised])} for hook in group.get("hooks", [group])]
    return {**group, "hooks": entries} if "hooks" in group else entries[0]


def merge_hooks(hooks: Hooks, ours: Hooks, replace: Selector = is_ours) -> Hooks:
    """Return the hooks with `ours` in the positions of the entries that `replace` selects.

    Positions are kept because Codex remembers its trust in a hook by the hook's position.
    """
    result = dict(hooks)
    for event in dict.fromkeys([*ours, *select_events(hooks, replace)]):
        earlier = hooks.get(event, [])
        if not isinstance(earlier, list):
            raise Malformed(f"its {event} hooks are not a list")
        groups, waiting = [], [_keep_raised_timeout(group, earlier) for group in ours.get(event, ())]
        for group in earlier:
            if not _in_group(group, replace):
                groups.append(group)
            elif others := [hook for hook in group.get("hooks", ()) if not replace(hook)]:
                groups.append({**group, "hooks": others})
            elif waiting:
                groups.append(waiting.pop(0))
        result[event] = groups + waiting
        if not result[event]:
            del result[event]
    return result


def with_hooks(settings: JsonSettings, hooks: Hooks, template: str) -> str:
    """Return the text of the settings with these hooks, or "" if nothing but what hippo wrote would be left.

    Only the entries that differ are touched. A new file also gets the template's other members.
    """
    others = {name: value for name, value in _template(template).items() if name != "hooks"}
    started = json.dumps(others, indent=2) + "\n" if others else ""
    old = installed_hooks(settings.values)
    text = started if settings.is_new else settings.text
    # Removals go last and backwards, which undoes the additions of an install to the byte.
    for event in [*hooks, *(event for event in reversed(old) if event not in hooks)]:
        if hooks.get(event) != old.get(event):
            text = settings.edited(text).with_items(["hooks", event], hooks.get(event, []))
    return "" if files.normalise_newlines(text).lstrip() == started else text
