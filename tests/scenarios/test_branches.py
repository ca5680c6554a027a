"""The default branch's tasks, directives, notes and settings reach the other branches."""

import shutil

import pytest

from hippo import HippoError, files
from tests.transcripts import hook

SETTINGS = ".hippo/hippo.toml"


def direct(clone, name):
    clone.brain.add_directive(f"Mind the {name}", lifetime="durable", id=name)
    return clone.brain.commit().commit


def live(clone):
    return [each.id for each in clone.brain.directives().directives]


def squash(clone, branch):
    clone.git("switch", "-q", "main")
    clone.git("merge", "-q", "--squash", branch)
    clone.git("commit", "-qm", f"Squash {branch}")


def test_work_is_shown_while_unmerged_and_counts_once_merged(repo, tmp_path):
    repo.brain.add_task("fix/retry", title="Retry once")
    direct(repo, "freeze")
    mate = repo.clone(tmp_path / "mate")
    mate.git("switch", "-qc", "mine")
    mate.commit("Work", {"src/mine.py": "x = 1\n"})
    repo.git("config", "user.name", "Bo")
    repo.git("switch", "-qc", "retry")
    repo.brain.set_task("fix/retry", status="active")
    repo.brain.add_task("feat/queue", title="Queue")
    repo.brain.withdraw_directive("freeze")
    direct(repo, "schema")
    repo.git("revert", "--no-edit", direct(repo, "mistake"))
    mate.git("fetch", "-q")

    assert mate.hippo("task").stdout.splitlines() == [
        "fix/retry\topen\tRetry once\t",
        "feat/queue\topen\tQueue\ton origin/retry (Bo, not merged)",
        "fix/retry\tactive\tRetry once\ton origin/retry (Bo, not merged)",
    ]
    assert [
        (e["id"], e["state"], e["branch"], e["changed_by"]) for e in mate.json("directive")["unmerged"]
    ] == [
        ("freeze", "withdrawn", "origin/retry", "Bo"),
        ("schema", "live", "origin/retry", "Bo"),
    ]
    assert "live on origin/retry (Bo, not merged): Mind the schema" in mate.hippo("directive").stdout
    for given in (hook(mate, "session-start"), mate.brain.context().text):
        assert ("freeze" in given, "schema" in given) == (True, False)
    assert "on origin/retry (Bo" in mate.error("task", "done", "feat/queue")
    claimed = mate.brain.set_task("fix/retry", status="active")
    assert claimed.warnings == ("fix/retry is active on origin/retry (Bo, not merged)",)
    assert [each.id for each in mate.brain.tasks().unmerged] == ["feat/queue", "fix/retry"]

    squash(repo, "retry")
    mate.git("fetch", "-q")
    before = mate.status()
    told = hook(mate, "prompt", prompt="Go on")
    assert "Mind the schema" in told
    assert "hold no more: freeze" in told
    assert [each.id for each in mate.brain.tasks().tasks] == ["fix/retry", "feat/queue"]
    assert mate.brain.tasks().unmerged == mate.brain.directives().unmerged == ()
    assert mate.status() == before


@pytest.mark.parametrize("options", [(), ("--origin=team",), ("--depth=1",), ("--filter=blob:none",)])
def test_a_directive_arrives_and_is_reverted_in_any_clone(repo, tmp_path, options):
    repo.git("config", "uploadpack.allowFilter", "true")
    mate = repo.clone(tmp_path / "mate", *options)
    mate.git("remote", "set-head", mate.git("remote"), "--delete")
    mate.git("switch", "-qc", "mine")
    assert live(mate) == []
    added = direct(repo, "schema")
    mate.git("fetch", "-q", "--all", *(each for each in options if "depth" in each))
    assert live(mate) == ["schema"]
    repo.git("revert", "--no-edit", added)
    mate.git("fetch", "-q", "--all")
    assert live(mate) == []


def test_a_local_default_branch_counts_and_a_strangers_does_not(repo, tmp_path):
    first = direct(repo, "first")
    mate, stranger = repo.clone(tmp_path / "mate"), repo.clone(tmp_path / "stranger")
    direct(stranger, "strange")
    mate.git("remote", "add", "-f", "stranger", str(stranger.root))
    mate.git("worktree", "add", "-q", str(tmp_path / "side"))
    side = type(mate)(tmp_path / "side")
    assert live(side) == ["first"]
    mate.git("revert", "--no-edit", first)
    direct(mate, "local")
    assert live(side) == ["local"]
    direct(repo, "remote")
    mate.git("fetch", "-q")
    assert live(side) == live(mate) == ["local", "remote"]


def test_a_new_event_follows_those_of_the_default_branch(repo, travel):
    repo.git("branch", "mine")
    travel(days=2)
    direct(repo, "schema")
    travel(days=-2)
    repo.git("switch", "-q", "mine")
    repo.brain.withdraw_directive("schema")
    assert live(repo) == []


def test_git_is_asked_only_after_a_ref_has_moved(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "is_settled", lambda *times: True)
    repo.git("branch", "mine")
    direct(repo, "first")
    repo.git("worktree", "add", "-q", str(tmp_path / "side"), "mine")
    side, trace = type(repo)(tmp_path / "side"), tmp_path / "trace"
    repo.git("pack-refs", "--all")
    assert "first" in side.brain.context().text
    direct(repo, "second")
    repo.git("pack-refs", "--all")
    assert "second" in side.brain.context().text
    monkeypatch.setenv("GIT_TRACE", str(trace))
    assert "second" in side.brain.capsule().text
    assert [line.split(" git ")[1].split()[0] for line in trace.read_text().splitlines()] == ["rev-parse"]


@pytest.fixture
def release(plain, tmp_path):
    """A new clone, on a branch from before the team's notes and settings."""
    plain.git("branch", "release")
    plain.brain.init(notes_dir="docs/notes")
    plain.brain.configure("set", "share_sessions", "false")
    plain.write("docs/notes/money.md", "---\nfiles: [src/app.py]\n---\nRefund amounts are integer cents.\n")
    plain.write(".hippo/packs/team/notes/ports.md", "Staging listens on port 8443.\n")
    direct(plain, "schema")
    return plain.clone(tmp_path / "mate", "--branch=release")


def test_an_old_branch_reads_the_default_branchs_brain(release, plain):
    assert "Mind the schema" in hook(release, "session-start")
    assert "integer cents" in hook(release, "prompt", prompt="Round the refund amounts in src/app.py")
    assert release.found("staging port") == ["team/ports"]
    assert release.brain.config("notes_dir").settings[0].value == "docs/notes"
    assert release.status() == []
    release.write("src/app.py", "step = 1\n")
    assert "money" in [each["note"] for each in release.json("check")["findings"]]
    plain.commit("Correct", {"docs/notes/money.md": "Refund amounts are decimals.\n"})
    release.git("fetch", "-q")
    assert release.found("decimals") == ["money"]


def test_writes_on_an_old_branch_honour_the_settings_and_merge_cleanly(release):
    brain = release.brain
    assert "origin/main" in brain.init().warnings[0]
    release.json("start", "--yes", "--no-transcripts")
    release.json("session", "start", "--tool", "aider", "--session", "1")
    assert not release.json("session", "end", "--handoff", "-", stdin="Private words")["shared"]
    assert not brain.remember("Refund amounts are integer cents.").created
    for refused in (
        lambda: brain.configure("set", "share_sessions", "true"),
        lambda: brain.forget("money"),
        lambda: brain.remember("Refund amounts are integer cents.", pin=True),
    ):
        with pytest.raises(HippoError, match="the brain is on origin/main"):
            refused()
    assert release.status() == []

    note = brain.remember("Backports need a changelog entry")
    assert note.path.startswith("docs/notes/")
    assert release.found("backports") == [note.id]
    brain.add_task("fix/backport", title="Backport")
    release.git("switch", "-q", "main")
    release.git("switch", "-q", "release")
    assert len(brain.commit().files) >= 2
    release.git("switch", "-q", "main")
    release.git("merge", "-q", "--no-edit", "release")
    assert "share_sessions = false" in release.read(SETTINGS)
    assert release.found("backports") == [note.id]


def test_hippo_stays_silent_where_it_was_removed(release, plain):
    def is_silent():
        return not release.brain.is_set_up() and hook(release, "session-start") == ""

    release.git("switch", "-q", "main")
    release.git("switch", "-qc", "without")
    direct(plain, "later")
    release.git("fetch", "-q")
    shutil.rmtree(release.root / ".hippo")
    assert is_silent()
    release.commit("Remove hippo")
    assert is_silent()
    release.git("switch", "-q", "release")
    assert not is_silent()
    shutil.rmtree(plain.root / ".hippo")
    plain.commit("Remove hippo")
    release.git("fetch", "-q")
    assert is_silent()
