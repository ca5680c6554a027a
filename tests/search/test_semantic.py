import json
import sqlite3
import sys
from contextlib import closing

import pytest

from hippo import HippoError
from hippo.index.corpus import Corpus
from hippo.index.tokens import query_terms
from hippo.search.ranking import Match
from hippo.search.semantic.fusion import Closeness, fuse_scores, row_key
from hippo.store import Access
from tests.sandbox import AWS_KEY, GITHUB_TOKEN
from tests.server.test_tools import serving
from tests.transcripts import Transcript, hook, stored_bytes


def vectors_in(path):
    with closing(sqlite3.connect(path)) as db:
        return [vector for (vector,) in db.execute("SELECT vector FROM vectors")]


def test_fusion_matches_a_case_worked_by_hand():
    corpus, (term,) = Corpus(None, "", "", "", 9), query_terms("word")
    matches = [Match(corpus, 1, 10, {term: 2}), Match(corpus, 2, 8, {term: 2})]
    near = {
        row_key(corpus, row): Closeness(corpus, close, 0) for row, close in {2: 0.5, 3: 0.9, 4: 0.1}.items()
    }

    def scores(query_rarity):
        return [(match.row, round(match.score, 2)) for match in fuse_scores(matches, near, query_rarity)]

    # Words give 0.6 of the best match's score, and meaning 0.4 of the similarity. Row 4 is too far to be found.
    assert scores(2) == [(2, 0.68), (1, 0.6), (3, 0.36)]
    # No row has over a quarter of the query, so words count half.
    assert scores(8) == [(2, 0.44), (3, 0.36), (1, 0.3)]


def test_a_paraphrase_is_found_in_each_source_until_it_is_switched_off(repo, embedder, home):
    repo.note("car.md", "Car tyres")
    sha = repo.commit("Doctor rota", {"rota": "1"})
    personal = repo.brain.remember("Baby names", personal=True).id
    Transcript(repo.root).ask("Sea charts").run("ls", "Cat pictures")
    repo.brain.ingest()
    assert repo.found("automobile") == []
    assert embedder.calls() == []

    before, result = repo.status(), repo.json("embed")
    assert [tuple(each.values()) for each in result["sources"]] == [
        ("notes", 2, 0),
        ("history", 2, 0),
        ("sessions", 1, 0),
    ]
    (hit,) = repo.json("recall", "automobile", "--why")["hits"]
    assert (hit["id"], hit["matched"]) == ("car", [])
    assert hit["why"]["meaning"]["match"] == hit["why"]["match"]
    assert (repo.found("physician"), repo.found("infant")) == ([f"commit:{sha}"], [personal])
    assert repo.found("ocean feline", sources="sessions") == ["turn:one:1"]
    assert repo.found("automobile", tags=["other"]) == []
    with serving(repo.root, home) as call:
        assert [each["id"] for each in call("recall", query="automobile")["hits"]] == ["car"]
    assert repo.status() == before
    assert b"baby" not in stored_bytes(repo.root / ".git/hippo/meaning").lower()

    embedder.calls()
    assert repo.json("recall", "--no-meaning", "automobile")["hits"] == []
    assert (repo.found("automobile", raw=True), repo.found(sha[:9])) == ([], [f"commit:{sha}"])
    assert repo.brain.embed(status=True).on
    assert not repo.brain.embed(off=True).on
    assert (repo.found("automobile"), embedder.calls()) == ([], [])
    assert not (repo.root / ".git/hippo/meaning").exists()
    assert vectors_in(home / "meaning/turns.sqlite") == []
    with pytest.raises(HippoError, match="not switched on"):
        repo.found("automobile", meaning=True)


def test_only_new_text_is_embedded(repo, embedder):
    repo.note("a.md", "Car tyres")
    repo.note("b.md", "Doctor rota")
    repo.commit("Cat pictures", {"cat": "1"})
    repo.brain.embed(sources=["notes", "history"])
    embedder.calls()
    repo.git("commit", "-q", "--amend", "--no-edit", "--date=2001-01-01T00:00Z")
    (repo.root / ".hippo/notes/b.md").rename(repo.root / ".hippo/notes/c.md")
    repo.note("a.md", "Sea charts")
    assert [(each.source, each.waiting) for each in repo.brain.embed(status=True).sources] == [
        ("notes", 2),
        ("history", 1),
    ]
    assert [repo.found(query) for query in ("ocean", "physician", "automobile")] == [["a"], ["c"], []]
    assert embedder.embedded() == ["Sea charts"]
    assert (repo.brain.embed().added, embedder.embedded()) == (0, [])
    assert len(vectors_in(repo.root / ".git/hippo/meaning/notes.sqlite")) == 2
    Transcript(repo.root).ask("Hello")
    repo.brain.ingest()
    with pytest.raises(HippoError, match="nothing that is searched is embedded"):
        repo.found("ocean", sources="sessions", meaning=True)


def test_a_failure_keeps_what_was_done_and_a_recall_embeds_one_batch(repo, embedder):
    for n in range(70):
        repo.note(f"{n:02}.md", f"Fact{n:02}")
    embedder.script(when="Fact30", reply="429 Too Many Requests", status=1)
    with pytest.raises(HippoError, match="embed_command failed: 429 Too Many"):
        repo.brain.embed(sources="notes")
    assert repo.brain.embed(status=True).sources[0].embedded == 32
    embedder.script()
    assert repo.brain.recall("fact00").warnings == (
        "only words can find 6 items not yet embedded; run `hippo embed`",
    )
    assert repo.brain.embed().added == 6


def test_a_long_note_is_shown_from_its_closest_passage(repo, embedder):
    repo.note("long.md", "# Manual\n\n" + "Paint the fence. " * 57 + "\n\n" + "Doctor rota. " * 9)
    repo.brain.embed(sources="notes")
    assert repo.brain.recall("physician").hits[0].text.startswith("…Doctor rota.")


def test_what_is_forgotten_loses_its_vectors(repo, embedder, home):
    note = repo.brain.remember("Baby names", personal=True).id
    Transcript(repo.root).ask("Sea charts")
    Transcript(repo.root, "two").ask("Cat pictures")
    repo.brain.ingest()
    repo.brain.embed()
    held = [
        vector for name in ("personal", "turns") for vector in vectors_in(home / f"meaning/{name}.sqlite")
    ]
    repo.brain.forget(note, delete=True)
    repo.brain.forget_session("one")
    stored = stored_bytes(home / "meaning")
    assert (len(held), sum(vector in stored for vector in held), b"baby" in stored) == (3, 1, False)
    assert repo.found("ocean feline", sources="sessions") == ["turn:two:1"]


def test_no_secret_and_no_other_project_reaches_the_command(repo, embedder, tmp_path):
    repo.note("leak.md", f"Deploy with {AWS_KEY}")
    # The address would be cut in two at the end of a passage.
    repo.note("mail.md", "# Ask\n\n" + "-" * 985 + "(someone@example.com)")
    repo.commit(f"Rotate {GITHUB_TOKEN}", {"x": "1"})
    Transcript(repo.root).ask(f"Use {AWS_KEY}")
    Transcript(tmp_path / "elsewhere", "two").ask("Another client")
    repo.brain.ingest()
    repo.brain.embed()
    repo.found(f"who has {GITHUB_TOKEN}")
    assert "--all-projects" in repo.brain.recall("client", all_projects=True).warnings[-1]
    calls = embedder.calls()
    sent = json.dumps(calls)
    assert not [text for text in (AWS_KEY, GITHUB_TOKEN, "someone", "Deploy", "Another") if text in sent]
    assert all(f"{start} [redacted:" in sent for start in ("Rotate", "Use", "who has"))
    assert not any(call["files"] for call in calls)
    repo.brain.embed(all_projects=True)
    assert embedder.embedded() == ["Another client"]


def test_a_repository_cannot_name_the_command(repo, embedder, home):
    (home / "config.toml").unlink()
    repo.write(".hippo/hippo.toml", f"format = 1\nembed_command = {json.dumps(embedder.line)}\n")
    with pytest.raises(HippoError, match=r"no embedding model yet|needs the extra"):
        repo.brain.embed()
    assert "embed_command" in repo.brain.recall("car").warnings[0]
    assert embedder.calls() == []


def test_hooks_and_context_never_load_it(repo, embedder):
    repo.brain.remember("Refund retries are capped", pin=True)
    repo.brain.embed()
    embedder.calls()
    given = json.dumps({"session_id": "first", "prompt": "refund retries"})
    for event in ("session-start", "prompt"):
        done = repo.run(sys.executable, "-X", "importtime", "-m", "hippo", "hook", event, stdin=given)
        assert "hippo.search.ranking" in done.stderr
        assert not [name for name in ("search.meaning", "numpy", "onnxruntime") if name in done.stderr]
    assert "are capped" in hook(repo, "prompt", prompt="refund retries are capped")
    assert "are capped" in repo.brain.context(task="refund retries").text
    assert embedder.calls() == []


def test_a_changed_model_is_noticed_and_its_vectors_are_made_again(repo, embedder):
    repo.note("car.md", "Car tyres")
    repo.brain.embed(sources="notes")
    embedder.script(salt="new")
    result = repo.brain.recall("tyres")
    assert (result.hits[0].id, "model has changed" in result.warnings[0]) == ("car", True)
    assert (repo.brain.embed().added, repo.found("automobile")) == (1, ["car"])
    embedder.configure([*embedder.line, "other"])
    embedder.calls()
    assert "model has changed" in repo.brain.recall("tyres").warnings[0]
    assert "model has changed" in repo.brain.embed(status=True).warnings[0]
    assert embedder.calls() == []


def test_a_recall_falls_back_on_words_unless_it_insists(repo, embedder, home):
    repo.note("car.md", "Car tyres")
    repo.brain.embed(sources="notes")
    embedder.script(reply=f"Account 7 is overdue, {GITHUB_TOKEN}", status=1)
    result = repo.brain.recall("tyres")
    assert result.hits[0].id == "car"
    assert result.warnings[0].startswith(
        "searched by words alone: embed_command failed: Account 7 is overdue, [red"
    )
    assert "Account 7" in repo.error("recall", "--meaning", "tyres")
    keyholder = type(repo.brain)(repo.root, home, lambda *_: None, Access(private=False))
    assert keyholder.recall("tyres").warnings == ("searched by words alone: meaning is unavailable",)


def test_damaged_files_are_made_again(repo, embedder):
    repo.note("car.md", "Car tyres")
    repo.brain.embed(sources="notes")
    repo.write(".git/hippo/meaning/notes.sqlite", "junk" * 999)
    assert repo.found("automobile") == ["car"]
    for junk in ("[", '{"embedder": 1, "name": 2, "unrelated": "3", "sources": 4}'):
        repo.write(".git/hippo/meaning/on.json", junk)
        assert repo.brain.recall("tyres").warnings[0].endswith("run `hippo embed`")
    repo.brain.embed()
    assert repo.found("automobile") == ["car"]


def test_eval_gives_both_figures_and_embeds_nothing_twice(repo, embedder):
    repo.note("car.md", "Car tyres")
    repo.write("ours.toml", 'query = [{ kind = "paraphrase", text = "automobile", expect = "car" }]')
    repo.brain.embed(sources="notes")
    repo.note("sea.md", "Sea charts")
    embedder.calls()
    assert (repo.brain.eval("ours.toml").meaning, embedder.calls()) == (None, [])
    before = stored_bytes(repo.root / ".git/hippo/meaning")
    printed = " ".join(repo.hippo("eval", "ours.toml", "--meaning").stdout.split())
    assert "paraphrase 1 0.0% 0.0% 0.0% 0.000" in printed
    assert "paraphrase 1 100.0% 100.0% 100.0% 1.000" in printed.partition("Recall with meaning")[2]
    assert embedder.embedded() == ["Sea charts"]
    assert stored_bytes(repo.root / ".git/hippo/meaning") == before
    repo.write("ours.toml", 'task = [{ text = "Drive", expect = [] }]')
    with pytest.raises(HippoError, match=r"has no \[\[query"):
        repo.brain.eval("ours.toml", meaning=True)
