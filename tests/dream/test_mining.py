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
    assert (result["mined"], result["anchored"]) == (2, 0)
    kept, refused = shop.brain.review().lessons
    assert {f"commit:{each.commit}" for each in (kept, refused)} == fixes
    assert (len(shop.records("receipts")), shop.records("proposals"), shop.refs("refs/hippo/snapshots")) == (
        1,
        [],
        [],
    )
    assert shop.git("rev-list", "--count", "main..hippo-dream") == "2"
    assert f"{kept.id}  {kept.title}" in shop.hippo("review").stdout
    shop.brain.dream()
    assert (shop.brain.review().lessons, shop.brain.learn().lessons) == ((kept, refused), ())
    left = shop.brain.review(reject=[refused.id[:7]])
    assert (left.rejected, left.lessons, left.changes, left.other_commits) == ((refused.id,), (kept,), (), ())
    shop.touch()
    shop.brain.dream()
    assert shop.brain.review().lessons == (kept,)
    assert shop.brain.review(merge=True).merged == ()
    assert [(shop.root / each.note).exists() for each in (kept, refused)] == [True, False]
    shop.brain.forget(kept.id)
    shop.brain.commit()
    shop.brain.dream()
    assert (shop.brain.learn(all=True).lessons, shop.brain.review().lessons) == ((), ())


def test_a_lesson_that_was_rejected_does_not_come_back_from_a_teammates_run(shop, forge, tmp_path):
    shop.fix("cart")
    shop.git("push", "-q")
    other = forge.teammate(tmp_path / "other")
    for clone in (shop, other):
        clone.brain.dream()
    shop.brain.review(reject=[shop.brain.review().lessons[0].id])
    for clone in (shop, other, shop):
        clone.brain.sync()
    assert (shop.records("notes/lessons"), other.brain.review().lessons) == ([], ())


def test_a_commit_that_two_teammates_mine_gets_one_lesson(shop, forge, tmp_path):
    shop.fix("cart")
    shop.git("push", "-q")
    other = forge.teammate(tmp_path / "other")
    shop.brain.dream()
    (first,) = shop.brain.review().lessons
    later = other.fix("stock")
    other.git("push", "-q")
    other.brain.dream()
    for clone in (shop, other):
        clone.brain.sync()
    waiting = other.brain.review()
    assert [each.commit for each in waiting.lessons] == [first.commit, later]
    assert (waiting.lessons[0], waiting.other_commits) == (first, ())
    assert other.brain.review(reject=[first.id], merge=True).landed_notes == 1


def test_a_dream_leaves_what_learn_has_mined_and_what_is_not_merged(shop):
    shop.fix("cart")
    assert len(shop.brain.learn().lessons) == 1
    shop.brain.dream()
    shop.git("switch", "-qc", "feature")
    shop.fix("stock")
    shop.brain.dream(passes=["learn"])
    assert shop.brain.review().lessons == ()


def test_nothing_is_left_to_learn_after_a_run_that_found_no_lesson(shop):
    shop.commit("Fix crash in the gateway", {"src/gateway.py": "TIMEOUT = 75\n"})
    assert unmined(shop) == 1
    assert (shop.brain.learn().lessons, unmined(shop)) == ((), 0)
    shop.fix("cart")
    assert unmined(shop) == 1
