import pytest

from tests.embedders import Command


@pytest.fixture
def embedder(tmp_path, home):
    return Command(tmp_path / "embedder", home)
