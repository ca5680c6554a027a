"""Supports the coding agents, with one module for each behind the interface in `interface.py`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from hippo.errors import NoSuchChoice

if TYPE_CHECKING:
    from hippo.agents.interface import Agent

NAMES = ("claude", "codex", "opencode", "dsh", "gemini", "cursor", "copilot")
_ALIASES = {
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "deepseek": "dsh",
    "deepseek-harness": "dsh",
    "cursor-agent": "cursor",
    "github-copilot": "copilot",
    "copilot-cli": "copilot",
}


def normalise_agent_name(typed: str) -> str:
    """Return the name that hippo uses for an agent, given the name or alias that a user typed."""
    name = "-".join(typed.lower().replace("_", " ").split())
    return _ALIASES.get(name, name)


def get_agent(typed: str) -> Agent:
    """Return the agent with this name or alias, importing only its module."""
    if (name := normalise_agent_name(typed)) not in NAMES:
        raise NoSuchChoice(f"there is no agent called {typed!r}", f"choose from {', '.join(NAMES)}")
    agent: Agent = import_module(f"hippo.agents.{name}").AGENT
    return agent
