"""`status` answers from the index alone, and agrees with the notes after any edit."""

from hippo import times
from hippo.index.filters import Filters
from hippo.search.strengths import BulkStrengths


def note(repo, name, text, header=""):
    repo.write(f".hippo/notes/{name}.md", f"---\nid: {name}\n{header}\n---\n{text}\n")


def test_strengths_in_bulk_are_those_of_single_notes(repo):
    old = "created: 2020-03-04"
    headers = [old, old, old, f"{old}\npinned: true", f"{old}\ntags: [error]", "created: 2999-01-01", ""]
    for n, header in enumerate(headers):
        note(repo, f"n{n}", f"word{n}", header)
    for twin in ("g000000001", "g000000002"):
        note(repo, twin, "twin", old)
    repo.commit("Notes")
    repo.brain.recall("word1")
    repo.brain.recall("twin")

    def both(view):
        strengths, notes = BulkStrengths(view, times.now()), view.team.select(Filters())
        facts = sorted(view.team.facts(), key=lambda each: each.path)
        return list(strengths.for_many(view.team, facts)), [strengths.for_note(each).value for each in notes]

    bulk, single = repo.brain._run(both)
    assert bulk == single
    assert len(bulk) == 8 and len(set(bulk)) == 3


def test_conflicts_and_stale_notes_follow_edits(repo):
    def counts():
        status = repo.brain.status()
        return status.open_conflicts, status.stale

    repo.write("a.py", "pass\n")
    note(repo, "one", "Retry uploads 3 times.", "files: [a.py]")
    note(repo, "two", "Retry uploads 5 times.", "files: [a.py]")
    assert counts() == (1, 0)
    note(repo, "two", "Retry downloads 5 times.", "files: [a.py]")
    (repo.root / "a.py").unlink()
    assert counts() == (0, 2)
    note(repo, "two", "Retry uploads 7 times.")
    assert counts() == (1, 1)
    for n in range(20):
        note(repo, f"template{n}", f"Retry uploads {n + 10} times.")
    assert counts() == (0, 1)
