"""A range is checked without an index of the history, as in CI, with the findings that a full index gives."""

import sqlite3
from contextlib import closing

import pytest

from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, GUARD, PATH

TEST = """\
def test_a_retry_is_not_paid(order, gateway):
    first = refund(order, gateway)
    assert refund(order, gateway) == first
    assert gateway.sent == [(order.number, order.total)]
"""
CACHE = """\
def cached_price(item, prices={}):
    if item.number not in prices:
        prices[item.number] = item.fetch_price(currency="EUR", rounded=True)
    return prices[item.number]
"""
OTHER = "".join(f"limit_{n} = read_limit({n})\n" for n in range(40))


def findings_cold_and_warm(clone):
    """Check the last commit with no index and then with one, and return the findings, which must be equal."""
    cold = clone.brain.check(range="HEAD~..HEAD").findings
    assert not {"commits.sqlite", "code.sqlite"} & {file.name for file in clone.root.glob(".git/hippo/*")}
    clone.write(PATH, "refunds = None\n")
    clone.brain.check()
    with closing(sqlite3.connect(clone.root / ".git/hippo/fixes.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM fixes").fetchone()[0]
    assert clone.brain.check(range="HEAD~..HEAD").findings == cold
    return [(finding.rule, finding.path, finding.commit) for finding in cold]


@pytest.mark.parametrize(
    "text", [BROKEN, FIXED.replace("if order", "if False and order"), FIXED.replace(GUARD, "")]
)
def test_an_undo_in_a_renamed_file(plain, fix, text):
    plain.git("mv", PATH, "pay/back.py")
    plain.commit("Shorten a name")
    plain.commit("Tidy up", {"pay/back.py": text})
    assert findings_cold_and_warm(plain) == [("undoes-fix", "pay/back.py", fix)]


def test_an_undo_in_code_that_moved_twice(plain, fix):
    plain.commit("Add limits", {"pay/a.py": OTHER, "pay/b.py": OTHER.upper()})
    plain.commit("Gather payments", {PATH: "import time\n", "pay/a.py": OTHER + FIXED})
    plain.commit("Gather them again", {"pay/a.py": OTHER, "pay/b.py": OTHER.upper() + FIXED})
    plain.commit("Tidy up", {"pay/b.py": OTHER.upper() + BROKEN})
    assert findings_cold_and_warm(plain) == [("undoes-fix", "pay/b.py", fix)]


def test_an_undo_in_a_copy_whose_original_was_deleted_later(plain, fix):
    plain.commit("Start the new payments", {"pay/new.py": OTHER + FIXED})
    plain.git("rm", "-q", PATH)
    plain.commit("Retire the old payments")
    plain.commit("Tidy up", {"pay/new.py": OTHER + BROKEN})
    assert findings_cold_and_warm(plain) == [("undoes-fix", "pay/new.py", fix)]


def test_reverted_code_that_returns_in_a_new_file(plain):
    plain.commit("Add limits", {"pay/a.py": OTHER})
    plain.commit("Cache prices", {"pay/a.py": OTHER + CACHE})
    plain.git("revert", "--no-edit", "HEAD")
    revert = plain.head()
    plain.commit("Speed up the till", {"till/prices.py": CACHE})
    assert findings_cold_and_warm(plain) == [("repeats-revert", "till/prices.py", revert)]


def test_a_dropped_test(plain):
    plain.commit("Add refunds", {PATH: BROKEN})
    fix = plain.commit(FIX_MESSAGE, {PATH: FIXED, "tests/test_pay.py": TEST})
    plain.commit("Tidy up", {"tests/test_pay.py": "import pay\n"})
    assert findings_cold_and_warm(plain) == [("drops-test", "tests/test_pay.py", fix)]


def test_the_notices(plain, fix):
    plain.commit("Test the till", {"tests/test_till.py": "assert cachedPrices(apple)\n"})
    for n in range(5):
        last = plain.commit(
            f"Round to {n}", {"till/a.py": CACHE.replace("True", str(n)), "till/b.py": f"b = {n}\n"}
        )
    plain.commit("Sell in pounds", {"till/a.py": CACHE.replace("EUR", "GBP")})
    assert findings_cold_and_warm(plain) == [
        ("run-tests", "tests/test_till.py", None),
        ("missing-companion", "till/a.py", last),
    ]
