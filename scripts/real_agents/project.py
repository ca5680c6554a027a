"""Plays the scenario in a fresh clone with an empty home, so that only the repository's settings can act."""

import subprocess

from . import checks, mcp_tools, mock, scenario
from .programs import Program
from .protocols import Call, Turn
from .sandbox import Sandbox
from .scenario import NOTE_MARKERS

COLUMNS = ("run", *NOTE_MARKERS, "stop", "record", "mcp", "once", "silent")


def _clone_with_settings(program: Program, sandbox: Sandbox) -> None:
    """Commits the project's settings as a teammate would, and leaves only a clone and an empty home."""
    scenario.prepare(sandbox)
    commands = [("hippo", "hooks", "install", "--agent", program.name, "--project", "--agents-md")]
    if program.is_mcp_client:
        commands.append(("hippo", "mcp", "install", "--client", program.name, "--project"))
    for command in (*commands, ("git", "add", "."), ("git", "commit", "-qm", "Set up the agents")):
        sandbox.run(*command, check=True)
    origin = sandbox.repo.rename(sandbox.root / "origin")
    sandbox.home.rename(sandbox.root / "teammate-home")
    sandbox.home.mkdir()
    sandbox.repo.mkdir()
    sandbox.run("git", "clone", "-q", str(origin), ".", check=True)


def _ask(
    program: Program, sandbox: Sandbox, model: mock.Model, calls: list[Call]
) -> tuple[subprocess.CompletedProcess[str], str]:
    """Runs a new session that makes these calls, and returns its result and its longest request."""
    earlier = len(model.requests)
    model.unplayed = [*(Turn(call=call) for call in calls), Turn(text="Done.")]
    result = sandbox.run(program.name, *program.options, scenario.PROMPT)
    return result, max((request.body for request in model.requests[earlier:]), key=len, default="")


def play(program: Program, sandbox: Sandbox) -> tuple[str, dict[str, bool | None]]:
    """Returns the program's version, and each column's verdict: None where it does not apply."""
    _clone_with_settings(program, sandbox)
    script = scenario.script(program, sandbox.repo, may_ask=False)
    with mock.serving(script, sandbox.root / "requests") as model:
        sandbox.environment |= program.configure(sandbox.home, model.url)
        version = program.version(sandbox)
        verdicts = checks.run_scenario(program, sandbox, model)
        sandbox.run("git", "checkout", "--", scenario.SOURCE, check=True)

        sandbox.run("hippo", "hooks", "install", "--agent", program.name, check=True)
        # Copilot runs these too.
        sandbox.run("hippo", "hooks", "install", "--agent", "claude", "--project", check=True)
        # Codex does not wait for a server that is not required.
        search = [program.shell("sleep 5"), program.mcp_search] if program.mcp_search else []
        _, with_both = _ask(program, sandbox, model, search)
        sandbox.run("hippo", "hooks", "uninstall", "--agent", program.name, check=True)

        sandbox.remove_hippo()
        result, without_hippo = _ask(program, sandbox, model, [])
    return version, {
        **{column: verdicts[column] for column in COLUMNS if column in verdicts},
        "mcp": mcp_tools.offered_tools(model.requests) == mcp_tools.TOOLS if program.is_mcp_client else None,
        # One block at the start, and one at the prompt.
        "once": with_both.count("[hippo memory]") == 2 and with_both.count(NOTE_MARKERS["start"]) == 1,
        # The client may still report that the MCP server did not start.
        "silent": result.returncode == 0
        and not model.unplayed
        and "hippo" not in result.stdout + result.stderr
        and "[hippo memory]" not in without_hippo,
    }
