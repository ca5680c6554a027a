"""A settings file that was blank before an install is the user's, and outlasts the uninstall."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("~/.claude/settings.json", ["--agent", "claude"]),
        ("~/.cursor/hooks.json", ["--agent", "cursor"]),
        ("~/.dsh/cordis.patch.yml", ["--agent", "dsh"]),
        (".gemini/settings.json", ["--agent", "gemini", "--project"]),
    ],
)
def test_it_is_blank_again_after_the_hooks_are_taken_out(repo, path, options):
    file = repo.root / Path(path).expanduser()
    file.parent.mkdir(exist_ok=True)
    file.touch()
    repo.json("hooks", "install", *options, "--yes")
    assert b"hippo" in file.read_bytes()
    repo.json("hooks", "uninstall", *options, "--yes")
    assert file.read_bytes() == b""
