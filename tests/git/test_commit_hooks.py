"""The repository's own hooks, in hippo's commits."""

import os
import shutil

import pytest

from hippo import HippoError
from hippo.git.builder import CommitBuilder
from hippo.git.commit import advance_head
from hippo.git.locate import locate
from tests.sandbox import AWS_KEY
from tests.scripted import NOTE, Model, Shop

A, B = ".hippo/notes/a.md", ".hippo/notes/b.md"
SCANNER = "if git diff --cached | grep ACME-; then exit 1; fi"
FORMATTER = f"tr a-z A-Z < {A} > .git/upper && cp .git/upper {A} && echo 2 > version && git add -A"
# What the pre-commit framework does around its checks.
STASHER = """git diff-index --binary -p "$(git write-tree)" > .git/patch
git checkout -q -- .
cat src/app.py > .git/seen
git apply .git/patch
exit $(cat .git/status)"""


def hook(clone, name, script, folder=".git/hooks"):
    clone.write(f"{folder}/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def work_in_progress(clone):
    clone.write("src/app.py", "staged ACME-1\n")
    clone.write("src/new.py", "new\n")
    clone.git("add", "src")
    clone.write("src/app.py", "unstaged\n")


def state(clone, *paths):
    commands = (("status", "--porcelain", "-uall"), ("diff", "--cached"), ("diff",))
    return [clone.git(*command, "--", *paths) for command in commands]


def series(clone, *changes):
    """Commits on top of HEAD that no ref names. Returns the last."""
    builder, tip = CommitBuilder(locate(clone.root)), clone.head()
    for number, contents in enumerate(changes, 1):
        tip = builder.commit(tip, contents, f"Step {number}")
    return tip


@pytest.mark.parametrize("place", [".git/hooks", "core.hooksPath", "config", "git 2.34"])
def test_a_scanner_can_refuse_and_be_skipped(repo, tmp_path, monkeypatch, place):
    if place == "config":
        repo.git("config", "hook.scanner.event", "pre-commit")
        repo.git("config", "hook.scanner.command", SCANNER)
        if repo.run("git", "hook", "list", "pre-commit").returncode:
            pytest.skip("this git has no hooks in its config")
    elif place == "core.hooksPath":
        repo.git("config", "core.hooksPath", ".husky/_")
        hook(repo, "pre-commit", SCANNER, ".husky/_")
    else:
        hook(repo, "pre-commit", SCANNER)
    if place == "git 2.34":
        without_hook_command = (
            f'case $1 in hook | --list-cmds=*) exit;; esac\nexec {shutil.which("git")} "$@"'
        )
        hook(repo, "git", without_hook_command, tmp_path / "bin")
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    work_in_progress(repo)
    repo.write(A, "Harmless")
    assert repo.brain.commit().files == (A,)
    repo.write(B, "Deploy with ACME-4f9a")
    before = repo.head(), state(repo)

    done = repo.hippo("commit", cwd="src")

    assert (done.returncode, repo.head(), state(repo)) == (1, *before)
    assert "pre-commit hook refused" in done.stderr and "+Deploy with ACME-4f9a" in done.stderr
    assert "--no-verify" in done.stderr.splitlines()[-1]
    assert not list(repo.root.glob(".git/hippo-*"))
    assert repo.json("commit", "--no-verify")["files"] == [B]


@pytest.mark.parametrize("status", [0, 1])
def test_work_survives_a_hook_that_stashes_it(repo, status):
    committed = repo.read("src/app.py")
    hook(repo, "pre-commit", STASHER)
    repo.write(".git/status", str(status))
    work_in_progress(repo)
    repo.write(A, "a")
    before = state(repo, "src")
    assert repo.hippo("commit").returncode == status
    assert (state(repo, "src"), repo.read(".git/seen"), repo.read(A)) == (before, committed, "a")


def test_a_hook_finds_no_deletions_in_a_sparse_checkout(repo):
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", ".hippo")
    hook(repo, "pre-commit", "git status --porcelain; git diff-files --name-only")
    repo.write(A, "a")
    assert repo.brain.commit().hook_output == f"A  {A}"
    assert repo.status() == []


def test_hooks_can_rewrite_our_files_and_the_message_but_add_no_file(repo):
    hook(repo, "pre-commit", FORMATTER)
    hook(repo, "commit-msg", 'echo "#12 $(head -1 "$1")" > "$1"; echo Checked')
    work_in_progress(repo)
    before = state(repo, "src")
    repo.write(A, "loud")
    done = repo.hippo("commit", "-m", "Note it")
    assert (done.returncode, done.stderr) == (0, "Checked\n")
    assert repo.git("show", "--format=%B", "--name-only") == f"#12 Note it\n\nCommitted-by: hippo\n\n\n{A}"
    assert (repo.git("show", f"HEAD:{A}"), state(repo, ".hippo"), state(repo, "src")) == (
        "LOUD",
        [""] * 3,
        before,
    )
    repo.write(A, "loud")
    assert repo.brain.commit().commit is None


@pytest.mark.parametrize(
    ("name", "script", "said"),
    [
        ("commit-msg", ': > "$1"', "left the message empty"),
        ("pre-commit", f"echo Found {AWS_KEY}; exit 1", "Found"),
        ("pre-commit", f"echo {AWS_KEY} > {A}; git add {A}", "holds a credential"),
    ],
    ids=["empty message", "quoted credential", "added credential"],
)
def test_what_a_hook_gives_back_is_checked(repo, name, script, said):
    hook(repo, name, script)
    head = repo.head()
    repo.write(A, "a")
    with pytest.raises(HippoError, match=said) as caught:
        repo.brain.commit()
    assert (repo.head(), AWS_KEY in caught.value.message) == (head, False)


def test_hippo_can_run_inside_the_hooks_of_its_own_commit(repo):
    repo.brain.hooks("install", "git")
    hook(repo, "pre-commit", "hippo remember 'Written by a hook' && hippo commit")
    repo.note("held.md", AWS_KEY)
    repo.git("add", ".hippo")
    repo.write(A, "a")
    result = repo.brain.commit()
    assert result.files == (A,)
    assert "did nothing" in result.hook_output and "did not check" not in result.hook_output
    assert len(repo.status()) == 2


@pytest.mark.parametrize(
    "later", [{B: b"b"}, {A: None}, {A: b"harmless"}], ids=["kept", "deleted", "replaced"]
)
def test_a_refused_series_leaves_everything_as_it_was(repo, later):
    hook(repo, "pre-commit", f"[ ! -f {A} ] || echo fixed >> {A}\n{SCANNER}")
    work_in_progress(repo)
    before = repo.head(), state(repo)
    tip = series(repo, {A: b"ACME-4f9a"}, later)
    with pytest.raises(HippoError, match="ACME-4f9a"):
        advance_head(locate(repo.root), tip, "test")
    assert (repo.head(), state(repo)) == before
    assert advance_head(locate(repo.root), tip, "test", verify=False) == tip == repo.head()


def test_a_series_lands_as_the_hooks_rewrote_it(repo):
    hook(repo, "pre-commit", FORMATTER)
    hook(repo, "commit-msg", 'echo "$(cat "$1") (checked)" > "$1"')
    work_in_progress(repo)
    before = state(repo, "src")
    tip = series(repo, {A: b"one"}, {A: b"two"}, {B: b"b"})
    assert advance_head(locate(repo.root), tip, "test") == repo.head()
    assert repo.git("log", "-3", "--format=%s").splitlines() == [f"Step {n} (checked)" for n in (3, 2, 1)]
    assert [repo.git("show", f"HEAD~{n}:{A}") for n in range(3)] == ["TWO", "TWO", "ONE"]
    assert (state(repo, ".hippo"), state(repo, "src")) == ([""] * 3, before)
    assert repo.git("ls-tree", "HEAD", "version") == ""


def test_review_and_revert_run_the_hooks(empty, tmp_path, home):
    shop = Shop(empty.root).story()
    (change,) = shop.dreams(Model(tmp_path / "model", home))
    shop.brain.hooks("install", "git")
    hook(shop, "pre-commit", f"grep -q '75 seconds' {NOTE} && [ -e .git/allowed ]")
    with pytest.raises(HippoError, match="pre-commit hook refused"):
        shop.brain.review(merge=True)
    assert (shop.head(), shop.status()) == (shop.cause, [])
    shop.write(".git/allowed", "")
    hook(shop, "commit-msg", 'echo "Ticket: 7" >> "$1"')
    landed = shop.brain.review(merge=True).commit
    with pytest.raises(HippoError, match="pre-commit hook refused"):
        shop.brain.revert(change)
    assert (shop.head(), shop.status()) == (landed, [])
    assert shop.json("revert", change, "--no-verify")["commit"] == shop.head() != landed


def test_the_message_keeps_its_paragraphs_and_trailers_and_no_waived_credential(repo):
    repo.write(A, "One")
    signed = "Signed-off-by: Dev <dev@example.com>"
    repo.json("commit", "-m", "docs: one", "-m", f"Drop {AWS_KEY} hippo:allow", "-m", signed)
    assert repo.git("log", "-1", "--format=%B").strip() == (
        f"docs: one\n\nDrop [redacted:aws] hippo:allow\n\n{signed}\nCommitted-by: hippo"
    )


def test_a_message_is_prepared_before_it_is_checked(repo):
    hook(repo, "prepare-commit-msg", 'git interpret-trailers --in-place --trailer "Source: $2" "$1"')
    hook(repo, "commit-msg", 'grep -q "Source: message" "$1"')
    repo.write(A, "One")
    repo.brain.commit("docs: one")
    assert repo.git("log", "-1", "--format=%B").strip() == "docs: one\n\nCommitted-by: hippo\nSource: message"


def test_a_commit_with_no_identity_says_so_and_changes_nothing(repo):
    repo.brain.remember("Refunds need an idempotency key")
    head, status = repo.head(), repo.status()
    assert "git does not know who you are" in repo.error("commit", env={"GIT_AUTHOR_NAME": ""})
    assert (repo.head(), repo.status()) == (head, status)
