"""Which program the clerk asks."""

import os
import shutil

from hippo import config
from hippo.errors import HippoError
from hippo.model import Model

_OWN = "model_command"
_CODEX_SETTINGS = (
    "model_instructions_file={system_prompt_file}",
    "project_doc_max_bytes=0",
    "web_search=disabled",
    "agents.enabled=false",
    "skills.include_instructions=false",
)
_CODEX_FEATURES_OFF = (
    "shell_tool",
    "view_image",
    "hooks",
    "apps",
    "plugins",
    "goals",
    "sleep_tool",
    "image_generation",
    "unbounded_connection_retries",
)


def _codex(model: str) -> list[str]:
    """With no shell, hooks, MCP servers or transcript."""
    settings = (*_CODEX_SETTINGS, *(f"features.{name}=false" for name in _CODEX_FEATURES_OFF))
    command = [
        "codex",
        "exec",
        "--ephemeral",
        "--ignore-user-config",
        "--ignore-rules",
        "--skip-git-repo-check",
        "-s",
        "read-only",
    ]
    return [
        *command,
        *(part for each in settings for part in ("-c", each)),
        *["--model", model] * bool(model),
        "-",
    ]


def chosen(user: config.UserSettings) -> Model:
    """The variables outrank the setting. With neither, Codex if it is installed, and else the user's model."""
    named, _, named_model = user.clerk.partition("/") if isinstance(user.clerk, str) else ("", "", "")
    usual = (
        "codex" if shutil.which("codex") else "claude" if user.model_command == config.DEFAULT_MODEL else _OWN
    )
    backend = os.environ.get("HIPPO_CLERK_BACKEND", "").strip().lower() or named or usual
    model = os.environ.get("HIPPO_CLERK_MODEL", "").strip() or (named_model if backend == named else "")
    commands = {
        "codex": _codex(model),
        "claude": [*config.DEFAULT_MODEL, "--output-format", "json", *["--model", model] * bool(model)],
        # It can read HIPPO_CLERK_MODEL for itself.
        _OWN: list(user.model_command),
    }
    if backend not in commands:
        raise HippoError(f"HIPPO_CLERK_BACKEND is {backend!r}", f"choose from {', '.join(commands)}")
    return Model(commands[backend], _OWN)
