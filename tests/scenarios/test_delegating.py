"""Two teammates plan, delegate, judge and change a directive; and many lanes write at once."""

import os

from tests.sandbox import Clone
from tests.transcripts import hook

CODEX, CLAUDE = "codex/gpt-5/high", "claude/opus/medium"


def exchange(*clones):
    for clone in (*clones, *clones):
        clone.brain.commit()
        clone.git("pull", "-q", "--rebase")
        clone.git("push", "-q")


def judge(clone, name, kind, executor, *verdicts):
    clone.brain.log_dispatch(name, kind=kind, exec=executor, scope=f"The work of {name}")
    for verdict in verdicts:
        result, _, attr = verdict.partition(":")
        clone.brain.log_outcome(name, result=result, attr=attr or None)


def test_two_teammates(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    lead, mate = (Clone(tmp_path / "origin").clone(tmp_path / name) for name in ("lead", "mate"))
    lead.git("config", "user.name", "Lead")
    mate.git("config", "user.name", "Mate")

    lead.json("task", "add", "feat/queue", "--title", "Queue the refunds")
    lead.json("task", "add", "fix/retry", "--title", "Retry once", "--deps", "feat/queue")
    lead.json("directive", "add", "--text", "Leave the schema alone", "--lifetime", "phase", "--id", "schema")
    exchange(lead, mate)
    assert "fix/retry\topen\tRetry once\twaiting on: feat/queue" in mate.hippo("task").stdout
    assert "Leave the schema alone [schema; phase; by Lead]" in hook(mate, "session-start")

    said = ("--kind", "impl", "--exec", CODEX, "--scope", "The queue", "--task", "feat/queue")
    mate.json("log", "dispatch", "--id", "queue", *said)
    exchange(mate, lead)
    assert "queue: The queue (in flight" in lead.hippo("status", "--inject").stdout
    assert lead.json("log", "outcome", "--ref", "task:feat/queue", "--result", "accepted")["id"] == "queue"
    assert "Can start now: fix/retry" in lead.hippo("task", "done", "feat/queue").stdout
    mate.json("directive", "add", "--text", "Only add columns", "--lifetime", "durable", "--id", "schema")

    judge(lead, "a", "impl", CODEX, "accepted")
    judge(lead, "b", "impl", CODEX, "revised", "accepted")
    judge(lead, "c", "impl", CODEX, "refuted:brief")
    judge(lead, "d", "impl", CODEX, "no-go")
    judge(mate, "e", "impl", CODEX, "accepted:brief", "refuted")
    judge(mate, "f", "impl", CODEX, "refuted:work")
    judge(mate, "g", "impl", CODEX, "revised:harness")
    judge(mate, "h", "impl", CODEX, "lost")
    judge(mate, "i", "impl", CODEX)
    for name in "jkl":
        judge(lead, name, "impl", CLAUDE, "accepted")
    for name in "mnop":
        judge(mate, name, "audit", CLAUDE, "refuted")
    exchange(lead, mate)

    # Wilson's interval for 3 of 5 is (3 + 1.9208 ± 1.96 * sqrt(1.2 + 0.9604)) / 8.8416, and for 0 of 4 ends at 3.8416 / 7.8416.
    columns = (
        "kind",
        "exec",
        "judged",
        "accepted",
        "rate",
        "interval",
        "no_go",
        "lost",
        "brief",
        "harness",
        "open",
    )
    table = [
        ("audit", CLAUDE, 4, 0, 0.0, [0.0, 0.4899], 0, 0, 0, 0, 0),
        ("impl", CLAUDE, 3, 3, None, None, 0, 0, 0, 0, 0),
        ("impl", CODEX, 5, 3, 0.6, [0.2307, 0.8824], 1, 1, 1, 1, 1),
    ]
    for clone in (lead, mate):
        assert [tuple(map(cell.get, columns)) for cell in clone.json("prior")["cells"]] == table
        assert [(each.id, each.waiting_on) for each in clone.brain.tasks().tasks] == [("fix/retry", ())]
        assert clone.hippo("directive").stdout == "Only add columns [schema; durable; by Mate]\n"
    page = lead.hippo("prior", "distill").stdout
    assert f"impl: only one executor has a rate: {CODEX}, 60% (3 of 5; 23% to 88%)" in page
    assert "- i: The work of i (in flight" in page
    assert "Only add columns" in hook(mate, "prompt", prompt="go on")


def test_32_lanes_that_write_at_once_lose_nothing(repo):
    lanes = [f"lane-{number}" for number in range(32)]
    repo.brain.add_task("feat/shared", title="Shared by all")
    for lane in lanes:
        repo.brain.log_dispatch(lane, kind="impl", exec=CODEX, scope=lane)
    wait, go = os.pipe()
    children = []
    for lane in lanes:
        if not (pid := os.fork()):
            status = 1
            try:
                os.close(go)
                os.read(wait, 1)
                os.environ["HIPPO_DISPATCH"] = lane
                repo.brain.add_task(f"fix/{lane}", title=lane)
                repo.brain.set_task("feat/shared", note=lane)
                repo.brain.log_outcome(result="accepted", note=lane)
                status = 0
            finally:
                os._exit(status)
        children.append(pid)
    os.close(go)
    os.close(wait)
    assert [os.waitpid(pid, 0)[1] for pid in children] == [0] * 32
    assert len(repo.brain.tasks().tasks) == 33
    history = repo.brain.show_task("feat/shared").events[1:]
    assert sorted(event.data["note"] for event in history) == sorted(lanes)
    assert len({event.at for event in history}) == 32
    claims = repo.brain.log(types=["outcome"], source="executor", limit=100).events
    assert sorted(event.subject for event in claims) == sorted(lanes)
    assert repo.brain.prior().cells[0].open == 32
