"""A team points hippo at the decision records, docs and rules that it already has."""

from pathlib import Path

import pytest

from tests.sandbox import AWS_KEY, Clone
from tests.transcripts import hook

FILLER = "Some words on nothing much, which make this page a long one. " * 12


@pytest.fixture
def docs(plain):
    plain.brain.init(notes_dir="docs")
    return plain


def edit(repo, path, **more):
    given = {"file_path": str(repo.root / path), "old_string": "x"}
    return hook(repo, "tool", hook_event_name="PreToolUse", tool_name="Edit", tool_input=given, **more)


def lint(repo):
    return [finding.message for finding in repo.brain.check().findings]


def decision(status):
    return f"# Keep sessions in MongoDB\n\n## Status\n\n{status}\n\n## Decision\n\nWe will keep them in MongoDB.\n"


@pytest.mark.parametrize("status", ["Deprecated", "Superseded by ADR-7"])
def test_an_ended_decision_is_not_given(docs, status):
    docs.write("docs/0004.md", decision(status))
    assert hook(docs, "prompt", prompt="move the sessions to MongoDB") == ""
    assert docs.found("MongoDB") == []


def test_an_agent_that_proposes_a_rejected_decision_is_told_so(docs):
    docs.write("docs/0004.md", decision("Rejected"))
    told = hook(docs, "prompt", prompt="move the sessions to MongoDB")
    assert 'Rejected decision: "Keep sessions in MongoDB"' in told
    assert "hippo show 0004" in told
    assert "We will keep" not in told
    assert "MongoDB" not in hook(docs, "session-start", session="two")
    assert "rejected" in docs.hippo("recall", "MongoDB").stdout


def test_forget_and_its_undo_work_on_a_record(docs):
    docs.write("docs/0004.md", decision("Rejected"))
    assert docs.json("forget", "--undo", "0004")["status"] == "current"
    assert "We will keep" in hook(docs, "prompt", prompt="move the sessions to MongoDB")


def test_toml_frontmatter_is_read_and_changed_in_place(docs):
    text = '+++\r\ntitle = "Cache warmup" # short\r\ndate = 2024-01-02\r\ntags = ["cache"]\r\n[extra]\r\na = 1.10\r\n+++\r\nWarm it.\r\n'
    docs.write("docs/warm.md", text)
    assert [(note["title"], note["tags"]) for note in docs.json("notes")["notes"]] == [
        ("Cache warmup", ["cache"])
    ]
    docs.commit("Add code", {"warm.py": "a = 1\nb = 2\n"})
    assert docs.json("verify", "warm", "--file", "warm.py:1-2")["anchors"] == ["warm.py:1-2"]
    docs.json("forget", "warm")
    assert docs.read("docs/warm.md").startswith('+++\r\nstatus = "retired"\r\nfiles = [{')
    assert docs.read("docs/warm.md").endswith(text.removeprefix("+++\r\n"))


def test_bad_toml_is_named_with_its_line(docs):
    docs.write("docs/warm.md", '+++\ntitle = "Cache"\ntags = [cache]\n+++\nWarm it.\n')
    assert "invalid TOML" in lint(docs)[0]
    assert "line 3" in lint(docs)[0]


def test_remember_takes_toml_frontmatter(repo):
    repo.brain.remember('+++\ntags = ["cache"] # why\n+++\nWarm the cache before a sale.\n')
    (note,) = repo.json("notes")["notes"]
    assert (note["title"], note["tags"]) == ("Warm the cache before a sale.", ["cache"])
    assert "# why" in repo.read(note["path"])


def test_aliases_attachments_and_plain_pages_draw_no_warning(docs):
    docs.write("docs/ops/traffic.md", "---\naliases: [Failover]\nauthor: [Ann, Bo]\n---\nSwap slowly.\n")
    docs.write("docs/files/plan.png", "x")
    docs.write("docs/template.md", "See [the old one](yyyy-xxx.md).\n")
    docs.write(
        "docs/door.md",
        "See [[plan.png|the plan]], [[failover]], [[ops/traffic]], [it](/ops/traffic.md), [it](@/ops/traffic.md), [[${name}]], rows[[1]].\n",
    )
    assert docs.found("failover")[0] == "ops/traffic"
    assert lint(docs) == []
    docs.write("docs/gone.md", "See [[lost.png]] and [this](traffic.md).\n")
    assert len(lint(docs)) == 2
    (docs.root / "docs/.obsidian").mkdir()
    assert len(lint(docs)) == 1


def test_what_git_ignores_is_no_note_unless_the_whole_folder_is(docs):
    for name in ("deploy.md", "scratch.md", "site/node_modules/padder/README.md"):
        docs.write(f"docs/{name}", f"Gravel in {name}\n")
    docs.write(".gitignore", "node_modules/\nscratch.md\n*secret*\n")
    own = docs.brain.remember("Gravel is the secret name of the build").id
    assert sorted(docs.found("gravel")) == sorted(["deploy", own])
    docs.write(".gitignore", "docs/\n")
    assert len(docs.found("gravel")) == 4


@pytest.mark.parametrize(
    ("rule", "is_committed"), [("*secret*", True), ("*secret*.md", False), ("/.hippo/notes/*secret*", False)]
)
def test_a_rule_for_code_keeps_no_note_from_the_team(repo, rule, is_committed):
    repo.commit("Ignore more", {".gitignore": f"{rule}\n"})
    repo.write(".hippo/notes/my-secret.md", "Mine alone\n")
    repo.write(".hippo/notes/secret-management.md", "Its last word looks like a random id\n")
    path = repo.brain.remember("Rotate the secret monthly").path
    assert (path in repo.brain.status().uncommitted) is is_committed
    repo.brain.commit()
    assert repo.git("ls-files", ".hippo/notes/*secret*").split() == ([path] if is_committed else [])
    assert repo.brain.status().uncommitted == ()


@pytest.mark.parametrize("pattern", ["drafts/", "api/drafts", "docs/api/drafts/**", "*.wip.md"])
def test_notes_exclude(docs, pattern):
    docs.commit("Add pages", {"docs/a.md": "Gravel\n", "docs/api/drafts/b.wip.md": "Gravel too\n"})
    docs.brain.configure("add", "notes_exclude", pattern)
    docs.brain.commit()
    assert docs.found("gravel") == docs.found("gravel", at="HEAD") == ["a"]
    docs.write("docs/api/drafts/b.wip.md", "---\n: [\n---\n[[nowhere]]\n")
    assert lint(docs) == []
    docs.brain.commit()
    assert docs.status() == [" M docs/api/drafts/b.wip.md"]


def test_a_long_page_is_served_by_its_matching_section(docs):
    topics = {"Backups": "Snapshots rotate weekly.", "Mail": "Bounces pause the newsletter.", "Billing": ""}
    sections = "".join(f"## {name}\n\n{FILLER}\n\n{fact}\n\n" for name, fact in topics.items())
    docs.write("docs/ops.md", f"# Operations\n\n{FILLER}\n\n{sections}")
    told = hook(docs, "prompt", prompt="why do bounces pause the newsletter mail?")
    assert "## Operations\n### Mail\n" in told
    assert "Snapshots" not in told
    assert "hippo show ops" in told
    assert hook(docs, "prompt", prompt="why do bounces pause the newsletter mail?") == ""
    assert "rotate weekly" in hook(docs, "prompt", prompt="do the backups rotate snapshots weekly?")
    assert docs.brain.recall("bounces newsletter").hits[0].text.startswith("Mail: ")


def test_a_records_decision_comes_with_the_option_that_matched(docs):
    options = f"## Options\n\n### Kafka\n\nKafka partitions the invoices. {FILLER}\n\n### Cron\n\n{FILLER}"
    docs.write("docs/7.md", f"# Queues\n\n{FILLER}\n\n## Decision Outcome\n\nWe chose cron.\n\n{options}\n")
    told = docs.brain.context(task="kafka partitions for invoices").text
    assert told.index("We chose cron") < told.index("Kafka partitions")


def test_a_glob_anchor_comes_with_a_matching_edit_and_is_never_stale(repo):
    repo.commit("Add code", {"src/api/a.tsx": "x\n", "src/api/v2/b.ts": "x\n"})
    note = repo.json("remember", "Handlers return a Parcel", "--file", "api/*.{ts,tsx}", cwd="src")["id"]
    repo.note("future.md", "---\nfiles: web/*.{js,css}, lib/**\n---\nNothing is there yet.\n")
    assert edit(repo, "src/api/v2/b.ts") == ""
    assert "Parcel" in edit(repo, "src/api/a.tsx")
    assert "Nothing is there" in edit(repo, "web/new.css")
    assert [hit.id for hit in repo.brain.recall("parcel", file="src/api/a.tsx").hits] == [note]
    assert note in repo.hippo("why", "src/api/a.tsx").stdout
    assert (lint(repo), repo.json("notes", "--stale")["notes"]) == ([], [])
    assert "matches no file" in repo.error("remember", "Typo", "--file", "scr/*.ts")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (".cursor/rules/a.mdc", "description: Handlers\nglobs: src/api/*.{ts,tsx}\nalwaysApply: false"),
        (".cursor/rules/a.mdc", 'globs: ["*.css", "src/api/*.ts"]'),
        (".cursor/rules/deep/a.mdc", "globs:\n  - *.css\n  - src/api/*.ts # handlers"),
        ("src/.cursor/rules/a.mdc", "globs: api/*.ts"),
        (".claude/rules/a.md", 'paths:\n  - "src/api/**/*.ts"'),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.css, src/api/**'"),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: a.ts"),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'src/api/*'"),
    ],
)
def test_an_imported_rule_keeps_its_paths(repo, name, header):
    repo.write(name, f"---\n{header}\n---\nHandlers return a Parcel.\n")
    assert len(repo.json("import", ".")["imported"]) == 1
    assert edit(repo, "api/b.ts", agent="gemini") == ""
    assert "Parcel" in edit(repo, "src/api/a.ts", agent="gemini")


def test_only_instructions_come_from_agents_folders(repo):
    wanted = [
        ".claude/CLAUDE.md",
        ".claude/rules/a.md",
        ".clinerules/b.md",
        ".junie/guidelines.md",
        ".windsurfrules",
    ]
    others = [".claude/commands/c.md", ".claude/worktrees/w/CLAUDE.md", ".github/ISSUE_TEMPLATE/bug.md"]
    for number, name in enumerate([*wanted, *others]):
        repo.write(name, f"- Rule number {number}\n")
    sources = [note["source"] for note in repo.json("import", ".", "--dry-run")["imported"]]
    assert sorted(sources) == [f"{name}:1" for name in wanted]
    assert len(repo.json("import", ".claude")["imported"]) == 2


def test_a_bare_tag_or_heading_is_no_note(repo):
    text = (
        "<rules>\n- Use tabs\n- Sort imports\n</rules>\n\n![logo](a.png)\n\n- [Style](#style)\n\n"
        "**Never**\n\n- Push to main\n\nKeep it short.\n\n```html\n<br>\n```\n\nExamples:\n\n## Empty\n\n**Notes**\n"
    )
    repo.write("AGENTS.md", text)
    notes = repo.json("import", "AGENTS.md")["imported"]
    assert [note["title"] for note in notes] == [
        "Use tabs",
        "Sort imports",
        "Never: Push to main",
        "Keep it short.",
    ]
    assert "<br>" in repo.read(notes[-1]["path"])


def test_a_rule_that_the_agent_loads_is_not_given_again(repo):
    def told(agent, session):
        start = hook(repo, "session-start", agent=agent, session=session)
        prompt = hook(
            repo, "prompt", agent=agent, session=session, prompt="store the invoice amounts as floats"
        )
        return "cents" in start, "cents" in prompt

    repo.write("AGENTS.md", "## Money\n\n- Store invoice amounts in cents,\n  never as floats\n")
    repo.json("import", "AGENTS.md")
    assert (told("codex", "a"), told("claude", "b")) == ((False, False), (True, True))
    repo.write("CLAUDE.md", "@AGENTS.md\n")
    assert told("claude", "c") == (False, False)
    repo.write("AGENTS.md", "See hippo.\n")
    assert told("codex", "d") == (True, True)


def test_agents_memories_become_personal_notes(repo, tmp_path):
    folder = (
        Path.home()
        / ".claude/projects"
        / "".join(c if c.isalnum() else "-" for c in str(repo.root))
        / "memory"
    )
    assert "keeps a memory" in repo.json("import", "--agents")["warnings"][0]
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text(
        "- [Kiln](kiln.md) — how to fire\n- Glaze dries overnight in the shed\n"
    )
    (folder / "kiln.md").write_text(
        "---\nname: kiln\ndescription: Firing: slowly\n---\nHeat the kiln <private>for Zebulon</private> by steps.\n"
    )
    notes = repo.json("import", "--agents")["imported"]
    assert {note["title"] for note in notes} == {"Glaze dries overnight in the shed", "Firing: slowly"}
    assert all(note["personal"] for note in notes)
    assert (repo.status(), repo.json("import", "--agents")["imported"]) == ([], [])
    prompt = "does the glaze dry overnight in the shed?"
    assert hook(repo, "prompt", prompt=prompt) == ""
    assert "Glaze" in hook(repo, "prompt", agent="codex", prompt=prompt)
    assert repo.found("Zebulon") == []
    other = Clone.new(tmp_path / "other")
    other.brain.init()
    assert hook(other, "prompt", agent="codex", prompt=prompt) == ""
    assert repo.hippo("import", ".", "--agents").returncode == repo.hippo("import").returncode == 2


def test_start_says_how_to_bring_documents_in(plain):
    files = {
        "doc/adr/0001-mongo.md": decision("Accepted"),
        "AGENTS.md": "- Use tabs\n",
        ".cursor/rules/a.mdc": "Sort\n",
    }
    plain.commit("Add documents", {**files, "tests/fixtures/CLAUDE.md": "- No\n"})
    commands = [
        line.split() for line in plain.hippo("start", "--yes").stdout.splitlines() if "hippo import" in line
    ]
    assert [words[2] for words in commands] == [".cursor", "AGENTS.md", "doc/adr"]
    assert all(plain.json("import", words[2])["imported"] for words in commands)
    assert plain.json("start", "--yes")["documents"] == []


@pytest.mark.parametrize(
    ("first", "second", "found"), [("Accepted", "Deprecated", []), ("Rejected", "Accepted", ["current"])]
)
def test_a_second_import_follows_a_decisions_status(repo, first, second, found):
    repo.write("adr/0001.md", decision(first))
    repo.json("import", "adr")
    repo.write("adr/0001.md", decision(second))
    assert repo.json("import", "adr", "--dry-run")["updated"] == repo.json("import", "adr")["updated"] != []
    assert [hit.status for hit in repo.brain.recall("MongoDB").hits] == found
    assert repo.json("import", "adr")["updated"] == []


def test_a_rule_that_was_rewritten_is_marked_and_then_retired(repo):
    repo.write("AGENTS.md", "## Tests\n\n- Never mock the ledger clock\n\n## Style\n\n- Use tabs\n")
    repo.json("import", "AGENTS.md")
    repo.write("AGENTS.md", "## Tests\n\n- Fakes are fine\n")
    assert "AGENTS.md, which no longer says this" in repo.brain.context(task="mock the ledger clock").text
    repo.json("import", "AGENTS.md")
    assert sorted(note.title for note in repo.brain.notes().notes) == [
        "Style: Use tabs",
        "Tests: Fakes are fine",
    ]


def test_rules_with_the_same_words_keep_all_their_paths_and_follow_them(repo):
    def paths():
        repo.json("import", ".cursor")
        return [note.files for note in repo.brain.notes().notes]

    for name in ("api", "web"):
        repo.write(f".cursor/rules/{name}.mdc", f"---\nglobs: {name}/**\n---\nUse strict mode.\n")
    assert paths() == [("api/**", "web/**")]
    repo.write(".cursor/rules/api.mdc", "---\nglobs: server/**\n---\nUse strict mode.\n")
    assert paths() == paths() == [("server/**", "web/**")]


def test_an_import_keeps_links_and_a_vaults_pictures_hold_no_credential(repo):
    repo.write("docs/style.md", "Tabs.\n")
    repo.write(".github/copilot-instructions.md", "- Read [the style](../docs/style.md)\n")
    repo.write("adr/0001.md", "See [the style](../docs/style.md).\n")
    repo.note("plan.png", f"\x89PNG\0\n{AWS_KEY}\n")
    assert all(repo.json("import", path)["imported"] for path in (".github", "adr"))
    assert lint(repo) == []


def test_a_vaults_page_is_titled_by_its_name(docs):
    docs.write("docs/Refund policy.md", "We pay back within a week.\n")
    assert [note.title for note in docs.brain.notes().notes] == ["Refund policy"]


def test_remember_writes_no_note_that_is_hidden_or_private(repo):
    repo.brain.configure("add", "notes_exclude", "secret*")
    note = repo.brain.remember("Secret rotation is monthly")
    assert repo.found("rotation") == [note.id]
    assert "--personal" in repo.error("remember", "The canary is wren <private>ask Quixote</private>")
