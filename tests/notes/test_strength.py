from datetime import UTC, datetime

import pytest

from hippo import HippoError
from hippo.ledger.format import strength, use
from hippo.ledger.format.strength import NoteStats
from hippo.reports import status
from tests.transcripts import stored_bytes


def strengths(clone):
    """Without recalling, which would renew them."""
    return {each.id: each.strength for each in clone.brain.status().fading}


@pytest.mark.parametrize(
    ("standing", "error", "wanted"),
    [
        (NoteStats(), False, 0.5),
        (NoteStats(), True, 0.5**0.5),
        (NoteStats(good=2, bad=1), False, 0.5 ** (1 / 1.5)),
        (NoteStats(bad=1), False, 0.8 * 0.5**1.5),
        (NoteStats(good=99), False, 0.5 ** (1 / 1.5**4)),
        (NoteStats(losses=1), False, 0.125),
    ],
)
def test_after_a_year(standing, error, wanted):
    days = strength.half_life(365, standing, error=error)
    assert strength.compute_strength(
        "2025-01-01", days, standing, datetime(2026, 1, 1, tzinfo=UTC)
    ) == pytest.approx(wanted)


def test_notes_fade_by_the_setting_and_only_rank_lower(repo, later):
    repo.brain.configure("set", "half_life_days", 100)
    for name, keys in {"a": "", "error": "type: error\n", "pinned": "pinned: true\n", "z": ""}.items():
        repo.note(f"{name}.md", f"---\n{keys}---\nThe gateway needs care {name[-1] * 3}")
    repo.commit("Notes")
    later(400)
    assert strengths(repo) == {"a": 0.0625, "z": 0.0625, "error": 0.25}
    assert repo.found("zzz") == ["z"]
    hits = repo.brain.recall("gateway", why=True).hits
    assert [(hit.id, hit.why.weight) for hit in hits] == [
        ("pinned", 1),
        ("z", 1),
        ("error", 0.625),
        ("a", 0.5312),
    ]
    assert (strengths(repo), repo.status()) == ({}, [])


@pytest.mark.parametrize("by", ["commit", "session"])
def test_use_reaches_a_teammate_once_it_is_published(repo, home, tmp_path, by):
    repo.commit("Old", {".hippo/notes/old.md": "---\ncreated: 2020-01-01\n---\nThe gateway retries."})
    private = repo.brain.remember("My gateway trick", personal=True).id
    repo.found("gateway")
    assert list(strengths(repo.clone(tmp_path / "before"))) == ["old"]
    if by == "session":
        repo.brain.start_session("aider", "one")
        repo.brain.end_session()
        repo.commit("Work")
    else:
        repo.brain.commit()
    assert strengths(repo.clone(tmp_path / "after")) == {}
    repo.found("gateway")
    assert repo.brain.commit().commit is None
    assert len(repo.brain.outcome(False).notes) == 2
    assert private.encode() not in stored_bytes(repo.root) and private.encode() in stored_bytes(
        home / "ledger"
    )


def test_outcome_rates_the_last_recall_once(repo):
    first, second, other = (repo.brain.remember(text).id for text in ("Cart one", "Cart two", "Search"))
    assert "no recall to rate" in repo.error("outcome", "--good")
    repo.error("outcome", status=2)
    repo.found("cart")
    repo.json("outcome", "--bad")
    rated = repo.json("outcome", "--good")["notes"]
    assert {(n["id"], n["strength"]["half_life_days"], n["strength"]["bad"]) for n in rated} == {
        (first, 547.5, 0),
        (second, 547.5, 0),
    }
    for worse, better in [(first, second), (second, first)]:
        for _ in range(2 if worse == first else 3):
            repo.brain.outcome(False, [worse])
        assert repo.found("cart") == [better, worse]
    assert "rated 1 good and 3 bad" in repo.hippo("recall", "cart", "--why").stdout
    repo.found("zebra")
    with pytest.raises(HippoError, match="found no note"):
        repo.brain.outcome(True)
    assert repo.brain.outcome(True, [other]).notes[0].strength.good == 1


def test_the_log_of_use_stays_small_and_survives_a_torn_line(tmp_path, monkeypatch):
    monkeypatch.setattr(use, "_COMPACT_BYTES", 1000)
    (tmp_path / "use").write_text('["cut short')
    log = use.UseLog(tmp_path / "use")
    for n in range(100, 300):
        log.add(use.Use(f"o{n}", f"t{n}", f"caller{n % 2}", [f"note{n % 3}"], True))
    assert log.latest() == {"note0": "t297", "note1": "t298", "note2": "t299"}
    assert (log.uses()[-1].occasion, len(log.uses()) < 30) == ("o299", True)


def test_status_dates_a_note_by_its_last_commit_and_finds_the_weakest_in_any_batch(repo, monkeypatch):
    monkeypatch.setattr(status, "_BATCH", 2)
    monkeypatch.setattr(status, "_MAX_FADING", 2)
    for name, year in [("a", 2019), ("e", 2018), ("c", 2020), ("b", 2021), ("d", 2022), ("e", 2023)]:
        date = f"{year}-01-01T00:00:00Z"
        repo.commit("Write", {f".hippo/notes/{name}.md": f"Note {name} of {year}"}, GIT_COMMITTER_DATE=date)
    repo.note("uncommitted.md", "Written today")
    found = repo.brain.status()
    assert ([each.id for each in found.fading], found.weak, found.strong) == (["a", "c"], 5, 1)
