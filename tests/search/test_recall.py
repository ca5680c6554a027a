import json

import pytest

from hippo import HippoError
from tests.sandbox import AWS_KEY

NOTES = {
    "camel": "Call parseRetryAfter before the HTTPServer sleeps.",
    "snake": "Set max_pool_size in src/db/pool.py.",
    "package": "Pin @scope/left-pad; don't use c++ here.",
    "french": "Le café déploie à Zürich, Straße 1.",
    "russian": "Ошибка подключения к базе.",
    "chinese": "数据库连接池必须先关闭。",
    "japanese": "キャッシュを削除してください。",
    "korean": "데이터베이스를 다시 시작하세요",
    "hindi": "भुगतान विफल हुआ",
}


def test_words_match_in_every_spelling_and_script(repo):
    for name, text in NOTES.items():
        repo.note(f"{name}.md", text)
    queries = {
        "camel": ["parse_retry_after", "retries", "parseretryafter", "http server"],
        "snake": ["maxPoolSize", "src/db/pool.py", "ＰＯＯＬ"],
        "package": ["@scope/left-pad", "c++", "don't"],
        "french": ["cafe", "CAFÉ", "cafe\u0301", "zurich", "strasse"],
        "russian": ["ошибка", "ОШИБКИ", "подключение"],
        "chinese": ["连接", "连接池", "池"],
        "japanese": ["キャッシュ", "削除"],
        "korean": ["데이터베이스"],
        "hindi": ["भुगतान"],
    }
    for name, spellings in queries.items():
        assert {query: repo.found(query)[:1] for query in spellings} == {query: [name] for query in spellings}


def test_any_text_is_a_query(repo):
    repo.note("a.md", "needle")
    for query in [
        "",
        " ",
        '"',
        "*",
        "a:b",
        "NOT",
        "((",
        "\0",
        "\udcff",
        "'; DROP TABLE notes",
        "😀",
        "x" * 500_000,
    ]:
        assert repo.found(query) == []
        assert repo.found(f"needle {query}") == ["a"]
    assert repo.json("recall", "-needle")["hits"] == repo.json("recall", "--no-verify needle")["hits"] != []


def test_raw_queries(repo):
    repo.note("a.md", "Cookie jar café 连接池")
    repo.note("b.md", "Jar of cookie tests")
    assert repo.found('"cookie jar"', raw=True) == repo.found("cook* NOT test", raw=True) == ["a"]
    assert repo.found("café AND 连接池", raw=True) == ["a"]
    with pytest.raises(HippoError, match="not an FTS5 query"):
        repo.found("foo-bar (", raw=True)


def test_a_lone_note_outranks_commits_that_match_less(repo):
    for n in range(20):
        repo.commit(f"Change gateway part {n}" if n < 3 else f"Other work {n}")
    repo.note("a.md", "The gateway retries refunds.")
    hits = repo.brain.recall("gateway refunds").hits
    assert [hit.kind for hit in hits] == ["note", "commit", "commit", "commit"]
    assert 1 == hits[0].score > hits[1].score > 0


def test_a_lesson_and_its_commit_are_one_hit_even_after_a_rebase(repo):
    repo.git("switch", "-qc", "work")
    sha = repo.fix("ledger")
    (lesson,) = repo.brain.learn().lessons
    assert repo.found("descriptor leak") == [lesson.id]
    assert repo.found("descriptor leak", sources=["history"]) == [f"commit:{sha}"]
    repo.git("rebase", "-q", "--force-rebase", "main", env={"GIT_COMMITTER_NAME": "Other"})
    assert repo.head() != sha
    assert repo.found("descriptor leak") == [lesson.id]


def test_filters(repo):
    old = repo.commit("Tune the cache", {"lib/cache.py": "a"}, GIT_AUTHOR_DATE="2020-01-01T00:00:00Z")
    first = repo.brain.remember("cache one", tags=["Ops", "db"], scope="api", files=["src/app.py"]).id
    second = repo.brain.remember("cache two", tags=["ops"]).id
    assert set(repo.found("cache", tags=["ops"])) == {first, second}
    assert repo.found("cache", tags=["ops", "db"]) == repo.found("cache", scope="API") == [first]
    assert repo.found("cache", file="src") == [first]
    assert repo.found("cache", file="lib/cache.py") == [f"commit:{old}"]
    assert (
        set(repo.found("cache", since="30d"))
        == set(repo.found("cache", sources=["notes"]))
        == {first, second}
    )
    assert len(repo.found("cache", since="2019-12-31")) == 3
    assert len(repo.found("cache", limit=1)) == 1
    assert "YYYY-MM-DD" in repo.error("recall", "cache", "--since", "01/02/2024")


def test_a_long_note_shows_the_passage_that_matched(repo):
    repo.note(
        "a.md",
        "# Long\n" + "Filler words here. " * 500 + "The worker retried forever. " + "More filler. " * 500,
    )
    (hit,) = repo.brain.recall("retry").hits
    assert "The worker retried forever." in hit.text
    assert len(hit.text) <= 700


@pytest.mark.parametrize("budget", [100, 400])
def test_output_stays_within_the_budget(repo, budget):
    for n in range(9):
        repo.note(f"{n}.md", f"# Note {n}\n" + 'needle "word"\n' * 45)
    printed = repo.hippo("recall", "needle", "--budget", str(budget), "--json").stdout
    result = json.loads(printed)
    assert result["hits"]
    assert len(result["hits"]) + result["omitted"] == 9
    assert len(printed) <= budget * 4
    assert len(repo.hippo("recall", "needle", "--budget", str(budget)).stdout) <= budget * 4


def test_secrets_in_messages_and_notes_reach_no_index(repo):
    repo.commit(f"Rotate key {AWS_KEY}\n\nTell ops@example.com")
    repo.note("a.md", f"Rotate {AWS_KEY}")
    result = repo.brain.recall("rotate")
    assert [hit.text for hit in result.hits] == [
        "Rotate [redacted:aws]",
        "Rotate key [redacted:aws]\n\nTell [redacted:email]",
    ]
    assert "credential" in result.warnings[0]
    stored = b"".join(file.read_bytes() for file in (repo.root / ".git/hippo").iterdir()).lower()
    assert AWS_KEY.lower().encode() not in stored
    assert b"ops@example" not in stored


def test_hippos_own_commits_are_not_found(plain):
    plain.brain.init(notes_dir="docs/notes")
    plain.brain.commit()
    plain.brain.remember("Something")
    plain.brain.commit("Quokka")
    plain.commit("Quokka by hand", {".hippo/hippo.toml": 'format = 1\nnotes_dir = "docs/notes"\n'})
    assert plain.found("quokka") == []


def test_a_reverted_commit_is_marked_until_it_is_applied_again(repo):
    fix = repo.fix("cart")
    repo.git("revert", "--no-edit", fix)
    hit = repo.brain.recall(fix[:8]).hits[0]
    assert (hit.commit, hit.reverted_by) == (fix, repo.head())
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.brain.recall(f"commit:{fix}").hits[0].reverted_by is None
