import json

import pytest

from hippo import HippoError
from hippo.git.commit import commit_to_head, draft_tree
from hippo.git.locate import locate
from tests.sandbox import AWS_KEY


def test_it_commits_brain_files_and_leaves_the_rest_as_it_was(repo):
    repo.note("gone.md", "Soon deleted")
    repo.brain.commit()
    repo.write("src/app.py", "staged")
    repo.git("add", "src/app.py")
    repo.write("src/app.py", "and then changed")
    for stray in (".hippo/stray.txt", ".hippo/notes/x.png", ".hippo/server.key", ".hippo/hippo.db"):
        repo.write(stray, "x")
    others = repo.status()
    made = repo.brain.remember("Kept")
    repo.brain.forget("gone", delete=True)

    result = repo.brain.commit()
    assert result.commit == repo.head()
    assert repo.git("show", "--format=", "--name-status").split() == [
        "D",
        ".hippo/notes/gone.md",
        "A",
        made.path,
    ]
    assert repo.status() == others
    assert repo.git("show", ":src/app.py") == "staged"
    assert repo.brain.commit().commit is None


def test_it_can_make_the_first_commit(empty):
    note = empty.brain.remember("First")
    settings = (".hippo/.gitattributes", ".hippo/.gitignore", ".hippo/hippo.toml")
    assert empty.brain.commit().files == (*settings, note.path)
    assert empty.status() == []


def test_it_leaves_out_what_is_broken_or_partly_staged(repo):
    repo.note("broken.md", "---\na: [\n---\n")
    repo.note("staged.md", "one")
    repo.git("add", ".hippo/notes/staged.md")
    repo.note("staged.md", "two")
    repo.note("good.md", "good")
    result = repo.brain.commit()
    assert (result.files, len(result.warnings)) == ((".hippo/notes/good.md",), 2)
    assert repo.git("show", ":.hippo/notes/staged.md") == "one"


def test_a_file_with_a_credential_is_held_back_before_any_object_is_written(repo):
    repo.note("a.md", f"# Deploy\n\n{AWS_KEY}")
    before = repo.git("count-objects")
    said = repo.error("commit")
    assert ".hippo/notes/a.md:3 (aws)" in said and "hippo:allow" in said
    assert AWS_KEY not in said
    assert repo.git("count-objects") == before


def test_a_file_with_a_credential_does_not_hold_back_the_others(repo):
    repo.note("a.md", f"# Deploy\n\n{AWS_KEY}")
    repo.note("b.md", "Harmless")
    done = repo.hippo("commit", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["commit"], result["files"]) == (1, repo.head(), [".hippo/notes/b.md"])
    assert result["held_back"] == [{"path": ".hippo/notes/a.md", "line": 3, "kind": "aws"}]
    assert repo.status() == ["?? .hippo/notes/a.md"]


def test_a_credential_that_a_filter_puts_in_is_held_back_too(repo):
    repo.git("config", "filter.fill.clean", f"sed s/KEY/{AWS_KEY}/")
    repo.write(".git/info/attributes", "*.md filter=fill\n")
    repo.note("a.md", "Use KEY")
    repo.note("b.md", "Harmless")
    result = repo.brain.commit()
    assert (result.files, [each.path for each in result.held_back]) == (
        (".hippo/notes/b.md",),
        [".hippo/notes/a.md"],
    )


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_it_is_refused_in_the_middle_of_an_operation(repo, operation):
    repo.git("switch", "-qc", "other")
    repo.commit("Theirs", {"src/app.py": "theirs"})
    repo.git("switch", "-q", "main")
    repo.commit("Ours", {"src/app.py": "ours"})
    assert repo.run("git", operation, "other").returncode
    repo.note("a.md", "a")
    assert f"a {operation} is in progress" in repo.error("commit")


def test_only_committing_needs_an_identity(repo, home):
    (home.parent / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    repo.brain.remember("Anonymous")
    assert "user.name" in repo.error("commit")


def test_the_identity_comes_from_a_conditional_include(repo, home):
    (home.parent / "work").write_text("[user]\nname = At Work\n")
    repo.git("config", "--global", f"includeIf.gitdir:{repo.root}/.path", "work")
    repo.brain.remember("Note")
    repo.brain.commit()
    assert repo.git("log", "-1", "--format=%an") == "At Work"


def test_a_branch_that_moved_meanwhile_is_not_overwritten(repo):
    repo.note("a.md", "a")
    before = locate(repo.root)
    change = draft_tree(before, [".hippo/notes/a.md"])
    theirs = repo.commit("Meanwhile", {"b.py": "b"})
    with pytest.raises(HippoError, match="could not be moved"):
        commit_to_head(before, change, "Ours")
    assert (repo.head(), repo.status()) == (theirs, ["?? .hippo/notes/a.md"])


def test_a_locked_index_commits_nothing(repo):
    head = repo.head()
    repo.note("a.md", "a")
    repo.write(".git/index.lock", "")
    assert "index.lock" in repo.error("commit")
    assert repo.head() == head


def test_ignored_notes_are_pointed_out(repo):
    repo.write(".gitignore", "*.md\n")
    repo.brain.remember("Refunds retry twice")
    assert repo.brain.commit().warnings == (
        "git ignores new files in .hippo/notes/, so none is committed; remove or narrow the rule .gitignore:1:*.md",
    )


def test_an_ignored_brain_is_pointed_out(plain):
    plain.write(".gitignore", ".hippo/\n")
    assert "git ignores .hippo/" in plain.brain.init().warnings[0]
    assert "git ignores .hippo/" in plain.error("commit")
