"""git checks a large folder of notes for hippo, and the next command is still right after any edit."""

import os
import time

import pytest

from hippo import files
from hippo.git import objects
from hippo.git.versions import Version
from hippo.index import note_files, note_listing, registry
from hippo.index.committed import index_of
from hippo.index.filters import Filters
from hippo.notes.format.folder import TeamFolder
from tests.sandbox import Clone

NOTE = ".hippo/notes/sub/a.md"


@pytest.fixture
def large(repo, monkeypatch):
    monkeypatch.setattr(note_listing, "LARGE", 1)
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", 20_000_000)
    repo.commit("Notes", {NOTE: "apple\n", ".hippo/notes/b.md": "berry\n", "docs/real.md": "linked\n"})
    return repo


def titles(clone):
    """Reads until a witness is saved, so that the next read starts from one."""
    found = sorted(note.title for note in clone.brain.notes().notes)
    time.sleep(0.05)
    assert sorted(note.title for note in clone.brain.notes().notes) == found
    return found


def test_an_unchanged_folder_is_not_scanned(large, monkeypatch):
    large.note("new.md", "cherry")
    titles(large)
    monkeypatch.delattr(TeamFolder, "scan_with")
    assert titles(large) == ["apple", "berry", "cherry"]


def test_an_edit_that_keeps_the_size_and_time_is_seen_whatever_git_trusts(large):
    large.git("config", "core.trustctime", "false")
    large.git("config", "core.checkStat", "minimal")
    os.utime(large.root / NOTE, (1e9, 1e9))
    large.git("update-index", "--refresh")
    assert titles(large) == ["apple", "berry"]
    time.sleep(1.05)
    large.write(NOTE, "lemon\n")
    os.utime(large.root / NOTE, (1e9, 1e9))
    assert titles(large) == ["berry", "lemon"]


def test_every_kind_of_change_is_seen(large):
    assert titles(large) == ["apple", "berry"]
    steps = [
        (lambda: large.write(NOTE, "lemon\n"), "berry lemon"),
        (lambda: large.write(NOTE, "melon\n"), "berry melon"),
        (lambda: large.git("checkout", NOTE), "apple berry"),
        (lambda: large.note("sub/new.md", "cherry"), "apple berry cherry"),
        (lambda: large.note("sub/new.md", "damson"), "apple berry damson"),
        (lambda: large.write(".gitignore", "new.md\n"), "apple berry"),
        (lambda: large.write(".gitignore", "old.md\n"), "apple berry damson"),
        (lambda: large.commit("Add it"), "apple berry damson"),
        (lambda: (large.root / NOTE).unlink(), "berry damson"),
        (lambda: large.git("checkout", "-qf", "HEAD~"), "apple berry"),
        (lambda: large.git("update-index", "--assume-unchanged", NOTE), "apple berry"),
        (lambda: large.write(NOTE, "olive\n"), "berry olive"),
        (lambda: os.symlink("../../docs/real.md", large.root / ".hippo/notes/c.md"), "berry linked olive"),
        (lambda: large.commit("Link"), "berry linked olive"),
        (lambda: large.write("docs/real.md", "mended\n"), "berry mended olive"),
        (lambda: large.write(".hippo/hippo.toml", 'notes_exclude = ["sub"]'), "berry mended"),
    ]
    for number, (step, expected) in enumerate(steps):
        step()
        assert titles(large) == expected.split(), number


def test_a_filter_can_give_one_blob_another_text(large):
    titles(large)
    large.git("config", "filter.loud.smudge", "tr a-z A-Z")
    large.git("config", "filter.loud.clean", "tr A-Z a-z")
    large.write(".git/info/attributes", "a.md filter=loud\n")
    (large.root / NOTE).unlink()
    large.git("checkout", NOTE)
    assert titles(large) == ["APPLE", "berry"]


@pytest.mark.parametrize("line_ends", ["lf", "crlf"])
def test_a_new_work_tree_reads_only_the_notes_that_differ(large, tmp_path, monkeypatch, line_ends):
    large.git("config", "core.eol", line_ends)
    large.write(".git/info/attributes", "*.md text\n")
    large.note("mine.md", "private")
    titles(large)
    large.git("worktree", "add", "-q", "-b", "other", str(tmp_path / "other"))
    other, read, examine = Clone(tmp_path / "other"), [], note_files.examine
    other.commit("Change one", {NOTE: "lemon\n"})
    monkeypatch.setattr(note_files, "examine", lambda *given: read.append(given[1].path) or examine(*given))
    assert (titles(other), read) == (["berry", "lemon"], [NOTE])
    assert titles(large) == ["apple", "berry", "private"]


def test_another_commit_is_indexed_from_what_the_work_tree_has_read(large, monkeypatch):
    large.commit("More", {".hippo/notes/c.md": "cherry\n", ".hippo/notes/d.md": "damson\n"})
    large.commit("Change one", {NOTE: "lemon\n"})
    large.note("mine.md", "zyzzyva")
    titles(large)
    read, examine = [], note_files.examine
    monkeypatch.setattr(note_files, "examine", lambda *given: read.append(given[1].path) or examine(*given))

    def index(view):
        repo, directory = view.store.repo, view.store.settings.notes_dir
        blobs, db = objects.tree_files(repo, "HEAD~", directory), view.connect(registry.DREAM)
        found = index_of(view, Version(repo, large.git("rev-parse", "HEAD~").strip()), directory, blobs, db)
        return sorted(note.title for note in found.select(Filters()))

    for _ in range(2):
        assert (large.brain._run(index), read) == (["apple", "berry", "cherry", "damson"], [NOTE])
    assert b"zyzzyva" not in (large.root / ".git/hippo/dream.sqlite").read_bytes()
    hits = large.brain.recall("apple lemon zyzzyva", at="HEAD~").hits
    assert ([hit.title for hit in hits], read) == (["apple"], [NOTE, NOTE])
