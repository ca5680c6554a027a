"""Runs inside the namespaces: checks one agent at a time, and prints a row for each."""

import sys
from pathlib import Path

from . import checks, isolation, mcp_tools, project
from .programs import PROGRAMS
from .sandbox import Sandbox

VERDICTS = {True: "ok", False: "FAIL", None: "-"}
SUITES = {"hooks": checks, "mcp": mcp_tools, "project": project}


def _row(agent: str, cells: list[str], version: str) -> None:
    print(f"{agent:10}{''.join(f'{cell:9}' for cell in cells)}{version}")


def main(programs: str, scratch: str, kind: str, *names: str) -> int:
    isolation.raise_loopback()
    suite = SUITES[kind]
    _row("agent", list(suite.COLUMNS), "version")
    failed = False
    for name in names:
        program = PROGRAMS[name]
        sandbox = Sandbox(Path(scratch, name), program.executable(Path(programs)))
        version, verdicts = suite.play(program, sandbox)
        _row(name, [VERDICTS[verdicts[column]] for column in suite.COLUMNS], version)
        failed |= False in verdicts.values()
    if failed:
        print("Some checks failed. --keep DIR saves each agent's commands.log and requests/.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
