"""Cursor and Copilot, through their own hooks and through Claude Code's.

Copilot CLI's input is what it really sent. Cursor's and VS Code's follow their documentation.
"""

import json

import pytest

from hippo.agents.interface import vscode_user_folder
from tests.guarded import BROKEN, PATH
from tests.transcripts import SAMPLES, records

PROMPT = "The cart total drops its cents. Please fix it."
FAILURE = "AssertionError: the total lost its cents"


@pytest.fixture
def shop(repo):
    repo.commit("Add the cart", {"cart.py": "x\n"})
    repo.brain.remember("Use pnpm", pin=True)
    repo.brain.remember("Payroll imports this module", files=["cart.py"])
    repo.brain.remember("AssertionError, lost: rebuild the fixtures", error=True)
    repo.brain.remember("The cart total drops nothing but tax")
    repo.brain.commit()
    return repo


def send(repo, event, named, given):
    """Runs the hook outside the repository, as Cursor runs a user's hooks."""
    done = repo.hippo("hook", event, "--agent", named, stdin=json.dumps(given), cwd="..")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def from_cursor(repo, name, **more):
    common = {"conversation_id": "c1", "cursor_version": "2.4.7", "transcript_path": None}
    return {
        "hook_event_name": name,
        "workspace_roots": [str(repo.root.parent), str(repo.root)],
        **common,
        **more,
    }


def from_vscode(repo, name, **more):
    transcript = repo.root.parent / "workspaceStorage/1f/GitHub.copilot-chat/transcripts/v1.jsonl"
    common = {"session_id": "v1", "timestamp": "2026-12-25T17:00:00.000Z", "transcript_path": str(transcript)}
    return {"hook_event_name": name, "cwd": str(repo.root), **common, **more}


def from_copilot(repo, name):
    text = (SAMPLES / "copilot/hooks" / f"{name}.json").read_text()
    return json.loads(text.replace("/home/dev/shop", json.dumps(str(repo.root))[1:-1]))


@pytest.mark.parametrize("named", ["claude", "cursor"])
def test_cursor_is_answered_in_its_format_and_recorded_as_cursor(shop, named):
    def context(event, name, **more):
        return send(shop, event, named, from_cursor(shop, name, **more)).get("additional_context", "")

    edit = {"tool_name": "Write", "tool_input": {"file_path": str(shop.root / "cart.py")}}
    result = json.dumps({"exitCode": 1, "stdout": FAILURE})
    shell = {"tool_name": "Shell", "tool_input": {"command": "sh check.sh"}, "tool_output": result}
    assert "Use pnpm" in context("session-start", "sessionStart")
    assert "nothing but tax" in context("prompt", "beforeSubmitPrompt", prompt=PROMPT)
    assert "rebuild the fixtures" in context("tool", "postToolUse", **shell)
    # Cursor would not pass it on before the edit, so the note must still be there afterwards.
    assert context("tool", "preToolUse", **edit) == ""
    assert "Payroll" in context("tool", "postToolUse", tool_output="{}", **edit)
    assert context("session-end", "sessionEnd", reason="completed") == ""
    (record,) = records(shop)
    assert "agent: cursor" in record


@pytest.mark.parametrize("named", ["claude", "copilot"])
def test_copilot_cli_is_answered_in_its_format_and_recorded_as_copilot(shop, named):
    def context(event, name):
        return send(shop, event, named, from_copilot(shop, name)).get("additionalContext", "")

    assert "Use pnpm" in context("session-start", "SessionStart")
    assert "nothing but tax" in context("prompt", "UserPromptSubmit")
    assert "rebuild the fixtures" in context("tool", "PostToolUse-Bash")
    assert "Payroll" in context("tool", "PreToolUse-Edit")
    assert "Use pnpm" in context("session-start", "SubagentStart")
    assert context("prompt", "UserPromptSubmit-subagent") == ""
    assert context("stop", "Stop") == context("session-end", "SessionEnd") == ""
    (record,) = records(shop)
    assert "agent: copilot" in record


def test_vscode_runs_claudes_hooks_for_every_tool_and_is_recorded_as_copilot(shop):
    def context(event, name, **more):
        answer = send(shop, event, "claude", from_vscode(shop, name, **more))
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    cart = {"filePath": str(shop.root / "cart.py")}
    assert "Use pnpm" in context("session-start", "SessionStart", source="new")
    assert "nothing but tax" in context("prompt", "UserPromptSubmit", prompt=PROMPT)
    assert context("tool", "PreToolUse", tool_name="read_file", tool_input=cart) == ""
    edits = {"replacements": [{**cart, "oldString": "x", "newString": "y"}]}
    assert "Payroll" in context(
        "tool", "PreToolUse", tool_name="multi_replace_string_in_file", tool_input=edits
    )
    # VS Code has no event for the end of a session.
    shop.json("session", "end")
    (record,) = records(shop)
    assert "agent: copilot" in record


def test_an_undone_fix_sends_each_back_to_work(fix, repo):
    send(repo, "session-start", "claude", from_cursor(repo, "sessionStart"))
    send(repo, "session-start", "claude", from_vscode(repo, "SessionStart"))
    repo.write(PATH, BROKEN)
    assert "undoes the fix" in send(repo, "stop", "claude", from_cursor(repo, "stop"))["followup_message"]
    answer = send(repo, "stop", "claude", from_vscode(repo, "Stop"))["hookSpecificOutput"]
    assert (answer["decision"], "undoes the fix" in answer["reason"]) == ("block", True)


def test_cursors_own_hook_and_claudes_answer_once_between_them(shop):
    given = from_cursor(shop, "sessionStart")
    assert [bool(send(shop, "session-start", named, given)) for named in ("cursor", "claude")] == [
        True,
        False,
    ]


def test_a_vscode_transcript_is_read_for_the_folder_that_was_open(repo):
    storage = vscode_user_folder() / "workspaceStorage/1f"
    (storage / "GitHub.copilot-chat/transcripts").mkdir(parents=True)
    (storage / "workspace.json").write_text(json.dumps({"folder": repo.root.as_uri()}))
    given = {"filePath": str(repo.root / "src/app.py"), "oldString": "a", "newString": "b"}
    request = {"toolCallId": "t1", "name": "replace_string_in_file", "arguments": json.dumps(given)}
    events = {
        "session.start": {"sessionId": "v1"},
        "user.message": {"content": PROMPT},
        "assistant.message": {"content": "I will round it.", "toolRequests": [request]},
        "tool.execution_start": {"toolCallId": "t1", "toolName": request["name"], "arguments": given},
        "tool.execution_complete": {"toolCallId": "t1", "success": True},
    }
    lines = [{"type": kind, "data": data, "id": kind} for kind, data in events.items()]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    (storage / "GitHub.copilot-chat/transcripts/v1.jsonl").write_text(text)
    repo.brain.ingest()
    assert [turn.files for turn in repo.brain.show_session("v1").turns if turn.files] == [("src/app.py",)]
    assert {hit.agent for hit in repo.brain.recall("cart cents", sources="sessions").hits} == {"copilot"}


def test_a_rule_that_cursor_loads_itself_is_not_given_to_it(repo):
    repo.write(".cursor/rules/tax.mdc", "---\nalwaysApply: true\n---\nThe cart total includes tax.\n")
    repo.write(".cursor/rules/cents.mdc", "---\nalwaysApply: false\n---\nThe cart total keeps its cents.\n")
    repo.json("import", ".cursor")
    given = send(repo, "session-start", "cursor", from_cursor(repo, "sessionStart"))["additional_context"]
    assert ("includes tax" in given, "cents" in given.lower()) == (False, True)
