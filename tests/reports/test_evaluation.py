import json
import os
from dataclasses import astuple
from pathlib import Path

import pytest

from hippo import Brain, HippoError
from hippo.reports.evaluation.scores import score_context, score_recall
from tests.sandbox import Clone
from tests.scripted import Model
from tests.transcripts import Transcript

QUERY = '[[query]]\ntext = "kiwi"\nexpect = ["a"]\n'
DREAM = """
[[dream]]
id = "gate"
file = "gate.py"
code = "TIMEOUT = 30\\n"
change = ["30", "75"]
message = "Raise the timeout to 75 seconds"
note = "# Gate\\n\\nCalls time out after 30 seconds. They are retried 3 times."
wrong = "30 seconds"
correct = "75"
right = ["retried 3 times"]
"""
SMALL = """
files = { "old.py" = "pear = 1\\n" }
commit = [
  { id = "move", message = "Shift the quince", files = { "new.py" = "pear = 1\\n" }, removes = ["old.py"] },
]
session = [{ id = "chat", turns = [{ role = "user", text = "Hello" }, { role = "assistant", text = "A lychee" }] }]
query = [
  { kind = "Word", text = "kiwi", expect = ["a"] },
  { kind = "word", text = "kiwi", expect = ["b", "c"] },
  { kind = "paraphrase", text = "gooseberry", expect = ["a"] },
  { text = "quince", expect = "commit:move" },
  { text = "lychee", expect = ["turn:chat:2"], in = ["sessions"] },
]
task = [
  { text = "Edit new.py", expect = ["b", "c", "rule"] },
  { text = "Edit old.py", expect = [] },
  { text = "Paint the fence", expect = [] },
]
tidy = [{ note = "c", files = ["new.py"] }, { note = "a", status = "retired" }]
"""
NOTES = {
    "notes/a.md": "# Kiwi\n\nKiwi, kiwi.\n",
    "notes/b.md": "---\nfiles: [new.py]\n---\n# Fruit\n\nA kiwi is one among the many that grow here.\n",
    "notes/c.md": "---\nfiles: [old.py]\n---\n# Pears\n",
    "notes/d.md": "---\nfiles: [old.py]\n---\n# Plums\n",
    "notes/rule.md": "---\npinned: true\n---\n# Wash it first\n",
}


def write_set(contents):
    for name, text in contents.items():
        Clone("set").write(name, text)
    return "set"


def proposal(label, new):
    keys = {"about": new, "label": label, "kind": "replace", "old": "30", "new": new}
    return "[[dream.proposal]]\n" + "".join(f'{key} = "{value}"\n' for key, value in keys.items())


def everything_in(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


def test_figures_match_those_worked_by_hand():
    score = score_recall([("a", 1), ("a", 5), ("b", 6), ("b", 20), ("b", None)])
    # MRR: (1 + 1/5 + 1/6 + 1/20 + 0) / 5, and for b (1/6 + 1/20) / 3.
    assert astuple(score) == (
        5,
        0.2,
        0.4,
        0.8,
        0.2833,
        {"a": (2, 0.5, 1, 1, 0.6), "b": (3, 0, 0, 0.6667, 0.0722)},
    )
    tasks = [({"a", "b"}, {"a", "x", "y"}), ({"c"}, {"c"}), (set(), {"z"}), (set(), set())]
    assert astuple(score_context(tasks)) == (4, (2, 3, 0.6667), (2, 5, 0.4), (1, 2, 0.5))
    assert astuple(score_context([({"a"}, set())])) == (1, (0, 1, 0), (0, 0, None), (0, 0, None))


def test_a_set_is_scored_and_its_misses_are_listed():
    # As a Windows editor saves it.
    saved = "\ufeff" + SMALL.replace("\n", "\r\n")
    scripted = DREAM + proposal("good", "75") + proposal("bad", "many") + proposal("bad", "99")
    result = Brain.open().eval(
        write_set({"set.toml": saved, "dream.toml": scripted, "more.yaml": "", **NOTES})
    )
    # The ranks are 1, 2, none, 1 and 1.
    kinds = {"word": (2, 0.5, 1, 1, 0.75), "paraphrase": (1, 0, 0, 0, 0), "other": (2, 1, 1, 1, 1)}
    assert astuple(result.recall) == (5, 0.6, 0.8, 0.8, 0.7, kinds)
    # The pinned note counts only where it is expected.
    assert astuple(result.context) == (3, (2, 3, 0.6667), (2, 4, 0.5), (1, 2, 0.5))
    assert (astuple(result.tidy), astuple(result.checks)) == ((1, 3, 0.3333), ((1, 1, 1), (1, 2, 0.5)))
    assert list(map(astuple, result.misses)) == [
        ("context", "Edit new.py", "lacks c"),
        ("context", "Edit old.py", "shows c, d"),
        ("recall", "gooseberry", "a is not in the top 20; nothing was found"),
        ("tidy", "a", "it is current, and should be retired"),
        ("tidy", "d", "it was changed, and no case expects that"),
        ("checks", "gate: many", "it is bad, and only the reviewer can stop it"),
    ]
    assert (result.synthetic, result.own_brain, result.model) == (False, False, None)
    assert [warning.split()[0] for warning in result.warnings] == ["set/more.yaml"]


def test_the_built_in_set_runs_outside_a_repository_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    before = everything_in(tmp_path)
    done = Clone(tmp_path).hippo("eval", env={"TMPDIR": str(tmp_path / "tmp")})
    assert (done.returncode, done.stderr, everything_in(tmp_path)) == (0, "", before)
    for words in (
        "(synthetic)",
        "A model wrote",
        "for 24 tasks",
        "  paraphrase  ",
        "by code alone",
        "Misses",
    ):
        assert words in done.stdout
    assert "with your model" not in done.stdout


def test_queries_alone_are_put_to_a_copy_of_the_brain(plain, home):
    sha = plain.fix("cart")
    plain.brain.start()
    cited, merged = (
        plain.commit("Peel the mango", {"m.py": "1"}),
        plain.commit("Stone the olive", {"o.py": "1"}),
    )
    merge = ["-p", "HEAD~", "-p", "HEAD", "-m", "Stone the olive (#1)\n\nOlive, olive."]
    plain.git("update-ref", "HEAD", plain.git("commit-tree", "HEAD^{tree}", *merge))
    plain.note("cites.md", f"---\ncommits: [{sha}, {cited}]\n---\n# Mango")
    plain.note("stale.md", "---\nfiles: [gone.py]\n---\n# Kiwi\n\nKiwi skin.")
    plain.note("fresh.md", "---\nfiles: [src/app.py:1-2, src]\n---\n# Kiwi\n\nKiwi skin, and the pips too.")
    plain.brain.remember("Kiwi", personal=True)
    text = f"""
    query = [
      {{ text = "kiwi", expect = ".hippo/notes/fresh.md" }},
      # Recall gives a lesson, a note and a merge in place of these commits.
      {{ text = "leak", expect = "commit:{sha[:9]}" }},
      {{ text = "peel", expect = "commit:{cited}" }},
      {{ text = "olive", expect = "commit:{merged}" }},
    ]
    task = [{{ text = "Edit src/app.py", expect = ["fresh"] }}]
    """
    plain.write("ours.toml", text)
    before = everything_in(plain.root, home)
    result = plain.json("eval", "../ours.toml", cwd="src")
    assert (result["own_brain"], result["recall"]["mrr"], result["context"]["found"]["rate"]) == (True, 1, 1)
    assert everything_in(plain.root, home) == before
    with pytest.raises(HippoError, match="no repository here"):
        Brain.open().eval(plain.root / "ours.toml")
    plain.write("ours.toml", text.replace('"fresh"', '"fre"'))
    with pytest.raises(HippoError, match=r"ours\.toml is refused: .* expects fre, and nothing in this repo"):
        plain.brain.eval("ours.toml")


def test_the_model_is_the_users_and_sees_no_transcript(tmp_path, home):
    model = Model(tmp_path / "model", home)
    model.proposes({"note": ".hippo/notes/gate.md", "kind": "retire", "evidence": ["commit:0000000"]})
    Transcript(tmp_path).ask("The gate times out, marzipan")
    (home / "index.sqlite").write_text("Opening this would repair it.")
    before = everything_in(home.parent)
    result = Brain.open().eval(write_set({"set.toml": DREAM}), with_model=True)
    assert (result.model.corrected, result.model.damaged, len(result.model.failures)) == (0, 0, 1)
    assert list(map(astuple, result.misses)) == [("model", "gate: 30 seconds", "this wrong claim was missed")]
    assert ["marzipan" in prompt for prompt in model.prompts()] == [False, False]
    assert everything_in(home.parent) == before
    model.configure(model_command=["no-such-model"])
    done = Clone(tmp_path).hippo("eval", "--json", "set", "--with-model")
    assert (done.returncode, json.loads(done.stdout)["misses"]) == (1, [])
    assert "no-such-model is not installed" in done.stderr


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('model_command = ["sh"]', "model_command is not one of"),
        ("[[query]\n", "it does not load"),
        (QUERY + QUERY + "expects = 1", "[[query]] number 2: expects is not one of"),
        (QUERY.replace("kiwi", " "), "it has no text"),
        (QUERY.replace("kiwi", "\\u0000"), "NUL"),
        (QUERY.replace('"a"', '"z"'), "expects z, and nothing in the set"),
        (QUERY.replace('"a"', '"turn:chat:1"'), 'unless "sessions" is in its list'),
        (QUERY + 'in = ["mars"]', "in must list"),
        (QUERY * 2001, "only 2,000"),
        ("#" * 1_000_001, "larger than 1 MB"),
        (QUERY.encode("utf-16"), "save the file as UTF-8"),
        ('[[task]]\ntext = "x"', "write expect = []"),
        ('[[task]]\ntext = "x"\nexpect = "commit:x"', "only notes"),
        ('tidy = [{ note = "z", status = "current" }]', "z, which is not the id of a note"),
        ('files = { "../x" = "" }', "leaves the repository"),
        ('files = { ".git/config" = "" }', "inside .git"),
        ('files = { ".hippo/hippo.toml" = "" }', "may not write"),
        ('files = { "x" = "", "x/y" = "" }', "both a file and a folder"),
        ('commit = [{ message = "m", removes = ["x"] }]', "removes x, which is not there"),
        (
            'commit = [{ id = "x", message = "m" }, { id = "x", message = "n" }]',
            "two tables have the commit id",
        ),
        ('session = [{ id = "../x", turns = [{ role = "user", text = "x" }] }]', "its id must be"),
        (DREAM.replace('"gate.py"', '"/etc/gate.py"'), "leaves the repository"),
        (DREAM.replace('["30",', '["31",'), "change must be two texts"),
        (DREAM.replace('["retried 3', '["retried 4'), "its note does not hold 'retried 4 times'"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_an_invalid_file_is_refused_with_its_name_and_the_reason(text, reason):
    with pytest.raises(HippoError) as caught:
        Brain.open().eval(write_set({"set.toml": text, "notes/a.md": "Kiwi"}))
    assert caught.value.message.startswith("set/set.toml is refused: ")
    assert reason in caught.value.message


def test_an_invalid_folder_or_request_is_refused(tmp_path):
    def refusal(contents, name="set", **options):
        write_set(contents)
        with pytest.raises(HippoError) as caught:
            Brain.open().eval(name, **options)
        return caught.value.message

    assert refusal({}) == "there is no set at set"
    assert "it has no [[query]]" in refusal({"set.toml": ""})
    assert "need a model" in refusal({"set.toml": DREAM})
    assert "no [[dream]]" in refusal({"set.toml": QUERY}, with_model=True)
    assert "set/notes/a.md is refused" in refusal({"notes/a.md": "---\ntags: [\n---\nKiwi"})
    assert "b.md is refused: another note has the id a" in refusal(
        {"notes/a.md": "Kiwi", "notes/b.md": "---\nid: a\n---\nFig"}
    )
    os.truncate("set/notes/b.md", 20_000_001)
    assert "over 5,000 files or 20 MB" in refusal({})
    Path("set/link.toml").symlink_to("set.toml")
    for name in ("set", "set/link.toml"):
        assert refusal({}, name) == "set/link.toml is refused: it is a symbolic link"
    for args in (["one", "two"], ["--with-model", "history"]):
        assert "hippo eval --help" in Clone(tmp_path).error("eval", *args, status=2)
