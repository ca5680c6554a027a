"""Anchor updates take one commit and no records, through all that happens to the branch."""

import pytest

from hippo import header
from hippo.dream.anchor_commits import commit_anchor_updates
from hippo.dream.format.receipt import BY_CODE, CONFIRM, ReceiptKind
from hippo.dream.workspace import DreamWorkspace
from hippo.dream.write_path import ChangeVerdict, PlannedChange

TRIES, CODE = ".hippo/notes/tries.md", "src/gateway.py"


@pytest.fixture(autouse=True)
def anchored(shop):
    path = shop.brain.remember("Three tries is the contract.", files=[f"{CODE}:2"]).path
    (shop.root / path).rename(shop.root / TRIES)
    shop.commit("Note the tries")


def push_down(clone):
    return clone.commit("Import", {CODE: "import os\n" + clone.read(CODE)})


def tidy(clone):
    result = clone.brain.dream(passes=["tidy"])
    assert (result.receipts, result.warnings) == ((), ())


def anchor_commits(clone):
    return clone.git("log", "--format=%h", "--grep=^Hippo-Anchors", "main..hippo-dream").split()


def on_branch(clone, edit):
    def run(view):
        workspace = DreamWorkspace(view)
        with workspace.transaction():
            return edit(workspace, workspace.text(TRIES))

    return clone.brain._run(run)


def renewed(text):
    (entry,) = header.load(header.split(text))["files"]
    return header.with_items(text, "files", [{**entry, "lines": "1-1", "hash": "sha256:" + "a" * 64}])


def check(clone):
    def edit(workspace, text):
        commit_anchor_updates(workspace, {TRIES: renewed(text)}, {TRIES: "It holds."}, checked=True)

    on_branch(clone, edit)


def correct(clone, anchors=str):
    def edit(workspace, text):
        change = PlannedChange(ReceiptKind.REPLACE, TRIES, text, anchors(text.replace("Three", "Four")), None)
        return workspace.write(change, ChangeVerdict(CONFIRM, BY_CODE)).id

    return on_branch(clone, edit)


def receipts_check(clone):
    return next(row.status for row in clone.brain.doctor().checks if "receipt" in row.check)


def test_moves_take_one_commit_that_cites_what_moved_them(shop):
    shop.git("mv", CODE, "src/pay.py")
    renamed = shop.commit("Move")
    shifted = shop.commit("Import", {"src/pay.py": "import os\n" + shop.read("src/pay.py")})
    shop.commit("Touch", {"src/pay.py": shop.read("src/pay.py") + "# end\n"})
    tidy(shop)
    assert 'path: src/pay.py\n  lines: "3-3"' in shop.dreamed(TRIES)
    assert [each.reason for each in shop.brain.review().anchors] == [
        f"{CODE} is now src/pay.py, moved by {renamed[:12]}.",
        f"{CODE}:2-2 is now src/pay.py:3-3, moved by {shifted[:12]}, {renamed[:12]}.",
    ]
    assert (len(anchor_commits(shop)), shop.records("receipts"), shop.refs("refs/hippo/snapshots")) == (
        1,
        [],
        [],
    )
    assert shop.hippo("review", "--format", "markdown").stdout == "Anchors follow moved code in 2 notes.\n"


def test_nightly_runs_keep_one_commit_in_every_clone(shop, forge, tmp_path):
    other = forge.teammate(tmp_path / "other")
    for line, clone in enumerate((shop, other, shop), 3):
        clone.git("pull", "-q")
        push_down(clone)
        clone.git("push", "-q")
        tidy(clone)
        for each in (clone, shop, other):
            each.git("pull", "-q")
            assert each.brain.sync().warnings == ()
            assert len(anchor_commits(each)) == 1 and f'"{line}-{line}"' in each.dreamed(TRIES)
    check(shop)
    assert [each.brain.sync().pushed for each in (shop, other, shop)] == [True, False, False]
    assert len(anchor_commits(other)) == 1
    assert other.hippo("review").stdout.startswith("1 note checked and still true.\n")


def test_a_squash_lands_it_once(shop):
    push_down(shop)
    tidy(shop)
    shop.squash()
    shop.commit("Edit", {TRIES: shop.read(TRIES) + "Really.\n"})
    assert (shop.brain.review().anchors, shop.brain.review().other_commits) == ((), ())
    tidy(shop)
    assert anchor_commits(shop) == []


def test_an_update_that_no_longer_fits_is_dropped_and_the_change_on_it_stays(shop):
    push_down(shop)
    tidy(shop)
    name = correct(shop, renewed)
    assert receipts_check(shop) == "ok"
    push_down(shop)
    shop.commit("Follow by hand", {TRIES: shop.read(TRIES).replace('"2-2"', '"4-4"')})
    result = shop.brain.review(merge=True)
    assert (result.merged, result.warnings) == ((name,), ())
    assert "Four tries" in shop.read(TRIES) and "a" * 64 in shop.read(TRIES)


def test_a_check_does_not_vouch_for_words_that_were_edited_since(shop):
    check(shop)
    shop.commit("Edit", {TRIES: shop.read(TRIES).replace("Three", "Nine")})
    tidy(shop)
    assert shop.dreamed(TRIES) == shop.read(TRIES)


@pytest.mark.parametrize("landed", [False, True])
def test_a_change_is_undone_alone_after_its_notes_anchors_have_moved(shop, landed):
    name = correct(shop, lambda text: text.replace('"2-2"', '"9-9"'))
    push_down(shop)
    tidy(shop)
    if landed:
        shop.squash()
        assert receipts_check(shop) == "ok"
        shop.brain.revert(name)
    else:
        shop.brain.review(reject=[name])
    tidy(shop)
    assert "Three tries" in shop.dreamed(TRIES) and '"3-3"' in shop.dreamed(TRIES)


def test_a_commit_that_only_claims_to_move_anchors_is_listed(shop):
    shop.git("switch", "-qc", "hippo-dream")
    message = f'hippo: update the anchors\n\nmoved "{TRIES}" Down.\n\nHippo-Anchors: abc'
    shop.commit(message, {TRIES: shop.read(TRIES).replace("Three", "Nine")})
    shop.git("switch", "-q", "main")
    result = shop.brain.review()
    assert (result.anchors, [each.files for each in result.other_commits]) == ((), [(TRIES,)])
