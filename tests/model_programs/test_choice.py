"""The `model` setting, with shell scripts that stand in for the programs."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from hippo import config
from hippo.dream.clerk.backend import choose_backend
from hippo.errors import HippoError
from hippo.model import ModelError
from hippo.model_programs.choice import choose_model, choose_reviewer, named_model, why_no_model
from tests.executors import Executors

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return Executors(tmp_path / "bin", monkeypatch)


def user(home, **settings):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    return config.user_settings(home)


def plant(name, text):
    path = Path.home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def ask(name, prompt="Go"):
    return named_model(name).ask("ask", "Be brief.", prompt)


def test_no_test_can_find_a_real_program():
    assert not any(map(shutil.which, ("claude", "codex", "gemini", "ollama")))


def test_the_default_is_the_first_that_is_installed(programs, home):
    programs.install("ollama")
    assert why_no_model(user(home)) == "none of claude, codex, gemini is installed"
    for name in ("gemini", "codex", "claude"):
        programs.install(name)
        assert (choose_model(user(home)).name, why_no_model(user(home))) == (name, None)


def test_a_command_outranks_the_setting(home):
    def chosen(**commands):
        settings = user(home, model="gemini", **commands)
        return choose_model(settings).name, choose_reviewer(settings).name, why_no_model(settings)

    assert chosen() == ("gemini", "gemini", None)
    assert chosen(model_command=["mine"]) == ("mine", "mine", None)
    assert chosen(reviewer_command=["judge"]) == ("gemini", "judge", None)
    assert chosen(model_command=[]) == ("", "", "model_command is empty")


@pytest.mark.parametrize("value", ["ollama", "gpt", "claude/", "codex/--yolo", "", ["claude"]])
def test_a_value_that_names_no_model_is_refused(home, value):
    with pytest.raises(HippoError, match=r"model in .* is invalid"):
        user(home, model=value)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "ollama"])
def test_the_named_program_and_model_answer_for_the_clerk_too(programs, home, name):
    programs.install(name, r"printf '<think>\nPerhaps [1].\n</think>\n\n[]'")
    settings = user(home, model=f"{name}/org/small:8b", clerk=True)
    assert choose_model(settings).ask("ask", "Be brief.", "Go") == "[]"
    assert (programs.arguments[0], "org/small:8b" in programs.arguments) == (name, True)
    assert choose_backend(settings).command == choose_model(settings).command


@pytest.mark.parametrize(("name", "mention"), [("codex", "$deploy"), ("ollama/m", "/home/a/scan.PNG")])
def test_a_mention_of_a_file_is_broken_on_the_way_in_and_whole_in_the_reply(programs, name, mention):
    sent = programs.folder / "sent"
    programs.install(name.partition("/")[0], f"cat >{sent}; cat {sent}")
    assert ask(name, f"See {mention}").endswith(f"See {mention}")
    assert mention not in sent.read_text()


@pytest.mark.parametrize(
    "renew", ["echo new >auth.json", f"echo new >next; {shutil.which('mv')} next auth.json"]
)
def test_codex_gets_the_sign_in_without_the_instructions_and_a_renewed_token_is_kept(programs, renew):
    auth = plant(".codex/auth.json", "old\n")
    plant(".codex/AGENTS.md", "Be long.")
    programs.install("codex", f'cd "$CODEX_HOME"; echo *; cat auth.json; {renew}')
    assert (ask("codex"), auth.read_text()) == ("auth.json\nold", "new\n")


def test_codex_keeps_its_home_when_the_keyring_holds_the_sign_in(programs):
    plant(".codex/config.toml", 'cli_auth_credentials_store = "keyring"')
    programs.install("codex", 'echo "${CODEX_HOME:-own}"')
    assert ask("codex") == "own"


@pytest.mark.parametrize(("store", "name"), [("keyring", "AGENTS.md"), ("auto", "AGENTS.override.md")])
def test_codex_is_not_run_where_it_would_send_the_users_instructions(programs, store, name):
    plant(".codex/config.toml", f'cli_auth_credentials_store = "{store}"')
    plant(f".codex/{name}", "Be long.")
    programs.install("codex", "echo ran")
    with pytest.raises(ModelError, match=f"would send .*{name}"):
        ask("codex")


@pytest.mark.parametrize(
    "settings",
    [
        'cli_auth_credentials_store = "auto"',
        'cli_auth_credentials_store = "keyring"\nmodel_provider = "own"\nmodel_providers.own.env_key = "KEY"',
    ],
)
def test_codex_leaves_its_home_when_it_can_sign_in_without_the_keyring(programs, settings):
    plant(".codex/config.toml", settings)
    plant(".codex/auth.json", "{}")
    plant(".codex/AGENTS.md", "Be long.")
    programs.install("codex", 'cd "$CODEX_HOME"; echo *')
    assert ask("codex") == "auth.json"


def test_gemini_gets_only_the_sign_in_from_settings_as_people_save_them(programs):
    auth = {"selectedType": "https://a//b"}
    text = f'\ufeff{{ // mine\r\n"security": {{"auth": {json.dumps(auth)}}}, /* c */ "mcpServers": {{"a": {{}}}}}}'
    path = plant(".gemini/settings.json", text)
    programs.install("gemini", 'cat "$GEMINI_CLI_HOME/.gemini/settings.json"')
    given = json.loads(ask("gemini"))
    assert (given["security"], given["tools"], "mcpServers" in given) == ({"auth": auth}, {"core": []}, False)
    path.write_text("{")
    with pytest.raises(ModelError, match=r"settings\.json does not load"):
        ask("gemini")


def test_a_failure_is_told_without_the_spinner(programs):
    programs.install("ollama", r"printf '\033[?25l⠙ \033[K\033[?25hError: no such model\n' >&2; exit 1")
    with pytest.raises(ModelError, match=r"ollama failed: Error: no such model$"):
        ask("ollama/m")
