from tests.scripted import Shop


def tidied(clone):
    result = clone.brain.dream(passes=["tidy"])
    assert result.calls == 0 and {(r.verdict, r.reviewer) for r in result.receipts} <= {("confirm", "code")}
    return result.receipts


def test_a_twin_is_retired_and_its_keys_are_kept(shop):
    shop.note("a.md", "---\ntags: [one]\n---\nSame text.\n")
    shop.note("g000000001.md", "---\nid: g000000001\ntags: [two]\npinned: true\n---\nSame  text.\n")
    shop.commit("Twins")
    assert [(r.kind, r.note[-4:]) for r in tidied(shop)] == [("replace", "a.md"), ("retire", "1.md")]
    shop.brain.review(merge=True)
    shown = shop.brain.show("a")
    assert (shown.status, shown.tags, shown.pinned) == ("current", ("one", "two"), True)
    assert {"status: retired", "superseded_by: a"} <= set(shop.read(".hippo/notes/g000000001.md").split("\n"))


def test_retiring_a_lessons_twin_keeps_the_lesson_and_a_revert_retires_it(repo, tmp_path):
    fix = repo.fix("cart")
    other = repo.clone(tmp_path / "other")
    for clone in (repo, other):
        clone.brain.learn()
        clone.brain.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root))
    assert [r.kind for r in tidied(repo)] == ["retire"]
    repo.brain.review(merge=True)
    (lesson,) = repo.brain.notes().notes
    repo.git("revert", "--no-edit", fix)
    (receipt,) = tidied(repo)
    assert (receipt.note, receipt.evidence) == (lesson.path, (f"commit:{repo.head()}",))
    repo.brain.learn()
    assert repo.read(lesson.path) == Shop(repo.root).dreamed(lesson.path)
