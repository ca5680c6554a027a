from tests.guarded import BROKEN, FIXED, PATH
from tests.shop import COOKIE_TESTS, COOKIES, build_shop


def test_the_replay_counts_and_changes_nothing(plain, fix):
    reverted = plain.fix("cart")
    plain.fix("stock")
    plain.git("revert", "--no-edit", reverted)
    careless = plain.commit("Simplify refunds", {PATH: BROKEN})
    plain.fix("tax")
    objects = plain.git("count-objects")
    report = plain.json("eval", "history", "--fixes", "6")
    figures = {name: (tally["hits"], tally["tried"]) for name, tally in report.items() if name != "warnings"}
    assert figures["undone_fixes"] == figures["reformatted_undos"] == (2, 2)
    assert figures["worded_fixes"] == (2, 2)
    assert figures["real_reverts"] == (1, 1)
    assert (report["false_alarms"]["listed"], figures["false_alarms"]) == ([careless], (1, 10))
    assert (plain.status(), plain.git("count-objects")) == ([], objects)


def test_the_replay_counts_warnings_apart_from_stops(plain, fix):
    warned = plain.commit("Send less", {PATH: FIXED.replace(", key=order.refund_key", "")})
    report = plain.brain.eval_history(fixes=3)
    assert (report.warned_commits.listed, report.false_alarms.listed) == ((warned,), ())


def test_where_is_asked_before_the_fix_is_known(plain):
    plain.commit("Add modules", {f"m{n}.py": f"value = {n}\n" for n in range(9)})
    plain.commit("Fix zebra overflow", {"m4.py": "value = check(4)\n"})
    report = plain.brain.eval_history(fixes=3)
    assert (report.where.tried, report.where.hits, report.bm25.hits, report.real_reverts.rate) == (
        1,
        0,
        0,
        None,
    )
    assert plain.brain.where("zebra overflow").files[0].path == "m4.py"


def test_the_hooks_are_asked_before_the_fix_is_known(plain):
    plain.commit("Add modules", {f"m{n}.py": f"value = {n}\n" for n in range(9)})
    plain.commit("Fix zebra overflow", {"m4.py": "zebra_overflow = check(4)\n"})
    report = plain.brain.eval_history(fixes=3)
    assert (report.prompt_files.hits, report.prompt_files.tried) == (0, 1)
    assert (report.chatter.hits, report.chatter.tried) == (0, 3)


def test_the_replay_scores_each_hook(repo):
    shop = build_shop(repo)
    repo.commit(
        f"Fix the cookie expiry of a leap day\n\nRegression from {shop.cause[:10]}.",
        {COOKIES: repo.read(COOKIES).replace("clamp_to_epoch", "clamp"), COOKIE_TESTS: "# Moved.\n"},
    )
    report = repo.json("eval", "history", "--fixes", "2")
    figures = {name: (tally["hits"], tally["tried"]) for name, tally in report.items() if name != "warnings"}
    assert figures["prompt_files"] == figures["prompt_tests"] == (2, 2)
    assert figures["prompt_reverts"] == figures["edited_fixes"] == figures["suspects"] == (1, 1)
    assert (figures["other_edits"], figures["chatter"]) == ((0, 3), (0, 2))


def test_a_fix_with_a_test_and_a_changelog_entry_is_counted_as_named(plain):
    plain.commit("Add refunds", {PATH: BROKEN})
    details = {
        "tests/test_pay.py": "def test_once():\n    pass\n",
        "CHANGES.md": "- Refunds are sent once.\n",
    }
    plain.commit("Fix double refunds", {PATH: FIXED, **details})
    undone = plain.brain.eval_history(fixes=3).undone_fixes
    assert (undone.hits, undone.tried) == (1, 1)
