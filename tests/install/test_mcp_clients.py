import json
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from hippo import HippoError, agents
from hippo.install import agent
from hippo.install.mcp_clients import NAMES, check_health, manage_clients
from tests.transcripts import stored_bytes

PYTHON = Path(sys.executable).as_posix()
ARGS = ["-P", "-m", "hippo", "mcp"]
PLAIN = {"command": PYTHON, "args": ARGS}
EDITOR = {"type": "stdio", "command": PYTHON, "args": [*ARGS, "--repo", "${workspaceFolder}"]}
DSH_CLIENT = "@deepseek-ai/dsh-mcp-client"
DSH_ROW = (
    f"- insert:\n    - id: memory\n      name: '{DSH_CLIENT}'\n      config:\n        serverName: hippo\n"
)


@pytest.fixture(autouse=True)
def linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")


def do(action, client, repo=None):
    (result,) = manage_clients(action, [client], repo).hooks
    return result


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="surrogateescape"))
    return path


def settings(client, text):
    return put(Path(do("status", client).path), text)


def entry(client):
    text = Path(do("status", client).path).read_text(encoding="utf-8-sig")
    if client == "dsh":
        rows = [row for patch in yaml.safe_load(text) for row in patch["insert"]]
        (config,) = (row["config"] for row in rows if row.get("name") == DSH_CLIENT)
        return config
    if client == "codex":
        return tomllib.loads(text)["mcp_servers"]["hippo"]
    return json.loads(text)[{"vscode": "servers", "opencode": "mcp"}.get(client, "mcpServers")]["hippo"]


@pytest.mark.parametrize(
    ("client", "path", "wanted"),
    [
        ("claude", ".claude.json", {"type": "stdio", **PLAIN}),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", PLAIN),
        ("cursor", ".cursor/mcp.json", EDITOR),
        ("vscode", ".config/Code/User/mcp.json", {"type": "stdio", **PLAIN}),
        ("codex", ".codex/config.toml", {**PLAIN, "required": True}),
        ("gemini", ".gemini/settings.json", PLAIN),
        ("opencode", ".config/opencode/opencode.json", {"type": "local", "command": [PYTHON, *ARGS]}),
        ("dsh", ".dsh/cordis.patch.yml", {"serverName": "hippo", "transport": "stdio", **PLAIN}),
    ],
)
def test_install_is_safe_to_repeat_and_uninstall_is_complete(client, path, wanted):
    path = Path.home() / path
    results = [do(step, client) for step in ("status", "install", "install", "status")]
    assert (entry(client), path.stat().st_mode & 0o777) == (wanted, 0o600)
    results += [do("uninstall", client), do("uninstall", client)]
    assert [result.state for result in results] == ["absent", *["installed"] * 3, "absent", "absent"]
    assert [result.changed for result in results] == [False, True, False, False, True, False]
    assert ({result.path for result in results}, path.exists()) == ({str(path)}, False)


def test_a_vscode_entry_with_the_workspace_variable_still_counts_and_is_updated():
    settings("vscode", json.dumps({"servers": {"hippo": EDITOR}}))
    old = do("status", "vscode")
    assert (old.state, "multi-root" in old.advice, check_health("vscode").repo) == ("installed", True, None)
    new = do("install", "vscode")
    assert (new.changed, new.advice, entry("vscode")["args"]) == (True, "", ARGS)


@pytest.mark.parametrize("client", NAMES)
def test_the_repository_and_variables_update_the_entry(client, tmp_path, monkeypatch):
    do("install", client)
    monkeypatch.setenv("HIPPO_HOME", "stores/é")
    do("install", client)
    monkeypatch.setenv("HIPPO_TENANT", 'a "b" \\c')
    assert do("install", client, Path("my shop")).changed
    found = entry(client)
    assert found.get("args", found["command"])[-3:] == ["mcp", "--repo", str(tmp_path / "my shop")]
    variables = {"HIPPO_HOME": str(tmp_path / "stores/é"), "HIPPO_TENANT": 'a "b" \\c'}
    assert found["environment" if client == "opencode" else "env"] == variables
    assert not Path(do("uninstall", client).path).exists()


@pytest.mark.parametrize(
    ("system", "variable", "client", "path"),
    [
        ("linux", "CLAUDE_CONFIG_DIR", "claude", "x/.claude.json"),
        ("linux", "CODEX_HOME", "codex", "x/config.toml"),
        ("linux", "GEMINI_CLI_HOME", "gemini", "x/.gemini/settings.json"),
        ("linux", "DSH_HOME", "dsh", "x/cordis.patch.yml"),
        ("linux", "XDG_CONFIG_HOME", "opencode", "x/opencode/opencode.json"),
        ("linux", "XDG_CONFIG_HOME", "vscode", "x/Code/User/mcp.json"),
        ("linux", "VSCODE_PORTABLE", "vscode", "x/user-data/User/mcp.json"),
        ("darwin", "XDG_CONFIG_HOME", "vscode", "Library/Application Support/Code/User/mcp.json"),
        ("win32", "APPDATA", "claude-desktop", "x/Claude/claude_desktop_config.json"),
    ],
)
def test_places(monkeypatch, system, variable, client, path):
    monkeypatch.setenv(variable, "~/x")
    monkeypatch.setattr(sys, "platform", system)
    assert do("status", client).path == str(Path.home() / path)


def test_the_packaged_claude_desktop_has_a_folder_of_its_own(monkeypatch):
    private = Path.home() / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    private.mkdir(parents=True)
    monkeypatch.setattr(sys, "platform", "win32")
    assert do("status", "claude-desktop").path == str(private / "claude_desktop_config.json")


def test_opencode_uses_the_file_that_exists_or_has_the_entry(tmp_path, monkeypatch):
    first = Path(do("install", "opencode").path)
    commented = put(first.with_suffix(".jsonc"), "{}")
    assert do("uninstall", "opencode").path == str(first)
    assert (do("install", "opencode").path, first.exists()) == (str(commented), False)
    do("uninstall", "opencode")
    monkeypatch.setenv("OPENCODE_CONFIG", str(put(tmp_path / "mine.json", "{}")))
    assert do("install", "opencode").path == str(tmp_path / "mine.json")


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude", '\ufeff{\r\n\t"model": "é",\r\n\t"n": 1.10\r\n}\r\n'),
        ("claude", '{"projects":{"/a":{"mcpServers":{}}},"mcpServers":{"b":{"command":"c"}}}'),
        ("claude-desktop", "{}\n"),
        ("cursor", '{\n  "mcpServers": {}\n}\n'),
        ("cursor", '{\n  "mcpServers": {\n  }\n}'),
        (
            "vscode",
            '// top\n{\n\t"servers": {\n\t\t"a": {"args": [",]",],}, // mine\n\t},\n\t"inputs": [],\n}',
        ),
        ("vscode", '{\n  "servers": {\n    // none yet\n  }\n}\n'),
        ("gemini", '{\n  "url": "http://x/*y" /* too */ // last\n}\n'),
        ("codex", 'model = "x" # mine'),
        ("codex", "\ufeff[mcp_servers.a]\r\ncommand = 'b'\r\n\r\n# last\r\n\r\n"),
        ("codex", 'a = """\n[mcp_servers.hippo]\n"""\nb = [\n  ["]"], # [\n]\n[mcp_servers]\n[[c]]\n'),
        ("codex", 'mcp_servers.a.command = "b"\n'),
        ("codex", 'mcp_servers = {a = {command = "b"}}\n'),
        ("dsh", "# mine\n- insert:\n    - id: other\n      config: !!js process.env.X\n"),
        ("dsh", "# none yet\n[]\n"),
        ("dsh", "\ufeff- id: other\r\n  disabled: true"),
    ],
)
def test_other_settings_keep_their_bytes(client, text):
    path = settings(client, text)
    assert (do("install", client).changed, do("install", client).changed) == (True, False)
    written = iter(path.read_bytes().decode())
    assert all(character in written for character in text)
    if "\r\n" in text:
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    do("uninstall", client)
    assert path.read_bytes() == text.encode()


def test_a_comment_stays_on_its_line_and_the_indentation_is_followed():
    path = settings("gemini", '{\n\t"mcpServers": {\n\t\t"a": {} // mine\n\t}\n}\n')
    do("install", "gemini")
    assert '\t\t"a": {}, // mine\n\t\t"hippo": {\n\t\t\t"command"' in path.read_text()


def test_a_large_file_is_changed_through_its_link_and_keeps_its_mode(tmp_path):
    text = json.dumps({"history": "x" * 3_000_000}, indent=2)
    real, link = put(tmp_path / "dotfile", text), Path.home() / ".claude.json"
    real.chmod(0o640)
    link.symlink_to(real)
    do("install", "claude")
    assert entry("claude")["args"] == ARGS
    do("uninstall", "claude")
    assert (link.is_symlink(), real.stat().st_mode & 0o777, real.read_text() == text) == (True, 0o640, True)


@pytest.mark.parametrize(
    ("client", "text"),
    [
        (
            "gemini",
            '{"mcpServers": {"hippo": {\n  "command": "/gone/python", // why\n'
            f'  "args": {json.dumps(ARGS)}, "env": {{"MINE": "1"}}, "timeout": 9}}}}}}',
        ),
        (
            "codex",
            f'[mcp_servers."hippo"]\ncommand = "/gone/python" # why\nargs = {ARGS}\nrequired = false\n'
            '[mcp_servers.hippo.env]\nMINE = "1"\n',
        ),
        (
            "codex",
            f'[mcp_servers]\nhippo = {{command = "/gone/python", args = {ARGS}, required = false}} # why\n',
        ),
        (
            "dsh",
            f"{DSH_ROW}        transport: stdio\n        command: /gone/python # why\n        args: {ARGS}\n"
            "        env:\n          MINE: !!js process.env.X\n",
        ),
    ],
)
def test_an_outdated_entry_keeps_what_the_user_added(client, text, monkeypatch):
    path = settings(client, text)
    found = do("status", client)
    assert (found.state, found.advice) == ("edited", "/gone/python is gone; install it again.")
    assert do("install", client).advice == ""
    assert path.read_text() == text.replace("/gone/python", f'"{PYTHON}"' if client == "dsh" else PYTHON)
    monkeypatch.setenv("HIPPO_TENANT", "acme")
    do("install", client)
    assert all(
        path.read_text().count(word) == text.count(word) for word in ("MINE", "why", "timeout", "false")
    )
    assert ("acme" in path.read_text(), do("install", client).changed) == (True, False)
    assert (do("uninstall", client).changed, do("status", client).state) == (True, "absent")


@pytest.mark.parametrize(
    ("client", "text", "ran"),
    [
        ("cursor", '{"mcpServers": {"hippo": {"command": "hippo", "args": ["mcp"]}}}', "hippo mcp"),
        ("claude", '{"mcpServers": {"hippo": {"type": "http", "url": "http://a/mcp"}}}', "http://a/mcp"),
        ("opencode", '{"mcp": {"hippo": {"command": ["npx", "hippo-memory"]}}}', "npx hippo-memory"),
        (
            "codex",
            '[mcp_servers.hippo]\ncommand = "npx"\nargs = [\n  "hippo-memory",\n]\n',
            "npx hippo-memory",
        ),
        ("codex", '[mcp_servers.hippo]\nurl = "http://a/mcp"', "http://a/mcp"),
        ("dsh", f"{DSH_ROW}        command: hippo\n        args:\n          - mcp\n", "hippo mcp"),
        ("dsh", f"{DSH_ROW}        url: http://a/mcp\n    - id: other\n", "http://a/mcp"),
    ],
)
def test_another_programs_entry_is_replaced_but_never_removed(client, text, ran):
    path = settings(client, text)
    left = do("uninstall", client)
    assert (left.state, f"`{ran}`" in left.advice, path.read_text()) == ("absent", True, text)
    assert do("install", client).advice.startswith(f"This replaces an entry that ran `{ran}`.")
    replaced = entry(client)
    assert ("other" in path.read_text()) == ("other" in text)
    path.unlink()
    do("install", client)
    assert replaced == entry(client)


def test_what_keeps_the_entry_from_running_is_named():
    settings("claude", json.dumps({"projects": {"/shop": {"mcpServers": {"hippo": {"command": "npx"}}}}}))
    assert "/shop has a hippo entry of its own" in do("install", "claude").advice
    settings("codex", f'[mcp_servers.hippo]\ncommand = "python"\nargs = {ARGS}\nenabled = false\n')
    assert "turned off there. It is marked required" in do("install", "codex").advice


def test_codex_keeps_the_tables_and_comments_that_came_after():
    path = settings("codex", 'model = "x"\n')
    do("install", "codex")
    later = '\n# trusted\n[projects."/shop"]\ntrust_level = "trusted"\n'
    path.write_text(path.read_text() + '\n[mcp_servers.hippo.tools.hippo_recall]\nmode = "auto"\n' + later)
    do("uninstall", "codex")
    assert path.read_text() == 'model = "x"\n' + later


@pytest.mark.parametrize(("name", "text"), [("dsh", "[]\n"), ("gemini", '{\n  "a": 1\n}\n')])
@pytest.mark.parametrize("hooks_first", [True, False])
def test_the_hooks_and_the_server_share_a_file_and_each_goes_alone(name, text, hooks_first):
    path, program = settings(name, text), agents.get_agent(name)
    agent.install(program, None)
    do("install", name)
    assert not agent.install(program, None).changed
    steps = [lambda: agent.uninstall(program), lambda: do("uninstall", name)]
    steps.pop(0 if hooks_first else 1)()
    states = [agent.status(program).state, do("status", name).state]
    assert states == (["absent", "installed"] if hooks_first else ["installed", "absent"])
    steps[0]()
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("claude", '{"a": 1,}', "not valid JSON"),
        ("claude", '{"a": "\udcff"}', "not UTF-8"),
        ("claude-desktop", "[]", "not a JSON object"),
        ("vscode", "{,}", "not valid JSON"),
        ("vscode", '{"servers": []}', "servers is not an object"),
        ("gemini", '{"mcpServers": {"hippo": 1}}', "mcpServers.hippo is not an object"),
        ("codex", "a = ", "not valid TOML"),
        ("codex", "[[mcp_servers]]", "not an object"),
        ("dsh", "a: [", "not valid YAML"),
    ],
)
def test_invalid_settings_stop_every_write_but_not_the_survey(client, text, cause):
    path = settings(client, text)
    before = stored_bytes(Path.home())
    for action in ("install", "uninstall"):
        with pytest.raises(HippoError, match=cause) as raised:
            manage_clients(action, ["cursor", client], None)
        assert str(path) in raised.value.message
    assert stored_bytes(Path.home()) == before
    states = {hook.target: hook.state for hook in manage_clients("status", [], None).hooks}
    assert states == dict.fromkeys(NAMES, "absent") | {client: "manual"}


def test_spellings_and_misuse():
    typed = ["claude-code", "Claude Desktop", "vs-code", "VSCode", "gemini_cli"]
    found = [hook.target for hook in manage_clients("status", typed, None).hooks]
    assert found == ["claude", "claude-desktop", "vscode", "gemini"]
    for action, clients in [("install", ["hal"]), ("uninstall", [])]:
        with pytest.raises(HippoError) as raised:
            manage_clients(action, clients, None)
        assert raised.value.hint == f"choose from {', '.join(NAMES)}"
    with pytest.raises(HippoError, match="cannot be done"):
        manage_clients("add", ["claude"], None)
    with pytest.raises(HippoError, match="cannot hold"):
        manage_clients("install", ["claude"], Path("\udcff"))
    (Path.home() / ".claude.json").mkdir()
    with pytest.raises(HippoError, match="cannot use"):
        do("install", "claude")


def test_hippo_memory_under_its_own_name_is_pointed_out():
    path = Path.home() / ".cursor/mcp.json"
    path.parent.mkdir()
    path.write_text('{"mcpServers": {"old": {"command": "npx", "args": ["-y", "hippo-memory", "mcp"]}}}')
    assert (
        "The entry old runs `npx -y hippo-memory mcp`"
        in manage_clients("install", ["cursor"], None).hooks[0].advice
    )


@pytest.mark.parametrize("client", ["claude", "codex", "dsh"])
@pytest.mark.parametrize("text", ["", "\n", "\ufeff\r\n"])
def test_a_settings_file_that_was_blank_comes_back(client, text):
    path = settings(client, text)
    assert (do("install", client).state, do("install", client).changed) == ("installed", False)
    do("uninstall", client)
    assert path.read_bytes() == text.encode()


def test_a_remote_entry_is_not_replaced_if_its_key_would_be_lost():
    text = '{"mcpServers": {"hippo": {"url": "http://a/mcp", "headers": {"Authorization": "mine"}}}}'
    path = settings("cursor", text)
    with pytest.raises(HippoError, match="its headers would be lost"):
        do("install", "cursor")
    assert path.read_text() == text
