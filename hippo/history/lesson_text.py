"""Writes a lesson's markdown. Every claim in it is quoted from the commit, or is a fact from git."""

import re
from collections.abc import Sequence
from itertools import groupby

from hippo import times
from hippo.history import prose
from hippo.history.candidates import Study, gives_reason
from hippo.history.format import cues
from hippo.history.format.kinds import CommitKind
from hippo.history.format.titles import parse_title
from hippo.history.prose import Statement
from hippo.history.provenance import Provenance
from hippo.index.commit_index import Commit
from hippo.notes.format.note import text_key
from hippo.redact import redact
from hippo.safe_text import escape_for_terminal, one_line

_ATTEMPT_CHARACTERS = 350


def title_of(commit: Commit) -> str:
    """Return a commit's title on one short line, without its pull request number."""
    return one_line(re.sub(r"(?: *\([#!]\d+\))+$", "", commit.title), 120)


def lesson_title(study: Study) -> str:
    """Return a lesson's title: its commit's, or its changelog entry where that says only "fix bug" or so."""
    if study.changelog and cues.word_count(parse_title(study.commit.title).subject) <= 2:
        return one_line(study.changelog, 120)
    return title_of(study.commit)


def _text(words: str) -> str:
    """Redact and escape an author's text, so that none of it becomes a link, an image or HTML."""
    spans = r"(`+[^`]+`+)"
    pieces = re.split(spans, redact(words).replace("``", "`"))
    pieces[::2] = [re.sub(r"\w*(?:<[A-Za-z/][^<>`]{0,60}>)+", r"`\g<0>`", piece) for piece in pieces[::2]]
    pieces = re.split(spans, "".join(pieces))
    pieces[::2] = [
        re.sub(r"<(?=[A-Za-z/!?])|(?<=\])\(|(?<=\[)\[", r"\\\g<0>", piece) for piece in pieces[::2]
    ]
    return "".join(pieces)


def _fenced(code: str, language: str = "") -> str:
    """Redact code and wrap it in a fence that it cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{redact(code)}\n{fence}"


def _sentence(statement: Statement) -> str:
    """Return a sentence as markdown, after what separates it from the one before."""
    return statement.separator + re.sub(r"^(?:[#>=~+*-]|```)", r"\\\g<0>", _text(statement.text))


def _paragraphs(statements: Sequence[Statement], label: str = "") -> list[str]:
    """Return an author's statements as markdown blocks, the first of which starts with the label."""
    blocks: list[str] = []
    for quoted, run in groupby(statements, lambda statement: statement.quoted):
        if quoted:
            blocks += [_fenced(statement.text) for statement in run]
        else:
            blocks.append("".join(map(_sentence, run)).strip())
    if label and blocks:
        separator = "\n\n" if statements[0].quoted or blocks[0].startswith("- ") else " "
        blocks[0] = f"**{label}:**{separator}{blocks[0]}"
    return blocks


def _explanation(study: Study, origin: Provenance) -> list[str]:
    """Return the blocks that explain the change, in its author's words and order."""
    if study.kind is not CommitKind.REVERT:
        entry = [Statement(study.changelog)] if study.changelog not in lesson_title(study) else []
        return [*_paragraphs(study.statements), *_paragraphs(entry, "From the changelog")]
    attempt = []
    if tried := origin.introduced_by:
        title = title_of(tried).rstrip(".。")
        texts = [each.text for each in prose.split_statements(tried.title, tried.body) if not each.quoted]
        # A description that continues its title already starts with it.
        if not (texts and texts[0].startswith(title)):
            texts.insert(0, f"{title}.")
        attempt = prose.leading_statements([Statement(text) for text in texts], _ATTEMPT_CHARACTERS)
    blocks = _paragraphs(attempt, "What was tried")
    if study.statements:
        explains = gives_reason(prose.join_prose(study.statements))
        return [
            *blocks,
            *_paragraphs(study.statements, "Why it was backed out" if explains else "The revert says"),
        ]
    return blocks


def _places(names: dict[str, list[str]]) -> str:
    """List files, each with its symbols."""
    places = []
    for path, symbols in names.items():
        listed = ", ".join(f"`{symbol.replace('`', '')}`" for symbol in symbols)
        places.append(f"`{path}` ({listed})" if listed else f"`{path}`")
    return _text(one_line(", ".join(places), 600))


def _cite(commit: Commit) -> str:
    return f"{commit.sha[:12]} ({times.iso_from_epoch(commit.authored)[:10]})"


def lesson_body(study: Study, origin: Provenance) -> str:
    """Return a lesson's markdown."""
    blocks = [f"# {_text(lesson_title(study))}", *_explanation(study, origin)]
    if origin.excerpt:
        part = ", in part" if len(study.core) > len(study.quotable) else ""
        blocks += [f"**The {study.kind}{part}:**", _fenced(origin.excerpt, "diff")]
    return escape_for_terminal("\n\n".join([*blocks, lesson_facts(study, origin)]))


def lesson_facts(study: Study, origin: Provenance) -> str:
    """Return the list of facts from git that ends a lesson."""
    commit, cause, later = study.commit, origin.introduced_by, origin.corrected_by
    relation = "Reverts" if study.kind is CommitKind.REVERT else "Introduced by"
    facts = {
        "Code": _places(study.places),
        "Test": _places(origin.tests),
        "References": ", ".join(prose.find_issue_references(f"{commit.body}\n{commit.title}")),
        "Commit": _cite(commit),
        # The last commit to write a line need not be the one that broke it.
        "Replaces lines from" if origin.by_blame else relation: (
            f"{_cite(cause)} {_text(title_of(cause))}" if cause else ""
        ),
        "Blamed for a fault by": f"{_cite(later)} {_text(title_of(later))}" if later else "",
    }
    return escape_for_terminal("\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact))


def lesson_keys(study: Study, origin: Provenance, body: str, *, with_patch: bool = True) -> dict[str, object]:
    """Return the frontmatter that follows from a lesson's commit and from today's code."""
    commit = study.commit
    patches = [study.patch] if with_patch else []
    return {
        "kind": study.kind.value,
        "commits": [commit.sha, *(part.sha for part in study.merged)],
        "introduced_by": origin.introduced_by.sha if origin.introduced_by else None,
        "files": [anchor.stored() for anchor in study.anchors],
        "committed": times.iso_from_epoch(commit.authored),
        "fingerprints": [commit.fingerprint, *patches, text_key(body)],
    }
