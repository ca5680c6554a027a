"""Runs Codex as a bare model at the user's own provider, with no tools, hooks, MCP servers or transcript."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import tomlkit

from hippo import agents, config, files
from hippo.model import PERSONA_FILE, ROLE_VARIABLE, Launch, Model, ModelError
from hippo.model_programs.sign_in import lend_sign_in

_OPTIONS = (
    "--ephemeral",
    "--ignore-user-config",
    "--ignore-rules",
    "--skip-git-repo-check",
    "-s",
    "read-only",
)
_SETTINGS = (
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "web_search=disabled",
    "agents.enabled=false",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "tools.experimental_request_user_input.enabled=false",
)
_FEATURES_OFF = (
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
_STORE = "cli_auth_credentials_store"
# Without these, the turns would go to OpenAI though the user has chosen another provider, or go unsigned.
_CARRIED = (
    "model",
    "model_provider",
    "openai_base_url",
    "chatgpt_base_url",
    _STORE,
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "analytics",
)
_NO_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_CATALOGUE_SECONDS = 30
_SIGN_IN = ("auth.json", ".env")
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return f"[{','.join(map(_toml, value))}]" if isinstance(value, list) else tomlkit.item(value).as_string()


def _without_secrets(provider: dict[str, Any], env: dict[str, str]) -> dict[str, Any]:
    """Move a provider's token and headers to `env`, since any user can read a command line."""

    def variable(value: object) -> str:
        name = f"HIPPO_MODEL_SECRET_{len(env)}"
        env[name] = str(value)
        return name

    if token := provider.pop("experimental_bearer_token", None):
        provider.setdefault("env_key", variable(token))
    for header, value in provider.pop("http_headers", {}).items():
        provider.setdefault("env_http_headers", {}).setdefault(header, variable(value))
    return provider


def _carried(table: dict[str, Any], env: dict[str, str]) -> Iterator[str]:
    """Yield the settings from the user's Codex config that choose the model, the provider and the login."""
    yield from (f"{key}={_toml(table[key])}" for key in _CARRIED if key in table)
    name = table.get("model_provider")
    if provider := table.get("model_providers", {}).get(name):
        yield f"model_providers={_toml({name: _without_secrets(provider, env)})}"


def _needs_keyring(table: dict[str, Any], home: Path) -> bool:
    """Return whether Codex would sign in with what it keeps in the keyring."""
    if table.get(_STORE) not in ("keyring", "auto"):
        return False
    provider = table.get("model_providers", {}).get(table.get("model_provider"))
    if os.environ.get("CODEX_API_KEY") or (provider and not provider.get("requires_openai_auth")):
        return False
    # Where there is no keyring, `auto` keeps the sign-in in that file.
    return table[_STORE] == "keyring" or not (home / "auth.json").is_file()


def _refuse_instructions(home: Path) -> None:
    """Raise ModelError if Codex would send an instruction file when it runs with this home."""
    for file in (home / name for name in _INSTRUCTIONS):
        if file.is_file() and files.read_bytes(file).strip():
            raise ModelError(
                f"Codex would send {file} with each prompt, because its sign-in is in the keyring;"
                f' set {_STORE} = "file" in its config.toml and run `codex login`, or choose another model'
            )


class CodexModel(Model):
    """Runs `codex exec`."""

    # Codex sends any skill that the prompt names after a $, and no setting stops that.
    mention = re.compile(r"\$(?=[\w-])")

    def __init__(self, model: str) -> None:
        chosen = ["--model", model] if model else []
        super().__init__(["codex", "exec", *_OPTIONS, *chosen], "model")

    @cached_property
    def _catalogue(self) -> str | None:
        """Return Codex's list of models, as JSON, with the tools off.

        No setting takes away `apply_patch` or the JavaScript tool, as Codex reads those from this list. A Codex
        that cannot print the list is left with its read-only sandbox, which refuses a patch.
        """
        with suppress(OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
            listed = subprocess.run(
                [files.require_program("codex"), "debug", "models"],
                cwd=Path.home(),
                env={**os.environ, ROLE_VARIABLE: "catalogue"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_CATALOGUE_SECONDS,
                check=True,
            )
            return json.dumps({"models": [each | _NO_TOOLS for each in json.loads(listed.stdout)["models"]]})
        return None

    @contextmanager
    def prepare(self, folder: Path) -> Iterator[Launch]:
        own, home = agents.get_agent("codex").home(), folder / "codex"
        table = config.read_table(own / "config.toml", str(own / "config.toml"))
        table |= table.get("profiles", {}).get(table.get("profile"), {})
        if needs_keyring := _needs_keyring(table, own):
            _refuse_instructions(own)
        elif table.get(_STORE) == "auto":
            # Otherwise a renewed token could go to the keyring, under the temporary home's path.
            table[_STORE] = "file"
        env: dict[str, str] = {}
        settings = [
            *_SETTINGS,
            *(f"features.{name}=false" for name in _FEATURES_OFF),
            *_carried(table, env),
            f"model_instructions_file={_toml(str(folder / PERSONA_FILE))}",
        ]
        if self._catalogue:
            files.write_text(folder / "models.json", self._catalogue)
            settings.append(f"model_catalog_json={_toml(str(folder / 'models.json'))}")
        arguments = [*self.command[1:], *(part for each in settings for part in ("-c", each)), "-"]
        if needs_keyring:
            # The keyring files a sign-in under the path of Codex's home, so another home would be signed out.
            yield Launch(arguments, env, reads_persona=True)
            return
        # No setting keeps Codex from sending the AGENTS.md of its home.
        home.mkdir()
        with lend_sign_in(own, home, _SIGN_IN):
            yield Launch(arguments, {**env, "CODEX_HOME": str(home)}, reads_persona=True)
