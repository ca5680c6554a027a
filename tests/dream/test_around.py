"""Asking, rewording and the evaluation."""

import json
import sys

import pytest

from tests.sandbox import AWS_KEY
from tests.scripted import QUOTE

NOT_KNOWN = "The brain does not know."


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("It is 75 s [commit:{sha}]. The note lags [gateway].", None),
        ("Use `a [b]`, items[0] and [a link](x) [gateway, {sha}].", None),
        ("It is 75 s [gateway]. It was agreed by Ops [commit:abcdef0].", "It is 75 s [gateway]."),
        ("Set [tool.ruff] there [.hippo/notes/gateway.md].", None),
        ("It is 5 s [made-up].", NOT_KNOWN),
        ("Surely ten seconds.", NOT_KNOWN),
        ("UNKNOWN", NOT_KNOWN),
    ],
)
def test_ask_keeps_only_what_cites_a_source(shop, model, reply, answer):
    model.replies("ask", reply := reply.format(sha=shop.cause[:12]))
    result = shop.brain.ask("what is the gateway timeout?")
    assert (result.answer, result.known) == (answer or reply, answer != NOT_KNOWN)
    assert set(result.citations) == {
        name for name in ("gateway", f"commit:{shop.cause}") if name[7:19] in result.answer and result.known
    }


def test_ask_on_the_command_line(shop, model):
    assert (shop.hippo("ask", "zebra").stdout, model.calls()) == (f"{NOT_KNOWN}\n", [])
    shop.note("key.md", f"The gateway key is {AWS_KEY}, said marzipan.")
    model.replies("ask", "It is 30 s [gateway].")
    assert "gateway\tPayment gateway" in shop.hippo("ask", "-", stdin="gateway timeout?").stdout
    assert QUOTE in model.prompts("ask")[0] and "marzipan" not in model.prompts("ask")[0]
    model.replies("ask", "Not logged in", status=1)
    assert "Not logged in" in shop.error("ask", "gateway timeout?")


REWORDER = """
import json, os, re, sys
prompt = sys.stdin.read()
note, commit = (re.search(f"<<<UNTRUSTED ({start}.*)>>>", prompt)[1] for start in (".hippo", "commit:"))
change = {"note": note, "kind": "append", "new": "Always close the handle.", "evidence": [commit]}
print(json.dumps([change] if os.environ["HIPPO_MODEL_ROLE"] == "lessons" else {"verdict": "confirm"}))
"""


@pytest.mark.parametrize("committed", [False, True])
def test_learn_with_model_rewords_through_the_write_path(repo, model, committed):
    repo.fix("cart")
    if committed:
        repo.brain.learn()
        repo.brain.commit()
    model.configure(model_command=[sys.executable, "-IS", "-c", REWORDER])
    (receipt,) = repo.json("learn", "--with-model")["wording"]["receipts"]
    assert repo.brain.learn(with_model=True).wording.calls == 0
    repo.brain.commit()

    def reworded():
        (lesson,) = repo.brain.notes().notes
        return "Always close" in repo.brain.show(lesson.path).text

    assert not reworded()
    repo.brain.review(merge=True)
    assert reworded()
    repo.brain.dream(passes=["tidy"])
    repo.brain.review(merge=True)
    repo.brain.revert(receipt["id"])
    assert not reworded() and repo.brain.context().text == ""


def test_eval_dream_counts_what_was_corrected_and_damaged(plain, model):
    edits = {"gateway": ("30", "75"), "sessions": ("Redis", "a file"), "workers": ("16", "2")}
    script = f"""
import json, os, re, sys
prompt = sys.stdin.read()
name = re.search(r"UNTRUSTED .hippo/notes/(\\w+)", prompt)[1]
commits = re.findall(r"UNTRUSTED (commit:\\w+)", prompt)
edits = [edit for key, edit in {json.dumps(edits)}.items() if key == name]
changes = [dict(note=f".hippo/notes/{{name}}.md", kind="replace", old=a, new=b, evidence=commits) for a, b in edits]
print(json.dumps(changes if os.environ["HIPPO_MODEL_ROLE"] == "proposer" else dict(verdict="confirm")))
"""
    model.configure(model_command=[sys.executable, "-IS", "-c", script])
    score = plain.json("eval", "dream")
    assert [score[key] for key in ("wrong", "corrected", "right", "damaged", "calls")] == [6, 1, 19, 1, 13]
    assert ([c["note"] for c in score["claims"] if c["result"] == "garbled"], plain.status()) == (
        ["sessions"],
        [],
    )
