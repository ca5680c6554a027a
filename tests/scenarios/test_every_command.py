"""Runs every command in a new process.

Other tests fork a process that has imported most of hippo, which hides a missing or circular import.
"""

import os
import shlex
import sys
from pathlib import Path

import click
import pytest
from mcp import StdioServerParameters

from hippo.cli.main import hippo
from tests.clients import Server, connected
from tests.embedders import Command
from tests.scripted import Model, Shop
from tests.transcripts import Transcript

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the lines are for a POSIX shell")

# Shell lines, which run in order and must each exit 0. A name in braces is looked up in `Ids`.
STORIES = {
    "setup": """
        hippo
        hippo start --yes
        hippo init
        hippo config
        hippo config set budget_bytes 6000 --yes
        hippo config show budget_bytes
        hippo config unset budget_bytes --yes
        hippo config add check_exclude vendor --yes
        hippo config remove check_exclude vendor --yes
        hippo completion bash
        hippo hooks install --git --agent claude --yes
        hippo hooks
        hippo hooks status
        hippo hooks run .git/COMMIT_EDITMSG
        hippo hooks uninstall --git --agent claude --yes
        hippo mcp install --client cursor --yes
        hippo mcp status
        hippo mcp uninstall --client cursor --yes
        hippo schedule install --yes
        hippo schedule
        hippo schedule status
        hippo schedule uninstall --yes
        hippo auth create ci
        hippo auth
        hippo auth list
        hippo auth revoke {key}
        hippo doctor
    """,
    "notes": """
        hippo learn
        hippo remember 'The cache expires after 10 minutes'
        hippo remember 'The cache expires after 20 minutes'
        hippo conflicts
        hippo resolve {conflict} --both
        hippo notes
        hippo show gateway
        EDITOR=true hippo edit gateway
        hippo verify gateway
        hippo recall gateway timeout
        hippo outcome --good
        hippo ask --sources-only gateway timeout
        hippo context --task 'gateway timeout'
        hippo brief --task 'gateway timeout'
        hippo why src/cart.py:2
        hippo where descriptor leak
        hippo embed
        hippo share gateway --force
        hippo peers
        hippo export ../notes.json
        hippo import ../notes.json
        hippo supersede gateway {cache_note}
        hippo forget {cache_note}
        hippo predict add 'Move billing' --class migration --estimate 3
        hippo predict
        hippo predict close {prediction} --actual 7
        hippo predict baserate migration
        hippo diff
        hippo commit --yes
        hippo diff HEAD~1..HEAD --format markdown
        hippo check
        hippo status
        hippo dashboard --out ../dashboard.html
    """,
    "packs": """
        hippo packs new quotas
        hippo packs check quotas
        hippo packs test quotas
        git -C quotas init -q && git -C quotas add . && git -C quotas commit -qm Start
        hippo packs index "file://$PWD/quotas"
        hippo packs search decision
        hippo add decision-log --no-review --yes
        hippo packs
        hippo packs list
        hippo packs template decision-log
        hippo packs diff decision-log
        hippo packs update decision-log --no-review --yes
        hippo packs remove decision-log --yes
    """,
    "dreaming": """
        hippo dream --pass verify
        hippo sync
        hippo review --merge --yes
        hippo revert {receipt} --yes
        hippo lessons scan
        hippo lessons
        hippo lessons keep {draft}
        hippo lessons dismiss {draft}
    """,
    "evaluation": """
        hippo eval ../set.toml
        hippo eval history --fixes 3
        hippo eval dream
    """,
    "sessions": """
        hippo detect
        hippo ingest
        hippo session start --tool aider --session 42 --task 'Retry refunds'
        hippo session end --tool aider --session 42 --note gateway
        hippo hook session-start
        hippo fleet
        hippo resume one
        hippo xray one
        hippo incidents
        hippo assemble one
        hippo drill gateway
        hippo log sessions --stdout
    """,
    "ledger": """
        hippo task add feat/queue --title 'Queue the refunds'
        hippo task add fix/retry --title 'Retry once'
        hippo task set fix/retry --status active
        hippo task
        hippo task list
        hippo task show fix/retry
        hippo log dispatch --id d7 --kind impl --exec codex/m/high --scope 'Retry once'
        HIPPO_DISPATCH=d7 hippo directive add --id api --text 'Freeze the API' --lifetime phase
        hippo directive reject api
        HIPPO_DISPATCH=d7 hippo directive add --id schema --text 'Keep the schema' --lifetime phase
        hippo directive accept schema
        hippo directive
        hippo directive withdraw schema
        hippo log outcome --ref d7 --result accepted
        hippo log review --id pr --base HEAD --source bot --findings 1
        hippo log review-status --ref pr --addressed full
        hippo log
        hippo dispatch --executor codex --kind impl --scope 'Retry refunds' -- -m m 'Retry refunds'
        hippo task done fix/retry
        hippo task drop feat/queue
        hippo prior
        hippo prior distill
    """,
}
SERVERS = {"hippo mcp", "hippo serve"}


class Ids:
    """Finds the random ids that earlier lines of a story made."""

    def __init__(self, shop):
        brain = shop.brain
        self.lookups = {
            "key": lambda: shop.json("auth", "list")["keys"][0]["id"],
            "conflict": lambda: brain.conflicts().conflicts[0].id,
            "cache_note": lambda: min(note.id for note in brain.notes().notes if "cache" in note.title),
            "prediction": lambda: brain.predictions().predictions[0].id,
            "receipt": lambda: Path(shop.records("receipts", "HEAD")[0]).stem,
            "draft": lambda: brain.lessons().drafts[0].id,
        }

    def __getitem__(self, name):
        return self.lookups[name]()


@pytest.fixture
def shop(empty, tmp_path, home, monkeypatch):
    """A published repository with a wrong note, a fix and a session, and stand-ins for every other program."""
    shop = Shop(empty.root).story()
    shop.fix("cart")
    shop.publish(tmp_path / "forge")
    session = Transcript(shop.root).ask("Install the dependencies").reply("I ran npm install.")
    session.ask("No, don't use npm. We always use pnpm here.").reply("Understood.")
    embedder = Command(tmp_path / "embedder", home)
    model = Model(tmp_path / "model", home)
    model.configure(embed_command=embedder.line)
    model.proposes(shop.proposal(), when="Payment gateway")
    rules = {"pnpm": "# Use pnpm\n\nnpm breaks the lock file.", "ask": "# Ask first\n\nInstalls are slow."}
    drafts = [
        {"kind": "create", "note": f".hippo/notes/rules/{name}.md", "new": text, "evidence": ["turn:one:3"]}
        for name, text in rules.items()
    ]
    model.replies("lessons", drafts)
    (tmp_path / "set.toml").write_text('[[query]]\ntext = "gateway"\nexpect = ["gateway"]\n')
    (tmp_path / "bin").mkdir()
    for name in ("claude", "codex", "crontab", "launchctl", "systemctl"):
        (tmp_path / "bin" / name).write_text("#!/bin/sh\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return shop


def lines_of(story):
    return [line.strip() for line in STORIES[story].strip().splitlines()]


def runnable_commands(command, name):
    """Yield the full name of every command that does something, a group that runs alone included."""
    if not isinstance(command, click.Group):
        yield name
        return
    if command.invoke_without_command:
        yield name
    context = click.Context(command)
    for child in command.list_commands(context):
        yield from runnable_commands(command.get_command(context, child), f"{name} {child}")


def test_no_command_is_left_out():
    commands, covered = set(runnable_commands(hippo, "hippo")), set(SERVERS)
    for story in STORIES:
        for words in map(shlex.split, lines_of(story)):
            if "hippo" in words:
                start = words.index("hippo")
                prefixes = {" ".join(words[start:end]) for end in range(start + 1, len(words) + 1)}
                covered.add(max(prefixes & commands, key=len))
    assert covered == commands


@pytest.mark.parametrize("story", STORIES)
def test_each_command_runs_in_a_new_process(shop, story):
    for line in lines_of(story):
        done = shop.run("sh", "-c", line.format_map(Ids(shop)))
        # A hook exits 0 whatever happens, and complains on standard error.
        crashed = "Traceback" in done.stderr or "hippo hook:" in done.stderr
        assert (done.returncode, crashed) == (0, False), f"{line}\n{done.stdout}{done.stderr}"


def test_the_servers_answer_in_a_new_process(shop):
    with Server(shop) as server:
        status, answer = server.request("/v1/recall", {"query": "card number"})
    assert (status, answer["hits"][0]["id"]) == (200, "gateway")
    # This is also the line that `hippo mcp install` of 21ed372 wrote.
    arguments = ["-P", "-m", "hippo", "mcp"]
    with connected(
        StdioServerParameters(command=sys.executable, args=arguments, cwd=shop.root, env=dict(os.environ))
    ) as call:
        assert call("recall", query="card number")["hits"][0]["id"] == "gateway"
