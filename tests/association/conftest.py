import numpy as np
import pytest

from shoal import Baskets


@pytest.fixture(scope="session")
def shop():
    """Sparse baskets with a few common items and many rare ones: enough to share among threads."""
    random = np.random.default_rng(0)
    popularity = 1 / np.arange(3, 403)
    picks = random.choice(400, (12_000, 8), p=popularity / popularity.sum())
    return [row[: random.integers(9)].tolist() for row in picks]


@pytest.fixture(scope="session")
def groceries(data):
    return Baskets.read(data / "baskets/groceries.csv")
