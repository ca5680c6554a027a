"""Which notes a dream checks, what it shows of the code, and what becomes of stale and doubtful notes."""

import pytest

from tests.scripted import Shop, days_ago

RUNNER = """class Runner:
    def isolated_filesystem(self):
        folder = make_folder()
        return enter(folder)

    def invoke(self, command):
        code = command.run()
        return Result(code)
"""
NOTES = {
    "isolate": "Wrap tests in `runner.isolated_filesystem()`.",
    "python": "We support Python 3.8 and later.",
    "helper": "The fixtures come from `make_folder`, which is in lib/runner.py.",
    "coffee": "The office has decaffeinated coffee.",
}


@pytest.fixture
def project(empty):
    made = Shop(empty.root)
    notes = {f".hippo/notes/{name}.md": f"{text}\n" for name, text in NOTES.items()}
    code = {"lib/runner.py": RUNNER, "setup.cfg": "python_requires = >=3.8\n", ".hippo/hippo.toml": ""}
    made.commit("Start", {**code, **notes}, **days_ago(20))
    return made


def checked(model):
    return sorted(name for name, text in NOTES.items() if any(text in prompt for prompt in model.prompts()))


def test_a_note_with_no_anchor_is_chosen_by_its_names_and_words(project, model):
    deprecated = RUNNER.replace("        folder =", "        warn('going away')\n        folder =")
    project.commit("Warn of it", {"lib/runner.py": deprecated})
    project.commit("Drop support for Python 3.8", {"setup.cfg": "python_requires = >=3.9\n"})
    project.brain.dream(passes=["verify"])
    assert checked(model) == ["isolate", "python"]
    (prompt,) = [each for each in model.prompts() if NOTES["isolate"] in each]
    assert "@@ lib/runner.py, in Runner.isolated_filesystem" in prompt and "python_requires" not in prompt


def test_the_prompt_has_the_net_diff_once_and_todays_code(shop, model):
    shop.git("switch", "-qc", "slow")
    shop.commit("Try a wait of 99", {"src/gateway.py": "TIMEOUT = 99\nRETRIES = 3\n"})
    last = shop.commit("Settle on it", {"src/gateway.py": "TIMEOUT = 120\nRETRIES = 3\n"})
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "--no-edit", "slow")
    shop.brain.dream(passes=["verify"])
    (prompt,) = model.prompts()
    assert [line for line in prompt.splitlines() if "TIMEOUT" in line] == [
        "-TIMEOUT = 30",
        "+TIMEOUT = 120",
        "TIMEOUT = 120",
    ]
    assert "+TIMEOUT = 120" in prompt.split(f"commit:{last}>>>")[1]


def test_a_change_that_was_undone_in_the_window_costs_no_call(project, model):
    project.commit("Try it", {"setup.cfg": "python_requires = >=3.12\n"})
    project.commit("Go back", {"setup.cfg": "python_requires = >=3.8\n"})
    assert project.brain.dream(passes=["verify"]).calls == 0


def test_a_lesson_is_checked_only_when_its_own_lines_change(empty, model):
    shop = Shop(empty.root)
    shop.commit("Start", {".hippo/hippo.toml": ""}, **days_ago(9))
    shop.fix("cart", **days_ago(8))
    shop.brain.learn()
    shop.commit("Learn", **days_ago(7))
    fixed, calls = shop.read("src/cart.py"), []
    for text in (f"{fixed}\n\nLIMIT = 1\n", "def load_cart(pool):\n    return pool.cart\n", "CART = None\n"):
        shop.commit("Work on the cart handle", {"src/cart.py": text})
        calls.append(shop.brain.dream(passes=["verify"]).calls)
    assert calls[:2] == [0, 1]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_stale_note_that_is_corrected_or_found_true_is_stale_no_more(project, model, corrected):
    note = project.brain.remember("Invoking gives a `Result`.", files=["lib/runner.py:6-8"])
    project.commit("Add a note", **days_ago(5))
    changed = RUNNER.replace("Result(code)", "Outcome(code)" if corrected else "Result(int(code))")
    cause = project.commit("Wrap the code", {"lib/runner.py": changed}, **days_ago(3))
    assert [each.id for each in project.brain.notes(stale=True).notes] == [note.id]
    if corrected:
        model.proposes(
            {"note": note.path, "kind": "replace", "old": "Result", "new": "Outcome", "evidence": [cause]}
        )
    assert len(project.brain.dream(passes=["verify"]).receipts) == corrected
    project.brain.review(merge=True)
    assert project.brain.notes(stale=True).notes == ()
    assert project.brain.dream(passes=["verify"]).calls == 0


def test_with_no_model_a_note_is_marked_when_a_name_or_a_path_leaves_the_code(project):
    project.git("mv", "lib/runner.py", "lib/testing.py")
    renamed = RUNNER.replace("isolated_filesystem", "scratch")
    project.commit(
        "Rename", {"lib/testing.py": renamed, "CHANGES.md": "isolated_filesystem is gone\n"}, **days_ago(9)
    )
    project.commit("Say so", {".hippo/notes/later.md": "`isolated_filesystem` was removed.\n"}, **days_ago(8))
    receipts = project.brain.dream(passes=["tidy"]).receipts
    assert sorted(each.note for each in receipts) == [".hippo/notes/helper.md", ".hippo/notes/isolate.md"]
    project.brain.review(merge=True)
    assert (
        'doubtful: the code no longer has "isolated_filesystem"'
        in project.brain.context(task=NOTES["isolate"]).text
    )
    assert "no longer has isolated_filesystem" in project.hippo("recall", NOTES["isolate"]).stdout

    project.write(
        ".hippo/notes/isolate.md",
        project.read(".hippo/notes/isolate.md").replace("runner.isolated_filesystem", "scratch"),
    )
    assert [each.id for each in project.brain.notes(stale=True).notes] == ["helper"]
    project.brain.verify("helper")
    project.brain.commit()
    assert (project.brain.notes(stale=True).notes, project.brain.dream(passes=["tidy"]).receipts) == ((), ())


def test_a_model_is_shown_a_doubtful_note_however_old_the_removal(project, model):
    project.commit(
        "Rename", {"lib/runner.py": RUNNER.replace("isolated_filesystem", "scratch")}, **days_ago(9)
    )
    assert project.brain.dream().receipts == ()
    (prompt,) = model.prompts()
    assert "No file has isolated_filesystem." in prompt and "+    def scratch(self):" in prompt
