import re

import pytest

from hippo import HippoError
from hippo.notes.format.claims.pairs import MAX_ALIKE
from tests.sandbox import Clone
from tests.transcripts import hook

ALWAYS, NEVER = "Always run database migrations before deploy", "Never run database migrations before deploy"


@pytest.fixture
def pair(repo):
    repo.commit("Notes", {".hippo/notes/always.md": ALWAYS, ".hippo/notes/never.md": NEVER})
    return repo.brain.conflicts().conflicts[0].id


def current(clone):
    return sorted(note.id for note in clone.brain.notes().notes)


def lost_conflicts(clone):
    return sum(
        hit.why.strength.lost_conflicts
        for hit in clone.brain.recall(ALWAYS, limit=50, budget=50_000, why=True).hits
    )


def test_remember_warns_and_recall_shows_both_sides(repo):
    first = repo.brain.remember(ALWAYS).id
    done = repo.hippo("remember", NEVER)
    (conflict,) = repo.json("conflicts")["conflicts"]
    assert f"contradicts {first}" in done.stderr and f"hippo resolve {conflict['id']}" in done.stderr
    (hit,) = repo.brain.recall("always migrations", limit=1).hits
    assert [(side.conflict, side.text) for side in hit.conflicts] == [(conflict["id"], NEVER)]
    assert "Contradicted by" in repo.hippo("recall", "migrations").stdout
    assert (first in conflict["notes"], repo.brain.status().open_conflicts) == (True, 1)


def test_weakening_keeps_the_loser_until_its_text_is_edited(repo, pair):
    assert repo.json("resolve", str(pair), "--keep", "nev", "--reason", "Policy")["loser"] == "always"
    assert (repo.found("migrations"), repo.brain.conflicts().conflicts) == (["never", "always"], ())
    assert repo.brain.conflicts(all=True).conflicts[0].kept == "never"
    repo.note("always.md", f"{ALWAYS}. Ask Ops first.")
    assert ([c.id for c in repo.brain.conflicts().conflicts], repo.brain.status().mean_strength) == (
        [pair],
        1,
    )
    repo.brain.resolve(pair, both=True)
    assert (repo.brain.conflicts().conflicts, repo.brain.status().mean_strength) == ((), 1)


def test_bad_resolutions_write_nothing(repo, pair):
    repo.commit("Other", {".hippo/notes/other.md": "Other"})
    assert "no conflict 5" in repo.error("resolve", "5", "--keep", "never")
    assert "keep always or never" in repo.error("resolve", str(pair), "--keep", "other")
    repo.error("resolve", str(pair), "--both", "--forget", status=2)
    assert repo.status() == []


def test_rejected_text_is_refused_from_every_source_in_every_clone_until_lifted(repo, pair, tmp_path):
    elsewhere = Clone.new(tmp_path / "elsewhere")
    elsewhere.brain.share(elsewhere.brain.remember(NEVER).id)
    repo.brain.resolve(pair, keep="always", reject_loser=True)
    assert NEVER in repo.read(".hippo/notes/never.md")
    repo.git("rm", "-qf", ".hippo/notes/never.md")
    repo.brain.commit()
    other = repo.clone(tmp_path / "other")
    for options in ({}, {"personal": True}, {"title": "Policy"}):
        with pytest.raises(HippoError, match="was rejected, as the note never"):
            other.brain.remember(f"{NEVER.upper()}!", **options)
    result = other.brain.import_from(other.write("CLAUDE.md", f"- {NEVER}\n"))
    assert (result.imported, "was rejected" in result.skipped[0].reason) == ((), True)
    by_hand = other.note("typed.md", NEVER)
    assert other.found("migrations", sources="notes") == ["always"]
    by_hand.unlink()
    other.brain.restore("never")
    assert other.brain.remember(NEVER).created


@pytest.mark.parametrize("how", [{}, {"forget": True}, {"reject_loser": True}])
@pytest.mark.parametrize("theirs", ["always", "never"])
def test_two_clones_rate_and_resolve_at_once_and_then_agree(repo, pair, tmp_path, how, theirs):
    other = repo.clone(tmp_path / "other")
    for clone, keep in [(repo, "always"), (other, theirs)]:
        clone.found("migrations")
        clone.brain.outcome(clone is repo)
        clone.brain.resolve(pair, keep=keep, **how)
        clone.brain.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root))
    other.git("pull", "-q", "--no-rebase")
    views = [
        [
            (hit.id, hit.score, hit.why.strength.good, hit.why.strength.bad)
            for hit in c.brain.recall("migrations", why=True).hits
        ]
        for c in (repo, other)
    ]
    assert views[0] == views[1] and views[0][0] == (theirs, 1, 1, 1)
    assert (current(repo), repo.brain.conflicts().conflicts) == ([theirs] if how else ["always", "never"], ())
    repo.brain.forget(theirs)
    assert theirs not in current(repo)


def test_personal_notes_conflict_among_themselves_and_leave_no_team_record(repo):
    kept = repo.brain.remember(ALWAYS, personal=True).id
    (conflict,) = repo.brain.remember(NEVER, personal=True).conflicts
    repo.brain.resolve(conflict.id, keep=kept, reject_loser=True)
    assert (current(repo), repo.status()) == ([kept], [])
    with pytest.raises(HippoError, match="was rejected"):
        repo.brain.remember(NEVER, personal=True)


def test_restoring_a_retired_loser_opens_the_conflict_again(repo, pair):
    repo.brain.resolve(pair, keep="always", reject_loser=True)
    repo.brain.restore("never")
    assert [conflict.id for conflict in repo.brain.conflicts().conflicts] == [pair]
    repo.brain.resolve(pair, keep="never", forget=True)
    assert current(repo) == ["never"]


def test_a_fresh_clone_marks_a_conflict_wherever_a_note_is_served_until_it_is_settled(repo, tmp_path):
    repo.brain.remember("Retry failed refund webhooks 3 times")
    (conflict,) = repo.brain.remember("Retry failed refund webhooks 5 times").conflicts
    repo.brain.commit()
    other, task = repo.clone(tmp_path / "other"), "retry failed refund webhooks"

    def served(session):
        return [
            hook(other, "prompt", session=session, prompt=task),
            other.hippo("context", "--task", task).stdout,
            other.hippo("recall", task).stdout,
        ]

    assert [text.count(f"(conflict {conflict.id}") for text in served("one")] == [2, 2, 2]
    other.brain.resolve(conflict.id, both=True)
    assert [("5 times" in text, "Contradicted" in text) for text in served("two")] == [(True, False)] * 3


def test_parallel_pages_do_not_conflict(repo):
    for n, name in enumerate(["Evernote", "Bear"]):
        repo.note(f"adr-{n}.md", f"# {n}. Leave {name}\n\n## Context\n\nStory: <https://example.com/{n}>\n")
        repo.note(f"import-{n}.md", f"Move notes from {name} using [[Importer]].\n\n1. Select **{name}**.\n")
        repo.note(f"key-{n}.md", f"# {name} pages\n\nPress `Ctrl+P` and run `Open {name}`.\n")
    assert repo.brain.conflicts().conflicts == ()


def test_rules_of_one_imported_file_conflict_only_with_what_was_written_apart(repo):
    rules = "# Guide\n\n## Tests\n\n- Use pytest for unit tests\n- Use hypothesis for unit tests\n"
    repo.brain.import_from(repo.write("AGENTS.md", f"{rules}- Always run the linter first\n"))
    assert repo.brain.conflicts().conflicts == ()
    assert len(repo.brain.remember("Never run the linter first").conflicts) == 1
    repo.brain.import_from(repo.write("CLAUDE.md", "## Tests\n\n- Use nose for unit tests\n"))
    assert len(repo.brain.conflicts().conflicts) == 3


def test_a_resolution_holds_and_can_be_changed_where_the_rules_see_no_conflict(repo, pair):
    repo.brain.resolve(pair, keep="never")
    # This many notes from one template are no dispute to the rules.
    for n in range(MAX_ALIKE):
        repo.note(f"service-{n}.md", f"# Service {n}\n\n{ALWAYS}")
    assert [(c.id, c.kept) for c in repo.brain.conflicts(all=True).conflicts] == [(pair, "never")]
    assert lost_conflicts(repo) == 1
    repo.brain.resolve(pair, both=True)
    assert lost_conflicts(repo) == 0


def test_remember_shows_the_nearest_notes_and_how_to_supersede_one(repo):
    old = repo.brain.remember("We give up on a webhook delivery after five attempts").id
    quiet = repo.hippo("remember", "Invoices are rounded to whole cents")
    assert (len(quiet.stdout.splitlines()), quiet.stderr) == (1, "")
    said = repo.hippo("remember", "Each webhook delivery is tried up to 12 times").stdout
    assert f"{old}  We give up" in said and "Invoices" not in said
    new = re.search(r"`hippo supersede ID (\w+)`", said)[1]
    repo.brain.supersede(old, new)
    result = repo.json("remember", "A webhook delivery is signed")
    assert ([note["id"] for note in result["nearest"]], result["id"] in result["hint"]) == ([new], True)


def test_a_long_new_note_is_shown_a_short_one_on_its_subject(repo):
    old = repo.brain.remember("Video segments come from Fastly").id
    text = "Viewers fetch video segments through CloudFront, whose edge caches cut startup latency on mobile networks"
    assert [note.id for note in repo.brain.remember(text).nearest] == [old]


def test_remember_shows_three_notes_at_most_and_no_personal_one_for_a_team_note(repo):
    for word in ("signed", "logged", "queued", "batched"):
        repo.brain.remember(f"A webhook delivery is {word}")
    repo.brain.remember("A webhook delivery is slow at night", personal=True)
    nearest = repo.brain.remember("A webhook delivery is slow").nearest
    assert [note.path.startswith(".hippo/") for note in nearest] == [True] * 3


def test_a_conflict_is_marked_however_many_shorter_notes_share_its_words(repo):
    for n in range(4 * MAX_ALIKE):
        repo.note(f"list-{n}.md", f"- deploy before migrations database run {n}")
    repo.note("always.md", f"{ALWAYS}, because the new code reads the new columns at once.")
    repo.note("never.md", f"{NEVER}, because the old code still reads the old columns.")
    (hit,) = repo.brain.recall("new code", sources=["notes"], limit=1).hits
    assert (hit.id, [side.id for side in hit.conflicts]) == ("always", ["never"])
