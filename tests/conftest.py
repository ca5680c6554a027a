import atexit
import functools
import gc
import os
import shutil
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest

from hippo import agents, times
from tests.embedders import Command
from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, PATH
from tests.sandbox import FORKS, HIPPO, Clone
from tests.snapshots import build_or_copy

GITCONFIG = """\
[user]
name = Test User
email = test@example.com
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
"""


def _has_room(folder):
    """Whether a run's files fit there with plenty to spare, and its git hooks can be run."""
    if not os.access(folder, os.W_OK):
        return False
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize > 2 << 30 and not disk.f_flag & os.ST_NOEXEC


def pytest_configure():
    # In memory, syncing and deleting files cost nothing. Set TMPDIR to test on a disk.
    if sys.platform == "linux" and "TMPDIR" not in os.environ and _has_room("/dev/shm"):
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


def pytest_collection_finish():
    # As the command does. Otherwise the collector keeps walking every module that the tests import.
    gc.freeze()
    gc.set_threshold(100_000)


@functools.cache
def _without_agents(folder):
    """Return a folder of PATH or, if it holds a real agent or model, a folder of links to its other programs."""
    programs = list(Path(folder).glob("*"))
    others = [each for each in programs if each.stem not in (*agents.NAMES, "ollama")]
    if others == programs:
        return folder
    links = tempfile.mkdtemp(prefix="hippo-path-")
    atexit.register(shutil.rmtree, links, ignore_errors=True)
    for program in others:
        Path(links, program.name).symlink_to(program.absolute())
    return links


def _seal(tmp_path, monkeypatch):
    path = os.pathsep.join([str(Path(HIPPO).parent), *map(_without_agents, os.get_exec_path())])
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST", "SYSTEMROOT", "TMPDIR"}:
        monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GITCONFIG)
    settings = {
        "HOME": home,
        "USERPROFILE": home,
        "PATH": path,
        "GIT_CONFIG_NOSYSTEM": 1,
        "GIT_CEILING_DIRECTORIES": tmp_path,
        # git's own would put a dozen sample hooks in every repository.
        "GIT_TEMPLATE_DIR": Path(__file__).with_name("git_template"),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _forks(tmp_path_factory):
    """Set HIPPO_NO_FORK to start every command afresh."""
    if hasattr(os, "fork") and "HIPPO_NO_FORK" not in os.environ:
        with pytest.MonkeyPatch.context() as monkeypatch:
            _seal(tmp_path_factory.mktemp("forks"), monkeypatch)
            FORKS.start()
    yield
    FORKS.stop()


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    """Every test gets an empty home and environment, and git finds no repository above its folder."""
    _seal(tmp_path, monkeypatch)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home" / ".hippo"


@pytest.fixture
def empty(tmp_path):
    return Clone.new(tmp_path / "shop")


def _first_commit(clone):
    clone.commit("Start", {"src/app.py": "".join(f"step_{n} = run({n})\n" for n in range(1, 11))})


def _brain(clone):
    clone.brain.init()
    clone.brain.commit()


@pytest.fixture
def plain(empty):
    """A repository with a commit, and no brain."""
    build_or_copy(empty, _first_commit)
    return empty


@pytest.fixture
def repo(plain):
    build_or_copy(plain, _brain)
    return plain


@pytest.fixture
def travel(monkeypatch):
    """Sets the library's clock that far from now."""

    def by(**distance):
        then = times.now() + timedelta(**distance)
        monkeypatch.setattr(times, "now", lambda: then)

    return by


@pytest.fixture
def fix(plain):
    """The id of a fix in `plain`."""
    plain.commit("Add refunds", {PATH: BROKEN})
    sha = plain.commit(FIX_MESSAGE, {PATH: FIXED})
    plain.commit("Describe the shop", {"README.md": "A shop.\n"})
    return sha


@pytest.fixture
def later(monkeypatch):
    def move(days):
        monkeypatch.setattr(times, "now", lambda: times.datetime.now(times.UTC) + timedelta(days))

    return move


@pytest.fixture
def embedder(tmp_path, home):
    return Command(tmp_path / "embedder", home)
