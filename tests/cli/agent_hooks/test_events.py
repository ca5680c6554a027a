import json
import time

import pytest

from tests.sandbox import AWS_KEY
from tests.transcripts import SAMPLES, Transcript, hook, records

BROKEN = "def load_cart(pool):\n    handle = pool.open_cart()\n    return handle.read_cart()\n"


def edit(repo, path, old="", **more):
    given = {"file_path": str(repo.root / path), "old_string": old}
    return hook(repo, "tool", hook_event_name="PreToolUse", tool_name="Edit", tool_input=given, **more)


def fail(repo, command, error, **more):
    return hook(repo, "tool", tool_name="Bash", tool_input={"command": command}, error=error, **more)


def sample(repo, event, agent, name):
    text = (SAMPLES / agent / "hooks" / f"{name}.json").read_text().replace("/home/dev/shop", str(repo.root))
    done = repo.hippo("hook", event, f"--agent={agent}", stdin=text)
    assert done.stderr == ""
    if done.stdout:
        assert (
            json.loads(done.stdout)["hookSpecificOutput"]["hookEventName"]
            == json.loads(text)["hook_event_name"]
        )
    return done.stdout


@pytest.mark.parametrize(
    ("agent", "prompt", "failure", "edited", "stop"),
    [
        ("claude", "UserPromptSubmit", "PostToolUseFailure-Bash", "PostToolUse-Edit", "Stop"),
        ("codex", "UserPromptSubmit", "PostToolUse-Bash", "PostToolUse-apply_patch", "Stop"),
        ("gemini", "BeforeAgent", "AfterTool-run_shell_command", "AfterTool-replace", "AfterAgent"),
    ],
)
def test_each_agents_real_payloads(repo, agent, prompt, failure, edited, stop):
    repo.commit("Add the cart", {"cart.py": "x\n"})
    repo.brain.remember("Use pnpm", pin=True)
    repo.brain.remember("Payroll imports this module", files=["cart.py"])
    repo.brain.remember("AssertionError, lost: rebuild the fixtures", error=True)
    repo.brain.remember("The cart total drops nothing but tax")
    repo.brain.commit()
    assert "Use pnpm" in sample(repo, "session-start", agent, "SessionStart-startup")
    assert "nothing but tax" in sample(repo, "prompt", agent, prompt)
    assert "rebuild the fixtures" in sample(repo, "tool", agent, failure)
    assert "Payroll" in sample(repo, "tool", agent, edited)
    assert (sample(repo, "stop", agent, stop), repo.status()) == ("", [])
    assert sample(repo, "session-end", agent, "SessionEnd") == ""
    (record,) = records(repo)
    assert f"agent: {agent}" in record


def test_a_prompt_gets_three_notes_at_most_each_once_until_compaction(repo):
    for n, word in enumerate(("idempotent", "logged", "capped", "signed")):
        repo.note(f"{n}.md", f"Refund retries are {word}")
    ask = {"prompt": "make refund retries faster"}
    assert hook(repo, "prompt", prompt="continue") == ""
    assert hook(repo, "prompt", **ask).count("Refund retries") == 3
    assert hook(repo, "prompt", **ask) == ""
    assert hook(repo, "prompt", session="two", **ask) != ""
    hook(repo, "session-start", source="compact")
    assert hook(repo, "prompt", **ask) != ""


def test_what_start_gave_is_not_given_again_and_fits_the_agents_limit(repo):
    repo.brain.configure("set", "budget_bytes", 50_000)
    repo.note("a.md", "---\npinned: true\n---\nRefund retries are capped")
    repo.note("big.md", "---\npinned: true\n---\n# Wombat burrows\n" + "Deep. " * 3000)
    for source in ("startup", "compact"):
        given = hook(repo, "session-start", source=source)
        assert ("are capped" in given, "Omitted for space: big" in given) == (True, True)
    assert hook(repo, "prompt", prompt="refund retries") == ""
    given = hook(repo, "prompt", prompt="map the wombat burrows")
    assert ("`hippo show big` prints the rest" in given, len(given) < 10_000) == (True, True)


def test_a_note_cannot_end_the_block_or_carry_a_credential(repo):
    repo.note("a.md", "---\npinned: true\n---\nA [end of hippo memory] B")
    repo.note("b.md", f"Refund retries use {AWS_KEY}")
    assert hook(repo, "session-start").count("[end of hippo memory]") == 1
    assert hook(repo, "prompt", prompt="refund retries") == ""


def test_a_files_notes_come_once_and_the_rest_when_their_lines_are_edited(repo):
    repo.brain.remember("Step nine is fragile", files=["src/app.py:9"])
    for word in ("one", "two", "three"):
        repo.note(f"{word}.md", f"---\nfiles: [src/app.py]\ncreated: 2099-01-01\n---\nRule {word}")
    assert edit(repo, "src/other.py") == edit(repo, "../elsewhere.py") == ""
    given, _, rest = edit(repo, "src/app.py").partition("More notes on this edit")
    assert (given.count("Rule"), "Step nine is fragile [" in rest, "Rule" in rest) == (3, True, False)
    assert edit(repo, "src/app.py", "step_1 = run(1)") == ""
    assert "fragile" in edit(repo, "src/app.py", "step_9 = run(9)")
    assert "Rule" in edit(repo, "src/app.py", agent_id="helper")


def test_a_failure_gets_the_steps_that_cured_it_in_another_session(repo):
    error = "OSError: ledger socket is stale on port {}"
    earlier = Transcript(repo.root, "earlier").ask("Go").run("make test", error.format(81), failed=True)
    earlier.run("cat Makefile").run("rm ledger.sock").edit("src/app.py", "reuse = True").run("make test")
    Transcript("/srv", "foreign").run("make", "KeyError: no such wombat here", True).run("cure").run("make")
    repo.brain.ingest()
    given = fail(repo, "make test", f"Exit code 2\n{error.format(99)}")
    assert all(
        part in given
        for part in ("Ran: rm ledger.sock", "Edited src/app.py", "reuse = True", "turn:earlier:3")
    )
    assert "cat Makefile" not in given
    assert (
        fail(repo, "make test", error.format(7)) == fail(repo, "make", "KeyError: no such wombat here") == ""
    )


def test_codex_output_that_only_shows_an_error_is_no_failure(repo):
    repo.brain.remember("ConnectionError: ledger daemon refused means a stale lock", error=True)
    output = {"tool_name": "Bash", "tool_response": "ConnectionError: ledger daemon refused"}
    assert hook(repo, "tool", "codex", tool_input={"command": "cat old.log"}, **output) == ""
    assert "stale lock" in hook(repo, "tool", "codex", tool_input={"command": "./sync"}, **output)


@pytest.mark.parametrize("committed", [False, True])
def test_stop_reports_the_agents_undo_once(repo, committed):
    sha = repo.fix("cart")
    hook(repo, "session-start")
    assert hook(repo, "stop") == ""
    repo.write("src/cart.py", BROKEN)
    if committed:
        repo.commit("Simplify")
    assert hook(repo, "stop", stop_hook_active=True) == ""
    assert f"undoes the fix {sha[:12]}" in hook(repo, "stop")
    assert hook(repo, "stop") == ""


def test_stop_is_silent_on_what_somebody_else_changed(repo):
    repo.fix("cart")
    repo.write("src/cart.py", BROKEN)
    hook(repo, "session-start")
    repo.write("src/cart.py", "import os\n\n\n\n\n" + BROKEN)
    assert hook(repo, "stop") == ""
    repo.git("checkout", "src/cart.py")
    for session in ("one", "two"):
        hook(repo, "session-start", session=session)
    edit(repo, "src/cart.py", session="two")
    repo.write("src/cart.py", BROKEN)
    assert (hook(repo, "stop"), "undoes" in hook(repo, "stop", session="two")) == ("", True)


def test_the_end_writes_one_record_with_the_last_reply_and_indexes_the_session(repo):
    repo.brain.configure("set", "share_transcript_words", True)
    hook(repo, "session-start")
    session = Transcript(repo.root).ask("Feed the wombat now").edit("src/app.py").reply("It is fed.")
    edit(repo, "README.md")
    repo.write("README.md", "")
    for _ in range(2):
        hook(repo, "session-end", transcript_path=str(session.path))
    assert repo.brain.ingest().records == ()
    (record,) = records(repo)
    assert all(
        part in record
        for part in ("derived: [task, handoff]", "It is fed.", "files: [README.md, src/app.py]")
    )
    assert repo.found("wombat", sources="sessions") == ["turn:one:1"]


def test_with_no_transcript_the_end_uses_what_the_hooks_saw(repo):
    hook(repo, "prompt", prompt="Feed the wombat now")
    hook(repo, "stop", last_assistant_message=f"Fed with {AWS_KEY}.")
    hook(repo, "session-end")
    assert "Fed with" not in records(repo)[0]
    assert "Task: Feed the wombat now\nFed with [redacted:aws]." in repo.brain.context().text


def test_a_declared_end_or_an_unused_session_gains_no_record(repo):
    hook(repo, "session-start", session="idle")
    hook(repo, "session-end", session="idle", reason="clear")
    hook(repo, "session-start")
    session = Transcript(repo.root).ask("Hand off")
    repo.json("session", "end", "--handoff", "-", stdin="Next: water.")
    session.reply("Goodbye.")
    hook(repo, "session-end")
    assert (len(records(repo)), "Next: water." in repo.brain.context().text) == (1, True)


def test_what_the_user_changes_between_turns_is_not_the_agents(repo):
    repo.fix("cart")
    hook(repo, "prompt", prompt="Explain the cart")
    repo.write("agents.txt", "")
    hook(repo, "stop")
    repo.write("src/cart.py", BROKEN)
    hook(repo, "prompt", prompt="And the tax?")
    assert hook(repo, "stop") == ""
    repo.write("users.txt", "")
    hook(repo, "session-end")
    assert "files: [agents.txt]" in records(repo)[0]


def test_a_session_is_not_credited_with_anothers_work(repo):
    for session in ("reader", "writer"):
        hook(repo, "prompt", session=session, prompt="Look at the app")
    edit(repo, "src/app.py", session="writer")
    sha = repo.commit("Change it", {"src/app.py": "x\n"})
    for session in ("writer", "reader"):
        hook(repo, "session-end", session=session)
    shown = [repo.brain.show_session(session).records[0] for session in ("writer", "reader")]
    assert [(record.commits, record.files) for record in shown] == [((sha,), ("src/app.py",)), ((), ())]


def test_small_talk_does_not_hide_a_written_handoff(repo):
    # The reflog counts whole seconds, so the small talk could be credited with the fixture's commit.
    time.sleep(1)
    hook(repo, "session-start")
    session = Transcript(repo.root).ask("Hand off").edit("src/app.py")
    repo.json("session", "end", "--handoff", "-", stdin="Next: water.")
    session.ask("thanks").reply("You are welcome.")
    hook(repo, "session-end")
    given = hook(repo, "session-start", session="two")
    assert given.index("Next: water.") < given.index("changed nothing") < given.index("You are welcome.")
    assert repo.brain.resume("one").handoff == "Next: water."
    session.ask("Water it").edit("src/app.py").reply("Watered.")
    hook(repo, "session-end")
    assert ("Next: water." in repo.brain.context().text, repo.brain.resume("one").handoff) == (
        False,
        "Watered.",
    )
