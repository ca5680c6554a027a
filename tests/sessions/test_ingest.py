import os
import sqlite3
import subprocess
import time
from contextlib import closing

import filelock
import pytest

from hippo import Brain, HippoError
from hippo.agents import injected
from tests.cli.test_contract import on_a_terminal
from tests.sandbox import HIPPO, Clone
from tests.transcripts import Transcript, stored_bytes


def said(brain, query, **options):
    return [hit.text for hit in brain.recall(query, sources="sessions", **options).hits]


def test_it_needs_no_repository(tmp_path):
    outside = Clone(tmp_path)
    assert "hippo ingest" in outside.hippo("recall", "x", "--in", "sessions").stderr
    Transcript("/srv/app").ask("Why is the wombat slow?").reply("It naps.")
    assert outside.json("ingest")["turns"] == 2
    (hit,) = outside.json("recall", "wombat", "--in", "sessions")["hits"]
    assert [hit[key] for key in ("id", "kind", "session", "agent", "role")] == [
        "turn:one:1",
        "turn",
        "one",
        "claude",
        "user",
    ]
    assert outside.json("show", "turn:one:2")["text"] == "It naps."
    assert "It naps." in outside.hippo("show", "session", "on").stdout
    assert "no turn:one:3" in outside.error("show", "turn:one:3")


def test_recall_is_of_this_repository_and_its_worktrees(plain, tmp_path):
    plain.git("worktree", "add", "-q", str(tmp_path / "side"))
    for name, cwd in {
        "here": plain.root / "src",
        "side": tmp_path / "side",
        "other": f"{plain.root}-two",
    }.items():
        Transcript(cwd, name).ask("Feed the wombat")
    plain.brain.ingest()
    assert sorted(plain.found("wombat", sources="sessions")) == ["turn:here:1", "turn:side:1"]
    assert len(plain.json("recall", "wombat", "--all-projects")["hits"]) == 3
    assert (plain.found("wombat", agent="codex"), plain.found("wombat"), plain.status()) == ([], [], [])
    assert "no agent called" in plain.error("recall", "wombat", "--agent", "hal", status=2)


def test_a_half_written_line_waits_and_bad_ones_are_skipped():
    brain, session = Brain.open(), Transcript("/srv").ask("first")
    line = session.line("user", "second")
    session.append('nonsense\n[1]\n{"type": "novel"}\n{"type": "user"}\n' + line[:50])
    broken = session.path.with_name("broken.jsonl")
    broken.write_bytes(b"\xff\x00\n")
    result = brain.ingest()
    assert (result.turns, result.skipped, [f.path for f in result.failed]) == (1, 3, [str(broken)])
    session.append(line[50:])
    assert (brain.ingest().turns, said(brain, "second")) == (1, ["second"])


def test_a_file_with_a_byte_order_mark_and_crlf_reads_the_same():
    session = Transcript("/srv").ask("café").reply("yes")
    session.path.write_bytes(b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    result = Brain.open().ingest()
    assert (result.turns, result.skipped) == (2, 0)


def test_long_output_is_cut_and_hippos_own_words_are_left_out():
    session = Transcript("/srv").ask(f"{injected.mark_injected('quokka')}\ngo on")
    session.run("make", "start\n" + "filler\n" * 9000 + "finish").run("hippo recall numbat", "bilby")
    brain = Brain.open()
    brain.ingest()
    output = brain.show("turn:one:3").text
    assert (output[:5], output[-6:], "characters cut" in output, len(output) < 8100) == (
        "start",
        "finish",
        True,
        True,
    )
    assert said(brain, "quokka numbat bilby") == []


def test_with_nothing_new_no_transcript_is_opened():
    brain, session = Brain.open(), Transcript("/srv").ask("alpha")
    brain.ingest()
    stat = session.path.stat()
    session.path.write_text(session.path.read_text().replace("alpha", "omega"))
    os.utime(session.path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (brain.ingest().files, said(brain, "omega")) == (0, [])
    assert (brain.ingest(full=True).files, said(brain, "omega alpha")) == (1, ["omega"])


def test_turns_outlive_their_file_and_a_new_tokeniser(home):
    brain, session = Brain.open(), Transcript("/srv").ask("the parseArgs wombat")
    brain.ingest()
    session.path.unlink()
    with closing(sqlite3.connect(home / "index.sqlite")) as db, db:
        db.execute("UPDATE meta SET value = 0 WHERE key = 'tokens'")
        db.execute("INSERT INTO turn_text(turn_text) VALUES ('delete-all')")
    brain.ingest(full=True)
    assert said(brain, "parse_args") == ["the parseArgs wombat"]


def test_an_index_from_a_newer_release_is_left_alone(home):
    Brain.open().ingest()
    with closing(sqlite3.connect(home / "index.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(HippoError, match="newer hippo"):
        Brain.open().ingest(full=True)


def test_a_forgotten_session_is_gone_for_good(repo, home):
    session = Transcript(repo.root).ask("zqxprivate matter").reply("zqxprivate too")
    Transcript(repo.root, "two").ask("public matter")
    repo.brain.ingest()
    assert "zqxprivate" in repo.read(repo.brain.session_log().path)
    assert repo.json("forget", "--session", "one")["turns"] == 2
    fork = Transcript(repo.root, "fork").append(session.path.read_text().replace('"one"', '"fork"'))
    session.ask("zqxprivate again")
    fork.ask("new matter")
    repo.brain.ingest(full=True)
    assert b"zqxprivat" not in stored_bytes(home, repo.root / ".hippo", repo.root / ".git/hippo")
    assert sorted(said(repo.brain, "matter")) == ["new matter", "public matter"]
    assert repo.brain.show_session("fork").tokens == 0


def test_exclude_roots_keep_out_and_hide(home):
    brain = Brain.open()
    brain.configure("set", "exclude_roots", ["/srv/secret"])
    Transcript("/srv/secret/app", "a").ask("zqxhidden wombat")
    Transcript("/srv/secretary", "b").ask("open wombat")
    brain.ingest()
    assert b"zqxhidden" not in stored_bytes(home)
    brain.configure("set", "exclude_roots", ["/srv/secretary"])
    brain.ingest()
    assert said(brain, "wombat") == ["zqxhidden wombat"]


@pytest.mark.parametrize(("place", "size"), [(0, 100), (8192, 8192)], ids=["header", "second page"])
def test_a_damaged_index_is_set_aside_and_salvaged(home, place, size):
    brain, session = Brain.open(), Transcript("/srv").ask("wombat " + "long " * 5000).reply("numbat")
    brain.ingest()
    session.path.unlink()
    with (home / "index.sqlite").open("r+b") as file:
        file.seek(place)
        file.write(b"\xee" * size)
    result = brain.recall("wombat numbat", sources="sessions")
    assert sorted(hit.id for hit in result.hits) == ["turn:one:1", "turn:one:2"]
    (aside,) = home.glob("index.sqlite.damaged-*[0-9a-fZ]")
    assert aside.name in result.warnings[0]


def test_a_second_ingest_says_so_and_recall_does_not_wait(plain, home):
    Transcript(plain.root).ask("wombat")
    plain.brain.ingest()
    with filelock.FileLock(home / "ingest.lock"), closing(sqlite3.connect(home / "index.sqlite")) as db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM usage")
        done = plain.hippo("ingest")
        assert (done.returncode, "Another ingest is running" in done.stdout) == (0, True)
        assert said(plain.brain, "wombat") == ["wombat"]


def test_a_large_ingest_that_is_killed_loses_and_repeats_nothing(home):
    for name in "abc":
        session = Transcript("/srv", name)
        session.append("".join(session.line("user", f"word{n} " * 500) for n in range(1200)))
    with subprocess.Popen([HIPPO, "ingest"]) as process:
        while process.poll() is None and not any(
            f.stat().st_size > 200_000 for f in home.glob("index.sqlite*")
        ):
            time.sleep(0.01)
        process.kill()
    brain = Brain.open()
    brain.ingest()
    assert [len(brain.show_session(name).turns) for name in "abc"] == [1200] * 3
    assert sorted(hit.id for hit in brain.recall("word1199", sources="sessions").hits) == [
        f"turn:{n}:1200" for n in "abc"
    ]


def test_start_offers_to_index_and_asks_once_about_words(plain, home):
    Transcript(plain.root).ask("wombat")
    assert plain.json("start", "--yes", "--no-transcripts")["ingested"] is None
    assert "Claude Code (1 file)" in on_a_terminal(plain, "start", typed="y\nn\nn\nn\n")[1]
    assert not (home / "index.sqlite").exists()
    assert plain.json("start", "--yes")["ingested"]["turns"] == 1
    assert plain.brain.config("share_transcript_words").settings[0].source == "default"
    assert "May session records" in on_a_terminal(plain, "start", typed="y\ny\nn\nn\nn\n")[1]
    assert "May session records" not in on_a_terminal(plain, "start", typed="y\ny\nn\nn\n")[1]


def test_salvage_knows_every_table_that_cannot_be_made_again(plain, home):
    def rows():
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'turn_text*'"
        with closing(sqlite3.connect(home / "index.sqlite")) as db:
            tables = {name for (name,) in db.execute(sql)} - {"sources", "meta"}
            return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in tables}

    session = Transcript(plain.root).ask("wombat").edit("src/app.py")
    plain.brain.ingest()
    session.path.unlink()
    before = rows()
    with (home / "index.sqlite").open("r+b") as file:
        file.write(b"\xee" * 100)
    assert "salvaged" in plain.brain.ingest().warnings[0]
    assert all(before.values()) and rows() == before
