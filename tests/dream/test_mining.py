"""The learn pass, on a machine with no model."""

import pytest


@pytest.fixture(autouse=True)
def no_model(model):
    model.configure(model_command=[])


def unmined(repo):
    return repo.brain.status().unmined


def test_lessons_are_mined_once_and_can_be_rejected_or_merged(shop):
    fixes = {f"commit:{shop.fix(name)}" for name in ("cart", "stock")}
    assert "2 commits to learn from" in shop.hippo("status").stdout
    result = shop.json("dream")
    assert (result["status"], result["calls"], shop.status(), unmined(shop)) == ("ok", 0, [], 0)
    assert "verify: it needs a model, and model_command is empty" in result["omissions"]
    assert {receipt["evidence"][0] for receipt in result["receipts"]} == fixes
    assert (shop.brain.dream().receipts, shop.brain.learn().lessons) == ((), ())
    kept, refused = result["receipts"]
    shop.brain.review(reject=[refused["id"]])
    assert shop.brain.dream().receipts == ()
    shop.brain.review(merge=True)
    assert [(shop.root / each["note"]).exists() for each in (kept, refused)] == [True, False]
    assert (shop.brain.learn().lessons, shop.brain.dream().receipts) == ((), ())


def test_a_dream_leaves_what_learn_has_mined_and_what_is_not_merged(shop):
    shop.fix("cart")
    assert len(shop.brain.learn().lessons) == 1
    assert shop.brain.dream().receipts == ()
    shop.git("switch", "-qc", "feature")
    shop.fix("stock")
    assert shop.brain.dream(passes=["learn"]).receipts == ()


def test_nothing_is_left_to_learn_after_a_run_that_found_no_lesson(shop):
    shop.commit("Fix crash in the gateway", {"src/gateway.py": "TIMEOUT = 75\n"})
    assert unmined(shop) == 1
    assert (shop.brain.learn().lessons, unmined(shop)) == ((), 0)
    shop.fix("cart")
    assert unmined(shop) == 1
