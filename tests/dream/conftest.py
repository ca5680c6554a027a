import pytest

from tests.scripted import Model, Shop


@pytest.fixture
def model(tmp_path, home):
    return Model(tmp_path / "model", home)


@pytest.fixture
def shop(empty):
    return Shop(empty.root).story()


@pytest.fixture
def forge(shop, tmp_path):
    return shop.publish(tmp_path / "forge.git")
