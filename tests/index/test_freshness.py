import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from hippo import files


@pytest.mark.parametrize("tick", [files._CLOCK_TICK_NS, 0], ids=["recent files", "settled files"])
def test_hand_edits_show_at_once(repo, monkeypatch, tick):
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", tick)
    file = repo.note("a.md", "apple")
    assert repo.found("apple") == ["a"]
    before = file.stat()
    file.write_text("mango")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (repo.found("apple"), repo.found("mango")) == ([], ["a"])
    file.rename(file.with_name("b.md"))
    assert repo.found("mango") == ["b"]
    shutil.rmtree(file.parent)
    assert repo.found("mango") == []


def test_history_follows_head(plain):
    plain.git("switch", "-qc", "work")
    sha = plain.commit("Apple")
    assert plain.found("apple") == [f"commit:{sha}"]
    plain.git("switch", "-q", "main")
    assert plain.found("apple") == []
    plain.git("switch", "-q", "work")
    assert plain.found("apple") == [f"commit:{sha}"]
    plain.git("commit", "-q", "--amend", "--allow-empty", "-m", "Mango")
    plain.git("reflog", "expire", "--expire=now", "--all")
    plain.git("gc", "-q", "--prune=now")
    assert (plain.found("apple"), plain.found("mango")) == ([], [f"commit:{plain.head()}"])


def test_only_new_commits_are_read(plain):
    from hippo import Brain

    plain.found("start")
    plain.commit("Apple")
    totals = set()
    Brain.open(plain.root, progress=lambda label, done, total: totals.add(total)).recall("apple")
    assert totals == {1}


def drop_tables(file):
    with closing(sqlite3.connect(file)) as db:
        db.executescript("DROP TABLE IF EXISTS note_text; DROP TABLE IF EXISTS reach")


def with_other_fields(file):
    with closing(sqlite3.connect(file)) as db, db:
        if file.name == "records.sqlite":
            db.execute("UPDATE files SET data = json_remove(data, '$[0]')")


def from_another_release(file):
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 7")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff")),
        lambda file: file.unlink(),
        drop_tables,
        with_other_fields,
        from_another_release,
    ],
)
def test_a_damaged_index_rebuilds_itself(repo, damage):
    repo.note("a.md", "apple")
    repo.commit("Apple pie", {"a.py": ""})
    before = repo.brain.recall("apple")
    for file in (repo.root / ".git/hippo").glob("*.sqlite"):
        damage(file)
    assert repo.brain.recall("apple") == before
    assert len(before.hits) == 2


def test_status_rebuilds_an_index_with_a_damaged_citation(repo):
    repo.note("a.md", "---\nfiles: [gone.py]\n---\napple")
    assert repo.brain.status().stale == 1
    with closing(sqlite3.connect(repo.root / ".git/hippo/records.sqlite")) as db, db:
        assert db.execute("UPDATE note_facts SET cites = '['").rowcount
    assert repo.brain.status().stale == 1


def test_reading_works_where_no_index_can_be_written(plain):
    plain.note("a.md", "apple")
    plain.write(".git/hippo", "in the way")
    assert plain.found("apple") == ["a"]


def test_broken_notes_are_named_and_hide_no_other(repo, tmp_path):
    (tmp_path / "outside.md").write_text("apple outside")
    repo.write(".env", "apple private")
    repo.write("README.md", "apple inside")
    broken = {
        "yaml.md": b"---\na: [\n---\napple",
        "latin.md": b"apple caf\xe9",
        "huge.md": b"apple " * 200_000,
    }
    for name, content in broken.items():
        repo.note(name, content)
    notes = repo.note("good.md", "apple").parent
    links = {
        "out.md": tmp_path / "outside.md",
        "env.md": repo.root / ".env",
        "dir": tmp_path,
        "gone.md": "nowhere.md",
    }
    for name, target in {**links, "in.md": "../../README.md"}.items():
        (notes / name).symlink_to(target)

    result = repo.brain.recall("apple")
    assert {hit.id for hit in result.hits} == {"good", "in"}
    assert {warning.split()[0] for warning in result.warnings} == {
        f".hippo/notes/{name}" for name in [*broken, *links]
    }
    assert "invalid YAML" in repo.error("forget", "yaml")
    assert (notes / "yaml.md").read_bytes() == broken["yaml.md"]
