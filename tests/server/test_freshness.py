"""A server keeps what it has read, and is still right straight after any change. No test here waits."""

import shutil
import sys
from pathlib import Path

import pytest

from hippo import HippoError
from hippo.brain import Brain
from hippo.index.filters import Filters
from hippo.progress import ignore_progress
from hippo.server.warm_workspace import WarmWorkspace
from hippo.store import Access
from tests.clients import Server
from tests.transcripts import stored_bytes

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")


class Served:
    """Makes requests through one warm workspace, as a server does."""

    def __init__(self, clone, home):
        self.workspace = WarmWorkspace(clone.root, home)

    def brain(self, access=None):
        brain = Brain(self.workspace.start, self.workspace.home, ignore_progress, access)
        brain._workspace = self.workspace
        return brain

    def found(self, query="walrus", access=None):
        return sorted(hit.title for hit in self.brain(access).recall(query).hits)

    def index(self):
        return self.workspace.run(lambda view: view.team)


@pytest.fixture
def served(repo, home):
    repo.commit("Notes", {".hippo/notes/a.md": "walrus one\n"})
    served = Served(repo, home)
    # The first read adds hippo's rules to the clone's own ignore file, which is a change.
    assert served.found() == served.found() == ["walrus one"]
    return served


@linux_only
def test_the_index_is_kept_until_something_that_matters_changes(repo, served):
    index = served.index()
    repo.write("src/app.py", "changed")
    repo.write(".hippo/notes/.a.md.swp", "x")
    assert (served.found(), served.index()) == (["walrus one"], index)
    repo.note("b.md", "other")
    assert served.index() is not index


@linux_only
def test_a_write_uses_the_kept_index_and_leaves_a_fresh_one(repo, served, tmp_path, monkeypatch):
    def scans(request):
        monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
        trace.write_text("")
        request()
        return trace.read_text().count("git ls-files -z --others --ignored")

    assert scans(lambda: served.brain().remember("walrus two")) == 1
    assert scans(served.found) == 0
    assert served.found() == ["walrus one", "walrus two"]


def test_a_request_sees_what_changed_while_it_waited_for_the_lock(repo, served):
    def count_notes(view):
        repo.note("b.md", "walrus two\n")
        first = len(view.team.select(Filters()))
        repo.note("c.md", "walrus three\n")
        view.reread()
        return first, len(view.team.select(Filters()))

    assert served.workspace.run(count_notes) == (2, 3)
    assert served.found() == ["walrus one", "walrus three", "walrus two"]


def test_hand_edits_of_notes(repo, served):
    notes = repo.root / ".hippo/notes"
    repo.note("a.md", "walrus two\n")
    assert served.found() == ["walrus two"]
    (notes / "new/deep").mkdir(parents=True)
    assert served.found() == ["walrus two"]
    repo.note("new/deep/b.md", "walrus deep\n")
    assert served.found() == ["walrus deep", "walrus two"]
    (notes / "new").rename(repo.root / "away")
    assert served.found() == ["walrus two"]
    (notes / "link.md").symlink_to("../../away/deep/b.md")
    assert served.found() == ["walrus deep", "walrus two"]
    repo.write("away/deep/b.md", "walrus linked\n")
    assert served.found() == ["walrus linked", "walrus two"]
    shutil.rmtree(notes)
    assert served.found() == []
    repo.note("a.md", "walrus back\n")
    assert served.found() == ["walrus back"]


def test_settings(repo, served):
    repo.write("docs/kb/b.md", "walrus docs\n")
    repo.write(".hippo/hippo.toml", "notes_dir = [")
    with pytest.raises(HippoError, match=r"hippo\.toml"):
        served.found()
    repo.write(".hippo/hippo.toml", 'notes_dir = "docs/kb"\n')
    assert served.found() == ["walrus docs"]
    repo.write("docs/kb/b.md", "walrus edited\n")
    assert served.found() == ["walrus edited"]


@pytest.mark.parametrize(
    "rules", [".gitignore", ".hippo/notes/.gitignore", ".git/info/exclude", "~/.config/git/ignore", "~/mine"]
)
def test_ignore_rules(repo, served, rules):
    if rules == "~/mine":
        repo.git("config", "include.path", "~/more")
        served.found()
        Path("~/more").expanduser().write_text("[core]\nexcludesFile = ~/mine\n")
    repo.note("draft.md", "walrus draft\n")
    assert served.found() == served.found() == ["walrus draft", "walrus one"]
    file = repo.root / Path(rules).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.write("\ndraft.md\n")
    assert served.found() == ["walrus one"]
    repo.git("add", "--force", ".hippo/notes/draft.md")
    assert served.found() == ["walrus draft", "walrus one"]


def test_an_edit_of_anchored_code(repo, served):
    repo.write("src/tusk.py", "length = 1\n")
    repo.brain.remember("A tusk has one length", files=["src/tusk.py:1"])
    assert [hit.stale for hit in served.brain().recall("tusk").hits] == [False]
    repo.write("src/tusk.py", "length = 2\n")
    assert [hit.stale for hit in served.brain().recall("tusk").hits] == [True]


@pytest.mark.parametrize("linked", [False, True])
def test_pulls_checkouts_and_commits(repo, home, tmp_path, linked):
    repo.commit("Notes", {".hippo/notes/a.md": "walrus one\n"})
    ours = repo.clone(tmp_path / "ours")
    if linked:
        ours.git("worktree", "add", "-b", "linked", str(tmp_path / "linked"))
        ours = type(ours)(tmp_path / "linked")
    served = Served(ours, home)
    assert served.found() == served.found() == ["walrus one"]
    repo.commit("More", {".hippo/notes/b.md": "walrus two\n"})
    ours.git("pull", "origin", "main")
    assert served.found() == ["walrus one", "walrus two"]
    ours.git("commit", "--allow-empty", "-m", "Feed the walrus")
    assert served.found() == ["Feed the walrus", "walrus one", "walrus two"]
    ours.git("checkout", "-b", "old/one", "HEAD~2")
    assert served.found() == ["walrus one"]
    ours.git("update-ref", "refs/heads/old/one", "@{-1}")
    assert served.found() == ["Feed the walrus", "walrus one"]


def test_other_processes_and_lost_indexes(repo, served):
    note = repo.json("remember", "walrus two")["id"]
    assert served.found() == ["walrus one", "walrus two"]
    repo.json("forget", note)
    assert served.found() == ["walrus one"]
    shutil.rmtree(repo.root / ".git/hippo")
    assert served.found() == ["walrus one"]
    assert (repo.root / ".git/hippo/records.sqlite").exists()


def test_a_kept_connection_leaves_no_deleted_text_in_the_log(repo, served):
    note = repo.brain.remember("walrus marzipan")
    served.found()
    repo.brain.forget(note.id, delete=True)
    repo.found("walrus")
    assert b"marzipan" not in b"".join(log.read_bytes() for log in repo.root.glob(".git/hippo/*-wal"))


def test_one_callers_notes_never_reach_the_next(repo, served, home):
    stranger = Access(private=False, projects=frozenset())
    repo.brain.remember("walrus private", personal=True)
    assert b"walrus private" in stored_bytes(home)
    for _ in range(2):
        assert served.found() == ["walrus one", "walrus private"]
        assert served.found(access=stranger) == ["walrus one"]


@linux_only
def test_a_change_after_the_queue_of_events_has_overflowed(repo, served):
    with (repo.root / "x").open("wb", 0) as one, (repo.root / "y").open("wb", 0) as other:
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1):
            one.write(b".")
            other.write(b".")
    repo.note("a.md", "walrus two\n")
    assert served.found() == ["walrus two"]


@linux_only
def test_with_too_many_folders_to_watch_nothing_is_kept(repo, served, caplog):
    for n in range(2000):
        (repo.root / f".hippo/notes/{n}").mkdir()
    assert served.index() is not served.index()
    repo.note("1999/b.md", "walrus two\n")
    assert served.found() == ["walrus one", "walrus two"]
    assert caplog.text.count("cannot be watched") == 1


def test_a_real_server_reads_its_own_writes_and_hand_edits(repo):
    with Server(repo, HIPPO_CALLER_RPS="0") as server:

        def found():
            return sorted(
                hit["title"] for hit in server.request("/v1/recall", {"query": "walrus"})[1]["hits"]
            )

        assert found() == found() == []
        path = server.request("/v1/remember", {"text": "walrus one"})[1]["path"]
        assert found() == ["walrus one"]
        for word in ("two", "six", "ten"):
            repo.write(path, f"walrus {word}\n")
            assert found() == [f"walrus {word}"]


def test_a_conflict_comes_and_goes_with_a_hand_edit(repo, served):
    def disputed():
        return [bool(hit.conflicts) for hit in served.brain().recall("uploads").hits]

    repo.note("b.md", "Retry uploads 3 times.\n")
    assert disputed() == [False]
    repo.note("c.md", "Retry uploads 5 times.\n")
    assert disputed() == [True, True]
    repo.note("c.md", "Uploads are slow.\n")
    assert disputed() == [False, False]
