"""Whatever hippo acknowledges has a second copy until it is committed."""

import time

import pytest

from hippo.undo import copies
from tests.sandbox import AWS_KEY, Clone


def vanished(repo):
    return [(each.kind, each.id) for each in repo.brain.status().vanished]


def every_object(repo):
    return repo.git("cat-file", "--batch-all-objects", "--batch")


def test_what_git_clean_takes_is_named_and_comes_back(repo):
    note = repo.brain.remember("Refunds need a zebra check")
    repo.json("task", "add", "fix/a", "--title", "Okapi")
    repo.json("task", "set", "fix/a", "--status", "active")
    repo.json("session", "start", "--tool", "aider", "--session", "1")
    record = repo.json("session", "end", "--handoff", "-", stdin="Walrus is next")
    before = {line: repo.read(line[3:]) for line in repo.status()}
    assert vanished(repo) == []
    repo.git("clean", "-fdq")
    assert vanished(repo) == [
        ("note", note.id),
        ("task", "fix/a"),
        ("task-set", "fix/a"),
        ("session", record["id"]),
    ]
    assert "zebra" in repo.hippo("status").stdout
    assert repo.json("revert", note.id[:6])["commit"] is None
    assert "Started fix/a: Okapi" in repo.hippo("revert", "fix/a").stdout
    repo.json("revert", "--vanished")
    assert {line: repo.read(line[3:]) for line in repo.status()} == before
    assert "nothing has vanished" in repo.error("revert", "--vanished")
    repo.brain.commit()
    assert repo.git("for-each-ref", "refs/hippo") == ""


def test_a_removed_worktree_loses_nothing_and_a_live_one_is_not_reported(repo, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    note = Clone(tmp_path / "other").brain.remember("The tapir gateway retries")
    assert vanished(repo) == []
    repo.git("worktree", "remove", "--force", str(tmp_path / "other"))
    repo.brain.revert(note.id)
    assert repo.found("tapir") == [note.id]


def test_what_git_has_on_a_branch_or_in_a_stash_has_not_vanished(repo):
    repo.git("switch", "-qc", "other")
    note = repo.brain.remember("Committed with git")
    repo.write(note.path, repo.read(note.path) + "And edited.\n")
    repo.commit("Add a note")
    repo.git("switch", "-q", "main")
    stashed = repo.brain.remember("Stashed for now")
    repo.git("stash", "-uq")
    assert vanished(repo) == []
    repo.git("stash", "drop", "-q")
    assert vanished(repo) == [("note", stashed.id)]


@pytest.mark.parametrize("edited", [False, True])
def test_a_renamed_note_has_not_vanished(repo, tmp_path, edited):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    note, lost = (repo.brain.remember(text) for text in ("Retry uploads 3 times", "Okapi"))
    repo.note("retries.md", repo.read(note.path).replace("3 times", "7 times" if edited else "3 times"))
    repo.note("mention.md", f"See [[{lost.id}]].\n")
    for each in (note, lost):
        (repo.root / each.path).unlink()
    assert vanished(repo) == vanished(Clone(tmp_path / "other")) == [("note", lost.id)]
    repo.json("revert", "--vanished")
    assert [hit.path for hit in repo.brain.recall("uploads").hits] == [".hippo/notes/retries.md"]
    repo.brain.commit()
    assert repo.git("for-each-ref", "refs/hippo") == ""


def test_erase_finds_a_renamed_note_and_its_copies(repo):
    note = repo.brain.remember("The marzipan vault")
    (repo.root / note.path).rename(repo.root / ".hippo/notes/vault.md")
    assert repo.json("forget", "--erase", note.id)["deleted"] == [".hippo/notes/vault.md"]
    assert "marzipan" not in every_object(repo)


def test_a_discarded_change_to_a_committed_note_comes_back(repo):
    note = repo.brain.remember("Deploy on Fridays")
    repo.brain.commit()
    repo.brain.forget(note.id)
    repo.git("reset", "-q", "--hard")
    assert [each.edit for each in repo.brain.status().vanished] == [True]
    repo.brain.revert(note.id)
    assert repo.found("Fridays") == []


def test_a_deleted_note_comes_back_and_that_can_be_undone(repo):
    repo.note("by-hand.md", "Quagga, written in an editor\n")
    repo.brain.forget("by-hand", delete=True)
    assert vanished(repo) == [("note", "by-hand")]
    for found in (["by-hand"], [], ["by-hand"]):
        repo.brain.revert("by-hand")
        assert repo.found("quagga") == found


def test_a_brain_that_was_never_committed_comes_back_with_its_settings(empty):
    empty.brain.init(notes_dir="docs")
    note = empty.brain.remember("Kept in docs")
    empty.git("clean", "-fdq")
    empty.brain.revert(note.id)
    assert empty.found("kept") == [note.id]


def test_erase_leaves_the_words_in_no_object(repo):
    kept, private = (repo.brain.remember(text) for text in ("Zebra stays", "Okapi was meant for me"))
    repo.json("task", "add", "fix/a", "--title", "Walrus")
    assert repo.json("forget", "--erase", private.id) == {
        "deleted": [private.path],
        "copies": 1,
        "warnings": [],
    }
    assert "okapi" not in every_object(repo).lower()
    repo.git("clean", "-fdq")
    repo.json("forget", "--erase", "fix/a")
    assert vanished(repo) == [("note", kept.id)]
    repo.json("forget", "--erase", "--vanished")
    assert not any(word in every_object(repo) for word in ("Zebra", "Walrus"))
    repo.git("fsck", "--full")
    repo.git("gc", "-q")


def test_no_personal_note_or_credential_enters_git(repo):
    mine = repo.brain.remember("Okapi is mine", personal=True)
    assert "personal note" in repo.error("revert", mine.id)
    repo.brain.forget(mine.id, delete=True)
    repo.note("leak.md", f"Use {AWS_KEY}\n")
    repo.brain.forget("leak", delete=True)
    assert "Okapi" not in every_object(repo)
    assert AWS_KEY not in every_object(repo)


def test_copies_expire_and_are_never_pushed(repo, tmp_path, monkeypatch):
    clone = repo.clone(tmp_path / "clone")
    clone.brain.remember("Soon forgotten")
    clone.git("clean", "-fdq")
    clone.brain.sync()
    assert repo.git("for-each-ref", "refs/hippo") == ""
    later = time.time_ns() + (copies.KEPT_DAYS + 1) * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert vanished(clone) == []
    clone.brain.commit()
    assert clone.git("for-each-ref", copies.REF) == ""


def test_bringing_a_note_back_can_be_undone_as_it_says(repo):
    note = repo.brain.remember("Refunds need a zebra check")
    repo.git("clean", "-fdq")
    for command in (("show", "note", note.id), ("show", note.id), ("verify", note.id[:6])):
        assert f"`hippo revert {note.id}` brings it back" in repo.error(*command)
    assert f"`hippo revert {note.id}` undoes this" in repo.hippo("revert", note.id).stdout
    repo.json("revert", note.id)
    assert vanished(repo) == [("note", note.id)]
    repo.json("revert", note.id)
    assert "zebra" in repo.read(note.path)


def test_an_erased_note_that_was_staged_is_not_in_the_next_commit(repo):
    kept, private = (repo.brain.remember(text) for text in ("Zebra stays", "Okapi was meant for me"))
    repo.git("add", "-A")
    (warning,) = repo.json("forget", "--erase", private.id)["warnings"]
    assert "git gc --prune=now" in warning
    assert repo.status() == [f"A  {kept.path}"]
    repo.git("gc", "-q", "--prune=now")
    assert "okapi" not in every_object(repo).lower()


def test_erase_names_a_stash_or_worktree_that_still_has_the_note(repo, tmp_path):
    stashed = repo.brain.remember("Okapi was meant for me")
    repo.git("stash", "-uq")
    (warning,) = repo.json("forget", "--erase", stashed.id)["warnings"]
    assert "a stash still has it" in warning
    repo.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    elsewhere = Clone(tmp_path / "other").brain.remember("The tapir gateway retries")
    (warning,) = repo.json("forget", "--erase", elsewhere.id)["warnings"]
    assert f"{tmp_path / 'other'} still has it" in warning


def test_a_personal_note_is_erased(repo):
    mine = repo.brain.remember("Okapi is mine", personal=True)
    erased = repo.json("forget", "--erase", mine.id)
    assert (erased["deleted"], erased["warnings"]) == ([mine.path], [])


def test_an_edit_to_a_note_that_was_brought_back_can_vanish_too(repo):
    note = repo.brain.remember("Refunds take a week")
    repo.brain.commit()
    repo.brain.forget(note.id, delete=True)
    repo.brain.revert(note.id)
    repo.brain.forget(note.id)
    repo.git("reset", "-q", "--hard")
    assert vanished(repo) == [("note", note.id)]


def test_a_rebase_of_an_earlier_commit_does_not_pass_for_a_lost_change(repo):
    repo.git("switch", "-qc", "work")
    note = repo.brain.remember("Refunds take a week")
    repo.brain.commit()
    repo.brain.forget(note.id)
    repo.brain.commit()
    repo.brain.revert(note.id)
    repo.brain.forget(note.id)
    repo.git("reset", "-q", "--hard")
    repo.git(
        "rebase", "-q", "--force-rebase", "main", env={"GIT_COMMITTER_DATE": f"{int(time.time()) + 5} +0000"}
    )
    assert vanished(repo) == [("note", note.id)]
