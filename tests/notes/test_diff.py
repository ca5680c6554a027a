"""`hippo diff`, and the message that `hippo commit` makes from it."""

from markdown_it import MarkdownIt

from tests.sandbox import AWS_KEY

EXPECTED = """\
Directives:
- Added no-floats: No floats

Notes:
- Changed "Deploy" (deploy)
  - Was: Use the blue script.
  - Now: Use the red script.
- Renamed "Mail is slow." (mail): was .hippo/notes/post.md
- Added "New" (new)
  - Says: It says more.
- Retired "Old advice." (old)

Tasks:
- Done fix/a: Retry refunds

Settings:
- budget_bytes = 5000
"""


def test_the_work_tree_a_range_and_the_commit_message_agree(repo):
    repo.note("deploy.md", "# Deploy\n\nUse the blue script. Then wait.\n")
    repo.note("old.md", "Old advice.\n")
    repo.note("post.md", "Mail is slow.\n")
    repo.json("task", "add", "fix/a", "--title", "Retry refunds")
    repo.brain.commit()
    assert repo.hippo("diff").stdout == "The brain is unchanged.\n"
    repo.git("switch", "-qc", "work")
    repo.note("deploy.md", "# Deploy\r\n\r\nUse the red script. Then wait.\r\n")
    repo.note("new.md", "# New\n\nIt says more.\n")
    (repo.root / ".hippo/notes/post.md").rename(repo.root / ".hippo/notes/mail.md")
    repo.brain.forget("old")
    repo.json("task", "set", "fix/a", "--status", "done")
    repo.json("directive", "add", "--text", "No floats", "--lifetime", "durable")
    repo.brain.configure("set", "budget_bytes", 5000)
    assert repo.hippo("diff").stdout == EXPECTED
    repo.brain.commit()
    message = repo.git("log", "-1", "--format=%B")
    assert message.startswith("hippo: change the settings, add 1 directive, change 1 note")
    assert "\n- retire note 'Old advice.'\n- finish task 'fix/a'\n" in message
    repo.git("switch", "-q", "main")
    repo.commit("Move on", {".hippo/notes/other.md": "Not on the branch.\n"})
    assert repo.hippo("diff", "main..work").stdout == EXPECTED
    assert "not a range" in repo.error("diff", "main")


def test_a_notes_words_stay_text(repo):
    repo.brain.remember("Fixes #12 [skip ci] @ann")
    repo.brain.commit()
    assert repo.git("log", "-1", "--format=%s") == "hippo: add note 'Fixes no. 12 (skip ci) ann'"
    repo.note("a.md", f"# <img src=x> ![a](https://example.com/a) `b`\n\n::error::x {AWS_KEY}\n")
    markdown = repo.hippo("diff", "--format", "markdown").stdout
    html = MarkdownIt().render(markdown)
    assert "### Notes" in markdown
    assert not any(text in html for text in ("<img", "<a ", "<code", AWS_KEY))


def test_a_long_title_is_cut_in_the_subject_and_whole_in_the_body(repo):
    title = "Prompts must flush stderr before they read, or the question shows up late"
    repo.brain.remember(title)
    repo.brain.commit()
    subject = repo.git("log", "-1", "--format=%s")
    assert subject.startswith("hippo: add note 'Prompts must flush stderr before they read")
    assert len(subject) <= 72
    assert title in " ".join(repo.git("log", "-1", "--format=%b").split())
