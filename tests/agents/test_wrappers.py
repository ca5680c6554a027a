"""Only what the user typed is a prompt, and all of it is."""

import json
import uuid
from pathlib import Path

import pytest

from hippo import Brain
from hippo.agents.payload import parse_payload
from tests.transcripts import Transcript, copy_samples

ASKED = "Cool the kiln slowly"
IDE = "# Context from my IDE setup:\n\n## Open tabs:\n- glaze.py: src/glaze.py\n\n## My request for Codex:\n"


def codex_message(role, text):
    return "response_item", {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}


def write_rollout(session, records):
    path = Path.home() / f".codex/sessions/rollout-{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"type": kind, "payload": each}) + "\n" for kind, each in records))


def prompts(session="one"):
    brain = Brain.open()
    assert brain.ingest().skipped == 0
    return [turn.text for turn in brain.show_session(session).turns if turn.role == "user"]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (f"<ide_opened_file>glaze.py</ide_opened_file>{ASKED}", ASKED),
        (f'<ide_diagnostics count="1">unused</ide_diagnostics>\n{ASKED}', ASKED),
        (f"{IDE}{ASKED}\n", ASKED),
        (
            f"\n# Selected text:\n\n## My request for Codex:\nquoted\n\n## My request for Codex:\n{ASKED}",
            ASKED,
        ),
        (f"# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\n{ASKED}", ASKED),
        (f"<in-app-browser-context>a tab</in-app-browser-context>\n## My request for Codex:\n{ASKED}", ASKED),
        (f"<recommended_plugins>clay</recommended_plugins>\n{ASKED}", ASKED),
        (f"{ASKED}\n--- Content from referenced files ---\nContent from @glaze.py:\nx = 1", ASKED),
        (f"User steering update:\n<user_input>\n{ASKED}\n</user_input>\nInternal instruction: plan.", ASKED),
        ("I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:", "! ls"),
        ("Here is the user's editor context as a JSON object. For information.\n```json\n{}\n```", ""),
        ("This session is being continued from a previous conversation. The kiln is hot.", ""),
        ("\ufeff<task-notification>fired</task-notification>", ""),
        ("<INSTRUCTIONS>Wear gloves.</INSTRUCTIONS>", ""),
        ('<teammate-message teammate_id="potter">Done.</teammate-message>', ""),
    ],
)
def test_a_wrapper_is_taken_off_in_a_transcript_and_in_a_hook(repo, message, typed):
    Transcript(repo.root).ask(message).reply("Done.")
    assert prompts() == ([typed] if typed else [])
    assert parse_payload({"prompt": message}).prompt == typed


@pytest.mark.parametrize(
    "message",
    [
        "Why is <task-notification> shown?",
        "# Plan\nFire it.\n## My request:\nCool it.",
        "Parse this:\n## My request for Codex:\nhello",
        "<section>Is this valid?</section>",
    ],
)
def test_a_prompt_that_only_resembles_a_wrapper_is_left_whole(message):
    assert parse_payload({"prompt": message}).prompt == message


@pytest.mark.parametrize(
    ("agent", "session"),
    [("codex", "01a2ae3a-4831"), ("dsh", "f946de0f"), ("gemini", "ea60ac87"), ("opencode", "ses_d51cb32")],
)
def test_every_agents_prompt_loses_the_files_that_follow_it(agent, session):
    wrapped = "Please fix it.\n--- Content from referenced files ---\nglaze.py"
    copy_samples(agent, changes={"Please fix it.": wrapped})
    first, second, *_ = prompts(session)
    assert "Please fix it." in first and "glaze.py" not in first
    assert first != second


def test_a_prompt_typed_while_claude_works_is_one_turn(repo):
    source = uuid.uuid4().hex
    session = Transcript(repo.root).ask("Tidy the scheduler").run("ls")
    session.append(json.dumps({"type": "queue-operation", "operation": "enqueue", "content": ASKED}) + "\n")
    session.queue(ASKED, source_uuid=source, origin={"kind": "human"})
    session.append(session.line("user", ASKED, uuid=source))
    session.queue([{"type": "image"}, {"type": "text", "text": "Like this picture"}])
    session.queue("<task-notification>fired</task-notification>")
    session.queue("The job ended", commandMode="task-notification")
    session.queue("From another agent", origin={"kind": "peer"}).queue("A reminder", isMeta=True)
    session.append(session.line("user", "The job ended", origin={"kind": "task-notification"}))
    assert prompts() == ["Tidy the scheduler", ASKED, "Like this picture"]


def test_what_the_user_says_on_refusing_a_tool_call_is_a_prompt(repo):
    refusal = "The user doesn't want to proceed with this tool use."
    session = Transcript(repo.root).ask("Tidy").run("rm a", f"{refusal} Wait.", failed=True)
    session.run("rm b", f"{refusal} To tell you how to proceed, the user said:\n{ASKED}", failed=True)
    assert prompts() == ["Tidy", ASKED]


@pytest.mark.parametrize(
    ("source", "expected", "parent"),
    [
        ("vscode", [ASKED], None),
        ({"subagent": "review"}, [], None),
        ({"subagent": {"thread_spawn": {"parent_thread_id": "two"}}}, [], "two"),
    ],
)
def test_codex_has_one_prompt_for_both_channels_and_none_in_a_subagent(source, expected, parent):
    typed = {"type": "UserMessage", "content": [{"type": "text", "text": ASKED}]}
    records = [
        ("session_meta", {"id": "one", "source": source}),
        codex_message("user", IDE + ASKED),
        ("event_msg", {"type": "item_completed", "item": typed}),
        codex_message("assistant", "Done."),
    ]
    write_rollout("one", records)
    assert prompts() == expected
    assert Brain.open().show_session("one").parent == parent


@pytest.mark.parametrize("has_origin", [True, False])
def test_the_history_that_a_codex_fork_copied_is_held_once(has_origin):
    origin = [
        ("session_meta", {"id": "two"}),
        ("turn_context", {"turn_id": "a"}),
        codex_message("user", "Tidy"),
    ]
    own = [("event_msg", {"type": "task_started", "turn_id": "b"}), codex_message("user", ASKED)]
    write_rollout("one", [("session_meta", {"id": "one", "forked_from_id": "two"}), *origin, *own])
    if has_origin:
        write_rollout("two", origin)
    assert prompts() == ([ASKED] if has_origin else ["Tidy", ASKED])
