import importlib
import sys
from contextlib import closing

import pytest

from hippo.index import database, registry
from hippo.index.note_index import NoteIndex
from hippo.index.workspace import Workspace
from hippo.ledger.format.events import Event
from hippo.notes.format.note import Note
from hippo.sessions.format.record import Record
from hippo.store import Access, Store
from tests.transcripts import Transcript


def test_each_file_has_its_own_path_and_only_transcripts_must_be_kept(repo, home):
    store = Store(repo.root, home)
    assert len({file.path(store) for file in registry.ALL}) == len(registry.ALL)
    assert [file for file in registry.ALL if not file.disposable] == [registry.TRANSCRIPTS]


def test_every_file_that_commands_make_is_listed(repo, home):
    repo.brain.remember("Pears ripen off the tree.")
    repo.brain.remember("Plums ripen on the tree.", personal=True)
    Transcript(repo.root).ask("wombat")
    repo.brain.ingest()
    repo.brain.recall("ripen")
    store = Store(repo.root, home)
    made = {*store.repo.git_dir.rglob("*.sqlite"), *store.home.rglob("*.sqlite")}
    assert len(made) >= 4
    assert made <= {file.path(store) for file in registry.ALL}


def test_a_digest_follows_the_source_of_a_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "some_rules").mkdir()
    (tmp_path / "some_rules/__init__.py").touch()
    package, digests = importlib.import_module("some_rules"), []
    for source in ("LIMIT = 1", "LIMIT = 2", "LIMIT = 1"):
        (tmp_path / "some_rules/limits.py").write_text(source)
        digests.append(database.source_digest.__wrapped__(package))
    assert digests[0] == digests[2] != digests[1]


@pytest.mark.parametrize(
    ("file", "stored"),
    [
        (registry.RECORDS, Note),
        (registry.RECORDS, Event),
        (registry.RECORDS, Record),
    ],
)
def test_a_schema_has_the_digest_of_the_package_that_defines_its_rows(file, stored):
    package = sys.modules[stored.__module__.rpartition(".")[0]]
    assert database.source_digest(package) in file.schema()


def test_a_refresh_that_is_past_its_deadline_leaves_the_work_for_the_next(repo, home):
    repo.note("a.md", "apple")
    folder = Workspace(repo.root, home).run(lambda view: view.team.folder)
    with closing(database.connect(None, registry.note_schema(), in_memory=True)) as db:
        index = NoteIndex(db, folder)
        assert (index.refresh(deadline=0), index.counts()) == (False, [])
        assert (index.refresh(), index.counts()) == (True, [("current", 0, 0, 1)])


def test_requests_to_one_workspace_each_have_their_own_access(repo, home):
    repo.brain.remember("Plums ripen on the tree.", personal=True)
    workspace = Workspace(repo.root, home)
    assert workspace.run(lambda view: view.personal is not None)
    assert workspace.run(lambda view: view.personal is None, Access(private=False))
