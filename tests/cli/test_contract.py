import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hippo import files
from tests.sandbox import HIPPO, Clone


def on_a_terminal(repo, *args, typed=""):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [HIPPO, *args], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        # The end of input follows, so that a question which nobody expected fails and does not hang.
        os.write(ours, f"{typed}\x04".encode())
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass  # The program has closed the terminal.
    os.close(ours)
    return process.returncode, shown.decode()


def test_help_fits_one_screen_and_says_how_to_list_the_rest(plain):
    lines = plain.hippo("--help").stdout.splitlines()
    assert (len(lines) <= 23, max(map(len, lines)) <= 80, "--help-all" in str(lines)) == (True, True, True)
    text = plain.hippo("--help-all").stdout
    assert re.search(r"Set up:\n  start .*Find what is known:\n  recall ", text, re.DOTALL)
    assert not re.search(r"\w\.\.\.$", text, re.MULTILINE)
    assert "hippo, version" in plain.run("git", "hippo", "--version").stdout


def test_bare_hippo_offers_to_start_and_then_shows_status(plain):
    plain.fix("cart")
    assert "hippo start" in plain.hippo().stdout
    assert "--yes" in plain.error("start")
    on_a_terminal(plain, typed="n\n")
    assert plain.status() == []
    for folder in (".claude", ".codex"):
        (Path.home() / folder).mkdir()
    status, shown = on_a_terminal(plain, typed="y\ny\nn\ny\n")
    assert (status, "Fix descriptor leak in cart" in shown, "hippo context" in shown) == (0, True, True)
    assert [each.target for each in plain.brain.hooks("status").hooks if each.state != "absent"] == [
        "git",
        "claude",
    ]
    assert "1 note in .hippo/notes/, 1 mined" in plain.hippo().stdout
    assert len(plain.json("status")["uncommitted"]) == 4


def test_start_ends_with_what_the_history_holds_and_a_task_that_gets_an_answer(plain):
    plain.fix("cart")
    plain.commit("Fix rounding in the cart total", {"src/cart.py": plain.read("src/cart.py") + "ROUND = 2\n"})
    for title in ("Cache the exchange rates in memory", "Batch the invoice emails hourly"):
        plain.commit(title, {"src/app.py": f"# {title}\n"})
        plain.git("revert", "--no-edit", "HEAD")
    plain.commit(title, {"src/app.py": f"# {title}\n"})
    overview = plain.json("start", "--yes")["overview"]
    assert overview["most_fixed"] == [{"path": "src/cart.py", "fixes": 2}]
    assert [each["title"] for each in overview["reverted"]] == ["Cache the exchange rates in memory"]
    assert plain.brain.context(task=overview["task"]).text
    assert "Tried and reverted:\n  Cache the exchange" in plain.hippo("start", "--yes").stdout
    assert not (plain.root / ".git/hooks/commit-msg").exists()


def test_a_name_that_misleads_points_the_way(repo):
    assert "hippo notes --type lesson" in repo.hippo("lessons").stdout
    assert "hippo diff" in repo.hippo("log").stdout
    for typed in ("src/app.py", "Refunds must be idempotent"):
        assert "hippo remember" in repo.error("add", typed, "--yes")
    assert repo.json("task", "add", "Retry refunds")["id"] == "task/retry-refunds"
    assert repo.json("task", "add", "ship", "--deps", "retry-refunds")["deps"] == ["task/retry-refunds"]
    assert (
        repo.json("task", "set", "ship", "--deps", "retry-refunds", "--status", "active")["title"] == "ship"
    )


def test_config_and_delete_ask_on_a_terminal(repo):
    repo.note("a.md", "Keep me")
    assert on_a_terminal(repo, "forget", "a", "--delete", typed="\n")[0] == 1
    assert on_a_terminal(repo, "config", "set", "budget_bytes", "500", typed="y\n")[0] == 0
    assert repo.status() == [" M .hippo/hippo.toml", "?? .hippo/notes/a.md"]


def test_reading_needs_no_brain_and_changes_nothing(plain):
    sha = plain.fix("cart")
    (hit,) = plain.json("recall", "descriptor", cwd="src")["hits"]
    assert (hit["id"], hit["kind"], hit["files"]) == (f"commit:{sha}", "commit", ["src/cart.py"])
    assert {"title", "text", "score", "time"} <= set(hit)
    status = plain.json("status", cwd="src")
    assert (status["set_up"], status["notes"], status["commits"], status["warnings"]) == (False, 0, 3, [])
    assert plain.json("notes", cwd="src") == {"notes": [], "warnings": []}
    assert plain.json("context", cwd="src") == {"text": "", "bytes": 0, "budget": 9000, "omitted": []}
    brief = plain.json("brief", "--task", "descriptor leak in cart", cwd="src")
    assert brief["text"].startswith("# Task: descriptor leak in cart\n")
    assert "Fix descriptor leak in cart" in brief["text"]
    assert (brief["bytes"], brief["omitted"]) == (len(brief["text"].encode()), [])
    settings = plain.json("config", cwd="src")["settings"]
    assert {"key": "notes_dir", "value": ".hippo/notes", "source": "default"} in settings
    assert {setting["source"] for setting in settings} == {"default"}
    shown = plain.json("show", sha, cwd="src")
    assert (shown["id"], shown["title"]) == (f"commit:{sha}", "Fix descriptor leak in cart")
    assert "never closed" in shown["text"]
    assert plain.status() == []


@pytest.mark.parametrize(
    "args",
    [
        ["nope"],
        ["recall"],
        ["recall", "x", "--limt", "3"],
        ["recall", "x", "--limit"],
        ["recall", "x", "--in", "mars"],
        ["learn", "--days", "1", "--all"],
        ["learn", "--limit", "0"],
    ],
)
def test_misuse_exits_2(plain, args):
    assert "--help" in plain.error(*args, status=2)


def test_a_word_that_is_not_a_choice_is_misuse_and_names_the_choices(repo):
    for args, said in {
        "recal x": "did you mean 'recall'?",
        "session": "give start or end",
        "recall x --agent vim": "choose from claude",
        "hooks install --agent vim": "choose from claude",
        "mcp status --client vim": "choose from claude",
        "task set a/b --status nearly": "'open', 'active'",
        "log outcome --ref d7 --result fine": "'accepted', 'revised'",
    }.items():
        assert said in repo.error(*args.split(), status=2)


@pytest.mark.parametrize(
    "view", ["config show", "packs list", "task list", "hooks status", "schedule status", "auth list"]
)
def test_a_noun_alone_shows_its_view_and_json_may_come_first(repo, view):
    noun, verb = view.split()
    assert repo.json(noun) == repo.json(noun, verb) == json.loads(repo.hippo(noun, "--json", verb).stdout)


def test_no_repository_and_no_git(tmp_path, plain):
    assert "not a git repository" in Clone(tmp_path).error("recall", "x")
    assert "not a git repository" in Clone(tmp_path).error("start")
    assert "no work tree" in plain.error("status", cwd=".git")
    for command in (["learn"], ["recall", "x"], ["remember", "x"], ["commit"]):
        assert "git is not installed" in plain.error(*command, env={"PATH": str(tmp_path)})


def test_stored_text_cannot_drive_the_terminal(repo):
    hostile = "needle \x1b]0;owned\x07 \x9b2J \u202e [bold]x"
    repo.commit(hostile)
    repo.note("a\x1b[2J.md", f"---\npinned: true\n---\n{hostile}")
    for command in (["recall", "needle"], ["notes"], ["show", "a"], ["context"], ["status"]):
        shown = on_a_terminal(repo, *command)[1] + repo.hippo(*command, "--json").stdout
        assert not re.search(
            "[\x1b\x07\x9b\u202e]", re.sub(r"\x1b\[[\d;]*m|\x1b\[\?25[hl]|\x1b\[(?:1A|2K)", "", shown)
        )
    assert "[bold]x" in on_a_terminal(repo, "notes")[1]


def test_text_survives_an_ascii_locale(repo):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    made = repo.json("remember", "-", stdin="Café 连接", env=env)
    assert repo.json("show", made["id"], env=env)["text"] == "Café 连接"


def test_recall_from_a_fresh_index_imports_only_click(repo, monkeypatch):
    repo.brain.remember("needle")
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", 0)
    repo.found("needle")
    done = repo.run(sys.executable, "-X", "importtime", "-m", "hippo", "recall", "needle")
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "needle" in done.stdout
    assert not imported & {"git", "yaml", "rich", "frontmatter", "markdown_it", "filelock", "tomlkit"}
