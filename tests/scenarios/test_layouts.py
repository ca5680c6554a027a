"""The main job, through the installed command, in each kind of checkout."""

import pytest

from tests.sandbox import Clone


def main_job(clone):
    (lesson,) = clone.json("start", "--yes")["lessons"]
    note = clone.json("remember", "Carts expire nightly", "--file", "src/cart.py:1-2")
    assert len(clone.json("commit")["files"]) == 5
    assert clone.status() == []
    assert clone.found("descriptor leak cart")[0] == lesson["id"]
    assert clone.found("nightly") == [note["id"]]
    clone.git("fsck", "--strict")
    return lesson


@pytest.fixture
def origin(plain):
    plain.fix("cart")
    return plain


def test_a_teammate_has_the_lessons_after_a_pull(origin, tmp_path):
    mate = origin.clone(tmp_path / "mate")
    lesson = main_job(origin)
    mate.git("pull", "-q")
    assert mate.json("recall", "leak")["hits"][0]["id"] == lesson["id"]


def test_linked_worktrees_each_see_their_own_branch(origin, tmp_path):
    bare = origin.clone(tmp_path / "bare.git", "--bare")
    for name in ("one", "two"):
        bare.git("worktree", "add", "-q", "-b", name, str(tmp_path / name))
    one, two = Clone(tmp_path / "one"), Clone(tmp_path / "two")
    main_job(one)
    sha = one.commit("Quokka")
    assert (one.found("quokka"), two.found("quokka nightly")) == ([f"commit:{sha}"], [])
    bare.git("worktree", "remove", str(one.root))
    two.git("merge", "-q", "one")
    assert len(two.found("quokka nightly")) == 2


def test_a_submodule_has_its_own_brain(origin, tmp_path):
    parent = Clone.new(tmp_path / "parent")
    parent.git("submodule", "add", "-q", origin.root.as_uri(), "vendor/shop")
    parent.commit("Add the shop")
    main_job(Clone(parent.root / "vendor/shop"))
    assert parent.status() == [" M vendor/shop"]
    assert parent.brain.learn().lessons == ()


def test_a_shallow_clone_says_so_and_can_be_deepened(origin, tmp_path):
    origin.fix("stock")
    origin.fix("coupon")
    shallow = origin.clone(tmp_path / "shallow", "--depth", "3")
    result = shallow.json("learn")
    assert [lesson["files"] for lesson in result["lessons"]] == [["src/coupon.py"]]
    assert "git fetch --unshallow" in result["warnings"][-1]
    assert shallow.brain.recall("stock").hits[0].files == ()
    shallow.git("fetch", "-q", "--unshallow")
    result = shallow.json("learn")
    assert (len(result["lessons"]), result["warnings"]) == (2, [])


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_clone(origin, tmp_path, index):
    origin.commit("Add a corner", {"corner/a.py": "a"})
    sparse = origin.clone(tmp_path / "sparse", "--sparse")
    sparse.git("sparse-checkout", "set", index, "corner")
    main_job(sparse)
    assert "src/cart.py" in sparse.git("ls-tree", "-r", "HEAD")
    sparse.git("sparse-checkout", "reapply")
    assert "git sparse-checkout add .hippo" in sparse.hippo("recall", "nightly").stderr
    assert "git sparse-checkout add .hippo" in sparse.error("remember", "x")
    sparse.git("sparse-checkout", "add", ".hippo")
    assert len(sparse.found("nightly")) == 1


def test_a_blobless_clone(origin, tmp_path):
    origin.git("config", "uploadpack.allowFilter", "true")
    main_job(origin.clone(tmp_path / "blobless", "--filter=blob:none"))


def test_sha256(tmp_path):
    clone = Clone.new(tmp_path / "new", "--object-format=sha256")
    sha = clone.fix("cart")
    lesson = main_job(clone)
    assert (lesson["commit"], len(lesson["introduced_by"])) == (sha, 64)


def test_a_split_index_of_version_4(origin):
    origin.git("config", "core.splitIndex", "true")
    origin.git("update-index", "--index-version", "4", "--split-index")
    main_job(origin)


def test_a_crlf_checkout_agrees_with_an_lf_one(origin, tmp_path):
    lesson = main_job(origin)
    crlf = origin.clone(tmp_path / "crlf", "--config", "core.autocrlf=true")
    assert "\r\n" in crlf.read(lesson["path"])
    assert crlf.brain.recall("cart") == origin.brain.recall("cart")
    again = crlf.brain.remember("Carts expire nightly", files=["src/cart.py:1-2"])
    assert (again.created, again.updated, crlf.brain.learn(all=True).lessons) == (False, (), ())
    crlf.brain.forget(lesson["id"])
    crlf.brain.commit()
    assert crlf.git("show", "--format=", "--numstat", "--", lesson["path"]).split()[:2] == ["1", "0"]
    assert crlf.status() == []


def test_commits_are_signed_when_the_user_signs(origin, tmp_path):
    key = tmp_path / "key"
    assert origin.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key)).returncode == 0
    (tmp_path / "signers").write_text(f"test@example.com {key.with_suffix('.pub').read_text()}")
    settings = {
        "gpg.format": "ssh",
        "user.signingkey": key,
        "commit.gpgsign": "yes",
        "log.showSignature": "true",
    }
    for name, value in {**settings, "gpg.ssh.allowedSignersFile": tmp_path / "signers"}.items():
        origin.git("config", name, str(value))
    main_job(origin)
    origin.git("verify-commit", "HEAD")
    key.unlink()
    head = origin.head()
    origin.brain.remember("Unsigned")
    assert "sign" in origin.error("commit")
    assert origin.head() == head
