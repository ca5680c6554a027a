"""Review and revert."""

import pytest

from hippo import HippoError
from tests.sandbox import Clone
from tests.scripted import NOTE, TEXT, Shop

FIXED = TEXT.replace("30 seconds", "75 seconds")
RULE = ".hippo/notes/rules/settlement.md"


def two_changes(shop, model):
    return shop.dreams(
        model, shop.proposal(), shop.proposal(note=RULE, kind="create", new="# Settlement\n\nIt is slow.")
    )


def landed(shop, model):
    (name,) = shop.dreams(model)
    shop.brain.review(merge=True)
    return name


def test_review_shows_diffs_with_evidence_and_lands_what_is_not_rejected(shop, model):
    fix, rule = two_changes(shop, model)
    shown = shop.hippo("review").stdout
    assert "Calls time out after [-30-]{+75+} seconds." in shown and "id: gateway" not in shown
    assert "  | + TIMEOUT = 75" in shown and "2 changes waiting" in shown
    assert len(shop.json("review", "--ok", fix, rule[:6])["approved"]) == 2
    assert [each.approved_by for each in shop.brain.review().changes] == [("Test User",)] * 2
    shop.write("staged.txt", "x")
    shop.git("add", "staged.txt")
    shop.write("src/gateway.py", "dirty")

    result = shop.json("review", "--reject", rule, "--merge")

    assert (result["merged"], result["changes"], result["commit"]) == ([fix], [], shop.head())
    assert result["landed_notes"] == 1
    assert (shop.read(NOTE), (shop.root / RULE).exists()) == (FIXED, False)
    assert shop.status() == [" M src/gateway.py", "A  staged.txt"]
    assert (shop.json("show", "proposal", rule)["state"], shop.brain.show_proposal(fix).landed) == (
        "reverted",
        True,
    )
    assert [each["kind"] for each in shop.json("show", "note", RULE)["receipts"]] == ["create", "revert"]
    assert fix in shop.hippo("show", "note", "gateway").stdout
    assert shop.brain.check(range=f"{shop.cause}..HEAD").findings == ()
    with pytest.raises(HippoError, match="has landed already"):
        shop.brain.review(reject=[fix])


def test_merging_on_a_feature_branch_brings_none_of_mains_code(shop, model):
    shop.git("branch", "feature", "HEAD~")
    shop.dreams(model)
    shop.git("switch", "-q", "feature")
    shop.commit("Edit the next line", {NOTE: TEXT.replace("3 times", "4 times")})
    shop.brain.review(merge=True)
    assert (shop.read(NOTE), shop.read("src/gateway.py")[:12]) == (
        FIXED.replace("3 times", "4 times"),
        "TIMEOUT = 30",
    )
    assert (shop.brain.review(merge=True).commit, shop.brain.dream().calls) == (None, 0)


def test_merging_is_refused_over_edits_conflicts_and_code(shop, model):
    (name,) = shop.dreams(model)
    shop.git("switch", "-qc", "feature")
    shop.write(NOTE, TEXT.replace("30", "45"))
    with pytest.raises(HippoError, match="has uncommitted edits"):
        shop.brain.review(merge=True)
    head = shop.commit("Edit")
    with pytest.raises(HippoError, match=f"{name} does not fit"):
        shop.brain.review(merge=True)
    shop.git("switch", "-q", "hippo-dream")
    shop.commit("Slip in code", {"src/evil.py": "x"})
    shop.git("switch", "-q", "main")
    assert shop.brain.review().other_commits[0].files == ("src/evil.py",)
    with pytest.raises(HippoError, match="changes src/evil"):
        shop.brain.review(merge=True)
    assert (shop.git("rev-parse", "feature"), shop.head(), shop.status()) == (head, shop.cause, [])


def test_a_persons_commit_on_the_branch_is_kept_until_it_lands(shop, model):
    shop.dreams(model)
    shop.git("switch", "-q", "hippo-dream")
    shop.commit("Say it better", {NOTE: FIXED.replace("75 seconds", "75 s")})
    shop.git("switch", "-q", "main")
    shop.commit("Other work", {"README": "x"})
    shop.brain.review(ok=[shop.brain.review().changes[0].id])
    assert "75 s.\n" in shop.dreamed()
    shop.git("switch", "-q", "hippo-dream")
    shop.commit("And again", {NOTE: FIXED.replace("75 seconds", "75 sec")})
    shop.git("switch", "-q", "main")
    shop.squash()
    shop.commit("Later", {NOTE: FIXED.replace("75 seconds", "90 seconds")})
    shop.brain.dream(passes=["tidy"])
    assert shop.git("rev-parse", "hippo-dream~") == shop.head()


def test_a_revert_can_be_reverted_and_bars_the_change_for_everyone(shop, model, tmp_path):
    name = landed(shop, model)
    undo = shop.json("revert", name[:5])
    assert (shop.read(NOTE), shop.status(), undo["commit"], undo["branch"]) == (TEXT, [], shop.head(), "main")
    assert shop.dreamed(ref=f"refs/hippo/snapshots/{undo['id']}") == FIXED
    with pytest.raises(HippoError, match=f"reverted already, by {undo['id']}"):
        shop.brain.revert(name)

    other = shop.teammate(tmp_path / "other")
    other.touch()
    model.forget().proposes(shop.proposal(), shop.proposal(new="a minute and a quarter"))
    result = other.brain.dream()
    assert [f"in {undo['id']}" in failure for failure in result.failures] == [True, True]
    assert "Confirmed by a person: Calls time out after 30 seconds." in model.prompts()[0]
    assert model.calls("reviewer") == []

    shop.brain.revert(undo["id"])
    assert (shop.read(NOTE), shop.brain.show_proposal(name).state) == (FIXED, "applied")


def test_a_waiting_change_is_reverted_on_the_dream_branch(shop, model):
    (name,) = shop.dreams(model)
    undo = shop.brain.revert(name)
    assert (undo.branch, shop.dreamed(), shop.head(), shop.brain.review().changes) == (
        "hippo-dream",
        TEXT,
        shop.cause,
        (),
    )
    shop.brain.revert(undo.id)
    assert (shop.dreamed(), [each.id for each in shop.brain.review().changes]) == (FIXED, [name])


@pytest.mark.parametrize("snapshot", [True, False])
def test_an_overlapping_edit_needs_force_and_the_others_stay(shop, model, snapshot):
    name = landed(shop, model)
    if not snapshot:
        shop.git("update-ref", "-d", f"refs/hippo/snapshots/{name}")
    shop.write(NOTE, FIXED.replace("75", "90").replace("3 times", "4 times"))
    with pytest.raises(HippoError, match="has uncommitted edits"):
        shop.brain.revert(name, force=True)
    head = shop.commit("Edit")
    with pytest.raises(HippoError, match="has been edited"):
        shop.brain.revert(name)
    assert shop.head() == head
    assert shop.brain.revert(name, force=True).snapshot == snapshot
    assert shop.read(NOTE) == TEXT.replace("3 times", "4 times")


def test_a_created_note_goes_and_comes_back_and_a_renamed_one_is_followed(shop, model):
    fix, rule = two_changes(shop, model)
    shop.brain.review(merge=True)
    text = shop.read(RULE)
    undo = shop.brain.revert(rule)
    assert not (shop.root / RULE).exists()
    shop.git("update-ref", "-d", f"refs/hippo/snapshots/{undo.id}")
    shop.brain.revert(undo.id)
    assert shop.read(RULE) == text
    shop.git("mv", NOTE, ".hippo/notes/pay.md")
    shop.commit("Rename")
    shop.brain.revert(fix)
    assert (shop.read(".hippo/notes/pay.md"), len(shop.brain.show_note("gateway").receipts)) == (TEXT, 2)


def test_what_revert_refuses(shop, model):
    model.replies("reviewer", {"verdict": "reject"}, when="It is slow")
    fix, rule = two_changes(shop, model)
    shop.brain.review(merge=True)
    forged = shop.read(f".hippo/receipts/{fix}.yaml").replace(fix, "forged").replace(NOTE, "src/gateway.py")
    head = shop.commit(
        "Forge", {".hippo/receipts/forged.yaml": forged, ".hippo/receipts/bad.yaml": "id: ../x"}
    )
    shop.git("update-ref", f"refs/hippo/snapshots/{fix}", head)
    refusals = {
        "nope": "no receipt, note or commit has",
        rule: "not an applied confirmation",
        "forged": "not a note",
        fix: "does not have the hash",
    }
    for name, why in refusals.items():
        with pytest.raises(HippoError, match=why):
            shop.brain.revert(name, force=True)
    shop.write(".git/MERGE_HEAD", head)
    with pytest.raises(HippoError, match="a merge is in progress"):
        shop.brain.revert(fix)
    assert (shop.head(), shop.status()) == (head, [])


def test_sha256_another_notes_dir_a_crlf_checkout_and_signing(tmp_path, model):
    shop = Shop(Clone.new(tmp_path / "big", "--object-format=sha256").root).story()
    shop.git("branch", "-m", "develop")
    shop.git("mv", ".hippo/notes", "docs")
    shop.commit("Move the notes", {".hippo/hippo.toml": 'notes_dir = "docs"'})
    shop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / "key"))
    settings = {
        "gpg.format": "ssh",
        "user.signingkey": str(tmp_path / "key"),
        "commit.gpgsign": "true",
        "core.autocrlf": "true",
    }
    for key, value in settings.items():
        shop.git("config", key, value)
    (name,) = shop.dreams(model, shop.proposal(note="docs/gateway.md"))
    shop.brain.review(merge=True)
    shop.brain.revert(name)
    assert (shop.read("docs/gateway.md"), shop.status()) == (TEXT.replace("\n", "\r\n"), [])
    assert all("gpgsig" in shop.git("cat-file", "commit", f"HEAD~{back}") for back in range(3))
    shop.git("fsck", "--strict")


def test_revert_keeps_line_ends_that_were_changed_since(shop, model):
    name = landed(shop, model)
    shop.commit("CRLF", {NOTE: FIXED.replace("\n", "\r\n")})
    shop.brain.revert(name)
    assert shop.read(NOTE) == TEXT.replace("\n", "\r\n")
