"""Imports are most of a short command's time, so each loads only what it uses."""

import json
import sys
import time

import pytest

from hippo import files

EDIT = {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py", "old_string": "a", "new_string": "b"}}
QUIET_CALLS = {
    "a passing command": {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "done"},
    "a read": {"tool_name": "Read", "tool_input": {"file_path": "src/app.py"}},
    "an edit elsewhere": {"tool_name": "Write", "tool_input": {"file_path": "../plan.md", "content": "a"}},
}
INDEXES = {"sqlite3", "hippo.index", "hippo.notes"}
NEVER_IN_A_HOOK = {"click", "dataclasses", "hippo.brain"}


def run(clone, *arguments, given=None):
    """What a run of hippo prints, and the modules that it imports."""
    stdin = json.dumps({"session_id": "one", **given}) if given else ""
    done = clone.run(sys.executable, "-X", "importtime", "-m", "hippo", *arguments, stdin=stdin)
    lines = done.stderr.splitlines()
    assert [line for line in lines if not line.startswith("import time:")] == []
    return done.stdout, {line.split("|")[-1].strip() for line in lines}


@pytest.mark.parametrize("call", QUIET_CALLS)
def test_a_hook_with_nothing_to_say_opens_no_index(repo, call):
    said, imported = run(repo, "hook", "tool", "--agent", "codex", given=QUIET_CALLS[call])
    assert (said, imported & {*INDEXES, *NEVER_IN_A_HOOK, "tomllib", "hippo.redact"}) == ("", set())


def test_nor_does_one_in_a_repository_without_hippo(plain):
    said, imported = run(plain, "hook", "tool", given=EDIT)
    assert (said, imported & {*INDEXES, *NEVER_IN_A_HOOK, "tomllib", "hippo.redact"}) == ("", set())


def test_an_edit_that_removes_nothing_leaves_the_history_alone(repo):
    new_file = {"tool_name": "Write", "tool_input": {"file_path": "src/new.py", "content": "a"}}
    said, imported = run(repo, "hook", "tool", given=new_file)
    assert (said, imported & {*NEVER_IN_A_HOOK, "hippo.index.commit_index", "hippo.search"}) == ("", set())


def test_recall_loads_no_other_feature_and_nothing_that_fills_an_index(repo):
    note = repo.root / repo.brain.remember("The needle is sharp").path
    while not files.is_settled(note.stat().st_ctime_ns):
        time.sleep(0.1)
    repo.found("needle")
    said, imported = run(repo, "recall", "needle")
    features = {f"hippo.{name}" for name in ("context", "dream", "guard", "install", "packs", "reports")}
    fillers = {"hippo.index.commit_refresh", "hippo.notes.format.parse", "hippo.redact.assignments"}
    assert ("is sharp" in said, imported & (features | fillers)) == (True, set())


def test_the_library_loads_brain_when_it_is_asked_for(repo):
    code = "import sys, hippo; print('hippo.brain' in sys.modules, 'Brain' in dir(hippo)); from hippo import *; Brain.open()"
    done = repo.run(sys.executable, "-c", code)
    assert (done.stdout, done.stderr) == ("False True\n", "")
