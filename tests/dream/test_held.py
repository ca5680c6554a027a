"""A change that draws on a transcript stays in the clone until its owner approves it."""

import pytest

from hippo import Brain, HippoError
from hippo.progress import ignore_progress
from hippo.store import Access
from tests.scripted import NOTE, TEXT
from tests.transcripts import Transcript

SAID = "the zanzibar payment gateway contract ends on Friday"
OTHER = ".hippo/notes/mail.md"


@pytest.fixture
def talked(shop, model):
    """A session has edited the gateway's code, and a commit alone has changed the mailer's."""
    mail = "---\nid: mail\nfiles: [src/mail.py]\n---\n# Mail\n\nMail is sent at once.\n"
    shop.commit("Add the mailer", {OTHER: mail, "src/mail.py": "QUEUE = False\n"})
    shop.commit("Queue the mail", {"src/mail.py": "QUEUE = True\n"})
    Transcript(shop.root).ask(f"Note that {SAID}").edit("src/gateway.py").reply("Done.")
    return shop


def adding(clone, text, **keys):
    """A proposal that cites only a commit."""
    return clone.proposal(**{"kind": "append", "new": text, "reason": f"They said {SAID}.", **keys})


def dream(clone, model, *proposals):
    """Return the ids of the receipts for the gateway's prompt, after a run that also changes the mailer's note."""
    model.proposes(*proposals, when=SAID)
    model.proposes(adding(clone, "It is queued.", note=OTHER, reason="The diff."), when="Mail is sent")
    return [receipt.id for receipt in clone.brain.dream(passes=["verify"]).receipts if receipt.note != OTHER]


def objects(clone):
    """Every object, reachable or not. Trees are not text."""
    command = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'"
    return clone.run("sh", "-c", command).stdout.lower()


def test_nothing_of_it_is_in_git_until_it_is_approved(talked, model, forge):
    model.replies("reviewer", {"verdict": "confirm", "notes": "Zanzibar it is."}, when="contract")
    model.replies("reviewer", {"verdict": "reject", "notes": "Not Zanzibar."}, when="zanzibar.md")
    refused = adding(talked, "# Zanzibar\n\nIt ends.", kind="create", note=".hippo/notes/zanzibar.md")
    held, _ = dream(talked, model, adding(talked, "A contract ends."), refused, {"note": "Zanzibar"})

    assert (talked.brain.sync().held, forge.dreamed()) == (1, TEXT)
    assert "It is queued." in forge.dreamed(OTHER)
    assert [(c.note, c.held) for c in talked.brain.review().changes] == [(OTHER, False), (NOTE, True)]
    assert "Held: the model was shown words from your transcripts" in talked.hippo("review").stdout
    body = talked.hippo("review", "--format", "markdown").stdout
    assert "It is queued." in body and not any(word in body for word in (held, "contract", "Zanzibar"))
    talked.brain.review(merge=True)
    assert talked.read(NOTE) == TEXT
    assert "zanzibar" not in objects(talked) and "a contract ends" not in objects(talked)

    result = talked.brain.review(ok=[held], merge=True)

    assert (result.merged, result.changes) == ((held,), ())
    assert talked.read(NOTE) == f"{TEXT}\nA contract ends.\n"
    assert "zanzibar" not in objects(talked)
    talked.brain.revert(held)
    assert talked.read(NOTE) == TEXT


def test_a_caller_who_may_not_see_transcripts_sees_none(talked, model, home):
    (held,) = dream(talked, model, adding(talked, "Zanzibar ends."))
    outsider = Brain(talked.root, home, ignore_progress, Access(private=False))
    assert [change.note for change in outsider.review().changes] == [OTHER]
    with pytest.raises(HippoError, match="no receipt has"):
        outsider.show_proposal(held)


def test_later_prompts_lack_it_and_a_rejection_is_private_and_lasts(talked, model):
    proposal = adding(talked, "Zanzibar ends.")
    (held,) = dream(talked, model, proposal)
    assert "nothing to revert" in talked.error("revert", held)
    assert talked.brain.review(reject=[held]).rejected == (held,)
    assert "rejected already" in talked.error("review", "--ok", held)
    talked.touch()
    model.forget().proposes(proposal)

    result = talked.brain.dream(passes=["verify"])

    assert (result.receipts, "reverted before" in result.failures[0]) == ((), True)
    assert "Zanzibar" not in str(model.prompts()) and "zanzibar ends" not in objects(talked)


def test_several_for_one_note_are_approved_in_any_order(talked, model):
    ids = []
    for number, proposal in enumerate([adding(talked, "One."), adding(talked, "Two."), talked.proposal()]):
        Transcript(talked.root, f"later{number}").ask(SAID).edit("src/gateway.py")
        ids += dream(talked, model, proposal)
    for name in reversed(ids):
        talked.brain.review(ok=[name])
    assert talked.dreamed() == TEXT.replace("30 seconds", "75 seconds") + "\nTwo.\n\nOne.\n"


def test_one_that_no_longer_fits_is_withdrawn_and_its_note_is_checked_again(talked, model):
    (held,) = dream(talked, model, talked.proposal())
    talked.commit("Reword", {NOTE: TEXT.replace("after 30 seconds", "within a minute")})
    model.forget()

    result = talked.brain.dream(passes=["verify"])

    assert (result.calls, talked.brain.show_proposal(held).state) == (1, "withdrawn")
    assert held not in objects(talked)


def test_half_of_a_join_is_not_approved(talked, model):
    join = adding(talked, "It is sent by the gateway.", note=OTHER)
    retire = talked.proposal(kind="retire", evidence=["mail"])
    Transcript(talked.root, "two").ask("Mail is sent by the payment gateway").reply("Yes.")
    model.proposes(join, retire)
    added, retired = talked.brain.dream(passes=["consolidate"]).held
    assert "approve both" in talked.error("review", "--ok", retired)
    assert set(talked.brain.review(reject=[added]).rejected) == {added, retired}


@pytest.mark.parametrize("role", ["proposer", "reviewer"])
def test_a_failing_models_words_are_shown_and_not_committed(talked, model, role):
    model.proposes(adding(talked, "It ends."), when=SAID).replies(role, "I cannot discuss Zanzibar")
    model.proposes(when="Mail is sent")
    assert "Zanzibar" in talked.brain.dream(passes=["verify"]).error
    assert "Zanzibar" in talked.brain.review().error
    assert "zanzibar" not in objects(talked)


def test_words_that_a_teammate_has_shared_hold_nothing(shop, model, tmp_path):
    model.configure(share_transcript_words=True)
    other = shop.teammate(tmp_path / "other")
    Transcript(other.root).ask(f"Note that {SAID}").edit("src/gateway.py").reply("Done.")
    other.brain.start_session("claude", "one")
    other.brain.end_session()
    other.brain.commit()
    model.configure(share_transcript_words=False)
    shop.git("pull", "-q", str(other.root))
    model.proposes(adding(shop, "It ends."), when=SAID)
    result = shop.brain.dream(passes=["verify"])
    assert (len(result.receipts), result.held) == (1, ())


def test_unpushed_changes_of_an_earlier_release_are_taken_off(talked, model, forge, monkeypatch):
    with monkeypatch.context() as patch:
        # That release committed every change, and with no such trailer.
        patch.setattr("hippo.dream.write_path.SCREENED_TRAILER", "Release: earlier")
        model.configure(share_transcript_words=True)
        (first,) = dream(talked, model, adding(talked, "Zanzibar ends soon."))
        talked.touch()
        model.forget().proposes(talked.proposal(old="ends soon", new="ends today"))
        (built_on_it,) = (receipt.id for receipt in talked.brain.dream(passes=["verify"]).receipts)
    model.configure(share_transcript_words=False)
    talked.git("push", "-q", "origin", "main")

    assert [change.id for change in talked.brain.review().changes if change.held] == [first, built_on_it]

    assert "2 unpushed changes" in talked.brain.sync().warnings[0]

    assert talked.brain.sync().warnings == ()
    talked.git("push", "-q", "--mirror", "origin")
    assert "zanzibar" not in objects(forge) and "It is queued." in forge.dreamed(OTHER)
    assert talked.brain.dream(passes=["verify"]).calls == 0
    talked.brain.review(ok=[built_on_it, first])
    assert talked.dreamed() == f"{TEXT}\nZanzibar ends today.\n"


def test_forgetting_its_session_deletes_it(talked, model):
    dream(talked, model, adding(talked, "Zanzibar ends."))
    talked.brain.forget_session("one")
    assert [change.note for change in talked.brain.review().changes] == [OTHER]
    assert list(talked.root.glob(".git/hippo/held/*")) == []
