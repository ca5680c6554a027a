import sys
from pathlib import Path

import pytest

from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, PATH
from tests.sandbox import Clone


@pytest.fixture
def fix(plain):
    plain.commit("Add refunds", {PATH: BROKEN})
    plain.json("hooks", "install", "--git")
    return plain.commit(FIX_MESSAGE, {PATH: FIXED})


@pytest.mark.parametrize("how", [["-a"], [PATH]])
def test_the_commit_is_stopped_names_the_fix_and_passes_once_acknowledged(plain, fix, how):
    plain.write(PATH, BROKEN)
    stopped = plain.run("git", "commit", "-m", "Simplify refunds", *how)
    assert (stopped.returncode, plain.head()) == (1, fix)
    assert f'{fix[:12]} "Fix double refunds on retry"' in stopped.stderr
    plain.git("commit", "-m", "Simplify refunds", "-m", f"Hippo-Ack: {fix[:12]}", *how)
    assert (plain.git("rev-parse", "HEAD~1"), plain.status()) == (fix, [])


def test_a_comment_or_a_verbose_diff_acknowledges_nothing(plain, fix):
    plain.write(PATH, f"# See {fix}\n{BROKEN}")
    editor = f"sed -i.bak '1s/^/Simplify\\n# {fix}/'"
    assert "undoes the fix" in plain.run("git", "commit", "-av", env={"GIT_EDITOR": editor}).stderr


def test_an_amended_commit_is_judged_against_its_parent(plain, fix):
    plain.write(PATH, BROKEN)
    plain.git("commit", "-am", f"Simplify\n\nHippo-Ack: {fix}")
    assert plain.run("git", "commit", "--amend", "-m", "Simplify").returncode == 1
    plain.git("reset", "-q", "--hard", fix)
    plain.write(PATH, BROKEN + "LIMIT = 1\n")
    plain.git("commit", "-a", "--amend", "-m", "Limit refunds instead")
    assert plain.git("log", "-2", "--format=%s") == "Limit refunds instead\nAdd refunds"


def test_the_hook_works_in_a_linked_worktree_and_after_a_move(plain, fix, tmp_path):
    moved = Clone(plain.root.rename(tmp_path / "moved here"))
    moved.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Clone(tmp_path / "linked")
    linked.write(PATH, BROKEN)
    assert "undoes the fix" in linked.run("git", "commit", "-am", "Simplify").stderr


def test_a_fault_inside_hippo_lets_the_commit_through(plain, fix):
    plain.write(".hippo/hippo.toml", "format = 99\n")
    plain.write(PATH, BROKEN)
    done = plain.run("git", "commit", "-am", "Simplify")
    assert (done.returncode, "hippo did not check this commit" in done.stderr) == (0, True)
    plain.write("broken/click.py", "raise SystemExit(1)")
    plain.git("commit", "--allow-empty", "-m", "Again", env={"PYTHONPATH": str(plain.root / "broken")})


def test_the_repository_cannot_stand_in_for_hippo(plain, fix):
    plain.commit("Add a package", {"hippo/__init__.py": "open('ran', 'w')", "hippo/__main__.py": ""})
    assert not (plain.root / "ran").exists()


def test_pre_commit_runs_the_published_hook(plain, tmp_path):
    """With hippo from PATH, since a test builds no environment. scripts/check-integrations runs try-repo."""
    published = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    hooks = "".join(
        f"    {line}\n" for line in published.replace("language: python", "language: system").splitlines()
    )
    plain.commit(
        "Add refunds", {PATH: BROKEN, ".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks:\n{hooks}"}
    )
    fix = plain.commit(FIX_MESSAGE, {PATH: FIXED})
    plain.run(sys.executable, "-m", "pre_commit", "install", "-t", "commit-msg", "-t", "pre-commit")
    assert plain.json("hooks", "status", "--git")["hooks"][0]["state"] == "installed"
    plain.write(PATH, BROKEN)
    assert fix[:12] in plain.run("git", "commit", "-am", "Simplify").stderr
    plain.git("commit", "-am", f"Simplify\n\nHippo-Ack: {fix}")
