"""An older Gemini session, filed under the hash of its folder, belongs to that folder's repository."""

import hashlib
import json
from pathlib import Path

import pytest

from hippo import Brain
from tests.transcripts import Transcript, stored_bytes


def write_session(folder):
    digest = hashlib.sha256(str(folder).encode()).hexdigest()
    path = Path.home() / ".gemini/tmp" / digest / "chats/session-old.json"
    path.parent.mkdir(parents=True)
    edit = {"name": "replace", "args": {"file_path": f"{folder}/kiln.py"}}
    messages = [
        {"id": "1", "type": "user", "content": "Tidy the zqxscheduler"},
        {"id": "2", "type": "gemini", "content": "Tidied.", "toolCalls": [edit]},
    ]
    path.write_text(json.dumps({"sessionId": "old", "projectHash": digest, "messages": messages}))
    return path


def is_found(repo):
    return "turn:old:1" in repo.found("zqxscheduler", sources="sessions")


@pytest.mark.parametrize("place", ["root", "subfolder", "work tree", "elsewhere"])
def test_it_is_found_from_its_own_repository_alone(repo, tmp_path, place):
    repo.git("worktree", "add", str(tmp_path / "linked"))
    folders = {"root": repo.root, "subfolder": repo.root / "src", "work tree": tmp_path / "linked"}
    write_session(folders.get(place, tmp_path / "other"))
    repo.brain.ingest()
    assert is_found(repo) == (place != "elsewhere")


@pytest.mark.parametrize("deleted", [False, True])
def test_one_that_was_indexed_from_outside_is_placed_later(repo, tmp_path, deleted):
    path = write_session(repo.root)
    repo.json("ingest", cwd=tmp_path)
    assert not is_found(repo)
    if deleted:
        path.unlink()
    repo.brain.ingest()
    assert is_found(repo)
    edited = f"{repo.root}/kiln.py" if deleted else "kiln.py"
    assert repo.brain.show_session("old").turns[-1].files == (edited,)


@pytest.mark.parametrize("known_by", ["projects.json", "trustedFolders.json", "another session"])
def test_it_is_placed_from_outside_where_its_folder_is_known(repo, tmp_path, known_by):
    if known_by == "another session":
        Transcript(repo.root).ask("Sweep the floor")
        repo.json("ingest", cwd=tmp_path)
    write_session(repo.root)
    listed = {"projects": {str(repo.root): "shop"}} if known_by == "projects.json" else {str(repo.root): ""}
    (Path.home() / ".gemini" / known_by).write_text(json.dumps(listed))
    repo.json("ingest", cwd=tmp_path)
    assert is_found(repo)


def test_one_in_an_excluded_folder_is_not_stored(tmp_path, home):
    write_session(tmp_path / "secret")
    brain = Brain.open()
    brain.configure("set", "exclude_roots", [str(tmp_path / "secret")])
    assert brain.ingest().files == 1
    assert b"zqxscheduler" not in stored_bytes(home)
