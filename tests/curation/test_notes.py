import sys

import pytest

from hippo import HippoError
from hippo.files import stored_hash
from tests.sandbox import GITHUB_TOKEN


def test_remember_writes_one_note_and_commits_nothing(repo):
    head = repo.head()
    options = ["--title", "PR #12: no", "--tag", "a,b", "--tag", "no", "--error", "--pin", "--scope", "1.10"]
    made = repo.json(
        "remember", "-", *options, "--file", "app.py:2-3", cwd="src", stdin="\ufeffLine one\r\n---\r\n"
    )
    assert (repo.status(), repo.head()) == ([f"?? {made['path']}"], head)
    shown = repo.brain.show(made["id"][:6])
    assert (shown.text, shown.tags, shown.scope) == (
        "# PR #12: no\n\nLine one\n---",
        ("a", "b", "no"),
        "1.10",
    )
    assert (shown.type, shown.pinned, shown.author, shown.anchors) == (
        "error",
        True,
        "Test User",
        ("src/app.py:2-3",),
    )
    assert stored_hash("step_2 = run(2)\nstep_3 = run(3)\n") in repo.read(made["path"])


def test_the_same_text_makes_no_second_note_but_keeps_what_came_with_it(repo):
    first = repo.brain.remember("Use pnpm.", tags=["js"])
    repo.brain.forget(first.id)
    again = repo.brain.remember(" Use  pnpm.\n", tags=["build"], pin=True, files=["src"])
    assert (again.id, again.created, again.updated) == (
        first.id,
        False,
        ("status", "tags", "files", "pinned"),
    )
    (note,) = repo.brain.notes().notes
    assert (note.tags, note.pinned, note.files) == (("js", "build"), True, ("src",))
    assert repo.brain.remember("Use pnpm.").updated == ()
    assert repo.brain.remember("Never use pnpm.").created


def test_a_dictated_note_loses_only_credentials_and_says_so(repo):
    done = repo.hippo(
        "remember",
        f"Ask ops@example.com about {GITHUB_TOKEN}",
        "--title",
        GITHUB_TOKEN,
        "--tag",
        GITHUB_TOKEN,
    )
    (file,) = (repo.root / ".hippo/notes").iterdir()
    assert "redacted from the note: github" in done.stderr
    assert "Ask ops@example.com about [redacted:github]" in file.read_text()
    assert GITHUB_TOKEN[4:].lower() not in (file.read_text() + file.name).lower()


def test_a_personal_note_leaves_nothing_in_the_repository(plain, home):
    made = plain.brain.remember("I prefer quokkas", personal=True)
    assert plain.found("quokkas") == [made.id]
    assert len(list(home.glob("personal/*.md"))) == 1
    assert plain.status() == []
    assert not any(b"quokka" in file.read_bytes() for file in plain.root.rglob("*") if file.is_file())
    team = plain.brain.remember("Team text")
    with pytest.raises(HippoError, match="personal"):
        plain.brain.supersede(team.id, made.id)
    assert [note.id for note in plain.brain.notes(personal=True).notes] == [made.id]
    plain.brain.forget(made.id, delete=True)
    assert plain.found("quokkas") == []


@pytest.mark.parametrize(
    ("text", "files", "reason"),
    [
        (" \n", [], "no text"),
        ("x" * 1_000_001, [], "1 MB"),
        ("é" * 600_000, [], "1 MB"),
        ("caf\udce9", [], "UTF-8"),
        ("x", ["../home/.gitconfig"], "not a path inside"),
        ("x", [".git/config"], "not a path inside"),
        ("x", ["nope.py"], "no file"),
        ("x", ["src/app.py:9-11"], "has 10 lines"),
        ("x", ["src/app.py:5-2"], "not a range"),
    ],
    ids=range(9),
)
def test_bad_input_writes_nothing(plain, text, files, reason):
    with pytest.raises(HippoError, match=reason):
        plain.brain.remember(text, files=files)
    assert plain.status() == []


def test_forget_supersede_and_undo(repo):
    repo.note("old.md", "---\nowner: 'x'  # kept\n---\nUse npm\n")
    repo.note("new.md", "Use npm no more")
    repo.json("supersede", "old", "new")
    assert (
        repo.read(".hippo/notes/old.md")
        == "---\nowner: 'x'  # kept\nstatus: superseded\nsuperseded_by: new\n---\nUse npm\n"
    )
    assert "is superseded" in repo.error("supersede", "new", "old")
    assert "itself" in repo.error("supersede", "new", "new")
    repo.json("forget", "new", "--yes")
    assert repo.found("npm") == []
    assert {hit["status"] for hit in repo.json("recall", "npm", "--all")["hits"]} == {"retired", "superseded"}
    assert [note["id"] for note in repo.json("notes", "--status", "retired")["notes"]] == ["new"]
    repo.json("forget", "old", "--undo")
    assert repo.found("npm") == ["old"]
    repo.json("forget", "old", "--delete")
    assert not (repo.root / ".hippo/notes/old.md").exists()


def test_twins_are_one_note_and_go_together(repo):
    repo.note("a.md", "Same words")
    repo.note("b.md", "Same  words\n")
    assert repo.found("words") == ["a"]
    assert repo.brain.show("b").twins == (".hippo/notes/b.md",)
    repo.brain.forget("b")
    assert repo.found("words") == []
    repo.brain.restore("a")
    repo.brain.edit("a", lambda file: file.write_text("Other words"))
    assert repo.found("words") == ["a"]


def test_ids(repo):
    for name in ("db", "db-pool", "db-port", "sub/deploy"):
        repo.note(f"{name}.md", name)
    typed = ["db", "db-poo", "sub/deploy", ".hippo/notes/db-port.md", "deploy"]
    assert [repo.brain.show(each).id for each in typed] == [
        "db",
        "db-pool",
        "sub/deploy",
        "db-port",
        "sub/deploy",
    ]
    assert "db-pool" in repo.error("show", "db-p")
    assert "no note" in repo.error("show", "zzz")
    assert "no note" in repo.error("forget", "")
    assert repo.brain.show(f"commit:{repo.git('rev-parse', '--short', 'HEAD~')}").title == "Start"


def test_edit_runs_the_editor_on_any_file_name_and_can_mend_a_note(repo, tmp_path):
    script = tmp_path / "editor.py"
    script.write_text("import sys; open(sys.argv[1], 'w').write('Mended')")
    name = "$(touch pwned) `touch pwned`.md"
    repo.note(name, "---\na: [\n---\n")
    assert repo.json("edit", name, env={"EDITOR": f"{sys.executable} {script}"})["status"] == "current"
    assert repo.read(f".hippo/notes/{name}") == "Mended"
    assert not (repo.root / "pwned").exists()
    assert "no terminal" in repo.error("edit", name)
    assert "status 1" in repo.error("edit", name, env={"EDITOR": "false"})


def test_a_piped_note_keeps_its_keys_in_one_header(repo):
    text = "---\nid: taken\ntitle: Wombat care\ntags: zoo\nowner: ops\n---\nFeed them at dusk.\n"
    made = repo.brain.remember(text, tags=["food"], scope="nocturnal")
    assert repo.read(made.path).count("---") == 2
    assert "owner: ops" in repo.read(made.path)
    shown = repo.brain.show(made.id)
    assert (shown.title, shown.tags, shown.text) == ("Wombat care", ("zoo", "food"), "Feed them at dusk.")
    assert repo.found("wombat") == repo.found("nocturnal") == [made.id]


@pytest.mark.parametrize("titles", [(None, "Feeding"), ("Feeding", None)])
def test_a_title_does_not_make_the_same_text_a_second_note(repo, titles):
    first, second = (repo.brain.remember("Feed them at dusk.", title=title) for title in titles)
    assert (second.id, second.created) == (first.id, False)


def test_an_id_that_is_not_utf8_is_not_taken_for_a_damaged_index(repo):
    assert "not valid UTF-8" in repo.error("notes", "--tag", "\udcff")
