"""What `review` shows, and the body of the pull request."""

from dataclasses import fields, replace

from markdown_it import MarkdownIt

from hippo.dream.change_details import ShownProposal
from hippo.dream.format.excerpts import pick_excerpts
from hippo.dream.format.proposal import Citation
from hippo.dream.format.word_diff import diff_words
from hippo.dream.review_text import format_pull_request
from hippo.dream.waiting import ChangedNote, ReviewResult
from hippo.dream.waiting_lessons import WaitingLesson


def waiting(after, count=1, reason="It changed.", evidence=()):
    blank = ShownProposal(**dict.fromkeys(field.name for field in fields(ShownProposal)))
    change = replace(blank, id="r1", kind="replace", reason=reason, evidence=evidence)
    notes = (ChangedNote(".hippo/notes/a.md", ("r1",), "Old.", after),) * count
    return ReviewResult("hippo-dream", (change,), (), None, None, (), notes=notes)


def test_frontmatter_shows_only_where_it_is_the_change():
    note = "---\nid: a\nfiles: [a.py]\n---\nWait 30 seconds.\n"
    moved = note.replace("a.py", "b.py")
    assert diff_words(note, moved.replace("30", "60")) == [
        ("", "Wait "),
        ("-", "30"),
        ("+", "60"),
        ("", " seconds. "),
    ]
    doubted = diff_words(note, moved.replace("id: a", "id: a\ndoubtful: [wait]"))
    assert "".join(text for _, text in doubted) == "doubtful: [wait]\nWait 30 seconds."


def test_a_recorded_conflict_reads_as_its_two_sentences():
    entry = (
        "{note: b, here: Try 5 times., there: Give up after 12., here_text: 'text:1', there_text: 'text:2'}"
    )
    pieces = diff_words("Try 5 times.", f"---\ncontradicts: [{entry}]\n---\nTry 5 times.")
    assert pieces[:2] == [
        ("+", "Contradicts b"),
        ("", "\n  This note: Try 5 times.\n  That note: Give up after 12.\n"),
    ]


def test_a_new_lesson_reads_as_its_words():
    keys = "id: a\nkind: fix\ncommits: [abc]\ncommitted: 2026-01-01\nfingerprints: ['patch:1']"
    pieces = diff_words(None, f"---\n{keys}\n---\nClose the pool.")
    assert "".join(text for _, text in pieces).strip() == "Close the pool."


def test_only_the_evidence_that_bears_on_the_change_is_shown():
    noise = "".join(f"+import module_{name}\n" for name in "abcdefgh" * 5)
    commit = (
        f"Committed 2026-01-01\nTune\n\n@@ a.py\n{noise}@@ b.py\n-TIMEOUT = 30\n+TIMEOUT = 60\n RETRIES = 3"
    )
    evidence = [Citation("code:b.py", "RETRIES = 3"), Citation("commit:" + "a" * 40, commit)]
    assert pick_excerpts(evidence, diff_words("The timeout is 30 s.", "The timeout is 60 s.")) == [
        ("commit aaaaaaaaaaaa", "Tune", ["@@ b.py", "- TIMEOUT = 30", "+ TIMEOUT = 60"]),
        ("code:b.py", "", []),
    ]


def test_quoted_text_stays_text():
    text = "New </pre><img src=x>\n\n/merge\n# @team ``` [a](b) \x1b[2J"
    result = waiting(text, reason=text, evidence=(Citation("commit:abc", f"{text}\n{text}"),))
    body = format_pull_request(replace(result, lessons=(WaitingLesson("`l1", "l.md", text, None),)))
    page = MarkdownIt().render(body)
    assert not any(mark in page for mark in ("<img", "<a ", "<h1", "\n/merge", "\x1b"))


def test_the_body_fits_a_forge_and_holds_no_words_of_a_transcript():
    result = waiting("New <é> " * 3000, 200, evidence=(Citation("turn:one:1", "New secret plan"),))
    body = format_pull_request(replace(result, error="secret plan"))
    assert len(body.encode()) < 65_536 and "shows the other 19" in body and "secret" not in body
