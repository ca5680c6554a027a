import errno
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from hippo import HippoError, redact
from hippo.index import database
from hippo.index.view import run_with_view
from hippo.progress import ignore_progress
from hippo.store import Store
from tests.sandbox import HIPPO
from tests.transcripts import Transcript, records, stored_bytes


def run(repo, home, operation):
    return run_with_view(Store(repo.root, home), ignore_progress, operation)


@pytest.fixture
def view(repo):
    """The files of notes and commits, each with a mark that a rebuilt one would lack."""
    repo.note("a.md", "apple")
    repo.commit("Apple pie", {"a.py": ""})
    repo.brain.recall("apple")
    paths = [repo.root / f".git/hippo/{name}.sqlite" for name in ("records", "commits")]
    for path in paths:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("INSERT INTO meta VALUES ('mark', 'zqxmark')")
    return paths


def kept(paths):
    return [path.stem for path in paths if path.exists() and b"zqxmark" in path.read_bytes()]


def damage_pages(path):
    path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"\xff"))


def test_only_the_damaged_file_is_deleted(repo, view):
    damage_pages(view[1])
    assert len(repo.found("apple")) == 2
    assert kept(view) == ["records"]


def test_an_unreadable_row_condemns_its_own_index(repo, home, view):
    def read(own):
        assert own.commits.db
        if database.get_meta(own.team.db, "mark"):
            raise database.UnreadableRow(own.team.db, "a row is damaged")

    run(repo, home, read)
    assert kept(view) == ["commits"]


@pytest.mark.parametrize("fail", [lambda db: db.execute("SELECT nonsense"), lambda db: b"\xff".decode()])
def test_another_error_deletes_nothing(repo, home, view, fail):
    with pytest.raises(HippoError):
        run(repo, home, lambda own: (own.commits, fail(own.team.db)))
    assert kept(view) == ["records", "commits"]


def test_a_write_is_never_repeated(repo, home, view):
    damage_pages(view[1])
    written = []

    def write_then_read(own):
        with own.store.lock():
            written.append(repo.note("b.md", "pear"))
        return own.commits.committed_since(0)

    with pytest.raises(HippoError, match="begun to write"):
        run(repo, home, write_then_read)
    assert (len(written), len(repo.found("apple"))) == (1, 2)


def test_new_rules_of_redaction_leave_nothing_of_an_index(repo, view, monkeypatch):
    before = repo.brain.recall("apple")
    monkeypatch.setattr(redact, "VERSION", redact.VERSION + 1)
    assert repo.brain.recall("apple") == before
    assert b"zqxmark" not in stored_bytes(repo.root / ".git/hippo")


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_where_no_file_can_grow_reading_works_and_writing_fails_clearly(repo, home, view):
    def hippo(*args):
        return repo.run("sh", "-c", 'ulimit -f 0; exec "$@"', "sh", HIPPO, *args)

    session = Transcript(repo.root).ask("about the zebra plan")
    repo.brain.ingest()
    session.ask("and the okapi")
    before = (home / "index.sqlite").read_bytes()
    assert "zebra plan" in hippo("recall", "zebra", "--in", "sessions").stdout
    assert "zebra plan" in hippo("show", "session", "one").stdout
    for command in (["ingest"], ["remember", "Pears ripen off the tree."]):
        done = hippo(*command)
        assert (done.returncode, done.stderr[:6], "free space" in done.stderr) == (1, "error:", True)
    assert (home / "index.sqlite").read_bytes() == before
    assert (kept(view), repo.brain.ingest().turns) == (["records", "commits"], 1)


def test_a_record_that_does_not_fit_on_the_disk_is_written_later(repo, monkeypatch):
    Transcript(repo.root).ask("Make refunds retry").reply("Done.")
    synced = []

    def fsync(descriptor):
        synced.append(descriptor)
        if len(synced) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(HippoError, match="No space left"):
        repo.brain.ingest()
    repo.brain.ingest()
    assert len(records(repo)) == 1


def test_a_command_that_has_not_written_yet_gets_past_damage(repo, view):
    with closing(sqlite3.connect(view[0])) as db, db:
        db.execute("DROP TABLE note_text")
    repo.note("b.md", "plum")
    note = repo.brain.remember("Pears ripen off the tree.")
    assert (repo.found("pears"), kept(view)) == ([note.id], ["commits"])


def test_an_index_that_another_process_has_emptied_and_begun_to_fill_is_not_emptied_again():
    with closing(database.connect(None, "CREATE TABLE lines(n)", in_memory=True)) as db:
        db.execute("INSERT INTO lines VALUES ('old')")
        slower = database.empty_on_new_basis(db, "grafted", ["lines"])
        next(slower)
        list(database.empty_on_new_basis(db, "grafted", ["lines"]))
        db.execute("INSERT INTO lines VALUES ('new')")
        list(slower)
        assert db.execute("SELECT n FROM lines").fetchall() == [("new",)]
