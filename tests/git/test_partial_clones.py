"""A blobless clone asks its remote for old files in batches, and says what it lacks when it cannot."""

import pytest

from hippo import HippoError
from hippo.git import objects
from hippo.git.diffs import commit_diffs
from hippo.git.locate import locate

FIXES = 12


def _module(fixed):
    bodies = (
        f"    with pool.open_{n}() as handle:\n        return handle.read_{n}()\n"
        if n < fixed
        else f"    handle = pool.open_{n}()\n    return handle.read_{n}()\n"
        for n in range(FIXES)
    )
    return "\n\n".join(f"def load_{n}(pool):\n{body}" for n, body in enumerate(bodies))


@pytest.fixture
def blobless(repo, tmp_path):
    for name in ("cart", "till", "stock", "price", "tax"):
        repo.fix(name)
    repo.commit("Add loaders", {"old.py": _module(0)})
    for n in range(FIXES):
        message = f"Fix leak in loader {n}\n\nThe handle was never closed, so workers crashed after a while."
        repo.commit(message, {"old.py": _module(n + 1)})
    repo.git("mv", "old.py", "load.py")
    repo.commit("Shorten a name", {"load.py": _module(FIXES) + "# The end.\n"})
    repo.commit("Tidy up", {"load.py": _module(FIXES - 1) + "# The end.\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo.clone(tmp_path / "blobless", "--filter=blob:none")


def fetches(clone):
    """Each fetch leaves a pack. The clone made two, of the commits and of the files that it checked out."""
    return len(list(clone.root.glob(".git/objects/pack/*.promisor"))) - 2


@pytest.mark.parametrize(
    ("command", "most"),
    [("hooks install --git", 1), ("learn", 3), ("why load.py:1-3", 3), ("recall leak", 0), ("dream", 3)],
)
def test_a_command_fetches_in_batches(blobless, command, most):
    assert blobless.hippo(*command.split()).returncode == 0
    assert fetches(blobless) <= most


def test_a_cold_check_follows_a_rename_that_came_with_an_edit(blobless, repo):
    findings = blobless.brain.check(range="HEAD~..HEAD", only=["undoes-fix"]).findings
    assert [finding.commit for finding in findings] == [repo.git("rev-parse", "HEAD~2")]
    assert fetches(blobless) <= 4


def test_files_of_many_commits_are_one_fetch(blobless):
    names = [f"HEAD~{n + 2}:old.py" for n in range(FIXES)]
    *contents, absent = objects.read_blobs(locate(blobless.root), [*names, "HEAD:no/such.py"])
    assert (contents, absent) == ([_module(FIXES - n).encode() for n in range(FIXES)], None)
    assert fetches(blobless) == 1


def test_offline_it_says_what_is_missing(blobless, tmp_path):
    blobless.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    shas = blobless.git("rev-list", "-3", "HEAD~2").split()
    with pytest.raises(HippoError, match="this partial clone lacks 4 of the file versions"):
        list(commit_diffs(locate(blobless.root), shas))
    assert "this partial clone lacks" in blobless.error("learn")
    assert "this partial clone lacks" in blobless.error("check", "--range", "HEAD~..HEAD")
