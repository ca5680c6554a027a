"""hippo's entries among the command hooks of Claude Code, Codex or Gemini CLI."""

import json
import re
import shlex
from typing import Any

from hippo import files
from hippo.errors import Malformed

Hooks = dict[str, Any]

# A line that does more than this is the user's own.
_OURS = re.compile(
    r"""(?:(?:'[^']*'|"[^"]*"|[^\s'"])+ (?:-P )?-m hippo|(?:\S*[/\\])?hippo(?:\.exe)?) hook [a-z-]+(?: --agent[ =]\w+)?"""
)


def wanted(template: str, program: str) -> Hooks:
    hooks: Hooks = json.loads(files.template(f"plugins/{template}"))["hooks"]
    for hook in (hook for groups in hooks.values() for group in groups for hook in group["hooks"]):
        hook["command"] = program + hook["command"].removeprefix("hippo")
    return hooks


def present(settings: dict[str, Any]) -> Hooks:
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise Malformed("its hooks are not an object")
    return hooks


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OURS.fullmatch(str(hook.get("command"))[:2000]))


def _ours_in(group: object) -> list[Any]:
    listed = group.get("hooks") if isinstance(group, dict) else None
    return list(filter(_is_ours, listed)) if isinstance(listed, list) else []


def events(hooks: Hooks) -> set[str]:
    """Those at which hippo runs."""
    return {event for event, groups in hooks.items() if _all_ours(groups)}


def _all_ours(groups: object) -> list[Any]:
    return [hook for group in groups for hook in _ours_in(group)] if isinstance(groups, list) else []


def programs(hooks: Hooks) -> set[str]:
    """The first word of each of hippo's commands."""
    try:
        return {shlex.split(hook["command"])[0] for groups in hooks.values() for hook in _all_ours(groups)}
    except ValueError:
        raise Malformed("a command that runs hippo has a quotation that is not closed") from None


def _as_patient(group: Any, earlier: object) -> Any:
    """A timeout that the user raised stays raised."""
    raised = [hook["timeout"] for hook in _ours_in(earlier) if type(hook.get("timeout")) is int]
    return {
        **group,
        "hooks": [{**hook, "timeout": max([hook["timeout"], *raised])} for hook in group["hooks"]],
    }


def merged(hooks: Hooks, ours: Hooks) -> Hooks:
    """Ours take the place of earlier ones of ours: Codex remembers its trust in a hook by the hook's place."""
    result = dict(hooks)
    for event in dict.fromkeys([*ours, *events(hooks)]):
        if not isinstance(hooks.get(event, []), list):
            raise Malformed(f"its {event} hooks are not a list")
        groups, waiting = [], list(ours.get(event, ()))
        for group in hooks.get(event, []):
            if not _ours_in(group):
                groups.append(group)
            elif others := [hook for hook in group["hooks"] if not _is_ours(hook)]:
                groups.append({**group, "hooks": others})
            elif waiting:
                groups.append(_as_patient(waiting.pop(0), group))
        result[event] = groups + waiting
        if not result[event]:
            del result[event]
    return result
