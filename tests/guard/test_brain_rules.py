import pytest

from tests.guarded import found
from tests.sandbox import AWS_KEY

ERROR, WARNING = [("lint", "error")], [("lint", "warning")]
CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> theirs\n"


@pytest.mark.parametrize(
    ("path", "text", "expected", "line"),
    [
        ("notes/a.md", "---\nid: a\ntags: a: b\n---\nText\n", ERROR, 3),
        ("notes/a.md", f"---\nid: a\n---\nText\n{CONFLICT}", ERROR, 5),
        ("notes/a.md", b"---\nid: a\n---\ncaf\xe9\n", ERROR, 4),
        ("notes/a.md", "---\nid: a\nstatus: retierd\n---\nText\n", WARNING, 3),
        ("notes/a.md", "---\nid: a\n---\nSee [[nothing]].\n", WARNING, 4),
        ("notes/a.md", "---\nid: a\nreview_after: 2001-01-01\n---\nText\n", WARNING, 3),
        ("notes/a.md", f"---\nid: a\n---\nUse\n{AWS_KEY}\n", [("secret", "error")], 5),
        ("receipts/r.yaml", "a: b\nc: d: e\n", ERROR, 2),
        ("receipts/r.yaml", "id: r\n", ERROR, 1),
        ("reports/r.md", "All went well.\n", ERROR, 1),
        ("ledger/2026/01/e.yaml", "id: e\n", ERROR, 1),
        ("sessions/2026/01/s.md", f"Handoff\n{CONFLICT}", ERROR, 2),
        ("hippo.toml", f"format = 1\n{CONFLICT}", ERROR, 2),
        ("hippo.toml", "format = 1\n\nmy-key = 2\n", WARNING, 3),
        ("hippo.toml", 'format = 1\nentry_note = "gone.md"\n', WARNING, 2),
        (".env", f"KEY={AWS_KEY}\n", [("secret", "error")], 1),
    ],
)
def test_faults_in_a_brain_file_in_every_mode(repo, path, text, expected, line):
    repo.write(f".hippo/{path}", text)
    (finding,) = repo.brain.check().findings
    assert ([(finding.rule, finding.severity)], finding.path, finding.line) == (
        expected,
        f".hippo/{path}",
        line,
    )
    assert AWS_KEY not in finding.message
    assert found(repo, staged=True) == []
    repo.git("add", ".")
    assert found(repo, staged=True) == expected
    repo.commit("Add it")
    assert found(repo) == found(repo, range="HEAD~1..HEAD") == expected
    assert found(repo, staged=True) == []


def test_what_hippo_writes_is_clean(plain):
    plain.fix("cart")
    plain.brain.init(entry_note="start")
    plain.brain.forget(plain.brain.learn().lessons[0].id)
    plain.brain.remember(f"Example:\n\n```\n{CONFLICT}```\nand {AWS_KEY}", files=["src/app.py:2-3"])
    assert found(plain) == []


def test_a_duplicate_id_is_not_a_twin(repo):
    for name in "ab":
        repo.note(f"{name}-g000000001.md", "---\nid: g000000001\n---\nOne text\n")
    assert found(repo) == []
    repo.note("b-g000000001.md", "---\nid: g000000001\n---\nAnother text\n")
    assert found(repo) == WARNING * 2


def test_the_staged_bytes_are_scanned(repo):
    repo.note("a.md", f"---\nid: a\n---\n{AWS_KEY}\n")
    repo.git("add", ".")
    repo.note("a.md", "---\nid: a\n---\nClean\n")
    assert (found(repo, staged=True), found(repo)) == ([("secret", "error")], [])


def test_a_credential_that_a_later_commit_removes_is_still_in_the_range(repo):
    leak = repo.commit("Note", {".hippo/notes/a.md": f"---\nid: a\n---\n{AWS_KEY}\n"})
    repo.commit("Oops", {".hippo/notes/a.md": "---\nid: a\n---\nClean\n"})
    assert [(f.rule, f.commit) for f in repo.brain.check(range="HEAD~2..HEAD").findings] == [("secret", leak)]


def test_a_record_stays_an_error_from_its_edit_until_it_is_restored(repo):
    path = ".hippo/receipts/r.yaml"
    rest = "id: r\nkind: retire\nnote: .hippo/notes/a.md\nat: 2026-01-05\n"
    repo.commit("Receipt", {path: f"{rest}verdict: reject\n"})
    repo.write(path, f"{rest}verdict: reject\r\n")
    assert found(repo) == []
    repo.write(path, f"{rest}verdict: confirm\n")
    assert found(repo) == ERROR
    repo.commit("Forge it")
    assert found(repo) == found(repo, range="HEAD~1..HEAD") == ERROR
    repo.write(path, f"{rest}verdict: reject\n")
    repo.git("add", ".")
    assert found(repo) == found(repo, staged=True) == []


def test_a_newer_format_is_refused(repo):
    repo.write(".hippo/hippo.toml", "format = 2\n")
    assert "upgrade" in repo.error("check")
