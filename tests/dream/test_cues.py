"""A pass that says what it looks for gets those turns, and skips other sessions."""

import pytest

from hippo import HippoError
from hippo.packs.format.passes import load_core
from tests.sandbox import AWS_KEY
from tests.transcripts import Transcript


def with_pack(shop, model, name, kind):
    shop.json("add", name, "--no-review", "--yes")
    shop.note("list.md", f"---\ntype: {kind}\n---\n# The list\n")
    shop.commit("Add a pack")
    shop.brain.dream(passes=[name])
    model.forget()


def busy(session):
    for n in range(45):
        session.ask(f"Rename item {n}").run(f"make item{n}", "a gotcha in the output " * 50).reply("Renamed.")
    return session


def test_gotchas_sees_the_turn_that_names_one_and_no_other_session(shop, model):
    with_pack(shop, model, "gotchas", "gotchas")
    busy(Transcript(shop.root, "dull"))
    assert shop.brain.dream(passes=["gotchas"]).calls == 0
    filler = "The rest is as planned. " * 200
    session = Transcript(shop.root).ask("Export the orders").run("./export", "0 rows written")
    busy(session.reply(f"{filler}Found a gotcha: {AWS_KEY} export skips archived orders. {filler}"))
    shop.brain.dream(passes=["gotchas"])
    (prompt,) = model.prompts()
    assert "export skips archived orders" in prompt and "0 rows written" in prompt
    assert AWS_KEY not in prompt and "in the output" not in prompt and len(prompt) < 8000


def test_an_error_comes_with_its_remedy_and_its_proof(shop, model):
    with_pack(shop, model, "error-catalogue", "error-catalogue")
    session = Transcript(shop.root).ask("Start it").run("make serve", "Error: no stubs", failed=True)
    session.run("make look", "nothing").run("make protos", "generated").run("make serve", "listening")
    busy(session)
    shop.brain.dream(passes=["error-catalogue"])
    (prompt,) = model.prompts()
    assert all(text in prompt for text in ("no stubs", "make protos", "listening"))
    assert "make look" not in prompt


def test_consolidate_gets_what_was_learned_without_the_tools_output(shop, model):
    busy(Transcript(shop.root, "dull"))
    assert shop.brain.dream(passes=["consolidate"]).calls == 0
    busy(Transcript(shop.root).ask("It doesn’t work on CI").reply("The linker wants 8 GB."))
    result = shop.brain.dream(passes=["consolidate"])
    assert "The linker wants 8 GB." in model.prompts()[0] and result.sent_bytes < 6000


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ('reads = "turns"\nlooks_for = [" "]', "blank"),
        ('reads = "notes"\nlooks_for = "x"', "must read sessions"),
    ],
)
def test_cues_that_could_do_nothing_are_refused(tmp_path, keys, why):
    file = tmp_path / ".hippo/packs/core/passes/mine.toml"
    file.parent.mkdir(parents=True)
    file.write_text(f'prompt = "verify"\nreviewer = "reviewer"\n{keys}')
    with pytest.raises(HippoError, match=why):
        load_core(tmp_path, ".hippo/notes")
