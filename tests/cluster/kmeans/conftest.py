import pytest

from shoal.distance import sieves


@pytest.fixture(scope="module")
def small_tables_are_packed():
    """Let tables that are small enough for an oracle take the path of large ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sieves, "_CYCLES_TO_SET_UP", 0)
        yield
