"""The settings that a repository carries: `--project` for hooks and for MCP servers."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hippo import HippoError, agents
from hippo.install import command_hooks, portable_commands
from hippo.install.mcp_client_specs import PROJECT_PATHS
from hippo.install.project_hooks import PATHS
from tests.sandbox import HIPPO, Clone
from tests.transcripts import stored_bytes

HOOK_FILES = [
    "{}",
    '{"a":{"hooks":[]}}',
    '{"hooks": {}}\n',
    '{\n  "hooks": {\n    "Stop": [],\n    "stop": []\n  }\n}\n',
    '{\n  "hooks": {\n    "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }]\n  },\n  "z": 1\n}',
    '\ufeff{\r\n\t"model": "é",\r\n\t"n": 1.10\r\n}\r\n',
]
COMMENTED = '// ours\n{\n  "hooks": { /* none yet */ },\n  "url": "http://x/*y" // last\n}'


def hooks(repo, action, *names):
    return repo.brain.hooks(action, names, project=True).hooks


def servers(repo, action, *names):
    return repo.brain.mcp(action, names, project=True).hooks


def hook_line(path, event):
    return json.loads(path.read_text())["hooks"][event][0]["hooks"][0]["command"]


def run_line(clone, line, given, **options):
    done = clone.run("sh", "-c", line, stdin=json.dumps(given), **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture
def without_hippo(tmp_path):
    """An environment whose PATH has git, and another program that is called hippo."""
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("git", "sh", "cat"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "hippo").symlink_to(shutil.which("echo"))
    return {"PATH": str(tools)}


def test_the_files_name_no_path_of_this_machine_and_uninstall_leaves_none(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HIPPO_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("HIPPO_TENANT", "acme")
    home, listed = stored_bytes(Path.home()), set(os.listdir(repo.root))
    for changed in (True, False):
        results = [*hooks(repo, "install", *PATHS), *servers(repo, "install", *PROJECT_PATHS)]
        assert {(each.state, each.changed, each.project) for each in results} == {
            ("installed", changed, True)
        }
    written = "".join(repo.read(line[3:]) for line in repo.status())
    local = (str(tmp_path), sys.executable, str(Path(HIPPO).parent), "acme", "required")
    assert [word for word in local if word in written] == []
    assert stored_bytes(Path.home()) == home
    assert [each.target for each in repo.brain.hooks("status").hooks if each.project] == list(PATHS)
    assert [each.target for each in repo.brain.mcp("status").hooks if each.project] == list(PROJECT_PATHS)
    results = [*hooks(repo, "uninstall", *PATHS), *servers(repo, "uninstall", *PROJECT_PATHS)]
    assert {(each.state, each.changed) for each in results} == {("absent", True)}
    assert (repo.status(), set(os.listdir(repo.root))) == ([], listed)


@pytest.mark.parametrize("agent", sorted(PATHS.keys() - {"opencode"}))
def test_hooks_keep_every_other_byte(repo, agent):
    for text in [*HOOK_FILES, *([COMMENTED] if agents.get_agent(agent).allows_comments else [])]:
        path = repo.write(PATHS[agent], text)
        assert hooks(repo, "install", agent)[0].state == "installed"
        installed = iter(repo.read(PATHS[agent]))
        assert all(character in installed for character in text)
        if "\r\n" in text:
            assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
        hooks(repo, "uninstall", agent)
        assert repo.read(PATHS[agent]) == text


@pytest.mark.parametrize("agent", ["cursor", "copilot"])
def test_a_file_that_needs_a_version_gets_one(repo, agent):
    hooks(repo, "install", agent)
    assert json.loads(repo.read(PATHS[agent]))["version"] == 1


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude", '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db"}\r\n\t}\r\n}'),
        ("claude", '{"mcpServers": {}}'),
        ("cursor", "{}\n"),
        ("vscode", '{\n  // ours\n  "servers": {\n    "db": {"url": "http://x"}, // too\n  },\n}\n'),
        ("codex", '# ours\r\nmodel = "x"'),
        ("gemini", COMMENTED),
        ("opencode", COMMENTED),
    ],
)
def test_a_server_keeps_every_other_byte(repo, client, text):
    name = PROJECT_PATHS[client][0]
    repo.write(name, text)
    assert servers(repo, "install", client)[0].state == "installed"
    assert portable_commands.MARK in repo.read(name)
    servers(repo, "uninstall", client)
    assert repo.read(name) == text


@pytest.mark.parametrize("first", [hooks, servers])
def test_geminis_hooks_and_server_share_a_file_and_go_in_either_order(repo, first):
    repo.write(PATHS["gemini"], COMMENTED)
    for manage in (hooks, servers):
        manage(repo, "install", "gemini")
    for manage in (first, hooks, servers):
        manage(repo, "uninstall", "gemini")
    assert repo.read(PATHS["gemini"]) == COMMENTED


def test_a_teammates_worktree_gets_context_from_the_committed_line(repo, tmp_path):
    repo.brain.remember("Use pnpm", pin=True)
    hooks(repo, "install", "claude")
    repo.commit("Set up the agents")
    clone = repo.clone(tmp_path / "a teammate's clone")
    clone.git("worktree", "add", "-q", str(tmp_path / "side"))
    side = Clone(tmp_path / "side")
    line = hook_line(side.root / PATHS["claude"], "SessionStart")
    assert "Use pnpm" in run_line(side, line, {"session_id": "s", "cwd": str(side.root / "src")}, cwd="src")
    assert side.status() == []


def test_where_hippo_is_missing_nothing_is_said_and_nothing_fails(repo, without_hippo):
    repo.brain.remember("Use pnpm", pin=True)
    hooks(repo, "install", "claude")
    servers(repo, "install", "claude")
    installed = json.loads(repo.read(PATHS["claude"]))["hooks"]
    for entry in command_hooks.select_entries(installed, portable_commands.is_hook):
        assert run_line(repo, entry["command"], {"prompt": "pnpm " * 50_000}, env=without_hippo) == ""
    server = json.loads(repo.read(".mcp.json"))["mcpServers"]["hippo"]
    done = repo.run(server["command"], *server["args"], env=without_hippo)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    status = repo.run(HIPPO, "hooks", "status", "--agent", "claude", "--project", env=without_hippo)
    assert "put it on PATH" in status.stdout


@pytest.mark.parametrize("workers", [1, 2])
def test_nothing_is_said_twice_where_the_user_has_hooks_too(repo, workers):
    repo.brain.remember("Use pnpm", pin=True)
    results = [*hooks(repo, "install", "claude"), *repo.brain.hooks("install", "claude").hooks]
    lines = [hook_line(Path(each.path), "SessionStart") for each in results]
    given = {"session_id": "s", "cwd": str(repo.root), "source": "compact"}
    # The second compaction sends the same input, and must be answered too.
    for order in (lines, lines[::-1]):
        with ThreadPoolExecutor(workers) as pool:
            said = "".join(pool.map(lambda line: run_line(repo, line, given), order))
        assert said.count("Use pnpm") == 1


def test_a_refusal_changes_nothing(repo, tmp_path):
    repo.write(PATHS["codex"], '{"hooks": ')
    repo.write(".mcp.json", '{"mcpServers": {"hippo": {"command": "hippo-memory"}}}')
    (tmp_path / "outside").mkdir()
    (repo.root / ".cursor").symlink_to(tmp_path / "outside")
    repo.commit("Add settings")
    for manage, names, cause in [
        (hooks, ["claude", "codex"], "not valid JSON"),
        (hooks, ["claude", "dsh"], "no project settings"),
        (hooks, ["claude", "cursor"], "link"),
        (hooks, ["git"], "for an agent's hooks"),
        (servers, ["vscode", "claude"], "hippo did not write it"),
        (servers, ["vscode", "claude-desktop"], "no project settings"),
        (servers, ["vscode", "cursor"], "link"),
    ]:
        with pytest.raises(HippoError, match=cause):
            manage(repo, "install", *names)
    assert "no path of this machine" in repo.error(
        "mcp", "install", "--client=vscode", "--project", "--repo=."
    )
    assert "git repository" in Clone(tmp_path).error("hooks", "install", "--agent=claude", "--project")
    assert (repo.status(), os.listdir(tmp_path / "outside")) == ([], [])
