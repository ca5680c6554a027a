"""Has one agent start `hippo mcp` from its own settings, and call its tools."""

import json
import re
from pathlib import Path

from . import mock
from .programs import Program
from .protocols import Turn
from .sandbox import Sandbox

COLUMNS = ("run", "list", "remember", "recall", "env", "remove")
TOOLS = {
    f"hippo_{name}"
    for names in (
        "recall assemble drill remember outcome context learn resolve share predict_baserate",
        "status conflicts peers why where ask day check",
    )
    for name in names.split()
}
# Nonsense words, so that finding one shows where it came from.
PLANTED, TEAM, PERSONAL = "quorvantle", "brindlesnap", "mopwhistle"


def _prepare(sandbox: Sandbox) -> None:
    for command in (
        ("git", "config", "--global", "user.name", "Check"),
        ("git", "config", "--global", "user.email", "check@example.com"),
        ("git", "init", "-q", "-b", "main"),
        ("hippo", "init"),
        # Long enough to keep the marker out of the file's name, which Gemini lists for the model.
        ("hippo", "remember", f"Releases ship on Tuesdays, once support has signed off ({PLANTED})."),
        ("hippo", "commit"),
    ):
        sandbox.run(*command, check=True)


def _script(program: Program) -> list[Turn]:
    calls = [
        *([program.mcp_search] if program.mcp_search else []),
        program.mcp_call("hippo_remember", {"text": f"Refunds must be idempotent ({TEAM})."}),
        program.mcp_call("hippo_remember", {"text": f"I like short answers ({PERSONAL}).", "personal": True}),
        program.mcp_call("hippo_recall", {"query": "When do releases ship?"}),
    ]
    return [*(Turn(call=call) for call in calls), Turn(text="Done.")]


def offered_tools(requests: list[mock.Request]) -> set[str]:
    """The tools whose schemas reached the model. A description or a call may name one that did not."""
    names = set()

    def sift(node: dict) -> dict:
        if node.keys() & {"input_schema", "parameters", "parametersJsonSchema"}:
            names.update(re.findall(r"hippo_(?!_|hippo_)\w+", str(node.get("name"))))
        return node

    for request in requests:
        json.loads(request.body, object_hook=sift)
    return names


def _has_note(folder: Path, word: str) -> bool:
    return any(word in path.read_text() for path in folder.rglob("*.md"))


def play(program: Program, sandbox: Sandbox) -> tuple[str, dict[str, bool | None]]:
    """Returns the program's version, and each column's verdict."""
    _prepare(sandbox)
    store = sandbox.root / "store"
    with mock.serving(_script(program), sandbox.root / "requests") as model:
        sandbox.environment |= program.configure(sandbox.home, model.url)
        version = program.version(sandbox)
        # Set for this command alone, so that only the entry can have told the server.
        sandbox.run("env", f"HIPPO_HOME={store}", "hippo", "mcp", "install", "--client", program.name)
        status = sandbox.run(program.name, *program.mcp_options, *program.options, "Use your memory")
    # By now the program may have rewritten its settings.
    removal = sandbox.run("hippo", "mcp", "uninstall", "--client", program.name, "--json")
    removed = [
        (hook["state"], hook["changed"]) for hook in json.loads(removal.stdout or "{}").get("hooks", [])
    ]
    seen = [PLANTED in request.body for request in model.requests]
    return version, {
        "run": status.returncode == 0 and not model.unplayed,
        "list": offered_tools(model.requests) == TOOLS,
        "remember": _has_note(sandbox.repo / ".hippo", TEAM),
        "recall": any(seen) and not seen[0],
        "env": _has_note(store, PERSONAL),
        "remove": removed == [("absent", True)],
    }
