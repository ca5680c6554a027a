import pytest

from hippo import Brain, HippoError

SETTINGS = ".hippo/hippo.toml"


def test_init_overwrites_nothing_and_is_safe_to_repeat(plain):
    plain.write("docs/notes/index.md", "Mine")
    made = plain.brain.init(notes_dir="docs/notes/", entry_note="docs/notes/index.md")
    assert set(made.created) == {".hippo/.gitignore", ".hippo/.gitattributes", SETTINGS}
    assert plain.brain.context().text == "Mine\n[index]\n"
    before = plain.read(SETTINGS)
    assert plain.brain.init().created == plain.brain.init(notes_dir="docs/notes").created == ()
    assert "hippo config set notes_dir other" in plain.error("init", "--notes-dir", "other")
    assert plain.read(SETTINGS) == before


def test_a_starter_entry_note_says_nothing_to_agents(plain):
    assert ".hippo/notes/start.md" in plain.brain.init(entry_note="start").created
    assert plain.brain.context().text == ""


@pytest.mark.parametrize(
    "folder", ["..", "../x", "/tmp/x", ".git/x", ".", ".hippo", ".hippo/ledger", "link/x"]
)
def test_a_notes_folder_must_be_a_folder_of_its_own_in_the_repository(plain, tmp_path, folder):
    (plain.root / "link").symlink_to(tmp_path)
    with pytest.raises(HippoError):
        plain.brain.init(notes_dir=folder)
    assert plain.status() == ["?? link"]


def test_a_brain_that_links_out_of_the_repository_is_refused(plain, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (plain.root / ".hippo").symlink_to(tmp_path / "elsewhere")
    for command in (["init"], ["remember", "x"], ["recall", "x"]):
        assert "symbolic link" in plain.error(*command)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_brain_cannot_be_the_users_home(plain):
    with pytest.raises(HippoError, match="HIPPO_HOME"):
        Brain.open(plain.root, home=plain.root / ".hippo").init()


def test_config_keeps_comments_and_line_ends(repo):
    repo.write(
        SETTINGS,
        '\ufeff# top\r\nformat = 1\r\nbudget_bytes = 5 # why\r\nsample_tasks = [\r\n  "a", # first\r\n]\r\n',
    )
    for change in (
        ["set", "budget_bytes", "6000"],
        ["add", "sample_tasks", "b"],
        ["set", "passes_off", '["x", "y"]'],
        ["remove", "passes_off", "x"],
    ):
        assert repo.json("config", *change, "--yes")["changed"]
    text = repo.read(SETTINGS)
    assert text.startswith("\ufeff# top\r\nformat = 1\r\nbudget_bytes = 6000 # why\r\n")
    assert "# first" in text
    assert text.count("\n") == text.count("\r\n")
    repo.brain.configure("unset", "budget_bytes")
    shown = {each["key"]: (each["value"], each["source"]) for each in repo.json("config", "show")["settings"]}
    assert [shown[key] for key in ("budget_bytes", "sample_tasks", "passes_off")] == [
        (9000, "default"),
        (["a", "b"], "team"),
        (["y"], "team"),
    ]


def test_config_writes_only_what_is_confirmed_and_valid(repo):
    assert "--yes" in repo.error("config", "set", "budget_bytes", "1")
    assert "did you mean budget_bytes" in repo.error("config", "set", "budget_byte", "1", "--yes")
    for change in [
        ("set", "budget_bytes", "lots"),
        ("set", "notes_dir", "../x"),
        ("set", "format", "2"),
        ("add", "notes_dir", "x"),
        ("remove", "passes_off", "x"),
    ]:
        with pytest.raises(HippoError):
            repo.brain.configure(*change)
    with pytest.raises(HippoError, match="nothing was changed"):
        repo.brain.configure("set", "budget_bytes", 1, confirm=lambda change: False)
    assert repo.status() == []


def test_a_command_can_come_only_from_the_users_own_file(repo, home):
    repo.brain.configure("set", "model_command", '["mine"]')
    assert repo.status() == []
    assert "mine" in (home / "config.toml").read_text()
    repo.write(SETTINGS, 'format = 1\nmodel_command = ["theirs"]\n')
    assert repo.brain.config("model_command").settings[0].value == ("mine",)
    assert "model_command is ignored" in repo.brain.status().warnings[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("format = 2\nnotes_dir = 3", "upgrade hippo"),
        ("format = [", "does not load"),
        ('notes_dir = "../x"', "leaves the repository"),
        ("budget_bytes = true", "whole number"),
    ],
)
def test_bad_settings_stop_every_command(repo, text, reason):
    repo.write(SETTINGS, text)
    brain = repo.brain
    calls = [brain.init, brain.status, brain.learn, brain.notes, brain.context, brain.commit, brain.config]
    for call in [*calls, lambda: brain.recall("x", sources=["history"]), lambda: brain.remember("x")]:
        with pytest.raises(HippoError) as caught:
            call()
        assert reason in caught.value.message + caught.value.hint
    assert repo.status() == [f" M {SETTINGS}"]


def test_config_can_mend_a_bad_value(repo):
    repo.write(SETTINGS, 'budget_bytes = "x"\nmispelt = 1\n')
    repo.brain.configure("set", "budget_bytes", "100")
    repo.brain.configure("unset", "mispelt")
    assert repo.read(SETTINGS) == "budget_bytes = 100\n"
