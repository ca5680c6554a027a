"""In a new clone, other processes help to index the history."""

import shutil
import sys

import pytest

from hippo import Brain
from hippo.context.warm_up import HistoryIndexes
from hippo.guard import fix_index
from hippo.index import commit_details, commit_refresh, note_refresh


@pytest.fixture
def fix(repo, monkeypatch):
    monkeypatch.setattr(note_refresh, "_BATCH", 1)
    repo.commit("Notes", {".hippo/notes/a.md": "Tell ops of a leak\n", ".hippo/notes/b.md": "berry\n"})
    return f"commit:{repo.fix('orders')}"


def test_recall_finds_the_commits_that_the_other_process_indexed(repo, fix, monkeypatch):
    monkeypatch.delattr(commit_refresh, "refresh")
    labels = set()
    brain = Brain.open(repo.root, progress=lambda label, done, total: labels.add(label))
    assert sorted(hit.id for hit in brain.recall("leak").hits) == ["a", fix]
    assert labels == {"Reading notes", "Indexing history"}


def test_recall_does_the_work_itself_if_no_process_starts(repo, fix, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert sorted(repo.found("leak")) == ["a", fix]


def test_a_search_of_the_notes_alone_leaves_the_history_unread(repo, fix):
    repo.note("dated.md", "---\ncreated: 2026-01-01\n---\nZebra")
    assert repo.found("zebra", sources=["notes"]) == ["dated"]
    assert not (repo.root / ".git/hippo/commits.sqlite").exists()


@pytest.fixture
def long(repo, monkeypatch):
    for name in ("orders", "carts", "users"):
        repo.fix(name)
        repo.commit(f"Test {name}", {f"tests/test_{name}.py": f"def test_{name}_close():\n    pass\n"})
    repo.git("revert", "--no-edit", "HEAD~")
    for module in (commit_refresh, commit_details, fix_index):
        monkeypatch.setattr(module, "_BATCH", 3)
    monkeypatch.setattr(commit_refresh, "_CHUNK", 2)
    return repo


def indexed(view):
    indexes = HistoryIndexes(view)
    indexes.refresh()
    reverts = indexes.commits.db.execute("SELECT rowid, * FROM revert_text").fetchall()
    return indexes.commits.all(), reverts, indexes.fixes._db.execute("SELECT * FROM fix_keys").fetchall()


def test_workers_build_the_same_indexes(long, monkeypatch):
    alone = long.brain._run(indexed)
    assert all(alone) and any(commit.tests for commit in alone[0])
    shutil.rmtree(long.root / ".git/hippo")
    for module in (commit_refresh, commit_details, fix_index):
        monkeypatch.setattr(module, "_MANY", 1)
    # With these gone, no commit can be read in this process.
    monkeypatch.delattr(commit_refresh, "describe")
    monkeypatch.delattr(fix_index, "_substance")
    assert long.brain._run(indexed) == alone


def test_two_processes_that_take_turns_index_each_commit_once(long):
    def with_a_turn_for_another(view):
        commits = HistoryIndexes(view).commits
        for number, _ in enumerate(commits._update()):
            if number == 2:
                long.hippo("recall", "leak")
        return [commit.sha for commit in commits.all()]

    assert long.brain._run(with_a_turn_for_another) == long.git("rev-list", "--reverse", "HEAD").split()
