import pytest

from hippo import HippoError
from tests.sandbox import AWS_KEY, Clone


@pytest.fixture
def other(tmp_path):
    return Clone.new(tmp_path / "blog")


def test_a_shared_note_is_recalled_elsewhere_with_its_project(repo, other):
    name = repo.brain.remember("Postgres locks the table for a new default", pin=True, tags=["db"]).id
    copy = repo.json("share", name)["id"]
    (hit,) = other.brain.recall("postgres").hits
    assert (hit.id, hit.project, repo.found("postgres"), other.brain.context().text) == (
        copy,
        "shop",
        [name],
        "",
    )
    assert "shared, from shop" in other.brain.context(task="add a default to a postgres table").text
    assert [(peer["project"], peer["notes"]) for peer in other.json("peers")["peers"]] == [("shop", 1)]
    assert not repo.brain.share(name).changed
    assert "copy for your other projects is removed" in repo.brain.forget(name).warnings[0]
    assert (repo.found("postgres"), other.found("postgres")) == ([], [])
    repo.brain.share(repo.brain.restore(name).id)
    (repo.root / repo.brain.show(name).path).unlink()
    assert repo.brain.share(name, undo=True).changed
    assert (other.found("postgres"), other.brain.peers().peers) == ([], ())


@pytest.mark.parametrize(
    "text",
    ["Start in src/app.py.", "The Shop build is slow", "See #123", "See PAY-123", "In this repo, use tabs"],
)
def test_what_looks_specific_needs_force(repo, text):
    name = repo.brain.remember(text).id
    with pytest.raises(HippoError, match="looks specific"):
        repo.brain.share(name)
    assert repo.brain.share(name, force=True).changed


def test_a_credential_is_never_shared(repo):
    repo.note("key.md", AWS_KEY)
    assert "holds a credential" in repo.error("share", "key", "--force")


def test_tenants_are_kept_apart(repo, other, monkeypatch):
    names = {}
    for tenant in ("", "acme", "Acme"):
        monkeypatch.setenv("HIPPO_TENANT", tenant)
        copy = repo.brain.share(repo.brain.remember(f"Postgres tip {len(names)}").id).id
        names[tenant] = {copy, repo.brain.remember("Postgres, my way", personal=True).id}
    for tenant, wanted in names.items():
        monkeypatch.setenv("HIPPO_TENANT", tenant or "default")
        assert set(other.found("postgres")) == wanted
    assert "HIPPO_TENANT is" in other.error("recall", "x", env={"HIPPO_TENANT": "../x"})
