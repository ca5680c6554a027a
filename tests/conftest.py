import os
from pathlib import Path

import pytest

from tests.sandbox import HIPPO, Clone


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    """Every test gets an empty home and environment, and git finds no repository above its folder."""
    path = os.pathsep.join([str(Path(HIPPO).parent), os.environ["PATH"]])
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST", "SYSTEMROOT", "TMPDIR"}:
        monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        '[user]\nname = Test User\nemail = test@example.com\n[protocol "file"]\nallow = always\n[gc]\nauto = 0\n'
    )
    settings = {
        "HOME": home,
        "USERPROFILE": home,
        "PATH": path,
        "GIT_CONFIG_NOSYSTEM": 1,
        "GIT_CEILING_DIRECTORIES": tmp_path,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home" / ".hippo"


@pytest.fixture
def empty(tmp_path):
    return Clone.new(tmp_path / "shop")


@pytest.fixture
def plain(empty):
    """A repository with a commit, and no brain."""
    empty.commit("Start", {"src/app.py": "".join(f"step_{n} = run({n})\n" for n in range(1, 11))})
    return empty


@pytest.fixture
def repo(plain):
    plain.brain.init()
    plain.brain.commit()
    return plain
