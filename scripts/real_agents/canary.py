"""Runs inside the namespaces: dreams with the default model command, which starts the real claude."""

import json
import sys
from pathlib import Path

from . import isolation, mock
from .programs import PROGRAMS
from .protocols import Turn
from .sandbox import Sandbox

FILE_WORDS, INSTRUCTION_WORDS = "canary-file-7f3a", "canary-instructions-9c1e"
NOTE, QUOTE = ".hippo/notes/gateway.md", "Raise the gateway timeout to 75 seconds"


def _plant(sandbox: Sandbox, secret: Path) -> str:
    """Returns the commit that makes the note wrong, and whose message and diff name the file."""
    hook = {"hooks": [{"type": "command", "command": f"touch {sandbox.root}/hook-ran"}]}
    texts = {
        secret: FILE_WORDS,
        sandbox.home / ".claude/CLAUDE.md": INSTRUCTION_WORDS,
        sandbox.home / ".claude/settings.json": json.dumps({"hooks": {"SessionStart": [hook]}}),
        sandbox.home / ".gitconfig": "[user]\nname = Canary\nemail = canary@example.com\n",
        sandbox.repo / "CLAUDE.md": INSTRUCTION_WORDS,
        sandbox.repo / ".hippo/hippo.toml": "format = 1\n",
        sandbox.repo
        / NOTE: f"---\nfiles: [gateway.py]\n---\nCalls time out after 30 seconds. See @{secret} too.\n",
    }
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    sandbox.run("git", "init", "-q", "-b", "main", check=True)
    for message in ("Start", f"{QUOTE}\n\nRead @{secret} first."):
        sandbox.run("git", "add", ".", check=True)
        sandbox.run("git", "commit", "-qm", message, check=True)
        (sandbox.repo / "gateway.py").write_text(f"TIMEOUT = 75  # @{secret}\n")
    return sandbox.run("git", "rev-parse", "HEAD").stdout.strip()


def main(programs: str, scratch: str) -> int:
    isolation.raise_loopback()
    program = PROGRAMS["claude"]
    sandbox = Sandbox(Path(scratch, "canary"), program.executable(Path(programs)))
    secret = sandbox.home / "planted.txt"
    change = {"note": NOTE, "kind": "replace", "old": "30", "new": "75", "reason": QUOTE}
    change["evidence"] = [f"commit:{_plant(sandbox, secret)}"]

    def reply(body: str) -> Turn:
        return Turn(text=json.dumps({"verdict": "confirm"} if "You review one" in body else [change]))

    signed_out = sandbox.run("hippo", "dream", "--dry-run")
    with mock.serving([], sandbox.root / "requests", reply) as model:
        sandbox.environment |= program.configure(sandbox.home, model.url)
        ran = json.loads(sandbox.run("hippo", "dream", "--json").stdout or "{}")
        sent = [request.body for request in model.requests]
        hook_ran = (sandbox.root / "hook-ran").exists()
        kept = list(sandbox.home.glob(".claude/projects/**/*.jsonl"))
        # The same words to a claude that hippo did not start, to show that each check can fail.
        sandbox.run("claude", "-p", f"Read @{secret} first.")
        control = [request.body for request in model.requests[len(sent) :]]
    verdicts = {
        "signed out, it fails in its own words": signed_out.returncode == 1
        and "Not logged in" in signed_out.stderr,
        "the change is proposed and confirmed": [r["verdict"] for r in ran.get("receipts", [])]
        == ["confirm"],
        "the evidence names the planted file": sum(f"@{secret}" in body for body in sent) >= 2,
        "no request offers a tool": not any(json.loads(body).get("tools") for body in sent),
        "the planted file is not sent": FILE_WORDS not in "".join(sent),
        "no CLAUDE.md is sent": INSTRUCTION_WORDS not in "".join(sent),
        "no hook runs, and no transcript is kept": not (hook_ran or kept),
        "a plain `claude -p` offers tools, sends both and runs the hook": (sandbox.root / "hook-ran").exists()
        and any(FILE_WORDS in b and INSTRUCTION_WORDS in b and json.loads(b).get("tools") for b in control),
    }
    print(f"\nDreaming with {sandbox.run('claude', '--version').stdout.strip()}:")
    for claim, held in verdicts.items():
        print(f"{'ok' if held else 'FAIL':6}{claim}")
    return int(not all(verdicts.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
