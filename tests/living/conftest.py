from datetime import timedelta

import pytest

from hippo import times


@pytest.fixture
def later(monkeypatch):
    def move(days):
        monkeypatch.setattr(times, "now", lambda: times.datetime.now(times.UTC) + timedelta(days))

    return move
