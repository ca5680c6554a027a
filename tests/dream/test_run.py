import json
import os
import signal
import subprocess
import time
from datetime import timedelta

import filelock
import pytest

from hippo import HippoError, files, times
from hippo import model as model_module
from tests.sandbox import AWS_KEY, HIPPO
from tests.scripted import CONFIRM, NOTE, QUOTE, TEXT, days_ago

FIXED = TEXT.replace("30 seconds", "75 seconds")


def clock(monkeypatch, days):
    real = times.datetime.now
    monkeypatch.setattr(times, "now", lambda: real(times.UTC) + timedelta(days))


def test_a_correction_is_one_commit_beside_an_untouched_checkout(shop, model):
    main = shop.head()
    shop.git("switch", "-qc", "feature")
    shop.commit("Unmerged work", {"src/gateway.py": "TIMEOUT = 1\n"})
    shop.write("staged.txt", "x")
    shop.git("add", "staged.txt")
    shop.write("src/gateway.py", "dirty")
    before = (shop.head(), shop.status(), (shop.root / ".git/index").read_bytes())
    model.proposes(shop.proposal())

    result = shop.json("dream")

    assert ((shop.root / ".git/index").read_bytes(), shop.head(), shop.status()) == (before[2], *before[:2])
    (receipt,) = result["receipts"]
    assert (result["status"], result["branch"], receipt["verdict"], receipt["note"]) == (
        "ok",
        "hippo-dream",
        "confirm",
        NOTE,
    )
    assert (receipt["before"], receipt["after"]) == (files.stored_hash(TEXT), files.stored_hash(FIXED))
    assert (shop.dreamed(), shop.git("rev-parse", "hippo-dream~2")) == (FIXED, main)
    name = receipt["id"]
    assert shop.git("show", "--format=", "--name-only", "hippo-dream~").split() == [
        NOTE,
        f".hippo/proposals/{name}.md",
        f".hippo/receipts/{name}.yaml",
    ]
    snapshot = f"refs/hippo/snapshots/{name}"
    assert shop.git("rev-list", "--count", snapshot) == "1"
    assert (shop.git("ls-tree", "-r", "--name-only", snapshot), shop.dreamed(ref=snapshot)) == (NOTE, TEXT)
    assert "+TIMEOUT = 75" in shop.dreamed(f".hippo/proposals/{name}.md")
    report = shop.dreamed(result["report"])
    assert "\nstatus: ok\n" in report
    assert [line for line in report.splitlines() if line.startswith("## ")] == [
        "## Inputs",
        "## Omissions",
        "## Proposals",
        "## Validation failures",
        "## Verdicts",
    ]
    proposer, reviewer = model.calls()
    assert TEXT in proposer["prompt"] and "Unmerged work" not in proposer["prompt"]
    assert QUOTE in reviewer["prompt"] and "The commit says" not in reviewer["prompt"]
    assert "You review" in reviewer["persona"] and "You review" not in proposer["persona"]
    assert (proposer["files"], proposer["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"]) == ([], "1")


def test_a_dry_run_prints_the_report_and_moves_no_ref(shop, model):
    model.proposes(shop.proposal())
    before = shop.refs()
    shown = shop.hippo("dream", "--dry-run").stdout
    assert "status: ok" in shown and f"confirm replace {NOTE}" in shown
    assert shop.refs() == before


@pytest.mark.parametrize("landing", ["waiting", "merge", "squash"])
def test_nothing_is_repeated_and_a_landed_branch_starts_clean(shop, model, landing):
    shop.dreams(model)
    shop.commit("Other work", {"README": "x"})
    if landing != "waiting":
        shop.squash() if landing == "squash" else shop.git("merge", "-q", "--no-edit", "hippo-dream")
    result = shop.brain.dream()
    assert (result.calls, result.receipts, shop.dreamed()) == (0, (), FIXED)
    assert shop.git("rev-list", "--left-right", "--count", "main...hippo-dream").split() == [
        "0",
        "3" if landing == "waiting" else "1",
    ]
    assert len(shop.records("receipts")) == 1


def test_deleting_the_branch_discards_its_work(shop, model, monkeypatch):
    (first,) = shop.dreams(model)
    assert shop.brain.prune_snapshots().snapshots == ()
    shop.git("branch", "-qD", "hippo-dream")
    clock(monkeypatch, 3)
    (second,) = shop.dreams(model)
    assert shop.json("dream", "--prune", "--dry-run")["snapshots"] == [f"refs/hippo/snapshots/{first}"]
    assert len(shop.refs("refs/hippo")) == 2
    shop.json("dream", "--prune")
    assert [ref.split()[0] for ref in shop.refs("refs/hippo")] == [f"refs/hippo/snapshots/{second}"]


def test_the_first_window_is_a_day_and_late_arrivals_are_covered(empty, model):
    empty.commit("Start", {".hippo/hippo.toml": "", NOTE: TEXT, "src/gateway.py": "a\n"}, **days_ago(9))
    empty.commit("Two days old", {"src/gateway.py": "b\n"}, **days_ago(2))
    empty.git("switch", "-qc", "slow")
    empty.commit("Long in review", {"src/gateway.py": "c\n"}, **days_ago(2))
    empty.git("switch", "-q", "main")
    assert empty.brain.dream().calls == 0
    empty.git("merge", "-q", "slow")
    empty.brain.dream()
    (prompt,) = model.prompts()
    assert "Long in review" in prompt and "Two days old" not in prompt


def test_two_edits_to_a_note_take_one_proposal_and_one_review(shop, model):
    second = shop.proposal(kind="append", new="Settlement is slow at the end of the month.")
    assert len(shop.dreams(model, shop.proposal(), second)) == 1
    assert shop.dreamed() == f"{FIXED}\n{second['new']}\n"
    assert [call["role"] for call in model.calls()] == ["proposer", "reviewer"]


@pytest.mark.parametrize(
    "command",
    ["echo More. >> {note}", "echo More. >> {note}; git commit -qam Edit; git checkout -q HEAD~ -- {note}"],
)
def test_a_note_that_someone_changes_meanwhile_is_left_alone(shop, model, command):
    model.proposes(shop.proposal()).replies(
        "reviewer", CONFIRM, run=f"cd {shop.root}; {command.format(note=NOTE)}"
    )
    result = shop.brain.dream()
    assert (result.status, result.receipts) == ("ok", ())
    assert "has changed its note" in result.failures[0]
    model.replies("reviewer", CONFIRM)
    assert len(shop.brain.dream().receipts) == 1


@pytest.mark.parametrize(
    "verdict", [{"verdict": "reject", "notes": "Staging only."}, {"verdict": "Confirm!"}, {}]
)
def test_a_rejection_gets_a_receipt_and_is_never_proposed_again(shop, model, verdict):
    model.replies("reviewer", verdict)
    (name,) = shop.dreams(model)
    assert "verdict: reject" in shop.dreamed(f".hippo/receipts/{name}.yaml")
    assert (shop.dreamed(), shop.refs("refs/hippo")) == (TEXT, [])
    shop.touch()
    model.forget().proposes(shop.proposal(old="out after 30 seconds.", new="out after 75 Seconds."))
    assert f"rejected before, in {name}" in shop.brain.dream().failures[0]
    assert model.calls("reviewer") == []


FAILURES = [
    ("proposer", "Not logged in · Please run /login", 1, "Not logged in · Please run /login"),
    ("proposer", {"result": "API Error: 400", "is_error": True}, 0, "API Error: 400"),
    ("proposer", "Well, I think the notes are lovely", 0, "the notes are lovely"),
    ("proposer", "[401] Unauthorized", 0, "[401] Unauthorized"),
    ("proposer", "", 0, "replied with nothing"),
    ("proposer", "[" * 100_000, 0, "did not reply with a JSON array"),
    ("proposer", "x" * 1_100_000, 0, "more than 1 MB"),
    ("reviewer", f"Bad key {AWS_KEY}", 1, "Bad key [redacted:aws]"),
    ("reviewer", "confirm, probably", 0, "confirm, probably"),
    ("reviewer", {"error": {"type": "overloaded"}}, 0, "overloaded"),
]


def test_a_job_whose_model_fails_changes_nothing_and_is_retried_alone(shop, model):
    retries = ".hippo/notes/retries.md"
    shop.commit("Another note", {retries: "---\nfiles: src/gateway.py\n---\nWe retry every call 3 times.\n"})
    extra = shop.proposal(note=retries, kind="append", new="Each try waits longer.")
    for role, reply, status, message in FAILURES:
        model.forget().proposes(shop.proposal()).proposes(extra, when="We retry")
        model.replies(role, reply, "We retry", status)
        result = shop.brain.dream(passes=["verify"])
        assert (result.status, result.left) == ("failed", 1), message
        assert (shop.dreamed(), len(shop.refs("refs/hippo"))) == (FIXED, 1), message
        assert message in result.error and message in shop.dreamed(result.report)
    model.forget().proposes(extra)
    result = shop.brain.dream(passes=["verify"])
    assert (result.status, result.calls, [each.note for each in result.receipts]) == ("ok", 2, [retries])


@pytest.mark.parametrize("reply", ["[]\n\nThe note still holds.", "[] Nothing to change [really]."])
def test_an_empty_list_may_be_followed_by_a_remark(shop, model, reply):
    model.replies("proposer", reply)
    assert (shop.brain.dream().status, shop.brain.dream().calls) == ("ok", 0)


def test_replies_may_be_wrapped_and_the_reviewer_may_be_another_program(shop, model):
    model.configure(reviewer_command=model.command)
    model.replies(
        "proposer", {"result": f"Here:\n```json\n{json.dumps([shop.proposal()])}\n```", "is_error": False}
    )
    model.replies("reviewer", f"```\n{json.dumps(CONFIRM)}\n```")
    shop.brain.dream()
    assert shop.dreamed() == FIXED
    assert model.prompts("reviewer")[0].startswith("You review one proposed change")


def test_a_missing_model_fails_only_the_passes_that_need_one(shop, model):
    model.configure(model_command=["no-such-model"])
    shop.git("mv", "src/gateway.py", "src/pay.py")
    shop.commit("Move the gateway")
    done = shop.hippo("dream", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"]) == (1, "failed")
    assert "error: verify: no-such-model is not installed" in done.stderr
    assert "\nstatus: failed\n" in shop.dreamed(result["report"])
    assert "[src/pay.py]" in shop.dreamed()
    shop.brain.dream(passes=["tidy"])
    assert shop.brain.context().text.startswith("warning: dreaming failed")
    assert "no-such-model" in shop.brain.review().error


def is_gone(pid_file):
    status = f"/proc/{pid_file.read_text().strip()}/stat"
    for _ in range(200):
        try:
            with open(status) as file:
                if ") Z " in file.read():
                    return True
        except OSError:
            return True
        time.sleep(0.02)
    return False


def test_a_hanging_model_is_stopped_with_its_children(shop, model, monkeypatch, tmp_path):
    monkeypatch.setattr(model_module, "TIMEOUT_SECONDS", 1)
    model.configure(model_command=["sh", "-c", f"sleep 100 & echo $! > {tmp_path}/pid; wait"])
    assert "gave no reply in 1 seconds" in shop.brain.dream().error
    assert is_gone(tmp_path / "pid")


def test_a_second_dream_is_refused_and_a_stopped_one_takes_its_model_along(shop, model, tmp_path):
    model.configure(
        model_command=[
            "sh",
            "-c",
            f"echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 100",
        ]
    )
    with subprocess.Popen([HIPPO, "dream"], cwd=shop.root) as first:
        while not (tmp_path / "pid").exists() and first.poll() is None:
            time.sleep(0.02)
        assert "another dream is running" in shop.error("dream")
        os.kill(first.pid, signal.SIGTERM)
    assert is_gone(tmp_path / "pid")
    with filelock.FileLock(shop.root / ".git/hippo/dream.lock", timeout=0):
        assert shop.refs("refs/heads/hippo-dream") == []


def test_the_branch_never_moves_while_checked_out(shop, model, tmp_path):
    (name,) = shop.dreams(model)
    shop.git("worktree", "add", "-q", str(tmp_path / "look"), "hippo-dream")
    before = shop.refs()
    for attempt in (
        shop.brain.dream,
        lambda: shop.brain.review(reject=[name]),
        lambda: shop.brain.revert(name),
    ):
        with pytest.raises(HippoError, match=r"hippo-dream is checked out in .*look"):
            attempt()
    assert (shop.refs(), len(model.calls())) == (before, 2)


def test_context_warns_when_dreaming_is_late(shop, model, monkeypatch):
    shop.git("branch", "old")
    assert shop.brain.context().text == ""
    shop.brain.dream()
    shop.squash()
    shop.git("branch", "-qD", "hippo-dream")
    clock(monkeypatch, 1.4)
    assert shop.brain.context().text == ""
    clock(monkeypatch, 1.6)
    assert shop.brain.context().text.startswith("warning: dreaming is late: it last ran 38 hours ago")
    shop.brain.dream()
    assert shop.brain.context().text == ""


def test_a_note_with_a_credential_or_not_yet_committed_is_not_sent(shop, model):
    shop.commit("Oops", {NOTE: f"{TEXT}Key: {AWS_KEY}\n"})
    shop.note("new.md", "---\nfiles: src/gateway.py\n---\nUncommitted.")
    result = shop.brain.dream()
    assert (model.calls(), result.omissions) == ([], (f"verify: {NOTE}: it holds a credential",))
    assert "leaves out 1 note here that main does not have yet" in result.warnings[0]


def test_a_credential_in_a_diff_reaches_neither_model_nor_record(shop, model):
    key = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 400
        + "-----END PRIVATE KEY-----"
    )
    shop.cause = shop.commit(
        QUOTE, {"src/gateway.py": f'TIMEOUT = 75\nKEY = "{AWS_KEY}"\nPEM = """{key}"""\n'}
    )
    (name,) = shop.dreams(model)
    everything = str(model.calls()) + shop.dreamed(f".hippo/proposals/{name}.md")
    assert "[redacted:aws]" in everything and AWS_KEY not in everything and "MIIEvQ" not in everything


def test_a_base_that_was_reset_takes_its_commits_with_it(shop, model):
    shop.commit("Regretted", {"secret.txt": "x"})
    shop.dreams(model)
    shop.git("reset", "-q", "--hard", "HEAD~")
    shop.brain.dream()
    assert "Regretted" not in shop.git("log", "hippo-dream") and shop.dreamed() == FIXED


def test_a_change_whose_text_was_edited_on_main_is_withdrawn(shop, model):
    (name,) = shop.dreams(model)
    edited = TEXT.replace("30 seconds", "a minute or so")
    shop.commit("Edit by hand", {NOTE: edited})
    assert f"{name} for {NOTE} was withdrawn" in shop.brain.dream().warnings[0]
    assert (shop.dreamed(), shop.brain.review().changes, shop.brain.show_proposal(name).state) == (
        edited,
        (),
        "withdrawn",
    )
    shop.touch()
    model.forget()
    shop.brain.dream()
    assert len(shop.records("receipts")) == 2


def test_a_correction_that_was_withdrawn_is_looked_at_again_once(shop, model):
    shop.dreams(model)
    moved = ".hippo/notes/pay.md"
    shop.git("mv", NOTE, moved)
    shop.commit("Rename")
    shop.dreams(model, shop.proposal(note=moved))
    assert (shop.dreamed(moved), shop.brain.dream(passes=["verify"]).calls) == (FIXED, 0)


def test_what_is_over_the_budget_is_taken_up_next_time(shop, model):
    shop.commit("Notes", {f".hippo/notes/{n}.md": f"---\nfiles: src\n---\nClaim {n}." for n in range(4)})
    model.configure(dream_budget_kb=4)
    runs = [shop.brain.dream(passes=["verify"]) for _ in range(2)]
    runs += [shop.brain.dream(passes=["verify"], budget=1) for _ in range(2)]
    assert [(run.calls, run.left) for run in runs] == [(2, 3), (2, 1), (1, 0), (0, 0)]
    assert len(set(model.prompts())) == 5 and all(QUOTE in prompt for prompt in model.prompts())
    assert NOTE in model.prompts()[0]
    sent = sum(len((call["persona"] + call["prompt"]).encode()) for call in model.calls()[:2])
    assert runs[0].sent_bytes == sent and f"\nsent_bytes: {sent}\n" in shop.dreamed(runs[0].report)


def test_no_note_is_dropped_when_more_are_left_than_a_report_lists(shop, model, monkeypatch):
    monkeypatch.setattr("hippo.dream.run._MAX_LEFT", 2)
    shop.commit("Notes", {f".hippo/notes/{n}.md": f"---\nfiles: src\n---\nClaim {n}." for n in range(4)})
    runs = [shop.brain.dream(passes=["verify"], budget=1) for _ in range(6)]
    assert [(run.calls, run.left) for run in runs] == [(1, 4), (1, 3), (1, 2), (1, 1), (1, 0), (0, 0)]
    assert len(set(model.prompts())) == 5 and all(QUOTE in prompt for prompt in model.prompts())


def test_a_change_is_made_again_on_new_evidence_alone(shop, model):
    shop.dreams(model)
    shop.squash()
    shop.commit("Roll back", {NOTE: TEXT, "src/gateway.py": "TIMEOUT = 30\n"})
    assert "made before on the same evidence" in shop.brain.dream().failures[0]
    shop.cause = shop.commit(QUOTE, {"src/gateway.py": "TIMEOUT = 75\n"})
    shop.dreams(model)
    shop.commit("Other work", {"README": "x"})
    assert (shop.brain.dream().warnings, shop.dreamed()) == ((), FIXED)


def test_misuse(shop, model, tmp_path):
    assert "choose from tidy, verify, consolidate" in shop.error("dream", "--pass", "nope")
    shop.error("dream", "--prune", "--pass", "tidy", status=2)
    shop.write(".hippo/hippo.toml", 'passes_off = ["verify", "typo"]')
    result = shop.brain.dream()
    assert (result.calls, result.warnings) == (0, ("passes_off names typo, which is no pass",))
    (shop.root / ".hippo/hippo.toml").unlink()
    assert "hippo start" in shop.error("dream")
