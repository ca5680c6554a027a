"""hippo is killed before each of git's writes in turn, and once after the last."""

import json
import os
import shutil
from itertools import count

import pytest

from hippo import files
from tests.scripted import CONFIRM, NOTE, TEXT, Shop

FIXED = TEXT.replace("30 seconds", "75 seconds")
GIT = """#!/bin/sh
case " $* " in *" unpack-objects "* | *" commit-tree "* | *" update-ref "* | *" read-tree "*)
    echo >> "$TALLY"
    [ "$(wc -l < "$TALLY")" -eq "$KILL_AT" ] && {{ kill -9 $PPID; exit 1; }}
esac
exec {git} "$@"
"""


def killed_runs(shop, tmp_path, *command, stdin=None):
    """Copies of the repository, in each of which the command has got one write further."""
    wrapper = shop.write(tmp_path / "bin/git", GIT.format(git=shutil.which("git")))
    wrapper.chmod(0o755)
    for step in count(1):
        copy = Shop(shutil.copytree(shop.root, tmp_path / f"copy-{step}", symlinks=True))
        env = {
            "PATH": f"{wrapper.parent}:{os.environ['PATH']}",
            "TALLY": f"{copy.root}.tally",
            "KILL_AT": str(step),
        }
        status = copy.hippo(*command, env=env, stdin=stdin).returncode
        assert status in (0, -9)
        copy.git("fsck", "--strict", "--no-dangling")
        yield copy
        if status == 0:
            assert step > 2
            return


def accounted_for(clone, text, receipts):
    """One of the receipts ends in this text, and has a snapshot."""
    names = [
        path[16:-5] for path, receipt in receipts.items() if f"after: {files.stored_hash(text)}" in receipt
    ]
    return any(clone.refs(f"refs/hippo/snapshots/{name}") for name in names)


def test_a_killed_dream(shop, model, tmp_path):
    model.proposes(shop.proposal())
    for copy in killed_runs(shop, tmp_path, "dream", "--pass", "verify"):
        assert (copy.head(), copy.status()) == (shop.cause, [])
        if (text := copy.dreamed()) not in ("", TEXT):
            assert accounted_for(copy, text, {path: copy.dreamed(path) for path in copy.records("receipts")})
        assert (copy.brain.dream(passes=["verify"]).status, copy.dreamed()) == ("ok", FIXED)
        copy.brain.prune_snapshots()
        assert (len(copy.records("receipts")), len(copy.refs("refs/hippo"))) == (1, 1)


def test_a_killed_reply(shop, model, tmp_path):
    model.proposes(shop.proposal())
    job = shop.brain.next_dream_job(passes=["verify"]).job
    review = shop.brain.reply_to_dream_job(job.id, json.dumps([shop.proposal()]), by="agent").job
    command = ("dream", "--reply", review.id, "--by", "subagent")
    for copy in killed_runs(shop, tmp_path, *command, stdin=json.dumps(CONFIRM)):
        assert (copy.head(), copy.status()) == (shop.cause, [])
        if (text := copy.dreamed()) not in ("", TEXT):
            assert accounted_for(copy, text, {path: copy.dreamed(path) for path in copy.records("receipts")})
        assert (copy.dream_as_agent(model).status, copy.dreamed()) == ("ok", FIXED)
        copy.brain.prune_snapshots()
        assert (len(copy.records("receipts")), len(copy.refs("refs/hippo"))) == (1, 1)


@pytest.mark.parametrize("command", ["review", "revert"])
def test_a_killed_merge_or_revert(shop, model, tmp_path, command):
    (name,) = shop.dreams(model)
    if command == "revert":
        shop.brain.review(merge=True)
    start, wanted = (TEXT, FIXED) if command == "review" else (FIXED, TEXT)
    for copy in killed_runs(shop, tmp_path, command, "--merge" if command == "review" else name):
        if (text := copy.read(NOTE)) != start:
            paths = (path.relative_to(copy.root).as_posix() for path in copy.root.glob(".hippo/receipts/*"))
            assert accounted_for(copy, text, {path: copy.read(path) for path in paths})
        if command == "review":
            copy.brain.review(merge=True)
        else:
            copy.brain.revert(name) if text == start else copy.brain.commit()
        assert (copy.read(NOTE), copy.status()) == (wanted, [])
