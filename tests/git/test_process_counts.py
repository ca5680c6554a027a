"""Starting git is most of what a small command costs, so each everyday command has a limit."""

import pytest


@pytest.mark.parametrize(
    ("command", "most"), [("remember Cache", 8), ("commit", 22), ("doctor", 21), ("dream", 22)]
)
def test_git_is_started_no_more_often(repo, tmp_path, command, most):
    repo.brain.remember("Refunds need an idempotency key")
    trace = tmp_path / "trace"
    assert repo.hippo(*command.split(), env={"GIT_TRACE": str(trace)}).returncode == 0
    started = [line for line in trace.read_text().splitlines() if "trace: built-in: git" in line]
    assert 0 < len(started) <= most, "\n".join(started)
