"""git's check of a large brain starts with the command, and its answer serves only while it is good."""

import time

import pytest

from hippo import files
from hippo.git import clean_files
from hippo.git.locate import locate
from hippo.index import early_check, note_listing

NOTE = ".hippo/notes/a.md"


def titles(clone):
    return [note.title for note in clone.brain.notes().notes]


@pytest.fixture
def large(repo, monkeypatch):
    monkeypatch.setattr(note_listing, "LARGE", 1)
    monkeypatch.setattr(early_check, "_LARGE_BYTES", 0)
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", 20_000_000)
    repo.commit("Notes", {NOTE: "apple\n"})
    time.sleep(0.05)
    assert titles(repo) == ["apple"]
    return repo


def test_an_edit_before_the_check_is_seen(large):
    large.write(NOTE, "lemon\n")
    with early_check.checking_notes(locate(large.root)):
        assert titles(large) == ["lemon"]


def test_the_answer_serves_once(large):
    with early_check.checking_notes(locate(large.root)):
        [process] = clean_files._started.values()
        assert (titles(large), process.returncode) == (["apple"], 0)
        large.write(NOTE, "lemon\n")
        assert titles(large) == ["lemon"]


def test_an_answer_that_nobody_asks_for_leaves_no_process_and_is_dropped(large):
    with early_check.checking_notes(locate(large.root)):
        [process] = clean_files._started.values()
    large.write(NOTE, "lemon\n")
    assert (process.returncode is not None, titles(large)) == (True, ["lemon"])


def test_bad_settings_are_left_for_the_command_to_report(large):
    large.write(".hippo/hippo.toml", "format = 9")
    with early_check.checking_notes(locate(large.root)):
        assert clean_files._started == {}
