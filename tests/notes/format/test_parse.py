import pytest

from hippo.errors import Malformed
from hippo.notes.format.anchors import Anchor
from hippo.notes.format.parse import parse_note

CLEAN = "---\nid: retry\ntags: [pay, api]\nstatus: planned\npinned: true\ncreated: 2026-01-05\n---\n# Retries\n\nThree times.\n"


def parse(text):
    return parse_note(text, "notes/a/b.md", "a/b.md")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("[pay, api]", "pay, api,"),
        CLEAN.replace("[pay, api]", "\n  - pay\n  - '#api'"),
        CLEAN.replace("status: planned", "Status: Planned"),
        CLEAN.replace(": ", ":\u00a0"),
        CLEAN.replace("true", "Yes"),
        CLEAN.replace("2026-01-05", "2026/1/5"),
        CLEAN.replace("2026-01-05", "2026-01-05 02:00:00+02:00"),
    ],
)
def test_a_note_as_people_save_it_reads_like_the_clean_one(text):
    assert parse(text) == parse(CLEAN)


def test_keys():
    note = parse(CLEAN)
    assert (note.id, note.title, note.text, note.tags) == ("retry", "Retries", "Three times.", ("pay", "api"))
    assert (note.status, note.pinned, note.created) == ("planned", True, "2026-01-05T00:00:00Z")


def test_values_stay_as_typed():
    note = parse(
        "---\nid: 12:30\ntags: [no, 1.10, on]\ncommits: 0123456\ncontent: a\nhandler: b\non: c\n---\nx"
    )
    assert (note.id, note.tags, note.commits) == ("12:30", ("no", "1.10", "on"), ("0123456",))


def test_a_bad_value_costs_only_its_key():
    note = parse(
        "---\ncreated: 2026-13-45\npinned: [a]\ntags: ok\nfiles: [../x, /etc/passwd, .git/config, a.py:3-4]\n---\nx"
    )
    assert (note.created, note.status, note.tags) == (None, "current", ("ok",))
    assert note.files == (Anchor("a.py", (3, 4)),)
    assert len(note.flaws) == 5


def test_an_ambiguous_date_and_a_tag_lost_to_a_comment_are_named():
    assert "YYYY-MM-DD" in parse("---\nreview_after: 01/02/2026\n---\nx").flaws[0]
    assert "comment" in parse("---\ntags: #pay #api\n---\nx").flaws[0]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("first line\nsecond", "first line"),
        ("```sh\n# comment\n```\n\n# Fixes PR #12", "Fixes PR #12"),
        ("<!-- hidden -->\n\n## Section", "Section"),
        ("", "a/b"),
    ],
)
def test_title(text, title):
    assert (parse(text).title, parse(text).id) == (title, "a/b")


@pytest.mark.parametrize("between", ["Some prose here.", "- a\n- list", "Say this: and: that"])
def test_prose_between_two_rules_is_kept(between):
    assert between in parse(f"---\n{between}\n---\nmore").body


def test_links_are_not_taken_from_code():
    note = parse("[[one|alias]] [two](two%20b.md#x) [web](https://example.com/a.md) `[[no]]`\n\n    [[no]]")
    assert note.links == ("[[one]]", "two b.md")


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("---\nid: a\ntags: [a\n---\nx", "invalid YAML on line"),
        ("---\nstatus: retired\n\n# Title", "no closing"),
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other\n", "merge conflict"),
        (f"---\n{BOMB}---\nx", "aliases"),
        ("---\na: " + "[" * 100_000 + "\n---\nx", "nest"),
    ],
    ids=range(5),
)
def test_broken_notes(text, reason):
    with pytest.raises(Malformed, match=reason):
        parse(text)


def test_conflict_markers_in_a_code_block_are_an_example():
    assert parse("# Merging\n```\n<<<<<<< a\n=======\n>>>>>>> b\n```").title == "Merging"


def test_escaped_brackets_and_a_shortcodes_code_are_no_links():
    body = "\\[\\[name\\]\\] | [[real\\|shown]]\n\n{{< code-toggle file=a >}}\n[[menus.main]]\n\n[[b]]\n{{< /code-toggle >}}\n\n[[after]]"
    assert parse(body).links == ("[[real]]", "[[after]]")


def test_a_heading_with_odd_spaces_is_not_repeated_in_the_text():
    note = parse("#\u00a0Retry\u00a0 policy\n\nThree times.")
    assert (note.title, note.text) == ("Retry policy", "Three times.")
