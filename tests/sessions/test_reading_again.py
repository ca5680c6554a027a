"""What an earlier release misread is corrected, and every turn keeps its id."""

import sqlite3
from contextlib import closing

from hippo.agents import claude, reader
from tests.embedders import Command
from tests.transcripts import Transcript, records

OPENED = "<ide_diagnostics>zqxglaze is unused</ide_diagnostics>"


def ingest_as_before(repo, home, monkeypatch):
    """Index as a release that knew no wrappers and no queued prompts, and wrote no version."""
    with monkeypatch.context() as patch:
        patch.setattr(reader, "unwrap_prompt", str)
        patch.setattr(claude._ClaudeReader, "_queued", lambda *_: [])
        repo.brain.ingest()
    with closing(sqlite3.connect(home / "index.sqlite")) as db, db:
        db.execute("UPDATE sources SET cursor = json_remove(cursor, '$.version')")


def turns(repo, session):
    return [(turn.id, turn.role, turn.text) for turn in repo.brain.show_session(session).turns]


def test_turns_are_corrected_in_place_and_a_missed_prompt_is_added(repo, home, monkeypatch):
    session = Transcript(repo.root, ago=9000).ask(f"{OPENED}Tidy the kiln").ask(OPENED)
    session.queue("Leave the table alone").reply("Tidied.")
    gone = Transcript(repo.root, "two", ago=9000).ask("Sweep the floor")
    ingest_as_before(repo, home, monkeypatch)
    gone.path.unlink()
    before = records(repo)
    assert repo.brain.ingest().turns == 1
    assert turns(repo, "one") == [
        ("turn:one:1", "user", "Tidy the kiln"),
        ("turn:one:2", "tool", ""),
        ("turn:one:4", "user", "Leave the table alone"),
        ("turn:one:3", "assistant", "Tidied."),
    ]
    assert turns(repo, "two") == [("turn:two:1", "user", "Sweep the floor")]
    assert repo.found("zqxglaze", sources="sessions") == []
    assert records(repo) == before
    assert repo.brain.ingest().files == 0


def test_the_vector_of_a_corrected_turn_goes(repo, home, tmp_path, monkeypatch):
    Command(tmp_path / "embedder", home)
    Transcript(repo.root).ask(f"{OPENED}the ocean").reply("a feline naps")
    ingest_as_before(repo, home, monkeypatch)
    repo.brain.embed()

    def count():
        with closing(sqlite3.connect(home / "meaning/turns.sqlite")) as db:
            return db.execute("SELECT count(*) FROM vectors").fetchone()[0]

    assert count() == 2
    repo.brain.ingest()
    assert count() == 1
