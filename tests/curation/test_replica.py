import pytest

from hippo import HippoError
from hippo.curation import replica


def exchange(clone):
    clone.brain._run(lambda indexes: replica.exchange(indexes, "main"))


def test_replicas_that_change_the_same_notes_still_converge_and_never_push_code(repo, tmp_path):
    repo.commit("Notes", {".hippo/notes/a.md": "A\n", ".hippo/notes/b.md": "B\n"})
    forge = repo.clone(tmp_path / "forge.git", "--bare")
    one, two = (forge.clone(tmp_path / name) for name in ("one", "two"))
    one.note("a.md", "One's\n")
    one.note("b.md", "Edited\n")
    two.note("a.md", "Two's\n")
    two.brain.forget("b", delete=True)
    for clone in (one, two, one):
        exchange(clone)
    assert (one.head(), one.status(), two.status()) == (two.head(), [], [])
    assert (one.read(".hippo/notes/a.md"), two.read(".hippo/notes/b.md")) == ("Two's\n", "Edited\n")
    one.commit("Code", {"src/wip.py": "x"})
    with pytest.raises(HippoError, match="nothing is pushed"):
        exchange(one)
    assert forge.head() == two.head()
