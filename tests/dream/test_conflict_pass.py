"""The pass that puts changed notes beside their nearest ones."""

import json

import pytest

from tests.scripted import days_ago
from tests.transcripts import hook_answer

OLD, NEW = ".hippo/notes/attempts.md", ".hippo/notes/tries.md"
FIVE = "We give up on a webhook delivery after five attempts."
TWELVE = "Each webhook delivery is tried 12 times."
CONFLICT = {
    "note": NEW,
    "kind": "conflict",
    "old": TWELVE,
    "new": FIVE,
    "evidence": [OLD],
    "reason": "5 or 12.",
}
PADDING = "".join(f"Shelf {n} of the warehouse holds pallets of marmalade.\n\n" for n in range(40))


def write(clone, files):
    """Commit notes, of which all but the last are a week old."""
    *old, (path, text) = files.items()
    clone.commit("Older notes", dict(old), **days_ago(7))
    clone.commit("A note", {path: text})


def dream(clone):
    return clone.brain.dream(passes=["conflicts"])


def reasons(clone):
    return [conflict.reason for conflict in clone.brain.conflicts().conflicts]


@pytest.fixture
def recorded(shop, model):
    write(shop, {OLD: f"---\npinned: true\n---\n{FIVE}\n", NEW: f"{TWELVE}\n"})
    model.proposes(CONFLICT, {**CONFLICT, "note": OLD, "old": FIVE, "new": TWELVE, "evidence": [NEW]})
    (shop.receipt,) = dream(shop).receipts
    assert reasons(shop) == [] and TWELVE in shop.hippo("review").stdout
    shop.brain.review(merge=True)
    return shop


def test_a_recorded_conflict_is_shown_from_both_sides_and_resolved(recorded, model):
    assert reasons(recorded) == [f'meaning: "{FIVE}" against "{TWELVE}"']
    for query, other in (("give up attempts", TWELVE), ("tried 12 times", FIVE)):
        printed = recorded.hippo("recall", query, "--limit", "1").stdout
        assert "Contradicted by" in printed and other in printed
    assert TWELVE in str(hook_answer(recorded, "session-start"))
    assert dream(recorded).calls == 0
    (conflict,) = recorded.brain.conflicts().conflicts
    recorded.brain.resolve(conflict.id, keep="tries", forget=True)
    assert reasons(recorded) == []


def test_it_survives_a_rename_and_is_reverted(recorded):
    recorded.git("mv", OLD, ".hippo/notes/moved.md")
    recorded.commit("Move it")
    assert (len(reasons(recorded)), dream(recorded).calls) == (1, 0)
    recorded.brain.revert(recorded.receipt.id)
    assert (reasons(recorded), recorded.read(NEW).strip("-\n")) == ([], TWELVE)


@pytest.mark.parametrize("edited", [OLD, NEW])
def test_it_lapses_with_an_edit_and_is_judged_again(recorded, edited):
    recorded.commit("Edit", {edited: recorded.read(edited) + "\nAsk in the payments channel.\n"})
    assert reasons(recorded) == []
    assert [receipt.kind for receipt in dream(recorded).receipts] == ["conflict"]
    recorded.brain.review(merge=True)
    assert len(reasons(recorded)) == recorded.read(NEW).count("there_text") == 1


@pytest.mark.parametrize("padding", [PADDING, PADDING.replace("\n\n", " ")], ids=["paragraphs", "one"])
def test_a_page_is_compared_by_its_new_paragraph_through_an_agent(shop, model, padding):
    shop.commit("Older notes", {OLD: FIVE, NEW: f"# Operations\n\n{padding}"}, **days_ago(7))
    shop.commit("Add to the page", {NEW: f"# Operations\n\n{padding}{TWELVE}\n"})
    job = shop.brain.next_dream_job(passes=["conflicts"]).job
    assert FIVE in job.prompt and TWELVE in job.prompt and "marmalade" not in job.prompt
    review = shop.brain.reply_to_dream_job(job.id, json.dumps([CONFLICT]), by="one").job
    result = shop.brain.reply_to_dream_job(review.id, '{"verdict": "confirm"}', by="two").result
    shop.brain.review(merge=True)
    assert (result.receipts[0].reviewer, len(reasons(shop))) == ("conflict-reviewer (two)", 1)


def test_two_conflicts_of_one_note_take_one_review(shop, model):
    third, once = ".hippo/notes/once.md", "A webhook delivery is never tried again."
    write(shop, {OLD: FIVE, third: once, NEW: TWELVE})
    model.proposes(CONFLICT, {**CONFLICT, "new": once, "evidence": [third]})
    assert dream(shop).calls == 2
    shop.brain.review(merge=True)
    assert len(reasons(shop)) == 2


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"old": "It is tried 13 times."}, "old text is not copied"),
        ({"new": ""}, "new text is not copied"),
        ({"evidence": [NEW]}, "cite one other"),
        ({"evidence": ["gateway"], "new": "Never log a card number."}, "cite one other"),
        ({"kind": "replace"}, "may only record a conflict"),
    ],
)
def test_what_code_refuses(shop, model, keys, why):
    write(shop, {OLD: FIVE, NEW: TWELVE})
    model.proposes({**CONFLICT, **keys})
    result = dream(shop)
    assert not result.receipts and why in result.failures[0]


def test_what_makes_no_call(shop, model):
    write(shop, {OLD: FIVE, NEW: TWELVE, ".hippo/notes/far.md": "Icons are drawn on a grid of pixels."})
    shop.commit("Anchor it", {NEW: f"---\nfiles: [src/gateway.py]\n---\n{TWELVE}"})
    seen_by_rules = {f".hippo/notes/{word}.md": f"{word} sign tags." for word in ("Always", "Never")}
    shop.commit("Tags", seen_by_rules)
    assert (len(reasons(shop)), dream(shop).calls) == (1, 0)


def test_eight_new_notes_share_one_small_call_that_consolidate_does_not_repeat(shop, model):
    subjects = "invoice avatar webhook backup password coupon sitemap newsletter".split()
    old = {f".hippo/notes/{s}-old.md": f"The {s} {s}er finishes overnight, {s}wise." for s in subjects}
    shop.commit("Older notes", old, **days_ago(7))
    shop.commit("Notes", {f".hippo/notes/{s}.md": f"At noon a {s} {s}er starts {s}wise." for s in subjects})
    result = shop.brain.dream(passes=["consolidate", "conflicts"])
    (prompt,) = model.prompts()
    assert all(path in prompt for path in old) and result.sent_bytes < 15_000
