"""What git and its hooks get from hippo, and what the user's git settings do to hippo."""

import os
import re
import sys

import pytest

from hippo import files
from hippo.context.warm_up import HistoryIndexes
from hippo.git import reflog, remotes, runner
from hippo.git.fetched_repo import open_fetched_repo
from hippo.git.locate import locate
from hippo.server import replica
from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, PATH, found
from tests.sandbox import Clone

WATCHED = ("pre-commit", "commit-msg", "pre-push", "reference-transaction", "post-index-change")
NO_PROMPTS = {"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never"}


def watch_hooks(clone, log):
    for name in WATCHED:
        script = f"#!/bin/sh\ncat >/dev/null; env | grep -E '^(GIT_|GCM_|LC_|LANG)' | sed 's/^/{name} /' >> {log}\n"
        clone.write(f".git/hooks/{name}", script).chmod(0o755)


def seen_by_hooks(log):
    seen = {name: set() for name in WATCHED}
    for line in log.read_text().splitlines():
        name, _, variable = line.partition(" ")
        # The date and the temporary index differ from one commit to the next.
        seen[name].add(re.sub(r"^(GIT_AUTHOR_DATE|GIT_INDEX_FILE)=.*", r"\1", variable))
    log.unlink()
    return seen


def test_hooks_see_what_plain_git_gives_them(repo, tmp_path):
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    clone, log = forge.clone(tmp_path / "clone"), tmp_path / "log"
    watch_hooks(clone, log)
    clone.commit("Plain", {"a.txt": "a"})
    clone.git("push", "-q")
    plain = seen_by_hooks(log)

    clone.brain.remember("Refunds retry twice")
    clone.brain._run(lambda view: replica.sync_replica(view, "main"))
    host = locate(clone.root)
    with open_fetched_repo(repo.root.as_uri(), host) as other:
        assert other.copy_commit_to(other.fetch(None), host, "refs/hippo/packs/other")
    ours = seen_by_hooks(log)
    assert forge.head() == clone.head()
    for name in WATCHED:
        assert ours[name]
        assert ours[name] - NO_PROMPTS <= plain[name]


def test_a_pre_push_hook_that_makes_a_repository_leaves_the_users_alone(repo, tmp_path):
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    script = f"#!/bin/sh\nmkdir {tmp_path}/fixture && cd {tmp_path}/fixture && git init -q && touch a && git add -A && git commit -qm Fixture\n"
    repo.write(".git/hooks/pre-push", script).chmod(0o755)
    repo.write("unsaved.txt", "x")
    head = repo.head()
    remotes.push(locate(repo.root), str(forge.root), [f"{head}:refs/heads/copy"])
    assert (repo.head(), repo.status()) == (head, ["?? unsaved.txt"])
    assert Clone(tmp_path / "fixture").git("log", "--format=%s") == "Fixture"


def test_a_repository_that_only_variables_name_is_still_found(repo, tmp_path):
    (repo.root / ".git").rename(tmp_path / "elsewhere.git")
    env = {"GIT_DIR": "../elsewhere.git", "GIT_WORK_TREE": "."}
    repo.note("a.md", "a")
    assert repo.json("commit", env=env)["commit"] == repo.git("rev-parse", "HEAD", env=env)


def test_a_remote_that_hangs_is_given_up(repo):
    repo.git("config", "core.sshCommand", "sleep 30 #")
    repo.git("config", "ssh.variant", "simple")
    with pytest.raises(runner.GitError, match="did not complete"):
        runner.run_over_network(
            locate(repo.root), "ls-remote", "nowhere.invalid:x", seconds=0.1, unattended={}
        )


def test_a_git_in_the_repository_is_never_run(repo):
    repo.write("git", "#!/bin/sh\ntouch ran\nexit 1\n").chmod(0o755)
    repo.note("a.md", "a")
    assert repo.json("commit", env={"PATH": os.pathsep.join([".", "", os.environ["PATH"]])})["commit"]
    assert not (repo.root / "ran").exists()


def test_on_windows_a_program_gets_its_ending_and_is_not_taken_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("git.exe", "codex.exe", "bin/git", "bin/git.exe", "bin/claude.cmd"):
        (tmp_path / name).touch(0o755)
    with monkeypatch.context() as windows:
        windows.setenv("PATH", str(tmp_path / "bin"))
        windows.setattr(sys, "platform", "win32")
        programs = [files.find_program(name) for name in ("git", "git.exe", "claude", "codex", "./codex")]
    expected = ("bin/git.exe", "bin/git.exe", "bin/claude.cmd", None, "codex.exe")
    assert programs == [name and str(tmp_path / name) for name in expected]


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_an_operation_in_progress_is_seen_on_reftable(empty, tmp_path, operation):
    if empty.run("git", "init", "-q", "--ref-format=reftable", str(tmp_path / "table")).returncode:
        pytest.skip("this git has no reftable")
    clone = Clone(tmp_path / "table")
    clone.brain.init()
    _, second, _ = (clone.commit(text, {"a.txt": text}) for text in ("one", "two", "three"))
    assert clone.run("git", operation, second).returncode
    assert f"a {operation} is in progress" in clone.error("commit")


def test_a_series_of_cherry_picks_is_in_progress_between_its_commits(repo):
    _, second, third = (repo.commit(text, {"a.txt": text}) for text in ("one", "two", "three"))
    assert repo.run("git", "cherry-pick", second, third).returncode
    repo.commit("Settled", {"a.txt": "four"})
    assert "a cherry-pick is in progress" in repo.error("commit")


def test_messages_survive_another_commit_encoding(repo):
    repo.git("config", "i18n.commitEncoding", "ISO-8859-1")
    repo.git("switch", "-qc", "café")
    typed = repo.commit(
        "Mend the crème limit".encode("latin-1").decode("utf-8", "surrogateescape"), {"a.py": "a"}
    )
    repo.note("a.md", "a")
    repo.brain.commit("Note the café")
    assert repo.git("log", "-1", "--encoding=UTF-8", "--format=%s") == "Note the café"
    assert repo.brain._run(lambda view: view.commits.get(typed).title) == "Mend the crème limit"
    assert reflog.read_moves(locate(repo.root))[-1].reason == "hippo commit: Note the café"


@pytest.mark.parametrize(
    ("options", "kept"),
    [((), True), (("--cleanup=strip",), False), (("-e",), False), (("-e", "--cleanup", "whitespace"), True)],
)
def test_the_guard_reads_a_line_that_starts_with_a_hash_when_git_keeps_it(repo, options, kept):
    repo.commit("Add refunds", {PATH: BROKEN})
    fix = repo.commit(FIX_MESSAGE, {PATH: FIXED})
    repo.brain.hooks("install", "git")
    repo.write(PATH, BROKEN)
    message = f"#123 Back out {fix[:12]}\n\nOn purpose."
    done = repo.run("git", "commit", "-am", message, *options, env={"GIT_EDITOR": "true"})
    assert (done.returncode == 0) == kept, done.stderr


@pytest.mark.parametrize("by_file", [False, True])
def test_a_graft_and_its_removal_reach_the_indexes(repo, by_file):
    start = repo.head()
    added = repo.commit("Add refunds", {PATH: BROKEN})
    fix = repo.commit(FIX_MESSAGE, {PATH: FIXED})
    repo.write(PATH, BROKEN)

    def known():
        return repo.brain._run(lambda view: bool(view.commits.get(added))), found(repo, "undoes-fix")

    before = known()
    assert before == (True, [("undoes-fix", "error")])
    if by_file:
        repo.write(".git/info/grafts", f"{fix} {start}\n")
    else:
        repo.git("replace", "--graft", fix, start)
    # The fix now adds the whole file, of which the change loses only a part.
    assert known() == (False, [("undoes-fix", "warning")])
    if by_file:
        (repo.root / ".git/info/grafts").unlink()
    else:
        repo.git("replace", "-d", fix)
    assert known() == before


@pytest.mark.parametrize(
    "file", [".gitattributes", f"{os.path.dirname(PATH)}/.gitattributes", ".git/info/attributes", ".git/own"]
)
def test_the_indexes_outlast_an_attribute_that_makes_source_binary(repo, file):
    repo.git("config", "core.attributesFile", str(repo.root / ".git/own"))
    repo.commit("Add refunds", {PATH: BROKEN, file: "*.py -diff\n"})
    fix = repo.commit(FIX_MESSAGE, {PATH: FIXED})

    def writers(view):
        indexes = HistoryIndexes(view)
        indexes.refresh()
        lines = FIXED.splitlines()
        return [commit.sha for commit in indexes.lines.writers(PATH, lines, range(len(lines)))]

    repo.brain._run(writers)
    repo.commit("Show the source", {file: ""})
    repo.write(PATH, BROKEN)
    assert (found(repo, "undoes-fix"), repo.brain._run(writers)) == ([("undoes-fix", "error")], [fix])


def test_a_lost_object_is_left_to_fsck(repo):
    repo.commit("Add", {"a.txt": "one\n" * 20})
    blob = repo.git("rev-parse", "HEAD:a.txt")
    repo.git("rm", "-q", "a.txt")
    repo.commit("Rename", {"b.txt": "one\n" * 21})
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "`git fsck`" in repo.error("recall", "rename")
