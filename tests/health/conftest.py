import pytest

from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, PATH


@pytest.fixture
def fix(plain):
    """The id of a fix in `plain`."""
    plain.commit("Add refunds", {PATH: BROKEN})
    sha = plain.commit(FIX_MESSAGE, {PATH: FIXED})
    plain.commit("Describe the shop", {"README.md": "A shop.\n"})
    return sha
