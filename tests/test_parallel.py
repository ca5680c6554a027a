import sys

import pytest

from hippo import parallel


def numbers(texts):
    return [int(text) for text in texts]


def test_a_helpers_error_is_raised_here_after_all_that_came_before_it():
    found = []
    with pytest.raises(ValueError, match="'six'"):
        found.extend(
            parallel.parallel_map(numbers, ["0", "1", "2", "3", "4", "5", "six", "7"], size=2, least=1)
        )
    assert found == [0, 1, 2, 3, 4, 5]


def test_the_work_is_done_here_if_no_helper_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert list(parallel.parallel_map(numbers, ["1", "2"], size=2, least=1)) == [1, 2]
