import pytest

from hippo.context.lasting_rules import find_rule
from tests.transcripts import Transcript, hook

RULE = "Never use floats for money, I have told you three times"
ERROR = "ImportError: libwombat.so.3: cannot open shared object file"
CALL = {"tool_name": "Bash", "tool_input": {"command": "make test"}}


@pytest.mark.parametrize(
    ("prompt", "is_rule"),
    [
        (RULE, True),
        ("Looks fine. From now on, run the linter before you commit.", True),
        ("We don't use lodash in this repo", True),
        ("How many times do I have to tell you that prices are in cents?", True),
        ("We must never swallow an exception. Carry on.", True),
        ("You dropped the table. Make sure that you never do that again", True),
        ("We should never have merged it", False),
        ("never mind, use the old one", False),
        ("It never runs on CI", False),
        ("Always close the socket after a timeout", False),
        ("Never edit the schema in this PR", False),
        ("Should we always use UTC?", False),
        ("I told you to fix the test", False),
        ("Translate this:\n> Never use floats for money.", False),
    ],
)
def test_only_a_lasting_rule_reads_as_one(prompt, is_rule):
    assert bool(find_rule(prompt)) is is_rule


def test_a_rule_is_suggested_once_and_not_where_a_note_says_it(repo):
    assert hook(repo, "prompt", prompt=RULE).count("hippo remember") == 1
    assert "hippo remember" not in hook(repo, "prompt", prompt="I said it twice: no floats for money")
    repo.brain.remember("Money is held as floats")
    assert "hippo remember" in hook(repo, "prompt", session="two", prompt=RULE)
    repo.brain.remember("Money is integer cents, and never a float")
    assert "hippo remember" not in hook(repo, "prompt", session="three", prompt=RULE)


@pytest.mark.parametrize("failures", [2, 3])
def test_a_stubborn_failure_that_passes_is_suggested_once(repo, failures):
    for _ in range(failures):
        assert hook(repo, "tool", "codex", tool_response=ERROR, **CALL) == ""
    given = [hook(repo, "tool", "codex", tool_response="5 passed", **CALL) for _ in range(2)]
    assert ["hippo remember --error" in text for text in given] == [failures == 3, False]


def test_claude_hears_of_it_at_the_stop_since_no_hook_follows_a_success(repo):
    session = Transcript(repo.root).ask("Make the tests pass")
    for _ in range(3):
        session.run("make test", ERROR, failed=True)
        hook(repo, "tool", error=ERROR, **CALL)
    assert hook(repo, "stop", transcript_path=str(session.path)) == ""
    session.run("make test 2>&1 | tail -5", "5 passed")
    given = [hook(repo, "stop", transcript_path=str(session.path)) for _ in range(2)]
    assert ["hippo remember --error" in text for text in given] == [True, False]
