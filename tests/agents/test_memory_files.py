import json
import re
from pathlib import Path

import pytest

from hippo.agents import get_agent
from hippo.git.locate import locate


def write(path, text="The kiln cools overnight.\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def claude_folder(home, root):
    return home / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(root)) / "memory"


@pytest.fixture
def linked(repo, tmp_path):
    repo.git("commit", "--allow-empty", "-m", "Begin")
    repo.git("worktree", "add", str(tmp_path / "linked"))
    return locate(tmp_path / "linked")


def test_claudes_memory_is_that_of_the_main_work_tree(repo, linked, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    folder = claude_folder(tmp_path / "claude", repo.root)
    expected = [write(folder / "MEMORY.md"), write(folder / "kiln.md")]
    write(folder / "notes.txt")
    write(claude_folder(tmp_path / "claude", f"{repo.root}-other") / "MEMORY.md")
    assert get_agent("claude").memory_files(linked) == expected


@pytest.mark.parametrize(
    ("setting", "moves"), [("~/kept", True), ("kept", False), ("~", False), ("/", False), (3, False)]
)
def test_only_the_users_own_setting_moves_claudes_memory(repo, setting, moves):
    usual = write(claude_folder(Path.home() / ".claude", repo.root) / "MEMORY.md")
    moved = write(Path.home() / "kept/MEMORY.md")
    write(repo.root / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(moved.parent)}))
    write(Path.home() / ".claude/settings.json", json.dumps({"autoMemoryDirectory": setting}))
    assert get_agent("claude").memory_files(locate(repo.root)) == [moved if moves else usual]


def test_geminis_memory_is_found_for_every_work_tree(repo, linked):
    tmp = Path.home() / ".gemini/tmp"
    write(tmp / "a/.project_root", str(repo.root))
    write(tmp.parent / "projects.json", json.dumps({"projects": {str(linked.root): "b", "/other": "c"}}))
    expected = [write(tmp / "a/memory/MEMORY.md"), write(tmp / "b/memory/GEMINI.md")]
    write(tmp / "a/memory/skills/draft/SKILL.md")
    write(tmp / "c/memory/MEMORY.md")
    assert get_agent("gemini").memory_files(locate(repo.root)) == expected


def test_codexs_memory_of_all_projects_is_not_one_projects(repo):
    write(Path.home() / ".codex/memories/MEMORY.md")
    assert get_agent("codex").memory_files(locate(repo.root)) == []
