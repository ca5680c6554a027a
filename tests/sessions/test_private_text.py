"""Text between `<private>` tags reaches nothing that hippo stores or shows."""

import sqlite3
from contextlib import closing

import filelock
import pytest

from hippo import agents
from hippo.index.turns.database import open_for_writing
from hippo.redact import redact_ends
from hippo.redact.private import remove_private
from hippo.serialise import to_json
from tests.transcripts import Transcript, copy_samples, hook, records, stored_bytes

PRIVATE = "<private>zqxdiary</private>"


def is_stored(repo, home):
    return b"zqxdiary" in stored_bytes(home, repo.root / ".hippo", repo.root / ".git/hippo")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x\ny</private> b <private>z</private> c", "a # b # c"),
        ("a <PRIVATE>x</Private > b", "a # b"),
        ("a <private why=\"a > b\" to='me' n=1>x</private> b", "a # b"),
        ("a <private>x <private>y</private> z</private> b", "a # b"),
        ("a <private>x", "a #"),
        ("a<private>x</priv", "a#"),
        ("vate>x <private>y</private> z</private> b", "# b"),
        ("a <private bare>x</private> b", "# b"),
    ],
)
def test_a_private_span_is_removed(text, kept):
    assert remove_private(text, "#") == kept


@pytest.mark.parametrize(
    "text", ["ssh -i <private key> host", "<private-key> k", "PKey<Private> k", "<private/> k"]
)
def test_what_is_not_the_tag_stays(text):
    assert remove_private(text) == text


def test_the_start_of_a_text_survives_a_cut_that_took_the_opening_tag():
    cut = redact_ends("start " * 100 + "<private>" + "zqxdiary " * 100 + "</private> end", 200)
    kept = remove_private(cut)
    assert kept.startswith("start start") and kept.endswith("\n[redacted:private] end")
    assert "zqxdiary" not in kept


@pytest.mark.parametrize("agent", agents.NAMES)
def test_no_agents_private_text_is_stored(agent, repo, home):
    places = ["Please fix it.", "instead of truncating.", "lost its cents", "currency unit on invoices."]
    copy_samples(agent, changes={"/home/dev/shop": repo.root, **{p: p + PRIVATE for p in places}})
    repo.brain.configure("set", "share_transcript_words", True)
    repo.brain.ingest()
    assert "[redacted:private]" in "".join(records(repo))
    assert not is_stored(repo, home)


def test_a_span_is_removed_before_a_long_text_is_cut(repo, home):
    long = "start " * 1000 + "<private>" + "zqxdiary " * 2000 + "</private>" + " end" * 100
    Transcript(repo.root).ask("Look").run(f"echo {PRIVATE}", long).edit(f"{PRIVATE}.md").queue(PRIVATE)
    repo.brain.ingest()
    assert repo.brain.show_session("one").turns[2].text.endswith("start [redacted:private]" + " end" * 100)
    assert not is_stored(repo, home)


def test_hooks_and_declared_sessions_store_none(repo, home):
    repo.brain.configure("set", "share_transcript_words", True)
    hook(repo, "session-start")
    hook(repo, "prompt", prompt=f"Fire the kiln {PRIVATE}")
    repo.brain.recall(f"kiln {PRIVATE}")
    hook(repo, "stop", last_assistant_message="It is fired. <private>zqxdiary")
    hook(repo, "session-end")
    repo.hippo("session", "start", "--tool", "aider", "--session", "2", "--task", f"Glaze {PRIVATE}")
    repo.hippo("session", "end", "--handoff", "-", stdin=f"Glazed {PRIVATE}")
    written = "".join(records(repo))
    assert all(words in written for words in ("Fire the kiln", "It is fired.", "Glazed"))
    assert not is_stored(repo, home)


def test_an_older_index_stops_serving_it_and_then_loses_it(repo, home):
    session = Transcript(repo.root).ask("Fire the kiln HERE")
    repo.brain.ingest()
    session.path.unlink()
    with closing(sqlite3.connect(home / "index.sqlite")) as db, db:
        db.execute("UPDATE turns SET text = replace(text, 'HERE', ?)", [PRIVATE])
        db.execute("UPDATE meta SET value = value - 1 WHERE key IN ('redacted', 'purged', 'tokens')")
    with open_for_writing(home / "index.sqlite"):
        pass  # This indexes the words.
    with filelock.FileLock(home / "ingest.lock"):
        shown = to_json(repo.brain.recall("kiln", sources="sessions"))
    assert "Fire the kiln [redacted:private]" in shown and "zqxdiary" not in shown
    assert is_stored(repo, home)
    repo.brain.ingest()
    assert not is_stored(repo, home)
