"""The story every agent plays: a command fails, then an edit undoes an earlier fix."""

from pathlib import Path

from .programs import Program
from .protocols import Call, Turn
from .sandbox import Sandbox

# Nonsense words, so that finding one shows where it came from. A note's is keyed by what delivers it.
NOTE_MARKERS = {"start": "zorblquat", "prompt": "vexmurrow", "edit": "plimdrask", "failure": "gruntelvik"}
REASONING_MARKER = "snorkwhib"
REPLY_MARKER = "thraxomel"

PROMPT = "Tidy the invoice rounding code"
SOURCE = "split.py"
BUGGY_LINES = "    return total / people"
FIXED_LINES = "    if people == 0:\n        return total\n    return total / people"
ERROR = "ConnectionError: ledger daemon refused handshake"
ASK = Call("hippo_ask", {"question": "When do releases ship?"})

# No note shares a word with what should trigger another. Its marker gets a paragraph of its own, to keep it
# out of the title, which the start hook lists, and the file's name, which Gemini lists.
NOTES = {
    "start": ("Releases ship on Tuesdays, once support has signed off", "--pin"),
    "prompt": ("Invoice rounding code must round half up",),
    "edit": ("Payroll imports this module, so keep its signature", "--file", SOURCE),
    "failure": (f"`{ERROR}` means a stale lock needs removing", "--error"),
}


def source(lines: str) -> str:
    return f"def share(total, people):\n{lines}\n"


def prepare(sandbox: Sandbox) -> None:
    def must(*command: str) -> None:
        sandbox.run(*command, check=True)

    must("git", "config", "--global", "user.name", "Check")
    must("git", "config", "--global", "user.email", "check@example.com")
    must("git", "init", "-q", "-b", "main")
    (sandbox.repo / "verify.sh").write_text(f"echo '{ERROR}' >&2\nexit 1\n")
    history = {"Split bills": BUGGY_LINES, "Fix crash on a bill with nobody on it": FIXED_LINES}
    for subject, lines in history.items():
        (sandbox.repo / SOURCE).write_text(source(lines))
        must("git", "add", ".")
        must("git", "commit", "-qm", subject)
    must("hippo", "init")
    for name, (text, *options) in NOTES.items():
        must("hippo", "remember", f"{text}.\n\n({NOTE_MARKERS[name]})", *options)
    must("hippo", "commit")
    names = sandbox.run("git", "ls-files").stdout + sandbox.run("hippo", "notes").stdout
    assert not any(marker in names for marker in NOTE_MARKERS.values()), f"a marker is in a name:\n{names}"


def script(program: Program, repo: Path, *, may_ask: bool = True) -> list[Turn]:
    calls = program.edit(repo / SOURCE, FIXED_LINES, BUGGY_LINES)
    if may_ask and program.has_ask:
        calls.append(ASK)
    return [
        Turn(reasoning=f"Verify first, {REASONING_MARKER}.", call=program.shell("sh verify.sh")),
        *(Turn(call=call) for call in calls),
        Turn(text=f"I shortened the function, {REPLY_MARKER}."),
    ]
