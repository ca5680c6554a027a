import re

import pytest

from hippo import HippoError

START, END = "<!-- hippo:guide -->", "<!-- /hippo:guide -->"


def do(repo, action):
    (result,) = repo.brain.hooks(action, "agents-md").hooks
    return result.state, result.changed


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "\ufeff",
        "# Rules\n",
        "# Rules",
        "# Rules\n\n\n",
        "\ufeff# Règles\r\n\r\n<!-- ours -->\r\n",
        "a\r\nb",
        "a\rb\r",
    ],
)
def test_every_other_byte_is_kept_and_uninstall_restores_the_file(repo, text):
    repo.write("AGENTS.md", text)
    assert [do(repo, "install") for _ in range(2)] == [("installed", True), ("installed", False)]
    written = repo.read("AGENTS.md")
    assert written.startswith(text)
    assert START in written.splitlines()
    if "\r\n" in text:
        assert "\n" not in written.replace("\r\n", "")
    assert [do(repo, "uninstall") for _ in range(2)] == [("absent", True), ("absent", False)]
    assert repo.read("AGENTS.md") == text


def test_the_block_lists_no_notes_and_its_search_works_without_hippo(repo):
    repo.hippo("hooks", "install", "--agents-md")
    block = repo.read("AGENTS.md")
    repo.brain.remember("Refunds must be idempotent")
    repo.brain.commit()
    assert (do(repo, "install"), repo.read("AGENTS.md")) == (("installed", False), block)
    search = re.search(r"`(git grep .*?)`", block)[1].replace("WORD", "refunds")
    assert "idempotent" in repo.read(repo.run("sh", "-c", search).stdout.strip())
    do(repo, "uninstall")
    assert repo.status() == []


def test_what_is_written_around_the_block_stays(repo):
    repo.write("AGENTS.md", "# Rules\n")
    do(repo, "install")
    whole = repo.read("AGENTS.md") + "\n## Tests\n"
    repo.write("AGENTS.md", whole.replace("Team memory", "Old words"))
    assert do(repo, "status") == ("edited", False)
    assert (do(repo, "install"), repo.read("AGENTS.md")) == (("installed", True), whole)
    do(repo, "uninstall")
    assert repo.read("AGENTS.md") == "# Rules\n\n## Tests\n"


def test_a_link_inside_the_repository_is_followed_and_stays(repo):
    repo.write("CLAUDE.md", "# Rules\n")
    (repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    repo.commit("Add rules")
    do(repo, "install")
    assert repo.status() == [" M CLAUDE.md"]
    do(repo, "uninstall")
    assert repo.status() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{START}\nMine\n".encode(), "once"),
        (f"{END}\nMine\n{START}\n".encode(), "once"),
        (f"{START}\n{END}\n{START}\n{END}\n".encode(), "once"),
        ("# Rules\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(repo, content, cause):
    path = repo.write("AGENTS.md", content)
    for action in ("install", "uninstall"):
        with pytest.raises(HippoError, match=cause):
            do(repo, action)
    assert path.read_bytes() == content


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_import_skips_the_block(repo, newline):
    repo.write("AGENTS.md", f"# Rules{newline}{newline}- Never use floats for money.{newline}")
    do(repo, "install")
    assert "hippo:guide" in str(repo.json("import", "AGENTS.md")["skipped"])
    (note,) = (repo.root / ".hippo/notes").rglob("*.md")
    assert "floats" in note.read_text()
    assert "hippo recall" not in note.read_text()
