"""In a new clone, a second process indexes the history while recall reads the notes."""

import sys

import pytest

from hippo import Brain
from hippo.index import commit_refresh, note_refresh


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
