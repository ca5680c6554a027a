import pytest

from tests.scripted import Model, Shop
from tests.snapshots import build_or_copy


@pytest.fixture
def model(tmp_path, home):
    return Model(tmp_path / "model", home)


@pytest.fixture
def shop(empty):
    made = Shop(empty.root)
    build_or_copy(made, Shop.story)
    made.cause = made.head()
    return made


@pytest.fixture
def forge(shop, tmp_path):
    return shop.publish(tmp_path / "forge.git")
