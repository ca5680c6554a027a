import json
import sqlite3

import pytest

from hippo import HippoError, header
from tests.sandbox import AWS_KEY, Clone
from tests.transcripts import stored_bytes

ODD = 'Title: "quoted"\n\n---\n\n- naïve café 数据'
MEMORIES = [
    {
        "id": "mem_odd",
        "content": ODD,
        "tags": ["a, b", "x:y"],
        "pinned": True,
        "scope": "cart",
        "created": "2020-01-02T03:04:05.678Z",
    },
    {
        "id": "mem_rated",
        "content": "pytest hangs when redis is down",
        "tags": ["error"],
        "outcome_positive": 3,
        "outcome_negative": 1,
        "last_retrieved": "2021-05-06T00:00:00.000Z",
    },
    {"id": "mem_old", "content": "CI runs on the old runners", "superseded_by": "mem_rated"},
    {
        "id": "mem_private",
        "content": "My marzipan appointment",
        "scope": "slack:private:D1",
        "outcome_positive": 1,
    },
    {"id": "sem_joined", "content": f"[Consolidated from 2 related memories]\n\nThe key is {AWS_KEY}"},
    {"id": "mem_empty", "content": " "},
    {"id": "mem_date", "content": "x", "created": "soon"},
    {"id": "mem_tenant", "content": "y", "tenantId": "acme"},
]
DEFAULTS = {
    "layer": "episodic",
    "created": "2020-01-01T00:00:00.000Z",
    "last_retrieved": "2020-01-01T00:00:00.000Z",
    "scope": None,
}


def as_export(repo):
    return repo.write("../export.json", "\ufeff" + json.dumps([DEFAULTS | memory for memory in MEMORIES]))


def as_mirror(repo):
    for memory in MEMORIES:
        keys = "".join(
            f"{key}: {json.dumps(value)}\n" for key, value in (DEFAULTS | memory).items() if key != "content"
        )
        repo.write(
            f".hippo/episodic/{memory['id']}.md",
            f"---\n{keys}---\n\n{memory['content']}".replace("\n", "\r\n"),
        )
    return repo.root / ".hippo"


@pytest.mark.parametrize("saved", [as_export, as_mirror])
def test_hippo_memory_keeps_its_tags_pins_scopes_dates_and_ratings(repo, saved):
    path = saved(repo)
    assert (len(repo.json("import", str(path), "--dry-run")["imported"]), repo.status()) == (5, [])
    result = repo.brain.import_from(path)
    assert sorted(each.source.split("_")[1].removesuffix(".md") for each in result.skipped) == [
        "date",
        "empty",
        "tenant",
    ]
    odd = repo.brain.show("mem_odd")
    assert (odd.text, odd.tags, odd.pinned, odd.scope, odd.time) == (
        ODD,
        ("a, b", "x:y"),
        True,
        "cart",
        "2020-01-02T03:04:05Z",
    )
    strength = repo.brain.recall("redis", why=True).hits[0].why.strength
    assert (strength.good, strength.bad, strength.half_life_days, strength.last_used) == (
        3,
        1,
        1642.5,
        "2021-05-06T00:00:00Z",
    )
    assert (repo.brain.show("mem_old").status, repo.brain.show("mem_private").personal) == (
        "superseded",
        True,
    )
    assert repo.brain.show("sem_joined").title == "The key is [redacted:aws]"
    repo.brain.commit()
    assert "marzipan" not in repo.git("log", "-p") and "mem_private" not in repo.git("log", "-p")
    assert (
        repo.brain.import_from(path).imported,
        repo.brain.import_from(as_export(repo)).imported,
        repo.status(),
    ) == ((), (), [])


@pytest.mark.parametrize(
    "content",
    [
        '[{"content": "a"}, {"cont',
        '{"a": 1}',
        "[1, 2]",
        "",
        "[" * 100_000,
        '{"hippo_export": 2}',
        '{"hippo_export": 1, "notes": [{"name": "a.md", "text": "x"}], "records": [{"path": ".git/hooks/pre-commit", "text": ""}]}',
        '{"hippo_export": 1, "notes": [{"name": "../../a.md", "text": "x"}], "records": []}',
        '{"hippo_export": 1, "notes": [{"name": "a.md", "text": 5}], "records": []}',
    ],
    ids=range(9),
)
def test_a_malformed_file_imports_nothing(plain, content):
    with pytest.raises(HippoError, match="json cannot be imported"):
        plain.brain.import_from(plain.write("../bad.json", content))
    assert plain.status() == []


def test_instructions_become_one_note_a_rule_and_markdown_stays_whole(repo):
    rules = "# Guide\n\n## Tests\n\n- Use pytest,\n  never nose.\n  - Even here.\n-\u00a0Keep them fast\n\nRun them so:\n\n```sh\nmake test\n```\n\n<!-- hidden -->\n\n## Release\n\nIn order:\n\n1. Tag\n2. Push\n"
    given = {
        "CLAUDE.md": rules,
        "AGENTS.md": rules,
        "CLAUDE.local.md": "My sandbox is on port 9",
        "web/AGENTS.md": "Components are functions.",
        ".cursorrules": "Prefer const\nNo default exports\n",
        ".cursor/rules/api.mdc": "---\ndescription: API rules\nglobs: *.ts\nalwaysApply: true\n---\n- Validate input\n",
        "guides/a.md": "---\ntags: [x]\n---\n# A\n\nSee [b](b.md).\n",
        "guides/b.md": "# B\n",
        "guides/broken.md": "---\ntags: [\n---\nx",
        "node_modules/c.md": "Not ours",
    }
    for name, text in given.items():
        repo.write(f"../project/{name}", text)
    result = repo.brain.import_from(repo.root.parent / "project")
    shown = [repo.brain.show(note.path) for note in result.imported]
    assert {(note.text, note.tags, note.scope, note.pinned, note.personal) for note in shown} == {
        ("Tests: Use pytest,\nnever nose.\n- Even here.", (), None, False, False),
        ("Tests: Keep them fast", (), None, False, False),
        ("Tests: Run them so:\n\n```sh\nmake test\n```", (), None, False, False),
        ("Release: In order:\n\n1. Tag\n2. Push", (), None, False, False),
        ("My sandbox is on port 9", (), None, False, True),
        ("Components are functions.", (), "web", False, False),
        ("Prefer const", (), None, False, False),
        ("No default exports", (), None, False, False),
        ("# API rules\n\n- Validate input", ("api",), None, True, False),
        ("# A\n\nSee [b](b.md).", ("x",), None, False, False),
        ("# B", (), None, False, False),
    }
    assert (len(shown), result.skipped[0].source, repo.brain.status().dangling_links) == (
        11,
        "guides/broken.md",
        (),
    )
    edited = next(note.path for note in shown if note.text == "Tests: Keep them fast")
    repo.write(edited, repo.read(edited) + "Really.\n")
    assert repo.brain.import_from(repo.root.parent / "project").imported == ()


def test_an_export_imports_whole(repo, tmp_path, monkeypatch):
    repo.fix("cart")
    repo.brain.learn()
    repo.brain.import_from(as_export(repo))
    repo.note("twin.md", "\ufeffSame\r\n")
    repo.note("deep/twin.md", "Same\n")
    repo.brain.start_session("aider", "one")
    repo.brain.end_session(handoff="Next: tests")
    assert "marzipan" not in repo.hippo("export").stdout
    repo.json("export", str(tmp_path / "all.json"), "--personal")
    monkeypatch.setenv("HIPPO_TENANT", "fresh")
    other = Clone.new(tmp_path / "other")
    assert other.brain.import_from(tmp_path / "all.json").skipped == ()
    for folder in ("notes", "ledger", "sessions"):
        ours, theirs = (
            {p.relative_to(c.root): p.read_bytes() for p in c.root.glob(f".hippo/{folder}/**/*.*")}
            for c in (repo, other)
        )
        assert ours == theirs != {}
    assert other.brain.recall("marzipan", why=True).hits[0].why.strength.good == 1
    again = other.brain.import_from(tmp_path / "all.json")
    assert (again.imported, again.records) == ((), 0)


def test_init_leaves_hippo_memorys_database_alone(plain):
    plain.write(".hippo/hippo.db", b"SQLite")
    assert "hippo import .hippo" in plain.hippo("init").stderr
    assert "give the folder" in plain.error("import", ".hippo/hippo.db")
    assert b"SQLite" in stored_bytes(plain.root / ".hippo") and "hippo.db" not in str(plain.status())


def test_a_heading_stays_with_its_rule_and_what_is_no_rule_is_named(repo):
    text = "# CLAUDE.md\n\n@docs/x.md\n\n## Staging\n### Do not\n- Use eval\n## Other\n- Be kind\n<!-- hippo:start -->\nRun hippo sleep\n<!-- hippo:end -->\n"
    result = repo.brain.import_from(repo.write("CLAUDE.md", text))
    assert ([note.title for note in result.imported], len(result.skipped)) == (
        ["Staging, Do not: Use eval", "Other: Be kind"],
        2,
    )


def test_what_git_ignores_is_not_imported_and_not_lost_unnoticed(repo):
    repo.commit("Ignore", {".gitignore": "/private/\nbuild/\n*.local.md\n"})
    for name in ("private/diary.md", "CLAUDE.local.md", "../kb/build/how.md"):
        repo.write(name, f"Words of {name}")
    result = repo.brain.import_from(repo.root)
    assert ([note.personal for note in result.imported], result.skipped[0].source) == (
        [True],
        "private/diary.md",
    )
    assert (
        "git ignores .hippo/notes/imported/kb/build/how.md"
        in repo.brain.import_from(repo.root.parent / "kb").warnings[0]
    )
    assert len(repo.brain.import_from(repo.root / "private").imported) == 1


def test_copies_fold_and_what_was_drawn_from_a_private_memory_is_personal(repo):
    memories = [
        {"id": "a", "content": "Lint first", "scope": "api", "tags": ["path:app"], "origin_project": "app"},
        {
            "id": "b",
            "content": "[Consolidated from 2 related memories]\n\nLint first",
            "scope": "ui",
            "origin_project": "x",
        },
        {"id": "c", "content": "Mine", "scope": "personal:me"},
        {"id": "d", "content": "Drawn from mine", "parents": ["c"]},
    ]
    result = repo.brain.import_from(repo.write("../e.json", json.dumps(memories)))
    assert ([note.personal for note in result.imported], "several projects" in result.warnings[0]) == (
        [False, False, True, True],
        True,
    )
    assert [repo.brain.remember("Lint first", scope=scope).created for scope in ("ui", "db")] == [False, True]
    assert [len(repo.found("lint", scope=scope)) for scope in ("api", "ui", "db", None)] == [1, 1, 1, 3]
    assert repo.found("app", sources="notes") == []


def test_export_overwrites_only_an_export(repo):
    assert "not an earlier export" in repo.error("export", "src/app.py")
    assert "no folder" in repo.error("export", "nope/x.json")
    assert repo.json("export", "../all.json") == repo.json("export", "../all.json")
    assert repo.status() == []


MARKED = [
    ({"id": "mem_wrong", "tags": ["invalidated"], "pinned": True}, "retired"),
    ({"id": "mem_decided", "tags": ["decision", "superseded"]}, "superseded"),
    ({"id": "mem_kind", "kind": "superseded"}, "superseded"),
    ({"id": "mem_unused", "confidence": "stale"}, "current"),
    ({"id": "mem_first", "tags": ["invalidated"], "superseded_by": "mem_second"}, "superseded"),
    ({"id": "mem_second", "tags": ["invalidated"], "confidence": "verified"}, "current"),
    ({"id": "mem_fact", "extracted_from": "mem_wrong"}, "retired"),
    ({"id": "sem_copy", "content": "[Consolidated from 2 related memories]\n\nZebra mem_wrong"}, "retired"),
]


@pytest.mark.parametrize("mirror", [False, True])
def test_what_hippo_memory_marks_as_wrong_is_not_current(repo, tmp_path, mirror):
    memories = [DEFAULTS | {"content": f"Zebra {memory['id']}"} | memory for memory, _ in MARKED]
    source = repo.write("../export.json", json.dumps(memories))
    if mirror:
        source = tmp_path / "store"
        for memory in memories:
            keys = [
                f"{k}: {json.dumps(v)}\n" for k, v in memory.items() if k not in ("content", "superseded_by")
            ]
            repo.write(
                source / f"episodic/{memory['id']}.md", f"---\n{''.join(keys)}---\n\n{memory['content']}"
            )
        assert "hippo.db is missing" in repo.brain.import_from(source, dry_run=True).warnings[0]
        database = sqlite3.connect(source / "hippo.db", isolation_level=None)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE memories AS SELECT 'mem_first' AS id, 'mem_second' AS superseded_by")
    before = stored_bytes(source)
    result = repo.brain.import_from(source)
    assert (result.warnings, stored_bytes(source)) == ((), before)
    if mirror:
        database.close()
    written = {note.id: repo.read(note.path) for note in result.imported}
    for memory, status in MARKED:
        assert header.load(header.split(written[memory["id"]])).get("status", "current") == status, memory
    assert sorted(repo.found("zebra")) == ["mem_second", "mem_unused"]


def test_a_pattern_that_excludes_files_is_named_as_skipped(repo):
    repo.write(".cursor/rules/api.mdc", "---\nglobs: src/**, !src/old/**\n---\nValidate input\n")
    result = repo.brain.import_from(repo.root / ".cursor/rules/api.mdc")
    assert repo.brain.show(result.imported[0].path).anchors == ("src/**",)
    assert "!src/old/**" in str(result.skipped)
