import pytest

from hippo import HippoError
from hippo.packs.format.passes import load_core
from tests.scripted import NOTE, QUOTE, TEXT
from tests.transcripts import Transcript

CORE = ".hippo/packs/core"
MINE = 'prompt = "mine"\nreviewer = "reviewer"\n'


def add_pass(shop, keys, prompt="Look for typos in {{commits}}."):
    shop.write(f"{CORE}/prompts/mine.md", prompt)
    shop.write(f"{CORE}/passes/mine.toml", MINE + keys)


@pytest.mark.parametrize(
    ("reads", "seen"),
    [("notes", {"note"}), ("commits", {"commit"}), ("sessions", {"handoff"}), ("turns", {"turn", "handoff"})],
)
def test_a_pass_gets_only_what_it_declares(shop, model, reads, seen):
    Transcript(shop.root).ask("Why so slow?").run("ping", "tool-output").reply("final-words")
    add_pass(shop, f'reads = ["{reads}"]')
    shop.brain.dream(passes=["mine"])
    (prompt,) = model.prompts()
    marks = {"note": "card number", "commit": QUOTE, "handoff": "final-words", "turn": "tool-output"}
    assert {name for name, mark in marks.items() if mark in prompt} == seen


def test_a_team_overrides_one_file_as_their_editor_saved_it(shop, model):
    shop.write(f"{CORE}/prompts/verify.md", "\ufeff/be strict\r\n{{ commits }}\r\nThe end.\r\n")
    shop.brain.dream()
    (prompt,) = model.prompts()
    assert prompt.startswith("Task:\n/be strict\n# Commits") and prompt.index("The end.") < prompt.index(TEXT)
    assert shop.brain.commit().files == (f"{CORE}/prompts/verify.md",)


def test_types_paths_and_the_budget_narrow_a_pass(shop, model):
    for name, kind, size in [
        ("ops/a", "runbook", 1),
        ("ops/b", "note", 1),
        ("c", "runbook", 1),
        ("ops/long", "runbook", 900),
    ]:
        shop.note(f"{name}.md", f"---\ntype: {kind}\nfiles: src\n---\n{f'Of {name}. ' * size}")
    shop.write("src/big.py", "".join(f"value_{n} = {n}\n" for n in range(2000)))
    shop.commit("Runbooks")
    add_pass(
        shop,
        'reads = "notes, commits"\nper_note = true\nnote_types = ["runbook"]\nnote_paths = ["ops/*"]\ninput_budget_bytes = 2000',
    )
    model.proposes(shop.proposal(kind="create", note=".hippo/notes/elsewhere.md", new="Text."))
    result = shop.brain.dream(passes=["mine"])
    prompt, retry = model.prompts()
    assert retry.startswith(prompt)
    assert "Of ops/a." in prompt and prompt.rindex("<<<END") - prompt.index("<<<UNTRUSTED") < 2000
    assert "ops/long.md: input_budget_bytes has no room" in str(result.omissions)
    assert "does not cover that note" in result.failures[0]


@pytest.mark.parametrize(
    ("path", "content", "why"),
    [
        ("prompts/verify.md", "x" * 65_537, "larger than 64 KiB"),
        ("prompts/verify.md", b"caf\xe9", "not UTF-8"),
        ("prompts/consolidate.md", "{{secrets}}", "not a placeholder"),
        (
            "passes/Verify.toml",
            'prompt = "verify"\nreviewer = "reviewer"\nreads = "notes"',
            "duplicate of the pass verify",
        ),
        ("passes/z.toml", 'name = "tidy"', "duplicate of the pass tidy"),
        ("passes/a.toml", 'prompt = "../../../x.md"\nreads = "notes"', "leaves the repository"),
        ("passes/a.toml", MINE + 'reads = "notes"', "not a file of the pack"),
        ("passes/a.toml", 'reads = ["secrets"]', "reads must list"),
        ("passes/a.toml", 'command = "rm"', "command is not one of"),
        ("passes/a.toml", 'per_note = "yes"', "must be true or false"),
        ("passes/a.toml", "reads = [", "does not load"),
        ("prompts/verify.md", None, "symbolic link"),
        ("prompts", None, "symbolic link"),
        ("", None, "symbolic link"),
    ],
    ids=range(14),
)
def test_the_loader_names_the_file_that_it_refuses(tmp_path, path, content, why):
    file = tmp_path / CORE / path
    file.parent.mkdir(parents=True)
    if content is None:
        file.symlink_to(tmp_path / "home")
    else:
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(HippoError, match=why) as raised:
        load_core(tmp_path, ".hippo/notes")
    assert raised.value.message.startswith(f"{CORE}/{path}".rstrip("/"))


def test_consolidate_joins_notes_that_overlap(shop, model):
    extra = ".hippo/notes/extra.md"
    shop.commit(
        "Note",
        {extra: "Gateway calls time out after 30 seconds. A failed call is retried. Refunds are not.\n"},
    )
    model.proposes(
        shop.proposal(kind="append", new="Refunds are not retried.", evidence=[extra]),
        shop.proposal(kind="retire", note=extra, evidence=[NOTE]),
        shop.proposal(kind="retire", evidence=[extra]),
    )
    result = shop.brain.dream(passes=["consolidate"])
    assert [(receipt.kind, receipt.note) for receipt in result.receipts] == [
        ("append", NOTE),
        ("retire", extra),
    ]
    assert "Refunds are not retried." in model.prompts("reviewer")[1]
    assert "superseded_by: gateway" in shop.dreamed(extra) and "retired" not in shop.dreamed()
    appended, retired = (receipt.id for receipt in result.receipts)
    undo = shop.brain.revert(appended)
    assert f"`hippo revert {retired}` brings it back" in undo.warnings[0]
    shop.brain.revert(undo.id)
    assert set(shop.brain.review(reject=[appended], merge=True).rejected) == {appended, retired}
    assert shop.found("refunds", sources="notes") == ["extra"]
