"""The hooks that the npm package hippo-memory leaves behind."""

import json
import shlex
from pathlib import Path

import pytest

from tests.install.test_agents import do, settings
from tests.reports.doctor_checks import everything
from tests.sandbox import Clone

PINNED = "hippo context --pinned-only --include-recent 5 --format additional-context"
LINES = [
    PINNED,
    'hippo session-end --log-file "/home/a b/.hippo/logs/sleep.log"',
    'hippo last-sleep --path "C:\\Users\\a\\.hippo\\logs\\sleep.log"',
    'hippo pre-compact --log-file "/logs/pre-compact.log"',
    'hippo post-compact --log-file "/logs/pre-compact.log"',
    'hippo capture --last-session --log-file "/logs/sleep.log"',
    "hippo compact-resume",
    "hippo capture-error",
    "hippo session-rules",
    "hippo sleep 2>/dev/null || true",
    "hippo outcome --good 2>/dev/null || true",
    "hippo context --auto --budget 1500 2>/dev/null || echo 'No hippo store found. Run: hippo init'",
]
ECHOING = "echo '[hippo] consolidating...' && (hippo sleep && echo '[hippo] done' || echo '[hippo] failed')"
PAYLOAD = json.dumps({"hook_event_name": "Stop", "session_id": "s"})


def group(*lines):
    return {"hooks": [{"type": "command", "command": line} for line in lines]}


def hooks_row(clone):
    return next(row for row in clone.brain.doctor().checks if row.check == "hooks")


def test_its_commands_say_and_write_nothing_anywhere(repo, tmp_path):
    repo.brain.remember("Use pnpm", pin=True)
    repo.brain.recall("pnpm")
    before = everything(tmp_path)
    for line in [*LINES, "hippo remember failed --error --tag auto-captured"]:
        for place in (repo, Clone(tmp_path)):
            done = place.hippo(*shlex.split(line.partition(" 2>")[0])[1:], stdin=PAYLOAD)
            assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), line
    assert everything(tmp_path) == before
    assert "Rated 1 note" in repo.hippo("outcome", "--good").stdout


def test_no_usage_error_blocks_the_agent_whose_hook_made_it(plain):
    plain.error("a-later-command", stdin=PAYLOAD, status=1)
    plain.error("context", "--a-later-option", stdin=PAYLOAD, status=1)
    plain.error("capture", "--stdin", stdin='{"a": 1}', status=2)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_doctor_names_them_and_install_replaces_them(repo, agent):
    mine = ["hippo sleep; make backup", "hippo context --task x"]
    hooks = {
        "UserPromptSubmit": [group(PINNED), group(*mine)],
        "PreCompact": [group(*LINES, ECHOING)],
        "Stop": [group("hippo sleep", "say done")],
    }
    path = settings(agent, json.dumps({"hooks": hooks}, indent=2))
    row = hooks_row(repo)
    assert (row.status, PINNED in row.detail, f"install --agent {agent}" in row.detail) == (
        "warn",
        True,
        True,
    )
    assert "taken out" in do("install", agent).advice
    assert "hippo-memory" not in hooks_row(repo).detail
    assert json.loads(path.read_text())["hooks"]["UserPromptSubmit"][1] == group(*mine)
    do("uninstall", agent)
    assert json.loads(path.read_text())["hooks"] == {
        "UserPromptSubmit": [group(*mine)],
        "Stop": [group("say done")],
    }


def test_they_are_taken_out_where_our_plugin_runs_the_hooks():
    enabled = {"enabledPlugins": {"hippo@hippo": True}}
    path = settings(
        "claude", json.dumps(enabled | {"hooks": {"UserPromptSubmit": [group(PINNED)]}}, indent=2)
    )
    assert (do("install", "claude").changed, json.loads(path.read_text())) == (True, enabled)


def test_its_plugins_and_other_files_are_named(repo):
    settings("claude", '{"enabledPlugins": {"hippo-memory@hippo-memory": true}}')
    plugin = repo.write(settings("opencode").with_name("hippo.ts"), "// HIPPO_OPENCODE_PLUGIN_V1\n")
    project = repo.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [group("hippo sleep")]}}))
    copilot = repo.write(
        Path.home() / ".copilot/hooks/hippo.json",
        '{"hooks": {"sessionEnd": [{"bash": "hippo session-end"}]}}',
    )
    detail = hooks_row(repo).detail
    assert all(str(name) in detail for name in ("hippo-memory@hippo-memory", plugin, project, copilot))
    do("install", "opencode")
    assert not plugin.exists()
    plugin.write_text("// Mine\n")
    do("install", "opencode")
    assert plugin.exists()
