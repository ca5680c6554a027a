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
    first, second = "g000000001", "g000000002"
    repo.note(f"same-{first}.md", f"---\nid: {first}\n---\nSame words")
    repo.note(f"same-{second}.md", f"---\nid: {second}\n---\nSame  words\n")
    assert repo.found("words") == [first]
    assert repo.brain.show(second).twins == (f".hippo/notes/same-{second}.md",)
    repo.brain.forget(second)
    assert repo.found("words") == []
    repo.brain.restore(first)
    repo.brain.edit(first, lambda file: file.write_text(f"---\nid: {first}\n---\nOther words"))
    assert repo.found("words") == [first]


@pytest.mark.parametrize(
    "notes",
    [
        {"search.md": "", "mail.md": ""},
        {"management.md": "", "parameters.md": ""},
        {"a-g000000001.md": "id: g000000001\ntitle: A", "a-g000000002.md": "id: g000000002\ntitle: B"},
        {"a-g000000001.md": "id: g000000001\nscope: a", "a-g000000002.md": "id: g000000002"},
        {"qa/a-g000000001.md": "id: g000000001", "prod/a-g000000002.md": "id: g000000002"},
    ],
)
def test_one_body_under_another_name_title_or_scope_is_another_note(repo, notes):
    one, other = (
        repo.note(name, f"---\npinned: true\n{keys}\n---\nOwned by ops.\n") for name, keys in notes.items()
    )
    assert len(repo.found("owned")) == repo.brain.context().text.count("[") == 2
    repo.brain.forget(str(one), delete=True)
    assert (other.exists(), len(repo.found("owned"))) == (True, 1)


@pytest.mark.parametrize("how", [{}, {"reject_loser": True}])
def test_losing_a_conflict_spares_another_note_with_that_body(repo, how):
    never = "Never run migrations before a deploy"
    staging, prod = (repo.brain.remember(never, scope=scope).id for scope in ("staging", "prod"))
    always = repo.brain.remember("Always run migrations before a deploy", scope="prod")
    repo.brain.resolve(always.conflicts[0].id, keep=always.id, **how)
    hits = {hit.id: hit.why.strength for hit in repo.brain.recall("migrations", why=True).hits}
    assert hits[staging].half_life_days == hits[always.id].half_life_days
    assert (prod in hits) == (not how)
    assert repo.brain.remember(never, scope="staging").id == staging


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


@pytest.mark.parametrize(
    "text",
    [
        "---\n# keep at 1\napiVersion: apps/v1\nkind: Deployment\nreplicas: 1\n---\nkind: Service\n",
        "---\nreplicas: 1  # no more\nscript: |+\n  run  \n\n",
        "---\nreplicas: {{ .Values.count }}\n---\n{{- if .Values.on }}\n",
        "---\n- name: replicas\n  tags: [web]\n---\n- name: other\n",
        "---\nreplicas: 1\n...\n",
    ],
)
def test_a_piped_yaml_file_is_the_body_byte_for_byte(repo, text):
    made = repo.brain.remember(text)
    assert repo.read(made.path).endswith(f"\n---\n{text}")
    assert repo.found("replicas") == [made.id]


@pytest.mark.parametrize(
    "typed",
    [
        "# asked for by ops\ndescription: came from PR #41 on timers\nempty:\nsize: 1.10\n",
        "id: taken\nscope: old\ntags:\n- one  # the first\n- two\n",
        "{owner: ops, id: taken}  # on one line\n",
    ],
)
def test_every_line_of_piped_frontmatter_is_kept_even_in_a_repeat(repo, typed):
    repo.brain.remember("Timers are in seconds.", scope="new")
    text = f"---\n{typed}---\nTimers are in seconds.\n"
    made = repo.brain.remember(text, tags=["three"], scope="new")
    assert all(line in repo.read(made.path) for line in typed.splitlines())
    (note,) = repo.brain.notes().notes
    assert (note.scope, note.tags[-1]) == ("new", "three")
    assert not repo.brain.remember(text, scope="new").created


def test_a_title_is_never_cut_and_a_cut_tag_is_reported(repo):
    made = repo.brain.remember("---\ntitle: Undo PR #41 first # why\ntags: a #b\n---\nText.")
    assert (repo.brain.show(made.id).title, "# in tags" in made.warnings[0]) == ("Undo PR #41 first", True)
    title = "word " * 60 + "end"
    assert title in repo.read(repo.brain.remember("Text.", title=title).path)


def test_another_title_or_indentation_is_no_repeat(repo):
    said = [("a:\n  b: 1", None), ("a:\nb: 1", None), ("a:\nb: 1", "One"), ("a:\nb: 1", "Two")]
    assert all(repo.brain.remember(text, title=title).created for text, title in said)
    assert len(repo.brain.notes().notes) == 4


def test_no_field_of_a_note_shows_or_indexes_a_credential(repo):
    keys = (
        "id",
        "title",
        "type",
        "status",
        "tags",
        "scope",
        "author",
        "files",
        "commits",
        "created",
        "owner",
    )
    text = "---\n" + "".join(f"{key}: {GITHUB_TOKEN} x\n" for key in keys) + "---\nWombats dig.\n"
    repo.note("typed.md", text)
    repo.note("escaped.md", f'---\ntitle: "\\x67{GITHUB_TOKEN[1:]}"\n---\nWombats sleep.\n')
    made = repo.brain.remember(text.replace("dig", "eat"))
    assert repo.brain.show(made.id).title == "[redacted:github] x"
    answers = [repo.brain.notes(), repo.brain.show("typed"), repo.brain.recall("wombats"), repo.brain.check()]
    stored = [file.read_bytes() for file in repo.root.glob(".git/hippo/records.sqlite*")]
    assert GITHUB_TOKEN[4:].lower() not in repr([answers, stored, made, repo.read(made.path)]).lower()


def test_an_id_that_is_not_utf8_is_not_taken_for_a_damaged_index(repo):
    assert "not valid UTF-8" in repo.error("notes", "--tag", "\udcff")


def test_repeating_a_text_that_says_retired_leaves_it_retired(repo):
    first, second = (repo.brain.remember("---\nstatus: retired\n---\nUse the old API\n") for _ in range(2))
    assert (second.id, second.updated) == (first.id, ())
    assert "status: retired" in repo.read(first.path)


def test_a_note_keeps_its_id_when_conflicts_cannot_be_looked_for(repo, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("hippo.notes.remember.conflicts_of", fail)
    result = repo.brain.remember("The timeout is 5 seconds")
    assert result.id in repo.read(result.path)
    assert "No space left on device" in result.warnings[0]
