"""A brain that format 1's first release wrote opens whole.

`1/` is never edited. It has the repository, `.git/hippo/` and `$HIPPO_HOME` without their disposable indexes, and
what the library then answered.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from hippo import times
from hippo.serialise import to_json
from tests.sandbox import Clone

STORED = Path(__file__).with_name("1")
ANSWERS = json.loads((STORED / "answers.json").read_text(encoding="utf-8"))


def as_if_written_in(root, home):
    """Sessions, shared notes and directives for a turn know their clone by its path."""
    for file in root.glob(".git/hippo/turn-directives/*"):
        file.write_text(file.read_text().replace('"/home/dev/shop"', json.dumps(str(root))))
    with closing(sqlite3.connect(home / "index.sqlite")) as db, db:
        db.execute("UPDATE sessions SET cwd = ?1, root = ?1, project = ?2", [str(root), str(root / ".git")])
    (shared,) = home.glob("shared/shop/*")
    shared.rename(shared.with_name(f"{zlib.crc32(os.fsencode(root / '.git')):08x}{shared.name[8:]}"))


@pytest.fixture
def old(empty, home, monkeypatch):
    stream = (STORED / "repository.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=empty.root, input=stream, check=True)
    empty.git("reset", "-q", "--hard")
    shutil.copytree(STORED / "local", empty.root / ".git/hippo")
    shutil.copytree(STORED / "home", home)
    as_if_written_in(empty.root, home)
    monkeypatch.setattr(times, "now", lambda: times.parse_time(ANSWERS["now"]))
    return empty


def without_new_keys(current, recorded):
    if isinstance(current, dict) and isinstance(recorded, dict):
        return {key: without_new_keys(current[key], recorded[key]) for key in current.keys() & recorded}
    if isinstance(current, list) and isinstance(recorded, list) and len(current) == len(recorded):
        return list(map(without_new_keys, current, recorded))
    return current


def test_it_gives_the_same_answers(old):
    for call in ANSWERS["calls"]:
        current = json.loads(to_json(getattr(old.brain, call["method"])(**call["arguments"])))
        if call["method"] == "status":
            # The release that wrote these answers counted the one stale note as strong.
            assert (current["stale"], current["lapsed"]) == (1, 0)
            current["strong"] += 1
        assert without_new_keys(current, call["result"]) == call["result"], call["method"]
    assert [row.check for row in old.brain.doctor().checks if row.status != "ok"] == ["model"]
    assert dict(line.split()[::-1] for line in old.git("show-ref").splitlines()) == ANSWERS["refs"]
    assert old.status() == []


def test_its_work_can_be_carried_on(old):
    brain, gateway = old.brain, ".hippo/notes/gateway.md"
    assert brain.learn(all=True).lessons == ()
    brain.keep_lesson(brain.lessons().drafts[0].id)
    assert len(brain.review(merge=True).merged) == 3
    brain.revert(next(each.id for each in brain.show_note(gateway).receipts if "75" in each.diff))
    assert "30 seconds" in old.read(gateway) and "Retries back off." in old.read(gateway)
    assert brain.log_outcome("task:feat/retry", result="accepted").id
    assert brain.ingest().warnings == ()
    assert old.found("zanzibar", all_projects=True) == ["turn:one:1"]


@pytest.mark.parametrize("snapshots", [True, False])
def test_its_changes_revert_after_their_notes_anchors_have_moved(old, snapshots):
    brain, gateway = old.brain, ".hippo/notes/gateway.md"
    old.git("mv", "src/gateway.py", "src/pay.py")
    old.commit("Move the gateway")
    brain.dream(passes=["tidy"])
    brain.review(merge=True)
    if not snapshots:
        for ref in old.git("for-each-ref", "--format=%(refname)", "refs/hippo/snapshots").split():
            old.git("update-ref", "-d", ref)
    for added in ("+Retries back off.", "+Calls time out after 75"):
        change = next(each for each in brain.show_note(gateway).receipts if added in each.diff)
        assert brain.revert(change.id).snapshot == snapshots
    text = old.read(gateway)
    assert "30 seconds" in text and "back off" not in text and "src/pay.py" in text


def test_it_has_every_kind_of_record():
    stream = (STORED / "repository.fast-export").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^M \d+ \S+ \.hippo/(\w+)/", stream)) == {
        *("notes", "ledger", "briefs", "sessions", "receipts", "proposals", "reports", "packs")
    }
    assert len(set(re.findall(r"(?m)^type: (.+)\nat: ", stream))) == 17
    assert {"replace", "append", "create", "retire", "revert", "approve", "withdraw"} <= set(
        re.findall(r"(?m)^kind: (.+)", stream)
    )


def test_its_index_of_transcripts_is_migrated_whole(old, home):
    def rows():
        with closing(sqlite3.connect(home / "index.sqlite")) as db:
            return [db.execute(f"SELECT * FROM {name}").fetchall() for name in ("sessions", "turns", "usage")]

    before = rows()
    old.brain.ingest()
    assert rows() == before
    moved = Clone(old.root.rename(old.root.with_name("moved")))
    assert moved.found("zanzibar", sources="sessions") == ["turn:one:1"]
