import re
import shlex
import tomllib

import click
import pytest

from hippo.cli.main import hippo
from tests.docs.pages import PAGES, blocks, inline
from tests.sandbox import Clone

# Shas, random ids and dates differ from run to run.
VOLATILE = re.compile(r"\b(?:[0-9a-f]{12}|[0-9a-z]{10}|\d{4}-\d\d-\d\d)\b")
SHELL_SYNTAX = re.compile(r"[|&>$]")


def steady(text):
    return VOLATILE.sub("X", re.sub(r"[ \t]+", " ", text)).strip()


def replay(clone, transcript):
    """Runs each `$` line, and holds its output to the lines below it, where `...` stands for any."""
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        line, _, shown = step.partition("\n")
        if line.startswith("cd "):
            clone = Clone(clone.root / line.removeprefix("cd "))
            continue
        simple = line.startswith("hippo ") and not SHELL_SYNTAX.search(line)
        done = clone.hippo(*shlex.split(line, comments=True)[1:]) if simple else clone.run("sh", "-c", line)
        pattern = ".*".join(re.escape(part.strip()) for part in re.split(r"(?m)^\.\.\.$", steady(shown)))
        assert re.fullmatch(pattern, steady(done.stderr + done.stdout), re.DOTALL), (
            line,
            done.stderr,
            done.stdout,
        )
        assert (done.returncode != 0) == ("error: " in shown), line
    return clone


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_a_transcript_runs_as_shown(page, request, tmp_path):
    transcript = "".join(blocks(page, "console"))
    if page == "docs/quickstart.md":
        clone = Clone(tmp_path)
    else:
        clone = request.getfixturevalue("repo")
        clone.git("config", "user.name", "A. Developer")
    replay(clone, transcript)


def test_the_librarys_example_runs(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.root)
    (example,) = blocks("docs/library.md", "python")
    exec(example, {})
    assert "no-such-note" in capsys.readouterr().out


def descend(words):
    """The command that the words name, and the words after it."""
    ctx = click.Context(hippo)
    command = hippo
    while words and isinstance(command, click.Group) and words[0] in command.list_commands(ctx):
        command, words = command.get_command(ctx, words[0]), words[1:]
    return command, words


def command_lines(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for part in re.split(r"\0(?:&&|\||;|>)\0", "\0".join(lexer)):
            if part.startswith("hippo\0"):
                yield part.split("\0")[1:]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_line_parses_and_every_mention_exists(page):
    for words in command_lines(page):
        command, rest = descend(words)
        assert command is not hippo, words
        command.make_context("hippo", rest)
    for span in inline(page, "code_inline"):
        if re.match("hippo [a-z]+( |$)", span.content):
            command, rest = descend(re.split(r"[\s|\[\]]+", span.content.partition(" -- ")[0])[1:])
            known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            options = {word for word in rest if re.fullmatch("--[a-z-]+", word)} - {"--help"}
            assert command is not hippo and (options <= known or command.name == "hook"), span.content
    for block in blocks(page, "toml"):
        assert tomllib.loads(block)
