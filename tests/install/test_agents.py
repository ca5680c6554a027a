import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from hippo import Brain, HippoError, agents
from tests.sandbox import Clone
from tests.transcripts import stored_bytes

THEIRS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done; hippo hook stop"}]}]},
    "z": 1,
}


def settings(agent, text=None):
    path = agents.get_agent(agent).setup().settings
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return path


def do(action, agent, **options):
    (result,) = Brain.open().hooks(action, agent, **options).hooks
    return result


@pytest.mark.parametrize("agent", agents.NAMES)
def test_install_is_safe_to_repeat_and_uninstall_is_complete(tmp_path, agent):
    before, outside = stored_bytes(Path.home()), Clone(tmp_path)
    steps = ("status", "install", "install", "status", "uninstall", "uninstall")
    results = [outside.json("hooks", step, "--agent", agent)["hooks"][0] for step in steps]
    assert [result["state"] for result in results] == ["absent", *["installed"] * 3, "absent", "absent"]
    assert [result["changed"] for result in results] == [False, True, False, False, True, False]
    assert ("trust" in results[1]["advice"]) == (agent in ("codex", "gemini"))
    assert stored_bytes(Path.home()) == before


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("claude", json.dumps(THEIRS, indent=2) + "\n"),
        ("claude", '\ufeff{\r\n\t"model": "é",\r\n\t"n": 1.10\r\n}\r\n'),
        ("codex", '{"a":{"hooks":[]}}'),
        ("gemini", '{\n  // mine\n  "url": "http://x/*y" /* too */\n}\n'),
        ("gemini", '{\n  "a": 1 // last\n}\n'),
        ("gemini", '{"hooks": {/* why */}}'),
        ("cursor", '{\n  "version": 1,\n  "hooks": {\n    "stop": [{ "command": "./mine.sh" }]\n  }\n}\n'),
        ("dsh", "# mine\n- insert:\n    - id: other\n      config: !!js process.env.X\n"),
        ("dsh", "# none yet\n[]\n"),
        ("dsh", "\ufeff- id: other\r\n  disabled: true\r\n"),
    ],
)
def test_other_settings_keep_their_bytes(agent, text):
    path = settings(agent, text)
    assert do("install", agent).state == "installed"
    assert not do("install", agent).changed
    if "\r\n" in text:
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    do("uninstall", agent)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("agent", "text", "cause"),
    [
        ("claude", '{"a": 1,}', "not valid JSON"),
        ("claude", "[]", "not a JSON object"),
        ("claude", '{"hooks": []}', "not an object"),
        ("codex", '{"hooks": {"Stop": {}}}', "not a list"),
        (
            "gemini",
            '{"hooks": {"AfterAgent": [{/* why */ "hooks": [{"command": "hippo hook stop"}]}]}}',
            "comments",
        ),
        ("dsh", "a: [", "not valid YAML"),
        ("dsh", "a: 1", "not a YAML list"),
        ("dsh", "[{id: other}]", "cannot be added"),
        ("dsh", "- insert:\n  - id: hippo\n", "already has a row"),
        ("opencode", "export const Mine = 1", "in the way"),
    ],
)
def test_invalid_settings_are_never_overwritten(agent, text, cause):
    settings(agent, text)
    before = stored_bytes(Path.home())
    with pytest.raises(HippoError, match=cause):
        do("install", agent)
    assert stored_bytes(Path.home()) == before
    assert len(Brain.open().hooks("status").hooks) == len(agents.NAMES)


def test_an_older_hook_is_replaced_in_its_place_through_a_link(tmp_path, repo):
    old = {"hooks": [{"type": "command", "command": "'/old place/python' -P -m hippo hook session-start"}]}
    mine = {"hooks": [{"type": "command", "command": "true"}]}
    (tmp_path / "dotfile").write_text(json.dumps({"hooks": {"SessionStart": [old, mine]}}))
    settings("claude", "").unlink()
    settings("claude").symlink_to(tmp_path / "dotfile")
    assert do("status", "claude").state == "edited"
    do("install", "claude")
    ours, kept = json.loads((tmp_path / "dotfile").read_text())["hooks"]["SessionStart"]
    repo.brain.remember("Use pnpm", pin=True)
    repo.write("hippo/__main__.py", "raise SystemExit('the project has a hippo of its own')")
    assert (kept, "Use pnpm" in repo.run("sh", "-c", ours["hooks"][0]["command"]).stdout) == (mine, True)


def test_a_users_own_skill_stays_and_a_plugin_is_not_doubled():
    skill = Path.home() / ".codex/skills/hippo/SKILL.md"
    do("install", "codex")
    assert yaml.safe_load(skill.read_text().split("---")[1])["name"] == "hippo"
    skill.write_text("Mine")
    assert "is yours" in do("install", "codex").advice
    do("uninstall", "codex")
    assert skill.read_text() == "Mine"
    settings("claude", '{"enabledPlugins": {"hippo@hippo": true}}')
    assert (do("install", "claude").changed, do("uninstall", "claude").state) == (False, "manual")


@pytest.mark.skipif(not shutil.which("node"), reason="the plugins are JavaScript")
@pytest.mark.parametrize("tools", [True, False])
def test_the_opencode_plugin_gives_the_block_and_tools(repo, tools):
    repo.brain.remember("Refund retries are capped", pin=True)
    do("install", "opencode", tools=tools)
    do("install", "opencode")
    settings("opencode").with_name("package.json").write_text('{"type": "module"}')
    script = f"""
        const {{ Hippo }} = await import({json.dumps(settings("opencode").as_uri())});
        const plugin = await Hippo({{ directory: process.cwd() }}), output = {{ system: [] }};
        await plugin["experimental.chat.system.transform"]({{ sessionID: "s" }}, output);
        const asked = await plugin.tool.hippo_ask?.execute({{ question: "--refund $(exit 1) 'retries'" }});
        console.log(JSON.stringify([output.system[0], Object.keys(plugin.tool), asked ?? ""]));
    """
    block, names, asked = json.loads(repo.run("node", "--input-type=module", "-e", script).stdout)
    assert ("are capped" in block, names, "are capped" in asked) == (
        True,
        ["hippo_ask", "hippo_day"] if tools else [],
        tools,
    )


@pytest.mark.parametrize("agent", ["claude", "opencode"])
def test_status_sees_that_the_interpreter_is_gone(agent):
    do("install", agent)
    path = settings(agent) if agent == "claude" else settings(agent).parent / "hippo/settings.json"
    path.write_text(path.read_text().replace(sys.executable, "/gone/python"))
    found = do("status", agent)
    assert (found.state, found.advice) == ("edited", "/gone/python is gone; install it again.")
    assert do("install", agent).state == "installed"


def test_a_raised_timeout_stays_and_hooks_that_are_off_are_named():
    ours = {"hooks": [{"command": "hippo hook stop --agent gemini", "timeout": 90_000}]}
    path = settings(
        "gemini", json.dumps({"hooksConfig": {"enabled": False}, "hooks": {"AfterAgent": [ours]}})
    )
    assert "no hook runs" in do("install", "gemini").advice
    assert json.loads(path.read_text())["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 90_000


def test_misuse(plain):
    plain.error("hooks", "install", "--agent", "hal", status=2)
    assert "only the OpenCode and dsh" in plain.error("hooks", "install", "--agent", "claude", "--no-tools")


@pytest.mark.parametrize(
    ("name", "command", "ours"),
    [
        ("hippo@zoo", None, False),
        ("hippo@hippo", "feed the hippo", False),
        ("hippo@our-team", "hippo hook session-start --agent claude", True),
    ],
)
def test_a_plugin_is_ours_only_if_it_runs_our_hooks(plain, name, command, ours):
    path = settings("claude", json.dumps({"enabledPlugins": {name: True}}))
    if command:
        hooks = plain.write("../plugin/hooks/hooks.json", json.dumps({"command": command}))
        record = {"version": 2, "plugins": {name: [{"scope": "user", "installPath": str(hooks.parents[1])}]}}
        plain.write(path.parent / "plugins/installed_plugins.json", json.dumps(record))
    assert do("status", "claude").state == ("installed" if ours else "absent")
    assert (do("install", "claude").state, "hippo hook" in path.read_text()) == ("installed", not ours)


def test_hooks_that_are_switched_off_are_not_called_installed():
    settings("claude", '{"disableAllHooks": true}')
    assert (do("install", "claude").state, do("uninstall", "claude").state) == ("manual", "absent")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_hooks_from_before_the_subagent_hook_still_count_as_installed(agent):
    do("install", agent)
    values = json.loads(settings(agent).read_text())
    assert values["hooks"].pop("SubagentStart") == values["hooks"]["SessionStart"]
    settings(agent, json.dumps(values))
    earlier = do("status", agent)
    assert (earlier.state, "Subagents get no notes" in earlier.advice) == ("installed", True)
    again = do("install", agent)
    assert (again.changed, "Subagents" in again.advice) == (True, False)


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "dsh", "gemini", "cursor", "copilot"])
def test_the_dream_skill_comes_and_goes_with_the_hooks_unless_it_is_the_users(agent):
    do("install", agent)
    (skill,) = (path for path in Path.home().rglob("*.md") if "dream" in str(path.relative_to(Path.home())))
    assert yaml.safe_load(skill.read_text().split("---")[1])["name"] == "hippo-dream"
    do("uninstall", agent)
    assert not skill.parent.exists()
    do("install", agent)
    skill.unlink()
    assert do("status", agent).state == "installed"
    skill.write_text("Mine")
    assert "is yours" in do("install", agent).advice
    do("uninstall", agent)
    assert skill.read_text() == "Mine"
