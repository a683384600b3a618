"""Starts are drawn as their papers say, short cuts or not."""

import itertools

import numpy as np
import pytest

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans import seeding
from shoal.cluster.kmeans.pca_part import pca_part
from shoal.compute.threads import Threads
from shoal.distance.rough import rough_tables
from tests.cluster import oracles

pytestmark = pytest.mark.usefixtures("small_tables_are_packed")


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


def test_pca_part_cuts_the_worst_cluster_across_its_longest_axis():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 4)) * [9, 3, 1, 1] @ np.linalg.qr(rng.normal(size=(4, 4)))[0]
    parts = [rows]
    for _ in range(2):
        worst = parts.pop(np.argmax([len(part) * part.var(axis=0).sum() for part in parts]))
        gaps = worst - worst.mean(axis=0)
        upper = gaps @ np.linalg.svd(gaps)[2][0] > 0
        parts += [worst[upper], worst[~upper]]
    expected = [part.mean(axis=0) for part in parts]
    assert oracles.costs(expected, seed_with(pca_part, rows, 3)).min(axis=1).max() < 1e-20


def test_rough_costs_are_close_and_zero_for_equal_rows():
    rows = oracles.blobs(500, 40, 3, apart=300)
    points = checked_points(rows, "euclidean", None, Threads())
    table = rough_tables(points, rows[:9], Threads(), packed=True)(np.arange(500), Threads())
    np.testing.assert_allclose(table[:, :500], oracles.costs(rows[:9], rows), rtol=0.03)
