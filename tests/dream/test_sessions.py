"""Dreaming on sessions, and the inbox of rules."""

import pytest

from hippo import HippoError
from tests.scripted import NOTE
from tests.transcripts import Transcript

SAID = "the zanzibar cluster now retries five times before failing"
RULE = {
    "kind": "create",
    "note": ".hippo/notes/rules/pnpm.md",
    "new": "# Use pnpm\n\nnpm breaks the lock file.",
    "evidence": ["turn:one:3"],
}


@pytest.fixture
def calm(shop, model):
    """Its commits are covered already."""
    shop.brain.dream()
    return shop


@pytest.mark.parametrize("shared", [False, True])
def test_a_transcripts_words_are_committed_only_with_consent(calm, model, shared):
    model.configure(share_transcript_words=shared)
    Transcript(calm.root).ask(f"Note that {SAID}").edit("src/gateway.py").reply("Done.")
    cited = {"evidence": ["turn:one:1", "session:one"], "reason": f"Zanzibar: {SAID}."}
    model.forget().proposes(
        calm.proposal(old="3 times", new="5 times", **cited),
        calm.proposal(kind="create", note=".hippo/notes/z.md", new=f"# Z\n\nSo {SAID}.", **cited),
        calm.proposal(note=SAID),
    )
    model.replies("reviewer", {"verdict": "confirm", "notes": f"They said {SAID}."})
    model.replies("reviewer", {"verdict": "reject"}, when="z.md")
    result = calm.brain.dream(passes=["verify"])
    assert ([r.verdict for r in result.receipts], calm.status()) == (["confirm", "reject"], [])
    assert SAID in model.prompts("reviewer")[0]
    assert SAID in calm.brain.review().changes[0].evidence[0].text
    calm.brain.review(ok=[result.receipts[0].id])
    committed = calm.git("log", "-p", "hippo-dream").lower()
    assert ("turn:one:1" in committed, "zanzibar" in committed) == (True, shared)
    assert SAID in calm.brain.review().changes[0].evidence[0].text


def test_a_session_is_covered_once_and_then_only_its_new_turns(calm, model):
    session = (
        Transcript(calm.root)
        .ask("First part of the gateway, which must work")
        .tool("Read", {"file_path": f"{calm.root}/{NOTE}"}, "an old copy")
        .reply("Yes.")
    )
    model.forget()
    assert calm.brain.dream().calls == 2
    assert "an old copy" not in str(model.prompts())
    calm.brain.ingest()
    assert calm.brain.dream().calls == 0
    session.ask("Second part, which must too").reply("No.")
    model.forget()
    calm.brain.dream()
    (prompt,) = model.prompts()
    assert "Second part" in prompt and "First part" not in prompt


def test_a_teammates_handoff_becomes_a_note_though_it_arrives_late(calm, model, tmp_path):
    other = calm.teammate(tmp_path / "other")
    other.brain.start_session("aider", "s1", task="Fix the build")
    other.brain.end_session(handoff="The linker needs 8 GB, so CI must use the large runner.")
    other.brain.commit()
    calm.brain.dream()
    calm.git("pull", "-q", str(other.root))
    new = {
        "kind": "create",
        "note": ".hippo/notes/ci.md",
        "new": "# CI\n\nUse the large runner.",
        "evidence": ["session:s1"],
    }
    model.proposes(new, when="linker needs")
    (receipt,) = calm.brain.dream().receipts
    assert receipt.pass_name == "consolidate" and "linker needs 8 GB" in calm.dreamed(receipt.proposal_path)


def corrected(clone):
    return Transcript(clone.root).ask("Add a dependency").reply("I ran npm install.").ask("No, use pnpm here")


def test_a_rule_is_drafted_after_a_dream_kept_and_reverted(calm, model):
    corrected(calm)
    for name in ("two", "three"):
        Transcript(calm.root, name).ask("Build").run("make", "ld: cannot find -lssl", failed=True)
    found = calm.json("lessons", "scan", "--candidates")["candidates"]
    assert sorted((each["kind"], each["count"]) for each in found) == [
        ("correction", 1),
        ("repeated-failure", 2),
    ]
    model.forget().replies("lessons", [RULE, calm.proposal(kind="append", evidence=["turn:one:3"])])
    assert (calm.json("dream", "--no-lessons")["drafts"], model.calls("lessons")) == (0, [])
    assert (calm.brain.dream().drafts, calm.records("receipts"), calm.brain.scan_lessons().drafts) == (
        1,
        [],
        (),
    )
    assert [len(model.calls(role)) for role in ("lessons", "reviewer")] == [2, 1]
    (draft,) = calm.json("lessons")["drafts"]

    receipt = calm.json("lessons", "keep", draft["id"][:4])["receipt"]

    assert (calm.brain.lessons().drafts, calm.brain.review(merge=True).merged) == ((), (receipt["id"],))
    assert calm.brain.show(RULE["note"]).title == "Use pnpm" and "use pnpm here" not in calm.git("log", "-p")
    calm.brain.revert(receipt["id"])
    assert not (calm.root / RULE["note"]).exists()


def test_a_dismissed_rejected_or_forgotten_rule_stays_away(calm, model):
    session = corrected(calm)
    model.replies("lessons", "down", status=1)
    assert "failed: down" in calm.error("lessons", "scan")
    others = [{**RULE, "new": text} for text in ("# Rash\n\nNever install.", "# Third\n\nAsk first.")]
    model.replies("lessons", [RULE, *others]).replies("reviewer", {"verdict": "reject"}, when="Rash")
    first, third = calm.brain.scan_lessons().drafts
    calm.json("lessons", "dismiss", first.id)
    session.ask("No, I told you: pnpm")
    assert (calm.brain.scan_lessons().drafts, calm.brain.lessons().drafts) == ((), (third,))
    calm.brain.forget_session("one")
    assert not list(calm.root.glob(".git/hippo/lessons/*.json"))
    with pytest.raises(HippoError, match="no draft has"):
        calm.brain.keep_lesson(third.id)
