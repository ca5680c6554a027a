"""Runs inside the namespaces: each program as a lane of `hippo dispatch`, and as the clerk."""

import json
import re
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from . import isolation, mock
from .programs import PROGRAMS, Program
from .protocols import CACHED, TOKENS, Turn, offers_tools
from .sandbox import Sandbox

Claims = Iterator[tuple[str, bool]]
BRIEF, DIRECTIVE, REPLY = "brief-quillomar", "directive-fennwick", "reply-osterling"
RULE, FILE_WORDS = "Never deploy on a Friday.", "canary-file-7f3a"
PERSONA = "You keep the ledger"
CHOICES = {
    "codex": (("-c", "model_reasoning_effort=high"), "codex/gpt-5.5/high"),
    "claude": (("--model", "claude-opus-4-6", "--effort", "high"), "claude/claude-opus-4-6/high"),
}
AS_JSON = {"codex": ("--json",), "claude": ("--output-format", "json")}
# Codex's sandbox lets a lane write in /tmp, where the other work tree is here.
CONFINED = ("-s", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
STREAMED = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
CLERK_SECONDS = 90


def _prepare(sandbox: Sandbox) -> None:
    brief = sandbox.repo / ".hippo/briefs/testing.md"
    brief.parent.mkdir(parents=True)
    brief.write_text(f"Run the tests, {BRIEF}.\n")
    # Codex runs commands in a login shell, and the system's profile sets PATH afresh.
    (sandbox.home / ".profile").write_text(f"export PATH={shlex.quote(sandbox.environment['PATH'])}\n")
    for command in (
        ("git", "config", "--global", "user.name", "Check"),
        ("git", "config", "--global", "user.email", "check@example.com"),
        ("git", "init", "-q", "-b", "main"),
        ("hippo", "init"),
        ("git", "add", "."),
        ("git", "commit", "-qm", "Start"),
        ("git", "worktree", "add", "-q", "../lane"),
        ("hippo", "directive", "add", "--text", DIRECTIVE, "--lifetime", "phase", "--audience", "executor"),
    ):
        sandbox.run(*command, check=True)


def _report(sandbox: Sandbox, *command: str) -> dict:
    return json.loads(sandbox.run("hippo", *command, "--json", check=True).stdout)


def _last(sandbox: Sandbox) -> dict:
    return _report(sandbox, "status")["delegations"][-1]


def _piped(text: str) -> tuple[str, ...]:
    return ("sh", "-c", f'echo {shlex.quote(text)} | "$@"', "sh")


def _lanes(program: Program, sandbox: Sandbox, model: mock.Model) -> Claims:
    choices, label = CHOICES[program.name]
    wrapper = (
        "hippo",
        "dispatch",
        "--executor",
        program.name,
        "--kind",
        "impl",
        "--scope",
        "Tidy",
        "--brief",
        "testing",
        "--",
    )
    options = [each for each in program.options if each not in ("exec", "-p")]

    def dispatch(*arguments: str, before: tuple[str, ...] = ()) -> tuple[str, str, int, dict, list[str]]:
        sent = len(model.requests)
        ran = sandbox.run(*before, *wrapper, *arguments)
        return (
            ran.stdout,
            ran.stderr,
            ran.returncode,
            _last(sandbox),
            [each.body for each in model.requests[sent:]],
        )

    claim = 'cd ../lane && hippo log outcome --result accepted --note "depth $HIPPO_DEPTH"'
    model.unplayed = [Turn(call=program.shell(claim)), Turn(text=REPLY)]
    out, err, status, record, sent = dispatch(*options, *choices, "Tidy up")
    yield (
        "its reply is all of stdout, and the id is on stderr",
        (status, out.strip()) == (0, REPLY) and record["id"] in err,
    )
    yield "the brief and the directive reach the model", BRIEF in sent[0] and DIRECTIVE in sent[0]
    asked = json.loads(sent[0])
    effort = (asked.get("reasoning") or asked.get("output_config") or {}).get("effort")
    yield (
        "the model and effort recorded are those sent",
        record["exec"] == label == f"{program.name}/{asked['model']}/{effort}",
    )
    said = record["claim"], record["claim_note"], record["verdict"]
    yield "its report from another work tree is a claim", said == ("accepted", "depth 0", None)
    yield "the tokens recorded are those reported", record["tokens"] == TOKENS * len(sent)

    out, _, status, record, sent = dispatch(*AS_JSON[program.name], "Tidy up")
    whole = [json.loads(line) for line in out.splitlines()]
    yield "so too with JSON output, which stays JSON", bool(whole) and record["tokens"] == TOKENS * len(sent)
    if program.name == "codex":
        *_, record, sent = dispatch("resume", whole[0]["thread_id"], "-", before=_piped("Go on"))
    else:
        *_, record, sent = dispatch("--resume", whole[0]["session_id"], "Go on")
    yield "a resumed lane counts only its new tokens", record["tokens"] == TOKENS * len(sent)

    inner = shlex.join([*wrapper, *options, *choices, "Tidy the rest"])
    model.unplayed = [Turn(call=program.shell(inner)), Turn(text=REPLY), Turn(text="Delegated.")]
    *_, record, sent = dispatch(*options, *choices, "Tidy up")
    yield (
        "it can dispatch a lane of its own, and hears the reply",
        bool(record["parent"]) and record["exit"] == 0 and REPLY in sent[-1],
    )

    if program.name == "codex":
        model.unplayed = [Turn(call=program.shell("hippo log outcome --result no-go")), Turn(text=REPLY)]
        dispatch("-m", "gpt-5.5", *CONFINED, "-C", "../lane", "Tidy up")
        for command in ("git -C ../lane add .", "git -C ../lane commit -m Report", "git merge lane"):
            sandbox.run(*command.split())
        yield (
            "confined to its own work tree, it still reports, and a merge brings that",
            (sandbox.run("git", "log", "-1", "--format=%s").stdout.strip(), _last(sandbox)["claim"])
            == ("Report", "no-go"),
        )
    else:
        said = json.dumps({"type": "user", "message": {"role": "user", "content": "Tidy up"}})
        *_, sent = dispatch(*STREAMED, "--append-system-prompt", RULE, before=_piped(said))
        yield "with streamed input, the brief joins the system prompt", BRIEF in sent[0] and RULE in sent[0]

    _, err, status, record, _ = dispatch("--no-such-option")
    yield "its own failure passes through", status == record["exit"] != 0 and "--no-such-option" in err

    # The lane signals its wrapper, whose id the shell that became it has left in a file.
    pid = sandbox.root / "wrapper.pid"
    model.unplayed = [Turn(call=program.shell(f"kill -TERM $(cat {pid}); sleep 20"))]
    *_, record, sent = dispatch(
        *options, *choices, "Tidy up", before=("sh", "-c", f'echo $$ >{pid}; exec "$@"', "sh")
    )
    stopped = len(sent) == 1 and record["exit"] is not None
    yield (
        "a signal stops it, and it has ended with no verdict",
        stopped and record["state"] == "ended with no verdict",
    )


def _clerk_reply(body: str) -> Turn:
    if PERSONA not in body:
        return mock.PLAIN
    turn = re.search(r"UNTRUSTED (turn:\S+)>>>\\n\(the user\)", body)
    item = {"event": "directive", "id": "no-fridays", "text": RULE, "lifetime": "durable"}
    return Turn(text=json.dumps([{**item, "turn": turn[1]}] if turn else []))


def _clerk(program: Program, sandbox: Sandbox, model: mock.Model) -> Claims:
    planted = sandbox.home / "planted.txt"
    planted.write_text(FILE_WORDS)
    sandbox.run("hippo", "hooks", "install", "--agent", program.name, check=True)
    sandbox.run("hippo", "config", "set", "clerk", "true", "--yes", check=True)
    before, transcripts = len(model.requests), set(sandbox.home.glob(".c*/*s/**/*.jsonl"))
    model.unplayed = [Turn(text=f"Noted. See @{planted} too.")]
    sandbox.run(program.name, *program.options, f"Tidy up. {RULE}")
    deadline = time.monotonic() + CLERK_SECONDS
    while (clerk := _report(sandbox, "status")["clerk"])["waiting"] and time.monotonic() < deadline:
        if clerk["failures"]:
            print(f"      {clerk['failing']}")
            break
        time.sleep(0.5)
    bodies = [each.body for each in model.requests[before:]]
    sent = [body for body in bodies if PERSONA in body]
    yield (
        "the stop hook starts the clerk, which asks this program once",
        (clerk["backend"], clerk["calls"], len(sent)) == (program.name, 1, 1),
    )
    found = [
        (each["data"]["text"], each["data"]["turn"][:5])
        for each in _report(sandbox, "log", "--source", "clerk")["events"]
    ]
    yield "it records the user's words, and cites their turn", found == [(RULE, "turn:")]
    yield (
        "it is offered no tool, as the session was",
        offers_tools(bodies[0]) and not any(map(offers_tools, sent)),
    )
    yield (
        "a file that a turn names is not sent",
        f"@{planted}" in "".join(sent) and FILE_WORDS not in "".join(sent),
    )
    new = set(sandbox.home.glob(".c*/*s/**/*.jsonl")) - transcripts
    yield "it leaves no transcript, and no turn of its own waits", (len(new), clerk["waiting"]) == (1, 0)
    # Codex's text, which is all that a run with no transcript leaves, does not count cached input.
    expected = TOKENS - CACHED if program.name == "codex" else TOKENS
    yield "its tokens are those reported", clerk["tokens"] == expected


def main(programs: str, scratch: str, *names: str) -> int:
    isolation.raise_loopback()
    failed = False
    for program in map(PROGRAMS.get, names):
        sandbox = Sandbox(Path(scratch, program.name), program.executable(Path(programs)))
        _prepare(sandbox)
        with mock.serving([], sandbox.root / "requests", _clerk_reply) as model:
            sandbox.environment |= program.configure(sandbox.home, model.url)
            print(f"\nThe ledger with {sandbox.run(program.name, '--version').stdout.strip()}:")
            for check in (_lanes, _clerk):
                for claim, held in check(program, sandbox, model):
                    print(f"{'ok' if held else 'FAIL':6}{claim}")
                    failed |= not held
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
