import pytest

from hippo.git import diffs, log, runner
from hippo.git.cat_file import sharing_process
from hippo.git.locate import locate
from hippo.git.message import parse_message
from hippo.git.objects import read_blobs

ODD = 'dir é/a "b" b/c.py'


def test_awkward_names_and_user_settings_change_nothing(empty):
    for key, value in {
        "diff.noprefix": "true",
        "color.ui": "always",
        "log.showSignature": "true",
        "diff.external": "false",
        "diff.renames": "false",
        "log.showRoot": "false",
        "format.pretty": "oneline",
    }.items():
        empty.git("config", key, value)
    body = "".join(f"line {n}\n" for n in range(20))
    first = empty.commit("one", {ODD: body, "bin": b"\0\1"})
    empty.git("mv", ODD, "new name.py")
    second = empty.commit("two\n\ncommit abc", {"new name.py": body + "-- x\r\n"})
    third = empty.commit("nothing")
    empty.git("config", "diff.orderFile", "missing")
    repo = locate(empty.root)

    entries = list(log.read_log(repo, [first, second, third]))
    assert [entry.changes for entry in entries] == [
        (("A", "bin", None), ("A", ODD, None)),
        (("R", "new name.py", ODD),),
        (),
    ]
    assert list(log.read_history(repo, third)) == entries[::-1]
    read = dict(diffs.commit_diffs(repo, [first, second, third]))
    assert [(diff.path, diff.unread) for diff in read[first]] == [("bin", True), (ODD, False)]
    assert [(diff.old_path, diff.new_path, diff.added) for diff in read[second]] == [
        (ODD, "new name.py", ["-- x"])
    ]
    assert read[third] == []


def test_a_replacement_is_never_taken_for_head(plain):
    one, two = plain.commit("One"), plain.commit("Two")
    assert not locate(plain.root).has_replacements
    plain.git("replace", "--graft", one)
    plain.git("pack-refs", "--all")
    repo = locate(plain.root)
    assert (repo.head, repo.has_replacements) == (two, True)
    plain.git("checkout", "-q", "--orphan", "unborn")
    assert locate(plain.root).head is None


def test_a_hooks_variables_do_not_lead_to_another_repository(plain, tmp_path, monkeypatch):
    other = plain.clone(tmp_path / "other")
    sha = other.commit("Only in the zebra clone")
    monkeypatch.setenv("GIT_DIR", str(plain.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(plain.root / ".git" / "index"))
    assert other.found("zebra") == [f"commit:{sha}"]
    assert locate(other.root).index_file == other.root / ".git" / "index"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Merge pull request #1 from a/b\n\nFix it\n\nWhy.", ("Fix it (#1)", "Why.")),
        ("Merge branch 'a' into 'main'\n\nFix it\n\nSigned-off-by: A <a@example.com>", ("Fix it", "")),
        ("Merge branch 'main' into a\n\n# Conflicts:\n#\ta.py", ("", "")),
        ("Merge branch 'a'\n\nConflicts:\n\ta.py\n\tb.py", ("", "")),
        ("Merged PR 7: Fix it\r\n\r\nWhy.", ("Fix it", "Why.")),
    ],
)
def test_a_merges_title_is_its_description(text, expected):
    assert parse_message(text, merge=True) == expected


def test_the_log_of_a_squashed_branch_is_titled_by_its_first_commit():
    header = f"commit {'a' * 40}\nAuthor: Ann <ann@example.com>\nDate:   Sat Jan 28 20:09:42 2023 +0800\n\n"
    first, second = f"{header}    Add a hook\n\n    It runs at boot.\n\n", f"{header}    Test it\n\n"
    opening = "Squashed commit of the following:\n\n"
    assert parse_message(opening + first, merge=False) == ("Add a hook", "It runs at boot.")
    assert parse_message(opening + second + first, merge=False) == (
        "Add a hook",
        "* Add a hook\n\nIt runs at boot.\n\n* Test it",
    )


def test_a_message_with_no_subject_line_is_titled_by_its_first_sentence():
    text = (
        "- A user found that the connection was reused after the server\n  had closed it. Now it is dropped."
    )
    assert (
        parse_message(text, merge=False).title
        == "A user found that the connection was reused after the server had closed it."
    )


def test_a_shared_cat_file_sees_new_objects_and_moved_refs(empty):
    first = empty.commit("one", {"a": "1\n"})
    repo = locate(empty.root)
    with sharing_process(repo):
        assert list(read_blobs(repo, [f"{first}:a", f"{first}:b", "HEAD:a"])) == [b"1\n", None, b"1\n"]
        assert list(read_blobs(repo, [f"{first}:a", f"{first}:no such 1"])) == [b"1\n", None]
        second = empty.commit("two", {"a": "2\n"})
        empty.git("gc", "--quiet")
        assert [*read_blobs(repo, [f"{second}:a"]), *read_blobs(repo, ["HEAD:a"])] == [b"2\n", b"2\n"]


def test_a_patch_keeps_lines_that_look_like_its_own_markup(empty):
    empty.git("config", "diff.suppressBlankEmpty", "true")
    empty.commit("one", {"a": "x\n\ny\n\n"})
    sha = empty.commit("two", {"a": b"commit 1\r\n\ndiff --git a/b b/b\n\n@@ -1 +1 @@"})
    ((_, (diff,)),) = diffs.commit_diffs(locate(empty.root), [sha], 3)
    assert diff.regions == [
        (1, 1, ["-x", "+commit 1", " ", "-y", "+diff --git a/b b/b", " ", "+@@ -1 +1 @@"])
    ]


def test_an_unmerged_path_is_no_part_of_the_patch_before_it(empty):
    sha = empty.commit("one", {"a": "1\n", "b": "1\n"})
    empty.write("a", "2\n")
    empty.git("add", "a")
    repo, blob = locate(empty.root), empty.git("rev-parse", "HEAD:b")
    stages = f"0 {blob}\tb\n100644 {blob} 2\tb\n100644 {blob} 3\tb\n"
    runner.run(repo, "update-index", "--index-info", stdin=stages)
    (diff,) = diffs.read_diff(repo, "diff-index", "--cached", sha, "--")
    assert diff.regions == [(1, 1, ["-1", "+2"])]
