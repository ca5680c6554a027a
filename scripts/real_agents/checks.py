"""Plays the scenario with one agent, and judges what the model saw and what hippo kept."""

import json
import time
from pathlib import Path

from hippo.sessions.format.record import WAITING_DIR

from . import mock, scenario
from .programs import Program
from .sandbox import Sandbox
from .scenario import NOTE_MARKERS, REASONING_MARKER, REPLY_MARKER

COLUMNS = ("run", *NOTE_MARKERS, "stop", "extras", "record", "recall", "clean")
# Gemini does not wait for its last hook, so a record can appear after the program has gone.
RECORD_SECONDS = 15


def play(program: Program, sandbox: Sandbox) -> tuple[str, dict[str, bool | None]]:
    """Returns the program's version, and each column's verdict: None where it does not apply."""
    scenario.prepare(sandbox)
    with mock.serving(scenario.script(program, sandbox.repo), sandbox.root / "requests") as model:
        sandbox.environment |= program.configure(sandbox.home, model.url)
        version = program.version(sandbox)
        sandbox.run("hippo", "hooks", "install", "--agent", program.name)
        verdicts = run_scenario(program, sandbox, model)
    return version, {**verdicts, **_recalled(program, sandbox)}


def run_scenario(program: Program, sandbox: Sandbox, model: mock.Model) -> dict[str, bool | None]:
    """Runs the program against the model's script, and judges the run and what the hooks did in it."""
    status = sandbox.run(program.name, *program.options, scenario.PROMPT).returncode
    recorded = _await_file(sandbox.repo / ".git" / WAITING_DIR)
    if program.next_turn:
        sandbox.run(program.name, *program.next_turn)
    failed = any(scenario.ERROR in request.body for request in model.requests)
    undone = (sandbox.repo / scenario.SOURCE).read_text() == scenario.source(scenario.BUGGY_LINES)
    return {
        "run": status == 0 and not model.unplayed and failed and undone,
        **_delivered(program, model.requests),
        "record": recorded,
    }


def _await_file(folder: Path) -> bool:
    deadline = time.monotonic() + RECORD_SECONDS
    while not any(path.is_file() for path in folder.rglob("*")):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def _without_answer(body: str) -> tuple[str, str]:
    """Splits a request into everything but hippo_ask's result, and that result."""
    answers = []

    def sift(node: dict) -> dict | None:
        if scenario.ASK.id not in (node.get("tool_use_id"), node.get("tool_call_id")):
            return node
        answers.append(node)
        return None

    return json.dumps(json.loads(body, object_hook=sift)), json.dumps(answers)


def _delivered(program: Program, requests: list[mock.Request]) -> dict[str, bool | None]:
    everything = "".join(request.body for request in requests)
    # hippo_ask and the stop hook quote notes too, and must not stand in for a hook that said nothing.
    split = [_without_answer(request.body) for request in requests if not request.after_script]
    injected, answer = "".join(rest for rest, _ in split), "".join(result for _, result in split)
    extras = None
    if program.has_skill:
        extras = r"\n- hippo: " in everything
    elif program.has_ask:
        extras = any(marker in answer for marker in NOTE_MARKERS.values())
    return {
        **{name: marker in injected for name, marker in NOTE_MARKERS.items()},
        "stop": "undoes the fix" in everything,
        "extras": extras,
    }


def _recalled(program: Program, sandbox: Sandbox) -> dict[str, bool]:
    def hits(word: str) -> list[dict] | None:
        result = sandbox.run("hippo", "recall", word, "--in", "sessions", "--json")
        return None if result.returncode else json.loads(result.stdout)["hits"]

    ingested = sandbox.run("hippo", "ingest").returncode == 0
    replies = [hit for hit in hits(REPLY_MARKER) or [] if REPLY_MARKER in hit["text"]]
    leaks = [hits(marker) for marker in (REASONING_MARKER, *NOTE_MARKERS.values())]
    return {
        "recall": ingested and any(hit["agent"] == program.name for hit in replies),
        # An index without the run in it would be clean for the wrong reason.
        "clean": bool(replies) and all(found == [] for found in leaks),
    }
