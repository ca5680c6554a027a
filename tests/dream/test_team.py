"""Dreams that pass through a remote."""

import shutil

import pytest

from hippo import HippoError
from tests.scripted import NOTE, TEXT

FIXED = TEXT.replace("30 seconds", "75 seconds")


@pytest.mark.parametrize("remote", ["there", "gone", "removed"])
def test_dream_sync_squash_fresh_clone_edit_and_revert(shop, forge, model, tmp_path, remote):
    _, name = shop.dreams_each(model, shop.proposal(), shop.proposal(old="on Mondays", new="weekly"))
    assert shop.json("sync")["snapshots_pushed"] == 2
    shop.squash("origin/hippo-dream")
    shop.git("push", "-q", "origin", "main", ":hippo-dream")
    fresh = forge.teammate(tmp_path / "fresh")
    if remote != "there":
        shutil.rmtree(forge.root) if remote == "gone" else fresh.git("remote", "remove", "origin")
    fresh.commit(
        "Edit", {NOTE: fresh.read(NOTE).replace("3 times", "5 times").replace("Never log", "Do not log")}
    )

    assert fresh.json("revert", name)["snapshot"] == (remote == "there")

    assert fresh.read(NOTE) == FIXED.replace("3 times", "5 times").replace("Never log", "Do not log")
    assert fresh.status() == []


def test_two_clones_dream_on_one_day_and_nothing_is_lost_or_applied_twice(shop, forge, model, tmp_path):
    other = forge.teammate(tmp_path / "other")
    same = shop.proposal(kind="append", new="Both say this.")
    ours = shop.dreams_each(
        model, shop.proposal(), same, shop.proposal(kind="append", new="Only we say this.")
    )
    theirs = other.dreams_each(
        model, shop.proposal(new="75 s"), same, shop.proposal(old="3 times", new="again")
    )
    for clone in (shop, other, shop):
        clone.brain.sync()

    assert shop.refs("refs/heads/hippo-dream", "refs/hippo/snapshots") == forge.refs(
        "refs/heads/hippo-dream", "refs/hippo"
    )
    assert other.refs("refs/heads/hippo-dream") == shop.refs("refs/heads/hippo-dream")
    assert shop.dreamed() == FIXED.replace("3 times", "again") + "\nBoth say this.\n\nOnly we say this.\n"
    states = [shop.brain.show_proposal(name).state for name in ours + theirs]
    assert states == ["applied"] * 3 + ["withdrawn"] * 2 + ["applied"]
    assert (len(shop.records("reports")), len(forge.refs("refs/hippo"))) == (6, 6)
    again = other.brain.sync()
    assert (again.pushed, again.fetched) == (False, 0)
    model.forget()
    assert [clone.brain.dream(passes=["verify"]).calls for clone in (other, other)] == [1, 0]


def test_two_runs_cannot_retire_both_of_two_notes(shop, forge, model, tmp_path):
    shop.commit("Again", {".hippo/notes/twin.md": TEXT.replace("id: gateway", "id: twin") + "More."})
    shop.git("push", "-q")
    other = forge.teammate(tmp_path / "other")
    for clone, path, kept in [(shop, NOTE, "twin"), (other, ".hippo/notes/twin.md", "gateway")]:
        model.forget().proposes(
            shop.proposal(note=path, kind="retire", evidence=[kept]), when=f"UNTRUSTED {path}"
        )
        assert len(clone.brain.dream(passes=["verify"]).receipts) == 1
    shop.brain.sync()
    assert "retired in its favour" in other.brain.sync().warnings[0]
    assert "retired" in other.dreamed() and "retired" not in other.dreamed(".hippo/notes/twin.md")


def test_sync_moves_nothing_else_and_never_publishes_unpushed_code(shop, forge, model, tmp_path):
    other = forge.teammate(tmp_path / "other")
    other.git("tag", "theirs")
    other.git("push", "-q", "origin", "theirs", "main:topic")
    shop.git("tag", "-a", "ours", "-m", "x")
    shop.git("config", "push.followTags", "true")
    shop.commit("Not ready", {"wip.py": "x"})
    shop.dreams(model)
    before = forge.refs()
    result = shop.brain.sync()
    assert (result.pushed, forge.refs()) == (False, before)
    assert "commits of main that origin lacks" in result.warnings[0]
    shop.git("push", "-q", "--no-follow-tags")
    assert shop.brain.sync().pushed
    assert (shop.git("tag"), forge.git("tag"), shop.refs("refs/remotes/origin/topic")) == (
        "ours",
        "theirs",
        [],
    )
    shop.git("switch", "-q", "hippo-dream")
    shop.commit("Code on the wrong branch", {"wip.py": "y"})
    shop.git("switch", "-q", "main")
    assert "changes more than notes" in shop.brain.sync().warnings[0]


def test_a_push_that_arrives_between_fetch_and_push_is_not_overwritten(shop, forge, model, tmp_path):
    other = forge.teammate(tmp_path / "other")
    other.git("switch", "-qc", "hippo-dream")
    theirs = other.commit("By hand", {".hippo/notes/hand.md": "Mine."})
    shop.dreams(model)
    race = f"#!/bin/sh\nrm $0\nenv -i PATH=$PATH git -C {other.root} push -q origin hippo-dream\n"
    shop.write(".git/hooks/pre-push", race).chmod(0o755)
    assert shop.brain.sync().pushed
    assert (forge.git("rev-parse", "hippo-dream~2"), forge.dreamed()) == (theirs, FIXED)


@pytest.mark.parametrize("deleted", [True, False])
def test_after_a_squash_on_the_forge_the_next_sync_brings_nothing_back(shop, forge, model, tmp_path, deleted):
    shop.dreams(model)
    shop.brain.sync()
    other = forge.teammate(tmp_path / "other")
    assert len(other.brain.review().changes) == 1
    other.squash("origin/hippo-dream")
    other.git("push", "-q", "origin", "main", *([":hippo-dream"] if deleted else []))
    stale = shop.brain.sync()
    assert (stale.pushed, "run `git fetch`" in str(stale.warnings)) == (False, deleted)
    shop.git("fetch", "-q")
    assert (shop.brain.sync().warnings, shop.brain.dream().calls, shop.brain.sync().pushed) == ((), 0, True)
    assert forge.git("rev-parse", "hippo-dream~") == other.head()


def test_a_branch_deleted_on_the_forge_is_discarded_for_everyone(shop, forge, model):
    shop.dreams(model)
    shop.brain.sync()
    forge.git("branch", "-qD", "hippo-dream")
    assert shop.brain.dream().calls == 0
    assert "were discarded on origin" in shop.brain.sync().warnings[0]
    assert (forge.refs("refs/heads/hippo-dream"), shop.brain.review().changes) == ([], ())
    assert len(shop.dreams(model)) == 1


def test_a_persons_rejection_outlives_the_closed_pull_request(shop, forge, model):
    shop.brain.review(reject=shop.dreams(model))
    shop.brain.sync()
    forge.git("branch", "-qD", "hippo-dream")
    shop.brain.sync()
    assert "reverted before" in shop.brain.dream().failures[0]


def test_a_rejection_reaches_a_clone_that_made_the_same_change(shop, forge, model, tmp_path):
    other = forge.teammate(tmp_path / "other", "--single-branch", "--depth", "2")
    shop.brain.review(reject=shop.dreams(model))
    shop.brain.sync()
    other.dreams(model)
    assert "was refused in" in other.brain.sync().warnings[0]
    assert forge.dreamed() == TEXT


def test_a_teammate_who_has_pulled_more_sets_the_base(shop, forge, model, tmp_path):
    other = forge.teammate(tmp_path / "other")
    newer = other.touch()
    other.git("push", "-q")
    other.dreams(model, shop.proposal(old="3 times", new="again"))
    other.brain.sync()
    shop.dreams(model)
    assert shop.brain.sync().pushed
    shop.brain.dream()
    assert shop.git("merge-base", "hippo-dream", newer) == newer
    assert shop.dreamed() == FIXED.replace("3 times", "again")


def test_no_remote_and_an_unreachable_one(shop, tmp_path):
    with pytest.raises(HippoError, match="has no remote"):
        shop.brain.sync()
    shop.git("remote", "add", "origin", str(tmp_path / "nowhere"))
    assert "does not appear to be a git repository" in shop.error("sync")


@pytest.mark.parametrize("guess", ["feature", "main"])
def test_dreams_of_a_wrongly_guessed_default_branch_are_not_pushed(shop, forge, model, guess):
    model.configure(model_command=[])
    shop.git("switch", "-qc", "develop")
    shop.git("push", "-q", "origin", "develop")
    forge.git("symbolic-ref", "HEAD", "refs/heads/develop")
    shop.git("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")
    if guess == "feature":
        shop.git("push", "-q", "origin", ":main")
        shop.git("branch", "-qD", "main")
        shop.git("switch", "-qc", "feature")
        shop.fix("cart")
    shop.brain.dream()
    assert f"{guess} was taken for the default branch, but that of origin is develop" in shop.error("sync")
    assert forge.refs("refs/heads/hippo-dream") == []

    shop.git("remote", "set-head", "origin", "--auto")
    synced = shop.brain.sync()
    assert synced.pushed == (guess == "main")
    if guess == "feature":
        assert "one of its dreams read feature" in synced.warnings[-1]
        shop.git("push", "-q", "origin", "feature:develop")
        assert shop.brain.sync().pushed
