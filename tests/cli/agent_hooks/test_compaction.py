import json

from tests.transcripts import hook

TASK = "Make the refund gateway retry on timeouts"
REPLY = "Got it. Thanks for the additional context!"
EDIT = {"tool_name": "Write", "tool_input": {"file_path": "src/refunds.py", "content": "x"}}


def test_the_task_and_files_come_back_after_compaction_only(repo):
    for prompt in ("hi", TASK, "ok", "Also cap the backoff <private>at Acme</private> for webhooks"):
        hook(repo, "prompt", prompt=prompt)
    hook(repo, "tool", **EDIT)
    assert hook(repo, "session-start", source="resume") == ""
    given = hook(repo, "session-start", source="compact")
    assert f"First request: {TASK}\nLater request: Also cap the backoff" in given
    assert ("Files: src/refunds.py" in given, "Acme" in given) == (True, False)


def test_gemini_gets_the_start_block_once_for_each_summary_in_its_transcript(repo, tmp_path):
    repo.brain.remember("Wombats dig", pin=True)
    path = tmp_path / "session.jsonl"

    def after(event, kind, id, **payload):
        with path.open("a") as file:
            print(json.dumps({"id": id, "type": kind, "content": [{"text": REPLY}]}), file=file)
        given = hook(repo, event, "gemini", transcript_path=str(path), **payload)
        return "Wombats dig" in given, TASK in given

    assert after("prompt", "user", "typed", prompt=TASK) == (False, False)
    assert after("tool", "gemini", "first", **EDIT) == (True, True)
    assert after("prompt", "gemini", "first", prompt="ok") == (False, False)
    assert after("prompt", "gemini", "second", prompt="ok") == (True, True)
