"""`hippo revert` of a note or a commit, and the history that `show note` gives."""

import pytest

PATH = ".hippo/notes/deploy.md"
TEXT = "# Deploy\n\nUse the blue script. Wait five minutes.\n\nTell the team.\n"


@pytest.fixture
def edited(repo):
    repo.commit("Add a note", {PATH: TEXT})
    repo.commit("Spoil it", {PATH: TEXT.replace("blue", "red")}, GIT_AUTHOR_NAME="Ann")
    return repo


def refused(repo, *args):
    before = repo.head(), repo.status()
    said = repo.error("revert", *args)
    assert (repo.head(), repo.status()) == before
    return said


def test_a_notes_last_change_is_undone_and_that_can_be_too(edited):
    edited.git("mv", PATH, ".hippo/notes/release.md")
    edited.commit("Rename it")
    edited.write("staged.py", "x\n")
    edited.git("add", "staged.py")
    said = edited.hippo("revert", "release").stdout
    assert "Was: Use the red script.\n  - Now: Use the blue script." in said
    assert (edited.read(".hippo/notes/release.md"), edited.status()) == (TEXT, ["A  staged.py"])
    edited.json("revert", "release")
    assert "red" in edited.read(".hippo/notes/release.md")


def test_a_commit_is_undone_and_later_edits_elsewhere_stay(edited):
    bad = edited.head()
    edited.commit("Wait longer", {PATH: TEXT.replace("blue", "red").replace("five", "ten")})
    undone = edited.json("revert", bad[:8])
    assert edited.read(PATH) == TEXT.replace("five", "ten")
    assert "nothing to undo" in refused(edited, bad)
    edited.json("revert", undone["id"])
    edited.commit("Change the same words", {PATH: TEXT.replace("blue", "green")})
    assert "--force" in refused(edited, bad)
    edited.json("revert", bad, "--force")
    assert edited.read(PATH) == TEXT


def test_refusals_change_nothing(edited):
    assert "no receipt, note or commit" in refused(edited, "nothing")
    new = edited.brain.remember("Just written").id
    assert "nothing to undo" in refused(edited, new)
    edited.brain.commit()
    assert "nothing to undo" in refused(edited, new)
    edited.commit("Code too", {PATH: TEXT, "app.py": "x\n"})
    assert "also changes app.py" in refused(edited, "HEAD")
    brain_only = edited.commit("Once more", {PATH: TEXT + "More.\n"})
    edited.write(PATH, "Unsaved\n")
    assert all("uncommitted edits" in refused(edited, name) for name in ("deploy", brain_only))
    assert edited.read(PATH) == "Unsaved\n"


def test_a_forced_revert_of_unsaved_edits_can_be_undone(edited):
    edited.write(PATH, "Unsaved\n")
    edited.json("revert", "deploy", "--force")
    assert edited.status() == []
    edited.json("revert", "deploy")
    assert edited.read(PATH) == "Unsaved\n"


def test_an_uncommitted_change_is_undone_in_the_work_tree(edited):
    head = edited.head()
    edited.brain.forget("deploy")
    edited.brain.revert("deploy")
    assert (edited.head(), edited.status(), edited.brain.status().vanished) == (head, [], ())
    (edited.root / PATH).unlink()
    edited.brain.revert("deploy")
    assert (edited.head(), edited.status()) == (head, [])


@pytest.mark.parametrize("commits", [True, False])
def test_a_deleted_lesson_comes_back_with_its_tombstone_lifted(repo, commits):
    repo.fix("cart")
    (lesson,) = repo.brain.learn().lessons
    repo.brain.commit()
    repo.brain.forget(lesson.id, delete=True)
    if commits:
        repo.brain.commit()
    repo.brain.revert(lesson.id)
    assert [note.id for note in repo.brain.notes().notes] == [lesson.id]


def test_a_commits_directives_and_tasks_are_undone_by_new_events(repo):
    def state():
        status = repo.brain.status()
        return sorted(each.text for each in status.directives), sorted(
            (each.id, each.status) for each in status.tasks
        )

    repo.json("directive", "add", "--text", "Use tabs", "--id", "style", "--lifetime", "durable")
    repo.json("task", "add", "fix/a", "--title", "A")
    repo.brain.commit()
    first = state()
    repo.json("directive", "add", "--text", "Use spaces", "--id", "style", "--lifetime", "durable")
    repo.json("directive", "add", "--text", "No floats", "--lifetime", "durable")
    repo.json("task", "set", "fix/a", "--status", "done")
    repo.json("task", "add", "fix/b", "--title", "B")
    repo.brain.commit()
    second = state()
    repo.brain.revert("HEAD")
    assert state() == first
    repo.brain.revert("HEAD")
    assert state() == second
    assert (repo.brain.status().warnings, repo.brain.check(range="HEAD~3..HEAD").findings) == ((), ())


def test_show_note_gives_the_whole_history_even_of_a_deleted_note(edited):
    edited.brain.forget("deploy")
    assert edited.brain.show_note("deploy").history[-1].commit is None
    edited.brain.commit()
    edited.brain.forget("deploy", delete=True)
    edited.brain.commit()
    history = edited.brain.show_note("deploy").history
    assert [step.change for step in history] == ["added", "changed", "retired", "deleted"]
    assert (
        "changed by Ann\n  - Use the blue script.\n  + Use the red script."
        in edited.hippo("show", "note", "deploy").stdout
    )


def test_new_line_ends_do_not_hide_a_notes_last_change(edited):
    (edited.root / PATH).write_bytes(TEXT.replace("blue", "red").replace("\n", "\r\n").encode())
    assert '"Deploy" (deploy): line ends only' in edited.hippo("diff").stdout
    edited.brain.commit()
    edited.json("revert", "deploy")
    assert (edited.root / PATH).read_bytes() == TEXT.replace("\n", "\r\n").encode()


def test_a_branch_from_before_hippo_says_where_the_note_is(plain):
    plain.git("branch", "release")
    note = plain.brain.remember("Refunds need a zebra check")
    plain.brain.commit()
    plain.git("switch", "-q", "release")
    assert "is not on this one" in refused(plain, note.id)


def test_a_withdrawn_directive_that_comes_back_is_called_restored(repo):
    repo.json("directive", "add", "--text", "No floats", "--lifetime", "durable")
    repo.brain.commit()
    assert "Withdrawn no-floats" in repo.hippo("revert", "HEAD").stdout
    assert "Restored no-floats" in repo.hippo("revert", "HEAD").stdout


def test_reverting_a_rename_does_not_bring_back_a_note_that_was_deleted_since(repo):
    repo.commit("Add a note", {".hippo/notes/old.md": "Refunds take a week.\n"})
    repo.git("mv", ".hippo/notes/old.md", ".hippo/notes/new.md")
    rename = repo.commit("Rename it")
    repo.git("rm", "-q", ".hippo/notes/new.md")
    repo.commit("Delete it")
    assert "has been deleted since" in repo.error("revert", rename)
    repo.brain.revert(rename, force=True)
    assert repo.found("refunds week") == ["old"]
