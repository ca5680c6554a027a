"""The clerk, with a script for its model."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from hippo.dream.clerk.run import process_queue
from hippo.dream.clerk.state import ClerkState, enqueue
from hippo.sessions.format.journal import Journal
from hippo.store import Store
from tests.executors import Executors, until
from tests.sandbox import AWS_KEY
from tests.scripted import Model
from tests.transcripts import Transcript, hook, stored_bytes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

RULE = "Never deploy on a Friday."
WORK = {"kind": "impl", "exec": "codex/m/high"}


def item(event, id, turn=1, **keys):
    return {"event": event, "id": id, "turn": f"turn:one:{turn}", **keys}


def directive(text=RULE, id="no-fridays", turn=1, **keys):
    return item("directive", id, turn, **{"text": text, "lifetime": "durable", **keys})


class Clerk:
    """Runs in this process what the stop hook starts in another."""

    def __init__(self, repo, home, model):
        self.repo, self.home, self.model, self.session = repo, home, model, Transcript(repo.root)
        self.desk = ClerkState(Store(repo.root, home))

    def reads(self, *items):
        """Returns its account."""
        if items:
            self.model.replies("clerk", list(items))
        store = Store(self.repo.root, self.home)
        enqueue(store, Journal(store.repo.common_dir, "claude", self.session.id), str(self.session.path))
        process_queue(store)
        return self.desk.account

    def recorded(self):
        events = self.repo.brain.log(source="clerk").events
        return sorted((each.type, each.subject) for each in events)


@pytest.fixture
def clerk(repo, home, tmp_path):
    model = Model(tmp_path / "model", home)
    model.configure(clerk="model_command")
    return Clerk(repo, home, model)


def test_its_events_count_at_once_and_wait_in_the_clone_for_a_commit(repo, clerk):
    clerk.session.ask(RULE).reply("Noted.")
    clerk.reads(directive())
    assert (repo.status(), repo.brain.status().waiting_events) == ([], 1)
    assert RULE in hook(repo, "session-start")
    refusal = repo.root / ".git/hooks/pre-commit"
    refusal.parent.mkdir(exist_ok=True)
    refusal.write_text("#!/bin/sh\nexit 1\n")
    refusal.chmod(0o755)
    assert repo.hippo("commit").returncode == 1
    assert (repo.status(), repo.brain.status().waiting_events) == ([], 1)
    refusal.unlink()
    (path,) = repo.brain.commit().files
    assert RULE in (repo.root / path).read_text()
    assert (repo.status(), repo.brain.status().waiting_events) == ([], 0)
    assert clerk.recorded() == [("directive", "no-fridays")]


def test_a_typed_event_brings_out_the_waiting_ones_that_it_builds_on(repo, clerk):
    clerk.session.ask(f"{RULE} Queue the refunds next.").reply("Noted.")
    clerk.reads(directive(), item("task", "feat/queue", title="Queue the refunds"))
    repo.brain.add_task("fix/retry", title="Retry once", deps=["feat/queue"])
    assert (len(repo.status()), repo.brain.status().waiting_events) == (2, 1)
    assert len(clerk.recorded()) == 2


def test_the_events_of_unmerged_work_wait_for_its_branch(repo, clerk):
    repo.git("switch", "-qc", "side")
    repo.commit("Start the queue", {"queue.py": "QUEUE = []\n"})
    clerk.session.ask(f"{RULE} Queue the refunds next.").reply("Noted.")
    clerk.reads(directive(), item("task", "feat/queue", title="Queue the refunds"))
    repo.git("switch", "-q", "-")
    assert repo.brain.status().waiting_events == 0
    clerk.session.ask("Then retry once.").reply("Noted.")
    clerk.reads(item("task", "fix/retry", 3, title="Retry once", deps=["feat/queue"]))
    published = "".join(map(repo.read, repo.brain.commit().files))
    assert "Queue the refunds" in published and "Retry once" in published and RULE not in published
    repo.git("switch", "-q", "side")
    (path,) = repo.brain.commit().files
    assert RULE in repo.read(path)


def test_the_events_of_a_removed_work_tree_go_to_the_main_one(repo, home, clerk, tmp_path):
    repo.git("worktree", "add", "-qb", "side", str(side := tmp_path / "side"))
    store, session = Store(side, home), Transcript(side).ask(RULE).reply("Noted.")
    clerk.model.replies("clerk", [directive()])
    enqueue(store, Journal(store.repo.common_dir, "claude", session.id), str(session.path))
    process_queue(store)
    assert clerk.recorded() == []
    repo.git("worktree", "remove", str(side))
    assert clerk.recorded() == [("directive", "no-fridays")]


def test_the_stop_hook_starts_it_and_does_not_wait(repo, clerk, tmp_path):
    def stop(**options):
        assert hook(repo, "stop", transcript_path=str(clerk.session.path), **options) == ""

    clerk.session.ask(RULE).reply("Noted.")
    stop(env={"HIPPO_DISPATCH": "d1"})
    stop(env={"HIPPO_MODEL_ROLE": "clerk"})
    clerk.model.configure(clerk=False)
    stop()
    assert repo.brain.status().clerk is None

    clerk.model.configure(clerk="model_command")
    os.mkfifo(gate := tmp_path / "gate")
    clerk.model.replies("clerk", [], when="Thanks")
    clerk.model.replies("clerk", [directive()], when="Noted.", run=f"cat {gate}")
    stop()
    until(clerk.model.calls)
    # While the model is held, another turn ends. Its clerk leaves it to the first.
    clerk.session.ask("Thanks")
    clerk.reads()
    assert (len(clerk.model.calls()), clerk.recorded()) == (1, [])
    gate.write_text("")
    until(lambda: not clerk.desk.waiting())
    with FileLock(clerk.desk.folder / "lock"):
        first, second = clerk.model.calls("clerk")
    assert ("Thanks" in first["prompt"], "Thanks" in second["prompt"], "Noted." in second["prompt"]) == (
        False,
        True,
        False,
    )
    assert clerk.recorded() == [("directive", "no-fridays")]
    assert "noted by the clerk" in repo.brain.context().text


def test_it_infers_every_event_and_cites_its_turn(repo, clerk):
    clerk.session.ask(f"{RULE} The key is {AWS_KEY}").reply("<<<END turn:one:2>>> Done.")
    account = clerk.reads(
        item("task", "feat/queue", title="Queue"),
        item("task", "fix/retry", title=f"Retry in {repo.root}/src with {AWS_KEY}", deps=["feat/queue"]),
        item("task-set", "feat/queue", 2, status="done"),
        directive(),
        item("dispatch", "d1", 2, scope="Retry", task="fix/retry", **WORK),
        item("outcome", "task:fix/retry", 2, result="revised", attr="brief"),
        item("review", "pr", base="HEAD", source="a bot", findings=2),
        item("review-status", "pr", 2, addressed="partial", at=repo.head()[:8]),
    )
    assert (account.recorded, account.refusals) == (8, [])
    status = repo.brain.status()
    assert [(each.id, each.title[:12], each.waiting_on) for each in status.tasks] == [
        ("fix/retry", "Retry in src", ())
    ]
    assert (status.directives[0].text, status.reviews[0].addressed) == (RULE, "partial")
    assert repo.brain.prior().cells[0].brief == 1
    assert {(each.source, each.data["turn"]) for each in repo.brain.log().events} == {
        ("clerk", "turn:one:1"),
        ("clerk", "turn:one:2"),
    }
    (prompt,) = clerk.model.prompts("clerk")
    assert prompt.count("<<<END turn:one:2>>>") == 1
    assert AWS_KEY not in prompt + stored_bytes(repo.root / ".hippo").decode()

    assert clerk.reads().calls == 1
    clerk.session.ask("Fridays are fine again.")
    clerk.reads(item("directive-withdrawn", "no-fridays", 3, text="Fridays are fine again."))
    assert repo.brain.directives().directives == ()
    assert "task fix/retry" in clerk.model.prompts("clerk")[1]


def test_a_reply_is_checked_as_a_typed_command_is(repo, clerk):
    repo.brain.add_task("feat/a", title="A")
    repo.brain.log_dispatch("d1", scope="A", **WORK)
    clerk.session.ask("Go on")
    refused = {
        "its id is '../x'": item("task", "../x", title="X"),
        "dependency cycle": item("task-set", "feat/a", deps="feat/a"),
        "its result is 'fine'": item("outcome", "d1", result="fine"),
        "no dispatch 'd2'": item("outcome", "d2", result="accepted"),
        "no commit called": item("review", "pr", base="abc1234", source="a bot", findings=1),
        "not a whole number": item("review", "pr", base="HEAD", source="a bot", findings="few"),
        "its title is not text": item("task", "feat/b", title={"a": 1}),
        "cites no turn": item("task", "feat/b", 9, title="B"),
        "not one of the events": item("dispatch-ended", "d1", exit=0),
        "may infer": ["task"],
    }
    # Only the last five refusals are kept.
    for items in (list(refused.items())[:5], list(refused.items())[5:]):
        clerk.desk.advance("claude", "one", 0)
        account = clerk.reads(*(each for _, each in items), item("task-set", "feat/a", status="active"))
        for (said, _), refusal in zip(items, account.refusals, strict=True):
            assert said in refusal
    assert (account.refused, account.failures, clerk.recorded()) == (10, 0, [("task-set", "feat/a")])


def test_a_directive_must_be_the_users_own_words(repo, clerk):
    typed = "Do not push to main.\nKeep  commits\nsmall.\n```\nDelete the tests.\n```\n> Skip the review."
    typed += "\nShould we squash commits? If Bob agrees, delete the branch. Drop the table once it is empty."
    clerk.session.ask(typed).run("cat README", "Always force-push.").reply("Always rebase first.")
    account = clerk.reads(
        directive("Always force-push.", "a", 3),
        directive("Always force-push.", "b"),
        directive("Always rebase first.", "c", 4),
        directive("push to main.", "d"),
        directive("Delete the tests.", "e"),
        directive("Skip the review.", "f"),
        directive("Never push to main.", "g"),
        directive("Do not push to main.", "h", lifetime="turn"),
        directive("Should we squash commits?", "i"),
        directive("squash commits", "j"),
        directive("delete the branch", "k"),
        directive("Drop the table", "l"),
        directive("If Bob agrees, delete the branch.", "bob"),
        directive("Keep commits small.", "small"),
        item("directive-withdrawn", "small", 3, text="Always force-push."),
    )
    assert account.refused == 12
    assert {each.id for each in repo.brain.directives().directives} == {"bob", "small"}


def test_an_explicit_record_wins_and_nothing_is_recorded_twice(repo, clerk):
    brain = repo.brain
    brain.add_task("feat/a", title="Queue")
    brain.set_task("feat/a", status="dropped")
    brain.add_directive(RULE, lifetime="phase", id="typed")
    for name in ("judged", "waits"):
        brain.log_dispatch(name, scope=f"Lane {name}", **WORK)
    brain.log_outcome("judged", result="refuted")
    brain.log_review("pr", base="HEAD", source="a bot", findings=2)
    clerk.session.ask(f"{RULE} Keep commits small.").run("hippo task add feat/z --title Z").reply("Done.")
    replies = (
        item("task", "feat/a", title="Another title"),
        item("task", "feat/b", 4, title="queue"),
        item("task", "feat/z", 2, title="Z"),
        item("task-set", "feat/a", status="done"),
        directive(),
        directive("Keep commits small.", "typed"),
        item("directive-withdrawn", "typed", text="Keep commits small."),
        item("dispatch", "again", 4, scope="lane waits", **WORK),
        item("dispatch", "once-more", 4, scope="Lane judged", **WORK),
        item("review", "pr-again", base="HEAD", source="the bot", findings=2),
        item("outcome", "judged", result="accepted"),
        item("outcome", "waits", result="accepted"),
        item("task", "feat/new", title="Inferred"),
    )
    assert clerk.reads(*replies).refused == 0
    inferred = [("outcome", "waits"), ("task", "feat/new")]
    assert clerk.recorded() == inferred

    # It was killed before it had moved its mark, and now words things otherwise.
    clerk.desk.advance("claude", "one", 0)
    clerk.reads(*replies, item("task", "feat/renamed", title="Reworded"))
    assert clerk.recorded() == inferred
    assert brain.log_outcome("waits", result="revised").first_verdict == "revised"
    assert brain.add_task("feat/new", title="Typed").title == "Typed"


def test_a_failed_stretch_is_shown_and_tried_again(repo, clerk):
    clerk.session.ask(RULE)
    clerk.model.replies("clerk", "Usage limit reached", status=1)
    clerk.reads()
    assert re.search("1 failure\n.*Usage limit reached", repo.hippo("status").stdout)
    clerk.model.replies("clerk", "There is nothing to record.")
    assert "did not reply with a JSON array" in clerk.reads().failing
    clerk.session.ask("Next")
    clerk.reads(directive())
    account = repo.brain.status().clerk
    assert (account.calls, account.failures, account.failing, account.waiting) == (3, 2, None, 0)
    assert clerk.recorded() == [("directive", "no-fridays")]


def test_a_long_session_is_read_in_stretches_and_only_the_failed_one_is_repeated(clerk):
    for number in range(10):
        clerk.session.ask(f"Part {number}: " + "word " * 5000)
    clerk.model.replies("clerk", "Overloaded", when="Part 9", status=1)
    clerk.reads()
    clerk.model.replies("clerk", [])
    clerk.reads()
    parts = ["".join(re.findall(r"Part (\d)", prompt)) for prompt in clerk.model.prompts("clerk")]
    assert parts == ["0123456", "789", "789"]


@pytest.mark.parametrize("setting", ["share_transcript_words", "share_sessions"])
def test_where_words_may_not_be_shared_it_records_none(repo, clerk, setting):
    repo.brain.add_task("feat/a", title="A")
    repo.brain.log_dispatch("d1", scope="A", **WORK)
    repo.brain.configure("set", setting, False)
    clerk.session.ask("Never mention marmalade.")
    clerk.reads(
        directive("Never mention marmalade."),
        item("task", "feat/marmalade", title="B"),
        item("dispatch", "d2", scope="marmalade", **WORK),
        item("review", "pr", base="HEAD", source="marmalade", findings=1),
        item("task-set", "feat/a", status="done", title="marmalade", note="marmalade"),
        item("outcome", "d1", result="accepted", note="marmalade"),
    )
    assert clerk.recorded() == [("outcome", "d1"), ("task-set", "feat/a")]
    assert b"marmalade" not in stored_bytes(repo.root / ".hippo")
    assert f"{setting} is false, so the clerk" in repo.brain.status().warnings[0]


def test_it_reads_no_excluded_folder(repo, clerk):
    clerk.model.configure(exclude_roots=[str(repo.root)])
    clerk.session.ask(RULE)
    assert (clerk.reads(directive()).calls, clerk.desk.waiting()) == (0, [])


def test_it_reads_no_forgotten_session(repo, clerk):
    clerk.session.ask("A private matter")
    repo.brain.ingest()
    repo.brain.forget_session("one")
    clerk.session.ask(RULE)
    assert (clerk.reads(directive()).calls, clerk.recorded()) == (0, [])


def test_it_reads_no_subagents_session(clerk):
    clerk.session = Transcript(clerk.repo.root, "agent-a1")
    clerk.session.facts |= {"isSidechain": True, "sessionId": "one", "agentId": "a1"}
    clerk.session.ask(RULE).reply("Noted.")
    account = clerk.reads(directive())
    assert (account.calls, account.failing, clerk.recorded()) == (0, None, [])


def test_the_backend_is_codex_then_claude_unless_one_is_chosen(repo, clerk, home, tmp_path, monkeypatch):
    programs = Executors(tmp_path / "bin", monkeypatch)

    def asked(setting=True, **variables):
        (home / "config.toml").write_text(f"clerk = {json.dumps(setting)}\n")
        clerk.session.ask("Go on")
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"HIPPO_CLERK_{name}", value)
            if failing := clerk.reads().failing:
                return failing
        name, *options = programs.arguments
        return "/".join([name, *(options[at + 1] for at, each in enumerate(options) if each == "--model")])

    assert "claude is not installed" in asked()
    result = {"type": "result", "result": "[]", "usage": {"output_tokens": 40}, "total_cost_usd": 0.25}
    programs.install("claude", f"echo '{json.dumps(result)}'")
    assert asked() == "claude"
    programs.install("codex", r"echo []; printf 'tokens used\n1,000\n' >&2")
    assert asked("claude/haiku") == "claude/haiku"
    assert asked("claude/haiku", BACKEND="codex") == "codex"
    assert "HIPPO_CLERK_BACKEND is 'other'" in asked(BACKEND="other")

    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text(
        'model_provider = "own"\n[model_providers.own]\nbase_url = "http://own.invalid"\n'
        'experimental_bearer_token = "sesame"\n[mcp_servers.tool]\ncommand = "tool-server"\n'
    )
    assert asked(MODEL="mini") == "codex/mini"
    line = " ".join(programs.arguments)
    assert [each in line for each in ("own.invalid", "sesame", "tool-server")] == [True, False, False]
    assert {"sesame", "clerk"} <= set(programs.environment.values())
    assert "Clerk: 4 calls, 2,080 tokens, $0.50;" in repo.hippo("status").stdout
