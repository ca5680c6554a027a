"""A running agent answers a dream's jobs through --next and --reply."""

import json

import pytest

from hippo import HippoError
from tests.scripted import CONFIRM, NOTE, TEXT
from tests.transcripts import Transcript


def reply(shop, job, value, by="agent"):
    return shop.brain.reply_to_dream_job(job.id, json.dumps(value), by=by)


def test_an_agent_and_its_subagent_correct_a_note_with_no_model(shop, model):
    job = shop.json("dream", "--next")["job"]
    printed = shop.hippo("dream", "--next").stdout
    assert f"hippo dream --reply {job['id']} --by" in printed and TEXT in printed
    said = shop.hippo(
        "dream", "--reply", job["id"], "--by", "claude", stdin=json.dumps([shop.proposal()])
    ).stdout
    assert "fresh subagent" in said and "75 seconds" not in said
    review = shop.json("dream", "--next")["job"]
    assert (review["role"], "The commit says" in review["prompt"]) == ("reviewer", False)
    answer = ("dream", "--reply", review["id"], "--by")
    assert "cannot review" in shop.error(*answer, "Claude", stdin=json.dumps(CONFIRM))

    result = shop.json(*answer, "claude subagent", stdin=json.dumps(CONFIRM))["result"]

    assert [each["reviewer"] for each in result["receipts"]] == ["reviewer (claude subagent)"]
    assert (result["calls"], model.calls(), shop.status()) == (2, [], [])
    assert shop.dreamed() == TEXT.replace("30 seconds", "75 seconds")
    assert "The dream is finished" in shop.hippo("dream", "--next").stdout


def test_a_reply_says_why_code_refused_its_proposal(shop):
    job, invented = shop.brain.next_dream_job().job, json.dumps([shop.proposal(new="99 seconds")])
    said = shop.hippo("dream", "--reply", job.id, "--by", "claude", stdin=invented).stdout
    assert f"Code refused proposal 1, replace {NOTE}" in said and "99" in said and "one more try" in said
    assert reply(shop, shop.brain.next_dream_job().job, [shop.proposal()]).job.refused == ()


def test_a_reply_that_is_unknown_finished_or_unusable_changes_nothing(shop):
    assert "unknown or finished" in shop.error("dream", "--reply", "nope", "--by", "me", stdin="[]")
    job = shop.brain.next_dream_job().job
    assert "is still open" in shop.error("dream", "--reply", job.id, "--by", "me", stdin="Looks fine")
    review = reply(shop, job, [shop.proposal()]).job
    with pytest.raises(HippoError, match="unknown or finished"):
        reply(shop, job, [])
    with pytest.raises(HippoError, match="gave no verdict"):
        reply(shop, review, "confirm", "subagent")
    assert (shop.brain.next_dream_job().job, shop.refs("refs/hippo")) == (review, [])
    for misuse in (
        ["--reply", "x"],
        ["--by", "me"],
        ["--next", "--dry-run"],
        ["--reply=x", "--by=me", "--budget=1"],
    ):
        shop.error("dream", *misuse, status=2)


@pytest.mark.parametrize("stage", ["proposal", "review"])
@pytest.mark.parametrize("change", ["edit", "code"])
def test_a_reply_is_outdated_once_the_note_or_its_code_has_changed(shop, stage, change):
    job, answer = shop.brain.next_dream_job().job, [shop.proposal()]
    if stage == "review":
        job, answer = reply(shop, job, answer).job, CONFIRM
    if change == "edit":
        shop.write(NOTE, f"{TEXT}More.\n")
    else:
        shop.commit("Wait less", {"src/gateway.py": "TIMEOUT = 45\nRETRIES = 3\n"})
    with pytest.raises(HippoError, match="outdated"):
        reply(shop, job, answer, stage)
    again = shop.brain.next_dream_job().job
    assert (again.role, again.id != job.id, shop.refs("refs/hippo")) == ("proposer", True, [])


def test_a_new_note_is_anchored_and_a_later_dream_is_not_shown_this_one(shop, model):
    job = shop.brain.next_dream_job().job
    new = {"kind": "create", "note": ".hippo/notes/wait.md", "new": "# Waiting\n\n`TIMEOUT` is in seconds."}
    review = reply(shop, job, [shop.proposal(**new)]).job
    reply(shop, review, CONFIRM, "subagent")
    assert "files: [src/gateway.py]" in shop.dreamed(new["note"])
    session = Transcript(shop.root).ask("/hippo:dream").run("hippo dream --next", job.prompt)
    session.reply("The gateway's calls time out after 75 seconds now.")
    assert shop.brain.dream().calls == 0


def test_forgetting_a_session_ends_the_run_that_quotes_it(shop):
    Transcript(shop.root).ask("The zanzibar gateway call is retried").edit("src/gateway.py")
    job = shop.brain.next_dream_job().job
    assert "zanzibar" in job.prompt
    shop.brain.forget_session("one")
    assert not any(b"zanzibar" in file.read_bytes() for file in shop.root.glob(".git/hippo/*.json"))
