"""Installs the programs, then hands over to the part that runs without a network."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import isolation
from .model_programs import MODEL_PROGRAMS
from .programs import PROGRAMS

# The programs that each kind of check can run.
ABLE = {
    "hooks": list(PROGRAMS),
    "canary": list(MODEL_PROGRAMS),
    "ledger": ["codex", "claude"],
    "mcp": [name for name, program in PROGRAMS.items() if program.is_mcp_client],
    "project": [name for name in PROGRAMS if name != "dsh"],
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="check-agents", description="Check hippo with the real agents.")
    option = parser.add_argument
    option("--programs", type=Path, metavar="DIR", help="install there, and reuse what is already there")
    option(
        "--agent",
        action="append",
        choices=PROGRAMS | MODEL_PROGRAMS,
        help="check only this one; may be repeated",
    )
    option("--keep", type=Path, metavar="DIR", help="keep the homes, output and request bodies there")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--canary", action="store_true", help="check instead that dreaming keeps each model program bare")
    instead("--mcp", action="store_true", help="check instead that each lists and calls the MCP tools")
    instead("--project", action="store_true", help="check instead the settings that a clone brings")
    instead("--ledger", action="store_true", help="check instead `hippo dispatch` and the clerk")
    options = parser.parse_args()
    kind = next((kind for kind in ABLE if getattr(options, kind, False)), "hooks")
    able = ABLE[kind]
    names = list(dict.fromkeys(options.agent or able))
    if not set(names) <= set(able):
        parser.error(f"--{kind} runs only {', '.join(able)}")

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        programs = (options.programs or Path(temporary, "programs")).resolve()
        scratch = Path(temporary).resolve()
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(prefix=time.strftime("%H%M%S-"), dir=options.keep)).resolve()
            print(f"Keeping this run in {scratch}", flush=True)
        for name in names:
            if name in PROGRAMS:
                PROGRAMS[name].install(programs)
        if "ollama" in names and not (ollama := MODEL_PROGRAMS["ollama"].executable(programs)).exists():
            if options.agent:
                parser.error(f"put Ollama's program, or a link to it, at {ollama}")
            print(f"Leaving out ollama, since there is no {ollama}", flush=True)
            names.remove("ollama")
        if options.canary:
            return isolation.run("real_agents.canary", programs, scratch, *names)
        if options.ledger:
            return isolation.run("real_agents.ledger", programs, scratch, *names)
        return isolation.run("real_agents.table", programs, scratch, kind, *names)


try:
    sys.exit(main())
except (OSError, subprocess.CalledProcessError) as error:
    sys.exit(f"error: {error}")
