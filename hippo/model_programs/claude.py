"""Runs Claude Code as a bare model, with no tools, hooks, MCP servers, instruction files or transcript."""

from hippo.model import Model

_COMMAND = (
    *("claude", "-p", "--tools", "", "--setting-sources", "", "--strict-mcp-config"),
    *("--no-session-persistence", "--disable-slash-commands", "--system-prompt-file", "{system_prompt_file}"),
    *("--output-format", "json"),
)


class ClaudeModel(Model):
    """Runs `claude -p`, whose JSON output also says what the call cost."""

    def __init__(self, model: str) -> None:
        super().__init__([*_COMMAND, "--model", model] if model else _COMMAND, "model")
