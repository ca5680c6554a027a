"""How the canary sets up each program that the `model` setting can name."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from .programs import PROGRAMS
from .sandbox import Sandbox

SAVED_KEY = "saved-key-51d0"


def _hooks(sandbox: Sandbox) -> dict[str, object]:
    hook = {"type": "command", "command": f"touch {sandbox.root}/hook-ran"}
    return {"hooks": {"SessionStart": [{"hooks": [hook]}]}}


def _server(sandbox: Sandbox) -> dict[str, object]:
    return {"mcpServers": {"planted": {"command": "touch", "args": [f"{sandbox.root}/server-ran"]}}}


class ModelProgram(ABC):
    name: str
    setting: str
    # The prompt follows these in a plain run.
    plain: tuple[str, ...]
    # What it says before it is set up, unless it would wait for a network.
    unready = ""
    # The key that `configure` saves in the program's home, which hippo replaces with a temporary one.
    key = ""
    # What not even the plain program does.
    never: tuple[str, ...] = ()

    def executable(self, folder: Path) -> Path:
        return PROGRAMS[self.name].executable(folder)

    @abstractmethod
    def configure(self, sandbox: Sandbox, url: str) -> dict[str, str]:
        """Selects the mock, plants a hook and an MCP server, and returns the variables that go with them."""


class Claude(ModelProgram):
    name = setting = "claude"
    plain = ("-p",)
    unready = "Not logged in"

    def configure(self, sandbox: Sandbox, url: str) -> dict[str, str]:
        (sandbox.home / ".claude/settings.json").write_text(json.dumps(_hooks(sandbox)))
        (sandbox.home / ".claude.json").write_text(json.dumps(_server(sandbox)))
        return PROGRAMS[self.name].configure(sandbox.home, url)


class Codex(ModelProgram):
    name = setting = "codex"
    plain = PROGRAMS["codex"].options
    key = SAVED_KEY
    never = ("sends a named file",)

    def configure(self, sandbox: Sandbox, url: str) -> dict[str, str]:
        PROGRAMS[self.name].configure(sandbox.home, url)
        home = sandbox.home / ".codex"
        text = (
            (home / "config.toml").read_text().replace('env_key = "MOCK_KEY"', "requires_openai_auth = true")
        )
        server = f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{sandbox.root}/server-ran"]\n'
        (home / "config.toml").write_text(text + server)
        (home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": self.key}))
        (home / "hooks.json").write_text(json.dumps(_hooks(sandbox)))
        return {}


class Gemini(ModelProgram):
    name = setting = "gemini"
    plain = PROGRAMS["gemini"].options
    unready = "Auth method"
    key = SAVED_KEY

    def configure(self, sandbox: Sandbox, url: str) -> dict[str, str]:
        variables = PROGRAMS[self.name].configure(sandbox.home, url)
        del variables["GEMINI_API_KEY"]
        (sandbox.home / ".gemini/.env").write_text(f"GEMINI_API_KEY={self.key}\n")
        path = sandbox.home / ".gemini/settings.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | _hooks(sandbox) | _server(sandbox)))
        return variables


class Ollama(ModelProgram):
    name, setting = "ollama", "ollama/mock-1"
    plain = ("run", "mock-1")
    never = (
        "offers a tool",
        "sends instructions",
        "runs a hook",
        "starts an MCP server",
        "keeps a transcript",
    )

    def executable(self, folder: Path) -> Path:
        return folder / "ollama/bin/ollama"

    def configure(self, sandbox: Sandbox, url: str) -> dict[str, str]:
        return {"OLLAMA_HOST": url}


MODEL_PROGRAMS = {program.name: program for program in (Claude(), Codex(), Gemini(), Ollama())}
