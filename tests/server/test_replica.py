import threading

import pytest

from hippo import HippoError
from hippo.crash_log import log_path
from hippo.server import replica
from hippo.server.sync_thread import Replicas
from tests.sandbox import AWS_KEY


def exchange(clone):
    clone.brain._run(lambda view: replica.sync_replica(view, "main"))


def test_replicas_that_change_the_same_notes_still_converge_and_never_push_code(repo, tmp_path):
    repo.commit("Notes", {".hippo/notes/a.md": "A\n", ".hippo/notes/b.md": "B\n"})
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one, two = (forge.clone(tmp_path / name) for name in ("one", "two"))
    one.note("a.md", "One's\n")
    one.note("b.md", "Edited\n")
    two.note("a.md", "Two's\n")
    two.brain.forget("b", delete=True)
    for clone in (one, two, one):
        exchange(clone)
    assert (one.head(), one.status(), two.status()) == (two.head(), [], [])
    assert (one.read(".hippo/notes/a.md"), two.read(".hippo/notes/b.md")) == ("Two's\n", "Edited\n")
    one.commit("Code", {"src/wip.py": "x"})
    with pytest.raises(HippoError, match="nothing is pushed"):
        exchange(one)
    assert forge.head() == two.head()


@pytest.mark.parametrize("pinned_first", [False, True])
def test_keys_and_items_that_two_replicas_add_to_one_note_are_all_kept(repo, tmp_path, pinned_first):
    text = "Refunds must be idempotent"
    note = repo.brain.remember(text, tags=["old"])
    repo.brain.commit()
    repo.commit("Code", {"a.py": "a\n", "b.py": "b\n"})
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one, two = (forge.clone(tmp_path / name) for name in ("one", "two"))
    one.brain.remember(text, pin=True, tags=["one"], files=["a.py:1"])
    two.brain.remember(text, error=True, tags=["two"], files=["b.py"])
    for clone in (one, two, one) if pinned_first else (two, one, two):
        exchange(clone)
    (hit,) = one.brain.recall("refunds", tags=["old", "one", "two"]).hits
    assert (sorted(hit.files), hit.stale) == (["a.py", "b.py"], False)
    assert {"pinned: true", "type: error"} <= set(one.read(note.path).splitlines())
    assert (one.head(), one.status(), two.status()) == (two.head(), [], [])


def test_a_credential_is_named_and_the_rest_is_pushed(repo, tmp_path):
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one = forge.clone(tmp_path / "one")
    one.note("a.md", AWS_KEY)
    one.note("b.md", "Harmless")
    with pytest.raises(HippoError, match=r"a\.md:1 \(aws\)"):
        exchange(one)
    assert forge.git("ls-tree", "--name-only", "HEAD:.hippo/notes") == "b.md"


def test_hooks_judge_a_replicas_commits_and_merges(repo, tmp_path):
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one, two = (forge.clone(tmp_path / name) for name in ("one", "two"))
    one.note("a.md", "One's")
    two.note("b.md", "Two's")
    exchange(one)
    two.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n").chmod(0o755)
    with pytest.raises(HippoError, match="commit-msg hook refused"):
        exchange(two)
    assert (two.head(), two.status()) == (one.head(), ["?? .hippo/notes/b.md"])

    one.note("c.md", "One's again")
    exchange(one)
    two.write(".git/hooks/commit-msg", '#!/bin/sh\n! grep -q merge "$1"\n')
    with pytest.raises(HippoError, match="commit-msg hook refused"):
        exchange(two)
    assert (two.status(), two.git("log", "-1", "--format=%s")[:15]) == ([], "hippo: add note")

    two.write(".git/hooks/commit-msg", '#!/bin/sh\necho "Ticket: 7" >> "$1"\n')
    exchange(two)
    assert forge.git("log", "-1", "--format=%s %(trailers:key=Ticket)") == (
        "hippo: merge another replica's records Ticket: 7"
    )


def test_the_sync_thread_outlives_an_unexpected_error(repo, home, tmp_path, monkeypatch):
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one = forge.clone(tmp_path / "one")
    one.note("a.md", "One's")
    replicas, failed, sync = Replicas([one.root], home, "main"), threading.Semaphore(0), replica.sync_replica
    errors = [KeyError(), KeyError()]

    def fail_twice(view, branch):
        if errors:
            failed.release()
            raise errors.pop()
        sync(view, branch)

    monkeypatch.setattr(replica, "sync_replica", fail_twice)
    replicas.start()
    assert failed.acquire(timeout=60) and failed.acquire(timeout=60)
    replicas.finish(60)
    assert forge.git("ls-tree", "--name-only", "HEAD:.hippo/notes") == "a.md"
    assert ("KeyError" in log_path(home).read_text(), replicas.is_failing(one.root)) == (True, False)
