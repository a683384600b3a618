import numpy as np
import pytest

from shoal import choose_k
from shoal.cluster.choosing.noise import noise_columns
from shoal.compute.threads import Threads
from tests.cluster.choosing.test_choose_k import mixture


def beside_noise(rows):
    """The rows, then a normal, an even, a capped and a whole-numbered column, all scaled."""
    rng, count = np.random.default_rng(1), len(rows)
    noise = rng.normal(size=count), rng.random(count), rng.exponential(size=count).clip(0, 4)
    table = np.column_stack([rows, *noise, rng.integers(5, size=count)])
    return table / table.std(axis=0)


def test_noise_that_hides_the_groups_is_left_out_and_named():
    rows = beside_noise(mixture(7, 2))
    choice = choose_k(rows, range(2, 11))
    assert (choice.k, choice.clear, choice.ignored) == (7, True, (2, 3, 4, 5))
    assert "left out as noise, counting from 0: 2, 3, 4, 5." in repr(choice)
    means = [rows[choice.labels == label].mean(axis=0) for label in range(7)]
    np.testing.assert_allclose(choice.centers, means)
    misled = choose_k(rows, range(2, 11), ignore_noise=False)
    assert (misled.clear, misled.ignored) == (False, ())


def test_noise_that_hides_nothing_stays_in_the_scores():
    rows = beside_noise(mixture(3, 2)) * [1, 1, 0.01, 0.01, 0.01, 0.01]
    choice = choose_k(rows, range(1, 5))
    assert (choice.k, choice.ignored) == (3, ())
    assert choice.scores["sse"][0] == pytest.approx(len(rows) * rows.var(axis=0).sum())


def test_the_columns_of_a_grid_are_unrelated_but_are_no_noise():
    grid = np.repeat(np.indices((2, 3)).reshape(2, -1).T * 8, 80, axis=0)
    rows = beside_noise(grid + np.random.default_rng(0).normal(size=grid.shape))
    assert noise_columns(np.column_stack([np.ones(len(rows)), rows]), Threads()) == [3, 4, 5, 6]


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal", "poisson"])
def test_no_column_is_noise_where_the_others_hold_no_groups(draw):
    rng = np.random.default_rng(0)
    shared = getattr(rng, draw)(size=(400, 1))
    rows = beside_noise(shared + getattr(rng, draw)(size=(400, 2)))
    assert noise_columns(rows, Threads()) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_column_with_groups_of_its_own_is_kept_among_few_rows(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(2, size=(2, 150))
    rows = np.column_stack([8 * first, 8 * first, 5 * second]) + rng.normal(size=(150, 3))
    choice = choose_k(rows)
    assert (choice.k, choice.ignored) == (4, ())
