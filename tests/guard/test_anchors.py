import pytest

from tests.guarded import found

STALE = [("stale-anchor", "warning")]
APP = "src/app.py"


@pytest.fixture
def note(repo):
    made = repo.brain.remember("Steps four and five must run in order", files=[f"{APP}:4-5"])
    repo.brain.commit()
    return made


def edit(repo, old, new, path=APP):
    repo.write(path, repo.read(path).replace(old, new))


def cited(repo, note_id):
    return repo.brain.show(note_id).anchors


def test_a_change_elsewhere_is_not_staleness(repo, note):
    edit(repo, "step_1 =", "import os\n\nstep_1 =")
    edit(repo, "run(6)", "run(66)")
    edit(repo, "\n", "\r\n")
    assert found(repo, "stale-anchor") == []
    assert not repo.brain.recall("steps order").hits[0].stale


def test_changed_lines_are_stale_until_someone_verifies(repo, note):
    edit(repo, "step_1 =", "import os\nstep_1 =")
    edit(repo, "step_4 = run(4)\n", "step_4 = run(4)\nlog(4)\n")
    repo.git("add", ".")
    assert found(repo, staged=True) == [*STALE, ("relevant-note", "notice")]
    repo.commit("Log a step")
    assert (found(repo), found(repo, staged=True)) == (STALE, [])
    assert repo.brain.check(fix=True).fixed == ()
    assert "stale" in repo.hippo("recall", "steps order").stdout
    assert "stale" in repo.brain.context(task="steps order").text
    assert repo.json("verify", note.id[:6])["anchors"] == [f"{APP}:5-7"]
    assert found(repo) == []
    (event,) = (repo.root / ".hippo/ledger").rglob("*.yaml")
    assert all(
        said in event.read_text() for said in ("type: verified", "by: Test User", f"subject: {note.id}")
    )


def test_a_stale_note_ranks_below_a_fresh_one(repo, note):
    fresh = repo.brain.remember("Steps are logged in order, as the operators' handbook of old describes").id
    assert repo.found("steps order", sources="notes") == [note.id, fresh]
    edit(repo, "run(4)", "run(44)")
    assert repo.found("steps order", sources="notes") == [fresh, note.id]
    assert repo.found("steps order", sources="notes", limit=1) == [fresh]
    text = repo.brain.context(task="steps order").text
    assert text.index(fresh) < text.index(note.id)


@pytest.mark.parametrize("committed", [False, True])
def test_fix_follows_a_rename_and_a_shift_and_changes_nothing_else(repo, note, committed):
    edit(repo, "files:\n", "owner:   me  # mine\nfiles:  # cited\n", note.path)
    before = repo.read(note.path)
    (repo.root / APP).rename(repo.root / "src/main.py")
    edit(repo, "step_1 =", "import os\nstep_1 =", "src/main.py")
    if committed:
        repo.commit("Rename")
    assert "--fix" in repo.brain.check().findings[0].message
    assert repo.json("check", "--fix")["fixed"] == [
        {"note": note.id, "old": f"{APP}:4-5", "new": "src/main.py:5-6"}
    ]
    assert repo.read(note.path) == before.replace(APP, "src/main.py").replace('"4-5"', '"5-6"')
    assert found(repo) == []


@pytest.mark.parametrize("committed", [False, True])
def test_fix_follows_code_into_another_file(repo, note, committed):
    lines = "step_4 = run(4)\nstep_5 = run(5)\n"
    edit(repo, lines, "")
    repo.write("src/late.py", f"import os\n{lines}")
    if committed:
        repo.commit("Split")
    repo.brain.check(fix=True)
    assert cited(repo, note.id) == ("src/late.py:2-3",)


def test_fix_follows_a_folder(repo):
    made = repo.brain.remember("All of this is legacy", files=["src"])
    repo.git("mv", "src", "lib")
    repo.commit("Move")
    repo.brain.check(fix=True)
    assert cited(repo, made.id) == ("lib",)


def test_a_look_alike_is_not_the_cited_line(repo):
    repo.commit("Add", {"a.py": "def a():\n    return retry(3)\n\n\ndef b():\n    return retry(3)\n"})
    repo.brain.remember("Three tries for a", files=["a.py:2"])
    repo.write("a.py", repo.read("a.py").replace("(3)", "(9)", 1))
    assert found(repo, "stale-anchor", fix=True) == STALE


def test_lines_typed_by_hand_mean_what_they_did_when_committed(repo):
    repo.commit(
        "Note", {".hippo/notes/a.md": f"---\nfiles: {APP}:4-5, README.md\n---\nOrder\n", "README.md": "Hi\n"}
    )
    edit(repo, "step_1 =", "import os\nstep_1 =")
    assert found(repo, "stale-anchor") == []
    edit(repo, "run(5)", "run(55)")
    assert found(repo, "stale-anchor") == STALE
    assert repo.brain.verify("a").anchors == (f"{APP}:5-6", "README.md")


def test_verify_when_the_code_is_gone(repo, note):
    (repo.root / APP).unlink()
    assert "is gone" in repo.brain.check().findings[0].message
    repo.write("b.py", "b = 1\n")
    assert repo.brain.verify(note.id, files=["b.py:1"]).anchors == ("b.py:1-1",)
    (repo.root / "b.py").unlink()
    assert repo.brain.verify(note.id).warnings == ("b.py:1-1 is gone, so the note no longer cites it",)
    assert found(repo) == []


def test_a_personal_note_leaves_no_event(repo):
    made = repo.brain.remember("Mine", files=[f"{APP}:1"], personal=True)
    repo.brain.verify(made.id)
    assert repo.status() == []


def test_at_most_three_current_notes_are_relevant(repo):
    notes = [repo.brain.remember(f"Rule {n}", files=[f"{APP}:4"]).id for n in range(5)]
    repo.brain.remember("Elsewhere", files=[f"{APP}:9"])
    repo.brain.forget(notes[0])
    edit(repo, "run(4)", "run(44)")
    named = {finding.note for finding in repo.brain.check(only="relevant-note").findings}
    assert len(named) == 3
    assert named < set(notes[1:])


def test_a_range_is_checked_with_its_own_notes(repo):
    repo.git("switch", "-qc", "topic")
    made = repo.brain.remember("Order", files=[f"{APP}:4-5"])
    repo.brain.commit()
    edit(repo, "run(4)", "run(44)")
    repo.commit("Change a step")
    repo.git("switch", "-q", "main")
    assert [f.note for f in repo.brain.check(range="main..topic", only="stale-anchor").findings] == [made.id]
