"""However notes and tombstones come and go, the index that followed them equals one that is built afresh."""

import random
from contextlib import closing

from hippo.index import note_files, note_refresh, registry
from hippo.index.database import connect
from hippo.index.filters import Filters
from hippo.index.note_index import NoteIndex
from hippo.ledger.format.tombstones import REPRIEVED
from hippo.notes.format.folder import NoteFolder
from hippo.notes.format.note import Status, text_key
from hippo.progress import ignore_progress

TEXTS = ["Apple", "Mango", "Pear", "Plum", "Fig", "Lime"]


def indexed(root, tombstoned=(), name=None, progress=ignore_progress):
    with closing(connect(name and root / name, registry.note_schema(), in_memory=False)) as db:
        index = NoteIndex(db, NoteFolder(root, "notes", ""))
        NoteIndex(db, index.folder, tombstoned, progress).refresh()
        keys = db.execute("SELECT kind, value, path FROM note_keys LEFT JOIN notes USING (n)")
        words = db.execute("SELECT path, title FROM note_text LEFT JOIN notes ON n = note_text.rowid")
        return index.select(Filters(tuple(Status))), sorted(keys), sorted(words), index.problems()


def write(root, name, text, header=""):
    (root / "notes").mkdir(exist_ok=True)
    (root / f"notes/{name}.md").write_text(f"---\nid: {name}\n{header}\n---\n{text}\n")


def mined(commit):
    return f"commits: [abc{commit}]\nfingerprints: [patch:{commit}]"


def test_a_chain_of_twins_is_one_note_until_a_link_goes(tmp_path):
    write(tmp_path, "g000000001", "Apple")
    write(tmp_path, "b", "Apple", mined(1))
    write(tmp_path, "c", "Mango", mined(1))
    assert [(note.id, note.twins) for note in indexed(tmp_path, name="db")[0]] == [
        ("b", ("c.md", "g000000001.md"))
    ]
    (tmp_path / "notes/b.md").unlink()
    assert [(note.id, note.twins) for note in indexed(tmp_path, name="db")[0]] == [
        ("c", ()),
        ("g000000001", ()),
    ]


def test_following_changes_gives_what_a_first_index_gives(tmp_path, monkeypatch):
    chance, seen = random.Random(9), set()
    headers = ["", "", "status: retired\nsuperseded_by: x", "a: [", *map(mined, range(4))]
    marks = [*map(text_key, TEXTS), "patch:1", *(f"{REPRIEVED}{text_key(text)} x" for text in TEXTS)]
    names = [*range(5), *(f"g00000000{n}" for n in range(5))]
    for _ in range(40):
        for _ in range(3):
            write(tmp_path, chance.choice(names), chance.choice(TEXTS), chance.choice(headers))
        chance.choice(sorted(tmp_path.glob("notes/*"))).unlink()
        tombstoned = chance.sample(marks, 3)
        with monkeypatch.context() as patch:
            patch.setattr(note_refresh, "_BATCH", 2)
            followed = indexed(tmp_path, tombstoned, "db")
        assert followed == indexed(tmp_path, tombstoned)
        seen |= {(note.status, min(len(note.twins), 2)) for note in followed[0]}
    assert len(seen) == 6


def test_a_slow_refresh_does_not_undo_a_later_one(tmp_path, monkeypatch):
    monkeypatch.setattr(note_refresh, "_BATCH", 1)
    for text in TEXTS[:3]:
        write(tmp_path, text, text)

    def meanwhile(label, done, total):
        if (tmp_path / "notes/Pear.md").exists():
            (tmp_path / "notes/Pear.md").unlink()
            write(tmp_path, "Fig", "Fig")
            indexed(tmp_path, name="db")

    assert indexed(tmp_path, name="db", progress=meanwhile) == indexed(tmp_path)


def test_other_processes_give_the_same_index(tmp_path, monkeypatch):
    write(tmp_path, "old", "Apple")
    indexed(tmp_path, name="db")
    for n in range(9):
        write(tmp_path, n, TEXTS[n % len(TEXTS)], "a: [" if n == 4 else "")
    write(tmp_path, "old", "Quince")
    alone = indexed(tmp_path)
    monkeypatch.setattr(note_files, "_MANY", 9)
    monkeypatch.setattr(note_files, "_CHUNK", 2)
    # The changed note is read here, and the new ones elsewhere.
    read, here = NoteFolder.read, []
    monkeypatch.setattr(NoteFolder, "read", lambda folder, name: here.append(name) or read(folder, name))
    assert (indexed(tmp_path, name="db"), here) == (alone, ["old.md"])


def test_notes_get_new_names_when_the_folder_above_theirs_is_chosen(tmp_path):
    (tmp_path / "docs/adr").mkdir(parents=True)
    (tmp_path / "docs/adr/one.md").write_text("Apple\n")
    with closing(connect(None, registry.note_schema(), in_memory=True)) as db:
        for directory, name in (("docs/adr", "one"), ("docs", "adr/one")):
            index = NoteIndex(db, NoteFolder(tmp_path, directory, f"{directory}/")).refreshed()
            assert [note.id for note in index.select(Filters())] == [name]
