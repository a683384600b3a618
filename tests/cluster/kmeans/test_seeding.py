"""Starts are drawn as their papers say, short cuts or not."""

import itertools

import numpy as np
import pytest

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans import seeding
from shoal.compute.threads import Threads
from tests.cluster import oracles


def seed_with(method, rows, k, seed=0, metric="euclidean", weights=None):
    points = checked_points(rows, metric, weights, Threads(1))
    return method(points, k, np.random.default_rng(seed), Threads(1))


def greedy_chances(table, weights, k, trials):
    """The exact chance of each set of rows under greedy k-means++."""
    chances = {(row,): weight / weights.sum() for row, weight in enumerate(weights)}
    for _ in range(k - 1):
        longer = {}
        for chosen, chance in chances.items():
            costs = table[:, chosen].min(axis=1)
            shares = costs * weights / (costs @ weights)
            losses = weights @ np.minimum(table, costs[:, None])
            for drawn in itertools.product(np.flatnonzero(shares), repeat=trials):
                key = tuple(sorted((*chosen, min(drawn, key=lambda row: losses[row]))))
                longer[key] = longer.get(key, 0) + chance * shares[list(drawn)].prod()
        chances = longer
    return chances


def test_pooled_candidates_follow_the_greedy_distribution():
    rows = np.array([[0.0], [1.1], [2.7], [7.0], [8.3], [13.9]])
    weights = np.array([1, 2, 1.5, 1.2, 3, 0.4])
    expected = greedy_chances(oracles.costs(rows, rows), weights, k=4, trials=3)
    drawn = [
        seed_with(seeding.greedy_plus_plus, rows, 4, seed, weights=weights) for seed in range(3000)
    ]
    keys = [tuple(np.flatnonzero(np.isin(rows, centres))) for centres in drawn]
    for key, chance in expected.items():
        assert keys.count(key) / 3000 == pytest.approx(
            chance, abs=4 * np.sqrt(chance / 3000) + 1e-3
        )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("n_rows", [300, 5000])
def test_max_min_takes_the_farthest_row_each_time_pruned_or_not(metric, n_rows):
    rows = oracles.blobs(n_rows, 3, 10)
    centres = seed_with(seeding.max_min, rows, 25, metric=metric)
    for count in range(1, 25):
        farthest = oracles.costs(rows, centres[:count], metric).min(axis=1).argmax()
        assert (centres[count] == rows[farthest]).all()


@pytest.mark.parametrize("width", [2, 40])
def test_plus_plus_finds_every_well_separated_group(width):
    rows = oracles.blobs(5000, width, 30, apart=1000)
    centres = seed_with(seeding.greedy_plus_plus, rows, 30)
    assert oracles.costs(rows, centres).min(axis=1).max() < 100 * width


@pytest.mark.parametrize("method", [seeding.greedy_plus_plus, seeding.max_min, seeding.random_rows])
def test_only_rows_with_weight_are_chosen(method):
    rows = np.arange(50.0)[:, None]
    centres = seed_with(method, rows, 5, weights=np.arange(50) % 10 == 3)
    assert sorted(centres[:, 0]) == [3, 13, 23, 33, 43]
