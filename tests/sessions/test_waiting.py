"""Automatic records wait in the clone, and handoffs follow work that is on no branch."""

import pytest

from hippo.errors import HippoError
from hippo.index.view import run_with_view
from hippo.progress import ignore_progress
from hippo.search.handoffs import find_handoff
from hippo.store import Access, Store
from tests.sandbox import Clone
from tests.transcripts import Transcript, hook, records


def work(repo, session, path=None):
    """Runs a session through the hooks. It changes the file, if one is named."""
    transcript = Transcript(repo.root, session).ask("Feed the wombat now")
    hook(repo, "session-start", session=session)
    if path:
        repo.commit(f"Feed {session}", {path: f"{session}\n"})
        transcript.edit(path)
    transcript.reply(f"Session {session} is done.")
    hook(repo, "session-end", session=session, transcript_path=str(transcript.path))
    assert repo.status() == []


def published(repo):
    repo.brain.commit()
    assert repo.status() == []
    paths = (repo.root / ".hippo/sessions").rglob("*.md")
    return sorted(path.read_text().partition("session: ")[2].split()[0] for path in paths)


def hand_off(repo, text):
    repo.brain.start_session("aider", "declared")
    assert repo.brain.end_session(handoff=text).warnings == ()


def test_a_commit_publishes_its_own_branchs_records_once_and_without_private_words(repo):
    repo.git("switch", "-qc", "first")
    work(repo, "edits", "a.py")
    work(repo, "asks")
    repo.git("switch", "-qc", "stacked")
    assert published(repo) == []
    repo.git("switch", "-q", "first")
    repo.git("branch", "-m", "renamed")
    assert published(repo) == ["edits"]
    assert "wombat" not in records(repo)[0]
    assert "Session edits is done" in repo.brain.context().text
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "stacked")
    assert published(repo) == []


def test_the_default_branch_takes_the_records_of_merged_work_only(repo):
    for name in ("squashed", "abandoned", "open"):
        repo.git("switch", "-qc", name, "main")
        work(repo, name, f"{name}.py")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "squashed")
    repo.git("commit", "-qm", "Squash")
    repo.git("branch", "-qD", "squashed", "abandoned")
    assert published(repo) == ["squashed"]


def test_a_record_goes_on_waiting_after_a_failed_commit_and_obeys_later_settings(repo):
    repo.brain.configure("set", "share_transcript_words", True)
    work(repo, "one", "a.py")
    repo.git("config", "commit.gpgsign", "true")
    repo.git("config", "gpg.program", "no-such-signer")
    repo.error("commit")
    assert repo.status() == []
    repo.git("config", "commit.gpgsign", "false")
    repo.brain.configure("set", "share_transcript_words", False)
    assert (published(repo), "is done" in records(repo)[0]) == (["one"], False)
    assert "is done" in repo.brain.context().text


def test_a_whole_local_copy_is_never_published(repo):
    repo.brain.configure("set", "share_sessions", False)
    repo.brain.commit()
    work(repo, "one", "a.py")
    repo.brain.configure("set", "share_sessions", True)
    assert published(repo) == []


@pytest.mark.parametrize("rewrite", [("commit", "--amend", "-qm", "Reworded"), ("rebase", "-q", "main")])
def test_a_detached_handoff_follows_its_work_and_no_other(repo, tmp_path, rewrite):
    base = repo.head()
    repo.commit("Move on", {"main.py": "x\n"})
    repo.git("checkout", "-q", base)
    work(repo, "one", "a.py")
    repo.git(*rewrite)
    assert "Session one is done" in repo.brain.context().text
    hand_off(repo, "Next: timeouts.")
    assert published(repo) == ["declared", "one"]
    repo.git("branch", "pushed")
    repo.git("checkout", "-q", base)
    repo.commit("Something else", {"a.py": "other\n"})
    assert "Handoff" not in repo.brain.context().text
    repo.git("switch", "-q", "main")
    teammate = repo.clone(tmp_path / "teammate")
    teammate.git("checkout", "-q", "origin/pushed")
    teammate.git("commit", "--amend", "-qm", "Rewritten there")
    assert "Next: timeouts." in hook(teammate, "session-start")


def test_two_work_trees_detached_at_one_commit_keep_their_own_handoffs(repo, tmp_path):
    for name in ("left", "right"):
        repo.git("worktree", "add", "-q", "--detach", str(tmp_path / name))
    left, right = Clone(tmp_path / "left"), Clone(tmp_path / "right")
    hand_off(left, "Next: timeouts.")
    left.git("commit", "-q", "--allow-empty", "-m", "Go on")
    assert ["timeouts" in each.brain.context().text for each in (left, right)] == [True, False]
    work(right, "asks")
    assert ["asks is done" in each.brain.context().text for each in (repo, right)] == [False, True]
    repo.git("worktree", "remove", str(right.root))


def test_a_waiting_handoff_is_recalled_in_its_clone_but_not_by_a_servers_client(repo, home):
    repo.brain.configure("set", "share_transcript_words", True)
    work(repo, "one", "a.py")
    (record,) = repo.brain.show_session("one").records
    assert "is done" in repo.hippo("show", f"handoff:{record.id}").stdout
    outsider = Store(repo.root, home, Access(private=False))
    with pytest.raises(HippoError, match="no handoff"):
        run_with_view(outsider, ignore_progress, lambda view: find_handoff(view, record.id))
