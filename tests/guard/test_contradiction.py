import pytest

from tests.transcripts import hook

THREE, FIVE = ".hippo/notes/three.md", ".hippo/notes/five.md"
FIVE_TIMES = "---\nid: five\n---\nRetry refunds 5 times.\n"


@pytest.fixture
def noted(repo):
    repo.commit("Note", {THREE: "---\nid: three\n---\nRetry refunds 3 times.\n"})
    return repo


def warned(repo, **scope):
    findings = repo.brain.check(only="contradiction", **scope).findings
    return [(finding.path, finding.line, finding.severity) for finding in findings]


def test_a_new_conflict_is_a_warning_in_every_scope_that_holds_it(noted):
    expected = [(FIVE, 4, "warning")]
    noted.write(FIVE, FIVE_TIMES)
    assert (warned(noted), warned(noted, staged=True)) == (expected, [])
    noted.git("add", FIVE)
    noted.write(FIVE, FIVE_TIMES.replace("5", "3"))
    assert (warned(noted), warned(noted, staged=True)) == ([], expected)
    noted.git("commit", "-qm", "Five")
    noted.commit("Agree", {FIVE: FIVE_TIMES.replace("5", "3")})
    assert (warned(noted, range="HEAD~2..HEAD~"), warned(noted, range="HEAD~2..HEAD")) == (expected, [])


def test_an_older_conflict_is_not_blamed_on_an_edit_or_a_move(noted):
    noted.commit("Five", {FIVE: FIVE_TIMES})
    noted.git("mv", FIVE, ".hippo/notes/moved.md")
    noted.write(THREE, noted.read(THREE) + "Ask Ops.\n")
    assert (warned(noted), len(noted.brain.conflicts().conflicts)) == ([], 1)


def test_a_conflict_with_a_note_that_is_not_staged_is_not_in_the_staged_change(repo):
    repo.write(THREE, "Retry refunds 3 times.")
    repo.write(FIVE, FIVE_TIMES)
    repo.git("add", FIVE)
    assert warned(repo, staged=True) == []


def test_the_command_that_the_warning_names_settles_it(noted):
    (conflict,) = noted.brain.remember("Retry refunds 5 times").conflicts
    assert f"hippo resolve {conflict.id}" in noted.hippo("check").stdout
    noted.brain.resolve(conflict.id, keep="three")
    assert warned(noted) == []


def test_an_agent_is_told_at_its_stop(noted):
    hook(noted, "session-start")
    noted.write(FIVE, FIVE_TIMES)
    assert "warning: contradiction" in hook(noted, "stop")
