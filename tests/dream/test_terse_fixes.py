"""`learn --with-model` writes the lessons of fixes that say too little, and `ask` sees diffs."""

import pytest

from tests.sandbox import AWS_KEY

LESSON = (
    "# An empty cart has no average\n\n`average_cart` divided by zero for no items, and now returns nothing."
)


def terse_fix(repo, name, *, tested=True):
    path, head = f"src/{name}.py", f"def average_{name}(items):\n"
    tail = f"    return sum(items) / len(items)  # of a {name}\n"
    repo.commit(f"Add {name}", {path: head + tail})
    files = {path: f"{head}    if not items:\n        return empty_{name}_average()\n{tail}"}
    if tested:
        files[f"tests/test_{name}.py"] = f"def test_empty_{name}():\n    assert average_{name}([]) is None\n"
    return repo.commit(f"Fix {name}", files)


def proposal(sha, **keys):
    said = {"note": ".hippo/notes/lessons/new-lesson.md", "kind": "create", "new": LESSON}
    return {**said, "evidence": [f"commit:{sha}"], **keys}


def test_a_terse_fix_gets_one_lesson_that_is_tied_to_it(repo, model):
    sha = terse_fix(repo, "cart")
    model.replies("lessons", [proposal(sha)])
    learned = repo.brain.learn(with_model=True)
    (receipt,) = learned.wording.receipts
    assert not learned.lessons and "assert average_cart([])" in model.prompts("reviewer")[0]
    repo.brain.commit()
    repo.brain.review(merge=True)
    text = repo.read(receipt.note)
    assert all(each in text for each in (LESSON, sha, "hash: sha256:", "- Test: `tests/test_cart.py`"))
    again = repo.brain.learn(with_model=True, refresh=True)
    assert (again.wording.calls, again.withdrawn, again.known) == (0, (), 1)
    repo.brain.revert(receipt.id)
    assert repo.brain.learn(with_model=True).wording.calls == 0


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"new": f"{LESSON} It took 45 seconds."}, "does not show 45"),
        ({"note": ".hippo/notes/rule.md"}, "must be created as"),
        ({"new": "It divided by zero."}, "heading"),
    ],
)
def test_what_code_refuses(repo, model, keys, why):
    model.replies("lessons", [proposal(terse_fix(repo, "cart"), **keys)])
    result = repo.brain.learn(with_model=True).wording
    assert not result.receipts and why in result.failures[0]


def test_the_neediest_go_first_and_the_budget_leaves_the_rest(repo, model):
    shas = [terse_fix(repo, "cart"), terse_fix(repo, "basket", tested=False), repo.fix("pool")]
    model.configure(dream_budget_kb=1)
    assert [repo.brain.learn(with_model=True).wording.left for _ in shas] == [2, 1, 0]
    assert all(f"commit:{sha}" in prompt for sha, prompt in zip(shas, model.prompts("lessons"), strict=True))


def test_ask_sees_the_part_of_a_diff_that_answers_it(repo, model):
    noise = {f"src/a{n}.py": "".join(f"colour_{n}_{k} = {k}\n" for k in range(20)) for n in range(30)}
    secrets = {"deploy/upload.pem": "upload chunk marzipan\n"}
    repo.commit("Tune uploads", {**noise, **secrets, "src/z.py": f"CHUNK_BYTES = 81920\nKEY = '{AWS_KEY}'\n"})
    model.replies("ask", "UNKNOWN")
    repo.brain.ask("how many bytes are in a chunk of an upload?", budget=300)
    (prompt,) = model.prompts("ask")
    assert "+CHUNK_BYTES = 81920" in prompt and AWS_KEY not in prompt and "marzipan" not in prompt
    assert prompt.index("# The question") - prompt.index("# Sources") < 300 * 4 + 200


def test_ask_sees_the_diff_behind_a_lesson(repo, model):
    repo.fix("pool")
    repo.brain.learn()
    model.replies("ask", "UNKNOWN")
    repo.brain.ask("why did workers crash?")
    assert "@@ src/pool.py, in load_pool" in model.prompts("ask")[0]


def test_ask_does_without_diffs_that_a_partial_clone_cannot_fetch(repo, model, tmp_path):
    repo.fix("pool")
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = repo.clone(tmp_path / "partial", "--no-local", "--filter=blob:none")
    partial.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    model.replies("ask", "UNKNOWN")
    assert "shown no diffs" in str(partial.brain.ask("why did workers crash?").warnings)
    assert "never closed" in model.prompts("ask")[0]
