"""How each agent program is installed, pointed at the mock, started and made to use its tools."""

import json
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from .protocols import Call
from .sandbox import Sandbox


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Program(ABC):
    name: str
    package: str
    # The prompt follows these.
    options: tuple[str, ...]
    has_skill = False
    has_ask = False
    is_mcp_client = True
    # For a program that exits at the end of a turn, before the model can be shown what the stop hook said.
    next_turn: tuple[str, ...] = ()
    # These go before `options`, to let the model call hippo's MCP tools.
    mcp_options: tuple[str, ...] = ()
    mcp_prefix = "mcp__hippo__"
    # For a program that shows the model an MCP tool only once the model has searched for it.
    mcp_search: Call | None = None

    def executable(self, folder: Path) -> Path:
        return folder / "node_modules/.bin" / self.name

    def install(self, folder: Path) -> None:
        if not self.executable(folder).exists():
            print(f"Installing {self.package} ...", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            for command in self.installers(folder):
                subprocess.run(command, stdout=sys.stderr, check=True)

    def installers(self, folder: Path) -> list[list[str | Path]]:
        return [["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", self.package]]

    def version(self, sandbox: Sandbox) -> str:
        return sandbox.run(self.name, "--version").stdout.strip().partition("\n")[0]

    def mcp_call(self, tool: str, arguments: dict[str, object]) -> Call:
        return Call(self.mcp_prefix + tool, arguments)

    @abstractmethod
    def configure(self, home: Path, url: str) -> dict[str, str]:
        """Writes the settings that select the mock, and returns the variables that go with them."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        """The calls that replace whole lines, with a read first where the program insists on one."""


class Claude(Program):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    options = ("--allowedTools", "Bash,Edit,Read", "-p")
    mcp_options = ("--allowedTools", "mcp__hippo")
    mcp_search = Call("ToolSearch", {"query": "hippo", "max_results": 50})
    has_skill = True

    def configure(self, home: Path, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        file = {"file_path": str(path)}
        return [Call("Read", file), Call("Edit", {**file, "old_string": old, "new_string": new})]


class Codex(Program):
    name = "codex"
    package = "@openai/codex"
    # Codex silently skips hooks that nobody has approved. This model calls its tools directly, where
    # the default ones wrap them in JavaScript.
    options = (
        "exec",
        "--dangerously-bypass-hook-trust",
        "--dangerously-bypass-approvals-and-sandbox",
        "--model=gpt-5.5",
    )
    mcp_search = Call("tool_search", {"query": "hippo", "limit": 50})
    has_skill = True

    def configure(self, home: Path, url: str) -> dict[str, str]:
        settings = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "[analytics]",
            "enabled = false",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{url}/v1"',
            'env_key = "MOCK_KEY"',
            'wire_api = "responses"',
            f'[projects."{home.with_name("shop")}"]',
            'trust_level = "trusted"',
        ]
        _write(home / ".codex/config.toml", "\n".join(settings) + "\n")
        return {"MOCK_KEY": "dummy"}

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def mcp_call(self, tool: str, arguments: dict[str, object]) -> Call:
        return Call(tool, arguments, namespace="mcp__hippo")

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        lines = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
        patch = ["*** Begin Patch", f"*** Update File: {path.name}", "@@", *lines, "*** End Patch"]
        return [Call("apply_patch", "\n".join(patch) + "\n")]


class OpenCode(Program):
    name = "opencode"
    package = "opencode-ai"
    options = ("run",)
    next_turn = ("run", "--continue", "Go on")
    mcp_prefix = "hippo_"
    has_ask = True

    def configure(self, home: Path, url: str) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"mock-1": {"reasoning": True, "limit": {"context": 100_000, "output": 4000}}},
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": "mock/mock-1",
            "permission": {"*": "allow"},
            "provider": {"mock": provider},
        }
        _write(home / ".config/opencode/opencode.json", json.dumps(settings))
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        file = {"filePath": str(path)}
        return [Call("read", file), Call("edit", {**file, "oldString": old, "newString": new})]


class Dsh(Program):
    name = "dsh"
    package = "deepseek-harness-runtime-bin"
    options = ("--profile", "headless")
    has_ask = True

    def executable(self, folder: Path) -> Path:
        return folder / "dsh/bin/dsh"

    def installers(self, folder: Path) -> list[list[str | Path]]:
        return [
            [sys.executable, "-m", "venv", folder / "dsh"],
            [folder / "dsh/bin/pip", "install", "-q", "--disable-pip-version-check", "--pre", self.package],
        ]

    def configure(self, home: Path, url: str) -> dict[str, str]:
        return {
            "DSH_HOME": str(home / ".dsh"),
            "DEEPSEEK_BASE_URL": url,
            "DEEPSEEK_API_KEY": "dummy",
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": "danger-full-access",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        file = {"file_path": str(path)}
        return [Call("read", file), Call("edit", {**file, "old_string": old, "new_string": new})]


class Gemini(Program):
    name = "gemini"
    package = "@google/gemini-cli"
    options = ("--model=gemini-2.5-pro", "--yolo", "-p")
    mcp_prefix = "mcp_hippo_"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        _write(home / ".gemini/settings.json", json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        change = {"instruction": "Shorten it", "old_string": old, "new_string": new}
        return [Call("replace", {"file_path": str(path), **change})]


class Copilot(Program):
    name = "copilot"
    package = "@github/copilot"
    options = ("-p",)
    is_mcp_client = False

    def configure(self, home: Path, url: str) -> dict[str, str]:
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock-1",
            "COPILOT_OFFLINE": "true",
            # This also trusts the folder.
            "COPILOT_ALLOW_ALL": "true",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def edit(self, path: Path, old: str, new: str) -> list[Call]:
        return [Call("edit", {"path": str(path), "old_str": old, "new_str": new})]


PROGRAMS = {program.name: program for program in (Claude(), Codex(), OpenCode(), Dsh(), Gemini(), Copilot())}
