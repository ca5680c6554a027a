"""A session belongs to a repository, whatever happens to the folder that it ran in."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from hippo import Brain
from tests.sandbox import Clone
from tests.transcripts import Transcript, hook, records


def sessions(clone):
    return sorted(hit.session for hit in clone.brain.recall("narwhal", sources="sessions").hits)


def talk(folder, name="one", **facts):
    """Writes a session, and lets the file system's coarse clock move on."""
    session = Transcript(folder, name, **facts).ask("the narwhal plan")
    time.sleep(0.02)
    return session


def moved(clone, name):
    return Clone(clone.root.rename(clone.root.with_name(name)))


def unrelated(root):
    clone = Clone.new(root)
    clone.commit("Another client", {"other.py": ""})
    clone.brain.init()
    return clone


def as_format_1(home):
    """Leaves the index as it was before it had origins."""
    with closing(sqlite3.connect(home / "index.sqlite")) as db:
        db.executescript("""DROP TABLE origins; PRAGMA user_version = 1;
            DELETE FROM meta WHERE key NOT IN ('tokens', 'excluded', 'ingested')""")


@pytest.mark.parametrize("indexed", ["before", "in between", "after", "in format 1"])
def test_a_new_repository_in_the_same_folder_gets_nothing(plain, home, indexed):
    talk(plain.root)
    if indexed in ("before", "in format 1"):
        Brain.open().ingest()
    if indexed == "in format 1":
        as_format_1(home)
    shutil.rmtree(plain.root)
    if indexed == "in between":
        Brain.open().ingest()
    new = unrelated(plain.root)
    assert sessions(new) == []
    talk(new.root, "two")
    new.brain.ingest()
    assert (sessions(new), len(records(new))) == (["two"], 1)
    assert len(new.found("narwhal", all_projects=True)) == 2


def test_a_session_that_is_resumed_in_a_later_repository_stays_out_of_it(plain):
    session = talk(plain.root)
    shutil.rmtree(plain.root / ".git")
    plain.git("init", "-q")
    plain.brain.ingest()
    session.ask("go on")
    plain.brain.ingest()
    assert sessions(plain) == []


def test_an_older_repository_that_is_moved_in_gets_nothing(tmp_path, plain, home):
    other = unrelated(tmp_path / "other")
    talk(plain.root)
    Brain.open().ingest()
    as_format_1(home)
    Brain.open().ingest()
    old = moved(plain, "alpha")
    assert (sessions(moved(other, "shop")), sessions(old)) == ([], ["one"])


def test_a_moved_clone_keeps_its_sessions_and_no_other_clone_gets_them(plain, tmp_path):
    twin = plain.clone(tmp_path / "twin")
    plain.git("worktree", "add", "-q", str(tmp_path / "side"))
    talk(plain.root / "src")
    talk(tmp_path / "side", "side")
    Brain.open().ingest()
    assert not (plain.root / ".git/hippo").exists()
    plain.git("worktree", "remove", str(tmp_path / "side"))
    assert sessions(Clone(shutil.copytree(plain.root, tmp_path / "copy"))) == []
    there = moved(plain, "there")
    assert (sessions(there), sessions(twin)) == (["one", "side"], [])
    assert there.brain.show_session("one").project == "there"


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["whole", "shallow"])
def test_a_fresh_clone_in_the_same_folder_keeps_them(plain, tmp_path, options):
    first = plain.clone(tmp_path / "work", *options)
    talk(first.root)
    first.brain.ingest()
    shutil.rmtree(first.root)
    plain.commit("More", {"more.py": ""})
    assert sessions(plain.clone(first.root, *options)) == ["one"]


def test_a_fresh_clone_knows_a_session_that_was_never_indexed_by_its_record(repo, home):
    talk(repo.root).edit("src/app.py")
    hook(repo, "session-end")
    repo.brain.commit()
    shutil.rmtree(home)
    fresh = moved(repo, "remote").clone(repo.root)
    fresh.brain.ingest()
    assert (sessions(fresh), len(records(fresh))) == (["one"], 1)


def test_a_repository_with_no_commit_is_known_too(empty):
    talk(empty.root)
    empty.brain.ingest()
    there = moved(empty, "there")
    there.commit("Start", {"a.py": ""})
    assert (sessions(there), sessions(Clone.new(empty.root))) == (["one"], [])


def test_git_init_adopts_the_sessions_that_made_the_folder(tmp_path):
    clone = Clone(tmp_path / "new")
    clone.write("app.py", "")
    talk(clone.root, "before", branch="")
    during = talk(clone.root, "during", branch="")
    Brain.open().ingest()
    clone.git("init", "-q")
    during.facts["gitBranch"] = "main"
    during.reply("It is a repository.")
    clone.brain.ingest()
    assert sessions(moved(clone, "there")) == ["before", "during"]


def test_a_journal_shows_whose_a_removed_worktree_was(repo, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "side"))
    hook(Clone(tmp_path / "side"), "session-start")
    talk(tmp_path / "side")
    repo.git("worktree", "remove", str(tmp_path / "side"))
    repo.brain.ingest()
    assert sessions(repo) == ["one"]


def test_a_clone_that_moved_under_format_1_gets_its_sessions_back(repo, home):
    talk(repo.root)
    repo.brain.ingest()
    as_format_1(home)
    there = moved(repo, "there")
    assert (sessions(there), sessions(unrelated(repo.root))) == (["one"], [])


def test_salvage_keeps_whose_a_session_is(plain, home):
    talk(plain.root)
    plain.brain.ingest()
    with (home / "index.sqlite").open("r+b") as file:
        file.write(b"\xee" * 100)
    assert sessions(moved(plain, "there")) == ["one"]
